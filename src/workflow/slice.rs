//! Opens a slice, and adds steps to the active one.

use crate::base::error::{Error, Result};
use crate::base::hash::sha256;
use crate::base::ids::{Phase, Slice};
use crate::base::time::Time;
use crate::model::flow;
use crate::model::plan::{Frontmatter, Plan, PlanValidation};
use crate::model::project::Project;
use crate::model::state::{Loop, LoopEvent, LoopState, LoopStep, OpenSlice, SliceStart};
use crate::proof::flags;
use crate::storage::store::claims::Claim;
use crate::team::numbers;
use crate::team::numbers::ClaimRequest;
use crate::workflow::{Context, spec};

/// A slice request says which number a new slice should get, where any part left out is the next free one.
#[derive(Default)]
pub struct SliceRequest {
    pub phase: Option<Phase>,
    /// The slice, if both its phase and its number were given.
    pub named: Option<Slice>,
    pub allow_phase_collision: bool,
    /// Whether to publish the claim first, so that no other clone can take the number.
    pub reserve: bool,
}

impl SliceRequest {
    /// Claims the number, and records the claim in the store.
    pub fn claim(&self, project: &Project, state: &LoopState, title: &str) -> Result<Claim> {
        let (phase, num) = (self.phase.as_ref(), self.named.as_ref().map(|slice| slice.id.num));
        let take = if self.reserve { numbers::reserve } else { numbers::claim };
        take(project, state, &ClaimRequest { phase, num, title, allow_collision: self.allow_phase_collision })
    }
}

/// Adds a step to the active slice.
pub fn add_step(
    cx: &Context,
    what: &str,
    step: impl FnOnce(&OpenSlice) -> Result<LoopEvent>,
) -> Result<OpenSlice> {
    let project = cx.project()?;
    let (mut held, mut here) = Loop::lock(&project)?;
    let mut open = here.active.as_ref().ok_or_else(|| here.nothing_active())?.open.clone();
    let event = step(&open)?;
    open.push(&project.actor()?, event);
    here.state.put(open.clone());
    held.save(&here.state, &format!("Note {what} for {}", open.slice))?;
    Ok(open)
}

/// Returns the active slice and its plan, which must not have changed since it was approved.
pub fn approved_plan(project: &Project) -> Result<(OpenSlice, Plan)> {
    let here = Loop::read(project)?;
    let active = here.building()?;
    if active.unapproved_changes().is_some() {
        return Err(
            Error::new("the plan changed after it was approved").hint("run `git cadence draft approve`")
        );
    }
    Ok((
        active.open.clone(),
        PlanValidation::of_slice(project, &active.open.slice, &active.text)?.valid()?.plan,
    ))
}

/// Builds the initial state of a slice that this worktree's loop has not seen before.
pub fn open(project: &Project, slice: &Slice) -> Result<OpenSlice> {
    let (branch, head) = (project.repo.branch()?, project.repo.read_ref("HEAD")?);
    Ok(OpenSlice::new(
        slice.clone(),
        SliceStart { branch, head, settings: flags::settings(&project.config)?, flow: None },
        Vec::new(),
    ))
}

/// Opens a new slice with the plan that `write` gives for it.
pub fn create(
    project: &Project,
    request: &SliceRequest,
    title: &str,
    write: impl FnOnce(&Slice) -> Result<String>,
) -> Result<Slice> {
    let (mut held, mut here) = Loop::lock(project)?;
    if let Some(slice) = &request.named {
        refuse_existing(project, &slice.plan_path())?;
    }
    here.refuse_busy()?;
    let mut spec_claim = None;
    if let Some(slice) = &request.named {
        refuse_in_use(project, &here, slice, request)?;
        spec_claim = spec::claim(project, &here, slice)?;
    }

    let is_new = spec_claim.is_none();
    let claim = spec_claim.map_or_else(|| request.claim(project, &here.state, title), Ok)?;
    let slice = claim.slice.clone();
    let begun = write(&slice).and_then(|text| begin(project, &claim, &text));
    if begun.is_err() && is_new {
        numbers::release(project, &slice, claim.drafted_at)?;
    }
    here.state.put(begun?);
    held.save(&here.state, &format!("Draft {slice}"))?;
    Ok(slice)
}

/// Writes the plan of a slice whose number has been claimed, and returns the slice's initial state.
pub fn begin(project: &Project, claim: &Claim, text: &str) -> Result<OpenSlice> {
    let mut open = open(project, &claim.slice)?;
    open.opening.flow = Frontmatter::read(text).flow.map(|name| flow::load(project, name)).transpose()?;
    let (at, event) =
        (claim.drafted_at.unwrap_or_else(Time::now), LoopEvent::Drafted { scaffold: sha256(text) });
    open.steps.push(LoopStep { at, by: project.actor()?, event });
    project.write(&claim.slice.plan_path(), text).map(|()| open)
}

/// Refuses a slice that was requested by name if this worktree already has it open, or has another slice with
/// its id.
fn refuse_in_use(project: &Project, here: &Loop, slice: &Slice, request: &SliceRequest) -> Result<()> {
    if here.state.find(slice).is_some_and(|open| open.approved_plan().is_some()) {
        return Err(Error::bad_input(format!(
            "{slice} is open already, and parked because its plan is not in the working tree"
        ))
        .hint(format!(
            "check its plan out, or run `git cadence draft abandon {} --reason \"...\"`",
            slice.args()
        )));
    }
    match project.slices()?.iter().find(|other| other.id == slice.id && !request.allow_phase_collision) {
        Some(duplicate) => Err(Error::new(format!(
            "{duplicate} has the id {} already, so its tests would count for both",
            slice.id
        ))
        .hint("leave the phase out to get a free number, or give another slice number")),
        None => Ok(()),
    }
}

pub fn refuse_existing(project: &Project, path: &str) -> Result<()> {
    if project.root.join(path).exists() {
        return Err(
            Error::bad_input(format!("{path} exists already")).hint("edit it, or give another number")
        );
    }
    Ok(())
}
