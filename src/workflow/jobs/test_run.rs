//! Runs the tests and the checks of some criteria in one worktree.

use std::collections::{BTreeMap, BTreeSet};

use super::{Attempts, Digests};
use crate::base::error::{Error, Result};
use crate::base::hash::sha256;
use crate::base::ids::{AcId, TaskId};
use crate::base::report::{list, short_list};
use crate::model::config::FIND_A_COMMAND;
use crate::model::ecosystem;
use crate::model::plan::Plan;
use crate::model::policy::Gate;
use crate::model::project::Project;
use crate::model::ruling::Problem;
use crate::model::state::{ActiveSlice, OpenSlice};
use crate::proof::checks::{self, CheckState};
use crate::proof::gates::{self, GateSet};
use crate::proof::run::CommandRun;
use crate::proof::runners::ReportedStatus;
use crate::proof::sources::Sources;
use crate::proof::work::Work;
use crate::workflow::Context;
use crate::workflow::assess::{Change, Effort, Request, Subject, assess};

/// This file in a job's folder holds the latest [`PassingTests`] of the user's working tree.
pub const PASSING: &str = "passing.json";

/// The tests that passed in one run, against which a later run is checked for regressions.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct PassingTests {
    /// Whether the test command as a whole passed.
    whole: bool,
    tests: BTreeSet<String>,
}

/// The results of running the tests and checks in one worktree.
pub struct WorktreeTests {
    pub problems: Vec<Problem>,
    /// The digests of the tests and check scripts of each criterion.
    test_digests: BTreeMap<AcId, Digests>,
    /// The commands that could not run at all, each with its error.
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
        // The slice's changes are spread over several worktrees, so its tests are looked for in the files
        // that it declares.
        let (change, only) = (Change::of_paths(project, &[]), [Gate::BuildTestMustPass.into()]);
        let request =
            Request { criteria: Some(criteria), ..Request::new(GateSet::Only(&only), Effort::Complete) };
        let facts = assess(cx, &change, Subject::Open(&active, plan), &request)?.facts;

        let mut test_digests = BTreeMap::new();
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
            test_digests.insert(criterion.id, digests);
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
        Ok(Self { problems, test_digests, broken, suite, sources })
    }

    fn is_met(&self, criterion: AcId) -> bool {
        !self.problems.iter().any(|problem| problem.criterion == Some(criterion))
    }

    pub fn test_digests(&self, criteria: &[AcId]) -> Digests {
        criteria.iter().filter_map(|id| self.test_digests.get(id)).flat_map(Digests::clone).collect()
    }

    pub fn failed_test_digests(&self, criteria: &[AcId]) -> Digests {
        self.test_digests(&Vec::from_iter(criteria.iter().copied().filter(|id| !self.is_met(*id))))
    }

    pub fn passing(&self) -> PassingTests {
        let tests = self.suite.iter().flat_map(|run| &run.results.tests);
        let tests = tests
            .filter(|test| test.outcome == ReportedStatus::Passed)
            .map(|test| test.full_name())
            .collect();
        PassingTests { whole: self.suite.as_ref().is_some_and(|run| !run.failed()), tests }
    }

    /// Lists the tests that passed before and did not run now.
    pub fn vanished(&self, before: &PassingTests) -> Vec<String> {
        let failures = self.suite.iter().flat_map(CommandRun::failures).collect::<BTreeSet<_>>();
        before
            .tests
            .difference(&self.passing().tests)
            .filter(|name| !failures.contains(*name))
            .cloned()
            .collect()
    }

    /// Finds what passed before and fails now. `is_partial` means that another task completes the criteria:
    /// new tests may then fail, and a change to tests alone may keep the other tests from building.
    pub fn regression(&self, before: &PassingTests, changed: &[String], is_partial: bool) -> Option<Problem> {
        let run = self.suite.as_ref().filter(|run| run.failed())?;
        let mut failures = run.failures();
        failures.retain(|name| before.tests.contains(name));
        if !failures.is_empty() {
            let message = format!("it breaks what passed before: {}", short_list(&failures));
            return Some(Problem::new(message, "keep those tests passing").showing(run.tail()));
        }
        let tests = changed.iter().filter(|path| self.sources.is_test_file(path)).count();
        let is_expected =
            is_partial && tests > 0 && (tests == changed.len() || self.vanished(before).is_empty());
        let is_worse = before.whole || !before.tests.is_empty() && self.passing().tests.is_empty();
        (is_worse && !is_expected).then(|| gates::suite_failure(run))
    }
}

/// A warning, with the task that it is about if there is one.
type PreflightWarning = (Option<TaskId>, String);

/// Runs the tasks' tests and checks before any worker starts, so that no money is spent on a job that cannot
/// pass.
pub fn preflight(
    cx: &Context,
    project: &Project,
    open: &OpenSlice,
    plan: &Plan,
    queued: &[TaskId],
) -> Result<(PassingTests, Vec<PreflightWarning>)> {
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
    let tests =
        WorktreeTests::run(cx, project, open, plan, &Vec::from_iter(criteria.iter().map(|each| each.id)))?;
    if let Some(broken) = tests.broken.first() {
        return Err(refuse(format!("a command is broken: {broken}"))
            .hint("no worker could pass it; correct it, or install what it needs"));
    }
    let mut warnings = Vec::new();
    for task in tasks() {
        let failed = tests.failed_test_digests(&task.done);
        Attempts::change(project, &open.operation, task.id, |attempts| attempts.saw_fail(failed))?;
        let met = list(task.done.iter().filter(|id| tests.is_met(**id)));
        if !met.is_empty() {
            warnings.push((Some(task.id), format!("{met} passes already, before any work")));
        }
    }
    let (work, declared) = (Work::of(project, open, None)?, gates::declared_files(plan)?);
    let undeclared: Vec<_> = work.paths().filter(|path| !declared.matches(path)).collect();
    if !undeclared.is_empty() {
        warnings.push((
            None,
            format!("settle will refuse changes that no task declares: {}", short_list(&undeclared)),
        ));
    }
    if project.config.worktree.setup.is_none() {
        for folder in ecosystem::dependency_folders() {
            if project.root.join(folder).is_dir()
                && project.repo.ignores_quickly(&project.in_repo(&format!("{folder}/any")))?
            {
                warnings.push((None, format!("a worker's worktree has no {folder}/; if the tests need it, stop the job and set worktree.setup")));
            }
        }
    }
    Ok((tests.passing(), warnings))
}
