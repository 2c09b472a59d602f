//! The loop of one worktree: which slices are open there, and how far each has come.

mod chain;
mod orphans;
mod sandboxed;
mod steps;
#[cfg(test)]
mod tests;

pub use chain::LoopLock;
pub use orphans::OrphanedLoop;
pub use sandboxed::KnownSteps;
use serde::{Deserialize, Serialize};
pub use steps::*;

pub use self::chain::REFS;
use crate::base::choice::choice;
use crate::base::error::{Error, Result};
use crate::base::ids::{Phase, Slice};
use crate::base::time::Time;
use crate::model::plan::{self, Frontmatter, PlanStatus};
use crate::model::project::Project;
use crate::model::record;
use crate::model::record::{Proof, RecordOutcome};
use crate::storage::git::Oid;

choice! {
    /// The stage that a worktree's loop is in.
    LoopPosition { Idle = "IDLE", Spec = "SPEC", Draft = "DRAFT", Build = "BUILD" }
}

/// The stored state of one worktree's loop: its open slices and specs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LoopState {
    /// The open slices, with the most recently activated one last.
    open: Vec<OpenSlice>,
    /// The slice that was closed most recently.
    pub last: Option<Slice>,
    /// The specs that were started here, and have no plan yet.
    #[serde(default)]
    pub specs: Vec<OpenSpec>,
}

/// A spec that was started in this worktree, and has no plan yet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenSpec {
    #[serde(flatten)]
    pub slice: Slice,
    /// The time at which the spec's slice number was claimed.
    pub drafted_at: Option<Time>,
    /// The spec's reviews and approval, which its plan inherits.
    #[serde(default)]
    pub steps: Vec<LoopStep>,
}

impl LoopState {
    pub fn find(&self, slice: &Slice) -> Option<&OpenSlice> {
        self.open.iter().find(|open| open.slice == *slice)
    }

    pub fn slices(&self) -> impl Iterator<Item = &Slice> {
        self.open.iter().map(|open| &open.slice)
    }

    /// Stores a slice's steps, and makes it the active one.
    pub fn put(&mut self, mut open: OpenSlice) {
        self.remove(&open.slice);
        open.steps
            .extend(self.specs.extract_if(.., |spec| spec.slice == open.slice).flat_map(|spec| spec.steps));
        self.open.push(open);
    }

    /// Stores a slice's steps, and leaves the active one as it is.
    pub fn update(&mut self, open: OpenSlice) {
        match self.open.iter_mut().find(|known| known.slice == open.slice) {
            Some(known) => *known = open,
            None => self.open.insert(0, open),
        }
    }

    /// The steps of a slice that is open here, as a plan or as a spec.
    pub fn steps_of(&self, slice: &Slice) -> &[LoopStep] {
        let of_spec = || self.specs.iter().find(|spec| spec.slice == *slice).map(|spec| &spec.steps);
        self.find(slice).map(|open| &open.steps).or_else(of_spec).map_or(&[], Vec::as_slice)
    }

    /// Appends steps to an open slice or spec. An unknown slice is a spec that arrived by a pull, and is
    /// opened here.
    pub fn add_steps(&mut self, slice: &Slice, steps: Vec<LoopStep>) {
        let of_plan = self.open.iter_mut().find(|open| open.slice == *slice).map(|open| &mut open.steps);
        let of_spec = self.specs.iter_mut().find(|spec| spec.slice == *slice).map(|spec| &mut spec.steps);
        match of_plan.or(of_spec) {
            Some(known) => known.extend(steps),
            None => self.specs.push(OpenSpec { slice: slice.clone(), drafted_at: None, steps }),
        }
    }

    pub fn remove(&mut self, slice: &Slice) {
        self.open.retain(|open| open.slice != *slice);
    }
}

/// A worktree's loop state, resolved against the plans and specs that are in the working tree now.
pub struct Loop {
    pub state: LoopState,
    pub active: Option<ActiveSlice>,
    /// The slice that was closed last, if its plan no longer says so, as after `git checkout .`.
    pub unstamped: Option<Slice>,
    /// The spec in the working tree that is being written. It is set only when no slice is active.
    pub spec: Option<OpenSpec>,
    /// An approved spec that waits for its plan. It is set only when no slice is active.
    pub specified: Option<OpenSpec>,
}

/// The open slice whose plan is in the working tree.
pub struct ActiveSlice {
    pub open: OpenSlice,
    /// The plan as it is on disk.
    pub text: String,
}

