//! Claiming and releasing slice numbers.

use std::collections::BTreeSet;

use super::holder::{NumberHolder, drafted_step};
use super::place::NumberSource;
use super::survey::NumberSurvey;
use crate::base::error::{Error, Result};
use crate::base::files::Lock;
use crate::base::ids::{Phase, Slice};
use crate::base::time::Time;
use crate::model::project::Project;
use crate::model::state::{LoopState, OpenSlice};
use crate::storage::store::claims::{Claim, is_released};

/// A request for a slice number. A missing phase or number means the next free one.
pub struct ClaimRequest<'a> {
    pub phase: Option<&'a Phase>,
    pub num: Option<u32>,
    /// The title from which a new phase gets its name.
    pub title: &'a str,
    pub allow_collision: bool,
}

impl ClaimRequest<'_> {
    pub(super) fn is_guarded(&self, project: &Project) -> bool {
        !self.allow_collision && project.config.phase_guard.enabled
    }
}

/// Gives a new slice its number. No other worktree of this clone can get the same one. The slice's
/// first step must be at the claim's `drafted_at`.
pub fn claim(project: &Project, state: &LoopState, wanted: &ClaimRequest) -> Result<Claim> {
    take(project, state, wanted, false)
}

pub(super) fn take(
    project: &Project,
    state: &LoopState,
    wanted: &ClaimRequest,
    reserved: bool,
) -> Result<Claim> {
    let _lock = lock(project)?;
    let taken = TakenNumbers::read(project, state)?;
    let slice = taken.pick(wanted)?;
    // An unapproved slice whose plan was deleted is being started again, so its old claim must not block it.
    let replaced = state.find(&slice).map(|open| own_claims(project, &slice, drafted_at(open)));
    let mut claims: Vec<_> = replaced.transpose()?.into_iter().flatten().map(Claim::release).collect();
    if wanted.is_guarded(project) {
        taken.refuse_taken(&slice, state.find(&slice).map(drafted_at))?;
    }
    // The time is rounded to its stored precision, so that it equals the value that is read back later.
    let now: Time = Time::now().to_string().parse()?;
    let mut claim = Claim::new(slice, Some(now), project.actor()?);
    claim.reserved = reserved;
    claims.push(claim.clone());
    project.store().put_claims(&claims, format!("Claim {}", claim.slice), &claim.by)?;
    Ok(claim)
}

/// Releases a slice's claim, if it has one.
pub fn release(project: &Project, slice: &Slice, drafted_at: Option<Time>) -> Result<()> {
    let _lock = lock(project)?;
    let released: Vec<_> = own_claims(project, slice, drafted_at)?.into_iter().map(Claim::release).collect();
    if !released.is_empty() {
        project.store().put_claims(&released, format!("Release {slice}"), &project.actor()?)?;
    }
    Ok(())
}

/// Claims the number of an abandoned slice again when the slice is reopened.
pub fn renew(project: &Project, open: &OpenSlice) -> Result<()> {
    let _lock = lock(project)?;
    if !own_claims(project, &open.slice, drafted_at(open))?.is_empty() {
        return Ok(());
    }
    let claim = Claim::new(open.slice.clone(), drafted_at(open), project.actor()?);
    project.store().put_claims(std::slice::from_ref(&claim), format!("Claim {}", open.slice), &claim.by)
}

/// Returns the time of a slice's `draft new`, if it had one. That distinguishes it from another slice of the
/// same name.
pub fn drafted_at(open: &OpenSlice) -> Option<Time> {
    drafted_step(&open.steps).map(|step| step.at)
}

/// Takes the claims lock, which must be held from reading the taken numbers until the claim is in the store.
pub(super) fn lock(project: &Project) -> Result<Lock> {
    Lock::acquire(&project.repo.writable_shared_path("claims.lock"))
}

/// Returns a slice's unreleased claims. Without `drafted_at`, a dated claim to its name counts only if it is
/// the only one.
pub fn own_claims(project: &Project, slice: &Slice, drafted_at: Option<Time>) -> Result<Vec<Claim>> {
    let mut claims = project.store().claims()?.of(slice.phase.number())?;
    claims.retain(|claim| claim.slice == *slice && !claim.released);
    if drafted_at.is_some() || claims.len() > 1 {
        claims.retain(|claim| claim.drafted_at == drafted_at);
    }
    Ok(claims)
}

/// Every number that this clone can know to be in use.
pub(super) struct TakenNumbers<'a> {
    pub survey: NumberSurvey<'a>,
    /// The branches. Only their file names are read, since a partial clone would have to fetch the plans.
    branches: Vec<NumberSource<'a>>,
}

