//! Reads the JSON events that runners' scripts write to the `events` folder, one on each line.

use serde::Deserialize;

use super::tree::RunFolder;
use super::{
    AbsenceReason, BuildFailure, FailureScope, ReportedStatus, ReportedTest, RunResults, crash, first_line,
    without_colour,
};
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files;
use crate::base::pattern::pattern;
use crate::base::report::{abridged, one_line};
use crate::proof::runners::adapters::runner_named;

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
enum RunnerEventKind {
    Start,
    File,
    Test,
    Suite,
    Filtered,
    SkippedFile,
    Broken,
    OtherTree,
}

#[derive(Deserialize)]
struct RunnerEvent {
    runner: String,
    event: RunnerEventKind,
    file: Option<String>,
    via: Option<String>,
    line: Option<usize>,
    #[serde(default)]
    path: Vec<String>,
    outcome: Option<ReportedStatus>,
    detail: Option<String>,
    /// The stack trace of an error that is not a failed assertion.
    crash: Option<String>,
}

pub fn read(log: &str, tree: &RunFolder, results: &mut RunResults) -> Result<()> {
    // A process that was killed may leave half a line.
    for line in log.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
        let event: RunnerEvent =
            files::from_json(line).doing(|| format!("cannot read the result {}", line.trim()))?;
        let runner = runner_named(&event.runner)
            .ok_or_else(|| Error::new(format!("the result {} names an unknown runner", line.trim())))?;
        let reported = ReportedTest {
            file: event.file.map(|file| tree.relative(file)),
            via: event.via.map(|file| tree.relative(file)),
            line: event.line,
            detail: event
                .detail
                .and_then(|text| summary(&text.replace(&format!("{}/", tree.root.display()), ""))),
            crash: event.crash.map(|trace| crash::frames(&trace, tree)),
            ..ReportedTest::new(runner, event.path, event.outcome.unwrap_or(ReportedStatus::Skipped))
        };
        if event.event != RunnerEventKind::OtherTree {
            results.note_runner(runner);
        }
        match event.event {
            RunnerEventKind::Start => {}
            RunnerEventKind::OtherTree => results.other_tree = reported.detail,
            RunnerEventKind::File => {
                results.loaded.extend(reported.file.map(|file| (file, AbsenceReason::Unreached)))
            }
            RunnerEventKind::Test => results.tests.push(reported),
            RunnerEventKind::Suite | RunnerEventKind::SkippedFile => results.suites.push(reported),
            RunnerEventKind::Filtered => results.filtered.push(reported),
            RunnerEventKind::Broken => results.broken.push(BuildFailure {
                runner,
                reach: FailureScope::Below(reported.file.clone().unwrap_or_default()),
                file: reported.file,
                detail: reported.detail.unwrap_or_else(|| "it failed to load".to_owned()),
            }),
        }
    }
    Ok(())
}

/// Returns the first line of a failure, and the values below it where that line is only a heading.
fn summary(message: &str) -> Option<String> {
    const MOST_CHARS: usize = 200;
    let first = first_line(message)?;
    if !pattern!(r":$|^(Error: )?expect\(").is_match(&first) {
        return Some(first);
    }
    let plain = without_colour(message);
    let lines = plain.lines().map(str::trim).take_while(|line| !line.starts_with("at "));
    Some(abridged(&one_line(&Vec::from_iter(lines).join(" ")), MOST_CHARS))
}
