//! Fetches a member of the workspace from its URL, into a copy in this clone's git directory.

use std::path::Path;

use super::sharing::{self, SyncMode};
use crate::backlog::workspace::{MemberCheckout, WorkspaceMember};
use crate::base::error::{Error, Result};
use crate::base::files::{self, Lock};
use crate::base::redact::redact;
use crate::base::time::Time;
use crate::model::project::{DIR, Project};
use crate::storage::git::Repo;

/// Brings the copy of a member up to its remote: its integration branch, and its store. A member that is at its path
/// is somebody's own clone, and is left alone.
pub fn fetch(home: &Project, member: &WorkspaceMember) -> Result<()> {
    let (Some(url), Some(copy), None) = (&member.entry.url, member.copy_folder(), member.local_folder()?)
    else {
        return Ok(());
    };
    let _lock = Lock::acquire(&copy.with_extension("lock"))?;
    let fetch_time_file = MemberCheckout::fetch_time_file(&copy);
    let reply = match Repo::open_top(&copy) {
        Ok(repo) if fetch_time_file.exists() => repo.fetch_branches()?,
        // A copy that is damaged or was never finished holds nothing of value, and is made anew.
        _ => {
            files::remove_folder(&copy)?;
            Repo::clone_for_reading(&home.repo.main_worktree()?.join(&home.prefix), url.as_str(), &copy)?
        }
    };
    reply.map_err(|message| Error::new(format!("could not fetch {url}: {}", redact(&message))))?;

    let project = check_out(&copy, &member.entry.folder)?;
    sharing::sync(&project, &sharing::remote(&project, "origin")?, SyncMode::FetchOnly)?;
    files::save(&fetch_time_file, &Time::now())
}

/// Checks out the integration branch, which the config on the remote's default branch names.
fn check_out(copy: &Path, folder: &str) -> Result<Project> {
    let root = files::in_repository(copy, folder)?;
    let mut project = Project::at(Repo::open_top(copy)?, &root);
    if let Some(default_tip) = project.repo.read_ref("refs/remotes/origin/HEAD")? {
        project.repo.check_out_plans(default_tip)?;
        project.config = project.read_config()?.config;
    }
    let branch = project.integration_branch();
    let tip =
        project.upstream_tip()?.ok_or_else(|| Error::new(format!("its remote has no branch {branch}")))?;
    project.repo.check_out_plans(tip)?;
    if !root.join(DIR).is_dir() {
        return Err(Error::new(format!("its branch {branch} has no {}{DIR}/", project.prefix)));
    }
    MemberCheckout::project_at(&root)
}