impl<'a> TakenNumbers<'a> {
    pub fn read(project: &'a Project, state: &'a LoopState) -> Result<Self> {
        Ok(Self { survey: NumberSurvey::new(project, state)?, branches: NumberSource::branches(project)? })
    }

    fn places(&self) -> impl Iterator<Item = &NumberSource<'a>> {
        self.survey.places.iter().chain(&self.branches)
    }

    pub fn pick(&self, wanted: &ClaimRequest) -> Result<Slice> {
        let phase = match wanted.phase {
            Some(phase) => phase.clone(),
            None => Phase::derive(self.next_number()?, wanted.title),
        };
        let num = match wanted.num {
            Some(num) => num,
            None => number_after(self.slices(phase.number())?.iter().map(|slice| slice.id.num).max())?,
        };
        Ok(Slice::new(phase, num))
    }

    pub fn next_number(&self) -> Result<u32> {
        let store = self.survey.project.store();
        let seen = self.places().flat_map(|place| &place.phases).map(Phase::number).max();
        let mut stored = store.claims()?.numbers()?;
        for view in store.views()? {
            stored.extend(view.phases()?.iter().map(Phase::number));
        }
        stored.extend(self.survey.open_slices().map(|slice| slice.phase.number()));
        for number in stored.into_iter().rev().take_while(|number| Some(*number) > seen) {
            if !self.slices(number)?.is_empty() {
                return number_after(Some(number));
            }
        }
        number_after(seen)
    }

    /// Finds the phase in this working tree to which other slices of `old` were already renumbered.
    pub fn phase_moved_from(&self, old: &Phase) -> Result<Option<Phase>> {
        for phase in self.survey.places[0].phases.iter().filter(|phase| phase.number() > old.number()) {
            let claims = self.survey.claims(phase.number())?.into_iter();
            let mut origins =
                claims.filter(|claim| claim.slice.phase == *phase).filter_map(|claim| claim.moved_from);
            if origins.any(|origin| origin.phase == *old) && !self.survey.is_integrated(phase) {
                return Ok(Some(phase.clone()));
            }
        }
        Ok(None)
    }

    /// Lists the slices that use a phase number. A slice whose claim was released does not count merely
    /// because it has records.
    fn slices(&self, number: u32) -> Result<BTreeSet<Slice>> {
        let (claims, mut slices) = (self.survey.claims(number)?, BTreeSet::new());
        for view in self.survey.project.store().views()? {
            slices.extend(
                view.recorded_slices(number)?.into_iter().filter(|slice| !is_released(&claims, slice)),
            );
        }
        slices.extend(claims.into_iter().filter(|claim| !claim.released).map(|claim| claim.slice));
        slices.extend(self.survey.open_slices().filter(|slice| slice.phase.number() == number).cloned());
        for place in self.places() {
            for phase in place.phases_numbered(number) {
                slices.extend(place.slices(phase)?);
            }
        }
        Ok(slices)
    }

    /// Fails if another slice has this id or phase number. If this worktree has its own slice of that name,
    /// `replaces` holds its `drafted_at`.
    pub fn refuse_taken(&self, slice: &Slice, replaces: Option<Option<Time>>) -> Result<()> {
        let number = slice.phase.number();
        let (claims, mut holders) = (self.survey.claims(number)?, self.survey.holders(number)?);
        for place in &self.branches {
            for phase in place.phases_numbered(number) {
                for other in place.slices(phase)?.iter().filter(|other| !is_released(&claims, other)) {
                    let mut holder = NumberHolder::of(other, &place.description);
                    holder.marks.phase_integrated = self.survey.is_integrated(phase);
                    holders.push(holder);
                }
            }
        }
        holders.retain(|holder| !holder.is(slice) || replaces != Some(holder.drafted_at));
        let mut new = NumberHolder::of(slice, "");
        new.marks.phase_integrated = self.survey.is_integrated(&slice.phase);
        let Some(rival) = holders.iter().find(|holder| holder.clashes_with(&new)) else { return Ok(()) };
        let error = if rival.phase == slice.phase {
            let free = self.pick(&ClaimRequest {
                phase: Some(&slice.phase),
                num: None,
                title: "",
                allow_collision: false,
            })?;
            Error::new(format!("the id {} is taken by {rival}", slice.id))
                .hint(format!("the next free slice of that phase is {}", free.id))
        } else {
            Error::new(format!("the phase number of {} is taken by {rival}", slice.phase))
                .hint(format!("the next free number is {}", self.next_number()?))
        };
        Err(error.hint("`--allow-phase-collision` keeps this one"))
    }
}

fn number_after(highest: Option<u32>) -> Result<u32> {
    highest.unwrap_or(0).checked_add(1).ok_or_else(|| {
        Error::new(format!("no number follows {}", u32::MAX)).hint("name the phase and the slice's number")
    })
}
