//! `dotnet test`, of which only the exit code is read.

use super::TestRunner;
use crate::base::error::Result;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::runners::{ProjectFiles, TestCommand};

/// The .NET SDK's runner.
pub struct DotnetTest;

impl TestRunner for DotnetTest {
    fn name(&self) -> &'static str {
        "dotnet"
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::DOTNET)
    }

    fn is_default(&self) -> bool {
        true
    }

    fn detect(&self, _: &ProjectFiles) -> Result<Option<TestCommand>> {
        Ok(Some(TestCommand::exit_code_only("dotnet test")))
    }
}
