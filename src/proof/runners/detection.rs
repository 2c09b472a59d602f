//! What a runner looks at to decide whether a project uses it, and the command that it proposes.

use serde_json::Value;

use crate::base::error::{ErrorContext, Result};
use crate::base::files;

/// A project's file list, with the means to read a file and to try a command.
pub struct ProjectFiles<'a> {
    pub files: &'a [String],
    pub read: &'a dyn Fn(&str) -> Result<Option<String>>,
    /// Whether a shell command works on this machine.
    pub works: &'a dyn Fn(&str) -> bool,
}

impl ProjectFiles<'_> {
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

    pub fn exit_code_only(command: impl Into<String>) -> Self {
        Self { per_test_results: false, ..Self::with_results(command) }
    }
}
