//! Finds the changed files that decide which tests run, and how their results are reported.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::base::error::Result;
use crate::base::files;
use crate::base::pattern::pattern;
use crate::model::config::Config;
use crate::model::ecosystem;
use crate::proof::command_files;
use crate::proof::sources::Sources;
use crate::proof::work::Work;
use crate::storage::git::FileChange;

/// The first changed file that could keep a test from running while the test's own file is unchanged.
pub fn steering<'w>(work: &'w Work) -> Option<&'w str> {
    let named = work.snapshot.project.config.verification.command().map(files_named).unwrap_or_default();
    work.paths().find(|path| named.iter().any(|file| file == path) || ecosystem::can_exclude_tests(path))
}

/// The scripts that a command runs, and the settings files that it passes to a program.
fn files_named(command: &str) -> Vec<String> {
    [command_files::programs_named(command), command_files::settings_named(command)].concat()
}

/// Whether `command` starts the task runner that reads `path`, at the top or in a folder that it names.
fn uses_task_file(command: &str, path: &str) -> bool {
    let words = command_files::paths_named(command);
    let is_named = |name: &str| words.iter().any(|word| word.trim_end_matches('/') == name);
    ecosystem::task_runner_of(path).is_some_and(is_named)
        && path.rsplit_once('/').is_none_or(|(folder, _)| is_named(folder))
}

/// Whether a changed file is a script or a task file that the test command names.
pub fn is_named_by_the_command(config: &Config, path: &str) -> bool {
    config.verification.command().is_some_and(|command| {
        files_named(command).iter().any(|file| file == path) || uses_task_file(command, path)
    })
}

/// Whether a change alters the settings of a runner. The rest of a manifest is about something else.
pub fn changes_settings(work: &Work, change: &FileChange) -> Result<bool> {
    if !ecosystem::can_exclude_tests(&change.path) {
        return Ok(false);
    }
    // Even an empty file of settings takes the place of those in a manifest.
    let comes_or_goes = change.old.is_none() || change.new.is_none();
    if comes_or_goes && ecosystem::is_runner_setting(&change.path) && !change.path.ends_with("conftest.py") {
        return Ok(true);
    }
    Ok(settings_in(&change.path, &work.text_of(change.old)?)
        != settings_in(&change.path, &work.text_of(change.new)?))
}

/// Returns the part of a file that sets up a test runner, as lines without their comments and indentation.
pub fn settings_in(path: &str, text: &str) -> Vec<String> {
    let is_content = |line: &&str| !line.is_empty() && !pattern!(r"^(#[^\[]|#$|//|;)").is_match(line);
    let lines = text.lines().map(str::trim).filter(is_content);
    match path.rsplit('/').next().unwrap_or_default() {
        "package.json" => package_settings(text),
        "pyproject.toml" | "setup.cfg" | "tox.ini" | "Cargo.toml" | "config.toml" => {
            let (mut is_inside, mut kept) = (false, Vec::new());
            for line in lines {
                if pattern!(r#"^\[[\w.:"' \[\]-]+\]$"#).is_match(line) {
                    is_inside = pattern!(r"pytest|^\[(profile\.test|testenv)\]").is_match(line);
                } else if is_inside
                    || pattern!(r"^(harness|test|autotests)\s*=\s*false|^runner\s*=").is_match(line)
                {
                    kept.push(line.to_owned());
                }
            }
            kept
        }
        // Most changes to it add a fixture, which only the tests that ask for it meet.
        "conftest.py" => {
            let for_every_test = pattern!(
                r"(?m)^(?:@.*autouse\s*=\s*True.*\n)+.*\n(?:[ \t].*\n|\r?\n)*|^(?:def pytest_|pytest_plugins|collect_ignore).*\n(?:[ \t)\]].*\n|\r?\n)*"
            );
            let text = format!("{text}\n");
            let blocks = for_every_test.find_iter(&text).flat_map(|block| block.as_str().lines());
            blocks.map(str::trim).filter(is_content).map(str::to_owned).collect()
        }
        _ if ecosystem::is_runner_setting(path) => lines.map(str::to_owned).collect(),
        name if name.starts_with("vite.") => {
            lines.skip_while(|line| !line.starts_with("test:")).map(str::to_owned).collect()
        }
        _ => Vec::new(),
    }
}

/// A manifest that is not valid JSON has none, because the package manager reports that better than we could.
fn package_settings(package: &str) -> Vec<String> {
    let package: Value = files::from_json(package).unwrap_or_default();
    let only_lints =
        |script: &Value| script.as_str().unwrap_or_default().split("&&").all(ecosystem::is_a_linter);
    let scripts = package["scripts"].as_object().into_iter().flatten();
    let scripts = scripts.filter(|(name, script)| name.contains("test") && !only_lints(script));
    let runners = package.as_object().into_iter().flatten();
    let runners =
        runners.filter(|(name, _)| ["jest", "mocha", "ava", "tap", "vitest"].contains(&name.as_str()));
    scripts.chain(runners).map(|(name, value)| format!("{name}: {value}")).collect()
}

/// Returns the modules that the test command or a runner's settings load, each by its name without folder or extension.
pub fn plug_ins(config: &Config, sources: &Sources) -> Result<BTreeSet<String>> {
    let mut texts = Vec::from_iter(config.verification.command().map(str::to_owned));
    for path in sources.files().filter(|path| ecosystem::can_exclude_tests(path)) {
        texts.push(settings_in(path, &sources.read(path)?.unwrap_or_default()).join("\n"));
    }
    let loads = pattern!(
        r#"(?i)(?:[\s"'](?:-p|-r|--require|--import|--test-reporter)[= ]|PYTEST_PLUGINS=)([\w./-]+)|(?:setup\w*|reporters|pytest_plugins|testEnvironment|testRunner|"require")["']?\s*[:=]\s*(\[[^\]]*|["'][^"']*)"#
    );
    let lists = texts
        .iter()
        .flat_map(|text| loads.captures_iter(text))
        .filter_map(|found| found.get(1).or(found.get(2)));
    let paths =
        lists.flat_map(|list| pattern!(r"[\w./-]+").find_iter(list.as_str())).map(|path| path.as_str());
    let names = paths.filter_map(|path| match path.rsplit('/').next()? {
        name if ecosystem::is_source(name) => name.rsplit_once('.').map(|(stem, _)| stem),
        // Python names a module with dots.
        name if !path.contains('/') => name.rsplit('.').next(),
        name => Some(name),
    });
    Ok(names.filter(|name| *name != "index").map(str::to_owned).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_part_of_a_file_that_sets_up_the_runner_counts() {
        let toml = "[project]\nversion = '2'\n[tool.pytest.ini_options]\n# why\naddopts = '-p calm'\n[tool.ruff]\nx = 1\n";
        assert_eq!(settings_in("a/pyproject.toml", toml), ["addopts = '-p calm'"]);
        let package = r#"{"version": "2", "scripts": {"lint": "x", "test:types": "tsc --noEmit", "test": "jest"}, "jest": {"bail": 1}}"#;
        assert_eq!(settings_in("package.json", package), [r#"test: "jest""#, r#"jest: {"bail":1}"#]);
        let conftest =
            "@pytest.fixture\ndef a():\n    return 1\n\n@pytest.fixture(autouse=True)\ndef b():\n    patch()";
        assert_eq!(
            settings_in("conftest.py", conftest),
            ["@pytest.fixture(autouse=True)", "def b():", "patch()"]
        );
        assert_eq!(
            settings_in("Cargo.toml", "[package]\nname = 'a'\n[[test]]\nharness = false\n"),
            ["harness = false"]
        );
    }
}
