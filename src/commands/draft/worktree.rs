//! `draft new --worktree`: a slice with a branch and a worktree of its own.

use crate::base::error::{Error, Result};
use crate::base::ids::Slice;
use crate::base::{files, process};
use crate::commands::args::start::StartArgs;
use crate::model::project::{DIR, Project};
use crate::model::state::Loop;
use crate::storage::git;
use crate::storage::git::Oid;
use crate::storage::store::claims::Claim;
use crate::team::worktrees::SliceWorktree;
use crate::team::{numbers, worktrees};
use crate::workflow::{Context, slice};

pub fn create(
    cx: &Context,
    (project, here): (&Project, &Loop),
    start: &StartArgs,
    title: &str,
    branch: Option<String>,
    write: impl FnOnce(&Slice) -> Result<String>,
) -> Result<SliceWorktree> {
    files::refuse_if_read_only()?;
    let tip = starting_point(project)?;
    if let Some(name) = &branch {
        refuse_branch(project, name)?;
    }
    if let Some(slice) = start.named()? {
        slice::refuse_existing(project, &slice.plan_path())?;
        if here.state.find(&slice).is_some() || project.root.join(&slice.spec_paths()[0]).exists() {
            return Err(Error::bad_input(format!("{slice} was started in this worktree"))
                .hint("go on with it here, without --worktree"));
        }
    }
    let home = worktrees::home(project)?;
    process::catch_interrupts()?;
    let claim = start.request()?.claim(project, &here.state, title)?;
    let slice = claim.slice.clone();
    let name = match slice.id.num {
        1 => slice.phase.to_string(),
        num => format!("{}-{num:02}", slice.phase),
    };
    let made = SliceWorktree { slice, dir: home.join(&name), branch: branch.unwrap_or(name) };
    let outcome =
        refuse_branch(project, &made.branch).and_then(|()| refuse_folder(project, &made)).and_then(|()| {
            furnish(cx, project, &made, tip, &claim, &write(&made.slice)?).inspect_err(|_| {
                process::resume();
                cx.best_effort(take_back(project, &made));
            })
        });
    if outcome.is_err() {
        process::resume();
        cx.best_effort(numbers::release(project, &made.slice, claim.drafted_at));
    }
    outcome.map(|()| made).map_err(|error| error.within("no slice was started"))
}

/// The integration branch here, or on `origin` where that is ahead.
fn starting_point(project: &Project) -> Result<Oid> {
    let (name, objects) = (project.integration_branch(), project.repo.objects());
    let tip = match project.integration_tips()?[..] {
        [upstream, local] if project.repo.merge_base(local, &[upstream])? == Some(local) => upstream,
        [.., tip] => tip,
        [] => {
            return Err(Error::new(format!("there is no branch {name} to start from")).hint(
                "name the integration branch with `git cadence config set phaseGuard.integrationRef NAME`",
            ));
        }
    };
    match objects.lookup(objects.tree_of(Some(tip))?, &project.in_repo(DIR))? {
        Some(_) => Ok(tip),
        None => {
            Err(Error::new(format!("{name} has no {DIR}/, so a worktree made from it would have no config"))
                .hint(format!("commit {DIR}/config.json to {name} first")))
        }
    }
}

fn refuse_branch(project: &Project, name: &str) -> Result<()> {
    if !git::is_branch_name(name) || name.starts_with('-') {
        return Err(Error::bad_input(format!("`{name}` cannot be a branch's name")));
    }
    match project.repo.read_ref(&format!("refs/heads/{name}"))? {
        Some(_) => {
            Err(Error::bad_input(format!("the branch {name} exists already"))
                .hint("name another with --branch"))
        }
        None => Ok(()),
    }
}

fn refuse_folder(project: &Project, made: &SliceWorktree) -> Result<()> {
    if made.dir.symlink_metadata().is_ok() || project.repo.worktrees()?.contains(&made.dir) {
        return Err(Error::bad_input(format!("{} is taken", made.dir.display()))
            .hint("move it away or run `git worktree prune`, or give another title"));
    }
    Ok(())
}

fn furnish(
    cx: &Context,
    project: &Project,
    made: &SliceWorktree,
    tip: Oid,
    claim: &Claim,
    text: &str,
) -> Result<()> {
    let _working = cx.console.working("Setting the worktree up");
    project.repo.add_worktree(&made.dir, Some(&made.branch), tip)?;
    let inside = cx.at(Some(&made.dir.join(&project.prefix)))?.project()?;
    made.register(&inside)?;
    slice::refuse_existing(&inside, &made.slice.plan_path())?;
    let log = project.repo.shared_path(&format!("logs/setup-{}.log", made.slice.id));
    worktrees::set_up(project, &inside.root, &log)?;
    let (mut held, mut here) = Loop::lock(&inside)?;
    here.state.put(slice::begin(&inside, claim, text)?);
    held.save(&here.state, &format!("Draft {}", made.slice))
}

fn take_back(project: &Project, made: &SliceWorktree) -> Result<()> {
    project.repo.discard_worktree(&made.dir)?;
    if project.repo.read_ref(&format!("refs/heads/{}", made.branch))?.is_some() {
        project.repo.delete_branch(&made.branch)?.map_err(Error::new)?;
    }
    made.forget(project)
}
