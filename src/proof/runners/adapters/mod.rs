//! The test runners: the [`TestRunner`] trait, and the table of its implementations.

mod ava;
mod bun;
mod cargo;
mod ctest;
mod deno;
mod django;
mod dotnet;
mod go;
mod gradle;
mod jasmine;
mod javascript_junit;
mod jest;
mod junit;
mod maven;
mod minitest;
mod mocha;
mod node;
pub mod package_script;
mod phpunit;
mod playwright;
mod pytest;
pub mod python;
mod rspec;
pub mod scenarios;
mod tap;
mod tape;
mod unittest;
mod vitest;

use std::fmt;

use super::names;
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::TestCase;
use crate::proof::runners::adapters::package_script::TestScript;
use crate::proof::runners::harness::FinishedRun;
use crate::proof::runners::setup::RunSetup;
use crate::proof::runners::shim::Shim;
use crate::proof::runners::tree::RunFolder;
use crate::proof::runners::{ProjectFiles, ReportedTest, RunResults, TestCommand};

/// Every test runner and report format. Detection asks them in this order, their logs are read in
/// this order, and a record lists them in this order.
pub static RUNNERS: &[RunnerRef] = &[
    &package_script::PackageScript,
    &node::NodeTest,
    &vitest::Vitest,
    &jest::Jest,
    &mocha::Mocha,
    &jasmine::Jasmine,
    &ava::Ava,
    &tape::Tape,
    &tape::NodeTap,
    &playwright::Playwright,
    &scenarios::Cucumber,
    &bun::Bun,
    &deno::Deno,
    &django::Django,
    &scenarios::Behave,
    &unittest::Unittest,
    &pytest::Pytest,
    &go::GoTest,
    &cargo::CargoTest,
    &cargo::Nextest,
    &phpunit::PhpUnit,
    &rspec::RSpec,
    &minitest::Minitest,
    &maven::Maven,
    &gradle::Gradle,
    &dotnet::DotnetTest,
    &ctest::Ctest,
    &junit::Junit,
    &tap::Tap,
];

/// A row of [`RUNNERS`].
pub type RunnerRef = &'static dyn TestRunner;

/// The kinds of test that a runner runs.
#[derive(PartialEq)]
pub enum TestKinds {
    Code,
    /// The scenarios of Gherkin files.
    Scenarios,
    Both,
}

/// A program that runs tests, or a format in which any program can report them.
///
/// A runner that implements only detection is known by its exit code, or by the report files that
/// its command writes.
pub trait TestRunner: Sync {
    /// The name that records store, and that the runner's script writes in its events.
    fn name(&self) -> &'static str;

    /// The ecosystem whose tests it runs; `None` for a report format, which can hold any test.
    fn ecosystem(&self) -> Option<&'static Ecosystem>;

    /// Whether a program of the runner's name does nothing but run tests, as `pytest` does and `go` does not.
    /// A transcript that starts it has then run tests.
    fn is_a_program(&self) -> bool {
        false
    }

    fn kinds_of_test(&self) -> TestKinds {
        TestKinds::Code
    }

    /// The command for `init` to propose, if the project uses this runner.
    fn detect(&self, _project: &ProjectFiles) -> Result<Option<TestCommand>> {
        Ok(None)
    }

    /// Whether this is the runner to propose when the project uses no other of its ecosystem.
    fn is_default(&self) -> bool {
        false
    }

    /// Whether a package's test script gives per-test results through this runner.
    fn reports_from(&self, _script: &TestScript) -> bool {
        false
    }

    /// Whether a command's output says that this runner is not installed.
    fn is_missing(&self, _output: &str) -> bool {
        false
    }

    /// Writes the scripts and sets the variables that make the runner log each result. This happens
    /// before every run, because any command can start any runner.
    fn prepare(&self, _setup: &mut RunSetup) -> Result<()> {
        Ok(())
    }

