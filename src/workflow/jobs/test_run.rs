//! Runs the tests and some criteria's checks in one worktree.

use std::collections::{BTreeMap, BTreeSet};

use super::{Attempts, Digests};
use crate::base::error::{Error, Result};
use crate::base::hash::sha256;
use crate::base::ids::{AcId, TaskId};
use crate::base::report::{list, short_list};
use crate::model::config::FIND_A_COMMAND;
use crate::model::plan::Plan;
use crate::model::policy::Gate;
use crate::model::project::Project;
use crate::model::ruling::Problem;
use crate::model::state::{ActiveSlice, OpenSlice};
use crate::proof::checks::{self, CheckState};
use crate::proof::coverage::LinkSearch;
use crate::proof::gates::{self, Facts, GateSet, Policy};
use crate::proof::run::{CommandRun, RunEnv};
use crate::proof::runners::ReportedStatus;
use crate::proof::sources::Sources;
use crate::proof::work::Work;
use crate::workflow::Context;
use crate::workflow::assess::{Change, Effort, Request, Subject, assess};

/// In a job's folder: how the test command last stood in the user's tree.
pub const PASSING: &str = "passing.json";

#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Passing {
    whole: bool,
    tests: BTreeSet<String>,
}

pub struct WorktreeTests {
    pub problems: Vec<Problem>,
    /// The tests and scripts of each criterion.
    graders: BTreeMap<AcId, Digests>,
    /// Commands that could not run at all.
    broken: Vec<String>,
    suite: Option<CommandRun>,
    sources: Sources,
}

impl WorktreeTests {
    pub fn run(
        cx: &Context,
        project: &Project,
        open: &OpenSlice,
        plan: &Plan,
        criteria: &[AcId],
    ) -> Result<Self> {
        let (settings, declared) = (&project.config.verification, gates::declared_files(plan)?);
        let active =
            ActiveSlice { open: open.clone(), text: open.approved_plan().unwrap_or_default().to_owned() };
        // The slice's work is spread over worktrees, so its tests are looked for in the files that it declares.
        let (change, only) = (Change::of_paths(project, &[]), [Gate::BuildTestMustPass.into()]);
        let request =
            Request { criteria: Some(criteria), ..Request::new(GateSet::Only(&only), Effort::Complete) };
        let facts = assess(cx, &change, Subject::Open(&active, plan), &request)?.facts;

        let mut graders = BTreeMap::new();
        let mut runs = Vec::from_iter(settings.command().zip(facts.suite()));
        for (criterion, links) in facts.claimed()? {
            let tests = links.tests.iter().filter_map(|linked| Some((linked.name(), linked.digest()?)));
            let mut digests: Digests = tests.collect();
            let scripts = criterion.check.iter().flat_map(|check| checks::programs_named(check));
            for script in scripts.filter(|script| checks::is_named_like_a_test(script)) {
                digests.extend(
                    Project::read_source(&project.root, &script)?.map(|text| (script, sha256(&text))),
                );
            }
            graders.insert(criterion.id, digests);
            runs.extend(criterion.check.as_deref().zip(facts.check(criterion.id)));
        }
        runs.retain(|(command, run)| {
            CheckState::of(&change.run_env(), command, run, &declared) == CheckState::Broken
        });
        let broken = runs
            .iter()
            .map(|(_, run)| format!("`{}` {}: {}", run.log.command, run.log.ending, run.tail()))
            .collect();
        let problems = gates::unmet(&facts)?;
        let (suite, sources) = change.into_run_and_sources()?;
        Ok(Self { problems, graders, broken, suite, sources })
    }

    fn is_met(&self, criterion: AcId) -> bool {
        !self.problems.iter().any(|problem| problem.criterion == Some(criterion))
    }

    pub fn graders(&self, criteria: &[AcId]) -> Digests {
        criteria.iter().filter_map(|id| self.graders.get(id)).flat_map(Digests::clone).collect()
    }

    pub fn failed_graders(&self, criteria: &[AcId]) -> Digests {
        self.graders(&Vec::from_iter(criteria.iter().copied().filter(|id| !self.is_met(*id))))
    }

    pub fn passing(&self) -> Passing {
        let tests = self.suite.iter().flat_map(|run| &run.results.tests);
        let tests = tests
            .filter(|test| test.outcome == ReportedStatus::Passed)
            .map(|test| test.full_name())
            .collect();
        Passing { whole: self.suite.as_ref().is_some_and(|run| !run.failed()), tests }
    }

