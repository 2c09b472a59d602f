//! Checks of loop state, and of the numbers that its slices hold.

use super::{DoctorEnv, DoctorFinding, DoctorStatus, Fix, Prominence};
use crate::base::error::Result;
use crate::base::report::list;
use crate::base::time::Time;
use crate::model::state::{Loop, LoopEvent, OrphanedLoop};
use crate::team::numbers;
use crate::team::numbers::Renumbering;

pub fn state(env: &DoctorEnv) -> Result<DoctorFinding> {
    let project = env.project()?;
    Ok(match Loop::read(project).and_then(|here| Ok((here, Renumbering::unfinished(project)?))) {
        Err(error) => DoctorFinding::of_error(DoctorStatus::Error, &error),
        Ok((_, Some(Renumbering { from, to, .. }))) => DoctorFinding::error(
            format!("the move of {from} to {to} was cut short"),
            "finish it with `git cadence draft renumber`",
        ),
        Ok((here, None)) => DoctorFinding::ok(format!(
            "the loop is in {}, with {} parked",
            here.position(),
            here.parked().count()
        )),
    })
}

/// A task that somebody else recorded just now may mean that they are still at work in this worktree.
pub fn freshness(env: &DoctorEnv) -> Result<DoctorFinding> {
    const RECENT_SECONDS: i64 = 600;
    let project = env.project()?;
    let (here, me) = (Loop::read(project)?, project.actor()?);
    let recent =
        here.active.iter().flat_map(|active| &active.open.steps).filter_map(|step| match step.event {
            LoopEvent::Task { id, .. }
                if step.by != me && Time::now().seconds() - step.at.seconds() < RECENT_SECONDS =>
            {
                Some(format!("{} recorded {id} at {}", step.by, step.at))
            }
            _ => None,
        });
    Ok(DoctorFinding::warning(
        "somebody else may be at work on the active slice",
        "make sure that they have stopped, or use a worktree of your own",
    )
    .if_any(recent, "nobody else has recorded a task here in the last ten minutes"))
}

pub fn orphans(env: &DoctorEnv) -> Result<DoctorFinding> {
    let prune = Fix::new(
        "orphaned-state",
        "delete the loop state of removed worktrees that had no open slice",
        |env| {
            let repo = &env.project()?.repo;
            for orphan in OrphanedLoop::all(repo)?.iter().filter(|orphan| orphan.open.is_empty()) {
                orphan.delete(repo)?;
            }
            Ok(())
        },
    );
    let orphans = OrphanedLoop::all(&env.project()?.repo)?;
    let described = orphans.iter().map(|OrphanedLoop { name, open, .. }| {
        if open.is_empty() {
            format!("{name} has no open slice")
        } else {
            format!("{name} has the progress of {}", list(open))
        }
    });
    let remedy = "to go on with one, write the ref's last part into the file that `git rev-parse --git-path cadence/loop-id` \
                  names in a new worktree; to drop it, run `git update-ref -d REF`, and `git cadence draft abandon` for each slice";
    Ok(DoctorFinding::warning("removed worktrees left loop state behind", remedy)
        .fixed_by(orphans.iter().any(|orphan| orphan.open.is_empty()).then_some(prune))
        .if_any(described, "all loop state belongs to a worktree"))
}

pub fn collisions(env: &DoctorEnv) -> Result<DoctorFinding> {
    let found = numbers::collisions(env.project()?)?;
    let remedies: Vec<_> = found.iter().map(|collision| collision.remedy()).collect();
    let is_harmless = found.iter().all(|collision| collision.harmless);
    Ok(DoctorFinding::warning("slices share a number", remedies.join("; "))
        .shown(if is_harmless { Prominence::Note } else { Prominence::ByStatus })
        .if_any(&found, "no slice of this clone shares its number"))
}