    /// The programs whose calls must be adjusted for that. A program can have one shim.
    fn shims(&self) -> &'static [Shim] {
        &[]
    }

    /// Tells the runner's scripts to run only `tests`, which are all of its ecosystem. Running more
    /// than these is always safe.
    fn select(&self, _setup: &mut RunSetup, _tests: &[&TestCase]) -> Result<()> {
        Ok(())
    }

    /// The output as a person would have seen it, if the runner can print a machine format.
    fn readable_output(&self, _output: &str) -> Option<String> {
        None
    }

    /// Adds the results from the runner's own logs. The JSON events of every runner have been read
    /// already, so a runner that writes those needs nothing here.
    fn read_logs(&self, _run: &FinishedRun, _results: &mut RunResults) -> Result<()> {
        Ok(())
    }

    /// Reads a file of `verification.testReports`, or returns false if it is in another format.
    fn read_report(&self, _text: &str, _tree: &RunFolder, _results: &mut RunResults) -> Result<bool> {
        Ok(false)
    }

    /// The text between a suite and a test in a full name.
    fn name_separator(&self) -> &'static str {
        " > "
    }

    /// Whether `result` has the name that this runner would give `test`.
    fn matches_name(&self, test: &TestCase, result: &ReportedTest) -> bool {
        names::matches_report_name(test, result)
    }

    /// Whether [`Self::matches_name`] also applies to a JUnit report of this runner's tests.
    fn keeps_names_in_junit(&self) -> bool {
        false
    }

    /// Whether a result may lack its file, and must then be told by its name alone.
    fn may_omit_the_file(&self) -> bool {
        false
    }

    /// Whether a result that names no test of its file is that of a program which runs them all.
    fn reports_whole_programs(&self) -> bool {
        false
    }

    /// Whether a test is failed by a failed subtest, even if the runner reports it as passed.
    fn subtest_failure_fails_parent(&self) -> bool {
        false
    }

    /// Whether a test with no result counts as failed when the suite around it failed.
    fn suite_failure_fails_tests(&self) -> bool {
        true
    }
}

impl dyn TestRunner {
    /// Whether this is a report format, and not a program.
    pub fn is_report_format(&self) -> bool {
        self.ecosystem().is_none()
    }

    /// Whether `test` could be one of this runner's. Any runner may run a test of unknown language.
    pub fn can_run(&self, test: &TestCase) -> bool {
        if test.is_scenario() {
            return self.is_report_format() || self.kinds_of_test() != TestKinds::Code;
        }
        self.kinds_of_test() != TestKinds::Scenarios
            && self.ecosystem().zip(ecosystem::of(&test.file)).is_none_or(|(own, its)| own.name == its.name)
    }
}

impl PartialEq for dyn TestRunner {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for dyn TestRunner {}

impl fmt::Debug for dyn TestRunner {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The runner that is stored and logged under `name`.
pub fn runner_named(name: &str) -> Option<RunnerRef> {
    RUNNERS.iter().copied().find(|runner| runner.name() == name)
}

/// Whether `program` is a test runner.
pub fn is_runner(program: &str) -> bool {
    RUNNERS.iter().any(|runner| runner.is_a_program() && runner.name() == program)
}

/// Whether a command's output says that its test runner is not installed.
pub fn is_runner_missing(output: &str) -> bool {
    // A package manager or `make` hides the shell's exit code for that, but passes its words on.
    pattern!(r"(?m)^(\S*sh|make|\S*env): .*(not found|No such file or directory)\r?$").is_match(output)
        || RUNNERS.iter().any(|runner| runner.is_missing(output))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runner_has_a_name_of_its_own() {
        let names: std::collections::BTreeSet<_> = RUNNERS.iter().map(|runner| runner.name()).collect();
        assert_eq!(names.len(), RUNNERS.len());
        let shims = || RUNNERS.iter().flat_map(|runner| runner.shims()).map(|shim| shim.name);
        assert_eq!(shims().collect::<std::collections::BTreeSet<_>>().len(), shims().count());
    }

    #[test]
    fn each_ecosystem_that_can_be_detected_has_one_default_runner_with_a_command() {
        let project = ProjectFiles { files: &[], read: &|_| Ok(None), works: &|_| false };
        for &each in
            ecosystem::ECOSYSTEMS.iter().filter(|each| !each.test_globs.is_empty() && **each != &ecosystem::C)
        {
            let defaults =
                RUNNERS.iter().filter(|runner| runner.is_default() && runner.ecosystem() == Some(each));
            let commands = defaults.filter_map(|runner| runner.detect(&project).unwrap());
            assert_eq!(commands.count(), 1, "{}", each.name);
        }
    }

    #[test]
    fn a_missing_runner_is_told_from_a_failing_test() {
        for output in [
            "/usr/bin/python3.12: No module named pytest",
            "npm error npx canceled due to missing packages",
            "error: no such command: `nextest`",
            "Command \"vitest\" not found",
            "Command \"jest\" not found",
            "sh: 1: mocha: not found",
            "make: ava: No such file or directory",
            "Could not find gem 'rspec' in locally installed gems.",
        ] {
            assert!(is_runner_missing(output), "{output}");
        }
        assert!(!is_runner_missing("ModuleNotFoundError: No module named 'shop'"));
    }
}
