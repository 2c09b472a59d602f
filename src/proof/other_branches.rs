//! Finds the branch that work really left, where that is not the integration branch: `develop`, the main branch of
//! another remote, or the branch below in a stack. What that branch holds is not this change's work.

use crate::base::error::{Error, Result};
use crate::model::project::Project;
use crate::storage::git::Oid;

/// Returns the newest commit after `start` that HEAD shares with another branch, and that cannot hold the work, with
/// the name of that branch. `opened` is where HEAD was when the work began, if that is known. With `head_is_work`, HEAD's
/// own commit is part of the work, so a branch that has it is no base.
pub fn nearer_fork(
    project: &Project,
    opened: Option<Oid>,
    start: Option<Oid>,
    head: Oid,
    head_is_work: bool,
) -> Result<Option<(Oid, String)>> {
    let (repo, integration) = (&project.repo, project.integration_branch());
    let own = repo.branch()?;
    if start == Some(head) || own.as_deref() == Some(integration) {
        return Ok(None);
    }
    // A detached HEAD does not say which branch is its own.
    let mut others =
        repo.branches(if own.is_some() && !head_is_work { &[] } else { &["--no-contains", "HEAD"] })?;
    others.retain(|(name, _)| {
        Some(branch_name(name)) != own.as_deref()
            && *name != format!("refs/heads/{integration}")
            && *name != format!("refs/remotes/origin/{integration}")
    });
    let upstream = if others.is_empty() {
        None
    } else {
        repo.upstream()?.map(|(_, name)| format!("refs/remotes/{name}"))
    };
    let is_shared = |name: &String| {
        name.starts_with("refs/remotes/")
            && (branch_name(name) == integration || Some(name) == upstream.as_ref())
    };
    let all: Vec<_> = others.iter().map(|(_, tip)| *tip).collect();
    let shared: Vec<_> = others.iter().filter(|(name, _)| is_shared(name)).map(|(_, tip)| *tip).collect();

    let follows = |later: Oid, earlier: Option<Oid>| {
        Ok::<_, Error>(repo.merge_base(later, earlier.as_slice())? == earlier)
    };
    let mut nearest = start;
    let before_the_work =
        opened.filter(|opened| repo.objects().has(*opened)).map(|opened| repo.merge_base(opened, &all));
    for fork in
        [before_the_work.transpose()?.flatten(), repo.merge_base(head, &shared)?].into_iter().flatten()
    {
        if follows(fork, nearest)? && follows(head, Some(fork))? {
            nearest = Some(fork);
        }
    }
    // Any other branch may be a copy of this one, so only other people's commits are taken from it.
    if let Some((known, fork)) = nearest.zip(repo.merge_base(head, &all)?)
        && follows(fork, nearest)?
        && repo.are_all_by_others(known, fork)?
    {
        nearest = Some(fork);
    }
    let Some(fork) = nearest.filter(|fork| Some(*fork) != start) else { return Ok(None) };
    let holders = repo.branches(&["--contains", &fork.to_string(), "--sort=committerdate"])?;
    let holder = holders.into_iter().find(|holder| others.contains(holder));
    Ok(holder.map(|(name, _)| {
        (fork, name.trim_start_matches("refs/heads/").trim_start_matches("refs/remotes/").to_owned())
    }))
}

/// Returns a branch's name without its remote.
fn branch_name(full_name: &str) -> &str {
    let on_a_remote = full_name.strip_prefix("refs/remotes/").and_then(|name| name.split_once('/'));
    on_a_remote.map_or(full_name.trim_start_matches("refs/heads/"), |(_, name)| name)
}
