//! What Python's runners share: the scripts that each process loads, and how the project's interpreter is started.

use std::env;

use crate::base::error::{ErrorContext, Result};
use crate::base::pattern::pattern;
use crate::model::ecosystem;
use crate::proof::link::TestCase;
use crate::proof::runners::setup::{RunSetup, users_paths};
use crate::proof::runners::shim::{Shim, ShimCall};
use crate::proof::runners::{ProjectFiles, names};

const SCRIPTS: &[(&str, &str)] = &[
    ("sitecustomize.py", include_str!("../../../../hooks/runners/python/sitecustomize.py")),
    ("cadence_log.py", include_str!("../../../../hooks/runners/python/cadence_log.py")),
    ("cadence_imports.py", include_str!("../../../../hooks/runners/python/cadence_imports.py")),
    ("cadence_pip.py", include_str!("../../../../hooks/runners/python/cadence_pip.py")),
    ("cadence_unittest.py", include_str!("../../../../hooks/runners/python/cadence_unittest.py")),
    ("cadence_behave.py", include_str!("../../../../hooks/runners/python/cadence_behave.py")),
    ("cadence_pytest.py", include_str!("../../../../hooks/runners/python/cadence_pytest.py")),
];

pub fn prepare(setup: &mut RunSetup) -> Result<()> {
    for (name, script) in SCRIPTS {
        setup.write(&format!("python/{name}"), script)?;
    }
    let scripts = setup.home().join("python");
    setup.set("PYTHONPATH", python_path(scripts.clone())?);
    setup.set("CADENCE_PYTHON", scripts);
    setup.set("CADENCE_RUN_FOLDER", setup.tree.root.clone());
    setup.command = keeping_python_path(&setup.command);

    // tox drops every variable that it is not told to pass on. Its two file formats name that setting differently.
    let ours = ["testenv", "env_run_base", "tool.tox.env_run_base"]
        .map(|section| format!("{section}.pass_env+=CADENCE_*,PYTHONPATH,PYTEST_ADDOPTS"));
    let overrides = env::var("TOX_OVERRIDE").into_iter().chain(ours);
    setup.set("TOX_OVERRIDE", Vec::from_iter(overrides).join(";"));
    Ok(())
}

pub const SHIMS: &[Shim] = &[
    Shim::program("pytest", start_python),
    Shim::program("python", start_python),
    Shim::program("python3", start_python),
];

/// Restores the scripts that Python loads, if the test command has replaced `PYTHONPATH`.
fn start_python(mut call: ShimCall) -> Result<i32> {
    let scripts = call.home.join("python");
    if !env::split_paths(&env::var_os("PYTHONPATH").unwrap_or_default()).any(|folder| folder == scripts) {
        call.real.set("PYTHONPATH", python_path(scripts)?);
    }
    call.real.hand_over()
}

fn python_path(scripts: std::path::PathBuf) -> Result<std::ffi::OsString> {
    env::join_paths([scripts].into_iter().chain(users_paths("PYTHONPATH")))
        .doing(|| "cannot extend PYTHONPATH")
}

/// Extends each assignment to `PYTHONPATH`, which would otherwise drop the scripts.
fn keeping_python_path(command: &str) -> String {
    let assignment = pattern!(r"(^|[;&|(\n])\s*((export|env|\w+=\S*)\s+)*PYTHONPATH=");
    assignment.replace_all(command, "${0}$${CADENCE_PYTHON}:").into_owned()
}

pub fn select(setup: &RunSetup, tests: &[&TestCase]) -> Result<()> {
    let key = |test: &&TestCase| {
        let name = if test.is_doctest() {
            format!(".{}", test.title)
        } else {
            names::identifier(&test.title)?.to_owned()
        };
        Some((setup.tree.absolute(&test.file), name))
    };
    let Some(keys) = tests.iter().map(key).collect::<Option<Vec<_>>>() else { return Ok(()) };
    setup.write_selection("python.json", &serde_json::json!(keys).to_string())
}

/// A shell command that passes if `python` can import `module`, and that runs none of its code.
pub fn can_import(python: &str, module: &str) -> String {
    format!("{python} -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec(\"{module}\"))'")
}

/// The words that start the project's Python, if one here has `module`.
pub fn installed_interpreter(project: &ProjectFiles, module: &str) -> Result<Option<String>> {
    // `run` would make a new, empty environment where the manager has none yet.
    let has_environment = |manager: &&str| {
        (project.works)(&match *manager {
            "poetry" => "poetry env info --path".to_owned(),
            "pipenv" => "pipenv --venv".to_owned(),
            "pdm" => "command -v pdm && { test -d .venv || test -f .pdm-python; }".to_owned(),
            _ => format!("command -v {manager} && test -d \"${{UV_PROJECT_ENVIRONMENT:-.venv}}\""),
        })
    };
    if let Some(manager) = manager(project)?.filter(has_environment) {
        return Ok(Some(format!("{manager} run python")));
    }
    let candidates = [".venv/bin/python", "venv/bin/python", "python3", "python"];
    Ok(candidates.into_iter().find(|python| (project.works)(&can_import(python, module))).map(str::to_owned))
}

