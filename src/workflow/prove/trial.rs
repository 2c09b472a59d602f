//! Runs a change's own tests: with the change, without it, and against wrong answers.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::Instant;

use super::judge::{self, ChangeShape};
use super::{ProofOutcome, ProofTarget, ProvedTest};
use crate::base::error::{Error, Result};
use crate::base::ids::AcId;
use crate::base::process::ProcessEnd;
use crate::base::redact::redact;
use crate::base::report::count;
use crate::model::config::{Config, ExistingFailures};
use crate::model::ecosystem;
use crate::model::plan::{Criterion, ProofKind};
use crate::model::policy::BaselineMode;
use crate::model::project::Project;
use crate::model::record::{BaselineFinding, ReviewFlag, ReviewFlagKind, WrongAnswer, WrongAnswerFinding};
use crate::model::ruling::Problem;
use crate::proof::baseline::{BaselineCheck, ProofFindings};
use crate::proof::changed_tests::{self, ChangedTest, TestChange, UnreadTests};
use crate::proof::code::CommentEdit;
use crate::proof::coverage::{Links, assertion_in};
use crate::proof::flags::{self, FlagSearch, existing_failures};
use crate::proof::link::TestCase;
use crate::proof::run::CommandRun;
use crate::proof::runners::{ReportedStatus, TestOutcome};
use crate::proof::scratch::{Checkout, ScratchCheckouts};
use crate::proof::sides::Sides;
use crate::proof::work::Work;
use crate::proof::{command_trial, gates};
use crate::workflow::Context;

/// The runs for one change, and what they have shown so far.
struct ChangeTrial<'a> {
    cx: &'a Context<'a>,
    sides: &'a Sides<'a>,
    command: &'a str,
    proof: ProofKind,
    outcome: ProofOutcome,
    /// The step that is being shown.
    step: RefCell<Option<Box<dyn Any>>>,
}

pub fn run(cx: &Context, target: &ProofTarget, config: &Config, preserves: bool) -> Result<ProofOutcome> {
    let (work, sources) = (&target.work, target.sources(config)?);
    let sides = Sides::of(work, config, &sources, &BTreeSet::new(), &[])?;
    let (mut tests, files) = (changed_tests::find(&sides)?, sides.changed_sources()?);
    let command = config.verification.command().unwrap_or_default();
    let is_only_tests = |path: &str| files.iter().any(|file| file.path == path && !file.changes_the_product);
    let comment_edit = |path: &str| files.iter().find(|file| file.path == path)?.comment_edit;
    let has_new_tests = tests.iter().any(|test| test.change == TestChange::Added);
    let mut code = Vec::new();
    for change in &sides.product {
        let path = change.path.as_str();
        // New tests claim that something has changed, and a comment cannot bear that out. Documentation is not meant to:
        // it often comes along with new tests of code that was there before.
        let is_code = ecosystem::is_code(path)
            && !ecosystem::needs_no_test(path)
            && !is_only_tests(path)
            && match comment_edit(path) {
                Some(CommentEdit::Documentation) => false,
                Some(CommentEdit::Remarks) => has_new_tests,
                None => has_new_tests || !sides.keeps_its_code(change)?,
            };
        if is_code || change.new.is_some_and(|entry| entry.is_submodule()) {
            code.push(path);
        }
    }
    // Each of these is looked for in all the code, so the search stops at the first.
    for change in &sides.product {
        if code.is_empty() && sides.is_read_by_the_product(&change.path)? {
            code.push(&change.path);
        }
    }
    let unread = if tests.is_empty() { UnreadTests::of(&sides)? } else { UnreadTests::default() };
    let runs_the_suite = unread.in_another_language
        || unread.in_scripts
        || tests.is_empty() && !code.is_empty() && (preserves || unread.in_data && !command.is_empty());
    if command.is_empty() {
        tests.retain(|test| test.change != TestChange::Doctest);
    }
    if command.is_empty() && (runs_the_suite || !tests.is_empty()) {
        return Err(Error::bad_input(
            "the change has tests, and no command that runs them could be detected",
        )
        .hint(format!("give it in {}", where_commands_go(work).0)));
    }

    let proof = if preserves { ProofKind::Preserves } else { ProofKind::Changes };
    let mut trial = ChangeTrial {
        cx,
        sides: &sides,
        command,
        proof,
        outcome: ProofOutcome::default(),
        step: RefCell::default(),
    };
    let has_product =
        sides.product.iter().any(|change| !is_only_tests(&change.path)) || !sides.manifests.is_empty();
    let suite = if runs_the_suite || !tests.is_empty() {
        Some(trial.try_tests(&mut tests, has_product)?)
    } else {
        None
    };

    // Only the shared tests that were seen to run are left by now.
    let has_new_tests = has_new_tests
        || unread.in_another_language
        || tests.iter().any(|test| test.change == TestChange::Shared { is_new: true });

    let (claim, links) = (
        Criterion::unnamed(AcId(1), proof),
        Links::to(
            tests
                .into_iter()
                .filter(|test| test.change != TestChange::MayRead)
                .map(|test| test.linked)
                .collect(),
        ),
    );
    let may_run = trial.outcome.problems.is_empty() && suite.is_some();
    if may_run {
        trial.show(4, "Looking for what a reviewer should know");
    }
    let claim = Criterion { then: target.messages.join("\n"), ..claim };
    let search = FlagSearch {
        work,
        config,
        sources: &sources,
        claims: vec![(&claim, &links)],
        suite: suite.as_ref(),
        may_run,
    };
    let mut outcome = trial.outcome;
    let mut found = search.find()?;
    // The commits of a pull request are its author's, whoever runs this.
    if !target.is_committed {
        found.extend(flags::steps::others_commits(work)?);
    }
    judge::conclude(
        &mut outcome,
        &ChangeShape {
            code: &code,
            is_only_comments: code.iter().all(|path| comment_edit(path).is_some()),
            has_new_tests,
            preserves,
            is_empty: work.changes.is_empty(),
        },
        config,
    );
    outcome.flags.extend(found);
    Ok(outcome)
}