impl ActiveSlice {
    /// The diff from the approved plan to the one on disk, if they differ.
    pub fn unapproved_changes(&self) -> Option<String> {
        let (approved, now) = (self.open.approved_plan()?, plan::content(&self.text));
        (!plan::says_the_same(approved, &now)).then(|| crate::model::record::plan_diff(approved, &now))
    }

    /// A notice that the plan has followed a switch to another branch, if it has.
    pub fn moved(&self, project: &Project) -> Result<Option<String>> {
        let (then, now) = (&self.open.opening.branch, project.repo.branch()?);
        let name = |branch: &Option<String>| branch.clone().unwrap_or_else(|| "a detached HEAD".into());
        Ok((*then != now).then(|| {
            format!("{} was started on {} and has moved to {}", self.open.slice, name(then), name(&now))
        }))
    }
}

impl Loop {
    /// Reads without a lock, unless a settle was killed and has to be finished first.
    pub fn read(project: &Project) -> Result<Self> {
        let state = chain::read(project)?;
        match find_interrupted_close(project, &state)? {
            Some(_) => Ok(Self::lock(project)?.1),
            None => Self::of(project, state),
        }
    }

    /// Locks the loop and reads it. Nobody else changes this worktree's loop while the lock is held.
    pub fn lock(project: &Project) -> Result<(LoopLock<'_>, Self)> {
        let (mut lock, mut state) = LoopLock::acquire(project)?;
        while let Some((slice, outcome, record)) = find_interrupted_close(project, &state)? {
            close(&mut lock, &mut state, &slice, outcome, record)?;
        }
        Ok((lock, Self::of(project, state)?))
    }

    pub fn of(project: &Project, state: LoopState) -> Result<Self> {
        for open in state.open.iter().rev() {
            if let Some(text) = project.read(&open.slice.plan_path())?
                && !Frontmatter::read(&text).is_closed()
            {
                return Ok(Self {
                    active: Some(ActiveSlice { open: open.clone(), text }),
                    state,
                    unstamped: None,
                    spec: None,
                    specified: None,
                });
            }
        }
        let last = state.last.as_ref().map(|slice| project.read(&slice.plan_path())).transpose()?.flatten();
        let lost_its_stamp = last.is_some_and(|text| !Frontmatter::read(&text).is_closed());
        let unstamped = if lost_its_stamp { state.last.clone() } else { None };
        let (mut spec, mut specified) = (None, None);
        for open in &state.specs {
            match project.read(&open.slice.spec_paths()[0])?.map(|text| Frontmatter::read(&text).status) {
                None | Some(PlanStatus::Abandoned) => {}
                Some(PlanStatus::Approved) => specified = Some(open.clone()),
                Some(_) => spec = Some(open.clone()),
            }
        }
        Ok(Self { state, active: None, unstamped, spec, specified })
    }

    pub fn position(&self) -> LoopPosition {
        let planless = if self.spec.is_some() { LoopPosition::Spec } else { LoopPosition::Idle };
        self.active.as_ref().map_or(planless, |active| active.open.position())
    }

    /// The current phase. After a settle it is still the settled slice's phase, as it was in CADENCE 1.65.
    pub fn phase(&self) -> Option<&Phase> {
        let specified = self.spec.as_ref().or(self.specified.as_ref()).map(|spec| &spec.slice);
        self.active_slice().or(specified).or(self.state.last.as_ref()).map(|slice| &slice.phase)
    }

    /// Fails if a slice or a spec is active, because only one may be at a time.
    pub fn refuse_busy(&self) -> Result<()> {
        let (slice, stage) = match (self.active_slice(), &self.spec) {
            (Some(slice), _) => (slice, "draft abandon --reason \"...\""),
            (_, Some(spec)) => (&spec.slice, "spec abandon"),
            _ => return Ok(()),
        };
        Err(Error::new(format!("{slice} is still open, in {}", self.position())).hint(format!(
            "finish it (`git cadence status` shows how), or close it with `git cadence {stage}`"
        )))
    }

    pub fn active_slice(&self) -> Option<&Slice> {
        self.active.as_ref().map(|active| &active.open.slice)
    }

    /// Whether the loop has a slice's plan or spec open, or has lost its stamp.
    pub fn concerns(&self, slice: &Slice) -> bool {
        self.state.find(slice).is_some()
            || self.unstamped.as_ref() == Some(slice)
            || self.state.specs.iter().any(|spec| spec.slice == *slice)
    }

    /// The slices that are open here and not active.
    pub fn parked(&self) -> impl Iterator<Item = &OpenSlice> {
        self.state.open.iter().filter(|open| Some(&open.slice) != self.active_slice())
    }

