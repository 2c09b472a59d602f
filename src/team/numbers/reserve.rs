//! Taking a number that no other clone can get, by publishing the claim before the slice starts.

use super::claim::{ClaimRequest, release, take};
use super::holder::NumberHolder;
use super::survey::NumberSurvey;
use crate::base::error::{Error, Result};
use crate::model::project::Project;
use crate::model::state::LoopState;
use crate::storage::store::claims::Claim;
use crate::team::sharing::{self, SyncMode};

/// The most attempts to make. Some clone wins each round, so this many clones can reserve at the same time.
const ROUNDS: usize = 16;

/// Like [`super::claim`], and the remote has the claim when this returns.
pub fn reserve(project: &Project, state: &LoopState, wanted: &ClaimRequest) -> Result<Claim> {
    let with_hint = |error: Error| {
        error.hint("no number was reserved; without --reserve, one is claimed in this clone alone")
    };
    let remote = sharing::home(project)?.ok_or_else(|| {
        with_hint(
            Error::new("no remote holds the store")
                .hint("add one as `origin`, or name one with `git config cadence.remote NAME`"),
        )
    })?;
    let sync = |mode| sharing::sync(project, &remote, mode).map(drop).map_err(with_hint);
    let may_collide = wanted.phase.is_some() && !wanted.is_guarded(project);

    sync(SyncMode::FetchOnly)?;
    for _ in 0..ROUNDS {
        let claim = take(project, state, wanted, true)?;
        // A rival that this sync has merged was published first, whatever the clocks say.
        let won = sync(SyncMode::Full).and_then(|()| Ok(may_collide || !has_rival(project, state, &claim)?));
        if let Ok(true) = won {
            return Ok(claim);
        }
        release(project, &claim.slice, claim.drafted_at)?;
        won.and_then(|_| sync(SyncMode::Full))?;
    }
    Err(with_hint(Error::new(format!("other clones took the number first, {ROUNDS} times in a row"))))
}

fn has_rival(project: &Project, state: &LoopState, ours: &Claim) -> Result<bool> {
    let survey = NumberSurvey::new(project, state)?;
    let holder = |claim: &Claim| {
        let mut holder = NumberHolder::of(&claim.slice, "");
        holder.marks.phase_integrated = survey.is_integrated(&claim.slice.phase);
        holder
    };
    let claims = survey.claims(ours.slice.phase.number())?;
    Ok(claims
        .iter()
        .any(|other| !other.released && other.path != ours.path && holder(other).clashes_with(&holder(ours))))
}
