//! Reads the JSON lines that the Node preload and the pytest plug-in write.

use serde::Deserialize;

use super::tree::Tree;
use super::{Absence, Broken, Reach, ReportedStatus, ReportedTest, Results, first_line};
use crate::base::error::{Error, ErrorContext, Result};
use crate::proof::runners::adapters::runner_named;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Kind {
    Start,
    File,
    Test,
    Suite,
    Filtered,
    SkippedFile,
    Broken,
}

#[derive(Deserialize)]
struct Event {
    runner: String,
    event: Kind,
    file: Option<String>,
    via: Option<String>,
    line: Option<usize>,
    #[serde(default)]
    path: Vec<String>,
    outcome: Option<ReportedStatus>,
    detail: Option<String>,
}

pub fn read(log: &str, tree: &Tree, results: &mut Results) -> Result<()> {
    // A process that was killed may leave half a line.
    for line in log.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
        let event: Event =
            serde_json::from_str(line).doing(|| format!("cannot read the result {}", line.trim()))?;
        let runner = runner_named(&event.runner)
            .ok_or_else(|| Error::new(format!("the result {} names an unknown runner", line.trim())))?;
        let reported = ReportedTest {
            file: event.file.map(|file| tree.relative(file)),
            via: event.via.map(|file| tree.relative(file)),
            line: event.line,
            detail: event.detail.as_deref().and_then(first_line),
            ..ReportedTest::new(runner, event.path, event.outcome.unwrap_or(ReportedStatus::Skipped))
        };
        results.saw(runner);
        match event.event {
            Kind::Start => {}
            Kind::File => results.loaded.extend(reported.file.map(|file| (file, Absence::Unreached))),
            Kind::Test => results.tests.push(reported),
            Kind::Suite | Kind::SkippedFile => results.suites.push(reported),
            Kind::Filtered => results.filtered.push(reported),
            Kind::Broken => results.broken.push(Broken {
                runner,
                reach: Reach::Below(reported.file.clone().unwrap_or_default()),
                file: reported.file,
                detail: reported.detail.unwrap_or_else(|| "it failed to load".to_owned()),
            }),
        }
    }
    Ok(())
}
