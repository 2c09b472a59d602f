//! One run of a test, check or set-up command.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::base::error::{ErrorContext, Result};
use crate::base::process::{self};
use crate::base::redact::redact;
use crate::model::config::VerificationSettings;
use crate::model::record::{RunLog, Runner};
use crate::proof::link::TestCase;
use crate::proof::runners::{Harness, ReportedStatus, RunResults};

/// A finished command: what a record keeps of it, and the result of each test that it ran.
pub struct CommandRun {
    pub log: RunLog,
    pub results: RunResults,
}

/// The folder, variables, report files and time limit with which commands run.
pub struct RunEnv<'a> {
    pub dir: &'a Path,
    pub env: Vec<(OsString, OsString)>,
    /// A folder to put first on `PYTHONPATH`.
    pub python_path: Option<PathBuf>,
    pub reports: &'a [String],
    pub limit_ms: u64,
}

impl<'a> RunEnv<'a> {
    pub fn new(dir: &'a Path, settings: &'a VerificationSettings) -> Self {
        let limit_ms = settings.test_timeout_ms.get();
        Self { dir, env: Vec::new(), python_path: None, reports: &settings.test_reports, limit_ms }
    }

    /// Runs `command`. With `only`, the runners that can select tests run just those.
    pub fn run(&self, command: &str, only: Option<&[TestCase]>) -> Result<CommandRun> {
        let harness = Harness::new(self.dir, command, self.reports, only)?;
        let mut env = [harness.env(), &self.env].concat();
        if let Some(first) = &self.python_path {
            const NAME: &str = "PYTHONPATH";
            let given = env.iter().find(|(name, _)| name == NAME).map(|(_, value)| value.clone());
            let rest = given.or_else(|| std::env::var_os(NAME));
            let folders = std::iter::once(first.clone()).chain(rest.iter().flat_map(std::env::split_paths));
            env.push((
                NAME.into(),
                std::env::join_paths(folders).doing(|| format!("could not extend {NAME}"))?,
            ));
        }
        let finished = process::shell(harness.command(), self.dir, &env, self.limit_ms)?;
        let results = harness.finish(&finished.output)?;
        let log = RunLog {
            command: redact(command),
            ending: finished.ending,
            took_ms: finished.took.as_millis() as u64,
            runners: results.runners.iter().map(|runner| Runner(runner.name().to_owned())).collect(),
        };
        Ok(CommandRun { log, results })
    }
}

impl CommandRun {
    pub fn exited_zero(&self) -> bool {
        self.log.ending.passed()
    }

    /// Whether a runner started, but no test passed or failed.
    pub fn ran_no_tests(&self) -> bool {
        !self.results.runners.is_empty()
            && self.results.tests.iter().all(|test| test.outcome == ReportedStatus::Skipped)
    }

    /// The tests that failed and did not pass on a retry.
    pub fn failures(&self) -> Vec<String> {
        let with = |outcome| self.results.tests.iter().filter(move |test| test.outcome == outcome);
        let failed = with(ReportedStatus::Failed);
        let lasting = failed.filter(|a| {
            !with(ReportedStatus::Passed).any(|b| (&a.file, a.line, &a.path) == (&b.file, b.line, &b.path))
        });
        lasting.map(|test| test.full_name()).collect()
    }

    /// Whether the run passed, and ran a test if it started a runner. A `check` must do both.
    pub fn succeeded(&self) -> bool {
        !self.failed() && !self.ran_no_tests()
    }

    /// Whether the command exited non-zero, or hid a failed test behind an exit code of zero.
    pub fn failed(&self) -> bool {
        !self.exited_zero() || !self.failures().is_empty()
    }

    pub fn tail(&self) -> String {
        tail(&self.results.readable)
    }
}

/// The end of a command's output, without colour codes or secrets.
pub fn tail(output: &str) -> String {
    const LINES: usize = 40;
    const WIDTH: usize = 400;
    // Redaction comes before shortening, which could separate a secret from the words that identify it.
    const CONTEXT: usize = 64 * 1024;
    let output = output.trim_end();
    let end = &output[output.ceil_char_boundary(output.len().saturating_sub(CONTEXT))..];
    let clean = redact(&anstream::adapter::strip_str(end).to_string());
    let lines: Vec<_> = clean.lines().map(|line| &line[..line.floor_char_boundary(WIDTH)]).collect();
    lines[lines.len().saturating_sub(LINES)..].join("\n")
}
