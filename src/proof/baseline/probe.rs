//! Runs a criterion's tests or check in a checkout, and classifies the result.

use std::collections::HashSet;

use super::failure::FailureKind;
use crate::base::error::Result;
use crate::base::process::ProcessEnd;
use crate::base::report::short_list;
use crate::proof::code::ChangedSource;
use crate::proof::coverage::LinkedTest;
use crate::proof::link::{self, TestCase, Title};
use crate::proof::run::CommandRun;
use crate::proof::runners::{ReportedStatus, ReportedTest, TestOutcome};
use crate::proof::scratch::Checkout;
use crate::proof::{checks, command_files};

/// The tests or the check command that are run to prove one criterion.
pub enum Probe<'a> {
    Tests(Vec<&'a LinkedTest>),
    Check(&'a str),
    /// The whole test command, of which only the exit code is known.
    Suite(&'a str),
}

/// How a probe ended, ordered from the weakest sign that it needs the work to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProbeStatus {
    Passed,
    /// It was skipped or left out, and nothing failed.
    Absent,
    /// The command failed before any runner started, and its output does not point at the tests.
    Stopped,
    /// It failed before it could check anything, as on a compile error or a missing name.
    Broken,
    Failed,
}

/// The status of one probe, with a description and the end of its output.
#[derive(Clone)]
pub struct ProbeResult {
    pub status: ProbeStatus,
    /// How a test failed, if one got as far as that.
    pub failure: Option<FailureKind>,
    /// A sentence about the test or check, without its full stop.
    pub what: String,
    /// The part of that sentence after the test's name, if a test failed.
    pub why: Option<String>,
    pub output: String,
    pub timed_out: bool,
    /// Whether it timed out long after it was seen to call an altered function.
    pub is_endless: bool,
}

impl ProbeResult {
    pub fn new(status: ProbeStatus, what: String, output: String) -> Self {
        Self { status, failure: None, what, why: None, output, timed_out: false, is_endless: false }
    }
}

/// Runs the probes: their tests in one run of the test command, and each check by itself.
pub fn run_probes(
    checkout: &Checkout,
    command: Option<&str>,
    probes: &[&Probe],
    select: bool,
    clues: &[&str],
) -> Result<Vec<ProbeResult>> {
    let linked: Vec<&LinkedTest> = probes.iter().flat_map(|probe| probe.tests()).copied().collect();
    let only: Vec<TestCase> = linked.iter().map(|linked| linked.test.clone()).collect();
    let select = select && linked.iter().all(|linked| linked.scan.is_some());
    let suite = match command {
        Some(command) if !only.is_empty() => Some(checkout.run(command, select.then_some(&only))?),
        _ => None,
    };
    let mut whole = None;
    let result = probes.iter().map(|probe| match (probe, &suite) {
        (Probe::Check(command), _) => {
            Ok(of_command(checkout, "the check", command, &checkout.run(command, None)?))
        }
        (Probe::Suite(command), _) => match &whole {
            Some(result) => Ok(ProbeResult::clone(result)),
            None => Ok(whole
                .insert(of_command(checkout, "the test command", command, &checkout.run(command, None)?))
                .clone()),
        },
        (Probe::Tests(tests), Some(run)) => Ok(of_tests(tests, run, clues)),
        (Probe::Tests(_), None) => {
            Ok(ProbeResult::new(ProbeStatus::Absent, "no test command is set".into(), String::new()))
        }
    });
    result.collect()
}

impl<'a> Probe<'a> {
    pub fn tests(&self) -> &[&'a LinkedTest] {
        match self {
            Self::Tests(tests) => tests,
            Self::Check(_) | Self::Suite(_) => &[],
        }
    }

    /// Whether its tests use a name that the work adds, or a function whose parameters it changes.
    pub fn uses_new_names(&self, files: &[ChangedSource]) -> bool {
        let used: HashSet<_> =
            self.tests().iter().flat_map(|linked| link::identifiers(linked.source())).collect();
        files.iter().any(|file| file.new_names().any(|name| used.contains(name)))
    }

    pub fn is_doctests(&self) -> bool {
        !self.tests().is_empty() && self.tests().iter().all(|linked| linked.test.is_doctest())
    }
}

fn of_command(checkout: &Checkout, role: &str, command: &str, run: &CommandRun) -> ProbeResult {
    let missing: Vec<_> =
        command_files::programs_named(command).into_iter().filter(|path| !checkout.has(path)).collect();
    let (status, what) = match run.log.ending {
        _ if run.succeeded() => (ProbeStatus::Passed, "passes".to_owned()),
        _ if !run.failed() => (ProbeStatus::Absent, "runs no tests".to_owned()),
        _ if !missing.is_empty() => {
            (ProbeStatus::Broken, format!("cannot run without {}", short_list(&missing)))
        }
        _ if checks::lacks_its_task(run) => {
            (ProbeStatus::Broken, "names a task or module that is not there".to_owned())
        }
        _ if !run.results.broken.is_empty() => (ProbeStatus::Broken, "does not build".to_owned()),
        ending @ (ProcessEnd::Exited(126 | 127) | ProcessEnd::TimedOutAfterMs(_)) => {
            (ProbeStatus::Broken, ending.to_string())
        }
        _ => (ProbeStatus::Failed, "fails".to_owned()),
    };
    ProbeResult::new(status, format!("{role} `{command}` {what}"), run.tail())
}

/// Classifies a run that failed before a runner started. A linter or the like can fail on the base
/// whatever the tests say, so the failure counts only if the output mentions one of `clues`.
pub fn classify_early_failure(run: &CommandRun, clues: &[&str]) -> ProbeStatus {
    if clues.iter().any(|name| run.results.readable.contains(name)) {
        ProbeStatus::Broken
    } else {
        ProbeStatus::Stopped
    }
}

/// The result of several tests, which is that of the one with the highest status.
fn of_tests(tests: &[&LinkedTest], run: &CommandRun, clues: &[&str]) -> ProbeResult {
    let statuses = tests.iter().map(|linked| {
        let (mut status, failure, what) = status_of(linked, run);
        if status == ProbeStatus::Broken && !run.results.has_runner_for(&linked.test) {
            status = classify_early_failure(run, clues);
        }
        ((status, failure), format!("{} {what}", linked.test), failure.and(Some(what)))
    });
    let ((status, failure), what, why) = statuses.rev().max_by_key(|(status, ..)| *status).unwrap_or((
        (ProbeStatus::Absent, None),
        "no test is linked".into(),
        None,
    ));
    let what = match tests.len() {
        2.. if status == ProbeStatus::Passed => format!(
            "each of {} passes",
            short_list(&tests.iter().map(|linked| &linked.test).collect::<Vec<_>>())
        ),
        _ => what,
    };
    let timed_out = matches!(run.log.ending, ProcessEnd::TimedOutAfterMs(_))
        || run.results.tests.iter().any(|test| test.detail.as_deref() == Some(ReportedTest::OUT_OF_TIME));
    ProbeResult { status, failure, what, why, output: run.tail(), timed_out, is_endless: false }
}

fn status_of(linked: &LinkedTest, run: &CommandRun) -> (ProbeStatus, Option<FailureKind>, String) {
    let unreached = if run.exited_zero() { ProbeStatus::Absent } else { ProbeStatus::Broken };
    let timed_out = matches!(run.log.ending, ProcessEnd::TimedOutAfterMs(_));
    let unfinished = || (ProbeStatus::Broken, format!("did not finish: the run {}", run.log.ending));
    let (status, what) = match linked.outcome_in(&run.results) {
        TestOutcome::Passed if timed_out && was_amid_its_rows(linked, run) => unfinished(),
        TestOutcome::Passed => (ProbeStatus::Passed, "passes".into()),
        TestOutcome::Failed(Some(why)) if why.contains(ReportedTest::OUT_OF_TIME) => {
            (ProbeStatus::Broken, format!("did not finish: {why}"))
        }
        TestOutcome::Failed(why) => {
            let kind = FailureKind::of(
                &linked.test,
                why.as_deref().unwrap_or_default(),
                linked.crash_in(&run.results),
            );
            let status = if kind.is_proof() { ProbeStatus::Failed } else { ProbeStatus::Broken };
            let why = why.map(|why| format!(" ({why})")).unwrap_or_default();
            return (status, Some(kind), format!("{}{}{why}", kind.words(), failing_case(linked, run)));
        }
        TestOutcome::Broken(why) => (ProbeStatus::Broken, format!("does not build or import ({why})")),
        TestOutcome::Skipped(_) => (ProbeStatus::Absent, "is skipped".into()),
        _ if timed_out => unfinished(),
        TestOutcome::NotRun(_) if has_died(run) => {
            (unreached, format!("gave no result: the test command {} before it reported one", run.log.ending))
        }
        TestOutcome::NotRun(what) => (unreached, what),
        TestOutcome::Unknown => {
            (unreached, format!("did not run: the test command {} without starting a runner", run.log.ending))
        }
    };
    (status, None, what)
}

/// Whether a run failed with no failed test or build to account for it, as when the code under test ends its process.
fn has_died(run: &CommandRun) -> bool {
    !run.exited_zero() && run.failed_tests().is_empty() && run.results.broken.is_empty()
}

/// Names the case that failed, for a test whose source does not show its name.
fn failing_case(linked: &LinkedTest, run: &CommandRun) -> String {
    let mut results = linked.results_in(&run.results).into_iter();
    match (&linked.test.title, results.find(|result| result.outcome == ReportedStatus::Failed)) {
        (Title::Computed(_), Some(failed)) => format!(" in the case `{}`", failed.full_name()),
        _ => String::new(),
    }
}

/// Whether the last result of a run is one of the rows of this test. A further row may then be the one that hung.
fn was_amid_its_rows(linked: &LinkedTest, run: &CommandRun) -> bool {
    let rows = linked.results_in(&run.results);
    let is_last = |row: &ReportedTest| run.results.tests.last().is_some_and(|last| std::ptr::eq(last, row));
    let has_rows =
        rows.len() > 1 || rows.iter().any(|row| row.path.last() != Some(&linked.test.title.to_string()));
    has_rows && rows.into_iter().any(is_last)
}
