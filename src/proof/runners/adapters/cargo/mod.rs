//! `cargo test` and nextest. Both start libtest binaries, so they share one shim and one reader.

mod doctests;
mod modules;
mod read;
mod select;
mod shims;

use crate::base::error::Result;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::TestCase;
use crate::proof::runners::adapters::TestRunner;
use crate::proof::runners::harness::FinishedRun;
use crate::proof::runners::names::{matches_pieces, pieces, titles};
use crate::proof::runners::setup::RunSetup;
use crate::proof::runners::shim::Shim;
use crate::proof::runners::{ProjectFiles, ReportedTest, RunResults, TestCommand, names};

/// Cargo's built-in runner.
pub struct CargoTest;

impl TestRunner for CargoTest {
    fn name(&self) -> &'static str {
        "cargo"
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::RUST)
    }

    fn is_default(&self) -> bool {
        true
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        let is_workspace = project.mentions("Cargo.toml", "[workspace")?;
        Ok(Some(TestCommand::with_results(if is_workspace {
            "cargo test --workspace"
        } else {
            "cargo test"
        })))
    }

    fn prepare(&self, setup: &mut RunSetup) -> Result<()> {
        setup.create_folder("cargo")
    }

    fn shims(&self) -> &'static [Shim] {
        const { &[shims::CARGO, shims::RUNNER] }
    }

    fn select(&self, setup: &mut RunSetup, tests: &[&TestCase]) -> Result<()> {
        let (doctests, tests): (Vec<&TestCase>, Vec<_>) = tests.iter().partition(|test| test.is_doctest());
        if !doctests.is_empty() {
            setup.write_selection("cargo-doctests", &doctests::filters(&doctests))?;
        }
        if tests.is_empty() {
            return Ok(());
        }
        let lines = tests.iter().map(|test| Some(format!("{}\n", names::identifier(&test.title)?)));
        if let Some(lines) = lines.collect::<Option<String>>() {
            setup.write_selection("cargo-names", &lines)?;
        }
        setup.write_selection("cargo-tests", "")?;
        if let Some(options) = select::target_options(&setup.tree, &tests)? {
            setup.write_selection("cargo-targets", &options)?;
        }
        Ok(())
    }

    fn readable_output(&self, output: &str) -> Option<String> {
        // The warning is removed because the shim gave that option, and the user did not.
        const WARNING: &str = "warning: `--logfile` is deprecated\n";
        output.contains(WARNING).then(|| output.replace(WARNING, ""))
    }

    fn read_logs(&self, run: &FinishedRun, results: &mut RunResults) -> Result<()> {
        read::collect(run.home, run.plain_output, run.tree, results)?;
        doctests::collect(run.plain_output, run.tree, results)
    }

    fn name_separator(&self) -> &'static str {
        "::"
    }

    /// Compares only the start of the path, because rstest and test_case turn a function into a module.
    fn matches_name(&self, test: &TestCase, result: &ReportedTest) -> bool {
        result.path.len() > test.suites.len()
            && titles(test).zip(&result.path).all(|(title, name)| {
                let plain: Vec<_> =
                    pieces(title).iter().map(|piece| piece.trim_start_matches("r#")).collect();
                matches_pieces(&plain, name)
            })
    }
}

/// The nextest runner, which [`CargoTest`] prepares and reads.
pub struct Nextest;

impl TestRunner for Nextest {
    fn name(&self) -> &'static str {
        "nextest"
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::RUST)
    }

    fn is_missing(&self, output: &str) -> bool {
        output.contains("no such command: `nextest`")
    }

    fn name_separator(&self) -> &'static str {
        "::"
    }

    fn matches_name(&self, test: &TestCase, result: &ReportedTest) -> bool {
        CargoTest.matches_name(test, result)
    }
}
