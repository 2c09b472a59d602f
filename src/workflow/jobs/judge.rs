//! Checks a worker's changes, and applies them to the user's working tree if they pass.

use std::cell::Cell;

use super::test_run::{PASSING, WorktreeTests};
use super::{Attempts, JobFolder, WorkerWorktree};
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::globs::Globs;
use crate::base::hash::sha256;
use crate::base::ids::AcId;
use crate::base::report::{list, short_list};
use crate::model::plan::{Plan, Task};
use crate::model::project::{DIR, Project};
use crate::model::ruling::{Problem, Ruling};
use crate::model::state::{OpenSlice, TaskStatus};
use crate::model::stored;
use crate::storage::git::Oid;
use crate::workflow::Context;
use crate::workflow::task::{self, Delivery, TaskUpdate};

/// The result of checking a worker's changes.
pub enum WorkVerdict {
    Accepted {
        files: Vec<String>,
        flags: Vec<String>,
        notes: String,
    },
    /// The changes have a problem that the worker can fix.
    Rejected(String),
    /// The changes conflict with others, so the worker must start again from the current code.
    Conflict(String),
}

/// A task whose worker has finished, with what is needed to check its changes.
pub struct Submission<'a> {
    pub project: &'a Project,
    pub folder: &'a JobFolder,
    pub open: &'a OpenSlice,
    pub plan: &'a Plan,
    pub task: &'a Task,
}

