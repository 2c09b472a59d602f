//! `bun test`, of which only the exit code is read.

use super::TestRunner;
use super::package_script::package_manager;
use crate::base::error::Result;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::runners::{ProjectFiles, TestCommand};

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
        Ok((package_manager(project)? == "bun").then(|| TestCommand::exit_code_only("bun test")))
    }
}
