//! Works out the outcome of one test in source from the results of a run.

use std::collections::{BTreeMap, HashSet};

use super::{
    AbsenceReason, BuildFailure, FailureScope, ReportedStatus, ReportedTest, RunResults, names, tree,
};
use crate::model::record::TestResult;
use crate::proof::link::{TestCase, Title};

/// What happened to one test in a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TestOutcome {
    Passed,
    Failed(Option<String>),
    Skipped(Option<String>),
    /// Its file or package did not build or import.
    Broken(String),
    /// It did not run. The reason is a phrase that follows the test's name in a message.
    NotRun(String),
    /// No runner gave per-test results.
    Unknown,
}

impl ReportedTest {
    fn is_from(&self, file: &str) -> bool {
        self.file.as_deref() == Some(file) || self.via.as_deref() == Some(file)
    }
}

impl BuildFailure {
    fn reaches(&self, test: &TestCase) -> bool {
        self.runner.can_run(test)
            && match &self.reach {
                FailureScope::Files(files) => files.contains(&test.file),
                FailureScope::Package(folder) => tree::folder(&test.file) == folder,
                FailureScope::Below(top) => tree::is_below(&test.file, top),
            }
    }
}

/// The results that belong to one test, and the other tests that compete with it for results.
#[derive(Default)]
struct OwnResults<'a> {
    own: Vec<&'a ReportedTest>,
    /// Another test that matches one of the results equally well.
    competitor: Option<&'a TestCase>,
    replaced_by: Option<&'a TestCase>,
}

impl RunResults {
    /// The outcome of `test`. `siblings` are the tests of the same file, and may include the test
    /// itself.
    pub fn outcome_of(&self, test: &TestCase, siblings: &[TestCase]) -> TestOutcome {
        if self.runners.is_empty() {
            return TestOutcome::Unknown;
        }
        let own_results = self.own_results(test, siblings);
        let with = |outcome| own_results.own.iter().find(|result| result.outcome == outcome);
        let around = |outcome| {
            let encloses =
                |suite: &&ReportedTest| suite.is_from(&test.file) && names::encloses(&suite.path, test);
            let parents = self.tests.iter().filter(|parent| parent.path.len() <= test.suites.len());
            self.suites.iter().chain(parents).filter(encloses).find(|suite| suite.outcome == outcome)
        };
        if let Some(failed) = with(ReportedStatus::Failed) {
            let detail = || {
                self.subtests(&[failed])
                    .into_iter()
                    .find(|row| row.outcome == ReportedStatus::Failed)?
                    .detail
                    .clone()
            };
            return TestOutcome::Failed(failed.detail.clone().or_else(detail));
        }
        if let Some(competitor) = own_results.competitor {
            let line = competitor.start_line;
            return TestOutcome::NotRun(format!(
                "cannot be told apart from the test on line {line}: name them differently"
            ));
        }
        if let Some(passed) = with(ReportedStatus::Passed) {
            // A parent passes even when every one of its subtests skips.
            let rows = self.subtests(&[passed]);
            if let Some(row) = rows.iter().find(|row| {
                row.runner.subtest_failure_fails_parent() && row.outcome == ReportedStatus::Failed
            }) {
                return TestOutcome::Failed(row.detail.clone());
            }
            return match rows.first() {
                Some(row) if rows.iter().all(|row| row.outcome == ReportedStatus::Skipped) => {
                    TestOutcome::Skipped(row.detail.clone())
                }
                _ => TestOutcome::Passed,
            };
        }
        if let Some(competitor) = own_results.replaced_by {
            return TestOutcome::NotRun(format!(
                "was replaced by the test of the same name on line {}",
                competitor.start_line
            ));
        }
        if let Some(suite) =
            around(ReportedStatus::Failed).filter(|suite| suite.runner.suite_failure_fails_tests())
        {
            return TestOutcome::Failed(suite.detail.clone());
        }
        if let Some(skipped) =
            with(ReportedStatus::Skipped).copied().or_else(|| around(ReportedStatus::Skipped))
        {
            return TestOutcome::Skipped(skipped.detail.clone());
        }
        let file_ran = self.tests.iter().any(|result| result.is_from(&test.file));
        match self.broken.iter().find(|broken| broken.reaches(test)) {
            Some(broken) if !file_ran => TestOutcome::Broken(broken.detail.clone()),
            _ => TestOutcome::NotRun(self.why_not_run(test, file_ran, around(ReportedStatus::Failed))),
        }
    }

