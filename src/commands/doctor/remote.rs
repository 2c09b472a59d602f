//! Checks that compare this clone's store with the remote's. Only `in_sync` uses the network.

use super::{DoctorEnv, DoctorFinding, Fix, Prominence};
use crate::base::error::{Error, Result};
use crate::base::report::list;
use crate::model::project::Project;
use crate::storage::store::{FETCH, REMOTES};
use crate::team::sharing::{self, MergeConflict, Remote, RemoteStatus, SyncMode};

const SYNC: &str = "run `git cadence sync`";

fn check_remote(
    env: &DoctorEnv,
    check: impl FnOnce(&Project, &Remote) -> Result<DoctorFinding>,
) -> Result<DoctorFinding> {
    let project = env.project()?;
    match sharing::home(project)? {
        Some(remote) => check(project, &remote),
        None if project.repo.remotes().is_empty() => Ok(DoctorFinding::ok("this clone has no remote")),
        None => Err(Error::new("it is not known which remote holds the store")
            .hint("run `git config cadence.remote NAME`")),
    }
}

fn repair_with_remote(env: &DoctorEnv, repair: impl FnOnce(&Project, &Remote) -> Result<()>) -> Result<()> {
    let project = env.project()?;
    repair(project, &sharing::home(project)?.ok_or_else(|| Error::new("no remote holds the store"))?)
}

/// Returns the repair that fetches the store, unless there is no remote or `--offline` was given.
pub fn fetch_fix(env: &DoctorEnv) -> Result<Option<Fix>> {
    let fetch = Fix::new("fetch-store", "fetch the remote's store and merge it into this one", |env| {
        repair_with_remote(env, |project, remote| {
            sharing::sync(project, remote, SyncMode::FetchOnly).map(drop)
        })
    });
    let has_remote = sharing::home(env.project()?).is_ok_and(|remote| remote.is_some());
    Ok((has_remote && !env.offline).then_some(fetch))
}

pub fn refspec(env: &DoctorEnv) -> Result<DoctorFinding> {
    let add = Fix::new("store-refspec", "have `git fetch` bring the store", |env| {
        repair_with_remote(env, |project, remote| {
            project.repo.set_refspec(remote.name(), &remote.refspec(), REMOTES)
        })
    });
    check_remote(env, |project, remote| {
        if project.repo.refspecs(remote.name())?.contains(&remote.refspec()) {
            return Ok(DoctorFinding::ok(format!("`git fetch {remote}` brings the store")));
        }
        // `init` leaves git's config alone, which does no harm until records are shared.
        let is_shared = project.store().last_seen(remote)?.is_some();
        let detail = format!("`git fetch {remote}` fetches settled plans without their records");
        let finding = DoctorFinding::warning(detail, "run `git cadence doctor --fix`").fixed_by(add);
        Ok(finding.shown(if is_shared { Prominence::ByStatus } else { Prominence::Note }))
    })
}

pub fn in_sync(env: &DoctorEnv) -> Result<DoctorFinding> {
    check_remote(env, |project, remote| {
        if env.offline {
            return Err(Error::new(format!("{remote} was not asked, because of --offline")));
        }
        Ok(match sharing::probe(project, remote)? {
            RemoteStatus::Unreachable(reason) => {
                return Err(Error::new(format!("{remote} could not be asked: {reason}")));
            }
            RemoteStatus::Absent if project.store().last_seen(remote)?.is_some() => DoctorFinding::warning(
                format!("{remote} had a store, and has none now"),
                format!("{SYNC}, which restores it"),
            ),
            RemoteStatus::Absent => DoctorFinding::ok(format!("{remote} has no store yet")),
            RemoteStatus::InStep => DoctorFinding::ok(format!("up to date with {remote}")),
            RemoteStatus::Ahead => DoctorFinding::ok(format!("this clone has all that {remote} has")),
            RemoteStatus::Behind => DoctorFinding::warning(
                format!("{remote} has writes that are not merged here"),
                format!("run `{FETCH}`"),
            )
            .fixed_by(fetch_fix(env)?),
        })
    })
}

pub fn unpublished(env: &DoctorEnv) -> Result<DoctorFinding> {
    check_remote(env, |project, remote| {
        let records = sharing::unpublished(project, remote)?;
        Ok(DoctorFinding::warning(
            format!("{remote} lacked records of this clone when it was last seen"),
            SYNC,
        )
        .if_any(
            records.iter().map(|(slice, id)| format!("{slice}: {}", id.short())),
            format!("no record waits to go to {remote}"),
        ))
    })
}

pub fn conflicting_edits(env: &DoctorEnv) -> Result<DoctorFinding> {
    check_remote(env, |project, remote| {
        let conflicts = sharing::conflicts(project, remote)?.into_iter().filter(MergeConflict::is_unresolved);
        let describe = |MergeConflict { path, fields, .. }| {
            if fields.is_empty() { path } else { format!("{path}: {}", list(fields)) }
        };
        let described = conflicts.map(describe);
        Ok(DoctorFinding::warning(
            format!("this clone and {remote} changed the same things since their merge base"),
            format!("{SYNC}; the later edit counts, and the other one is kept"),
        )
        .if_any(described, format!("no edit here conflicts with one that was fetched from {remote}")))
    })
}
