//! Learns each test's outcome from the user's unchanged test command, and ties outcomes to the
//! tests that were found in source.
//!
//! [`Harness`] has each runner of [`adapters`] set the variables that make it log to a private folder.
//! The logs become [`RunResults`], with every result placed in the file that defines its test.

mod adapters;
mod classes;
mod crash;
mod detection;
#[cfg(all(test, unix))]
mod end_to_end;
mod events;
mod harness;
mod names;
mod reports;
mod setup;
mod shim;
#[cfg(test)]
mod support;
mod test_outcome;
#[cfg(test)]
mod tests;
mod tree;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use self::adapters::RunnerRef;
pub use self::adapters::package_script::test_script;
pub use self::adapters::python::can_import;
pub use self::adapters::scenarios::has_scenarios;
pub use self::adapters::{RUNNERS, is_runner, is_runner_missing};
pub use self::crash::StackFrame;
pub use self::detection::{ProjectFiles, TestCommand};
pub use self::harness::Harness;
pub use self::shim::run_if_started_as_one as run_if_started_as_a_shim;
pub use self::test_outcome::TestOutcome;
use crate::base::choice::choice;
use crate::base::pattern::pattern;

/// The globs of `verification.testReports`.
pub type ReportFiles<'a> = &'a [String];

choice! {
    /// The status that a runner gave a test. A todo and an expected failure count as skipped, however
    /// they ended.
    ReportedStatus { Passed = "passed", Failed = "failed", Skipped = "skipped" }
}

/// The result of one test or subtest, as a runner reported it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReportedTest {
    pub runner: RunnerRef,
    /// The file that defines the test, relative to the harness's folder.
    pub file: Option<String>,
    pub line: Option<usize>,
    /// The suites within that file, then the name.
    pub path: Vec<String>,
    pub outcome: ReportedStatus,
    /// The first line of the failure or of the reason for skipping.
    pub detail: Option<String>,
    /// The project's part of the stack, if the test is known to have crashed and not to have failed an assertion.
    pub crash: Option<Vec<StackFrame>>,
    /// The test file that was running, when `file` may be only a wrapper that it called.
    via: Option<String>,
}

impl ReportedTest {
    /// The detail of a test that was running when its process ended, as after a stack overflow.
    pub const CUT_SHORT: &str = "its process ended before it finished";
    /// The detail of a test that was running when the runner's own limit for the whole run ended it.
    pub const OUT_OF_TIME: &str = "the runner's time limit ended it";

    fn new(runner: RunnerRef, path: Vec<String>, outcome: ReportedStatus) -> Self {
        Self { runner, file: None, line: None, path, outcome, detail: None, crash: None, via: None }
    }

    pub fn full_name(&self) -> String {
        self.path.join(self.runner.name_separator())
    }
}

/// A file, package or target that did not compile, import or collect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildFailure {
    pub runner: RunnerRef,
    pub file: Option<String>,
    pub detail: String,
    reach: FailureScope,
}

/// The tests that one build failure keeps from running.
#[derive(Clone, Debug, PartialEq, Eq)]
enum FailureScope {
    Files(BTreeSet<String>),
    /// The files directly in a folder.
    Package(String),
    /// One file, or every file below a folder. The empty path stands for the whole project.
    Below(String),
}

/// Everything that the runners reported during one command.
#[derive(Clone, Debug, Default)]
pub struct RunResults {
    /// The runners that started, even with zero tests. Empty when only the exit code is known.
    pub runners: Vec<RunnerRef>,
    pub tests: Vec<ReportedTest>,
    pub broken: Vec<BuildFailure>,
    /// The output as a person would have seen it.
    pub readable: String,
    /// Another worktree of the repository, whose code the tests would have imported if they had been left alone.
    other_tree: Option<String>,
    /// Suites that failed or were skipped as a whole; an empty path is the whole file.
    suites: Vec<ReportedTest>,
    /// The tests that a runner says it left out.
    filtered: Vec<ReportedTest>,
    /// Each file that a runner loaded, with the likely reason for a test that is missing from it.
    loaded: BTreeMap<String, AbsenceReason>,
}

/// The likely reason why a test has no result although its file was loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum AbsenceReason {
    Filtered,
    /// A filter left the test out, or it is a subtest that its parent never started.
    FilteredOrNotStarted,
    CompiledOut,
    /// A panic ended the process that would have run the test.
    Panic,
    Unreached,
}

impl RunResults {
    /// What the user should know about how the tests were run.
    pub fn notice(&self) -> Option<String> {
        self.other_tree.as_ref().map(|tree| {
            format!("an editable install points at another worktree, {tree}; these tests were made to import this one, but your own runs are not")
        })
    }

    fn note_runner(&mut self, runner: RunnerRef) {
        if !self.runners.contains(&runner) {
            self.runners.push(runner);
            self.runners.sort_by_key(|runner| RUNNERS.iter().position(|known| known == runner));
        }
    }
}

pub fn without_colour(text: &str) -> Cow<'_, str> {
    pattern!(r"\x1b(\[[0-9;?]*[A-Za-z]|\(B)").replace_all(text, "")
}

fn first_line(text: &str) -> Option<String> {
    without_colour(text).lines().map(str::trim).find(|line| !line.is_empty()).map(str::to_owned)
}
