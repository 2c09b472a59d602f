//! What a runner looks at to decide whether a project uses it, and the command that it proposes.

use serde_json::Value;

use crate::base::error::{ErrorContext, Result};
use crate::base::files;
use crate::model::ecosystem;

/// A project's file list, with the means to read a file and to try a command.
pub struct ProjectFiles<'a> {
    pub files: &'a [String],
    pub read: &'a dyn Fn(&str) -> Result<Option<String>>,
    /// Whether a shell command works on this machine.
    pub works: &'a dyn Fn(&str) -> bool,
}

impl ProjectFiles<'_> {
    /// Calls `with` on the project in `folder`, which is empty or ends in a slash, and is safe in a shell command.
    pub fn within<T>(&self, folder: &str, with: impl FnOnce(&ProjectFiles) -> T) -> T {
        if folder.is_empty() {
            return with(self);
        }
        with(&ProjectFiles {
            files: &Vec::from_iter(
                self.files.iter().filter_map(|file| file.strip_prefix(folder)).map(str::to_owned),
            ),
            read: &|file| (self.read)(&format!("{folder}{file}")),
            works: &|command| (self.works)(&format!("cd {folder} && {{ {command}; }}")),
        })
    }

    pub fn has(&self, file: &str) -> bool {
        self.files.iter().any(|each| each == file)
    }

    /// The number of files whose path ends in `ending`.
    pub fn count(&self, ending: &str) -> usize {
        self.files.iter().filter(|file| file.ends_with(ending)).count()
    }

    pub fn mentions(&self, file: &str, word: &str) -> Result<bool> {
        Ok((self.read)(file)?.is_some_and(|text| text.contains(word)))
    }

    /// The text of every file whose whole path matches one of `patterns`, in which `*` stands for part of a name.
    pub fn texts(&self, patterns: &[&str]) -> Result<String> {
        let matches = |file: &&String| {
            let depth = file.matches('/').count();
            patterns
                .iter()
                .any(|each| each.matches('/').count() == depth && ecosystem::matches_pattern(each, file))
        };
        self.files
            .iter()
            .filter(matches)
            .map(|file| Ok((self.read)(file)?.unwrap_or_default() + "\n"))
            .collect()
    }

    /// The text of the files in which a project writes down how its tests are started.
    pub fn recipes(&self) -> Result<String> {
        let in_ci = [".github/workflows/*", ".gitlab-ci.yml", ".travis.yml", ".circleci/config.yml"];
        let for_python = ["tox.ini", "tox.toml", "noxfile.py", "hatch.toml", "pyproject.toml"];
        let tasks = ecosystem::TASK_RUNNERS.iter().flat_map(|each| each.files).copied();
        self.texts(&Vec::from_iter(in_ci.into_iter().chain(for_python).chain(tasks)))
    }

    /// The contents of `package.json`, or null if there is none.
    pub fn package(&self) -> Result<Value> {
        self.manifest("package.json")
    }

    pub fn manifest(&self, file: &str) -> Result<Value> {
        let Some(text) = (self.read)(file)? else { return Ok(Value::Null) };
        files::from_json(&text).doing(|| format!("{file} is not valid JSON"))
    }
}

/// A test command that detection proposes.
pub struct TestCommand {
    pub command: String,
    /// Globs for the report files that the command writes.
    pub reports: &'static [&'static str],
    /// Whether the command gives each test's outcome, and not only an exit code.
    pub per_test_results: bool,
}

impl TestCommand {
    pub fn with_results(command: impl Into<String>) -> Self {
        Self::with_reports(command, &[])
    }

    pub fn with_reports(command: impl Into<String>, reports: &'static [&'static str]) -> Self {
        Self { command: command.into(), reports, per_test_results: true }
    }
}
