//! `draft new --worktree`: starts a slice on a branch and in a worktree of its own.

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
use crate::workflow::{Context, slice, spec};

/// Gives the text of a slice's plan, for the project in the worktree where it starts.
type PlanWriter<'a> = dyn Fn(&Project, &Slice) -> Result<String> + 'a;

pub fn create(
    cx: &Context,
    (project, here): (&Project, &Loop),
    start: &StartArgs,
    title: &str,
    branch: Option<String>,
    write: &PlanWriter,
) -> Result<SliceWorktree> {
    files::refuse_if_read_only()?;
    let tip = starting_point(project)?;
    if let Some(name) = &branch {
        refuse_branch(project, name)?;
    }
    let mut spec_claim = None;
    if let Some(slice) = start.named()? {
        refuse_started(project, here, &slice)?;
        spec_claim = spec::claim(project, here, &slice)?;
    }
    let parent_dir = worktrees::home(project)?;
    process::catch_interrupts()?;
    let is_new = spec_claim.is_none();
    let claim = spec_claim.map_or_else(|| start.request()?.claim(project, &here.state, title), Ok)?;
    let slice = claim.slice.clone();
    let name = match slice.id.num {
        1 => slice.phase.to_string(),
        num => format!("{}-{num:02}", slice.phase),
    };
    let worktree = SliceWorktree { slice, dir: parent_dir.join(&name), branch: branch.unwrap_or(name) };
    let outcome = refuse_branch(project, &worktree.branch)
        .and_then(|()| refuse_folder(project, &worktree))
        .and_then(|()| {
            set_up_worktree(cx, (project, here), &worktree, tip, &claim, write).inspect_err(|_| {
                process::resume();
                cx.best_effort(roll_back(project, &worktree));
            })
        });
    if let Err(error) = outcome {
        process::resume();
        if is_new {
            cx.best_effort(numbers::release(project, &worktree.slice, claim.drafted_at));
        }
        return Err(error.within("no slice was started"));
    }
    cx.best_effort(hand_spec_over(project, &worktree.slice));
    Ok(worktree)
}

/// Refuses a slice that has a plan here, or a spec that is not approved.
fn refuse_started(project: &Project, here: &Loop, slice: &Slice) -> Result<()> {
    slice::refuse_existing(project, &slice.plan_path())?;
    let [path, _] = slice.spec_paths();
    let hint = if here.state.find(slice).is_some() {
        "go on with it here, without --worktree"
    } else if project.root.join(&path).exists() && spec::approved(project, &path)?.is_none() {
        "approve its spec first, with `git cadence spec approve`"
    } else {
        return Ok(());
    };
    Err(Error::bad_input(format!("{slice} was started in this worktree")).hint(hint))
}

/// Lets go of a spec that the new worktree has taken over. An untracked copy would stand in the way of the merge that
/// brings it back.
fn hand_spec_over(project: &Project, slice: &Slice) -> Result<()> {
    if !project.root.join(&slice.spec_paths()[0]).exists() {
        return Ok(());
    }
    let (mut held, mut here) = Loop::lock(project)?;
    here.state.specs.retain(|spec| spec.slice != *slice);
    held.save(&here.state, &format!("Move the spec of {slice} to its worktree"))?;
    for path in slice.spec_paths() {
        if project.root.join(&path).exists() && project.repo.tracked(&project.in_repo(&path))?.is_empty() {
            files::remove(&project.root.join(&path))?;
        }
    }
    Ok(())
}

/// Returns the tip of the integration branch: the local one, or the one on `origin` if that is ahead.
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

fn refuse_folder(project: &Project, worktree: &SliceWorktree) -> Result<()> {
    if worktree.dir.symlink_metadata().is_ok() || project.repo.worktrees()?.contains(&worktree.dir) {
        return Err(Error::bad_input(format!("{} is taken", worktree.dir.display()))
            .hint("move it away or run `git worktree prune`, or give another title"));
    }
    Ok(())
}

fn set_up_worktree(
    cx: &Context,
    (project, here): (&Project, &Loop),
    worktree: &SliceWorktree,
    tip: Oid,
    claim: &Claim,
    write: &PlanWriter,
) -> Result<()> {
    let _working = cx.console.working("Setting the worktree up");
    project.repo.add_worktree(&worktree.dir, Some(&worktree.branch), tip)?;
    let worktree_project = cx.at(Some(&worktree.dir.join(&project.prefix)))?.project()?;
    worktree.register(&worktree_project)?;
    slice::refuse_existing(&worktree_project, &worktree.slice.plan_path())?;
    let text = write(&worktree_project, &worktree.slice)?;
    for path in worktree.slice.spec_paths() {
        if let Some(spec) = project.read(&path)? {
            worktree_project.write(&path, &spec)?;
        }
    }
    let log = project.repo.shared_path(&format!("logs/setup-{}.log", worktree.slice.id));
    worktrees::set_up(project, &worktree_project.root, &log)?;
    let (mut held, mut there) = Loop::lock(&worktree_project)?;
    // The spec's reviews and its approval go into the slice's record.
    there.state.specs.extend(here.state.specs.iter().filter(|spec| spec.slice == worktree.slice).cloned());
    there.state.put(slice::begin(&worktree_project, claim, &text)?);
    held.save(&there.state, &format!("Draft {}", worktree.slice))
}

fn roll_back(project: &Project, worktree: &SliceWorktree) -> Result<()> {
    project.repo.discard_worktree(&worktree.dir)?;
    if project.repo.read_ref(&format!("refs/heads/{}", worktree.branch))?.is_some() {
        project.repo.delete_branch(&worktree.branch)?.map_err(Error::new)?;
    }
    worktree.forget(project)
}
