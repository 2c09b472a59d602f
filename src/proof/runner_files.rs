//! Finds the changed files that decide which tests the test command runs.

use serde_json::Value;

use crate::base::error::Result;
use crate::base::files;
use crate::model::ecosystem;
use crate::proof::command_files;
use crate::proof::work::Work;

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

/// Describes changes to the files that decide what the test command runs. Manifests are left out, apart
/// from the test scripts of `package.json`, because nearly every change to one is about something else.
pub fn describe_changes(work: &Work) -> Result<Vec<String>> {
    let Some(command) = work.snapshot.project.config.verification.command() else { return Ok(Vec::new()) };
    let (objects, named) = (work.snapshot.objects(), files_named(command));
    let mut messages = Vec::new();
    for change in &work.changes {
        let (path, name) = (&change.path, change.path.rsplit('/').next().unwrap_or_default());
        if name == "package.json"
            && let (Some(old), Some(new)) = (change.old, change.new)
        {
            let [old, new] = [test_scripts(&objects.text(old.id)?), test_scripts(&objects.text(new.id)?)];
            if old != new {
                messages.push(format!("the test scripts in {path} changed from {old} to {new}"));
            }
        } else if named.contains(path) || uses_task_file(command, path) || ecosystem::is_runner_setting(path)
        {
            messages.push(format!("{path}, which shapes what the test command runs, changed"));
        }
    }
    Ok(messages)
}

/// The scripts whose names contain `test`. A manifest that is not valid JSON gives none, because the
/// package manager reports that better than we could.
fn test_scripts(package: &str) -> Value {
    let package: Value = files::from_json(package).unwrap_or_default();
    let scripts = package["scripts"].as_object().into_iter().flatten();
    Value::Object(
        scripts
            .filter(|(name, _)| name.contains("test"))
            .map(|(name, script)| (name.clone(), script.clone()))
            .collect(),
    )
}
