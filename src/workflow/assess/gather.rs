//! Gathers each kind of fact. A fact that the subject cannot give stays ungathered.

use std::collections::{BTreeMap, BTreeSet};

use super::settled::LandedSlices;
use super::{Change, Effort, Request, Subject, interview, reviewers};
use crate::agents::telemetry;
use crate::base::error::Result;
use crate::base::ids::AcId;
use crate::model::config::VerifyWhen;
use crate::model::policy::Gate;
use crate::model::record::WrongAnswerFinding;
use crate::model::retirement;
use crate::proof::baseline::BaselineCheck;
use crate::proof::checks;
use crate::proof::flags::{FlagSearch, steps};
use crate::proof::gates::{self, Facts, LinkFacts, Need, Runs, TaskFacts, UnfinishedTask};
use crate::proof::project_gates::GateEnv;
use crate::proof::run::CommandRun;
use crate::team::numbers;
use crate::workflow::promises::{edited_sources, released_tests};
use crate::workflow::{Context, project_gates, source_spec};

/// Gathers the facts of one assessment.
pub(super) struct Gatherer<'a, 'r> {
    cx: &'r Context<'r>,
    change: &'a Change<'a>,
    subject: Subject<'a>,
    request: &'r Request<'r>,
    /// The earlier slices that the change touches, which are looked at again once the tests have run.
    landed: Option<LandedSlices>,
    pub notices: Vec<String>,
}

impl<'a, 'r> Gatherer<'a, 'r> {
    pub fn new(
        cx: &'r Context<'r>,
        change: &'a Change<'a>,
        subject: Subject<'a>,
        request: &'r Request<'r>,
    ) -> Self {
        Self { cx, change, subject, request, landed: None, notices: Vec::new() }
    }

    pub fn gather(&mut self, need: Need, facts: &mut Facts<'a>) -> Result<()> {
        let Self { cx, change, subject, request, .. } = *self;
        match (need, subject) {
            (Need::Steps, _) if let Some(steps) = subject.steps() => {
                facts.steps.set(steps);
                if let Subject::Open(active, plan) = subject {
                    facts.restating = retirement::restating(change.project, &active.open.slice, plan)?;
                    facts.source_edit = source_spec::edit_since(change.project, plan);
                }
            }
            (Need::Tasks, _) if let Some(steps) = subject.steps() => {
                let progress = steps.open.progress();
                facts
                    .tasks
                    .set(TaskFacts { unfinished: UnfinishedTask::all(facts.plan()?, &progress), progress });
            }
            (Need::Links, _) => facts.links.set(self.links()?),
            (Need::Flow, Subject::Open(active, _)) => {
                let (progress, tested) = (active.open.flow_progress(), change.work()?.snapshot.tested);
                facts.flow.set(progress.map(|progress| progress.flow_position(|| Ok(tested))).transpose()?);
            }
            (Need::Collision, Subject::Open(active, _)) => {
                facts.collision.set(numbers::collision(change.project, &active.open.slice.phase)?);
            }
            (Need::ChangedFiles, Subject::Open(_, plan)) => {
                facts.undeclared.set(gates::undeclared_files(plan, &change.paths())?);
            }
            (Need::ChangedFiles, Subject::Settled(settled, _)) if let Some(work) = settled.work() => {
                let paths: Vec<_> = work.changed.keys().map(String::as_str).collect();
                facts.undeclared.set(gates::undeclared_files(&settled.plan, &paths)?);
            }
            (Need::Skills, Subject::Open(active, _)) => {
                facts.skills.set(telemetry::skills(change.project, &active.open)?)
            }
            (Need::Skills, Subject::Settled(settled, _)) => {
                facts.skills.set(settled.record.summary.skill_audit.invoked.clone());
            }
            (Need::Terminal, Subject::Open(..)) => {
                facts
                    .interview
                    .set(interview::prospect(cx.console.prompting(), request.choices.declines_interview));
            }
            (Need::Terminal, Subject::Settled(settled, _)) => {
                facts.interview.set(interview::recorded(&settled.record.summary))
            }
            (Need::LandedCriteria, Subject::NoPlan | Subject::Open(..)) => {
                let landed = LandedSlices::touched_by(change, facts.slice().ok())?;
                facts.landed.set(landed.check(cx, change, Effort::ReadOnly)?);
                self.notices.extend(landed.notice.clone());
                self.landed = Some(landed);
            }
            (Need::ProjectGates, _) => {
                let env = GateEnv {
                    dir: change.dir,
                    limit_ms: change.config.verification.test_timeout_ms.get(),
                    // The pull-request check believes no earlier run.
                    trusts_passes: !matches!(subject, Subject::Settled(..)),
                    ..GateEnv::new(facts.slice().ok(), change.work()?)
                };
                project_gates::run(cx, &mut facts.project_gates, &env)?;
            }
            (Need::TestRun, _) => self.run_tests(facts)?,
            (Need::Baseline, Subject::Open(..) | Subject::Settled(..)) => self.try_base(facts)?,
            (Need::Flags, _) => self.find_flags(facts, true)?,
            (Need::Review(kind), Subject::Open(active, plan)) => {
                reviewers::ask(cx, change, (&active.text, plan), request, kind, facts)?;
            }
            (Need::Review(kind), Subject::Settled(settled, _))
                if request.choices.asks_again_with.is_some() =>
            {
                let text = settled.record.plan.as_deref().unwrap_or_default();
                reviewers::ask(cx, change, (text, &settled.plan), request, kind, facts)?;
            }
            (Need::Answers, Subject::Open(..)) => interview::hold(cx.console, facts)?,
            _ => {}
        }
        Ok(())
    }