impl ChangeTrial<'_> {
    fn show(&self, number: u8, what: &str) {
        self.step.take();
        self.step.replace(Some(self.cx.console.step(&format!("[{number}/4] {what}"))));
    }

    fn cannot_run(&self, what: &str, run: &CommandRun, checkouts: &ScratchCheckouts) -> Error {
        let error = Error::bad_input(format!("the test command `{}` {what}:\n{}", self.command, run.tail()))
            .hint(format!(
                "install the project's dependencies or activate its environment, or give another in {}",
                where_commands_go(self.sides.work).0
            ));
        self.lacking(checkouts, run).into_iter().fold(error, Error::hint)
    }

    /// Says what of the user's own files a failed run may have needed, and how to supply it.
    fn lacking(&self, checkouts: &ScratchCheckouts, run: &CommandRun) -> Option<String> {
        let (paths, (_, setup)) =
            (checkouts.lacking(&run.results.readable)?, where_commands_go(self.sides.work));
        Some(format!(
            "the tests ran in a copy of the project that lacks {paths}; if they need that, build it or copy it from $CADENCE_REAL_ROOT in {setup}"
        ))
    }

    /// Returns the run with the change. `has_product` is whether the base differs from it in more than tests.
    fn try_tests(&mut self, tests: &mut Vec<ChangedTest>, has_product: bool) -> Result<CommandRun> {
        let Sides { work, config, sources, .. } = *self.sides;
        let how_many =
            |number| if number == 0 { "the test command".to_owned() } else { count(number, "test") };
        self.show(1, &format!("Running {} with the change", how_many(tests.len())));
        let (mut checkouts, started) =
            (ScratchCheckouts::new(work, &config.verification, &[])?, Instant::now());
        self.outcome.checkout_digest = Some(checkouts.digest(work.snapshot.whole)?);
        let (mut run, select) = self.run_with_the_change(&mut checkouts, tests)?;
        let control_ms = started.elapsed().as_millis() as u64;
        if let Some(first) = tests.first()
            && command_trial::stops_on_the_base_too(self.sides, &mut checkouts, &first.linked, &run)?
        {
            return Err(self.cannot_run(
                "stops before any test, with the change and without it",
                &run,
                &checkouts,
            ));
        }
        if run.failed() {
            drop(checkouts);
            existing_failures::mark(&mut run, work, config, sources)?;
            checkouts = ScratchCheckouts::new(work, &config.verification, &[])?;
        }
        self.outcome.notices.extend(run.results.notice());
        // A runner that ran no doctest says nothing about the change by its exit code.
        if run.log.runners.is_empty()
            && !tests.is_empty()
            && tests.iter().all(|test| test.change == TestChange::Doctest)
        {
            tests.clear();
            return Ok(run);
        }
        let by_exit_code = run.log.runners.is_empty() || tests.is_empty();
        if by_exit_code {
            self.outcome.problems.extend(run.failed().then(|| gates::suite_failure(&run)));
        } else {
            self.set_aside_broken_examples(&mut checkouts, tests)?;
            self.set_aside_those_that_do_not_pass(tests, &run);
            // A row that hangs gives no result, and the rows before it have passed.
            if self.outcome.problems.is_empty() && matches!(run.log.ending, ProcessEnd::TimedOutAfterMs(_)) {
                self.outcome.problems.push(gates::suite_failure(&run));
            }
        }
        // A refactor claims that nothing has changed, and only the whole suite speaks for that.
        if self.proof == ProofKind::Preserves
            && has_product
            && !by_exit_code
            && self.outcome.problems.is_empty()
        {
            self.show(1, "Running the whole suite with the change");
            let mut whole = open_the_work(work, &mut checkouts)?.run(self.command, None)?;
            if whole.failed() {
                drop(checkouts);
                existing_failures::mark(&mut whole, work, config, sources)?;
                checkouts = ScratchCheckouts::new(work, &config.verification, &[])?;
            }
            self.outcome.problems.extend(whole.failed().then(|| gates::suite_failure(&whole)));
        }
        if !self.outcome.problems.is_empty() {
            self.outcome.may_change = true;
            self.outcome.notices.extend(self.lacking(&checkouts, &run));
            return Ok(run);
        }

        let whole_command = Criterion::unnamed(AcId(1), self.proof);
        let criteria: Vec<_> =
            (1..).take(tests.len()).map(|number| Criterion::unnamed(AcId(number), self.proof)).collect();
        let subjects: Vec<_> = if by_exit_code {
            vec![(&whole_command, None)]
        } else {
            criteria.iter().zip(tests.iter().map(|test| Some(&test.linked))).collect()
        };
        let mut found = ProofFindings::default();
        if has_product && !subjects.is_empty() {
            self.show(
                2,
                &format!(
                    "Running {} without the change",
                    how_many(if by_exit_code { 0 } else { tests.len() })
                ),
            );
            let on_wrong_answers = |functions| {
                self.show(3, &format!("Trying wrong answers from {}", count(functions, "changed function")))
            };
            let tries_wrong_answers = config.wrong_answers() != BaselineMode::Off;
            let check = BaselineCheck {
                slice: None,
                work,
                config,
                sources,
                tries_wrong_answers,
                trusts_passes: false,
                on_wrong_answers: &on_wrong_answers,
            };
            found = check.run_passing(&mut checkouts, &subjects, select, control_ms)?;
        }
        self.outcome.flags.extend(found.untested_files.iter().map(|file| {
            let message = format!("no new or changed test depends on the change to {file}");
            ReviewFlag::new(ReviewFlagKind::Untested, message).at(file, None)
        }));
        for (index, (criterion, linked)) in subjects.into_iter().enumerate() {
            let (finding, detail) = match found.baselines.remove(&criterion.id) {
                Some(baseline) => (baseline.finding, baseline.detail),
                None => (BaselineFinding::PassesOnBase, "it passes, and only tests have changed".to_owned()),
            };
            let mut wrong_answer = found.wrong_answers.remove(&criterion.id);
            let Some(linked) = linked else {
                let detail = detail.replace(&format!("the test command `{}`", self.command), "it");
                let name = self.command.to_owned();
                self.outcome.proof.tests.push(ProvedTest {
                    name,
                    file: String::new(),
                    line: None,
                    finding,
                    detail,
                    wrong_answer: None,
                    assertion: String::new(),
                    can_be_linked: false,
                });
                continue;
            };
            let is_as_before = matches!(finding, BaselineFinding::PassesOnBase | BaselineFinding::Preserved);
            let needs_the_change = !is_as_before && finding != BaselineFinding::NotChecked;
            if !linked.test.asserts && needs_the_change && wrong_answer.is_none() {
                wrong_answer = Some(WrongAnswer::new(
                    WrongAnswerFinding::Unnoticed,
                    format!("{} has no assertion", linked.test),
                ));
            }
            if tests[index].change != TestChange::MayRead || !is_as_before {
                let detail = detail.replace(&redact(&linked.test.to_string()), "it");
                self.outcome
                    .proof
                    .tests
                    .push(ProvedTest { wrong_answer, ..proved(&tests[index], finding, detail) });
            }
        }
        Ok(run)
    }

    /// Runs the tests alone, and sets each one's outcome. It also says whether they can be run alone again.
    fn run_with_the_change(
        &self,
        checkouts: &mut ScratchCheckouts,
        tests: &mut [ChangedTest],
    ) -> Result<(CommandRun, bool)> {
        let checkout = open_the_work(self.sides.work, checkouts)?;
        let alone: Vec<TestCase> = tests.iter().map(|test| test.linked.test.clone()).collect();
        let mut run = checkout.run(self.command, Some(&alone[..]).filter(|only| !only.is_empty()))?;
        if run.could_not_start() || command_trial::lacks_a_dependency(&run, self.sides)? {
            return Err(self.cannot_run("cannot run here", &run, checkouts));
        }
        let outcomes =
            |run: &CommandRun| Vec::from_iter(tests.iter().map(|test| test.linked.outcome_in(&run.results)));
        let own = |run: &CommandRun| {
            Vec::from_iter(
                outcomes(run).into_iter().zip(&*tests).filter(|(_, test)| !test.change.is_optional()),
            )
        };
        // A test may lean on the ones before it in its file, and a runner may not find one by its name.
        let mut select = true;
        let has_failed = own(&run).iter().any(|(outcome, _)| matches!(outcome, TestOutcome::Failed(_)));
        if has_failed || own(&run).iter().any(|(outcome, _)| matches!(outcome, TestOutcome::NotRun(_))) {
            let files: Vec<_> =
                tests.iter().flat_map(|test| test.linked.with_siblings()).map(|linked| linked.test).collect();
            let again = checkout.run(self.command, has_failed.then_some(&files))?;
            let passes =
                |run| outcomes(run).into_iter().filter(|outcome| *outcome == TestOutcome::Passed).count();
            if passes(&again) > passes(&run) {
                (run, select) = (again, false);
            }
        }
        for test in tests {
            test.linked.outcome = test.linked.outcome_in(&run.results);
        }
        Ok((run, select))
    }

    /// Takes the failing Python doctests that the project itself never runs out of `tests`, and flags them.
    ///
    /// pytest is made to run a changed doctest, because it may prove the change. But many projects write their examples
    /// only to be read, and a failure of one of those is no failure of the project's tests.
    fn set_aside_broken_examples(
        &mut self,
        checkouts: &mut ScratchCheckouts,
        tests: &mut Vec<ChangedTest>,
    ) -> Result<()> {
        let is_a_failing_example = |test: &ChangedTest| {
            test.change == TestChange::Doctest
                && ecosystem::has_extension(&test.linked.test.file, &["py"])
                && matches!(test.linked.outcome, TestOutcome::Failed(_))
        };
        if !tests.iter().any(is_a_failing_example) {
            return Ok(());
        }
        let whole = open_the_work(self.sides.work, checkouts)?.run(self.command, None)?;
        let is_never_run =
            |test: &ChangedTest| matches!(test.linked.outcome_in(&whole.results), TestOutcome::NotRun(_));
        for test in tests.extract_if(.., |test| is_a_failing_example(test) && is_never_run(test)) {
            let TestOutcome::Failed(why) = &test.linked.outcome else { continue };
            let (linked, why) = (&test.linked, in_brackets(why.as_deref()));
            let message =
                format!("{} fails{why}; it is an example that the test command does not run", linked.test);
            let flag = ReviewFlag::new(ReviewFlagKind::NotChecked, message);
            self.outcome.flags.push(flag.at(&linked.test.file, linked.line()));
        }
        Ok(())
    }

    /// Takes the tests that did not pass with the change out of `tests`, and says what follows from each.
    fn set_aside_those_that_do_not_pass(&mut self, tests: &mut Vec<ChangedTest>, run: &CommandRun) {
        let lets_old_failures_through =
            self.sides.config.verification.existing_failures == ExistingFailures::Flag;
        let has_one_that_passes =
            tests.iter().any(|test| test.linked.outcome == TestOutcome::Passed && !test.change.is_optional());
        for test in tests.extract_if(.., |test| test.linked.outcome != TestOutcome::Passed) {
            let (linked, is_new) = (&test.linked, test.change == TestChange::Added);
            let failed_before = !run.existing_failures.is_empty()
                && linked.results_in(&run.results).into_iter().all(|result| {
                    result.outcome != ReportedStatus::Failed
                        || run.existing_failures.contains(&result.full_name())
                })
                && matches!(linked.outcome, TestOutcome::Failed(_));
            let (command, setup) = where_commands_go(self.sides.work);
            let (what, remedy) = match &linked.outcome {
                TestOutcome::Failed(why) => {
                    (format!("fails{}", in_brackets(why.as_deref())), "make it pass".to_owned())
                }
                _ if test.change.is_optional() => continue,
                TestOutcome::Broken(why) => (
                    format!("does not build or import ({why})"),
                    format!("make it pass; if it needs a build first, put that into {setup}"),
                ),
                TestOutcome::Skipped(why) => {
                    (format!("is skipped{}", in_brackets(why.as_deref())), "let it run".to_owned())
                }
                TestOutcome::NotRun(_) if is_a_go_example(&linked.test) && !linked.test.asserts => (
                    "did not run: Go runs only the examples that say what they print".to_owned(),
                    "end it with an `// Output:` comment".to_owned(),
                ),
                TestOutcome::NotRun(what) => (
                    what.clone(),
                    format!("have the test command run it, or give one that does in {command}"),
                ),
                TestOutcome::Passed | TestOutcome::Unknown => continue,
            };
            // A test may be meant for another platform or version, and then it is enough that others run here.
            let is_for_elsewhere = linked.test.skipped.is_none() && has_one_that_passes;
            let may_be_left_out = match linked.outcome {
                TestOutcome::Skipped(_) => !is_new || is_for_elsewhere,
                TestOutcome::NotRun(_) => !is_new,
                _ => false,
            };
            let message = format!("{} {what}", linked.test);
            let flag = |kind, message| ReviewFlag::new(kind, message).at(&linked.test.file, linked.line());
            if failed_before && lets_old_failures_through {
                self.outcome.flags.extend((!run.is_excused).then(|| {
                    flag(
                        ReviewFlagKind::ExistingFailure,
                        format!("{message}, and did so without the change too"),
                    )
                }));
            } else if may_be_left_out {
                self.outcome.flags.push(flag(ReviewFlagKind::NotChecked, message));
            } else {
                let is_first = self.outcome.problems.is_empty() && run.failed();
                let problem = Problem::new(message, remedy).at(&linked.test.file, linked.line());
                self.outcome.problems.push(if is_first {
                    problem.showing(last_lines(&run.tail()))
                } else {
                    problem
                });
            }
            self.outcome.proof.tests.push(proved(
                &test,
                BaselineFinding::NotChecked,
                format!("with the change, it {what}"),
            ));
        }
    }
}

