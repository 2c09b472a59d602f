//! Vitest. The script that [`node`] preloads logs its results and selects its files.

use super::package_script::{TestScript, depends_on};
use super::{TestRunner, node};
use crate::base::error::Result;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::TestCase;
use crate::proof::runners::{ProjectFiles, ReportedTest, TestCommand};

/// The Vitest runner.
pub struct Vitest;

impl TestRunner for Vitest {
    fn name(&self) -> &'static str {
        "vitest"
    }

    fn is_a_program(&self) -> bool {
        true
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::JAVASCRIPT)
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        let is_used = depends_on(&project.package()?, "vitest");
        Ok(is_used.then(|| TestCommand::with_results("npx --no vitest run")))
    }

    fn reports_from(&self, script: &TestScript) -> bool {
        script.uses("vitest", "vitest")
    }

    fn matches_name(&self, test: &TestCase, result: &ReportedTest) -> bool {
        node::matches_title(test, result)
    }
}
