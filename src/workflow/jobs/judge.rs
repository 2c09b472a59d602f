//! Checks what a worker left, and brings it into the user's tree if it holds.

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

pub enum WorkVerdict {
    Accepted {
        files: Vec<String>,
        flags: Vec<String>,
        notes: String,
    },
    /// The worker can mend it.
    Rejected(String),
    /// The worker must start again from the work as it now is.
    Conflict(String),
}

pub struct Submission<'a> {
    pub project: &'a Project,
    pub folder: &'a JobFolder,
    pub open: &'a OpenSlice,
    pub plan: &'a Plan,
    pub task: &'a Task,
}

impl Submission<'_> {
    /// A digest of what the plan asks of the task.
    pub fn brief(plan: &Plan, task: &Task) -> String {
        let criteria: Vec<_> = plan.criteria.iter().filter(|each| task.done.contains(&each.id)).collect();
        sha256(&serde_json::json!([task, criteria]).to_string())
    }

    /// The criteria that wait for no other task.
    fn due(&self) -> Vec<AcId> {
        let progress = self.open.progress();
        let others = || {
            self.plan
                .tasks
                .iter()
                .filter(|other| other.id != self.task.id && !progress.status(other.id).is_done())
        };
        self.task.done.iter().copied().filter(|id| !others().any(|other| other.done.contains(id))).collect()
    }

    /// `moved` is told whenever the desk's starting point changes.
    pub fn judge(
        &self,
        cx: &Context,
        worktree: &mut WorkerWorktree,
        mut moved: impl FnMut(&WorkerWorktree) -> Result<()>,
    ) -> Result<WorkVerdict> {
        let Self { project, task, .. } = self;
        let (repo, objects, due) = (&project.repo, project.repo.objects(), self.due());
        let theirs = worktree.collect(project)?;
        let changed = self.paths(objects.tree_of(Some(worktree.start))?, theirs)?;
        if let Some(reason) = self.out_of_bounds(&changed, &due)? {
            return Ok(WorkVerdict::Rejected(reason));
        }
        if let nested @ [_, ..] = &worktree.nested(project, theirs)?[..] {
            return Ok(WorkVerdict::Rejected(format!(
                "the files of a repository inside the worktree cannot be brought back: {}\n  fix: remove its .git; it is in {}",
                short_list(nested),
                worktree.dir.display()
            )));
        }
        let now = WorkerWorktree::freeze(project)?;
        let ours = objects.tree_of(Some(now))?;
        let side = |tree| repo.loose_commit(tree, Some(worktree.start));
        let conflict = |detail: String| {
            WorkVerdict::Conflict(format!("its changes conflict with others made meanwhile: {detail}"))
        };
        let Some(merged) = repo.lasting_scratch()?.merge(side(ours)?, side(theirs)?)? else {
            let mut both = self.paths(objects.tree_of(Some(worktree.start))?, ours)?;
            both.retain(|path| changed.contains(path));
            return Ok(conflict(short_list(if both.is_empty() { &changed } else { &both })));
        };

        // The checks see the work together with all else that has arrived.
        let is_new = merged != ours;
        worktree.lay_out(project, now, merged)?;
        moved(worktree)?;
        let trial = WorktreeTests::run(cx, &worktree.project(project)?, self.open, self.plan, &due)?;
        worktree.lay_out(project, now, merged)?;
        let before = stored::load(&self.folder.path(PASSING))?.unwrap_or_default();
        let is_part = due.is_empty() || due.len() < task.done.len();
        let problems: Vec<_> = match trial.problems.is_empty() {
            true => trial.regression(&before, &changed, is_part).into_iter().collect(),
            false => trial.problems.clone(),
        };
        let attempts = Attempts::change(project, &self.open.operation, task.id, |each| {
            each.saw_fail(trial.failed_graders(&due))
        })?;
        if !problems.is_empty() {
            return Ok(WorkVerdict::Rejected(explain(problems.iter())));
        }

        let graders = trial.graders(&due);
        let edited = attempts.edited(&graders).filter(|_| !is_part);
        let mut flags: Vec<_> =
            edited.map(|name| format!("{name} was edited between a failure and the pass")).collect();
        flags.extend(
            (!is_new && !changed.is_empty())
                .then(|| "its changes were in the working tree already".to_owned()),
        );
        flags.extend(
            attempts
                .conflict
                .iter()
                .map(|what| format!("it started again because {what}; see that those are still there")),
        );
        let vanished = trial.vanished(&before);
        flags.extend(
            (!vanished.is_empty())
                .then(|| format!("tests that passed before no longer run: {}", short_list(&vanished))),
        );
        let checked = if due.is_empty() {
            "no criterion is complete yet".into()
        } else {
            format!("{} passed", list(&due))
        };
        let notes = [vec![format!("job {}: {checked}", self.folder.id)], flags.clone()].concat().join("; ");
        let status = if flags.is_empty() { TaskStatus::Done } else { TaskStatus::DoneWithConcerns };
        let refused = Cell::new(false);
        let bring = || {
            repo.lasting_scratch()?
                .bring(ours, merged)?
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
            return Ok(WorkVerdict::Rejected(explain(rulings.iter().flat_map(Ruling::obstacles))));
        }
        cx.best_effort(files::save(&self.folder.path(PASSING), &trial.passing()));
        Ok(WorkVerdict::Accepted { files: changed, flags, notes: checked })
    }

    /// Relative to the project; one outside it starts with `:/`, as in git.
    fn paths(&self, old: Oid, new: Oid) -> Result<Vec<String>> {
        let relative = |path: &str| {
            path.strip_prefix(&self.project.prefix).map_or_else(|| format!(":/{path}"), str::to_owned)
        };
        Ok(self.project.repo.objects().diff(old, new)?.iter().map(|change| relative(&change.path)).collect())
    }

    fn out_of_bounds(&self, changed: &[String], due: &[AcId]) -> Result<Option<String>> {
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

fn explain<'a>(problems: impl Iterator<Item = &'a Problem>) -> String {
    let each = |problem: &Problem| {
        let detail =
            problem.detail.iter().flat_map(|detail| detail.lines()).map(|line| format!("\n    {line}"));
        format!("{}\n  fix: {}{}", problem.message, problem.remedy, detail.collect::<String>())
    };
    problems.map(each).collect::<Vec<_>>().join("\n")
}