    /// The tests that passed before, and did not run now.
    pub fn vanished(&self, before: &Passing) -> Vec<String> {
        let failures = self.suite.iter().flat_map(CommandRun::failures).collect::<BTreeSet<_>>();
        before
            .tests
            .difference(&self.passing().tests)
            .filter(|name| !failures.contains(*name))
            .cloned()
            .collect()
    }

    /// What passed before and fails now. Where another task completes the criteria, new tests may
    /// fail, and a change to tests alone may keep the others from building.
    pub fn regression(&self, before: &Passing, changed: &[String], is_part: bool) -> Option<Problem> {
        let run = self.suite.as_ref().filter(|run| run.failed())?;
        let mut failures = run.failures();
        failures.retain(|name| before.tests.contains(name));
        if !failures.is_empty() {
            let message = format!("it breaks what passed before: {}", short_list(&failures));
            return Some(Problem::new(message, "keep those tests passing").showing(run.tail()));
        }
        let tests = changed.iter().filter(|path| self.sources.is_test_file(path)).count();
        let is_expected =
            is_part && tests > 0 && (tests == changed.len() || self.vanished(before).is_empty());
        let is_worse = before.whole || !before.tests.is_empty() && self.passing().tests.is_empty();
        (is_worse && !is_expected).then(|| gates::suite_failure(run))
    }
}

type Warning = (Option<TaskId>, String);

/// Tries the tasks' checks before any worker is paid for.
pub fn preflight(
    cx: &Context,
    project: &Project,
    open: &OpenSlice,
    plan: &Plan,
    queued: &[TaskId],
) -> Result<(Passing, Vec<Warning>)> {
    let tasks = || plan.tasks.iter().filter(|task| queued.contains(&task.id));
    let criteria: Vec<_> =
        plan.criteria.iter().filter(|each| tasks().any(|task| task.done.contains(&each.id))).collect();
    let refuse = |why: String| Error::new(why).within("no job was started");
    if let Some((id, _)) = checks::untrusted(project, plan)?.first() {
        return Err(refuse(format!("the check of {id} was not approved in this clone"))
            .hint("read it, then run `git cadence draft approve`"));
    }
    if let Some(tested) =
        criteria.iter().find(|each| each.check.is_none() && project.config.verification.command().is_none())
    {
        return Err(
            refuse(format!("{} needs a test, and no test command is set", tested.id)).hint(FIND_A_COMMAND)
        );
    }
    for task in tasks() {
        if let Some(todo) = open.todos(task.id).iter().find(|todo| !todo.done) {
            return Err(refuse(format!(
                "the checklist of {} has an open item, which no worker can tick: {}",
                task.id, todo.text
            ))
            .hint("tick it with `git cadence todo set`, or leave the task out with --tasks"));
        }
        for file in task.files.iter().filter(|file| !file.contains(['*', '{'])) {
            if project.repo.ignores_quickly(&project.in_repo(file.trim_start_matches("./")))? {
                return Err(refuse(format!(
                    "{} declares {file}, which git ignores, so it could not be brought back",
                    task.id
                ))
                .hint("take it out of the task or of .gitignore"));
            }
        }
    }
    let trial =
        WorktreeTests::run(cx, project, open, plan, &Vec::from_iter(criteria.iter().map(|each| each.id)))?;
    if let Some(broken) = trial.broken.first() {
        return Err(refuse(format!("a command is broken: {broken}"))
            .hint("no worker could pass it; correct it, or install what it needs"));
    }
    let mut warnings = Vec::new();
    for task in tasks() {
        let failed = trial.failed_graders(&task.done);
        Attempts::change(project, &open.operation, task.id, |attempts| attempts.saw_fail(failed))?;
        let met = list(task.done.iter().filter(|id| trial.is_met(**id)));
        warnings.extend(
            (!met.is_empty()).then(|| (Some(task.id), format!("{met} passes already, before any work"))),
        );
    }
    let (work, declared) = (Work::of(project, open, None)?, gates::declared_files(plan)?);
    let stray: Vec<_> = work.paths().filter(|path| !declared.matches(path)).collect();
    warnings.extend((!stray.is_empty()).then(|| {
        (None, format!("settle will refuse changes that no task declares: {}", short_list(&stray)))
    }));
    for folder in
        ["node_modules", ".venv", "vendor"].iter().filter(|_| project.config.worktree.setup.is_none())
    {
        if project.root.join(folder).is_dir()
            && project.repo.ignores_quickly(&project.in_repo(&format!("{folder}/any")))?
        {
            warnings.push((None, format!("a worker's worktree has no {folder}/; if the tests need it, stop the job and set worktree.setup")));
        }
    }
    Ok((trial.passing(), warnings))
}
