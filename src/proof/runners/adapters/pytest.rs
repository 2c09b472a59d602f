//! pytest, which logs through a plug-in, or else through its own JUnit report.

use std::env;

use super::{TestKinds, TestRunner, junit, python};
use crate::base::error::{ErrorContext, Result};
use crate::base::pattern::pattern;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::TestCase;
use crate::proof::runners::harness::FinishedRun;
use crate::proof::runners::setup::RunSetup;
use crate::proof::runners::shim::Shim;
use crate::proof::runners::{ProjectFiles, ReportedTest, RunResults, TestCommand, names, tree};

/// The pytest runner.
pub struct Pytest;

impl TestRunner for Pytest {
    fn name(&self) -> &'static str {
        "pytest"
    }

    fn is_a_program(&self) -> bool {
        true
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::PYTHON)
    }

    fn kinds_of_test(&self) -> TestKinds {
        TestKinds::Both
    }

    fn is_default(&self) -> bool {
        true
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        // `-m` puts the project's folder on the import path, which a bare `pytest` does not.
        if let Some(python) = python::installed_interpreter(project, "pytest")? {
            return Ok(Some(TestCommand::with_results(python::module_command(project, &python, "pytest")?)));
        }
        // Hatch and tox keep environments of their own, in which alone pytest may be installed.
        let recipes = project.recipes()?;
        let others = [
            (project.has("hatch.toml") || recipes.contains("[tool.hatch.envs"), "hatch", "hatch test"),
            (
                project.has("tox.toml") || pattern!(r"\[(tool\.tox|testenv)").is_match(&recipes),
                "tox",
                "tox -e py",
            ),
            (true, "pytest", "pytest"),
        ];
        let working = others
            .iter()
            .find(|(is_used, program, _)| *is_used && (project.works)(&format!("{program} --version")));
        Ok(Some(TestCommand::with_results(match working {
            Some((.., command)) => (*command).to_owned(),
            None => format!("{} -m pytest", python::interpreter(project, "pytest")?),
        })))
    }

    fn is_missing(&self, output: &str) -> bool {
        pattern!(r"python[\d.]*: No module named").is_match(output)
    }

    fn shims(&self) -> &'static [Shim] {
        python::SHIMS
    }

    fn prepare(&self, setup: &mut RunSetup) -> Result<()> {
        let package = "python/cadence_pytest-0.dist-info";
        setup.write(
            &format!("{package}/METADATA"),
            "Metadata-Version: 2.1\nName: cadence-pytest\nVersion: 0\n",
        )?;
        setup.write(&format!("{package}/entry_points.txt"), "[pytest11]\ncadence = cadence_pytest\n")?;

        // A JUnit report covers a pytest that does not load the plug-in. pytest writes only one such
        // report, so none is requested if the user asks for their own.
        if !asks_for_junit(setup)? {
            let ours = format!("'--junitxml={}/pytest-${{CADENCE_RUN}}.xml'", setup.home_text());
            let outer_harness = pattern!(r"'--junitxml=[^']*cadence-run-[^']*'");
            let theirs = env::var("PYTEST_ADDOPTS").ok();
            let theirs = theirs.map(|options| outer_harness.replace_all(&options, "").as_ref().into());
            setup.set_options("PYTEST_ADDOPTS", &ours, theirs);
        }
        Ok(())
    }

    fn read_logs(&self, run: &FinishedRun, results: &mut RunResults) -> Result<()> {
        let Some(xml) = tree::read(&run.home.join(format!("pytest-{}.xml", run.id)))? else { return Ok(()) };
        junit::read(&xml, &Pytest, run.tree, results).doing(|| "cannot read pytest's report")
    }

    fn name_separator(&self) -> &'static str {
        "::"
    }

    fn matches_name(&self, test: &TestCase, result: &ReportedTest) -> bool {
        let Some((name, classes)) = result.path.split_last() else { return false };
        let function = name.split('[').next().unwrap_or(name).to_owned();
        classes.len() == test.suites.len() && names::encloses(&[classes, &[function]].concat(), test)
    }

    fn keeps_names_in_junit(&self) -> bool {
        true
    }
}

/// Whether the command, or a settings file that it may read, asks for a JUnit report.
fn asks_for_junit(setup: &RunSetup) -> Result<bool> {
    let mentions = |text: &str| pattern!("junit-?xml").is_match(text);
    let task_files = ecosystem::TASK_RUNNERS.iter().flat_map(|each| each.files);
    let names =
        ecosystem::PYTHON.runner_settings.iter().chain(ecosystem::PYTHON.build_files).chain(task_files);
    // Python code can mention the report without asking for one.
    let names: Vec<_> = names.filter(|name| !ecosystem::is_source(name)).collect();
    // The command may change into a folder that has settings of its own.
    for folder in tree::list(&setup.tree.root)?.iter().chain([&setup.tree.root]) {
        for file in names.iter().map(|name| folder.join(name)).filter(|file| file.is_file()) {
            if tree::read(&file)?.is_some_and(|text| mentions(&text)) {
                return Ok(true);
            }
        }
    }
    Ok(mentions(&setup.command))
}