    /// The active slice, for a command that needs it to be approved.
    pub fn building(&self) -> Result<&ActiveSlice> {
        match (&self.active, self.position()) {
            (Some(active), LoopPosition::Build) => Ok(active),
            (Some(active), _) => Err(Error::new(format!(
                "{} is not approved, so the loop is in DRAFT, not BUILD",
                active.open.slice
            ))
            .hint("approve it with `git cadence draft approve`")),
            (None, _) => Err(self.nothing_active()),
        }
    }

    pub fn lost_stamp(&self) -> Option<String> {
        self.unstamped.as_ref().map(|slice| {
            format!(
                "{slice} was closed here, and its plan has lost the stamp; `git cadence draft reopen {}` takes it up with its progress",
                slice.args()
            )
        })
    }

    pub fn nothing_active(&self) -> Error {
        if let Some(spec) = &self.spec {
            return Error::new(format!("{} has no plan yet: the loop is in SPEC", spec.slice))
                .hint("run `git cadence spec approve`, and then `git cadence draft new`");
        }
        let error = Error::new("no slice is active: the loop is IDLE").hint(
            "start one with `git cadence draft new --title \"...\"`, or take up a plan with `git cadence draft approve`",
        );
        let error = self.lost_stamp().into_iter().fold(error, Error::hint);
        self.parked().fold(error, |error, open| {
            let branch = open.opening.branch.as_ref().map(|branch| format!(" (it was started on {branch})"));
            error.hint(format!(
                "{} is parked until its open plan is checked out{}",
                open.slice,
                branch.unwrap_or_default()
            ))
        })
    }
}

/// Finishes a settle or an abandon whose record is in the store: it stamps the plan and closes the slice.
pub fn close(
    lock: &mut LoopLock,
    state: &mut LoopState,
    slice: &Slice,
    outcome: RecordOutcome,
    record: Oid,
) -> Result<()> {
    stamp(lock.project, slice, outcome, record)?;
    state.remove(slice);
    state.last = Some(slice.clone());
    lock.restart(state, &format!("Close {slice}"))
}

/// Writes into the plan, if it is in the working tree, how its slice ended.
pub fn stamp(project: &Project, slice: &Slice, outcome: RecordOutcome, record: Oid) -> Result<()> {
    let Some(text) = project.read(&slice.plan_path())? else { return Ok(()) };
    let stamped = match outcome {
        RecordOutcome::Settled => plan::edit::stamp(&text, PlanStatus::Settled, Some(&record.to_string()))?,
        RecordOutcome::Abandoned => plan::edit::stamp(&text, PlanStatus::Abandoned, None)?,
        RecordOutcome::Refused => return Ok(()),
    };
    record::follow_stamp(project, slice, (outcome == RecordOutcome::Settled).then_some(record))?;
    project.write(&slice.plan_path(), &stamped)
}

/// Finds an open slice that the store already has a closing record for. A slice whose plan is not in the
/// working tree is left until the plan is back, because the plan has to be stamped.
fn find_interrupted_close(
    project: &Project,
    state: &LoopState,
) -> Result<Option<(Slice, RecordOutcome, Oid)>> {
    for open in state.open.iter().filter(|open| project.root.join(open.slice.plan_path()).exists()) {
        let records = project.store().view()?.records_of(&open.slice)?;
        for record in records.into_iter().filter(|record| !open.refers_to_record(record.id)) {
            if let Some(proof) = Proof::of(&record)?
                && (proof.operation == open.operation
                    || was_finished_elsewhere(project, open, &proof, record.id)?)
                && proof.outcome != RecordOutcome::Refused
            {
                return Ok(Some((open.slice.clone(), proof.outcome, record.id)));
            }
        }
    }
    Ok(None)
}

/// Whether another clone adopted the slice and settled it, and the stamp has arrived here.
fn was_finished_elsewhere(project: &Project, open: &OpenSlice, proof: &Proof, record: Oid) -> Result<bool> {
    let is_stamped =
        || Ok(Frontmatter::read(&project.plan_text(&open.slice)?).record == Some(record.to_string()));
    if proof.steps.starts_with(&open.steps) { is_stamped() } else { Ok(false) }
}

fn random_id() -> String {
    use std::hash::{BuildHasher, RandomState};
    // The operating system seeds `RandomState`, so processes started together do not collide.
    let half = || RandomState::new().hash_one(std::process::id());
    format!("{:016x}{:016x}", half(), half())
}
