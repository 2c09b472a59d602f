//! Maven, which is read through Surefire's JUnit reports.

use super::TestRunner;
use crate::base::error::Result;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::TestCase;
use crate::proof::runners::setup::RunSetup;
use crate::proof::runners::{ProjectFiles, TestCommand, names};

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

    /// The filter goes into Java's own options, which the wrapper script obeys too, and a user's `-Dtest` overrides.
    fn select(&self, setup: &mut RunSetup, tests: &[&TestCase]) -> Result<()> {
        let filter = |test: &&TestCase| {
            let class = names::identifier(test.suites.first()?)?;
            Some(match (names::method(test), test.suites.len()) {
                (Some(method), 1) => format!("{class}#{method}*"),
                _ => format!("{class}*"),
            })
        };
        let Some(filters) = tests.iter().map(filter).collect::<Option<Vec<_>>>() else { return Ok(()) };
        // A module may hold none of the tests, and a style check would refuse a copy that was altered.
        let others = "-Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false -Dcheckstyle.skip=true -Dspotless.check.skip=true";
        setup.set_options(
            "MAVEN_OPTS",
            &format!("-Dtest={} {others}", filters.join(",")),
            std::env::var_os("MAVEN_OPTS"),
        );
        Ok(())
    }
}
