//! Jest. The script that [`node`] preloads logs its results and selects its files.

use super::package_script::{TestScript, depends_on};
use super::{TestRunner, node};
use crate::base::error::Result;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::TestCase;
use crate::proof::runners::{ProjectFiles, ReportedTest, TestCommand};

/// The Jest runner, also as part of react-scripts.
pub struct Jest;

impl TestRunner for Jest {
    fn name(&self) -> &'static str {
        "jest"
    }

    fn is_a_program(&self) -> bool {
        true
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::JAVASCRIPT)
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        let is_used = depends_on(&project.package()?, "jest");
        Ok(is_used.then(|| TestCommand::with_results("npx --no jest")))
    }

    fn reports_from(&self, script: &TestScript) -> bool {
        script.uses("jest", "jest") || script.words.contains(&"react-scripts")
    }

    fn matches_name(&self, test: &TestCase, result: &ReportedTest) -> bool {
        node::matches_title(test, result)
    }
}
