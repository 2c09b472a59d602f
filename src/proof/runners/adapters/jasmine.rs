//! Jasmine. The script that [`node`] preloads logs its results and selects its files.

use super::package_script::{TestScript, depends_on};
use super::{TestRunner, node};
use crate::base::error::Result;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::TestCase;
use crate::proof::runners::{ProjectFiles, ReportedTest, TestCommand};

/// The Jasmine runner.
pub struct Jasmine;

impl TestRunner for Jasmine {
    fn name(&self) -> &'static str {
        "jasmine"
    }

    fn is_a_program(&self) -> bool {
        true
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::JAVASCRIPT)
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        Ok(depends_on(&project.package()?, "jasmine").then(|| TestCommand::with_results("npx --no jasmine")))
    }

    fn reports_from(&self, script: &TestScript) -> bool {
        script.uses("jasmine", "jasmine")
    }

    fn matches_name(&self, test: &TestCase, result: &ReportedTest) -> bool {
        node::matches_title(test, result)
    }
}