    fn links(&self) -> Result<LinkFacts> {
        let Self { change, subject, request, .. } = *self;
        let Some(planned @ (_, plan)) = subject.planned() else { return Ok(LinkFacts::default()) };
        let all: Vec<AcId> = plan.criteria.iter().map(|criterion| criterion.id).collect();
        let criteria = request.criteria.unwrap_or(&all);
        subject.with_search(change, planned, |search| {
            if let Subject::Settled(settled, among) = subject {
                let by_criterion = settled.with_crash_tests(among.links_now(search, criteria)?);
                // The check runs the commands of the plans under review, and says so in its manual.
                return Ok(LinkFacts { by_criterion, untrusted_checks: Vec::new() });
            }
            let mut by_criterion = search.find(criteria.iter().copied())?;
            let declared = plan.tasks.iter().flat_map(|task| &task.files).map(String::as_str);
            let own_files: BTreeSet<_> = change.paths().into_iter().chain(declared).collect();
            search.explain_missing(&mut by_criterion, own_files.into_iter())?;
            let untrusted_checks =
                checks::untrusted(change.project, plan)?.into_iter().map(|(id, _)| id).collect();
            Ok(LinkFacts { by_criterion, untrusted_checks })
        })
    }

    /// Runs the test command and each criterion's check, and gives each linked test its result.
    fn run_tests(&mut self, facts: &mut Facts<'a>) -> Result<()> {
        let Self { cx, change, subject, .. } = *self;
        // The tests of an earlier slice may lie in any folder.
        let mut concerned = Vec::new();
        if matches!(subject, Subject::Open(..)) && self.landed.as_ref().is_none_or(LandedSlices::is_empty) {
            let linked = facts.links.get()?.by_criterion.values().flat_map(|links| &links.tests);
            concerned.extend(linked.map(|linked| linked.test.file.as_str()).chain(change.paths()));
        }
        let suite = change.suite(cx, &concerned)?;
        self.notices.extend(suite.and_then(|run| run.results.notice()));
        if let (Some(run), Some(planned)) = (suite, subject.planned()) {
            let links = &mut facts.links.get_mut()?.by_criterion;
            subject.with_search(change, planned, |search| search.observe(links, &run.results))?;
        }
        let mut checks = BTreeMap::new();
        if subject.planned().is_some() {
            for (criterion, _) in facts.claimed()? {
                if let Some(command) = &criterion.check
                    && !facts.links.get()?.untrusted_checks.contains(&criterion.id)
                {
                    checks.insert(criterion.id, change.run(cx, command)?);
                }
            }
        }
        facts.runs.set(Runs { suite, checks });

        if let Some(landed) = &self.landed {
            facts.landed.set(landed.check(cx, change, Effort::Complete)?);
        }
        // A record's proof is about the tests that it names, so other tests are proved again.
        if let Subject::Settled(settled, _) = subject
            && !settled.with_replaced_tests(facts)?.is_empty()
        {
            facts.policy.baseline = facts.policy.baseline.max(change.config.baseline());
        }
        Ok(())
    }

