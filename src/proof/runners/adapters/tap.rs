//! Reads the Test Anything Protocol, with indented subtests.

use super::TestRunner;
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

fn read(text: &str, tree: &RunFolder, results: &mut RunResults) -> Result<()> {
    let mut points: Vec<(usize, ReportedTest)> = Vec::new();
    let mut plans = Vec::new();
    let mut yaml = None;
    let mut bailed = false;
    for (number, whole) in (1..).zip(text.lines()) {
        let line = whole.trim();
        let indent = whole.len() - whole.trim_start().len();
        if let Some(opened) = yaml {
            yaml = (line != "..." || indent != opened).then_some(opened);
            if let (Some((_, point)), Some((key, value))) = (points.last_mut(), line.split_once(": ")) {
                diagnose(point, key, value.trim_matches(['\'', '"']), tree);
            }
        } else if line == "---" && indent > 0 {
            yaml = Some(indent);
        } else if let Some(reason) = line.strip_prefix("Bail out!") {
            bailed = true;
            let detail = first_line(reason).unwrap_or_else(|| "the run bailed out".to_owned());
            results.broken.push(BuildFailure {
                runner: &Tap,
                file: None,
                detail,
                reach: FailureScope::Below(String::new()),
            });
        } else if let Some(plan) = pattern!(r"^1\.\.(\d{1,9})\b").captures(whole) {
            plans.extend(plan[1].parse::<usize>().map(|count| (number, count)));
        } else if let Some(point) = point(line) {
            // Subtests come before the point that sums them up.
            for (_, child) in points.iter_mut().rev().take_while(|(depth, _)| *depth > indent) {
                child.path.splice(..0, point.path.clone());
                if point.outcome == ReportedStatus::Skipped && child.outcome == ReportedStatus::Passed {
                    child.outcome = ReportedStatus::Skipped;
                }
            }
            points.push((indent, point));
        }
    }
    let planned: usize = plans.iter().map(|(_, count)| count).sum();
    let ran = points.iter().filter(|(indent, _)| *indent == 0).count();
    match plans.last() {
        _ if bailed => {}
        None => {
            return Err(Error::new(format!(
                "it ends on line {} with no TAP plan such as 1..3",
                text.lines().count()
            )));
        }
        Some((line, _)) if planned != ran => {
            return Err(Error::new(format!(
                "the plan on line {line} is for {planned} tests, but it has {ran}"
            )));
        }
        Some(_) => {}
    }
    results.note_runner(&Tap);
    results.tests.extend(points.into_iter().map(|(_, point)| point));
    Ok(())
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