    pub fn has_runner_for(&self, test: &TestCase) -> bool {
        self.runners.iter().any(|runner| runner.can_run(test))
    }

    /// Whether a result is this test's own, or one of its subtests'.
    pub fn accounts_for(&self, test: &TestCase, siblings: &[TestCase], result: &ReportedTest) -> bool {
        self.results_of(test, siblings).contains(&result)
    }

    /// A test's own results, and then those of its subtests.
    pub fn results_of<'a>(&'a self, test: &'a TestCase, siblings: &'a [TestCase]) -> Vec<&'a ReportedTest> {
        let own = self.own_results(test, siblings).own;
        let subtests = self.subtests(&own);
        [own, subtests].concat()
    }

    /// The results for the rows of a table-driven test: its subtests if it has any, or else its own.
    pub fn rows<'a>(&'a self, test: &'a TestCase, siblings: &'a [TestCase]) -> Vec<&'a ReportedTest> {
        let own = self.own_results(test, siblings).own;
        let subtests = self.subtests(&own);
        if subtests.is_empty() { own } else { subtests }
    }

    /// A table can have tens of thousands of rows, so the results are walked once for all the parents.
    fn subtests(&self, parents: &[&ReportedTest]) -> Vec<&ReportedTest> {
        let parents: HashSet<_> =
            parents.iter().map(|parent| (parent.runner.name(), &parent.file, &parent.path[..])).collect();
        let has_a_parent = |result: &&ReportedTest| {
            (0..result.path.len())
                .any(|depth| parents.contains(&(result.runner.name(), &result.file, &result.path[..depth])))
        };
        self.tests.iter().filter(has_a_parent).collect()
    }

    fn own_results<'a>(&'a self, test: &'a TestCase, siblings: &'a [TestCase]) -> OwnResults<'a> {
        let is_test = |case: &TestCase| (case.start_line, &case.title) == (test.start_line, &test.title);
        let others = siblings.iter().filter(|case| case.file == test.file && !is_test(case));
        let mut cases: Vec<_> = others.chain([test]).collect();
        cases.sort_by_key(|case| case.start_line);

        // A report file places tests less reliably, so it is ignored where the runner's own log was
        // read.
        let has_runner_log = test.language.is_some()
            && self.runners.iter().any(|runner| !runner.is_report_format() && runner.can_run(test));
        let is_covered =
            self.tests.iter().any(|result| !result.runner.is_report_format() && result.is_from(&test.file));
        let is_candidate = |result: &&ReportedTest| {
            let could_be = match (result.runner.is_report_format(), &result.file) {
                (true, None) => !has_runner_log,
                (true, Some(_)) if is_covered => false,
                (false, None) => result.runner.may_omit_the_file(),
                _ => result.is_from(&test.file),
            };
            could_be && result.runner.can_run(test) && names::name_match(test, result).is_some()
        };
        let candidates: Vec<_> = self.tests.iter().filter(is_candidate).collect();

        let programs = self
            .tests
            .iter()
            .filter(|result| result.runner.reports_whole_programs() && result.is_from(&test.file));
        let programs: Vec<_> = programs.collect();
        if !programs.is_empty() && programs.iter().all(|result| owners(&cases, result).is_empty()) {
            return OwnResults { own: programs, ..OwnResults::default() };
        }

        let is_replaceable =
            !test.is_doctest() && test.language.is_some_and(|language| language.redefinition_replaces_test());
        let mut own_results = OwnResults::default();
        let mut turns = BTreeMap::<_, usize>::new();
        for &result in &candidates {
            let owners = owners(&cases, result);
            let all_fixed =
                owners.iter().all(|case| names::titles(case).all(|title| matches!(title, Title::Fixed(_))));
            let owner = match owners[..] {
                [] => continue,
                [owner] => owner,
                // A later definition replaces an earlier one.
                [.., last] if is_replaceable => last,
                // Tests of one name run in the order that they are written.
                _ if all_fixed && candidates.len().is_multiple_of(owners.len()) => {
                    let turn = turns.entry(result.runner.name()).or_default();
                    *turn += 1;
                    owners[(*turn - 1) % owners.len()]
                }
                _ => {
                    if owners.iter().any(|case| is_test(case)) {
                        own_results.competitor = owners.iter().copied().find(|case| !is_test(case));
                    }
                    continue;
                }
            };
            if is_test(owner) {
                own_results.own.push(result);
            } else if is_replaceable && owner.title == test.title {
                own_results.replaced_by = Some(owner);
            }
        }
        own_results
    }

    fn why_not_run(&self, test: &TestCase, file_ran: bool, failed_parent: Option<&ReportedTest>) -> String {
        let file = &test.file;
        if let Some(parent) = failed_parent {
            return format!("did not run: {} failed first", parent.full_name());
        }
        if self
            .filtered
            .iter()
            .any(|result| result.is_from(file) && names::name_match(test, result).is_some())
        {
            return "was filtered out".to_owned();
        }
        if !self.has_runner_for(test) {
            let seen: Vec<_> = self.runners.iter().map(|runner| runner.name()).collect();
            return format!(
                "was not seen to run: the test command gave results only from {}",
                seen.join(", ")
            );
        }
        let ran = self.tests.iter().filter(|result| result.runner.can_run(test)).count();
        let obstacle = self
            .broken
            .iter()
            .find(|broken| broken.runner.can_run(test) && (ran == 0 || broken.reaches(test)));
        let zero = if ran == 0 { ": the runner ran zero tests" } else { "" };
        match (self.loaded.get(file), obstacle) {
            (_, Some(BuildFailure { file: Some(other), detail, .. }))
                if other != file && !other.is_empty() =>
            {
                format!("did not run: {other} did not build or load ({detail})")
            }
            (_, Some(broken)) => format!("did not run: the run stopped early ({})", broken.detail),
            (Some(AbsenceReason::FilteredOrNotStarted), _) if !test.suites.is_empty() => {
                "was filtered out, or its parent never started it".to_owned()
            }
            (Some(AbsenceReason::Filtered | AbsenceReason::FilteredOrNotStarted), _) => {
                format!("was filtered out{zero}")
            }
            (Some(AbsenceReason::CompiledOut), _) => {
                "did not run: a `cfg` left it out, or its binary ended early".to_owned()
            }
            (Some(AbsenceReason::Panic), _) => "did not run: a panic ended its package's tests".to_owned(),
            (Some(AbsenceReason::Unreached), _) if !file_ran => {
                format!("did not run: {file} ended without running a test")
            }
            _ if file_ran => {
                format!("did not run: other tests in {file} did, but it was filtered out or never defined")
            }
            _ if ran == 0 => format!("did not run{zero}"),
            _ => {
                let tests = if ran == 1 { "test" } else { "tests" };
                format!("was not collected: the runner ran {ran} {tests}, none from {file}")
            }
        }
    }
}

