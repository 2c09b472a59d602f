//! Looks for the test command again, for a project that had no tests at `init`.

use serde::Serialize;
use serde_json::json;

use crate::base::error::{Error, Result};
use crate::base::report::{Report, Text};
use crate::model::config::keys;
use crate::proof::detect;
use crate::workflow::Context;
use crate::workflow::config::edit;
use crate::workflow::config::edit::ConfigChange;
use crate::workflow::config::survey::with_project_files;

#[derive(Serialize)]
pub struct DetectReport {
    set: Vec<ConfigChange>,
    warnings: Vec<String>,
}

pub fn run(cx: &Context) -> Result<DetectReport> {
    let project = cx.project()?;
    let detected = with_project_files(&project, detect::detect)?;
    let Some(command) = &detected.test_command else {
        return Err(Error::new(format!("no test command was found in {}", project.root.display()))
            .hint("name it with `git cadence config set verification.testCommand '...'`"));
    };
    let reports = (!detected.test_reports.is_empty()).then(|| ("testReports", json!(detected.test_reports)));
    let values = [("testCommand", json!(command)), ("testGlobs", json!(detected.test_globs))];
    let set = values.into_iter().chain(reports).map(|(name, value)| {
        edit::store(&project, &keys::find(&format!("verification.{name}"))?, &value.to_string())
    });
    let blind = "this runner gives no result for each test; have it write a report for verification.testReports, or \
                 set gates.evidenceFloor to assertion and verification.baseline to warn";
    let warnings = detected.is_exit_code_only().then(|| blind.to_owned()).into_iter().collect();
    Ok(DetectReport { set: set.collect::<Result<_>>()?, warnings })
}

impl Report for DetectReport {
    fn text(&self, out: &mut Text) {
        self.set.iter().for_each(|stored| stored.text(out));
        self.warnings.iter().for_each(|warning| out.warn(warning));
    }
}
