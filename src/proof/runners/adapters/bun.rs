//! `bun test`, which is read through its JUnit report.

use super::package_script::{TestScript, package_manager};
use super::{TestRunner, javascript_junit, node};
use crate::base::error::Result;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::TestCase;
use crate::proof::runners::harness::FinishedRun;
use crate::proof::runners::setup::RunSetup;
use crate::proof::runners::shim::Shim;
use crate::proof::runners::{ProjectFiles, ReportedTest, RunResults, TestCommand};

/// Bun's built-in runner.
pub struct Bun;

impl TestRunner for Bun {
    fn name(&self) -> &'static str {
        "bun"
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::JAVASCRIPT)
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        Ok((package_manager(project)? == "bun").then(|| TestCommand::with_results("bun test")))
    }

    fn reports_from(&self, script: &TestScript) -> bool {
        script.words.windows(2).any(|pair| pair == ["bun", "test"])
    }

    fn prepare(&self, setup: &mut RunSetup) -> Result<()> {
        setup.create_folder(self.name())
    }

    fn shims(&self) -> &'static [Shim] {
        const {
            &[Shim::program("bun", |call| {
                javascript_junit::start(call, &["--reporter=junit", "--reporter-outfile"])
            })]
        }
    }

    fn read_logs(&self, run: &FinishedRun, results: &mut RunResults) -> Result<()> {
        javascript_junit::read(&Bun, run, results)
    }

    fn matches_name(&self, test: &TestCase, result: &ReportedTest) -> bool {
        node::matches_title(test, result)
    }
}
