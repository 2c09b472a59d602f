//! Gradle, which is read through its JUnit reports.

use super::TestRunner;
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::TestCase;
use crate::proof::runners::setup::RunSetup;
use crate::proof::runners::{ProjectFiles, TestCommand, names};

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

    /// Gradle reads no variable that could carry a filter, so its command is given a script that sets one.
    fn select(&self, setup: &mut RunSetup, tests: &[&TestCase]) -> Result<()> {
        let filter = |test: &&TestCase| {
            let pattern = match names::method(test) {
                // A subclass may be what runs the test.
                Some(method) => format!("*.{method}*"),
                None => format!("*{}*", names::identifier(test.suites.first()?)?),
            };
            Some(format!("it.filter.includeTestsMatching('{pattern}'); "))
        };
        let Some(filters) = tests.iter().map(filter).collect::<Option<String>>() else { return Ok(()) };
        let script = format!(
            "allprojects {{ tasks.withType(Test) {{ {filters}it.filter.failOnNoMatchingTests = false }} }}\n"
        );
        setup.write_selection("init.gradle", &script)?;
        let option = format!(" --init-script '{}/only/init.gradle' ", setup.home_text());
        let starts_gradle = pattern!(r"((?:^|[;&|(]\s*)(?:\S*/)?gradlew?) ");
        setup.command = starts_gradle
            .replace_all(&setup.command, |found: &regex::Captures| found[1].to_owned() + &option)
            .into_owned();
        Ok(())
    }
}