    /// Runs the criteria's tests on the code before the work.
    fn try_base(&mut self, facts: &mut Facts<'a>) -> Result<()> {
        let Self { cx, change, subject, .. } = *self;
        let (own_work, sources) = match subject {
            Subject::Settled(settled, among) => (among.own_work(settled, change.work()?)?, &among.files.now),
            Subject::NoPlan | Subject::Open(..) => (None, change.sources()?),
        };
        let check = BaselineCheck {
            slice: Some(facts.slice()?),
            work: own_work.as_ref().unwrap_or(change.work()?),
            config: change.config,
            sources,
            tries_wrong_answers: self.request.gates.judges(Gate::WrongAnswer, facts),
            // The pull-request check believes no earlier run.
            trusts_passes: matches!(subject, Subject::Open(..)),
            on_wrong_answers: &|_| {},
        };
        let passed_check = |id| facts.check(id).is_some_and(CommandRun::succeeded);
        let criteria = facts
            .passing()?
            .into_iter()
            .map(|(criterion, links)| (criterion, links, passed_check(criterion.id)));
        let _working = cx.console.working("Trying the tests without the work");
        let mut found = check.run(&criteria.collect::<Vec<_>>(), &mut self.notices)?;
        if let Subject::Settled(settled, among) = subject {
            self.notices.extend(among.excuse(settled, &mut found.baselines, change.config));
        }
        for (id, links) in &mut facts.links.get_mut()?.by_criterion {
            if found
                .wrong_answers
                .get(id)
                .is_some_and(|answer| answer.finding == WrongAnswerFinding::CrashOnly)
            {
                links.count_tests_that_only_call();
            }
        }
        facts.proof.set(found);
        Ok(())
    }

    /// Looks for what a reviewer should know about an open slice's work. `may_run` is whether that may take a run.
    pub fn find_flags(&self, facts: &mut Facts<'a>, may_run: bool) -> Result<()> {
        let Self { cx, change, subject, .. } = *self;
        let Subject::Open(active, plan) = subject else { return Ok(()) };
        let (work, config) = (change.work()?, change.config);
        let _working = cx.console.working("Looking for what a reviewer should know");
        let search = FlagSearch {
            work,
            config,
            sources: change.sources()?,
            claims: facts.claimed()?,
            suite: facts.suite(),
            may_run,
        };
        let mut found = search.find()?;
        let tests = Vec::from_iter(facts.links.get()?.by_criterion.values().flat_map(|links| &links.tests));
        found.extend(steps::find(&active.open, plan, work, &steps::digests(tests.iter().copied()))?);
        found.extend(edited_sources(change, Some(&active.open.slice))?);
        found.extend(released_tests(change, (&active.open.slice, plan), &tests)?);
        facts.work_flags.set(found);
        if config.verifier.when == VerifyWhen::Review && may_run && !facts.flags()?.is_empty() {
            facts.policy.requested.push(Gate::DeepVerify);
        }
        Ok(())
    }
}