impl Submission<'_> {
    /// Returns a digest of what the plan asks of the task.
    pub fn brief(plan: &Plan, task: &Task) -> String {
        let criteria: Vec<_> = plan.criteria.iter().filter(|each| task.done.contains(&each.id)).collect();
        sha256(&serde_json::json!([task, criteria]).to_string())
    }

    /// Returns the task's criteria that wait for no other task.
    fn due_criteria(&self) -> Vec<AcId> {
        let progress = self.open.progress();
        let others = || {
            self.plan
                .tasks
                .iter()
                .filter(|other| other.id != self.task.id && !progress.status(other.id).is_done())
        };
        self.task.done.iter().copied().filter(|id| !others().any(|other| other.done.contains(id))).collect()
    }

    /// Checks the changes and, if they pass, applies them and records the task. It calls `on_new_start`
    /// whenever the worktree's starting commit changes, so that the caller can store it.
    pub fn judge(
        &self,
        cx: &Context,
        worktree: &mut WorkerWorktree,
        mut on_new_start: impl FnMut(&WorkerWorktree) -> Result<()>,
    ) -> Result<WorkVerdict> {
        let Self { project, task, .. } = self;
        let (repo, objects, due) = (&project.repo, project.repo.objects(), self.due_criteria());
        let theirs = worktree.collect(project)?;
        let changed = self.changed_paths(objects.tree_of(Some(worktree.start))?, theirs)?;
        if let Some(reason) = self.boundary_violation(&changed, &due)? {
            return Ok(WorkVerdict::Rejected(reason));
        }
        if let nested @ [_, ..] = &worktree.nested(project, theirs)?[..] {
            return Ok(WorkVerdict::Rejected(format!(
                "the files of a repository inside the worktree cannot be brought back: {}\n  fix: remove its .git; it is in {}",
                short_list(nested),
                worktree.dir.display()
            )));
        }
        let now = WorkerWorktree::snapshot_commit(project)?;
        let ours = objects.tree_of(Some(now))?;
        let side = |tree| repo.loose_commit(tree, Some(worktree.start));
        let conflict = |detail: String| {
            WorkVerdict::Conflict(format!("its changes conflict with others made meanwhile: {detail}"))
        };
        let Some(merged) = repo.scratch_with_shared_objects()?.merge(side(ours)?, side(theirs)?)? else {
            let mut both = self.changed_paths(objects.tree_of(Some(worktree.start))?, ours)?;
            both.retain(|path| changed.contains(path));
            return Ok(conflict(short_list(if both.is_empty() { &changed } else { &both })));
        };

        // The tests run on the worker's changes merged with everything else that has arrived since it
        // started.
        let is_new = merged != ours;
        worktree.reset_to(project, now, merged)?;
        on_new_start(worktree)?;
        let tests = WorktreeTests::run(cx, &worktree.project(project)?, self.open, self.plan, &due)?;
        worktree.reset_to(project, now, merged)?;
        let before = stored::load(&self.folder.path(PASSING))?.unwrap_or_default();
        let is_partial = due.is_empty() || due.len() < task.done.len();
        let problems: Vec<_> = if tests.problems.is_empty() {
            tests.regression(&before, &changed, is_partial).into_iter().collect()
        } else {
            tests.problems.clone()
        };
        let attempts = Attempts::change(project, &self.open.operation, task.id, |each| {
            each.saw_fail(tests.failed_test_digests(&due))
        })?;
        if !problems.is_empty() {
            return Ok(WorkVerdict::Rejected(describe_problems(problems.iter())));
        }

        let mut flags = Vec::new();
        if !is_partial {
            for name in attempts.edited(&tests.test_digests(&due)) {
                flags.push(format!("{name} was edited between a failure and the pass"));
            }
        }
        if !is_new && !changed.is_empty() {
            flags.push("its changes were in the working tree already".to_owned());
        }
        if let Some(conflict) = &attempts.conflict {
            flags.push(format!("it started again because {conflict}; see that those are still there"));
        }
        let vanished = tests.vanished(&before);
        if !vanished.is_empty() {
            flags.push(format!("tests that passed before no longer run: {}", short_list(&vanished)));
        }
        let checked = if due.is_empty() {
            "no criterion is complete yet".into()
        } else {
            format!("{} passed", list(&due))
        };
        let notes = [vec![format!("job {}: {checked}", self.folder.id)], flags.clone()].concat().join("; ");
        let status = if flags.is_empty() { TaskStatus::Done } else { TaskStatus::DoneWithConcerns };
        let refused = Cell::new(false);
        let bring = || {
            repo.scratch_with_shared_objects()?
                .apply_changes(ours, merged)?
                .map_err(Error::new)
                .inspect_err(|_| refused.set(true))
        };
        let dir = &worktree.project(project)?.root;
        let delivery =
            Delivery { operation: &self.open.operation, tree: merged, dir, paths: &changed, bring: &bring };
        let update = TaskUpdate::new(task.id.to_string(), status, notes).by_a_worker();
        let rulings = match task::record(cx, &cx.project()?, &update, Some(&delivery)) {
            Err(error) if refused.get() => return Ok(conflict(error.chain())),
            recorded => recorded?.gates,
        };
        if rulings.iter().any(Ruling::refuses) {
            return Ok(WorkVerdict::Rejected(describe_problems(rulings.iter().flat_map(Ruling::obstacles))));
        }
        cx.best_effort(files::save(&self.folder.path(PASSING), &tests.passing()));
        Ok(WorkVerdict::Accepted { files: changed, flags, notes: checked })
    }

    /// Lists the paths that differ, relative to the project. A path outside it starts with `:/`, as in git.
    fn changed_paths(&self, old: Oid, new: Oid) -> Result<Vec<String>> {
        let relative = |path: &str| {
            path.strip_prefix(&self.project.prefix).map_or_else(|| format!(":/{path}"), str::to_owned)
        };
        Ok(self.project.repo.objects().diff(old, new)?.iter().map(|change| relative(&change.path)).collect())
    }

    /// Returns the reason to reject changes that go outside the task's files, or that are missing.
    fn boundary_violation(&self, changed: &[String], due: &[AcId]) -> Result<Option<String>> {
        let (task, own) = (self.task, Globs::new(&self.task.files)?);
        let is_own = |path: &&String| {
            own.matches(path) && !path.starts_with(":/") && !path.split('/').any(|part| part == DIR)
        };
        let outside: Vec<_> = changed.iter().filter(|path| !is_own(path)).collect();
        Ok(match &outside[..] {
            [] if changed.is_empty() && (!task.files.is_empty() || due.is_empty()) => {
                Some("the worker changed nothing".into())
            }
            [] => None,
            outside => Some(format!(
                "the worker changed files that {} does not declare: {}\n  fix: put them back as they were",
                task.id,
                short_list(outside)
            )),
        })
    }
}

fn describe_problems<'a>(problems: impl Iterator<Item = &'a Problem>) -> String {
    let describe = |problem: &Problem| {
        let detail =
            problem.detail.iter().flat_map(|detail| detail.lines()).map(|line| format!("\n    {line}"));
        format!("{}\n  fix: {}{}", problem.message, problem.remedy, detail.collect::<String>())
    };
    problems.map(describe).collect::<Vec<_>>().join("\n")
}
