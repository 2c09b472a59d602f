//! Who holds a number, and which of two holders has the better right to it. This module does no I/O.

use std::cmp::Reverse;
use std::fmt;

use serde::Serialize;

use crate::base::actor::Actor;
use crate::base::ids::{Phase, Slice, SliceId};
use crate::base::time::Time;
use crate::model::state::{LoopEvent, LoopStep};
use crate::storage::git::Oid;

/// A slice or phase folder that holds a number, combined from all the places where it was seen.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NumberHolder {
    pub phase: Phase,
    /// The slice's id, or `None` for a phase folder that has no plan yet.
    pub id: Option<SliceId>,
    /// Where it was first seen, such as "on origin/main".
    pub place: String,
    pub by: Option<Actor>,
    /// The time that distinguishes the slice from another of the same name. It is unknown for a plan that was
    /// written by hand.
    pub drafted_at: Option<Time>,
    /// Whether the slice is settled on the integration branch.
    pub landed: bool,
    /// Whether the slice's plan is in this working tree.
    pub here: bool,
    #[serde(skip)]
    pub(super) marks: HolderFacts,
}

/// The facts about a holder that decide its identity and rank, and are not reported.
#[derive(Clone, Debug, Default)]
pub(super) struct HolderFacts {
    /// Whether some worktree of this clone has the slice.
    pub local: bool,
    /// Whether the slice's plan is on the integration branch, settled or not.
    pub integrated: bool,
    /// Whether the phase's folder is on the integration branch.
    pub phase_integrated: bool,
    pub reserved: bool,
    /// Whether CADENCE 1.65 closed the slice.
    pub imported: bool,
    pub stamp: Option<Oid>,
    /// The records of the slice's earlier settles.
    pub reopened: Vec<Oid>,
}

impl NumberHolder {
    pub(super) fn new(phase: Phase, id: Option<SliceId>, place: impl Into<String>) -> Self {
        let (place, marks) = (place.into(), HolderFacts::default());
        Self { phase, id, place, by: None, drafted_at: None, landed: false, here: false, marks }
    }

    pub(super) fn of(slice: &Slice, place: impl Into<String>) -> Self {
        Self::new(slice.phase.clone(), Some(slice.id), place)
    }

    pub fn slice(&self) -> Option<Slice> {
        self.id.map(|id| Slice { phase: self.phase.clone(), id })
    }

    pub fn is(&self, slice: &Slice) -> bool {
        self.phase == slice.phase && self.id == Some(slice.id)
    }

    pub(super) fn read_steps(&mut self, steps: &[LoopStep]) {
        if let Some(step) = drafted_step(steps) {
            (self.drafted_at, self.by) = (Some(step.at), Some(step.by.clone()));
        }
        self.marks.reopened.extend(steps.iter().filter_map(|step| match step.event {
            LoopEvent::Reopened { record } => Some(record),
            _ => None,
        }));
    }

    /// Whether a holder of the same name is the same slice, or `None` if there is no evidence either way.
    pub(super) fn is_same_slice(&self, other: &Self) -> Option<bool> {
        let continues = |later: &Self, earlier: &Self| {
            let named = |stamp| later.marks.stamp == Some(stamp) || later.marks.reopened.contains(&stamp);
            earlier.marks.stamp.is_some_and(named)
        };
        if continues(self, other) || continues(other, self) {
            return Some(true);
        }
        self.drafted_at.zip(other.drafted_at).map(|(ours, theirs)| ours == theirs)
    }

    /// Merges in what another place knows about the same slice.
    pub(super) fn absorb(&mut self, other: Self) {
        if other.marks.integrated {
            self.place = other.place;
        }
        self.by = self.by.take().or(other.by);
        self.drafted_at = self.drafted_at.or(other.drafted_at);
        self.landed |= other.landed;
        let (marks, other) = (&mut self.marks, other.marks);
        marks.local |= other.local;
        marks.integrated |= other.integrated;
        marks.reserved |= other.reserved;
        marks.imported |= other.imported;
        marks.reopened.extend(other.reopened.into_iter().chain(other.stamp));
    }

    /// Whether two different holders of one number conflict. Folders that already share a number on the
    /// integration branch, or did under 1.65, are accepted as they are.
    pub(super) fn clashes_with(&self, other: &Self) -> bool {
        let both = |holds: fn(&Self) -> bool| holds(self) && holds(other);
        if both(|each| each.landed) || both(|each| each.marks.imported) {
            return false;
        }
        let same_id = self.id.is_some() && self.id == other.id;
        same_id || self.phase != other.phase && !both(|each| each.marks.phase_integrated)
    }

    /// Returns a sort key, by which the first holder keeps the number. Every clone that knows the same facts
    /// finds the same order. A slice of unknown age counts as the older one, since nothing shows that it came
    /// second.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        let HolderFacts { integrated, phase_integrated, reserved, .. } = self.marks;
        (
            Reverse((self.landed, integrated, phase_integrated, reserved)),
            self.drafted_at,
            self.here,
            self.slice(),
        )
    }
}

/// The step with which `draft new` began a slice. It stays first through every settle and reopening.
pub fn drafted_step(steps: &[LoopStep]) -> Option<&LoopStep> {
    steps.first().filter(|step| matches!(step.event, LoopEvent::Drafted { .. }))
}

impl fmt::Display for NumberHolder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = self.slice().map_or_else(|| self.phase.to_string(), |slice| slice.to_string());
        write!(f, "{name} ({}{}", if self.landed { "landed " } else { "" }, self.place)?;
        if let Some(by) = &self.by {
            write!(f, ", by {by}")?;
        }
        f.write_str(")")
    }
}
