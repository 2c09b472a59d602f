//! The facts about the active slice, gathered from the cheapest to the slowest.

use std::collections::{BTreeMap, BTreeSet};

use super::Context;
use crate::base::error::Result;
use crate::base::globs::Globs;
use crate::base::ids::AcId;
use crate::model::plan::{Plan, PlanValidation};
use crate::model::project::Project;
use crate::model::record::Baseline;
use crate::model::state::ActiveSlice;
use crate::proof::baseline::BaselineCheck;
use crate::proof::checks;
use crate::proof::coverage::LinkSearch;
use crate::proof::gates::{self, Facts, Policy, Runs};
use crate::proof::run::{CommandRun, RunEnv};
use crate::proof::sources::Sources;
use crate::proof::work::Work;

pub struct Site<'a> {
    pub project: &'a Project,
    pub active: &'a ActiveSlice,
    pub plan: Plan,
    pub declared: Globs,
    pub work: Work<'a>,
    pub sources: Sources,
}

impl<'a> Site<'a> {
    pub fn new(project: &'a Project, active: &'a ActiveSlice, base: Option<&str>) -> Result<Self> {
        let plan = PlanValidation::of_slice(project, &active.open.slice, &active.text)?.valid()?.plan;
        let work = Work::of(project, &active.open, base)?;
        let sources = Sources::of(&work.snapshot, &project.config, &project.config.verification.test_globs)?;
        Ok(Self { project, active, declared: gates::declared_files(&plan)?, plan, work, sources })
    }

    fn searching<T>(&self, with: impl FnOnce(&LinkSearch) -> Result<T>) -> Result<T> {
        let owns = |file: &str| self.declared.matches(file) || self.work.paths().any(|path| path == file);
        let scheme = self.project.config.verification.coverage_scheme;
        with(&LinkSearch { sources: &self.sources, slice: self.active.open.slice.id, scheme, owns: &owns })
    }

    /// What reading the sources shows.
    pub fn facts(&self) -> Result<Facts<'_>> {
        let (config, open) = (&self.project.config, &self.active.open);
        let links = self.searching(|search| {
            let mut links = search.find(self.plan.criteria.iter().map(|criterion| criterion.id))?;
            let declared = self.plan.tasks.iter().flat_map(|task| &task.files).map(String::as_str);
            let own: BTreeSet<_> = self.work.paths().chain(declared).collect();
            search.explain_missing(&mut links, own.into_iter()).map(|()| links)
        })?;
        let progress = open.progress();
        let policy = Policy::new(config, &self.plan, &progress);
        let untrusted_checks =
            checks::untrusted(self.project, &self.plan)?.into_iter().map(|(id, _)| id).collect();
        Ok(Facts {
            progress,
            untrusted_checks,
            ..Facts::new(&open.slice, &self.plan, policy, links, &config.verification)
        })
    }

    /// Adds what the test command showed, and runs the checks.
    pub fn observe<'f>(
        &self,
        cx: &Context,
        facts: &mut Facts<'f>,
        suite: Option<&'f CommandRun>,
    ) -> Result<()> {
        let place = RunEnv::new(&self.project.root, &self.project.config.verification);
        self.searching(|search| observe(cx, &place, search, facts, suite))
    }

    pub fn run_suite(&self, cx: &Context) -> Result<Option<CommandRun>> {
        let settings = &self.project.config.verification;
        run_suite(cx, &RunEnv::new(&self.project.root, settings), settings.command())
    }

    pub fn try_base(&self, cx: &Context, facts: &Facts) -> Result<BTreeMap<AcId, Baseline>> {
        let trial = BaselineCheck {
            slice: facts.slice,
            work: &self.work,
            config: &self.project.config,
            sources: &self.sources,
        };
        try_base(cx, &trial, facts)
    }
}

pub fn run_suite(cx: &Context, place: &RunEnv, command: Option<&str>) -> Result<Option<CommandRun>> {
    let run = |command| {
        let _working = cx.console.working(&format!("Running {command}"));
        place.run(command, None)
    };
    command.map(run).transpose()
}

pub fn observe<'f>(
    cx: &Context,
    place: &RunEnv,
    search: &LinkSearch,
    facts: &mut Facts<'f>,
    suite: Option<&'f CommandRun>,
) -> Result<()> {
    if let Some(run) = suite {
        search.observe(&mut facts.links, &run.results)?;
    }
    let mut checks = BTreeMap::new();
    for (criterion, _) in
        facts.claimed().filter(|(criterion, _)| !facts.untrusted_checks.contains(&criterion.id))
    {
        checks.extend(run_suite(cx, place, criterion.check.as_deref())?.map(|run| (criterion.id, run)));
    }
    facts.runs = Some(Runs { suite, checks });
    Ok(())
}

pub fn try_base(cx: &Context, trial: &BaselineCheck, facts: &Facts) -> Result<BTreeMap<AcId, Baseline>> {
    let _working = cx.console.working("Trying the tests without the work");
    let subjects = facts.passing().map(|(criterion, links)| {
        (criterion, links, facts.check(criterion.id).is_some_and(CommandRun::succeeded))
    });
    trial.run(&subjects.collect::<Vec<_>>())
}
