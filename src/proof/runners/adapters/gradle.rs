//! Gradle, which is read through its JUnit reports.

use super::TestRunner;
use crate::base::error::Result;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::runners::{ProjectFiles, TestCommand};

/// Gradle's test task.
pub struct Gradle;

impl TestRunner for Gradle {
    fn name(&self) -> &'static str {
        "gradle"
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::JAVA)
    }

    fn is_default(&self) -> bool {
        true
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        let program = if project.has("gradlew") { "./gradlew" } else { "gradle" };
        // Without `cleanTest` and the flag, Gradle skips tests that are up to date and writes no new report.
        let command = format!("{program} cleanTest test --no-build-cache");
        Ok(Some(TestCommand::with_reports(command, &["**/build/test-results/test/*.xml"])))
    }
}
