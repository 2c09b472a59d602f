//! Finds a member's slice by the name that a dependency gives it, and tells whether it has landed.

use std::collections::BTreeSet;
use std::fmt;

use super::dependency::FoundTarget;
use crate::base::error::{Error, Result};
use crate::base::ids::{Phase, Slice, SliceId};
use crate::base::report::list;
use crate::model::project::Project;
use crate::model::record::stamp_in;
use crate::storage::store::claims::is_released;

/// A slice as people name it: `12-01`, or `12-retry/12-01`.
pub(super) struct SliceName {
    phase: Option<Phase>,
    id: SliceId,
}

impl SliceName {
    pub fn parse(text: &str) -> Option<Self> {
        match text.split_once('/') {
            Some((phase, id)) => Some(Self { phase: Some(phase.parse().ok()?), id: id.parse().ok()? }),
            None => Some(Self { phase: None, id: text.parse().ok()? }),
        }
    }

    pub fn find(&self, project: &Project) -> Result<FoundTarget> {
        let mut slices = BTreeSet::new();
        for slice in self.candidates(project)? {
            slices.insert(current_name(project, slice)?);
        }
        let (mut live, mut abandoned) = (Vec::new(), Vec::new());
        for slice in slices {
            let list = if is_given_up(project, &slice)? { &mut abandoned } else { &mut live };
            list.push(slice);
        }
        let branch = project.integration_branch();
        let (slice, has_landed, detail) = match (&live[..], &abandoned[..]) {
            ([slice], _) if has_landed(project, slice)? => (slice, true, format!("landed on {branch}")),
            ([slice], _) => (slice, false, format!("not on {branch} yet")),
            ([], [slice, ..]) => (slice, false, "abandoned".to_owned()),
            ([], []) => {
                let error = Error::new(format!("slice {self} not found"));
                return Err(project.store().unfetched_hint()?.into_iter().fold(error, Error::hint));
            }
            (several, _) => return Err(Error::new(format!("{self} could mean {}", list(several)))),
        };
        let renumbered = if slice.id == self.id { String::new() } else { format!("now {slice}, ") };
        Ok(FoundTarget { full_id: slice.to_string(), has_landed, detail: renumbered + &detail })
    }

    /// Lists the slices of this name that have a claim, or a plan in the working tree or on the integration branch.
    fn candidates(&self, project: &Project) -> Result<BTreeSet<Slice>> {
        let (store, objects) = (project.store(), project.repo.objects());
        let mut found =
            BTreeSet::from_iter(store.claims()?.of(self.id.phase)?.into_iter().map(|claim| claim.slice));
        found.extend(project.slices()?);
        for tip in project.integration_tips()? {
            let phases = objects.folder(objects.tree_of(Some(tip))?, &project.in_repo(Slice::PHASES))?;
            for phase in objects.entries(phases)?.keys().filter_map(|name| name.parse::<Phase>().ok()) {
                let slice = Slice::new(phase, self.id.num);
                if slice.id == self.id && objects.lookup(phases, &format!("{slice}-DRAFT.md"))?.is_some() {
                    found.insert(slice);
                }
            }
        }
        found.retain(|slice| {
            slice.id == self.id && self.phase.as_ref().is_none_or(|phase| *phase == slice.phase)
        });
        Ok(found)
    }
}

impl fmt::Display for SliceName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(phase) = &self.phase {
            write!(f, "{phase}/")?;
        }
        self.id.fmt(f)
    }
}

fn has_landed(project: &Project, slice: &Slice) -> Result<bool> {
    let (objects, path) = (project.repo.objects(), project.in_repo(&slice.plan_path()));
    for tip in project.integration_tips()? {
        if stamp_in(objects, objects.lookup(objects.tree_of(Some(tip))?, &path)?)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_given_up(project: &Project, slice: &Slice) -> Result<bool> {
    let claims = project.store().claims()?.of(slice.phase.number())?;
    Ok(is_released(&claims, slice) && !has_landed(project, slice)?)
}

/// Follows a slice through each `draft renumber`, which gives its old number up.
fn current_name(project: &Project, mut slice: Slice) -> Result<Slice> {
    if !is_given_up(project, &slice)? {
        return Ok(slice);
    }
    let mut moves = project.store().claims()?.moves()?;
    while let Some(index) = moves.iter().position(|claim| claim.moved_from.as_ref() == Some(&slice)) {
        let claim = moves.remove(index);
        slice = claim.slice;
        if !claim.released {
            break;
        }
    }
    Ok(slice)
}
