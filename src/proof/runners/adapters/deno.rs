//! `deno test`, which is read through its JUnit report.

use super::package_script::TestScript;
use super::{TestRunner, javascript_junit, node};
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::TestCase;
use crate::proof::runners::harness::FinishedRun;
use crate::proof::runners::setup::RunSetup;
use crate::proof::runners::shim::Shim;
use crate::proof::runners::{ProjectFiles, ReportedTest, RunResults, TestCommand};

/// Deno's built-in runner.
pub struct Deno;

impl TestRunner for Deno {
    fn name(&self) -> &'static str {
        "deno"
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::JAVASCRIPT)
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        let settings = project.texts(&["deno.json", "deno.jsonc"])?;
        // `deno task` starts Deno by its full path, and so past the shim. The task's own command does not.
        let task = pattern!(r#""test"\s*:\s*"(deno test[^"\\]*)""#).captures(&settings);
        let command = task.as_ref().map_or("deno test --allow-all", |task| &task[1]);
        Ok((!settings.is_empty()).then(|| TestCommand::with_results(command)))
    }

    fn reports_from(&self, script: &TestScript) -> bool {
        script.words.windows(2).any(|pair| pair == ["deno", "test"])
    }

    fn prepare(&self, setup: &mut RunSetup) -> Result<()> {
        setup.create_folder(self.name())
    }

    fn shims(&self) -> &'static [Shim] {
        const { &[Shim::program("deno", |call| javascript_junit::start(call, &["--junit-path"]))] }
    }

    fn read_logs(&self, run: &FinishedRun, results: &mut RunResults) -> Result<()> {
        javascript_junit::read(&Deno, run, results)
    }

    /// A test that a library such as `@std/testing/bdd` declares is reported under that library's file.
    fn may_omit_the_file(&self) -> bool {
        true
    }

    fn matches_name(&self, test: &TestCase, result: &ReportedTest) -> bool {
        node::matches_title(test, result)
    }
}
