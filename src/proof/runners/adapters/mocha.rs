//! Mocha. The script that [`node`] preloads logs its results and selects its files.

use super::package_script::{TestScript, depends_on};
use super::{TestRunner, node};
use crate::base::error::Result;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::TestCase;
use crate::proof::runners::{ProjectFiles, ReportedTest, TestCommand};

/// The Mocha runner.
pub struct Mocha;

impl TestRunner for Mocha {
    fn name(&self) -> &'static str {
        "mocha"
    }

    fn is_a_program(&self) -> bool {
        true
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::JAVASCRIPT)
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        Ok(depends_on(&project.package()?, "mocha").then(|| TestCommand::with_results("npx --no mocha")))
    }

    fn reports_from(&self, script: &TestScript) -> bool {
        script.uses("mocha", "mocha")
    }

    fn matches_name(&self, test: &TestCase, result: &ReportedTest) -> bool {
        node::matches_title(test, result)
    }
}
