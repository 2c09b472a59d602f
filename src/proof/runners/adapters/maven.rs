//! Maven, which is read through Surefire's JUnit reports.

use super::TestRunner;
use crate::base::error::Result;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::runners::{ProjectFiles, TestCommand};

/// Maven's test phase.
pub struct Maven;

impl TestRunner for Maven {
    fn name(&self) -> &'static str {
        "maven"
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::JAVA)
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        if !project.has("pom.xml") {
            return Ok(None);
        }
        let program = if project.has("mvnw") { "./mvnw" } else { "mvn" };
        Ok(Some(TestCommand::with_reports(
            format!("{program} -B test"),
            &["**/target/surefire-reports/TEST-*.xml"],
        )))
    }
}
