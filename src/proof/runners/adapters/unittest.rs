//! Python's own unittest. A script that each process loads logs its results.

use super::pytest::Pytest;
use super::{TestRunner, python};
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::TestCase;
use crate::proof::runners::setup::RunSetup;
use crate::proof::runners::{ProjectFiles, ReportedTest, TestCommand};

/// The unittest runner, also inside the runners that are built on it.
pub struct Unittest;

impl TestRunner for Unittest {
    fn name(&self) -> &'static str {
        "unittest"
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::PYTHON)
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        let recipes = project.recipes()?;
        let is_named = pattern!(r"-m +unittest\b").is_match(&recipes) && !recipes.contains("pytest");
        if !is_named && python::uses_pytest(project)? && !python::can_do_without_pytest(project)? {
            return Ok(None);
        }
        let (python, files) =
            (python::interpreter(project, "unittest")?, Vec::from_iter(python::test_files(project)));
        let mut command = python::module_command(project, &python, "unittest discover")?;
        // Discovery enters only the folders that are packages.
        let folder = ["tests", "test"]
            .into_iter()
            .find(|name| files.iter().any(|file| file.starts_with(&format!("{name}/"))));
        if let Some(folder) = folder {
            let top = if project.has(&format!("{folder}/__init__.py")) { " -t ." } else { "" };
            command += &format!(" -s {folder}{top}");
        }
        if files.iter().filter(|file| file.ends_with("_test.py")).count() * 2 > files.len() {
            command += " -p '*_test.py'";
        }
        Ok(Some(TestCommand::with_results(command)))
    }

    fn prepare(&self, setup: &mut RunSetup) -> Result<()> {
        python::prepare(setup)
    }

    fn select(&self, setup: &mut RunSetup, tests: &[&TestCase]) -> Result<()> {
        python::select(setup, tests)
    }

    fn name_separator(&self) -> &'static str {
        "."
    }

    fn matches_name(&self, test: &TestCase, result: &ReportedTest) -> bool {
        Pytest.matches_name(test, result)
    }
}
