//! tape and tap, which both print TAP. The script that [`node`] preloads listens to the first, and copies the output of the second.

use super::package_script::{TestScript, depends_on};
use super::{TestRunner, node, tap};
use crate::base::error::Result;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::TestCase;
use crate::proof::runners::harness::FinishedRun;
use crate::proof::runners::setup::RunSetup;
use crate::proof::runners::{ProjectFiles, ReportedTest, RunResults, TestCommand, tree};

/// The tape runner.
pub struct Tape;

impl TestRunner for Tape {
    fn name(&self) -> &'static str {
        "tape"
    }

    fn is_a_program(&self) -> bool {
        true
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::JAVASCRIPT)
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        Ok(depends_on(&project.package()?, "tape")
            .then(|| TestCommand::with_results("npx --no tape 'test/**/*.js'")))
    }

    fn reports_from(&self, script: &TestScript) -> bool {
        script.uses("tape", "tape")
    }

    fn subtest_failure_fails_parent(&self) -> bool {
        true
    }

    fn matches_name(&self, test: &TestCase, result: &ReportedTest) -> bool {
        node::matches_title(test, result)
    }
}

/// The runner that npm calls `tap`. The report format has that name here.
pub struct NodeTap;

impl TestRunner for NodeTap {
    fn name(&self) -> &'static str {
        "node-tap"
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::JAVASCRIPT)
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        Ok(depends_on(&project.package()?, "tap").then(|| TestCommand::with_results("npx --no tap")))
    }

    fn reports_from(&self, script: &TestScript) -> bool {
        script.uses("tap", "tap")
    }

    fn prepare(&self, setup: &mut RunSetup) -> Result<()> {
        setup.create_folder("tap")
    }

    fn read_logs(&self, run: &FinishedRun, results: &mut RunResults) -> Result<()> {
        for copy in tree::list(&run.home.join("tap"))? {
            let text = tree::read(&copy)?.unwrap_or_default();
            let (file, output) = text.split_once('\n').unwrap_or_default();
            tap::read_output(output, &NodeTap, run.tree.relative(file), run.tree, results);
        }
        Ok(())
    }

    fn matches_name(&self, test: &TestCase, result: &ReportedTest) -> bool {
        node::matches_title(test, result)
    }
}
