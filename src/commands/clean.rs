//! `clean`: removes the worktrees and branches that `draft new --worktree` made, once nothing in them can be lost,
//! and empties the scratch areas.

use serde::Serialize;

use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::base::process::ProgramReply;
use crate::base::report::{Report, Text, one_line};
use crate::base::{files, process};
use crate::model::plan::Frontmatter;
use crate::model::project::Project;
use crate::model::state::{Loop, OrphanedLoop};
use crate::proof::scratch::area::IdleArea;
use crate::storage::git::Oid;
use crate::team::worktrees::SliceWorktree;
use crate::workflow::Context;
use crate::workflow::jobs::JobFolder;
use crate::workflow::settle::running;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// Say what would go, and remove nothing
    #[arg(long)]
    dry_run: bool,
}

/// The report of `clean` lists the worktrees that were removed, and those that were kept and why.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CleanReport {
    dry_run: bool,
    removed: Vec<SliceWorktree>,
    kept: Vec<KeptWorktree>,
    /// The scratch areas that were deleted. One that a run is using stays.
    scratch: Vec<IdleArea>,
}

#[derive(Serialize)]
struct KeptWorktree {
    #[serde(flatten)]
    worktree: SliceWorktree,
    reason: String,
}

pub fn run(cx: &Context, Args { dry_run }: Args) -> Result<CleanReport> {
    let project = cx.project()?;
    if !dry_run {
        files::refuse_if_read_only()?;
    }
    let scratch = IdleArea::of(&project.repo.worktrees()?)?;
    let mut report = CleanReport { dry_run, removed: Vec::new(), kept: Vec::new(), scratch };
    for worktree in SliceWorktree::all(&project)? {
        let outcome = match reason_to_keep(&project, &worktree)? {
            Some(reason) => Err(reason),
            None if dry_run => Ok(()),
            None => remove(&project, &worktree)?,
        };
        match outcome {
            Ok(()) => report.removed.push(worktree),
            Err(reason) => report.kept.push(KeptWorktree { worktree, reason: one_line(&reason) }),
        }
    }
    if !dry_run {
        let orphans = OrphanedLoop::all(&project.repo)?;
        for orphan in orphans.iter().filter(|orphan| orphan.open.is_empty()) {
            orphan.delete(&project.repo)?;
        }
        // Earlier releases kept Cargo's output for scratch checkouts here.
        files::remove_folder(&project.repo.shared_path("cache/cargo"))?;
        for area in &report.scratch {
            area.delete().map_err(|error| {
                error.hint("a test may have written files there as another user; delete it as that user")
            })?;
        }
    }
    Ok(report)
}

fn reason_to_keep(project: &Project, worktree: &SliceWorktree) -> Result<Option<String>> {
    let mut heads = Vec::from_iter(project.repo.read_ref(&format!("refs/heads/{}", worktree.branch))?);
    let mut slice = worktree.slice.clone();
    if worktree.dir.exists() {
        let worktree_project =
            worktree.dir.join(".git").exists().then(|| project.in_worktree(&worktree.dir)).transpose()?;
        let Some(worktree_project) =
            worktree_project.filter(|worktree_project| SliceWorktree::is_ours(&worktree_project.repo))
        else {
            return Ok(Some("its folder now holds something else".into()));
        };
        let state = Loop::read(&worktree_project)?.state;
        if let Some(reason) = reason_in_use(project, &worktree_project, state.slices().next())? {
            return Ok(Some(reason));
        }
        heads.extend(worktree_project.repo.read_ref("HEAD")?);
        // The slice may have been renumbered since the worktree was created.
        slice = state.last.unwrap_or(slice);
    }
    let branch = project.integration_branch();
    let landing_commits = landing_commits(project, &slice)?;
    if landing_commits.is_empty() && !heads.is_empty() {
        return Ok(Some(format!("{slice} has not landed on {branch}")));
    }
    for head in heads {
        if !is_merged_into(project, head, &landing_commits)? {
            return Ok(Some(format!("it holds commits that have not landed on {branch}")));
        }
    }
    Ok(None)
}

fn reason_in_use(
    project: &Project,
    worktree_project: &Project,
    open: Option<&Slice>,
) -> Result<Option<String>> {
    let repo = &worktree_project.repo;
    Ok(Some(match (open, process::someone_in(&repo.root)) {
        _ if repo.is_locked() => "it is locked".into(),
        (Some(slice), _) => format!("{slice} is still open in it"),
        _ if repo.is_dirty()? => "it has uncommitted changes".into(),
        _ if repo.root == project.repo.root => "it is in use: this command runs in it".into(),
        (_, Some(pid)) => format!("it is in use: the process {pid} is in it"),
        _ if running::is_in_background(worktree_project)? => "it is in use: a settle runs in it".into(),
        _ if JobFolder::any_holds_work(worktree_project)? => {
            "its jobs hold changes; see `git cadence jobs clean` in it".into()
        }
        _ => return Ok(None),
    }))
}

/// Returns the tips of the integration branch on which the slice is closed, and their commits that changed
/// its plan.
fn landing_commits(project: &Project, slice: &Slice) -> Result<Vec<Oid>> {
    let (objects, path, mut found) =
        (project.repo.objects(), project.in_repo(&slice.plan_path()), Vec::new());
    for tip in project.integration_tips()? {
        if objects
            .file(objects.tree_of(Some(tip))?, &path)?
            .is_some_and(|text| Frontmatter::read(&text).is_closed())
        {
            found.push(tip);
            found.extend(project.repo.commits_touching(None, tip, &path)?);
        }
    }
    Ok(found)
}

/// Returns whether merging `head` would add nothing to one of `landings`, as is the case after a squash or a
/// rebase.
fn is_merged_into(project: &Project, head: Oid, landing_commits: &[Oid]) -> Result<bool> {
    let scratch = project.repo.scratch()?;
    for &landing in landing_commits {
        if project.repo.merge_base(head, &[landing])?.is_some()
            && scratch.merge(landing, head)? == Some(scratch.objects().tree_of(Some(landing))?)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn remove(project: &Project, worktree: &SliceWorktree) -> Result<ProgramReply<()>> {
    let repo = &project.repo;
    if repo.worktrees()?.contains(&worktree.dir)
        && let Err(stderr) = repo.remove_worktree(&worktree.dir)?
    {
        return Ok(Err(stderr));
    }
    if repo.read_ref(&format!("refs/heads/{}", worktree.branch))?.is_some()
        && let Err(stderr) = repo.delete_branch(&worktree.branch)?
    {
        return Ok(Err(stderr));
    }
    worktree.forget(project).map(Ok)
}

impl Report for CleanReport {
    fn text(&self, out: &mut Text) {
        let verb = if self.dry_run { "Would remove" } else { "Removed" };
        for SliceWorktree { dir, branch, .. } in &self.removed {
            out.good(format!("{verb} {} and the branch {branch}", dir.display()));
        }
        for KeptWorktree { worktree, reason } in &self.kept {
            out.line(format!("Kept {} ({}): {reason}", worktree.dir.display(), worktree.branch));
        }
        for area in &self.scratch {
            out.good(format!(
                "{verb} the scratch area {} ({} MiB)",
                area.dir.display(),
                area.bytes().div_ceil(1 << 20)
            ));
        }
        if self.removed.is_empty() && self.kept.is_empty() && self.scratch.is_empty() {
            out.line(
                "Nothing to clean: no worktree of `draft new --worktree` and no idle scratch area is left.",
            );
        }
    }
}
