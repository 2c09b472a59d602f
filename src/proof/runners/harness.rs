//! Has every runner prepare for one run of a command, and then read what the run left behind.

use std::ffi::OsString;
use std::path::Path;

use super::reports::ReportWatcher;
use super::{ReportFiles, events};
use crate::base::error::Result;
use crate::model::ecosystem;
use crate::proof::link::TestCase;
use crate::proof::runners::adapters::RUNNERS;
use crate::proof::runners::setup::RunSetup;
use crate::proof::runners::tree::RunFolder;
use crate::proof::runners::{RunResults, tree, without_colour};

/// The instrumentation around one run of a command, which learns the outcome of each test.
#[derive(Debug)]
pub struct Harness {
    setup: RunSetup,
    reports: ReportWatcher,
}

/// What a runner can read once the command has ended.
pub struct FinishedRun<'a> {
    /// The private folder, which holds the logs.
    pub home: &'a Path,
    /// The value that `CADENCE_RUN` had.
    pub id: &'a str,
    pub tree: &'a RunFolder,
    /// The output exactly as the command printed it.
    pub output: &'a str,
    /// The output as a person would have seen it, without colour codes.
    pub plain_output: &'a str,
}

impl Harness {
    /// Prepares a run in `dir`. With `only`, each runner leaves out the other tests where it safely can.
    pub fn new(
        dir: &Path,
        command: &str,
        report_files: ReportFiles,
        only: Option<&[TestCase]>,
    ) -> Result<Self> {
        let tree = RunFolder::new(dir)?;
        let reports = ReportWatcher::before_run(&tree, report_files)?;
        let mut setup = RunSetup::new(tree, command)?;
        // Any runner may be the one that runs a test of unknown language, so then none can leave tests out.
        let only = only
            .filter(|tests| tests.iter().all(|test| ecosystem::is_source(&test.file) || test.is_scenario()))
            .unwrap_or_default();
        for runner in RUNNERS {
            runner.prepare(&mut setup)?;
            let wanted: Vec<_> = only.iter().filter(|test| runner.can_run(test)).collect();
            if !wanted.is_empty() {
                runner.select(&mut setup, &wanted)?;
            }
        }
        setup.install_shims()?;
        Ok(Self { setup, reports })
    }

    /// The variables to set for the run. Each already includes the user's own value.
    pub fn env(&self) -> &[(OsString, OsString)] {
        &self.setup.env
    }

    /// The command to run. Its programs and their filters are the user's, because tests are selected inside the runners.
    pub fn command(&self) -> &str {
        &self.setup.command
    }

    /// Reads the results. The folder must still hold the sources that were tested.
    pub fn finish(&self, output: String) -> Result<RunResults> {
        let (home, tree) = (self.setup.home(), &self.setup.tree);
        let mut results = RunResults::default();
        // The output can be large, so it is copied only if a runner changes it.
        let mut readable = None::<String>;
        for runner in RUNNERS {
            readable = runner.readable_output(readable.as_deref().unwrap_or(&output)).or(readable);
        }
        let plain_output = without_colour(readable.as_deref().unwrap_or(&output));
        for log in tree::list(&home.join("events"))? {
            events::read(&tree::read(&log)?.unwrap_or_default(), tree, &mut results)?;
        }
        let run =
            FinishedRun { home, id: &self.setup.id(), tree, output: &output, plain_output: &plain_output };
        for runner in RUNNERS {
            runner.read_logs(&run, &mut results)?;
        }
        self.reports.collect(tree, &mut results)?;
        results.readable = readable.unwrap_or(output);
        Ok(results)
    }
}
