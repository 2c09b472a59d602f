//! Mocha, of which only the exit code is read.

use super::TestRunner;
use super::package_script::depends_on;
use crate::base::error::Result;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::runners::{ProjectFiles, TestCommand};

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
        let is_used = depends_on(&project.package()?, "mocha");
        Ok(is_used.then(|| TestCommand::exit_code_only("npx --no mocha")))
    }

    fn is_missing(&self, output: &str) -> bool {
        output.contains(r#"Command "mocha" not found"#)
    }
}
