//! `config detect`: detects the test command again, for a project that had no tests at `init`.

use serde::Serialize;
use serde_json::json;

use crate::base::error::{Error, Result};
use crate::base::report::{Report, Text};
use crate::model::config::keys;
use crate::proof::{command_trial, detect};
use crate::workflow::Context;
use crate::workflow::config::edit;
use crate::workflow::config::edit::ConfigChange;
use crate::workflow::config::survey::with_project_files;

/// The report of `config detect` lists the keys that were set.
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
    let mut values = vec![("testCommand", json!(command)), ("testGlobs", json!(detected.test_globs))];
    if !detected.test_reports.is_empty() {
        values.push(("testReports", json!(detected.test_reports)));
    }
    let mut set = Vec::new();
    for (name, value) in values {
        set.push(edit::set_value(
            &project,
            &keys::find(&format!("verification.{name}"))?,
            &value.to_string(),
        )?);
    }
    let mut warnings =
        Vec::from_iter(with_project_files(&project, |files| command_trial::obstacle(command, files))?);
    if detected.is_exit_code_only() {
        warnings.push(
            "this runner gives no result for each test; have it write a report for verification.testReports, or \
             set gates.evidenceFloor to assertion".to_owned());
    }
    Ok(DetectReport { set, warnings })
}

impl Report for DetectReport {
    fn text(&self, out: &mut Text) {
        for stored in &self.set {
            stored.text(out);
        }
        for warning in &self.warnings {
            out.warn(warning);
        }
    }
}