fn proved(test: &ChangedTest, finding: BaselineFinding, detail: String) -> ProvedTest {
    let (linked, is_whole) = (&test.linked, test.new_lines.is_empty());
    ProvedTest {
        name: linked.test.name(),
        file: linked.test.file.clone(),
        line: linked.line(),
        finding,
        detail: redact(&detail),
        wrong_answer: None,
        assertion: assertion_in(if is_whole { linked.source() } else { &test.new_lines }),
        can_be_linked: true,
    }
}

/// Formats the reason that a runner gave, if it gave one, to follow a word such as "fails".
fn in_brackets(reason: Option<&str>) -> String {
    reason.map(|reason| format!(" ({reason})")).unwrap_or_default()
}

fn open_the_work<'c>(work: &Work, checkouts: &'c mut ScratchCheckouts) -> Result<Checkout<'c>> {
    let opened = checkouts.open(work.snapshot.whole, work.snapshot.project.repo.read_ref("HEAD")?)?;
    opened.map_err(|setup| {
        Error::bad_input(format!("verification.setupCommand {}:\n{}", setup.log.ending, setup.tail()))
    })
}

/// Shortens a runner's output, so that the report fits a screen.
fn last_lines(output: &str) -> String {
    const MOST: usize = 12;
    let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    lines[lines.len().saturating_sub(MOST)..].join("\n")
}

/// Names the places in which a user gives the test command, and a step that must come before it. `settle` has no flag
/// for either, so a project that has a config is told of its keys.
fn where_commands_go(work: &Work) -> (&'static str, &'static str) {
    let project = work.snapshot.project;
    if Project::nearest(&project.repo, &project.root).is_some() {
        ("verification.testCommand", "verification.setupCommand")
    } else {
        ("`--test-command COMMAND`", "`--test-command`, before the tests")
    }
}

fn is_a_go_example(test: &TestCase) -> bool {
    ecosystem::has_extension(&test.file, &["go"]) && test.name().starts_with("Example")
}
