//! One run of a test, check or set-up command.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::path::Path;

use crate::base::error::Result;
use crate::base::process::{self, ProcessEnd};
use crate::base::redact::redact;
use crate::model::config::VerificationSettings;
use crate::model::record::{RunLog, Runner};
use crate::proof::command_parts;
use crate::proof::link::TestCase;
use crate::proof::runners::{Harness, ReportedStatus, ReportedTest, RunResults, is_runner_missing};

/// A finished command: what a record keeps of it, and the result of each test that it ran.
pub struct CommandRun {
    pub log: RunLog,
    pub results: RunResults,
    /// The names of the failed tests that fail in the same way without the work.
    pub existing_failures: Vec<String>,
    /// Whether those are all that went wrong, and the config lets them through. The run then counts as a pass.
    pub is_excused: bool,
}

/// The environment variables of a command.
pub type Variables = BTreeMap<OsString, OsString>;

type AdjustVariables<'a> = &'a dyn Fn(&mut Variables) -> Result<()>;

/// The folder, variables, report files and time limit with which commands run.
pub struct RunEnv<'a> {
    pub dir: &'a Path,
    /// Changes the variables, which are the user's with those of the runners added.
    pub adjust: Option<AdjustVariables<'a>>,
    pub reports: &'a [String],
    pub limit_ms: u64,
}

impl<'a> RunEnv<'a> {
    pub fn new(dir: &'a Path, settings: &'a VerificationSettings) -> Self {
        let limit_ms = settings.test_timeout_ms.get();
        Self { dir, adjust: None, reports: &settings.test_reports, limit_ms }
    }

    /// Runs `command`. With `only`, the runners that can select tests run just those.
    pub fn run(&self, command: &str, only: Option<&[TestCase]>) -> Result<CommandRun> {
        let narrowed =
            command_parts::concerning(command, only.into_iter().flatten().map(|test| test.file.as_str()));
        let harness = Harness::new(self.dir, &narrowed, self.reports, only)?;
        // Windows ignores the case of a name, so the user's `Path` must not stand beside our `PATH`.
        let spelt = |name: OsString| if cfg!(windows) { name.to_ascii_uppercase() } else { name };
        let env = std::env::vars_os().chain(harness.env().iter().cloned());
        let mut env: Variables = env.map(|(name, value)| (spelt(name), value)).collect();
        if let Some(adjust) = self.adjust {
            adjust(&mut env)?;
        }
        let finished = process::shell(harness.command(), self.dir, &Vec::from_iter(env), self.limit_ms)?;
        let results = harness.finish(finished.output)?;
        let log = RunLog {
            command: redact(command),
            ending: finished.ending,
            took_ms: finished.took.as_millis() as u64,
            runners: results.runners.iter().map(|runner| Runner(runner.name().to_owned())).collect(),
        };
        Ok(CommandRun { log, results, existing_failures: Vec::new(), is_excused: false })
    }
}

impl CommandRun {
    pub fn exited_zero(&self) -> bool {
        self.log.ending.passed() || self.is_excused
    }

    /// Whether a runner started, but no test passed or failed.
    pub fn ran_no_tests(&self) -> bool {
        !self.results.runners.is_empty()
            && self.results.tests.iter().all(|test| test.outcome == ReportedStatus::Skipped)
    }

    /// Whether it failed because its runner, or another program that it needs, is not installed.
    pub fn could_not_start(&self) -> bool {
        let is_missing = matches!(self.log.ending, ProcessEnd::Exited(126 | 127))
            || is_runner_missing(&self.results.readable);
        is_missing && self.results.tests.is_empty() && !self.exited_zero()
    }

    /// The names of [`Self::failed_tests`].
    pub fn failures(&self) -> Vec<String> {
        self.failed_tests().into_iter().map(ReportedTest::full_name).collect()
    }

    /// The tests that failed and did not pass on a retry.
    pub fn failed_tests(&self) -> Vec<&ReportedTest> {
        let with = |outcome| self.results.tests.iter().filter(move |test| test.outcome == outcome);
        let passed: HashSet<_> =
            with(ReportedStatus::Passed).map(|test| (&test.file, test.line, &test.path)).collect();
        let lasting = with(ReportedStatus::Failed)
            .filter(|test| !passed.contains(&(&test.file, test.line, &test.path)));
        lasting.collect()
    }

    /// Whether the run passed, and ran a test if it started a runner. A `check` must do both.
    pub fn succeeded(&self) -> bool {
        !self.failed() && !self.ran_no_tests()
    }

    /// Whether the command exited non-zero, or hid a failed test behind an exit code of zero.
    pub fn failed(&self) -> bool {
        !self.is_excused && (!self.exited_zero() || !self.failed_tests().is_empty())
    }

    /// Returns the end of the output, or the part around the last failure if passing tests went on printing after it.
    pub fn tail(&self) -> String {
        const LINES_AFTER: usize = 10;
        let (output, failed) = (&self.results.readable, self.failed_tests());
        let names = Vec::from_iter(failed.iter().filter_map(|test| test.path.last()));
        let end = tail(output);
        if names.iter().any(|name| end.contains(name.as_str())) {
            return end;
        }
        let Some(at) = names.iter().filter_map(|name| output.rfind(name.as_str())).max() else { return end };
        let after: usize = output[at..].split_inclusive('\n').take(LINES_AFTER).map(str::len).sum();
        tail(&output[..at + after])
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
    // npm warns of a variable that a scratch checkout sets for pnpm, which is nothing that the user could act on.
    let lines = clean.lines().filter(|line| !line.contains("Unknown env config \"package-import-method\""));
    let lines: Vec<_> = lines.map(|line| &line[..line.floor_char_boundary(WIDTH)]).collect();
    lines[lines.len().saturating_sub(LINES)..].join("\n")
}
