//! PHPUnit and Pest, which are read through the JUnit report that the proposed command writes.

use super::TestRunner;
use crate::base::error::Result;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::runners::{ProjectFiles, TestCommand};

/// The PHPUnit runner, and Pest, which is built on it.
pub struct PhpUnit;

impl TestRunner for PhpUnit {
    fn name(&self) -> &'static str {
        "phpunit"
    }

    fn is_a_program(&self) -> bool {
        true
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::PHP)
    }

    fn is_default(&self) -> bool {
        true
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        let program = if project.mentions("composer.json", "pestphp/pest")? { "pest" } else { "phpunit" };
        let is_configured = project
            .files
            .iter()
            .any(|file| file.starts_with("phpunit.") && ecosystem::PHP.is_marked_by(file));
        let folder = if is_configured { "" } else { " tests" };
        // `vendor` is ignored already, so the report does not show up as a change.
        let command = format!("vendor/bin/{program} --log-junit vendor/.junit.xml{folder}");
        Ok(Some(TestCommand::with_reports(command, &["vendor/.junit.xml"])))
    }
}