/// The words that start the project's Python, or that would once its dependencies are installed.
pub fn interpreter(project: &ProjectFiles, module: &str) -> Result<String> {
    let intended = manager(project)?.map_or("python3".to_owned(), |manager| format!("{manager} run python"));
    Ok(installed_interpreter(project, module)?.unwrap_or(intended))
}

fn manager(project: &ProjectFiles) -> Result<Option<&'static str>> {
    let locked = ecosystem::PYTHON.lock_files.iter().find(|(lock, _)| project.has(lock));
    let declared = project.mentions("pyproject.toml", "[tool.poetry")?.then_some("poetry");
    Ok(locked.map(|(_, manager)| *manager).or(declared))
}

/// Returns the command that runs a module of Python. Extensions that are built in place are built again first, since
/// the tests would otherwise run the same binary with the change and without it.
pub fn module_command(project: &ProjectFiles, python: &str, module: &str) -> Result<String> {
    let finds_a_binary = "git ls-files --others -- '*.so' | grep -qvE '^build/|site-packages/'";
    let builds = project.mentions("setup.py", "ext_modules")?
        && (project.works)(finds_a_binary)
        && (project.works)(&can_import(python, "setuptools"));
    let build = if builds { format!("{python} setup.py -q build_ext --inplace && ") } else { String::new() };
    Ok(format!("{build}{python} -m {module}"))
}

/// The project's files that hold its tests.
pub fn test_files<'a>(project: &'a ProjectFiles) -> impl Iterator<Item = &'a String> {
    project.files.iter().filter(|file| pattern!(r"(^|/)(test[^/]*|[^/]*_test)\.py$").is_match(file))
}

/// Whether the project's settings, dependencies or tests call for pytest.
pub fn uses_pytest(project: &ProjectFiles) -> Result<bool> {
    const MOST_READ: usize = 50;
    let settings = ["conftest.py", "pytest.ini", "pytest.toml"];
    if project.files.iter().any(|file| settings.iter().any(|name| file.ends_with(name))) {
        return Ok(true);
    }
    let declared =
        project.texts(&["setup.py", "setup.cfg", "Pipfile", "*requirements*.txt", "requirements/*"])?;
    // A link may speak of pytest too, and so may a linter's settings, as in `flake8-pytest-style`.
    let declared = project.recipes()? + &declared;
    let declared = pattern!(r"https?://\S+").replace_all(&declared, "");
    if pattern!(r#"(?m)^[^#\n]*(^|[\s"'\[.:/])py\.?test\b"#).is_match(&declared) {
        return Ok(true);
    }
    let mut has_cases = false;
    for file in test_files(project).take(MOST_READ) {
        let text = (project.read)(file)?.unwrap_or_default();
        if pattern!(r"(?m)^(import pytest|from pytest\b)").is_match(&text) {
            return Ok(true);
        }
        has_cases |= text.contains("TestCase");
    }
    Ok(!has_cases)
}

/// Whether pytest is nowhere to be had, and the project's test folder holds only what unittest runs as well.
pub fn can_do_without_pytest(project: &ProjectFiles) -> Result<bool> {
    let is_in_the_suite = |file: &&String| pattern!(r"^tests?/").is_match(file);
    let suite = Vec::from_iter(test_files(project).filter(is_in_the_suite));
    let has_fixtures = project.has("conftest.py")
        || project.files.iter().filter(is_in_the_suite).any(|file| file.ends_with("conftest.py"));
    if suite.is_empty() || has_fixtures {
        return Ok(false);
    }
    for file in suite {
        let text = (project.read)(file)?.unwrap_or_default();
        if !text.contains("TestCase")
            || pattern!(r"(?m)pytest|^(async )?def test|^class Test\w*(\(object\))?:").is_match(&text)
        {
            return Ok(false);
        }
    }
    let has_a_manager =
        ["pytest", "tox", "hatch"].iter().any(|name| (project.works)(&format!("command -v {name}")));
    Ok(!has_a_manager && installed_interpreter(project, "pytest")?.is_none())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_an_assignment_to_the_python_path_is_extended() {
        assert_eq!(
            super::keeping_python_path("grep PYTHONPATH= f && A=1 PYTHONPATH=src t"),
            "grep PYTHONPATH= f && A=1 PYTHONPATH=${CADENCE_PYTHON}:src t"
        );
    }
}
