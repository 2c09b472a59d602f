//! Reads the Test Anything Protocol, with indented subtests.

use super::{RunnerRef, TestRunner};
use crate::base::error::{Error, Result};
use crate::base::pattern::pattern;
use crate::model::ecosystem::Ecosystem;
use crate::proof::runners::tree::RunFolder;
use crate::proof::runners::{
    BuildFailure, FailureScope, ReportedStatus, ReportedTest, RunResults, first_line, without_colour,
};

/// The TAP report format.
pub struct Tap;

impl TestRunner for Tap {
    fn name(&self) -> &'static str {
        "tap"
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        None
    }

    /// Accepts any text, because TAP has no required header. It must be the last format in the table.
    fn read_report(&self, text: &str, tree: &RunFolder, results: &mut RunResults) -> Result<bool> {
        read(&without_colour(text), tree, results)?;
        Ok(true)
    }
}

/// The contents of one TAP text.
#[derive(Default)]
struct TapStream {
    /// Each test point, with its indentation.
    points: Vec<(usize, ReportedTest)>,
    /// The line of each top-level plan, and the number of tests that it promises.
    plans: Vec<(usize, usize)>,
    bail_out: Option<String>,
}

impl TapStream {
    fn parse(text: &str, tree: &RunFolder) -> Self {
        let (mut stream, mut yaml) = (Self::default(), None);
        for (number, whole) in (1..).zip(text.lines()) {
            let line = whole.trim();
            let indent = whole.len() - whole.trim_start().len();
            if let Some(opened) = yaml {
                yaml = (line != "..." || indent != opened).then_some(opened);
                if let (Some((_, point)), Some((key, value))) =
                    (stream.points.last_mut(), line.split_once(": "))
                {
                    diagnose(point, key, value.trim_matches(['\'', '"']), tree);
                }
            } else if line == "---" && indent > 0 {
                yaml = Some(indent);
            } else if let Some(reason) = line.strip_prefix("Bail out!") {
                stream.bail_out = Some(first_line(reason).unwrap_or_else(|| "the run bailed out".to_owned()));
            } else if let Some(plan) = pattern!(r"^1\.\.(\d{1,9})\b").captures(whole) {
                stream.plans.extend(plan[1].parse::<usize>().map(|count| (number, count)));
            } else if let Some(point) = point(line) {
                // Subtests come before the point that sums them up.
                for (_, child) in stream.points.iter_mut().rev().take_while(|(depth, _)| *depth > indent) {
                    child.path.splice(..0, point.path.clone());
                    if point.outcome == ReportedStatus::Skipped && child.outcome == ReportedStatus::Passed {
                        child.outcome = ReportedStatus::Skipped;
                    }
                }
                stream.points.push((indent, point));
            }
        }
        stream
    }
}

fn read(text: &str, tree: &RunFolder, results: &mut RunResults) -> Result<()> {
    let TapStream { points, plans, bail_out } = TapStream::parse(text, tree);
    let planned: usize = plans.iter().map(|(_, count)| count).sum();
    let ran = points.iter().filter(|(indent, _)| *indent == 0).count();
    match (bail_out, plans.last()) {
        (Some(detail), _) => {
            results.broken.push(BuildFailure {
                runner: &Tap,
                file: None,
                detail,
                reach: FailureScope::Below(String::new()),
            });
        }
        (None, None) => {
            return Err(Error::new(format!(
                "it ends on line {} with no TAP plan such as 1..3",
                text.lines().count()
            )));
        }
        (None, Some((line, _))) if planned != ran => {
            return Err(Error::new(format!(
                "the plan on line {line} is for {planned} tests, but it has {ran}"
            )));
        }
        (None, Some(_)) => {}
    }
    results.note_runner(&Tap);
    results.tests.extend(points.into_iter().map(|(_, point)| point));
    Ok(())
}

/// Adds what one test file printed under `runner`. It may have crashed before its end.
pub fn read_output(
    output: &str,
    runner: RunnerRef,
    file: String,
    tree: &RunFolder,
    results: &mut RunResults,
) {
    results.note_runner(runner);
    for (indent, mut point) in TapStream::parse(output, tree).points {
        // Each assertion is a point of its own, and the name of one that failed says why its test did.
        if point.outcome == ReportedStatus::Failed && indent > 0 {
            point.detail = point.detail.or(point.path.last().cloned());
        }
        results.tests.push(ReportedTest { runner, file: Some(file.clone()), ..point });
    }
}

fn point(line: &str) -> Option<ReportedTest> {
    let parts = pattern!(r"^(not )?ok(?:\s+\d+)?(?:\s+-)?(\s.*?)??(?:\s#\s*(?i:(skip|todo))\S*(.*))?$")
        .captures(line)?;
    let outcome = match (parts.get(3), parts.get(1)) {
        (Some(_), _) => ReportedStatus::Skipped,
        (None, Some(_)) => ReportedStatus::Failed,
        (None, None) => ReportedStatus::Passed,
    };
    let name = parts.get(2).map_or("", |name| name.as_str().trim());
    let name = pattern!(r"\\([#\\])|\s# time=.*").replace_all(name, "$1").into_owned();
    let detail = parts.get(4).and_then(|reason| first_line(reason.as_str()));
    Some(ReportedTest { detail, ..ReportedTest::new(&Tap, vec![name], outcome) })
}

/// Takes the message or the file of a test point from one line of its YAML block.
fn diagnose(point: &mut ReportedTest, key: &str, value: &str, tree: &RunFolder) {
    match key {
        "message" | "error" if point.detail.is_none() && !value.starts_with(['|', '>']) => {
            point.detail = first_line(value);
        }
        "location" => point.file = value.rsplitn(3, ':').nth(2).map(|file| tree.relative(file)),
        _ => {}
    }
}