/// The tests that match a result best: by its line where it has one, then by its name.
fn owners<'a>(cases: &[&'a TestCase], result: &ReportedTest) -> Vec<&'a TestCase> {
    let is_same_file = cases.first().is_some_and(|case| result.file.as_ref() == Some(&case.file));
    let line = if is_same_file { result.line } else { None };
    let holds = |case: &TestCase| line.is_some_and(|line| (case.start_line..=case.end_line).contains(&line));
    let claim = |&case: &&'a TestCase| {
        // A computed title matches too many names to be trusted when the reported line is in another
        // test.
        let is_elsewhere = line.is_some() && !holds(case) && matches!(case.title, Title::Computed(_));
        if is_elsewhere {
            return None;
        }
        Some(((holds(case), names::name_match(case, result)?), case))
    };
    let claims: Vec<_> = cases.iter().filter_map(claim).collect();
    let best = claims.iter().map(|(claim, _)| *claim).max();
    claims.into_iter().filter(|(claim, _)| Some(*claim) == best).map(|(_, case)| case).collect()
}

impl From<&TestOutcome> for TestResult {
    fn from(outcome: &TestOutcome) -> Self {
        match outcome {
            TestOutcome::Passed => Self::Passed,
            TestOutcome::Failed(_) => Self::Failed,
            TestOutcome::Skipped(_) => Self::Skipped,
            TestOutcome::Broken(_) | TestOutcome::NotRun(_) => Self::NotRun,
            TestOutcome::Unknown => Self::Unknown,
        }
    }
}
