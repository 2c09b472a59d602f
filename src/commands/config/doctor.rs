//! `config doctor`: finds settings that are mistyped, have no effect, or conflict with each other.

use serde::Serialize;
use serde_json::json;

use crate::base::error::{Exit, Result};
use crate::base::report::{Report, Text, count, list};
use crate::model::config;
use crate::model::config::keys;
use crate::model::project::Project;
use crate::workflow::Context;
use crate::workflow::config::lint::{conflicts, warnings};

/// The report of `config doctor` lists the problems in the config.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ConfigDiagnosis {
    ok: bool,
    conflicts: Vec<String>,
    warnings: Vec<String>,
    /// Keys that the file sets and nothing reads.
    no_effect: Vec<String>,
}

pub fn run(cx: &Context) -> Result<ConfigDiagnosis> {
    let mut project = Project::locate(&cx.dir)?;
    let mistakes = project.load_config()?;
    let file = project.read(config::PATH)?.as_deref().map_or(Ok(json!({})), config::parse_json)?;
    let unused = keys::all()
        .into_iter()
        .filter(|key| !key.is_section && !key.has_effect() && key.value_in(&file).is_some());
    let conflicts = [mistakes, conflicts(&project.config)].concat();
    Ok(ConfigDiagnosis {
        ok: conflicts.is_empty(),
        conflicts,
        warnings: warnings(&project)?,
        no_effect: unused.map(|key| key.name).collect(),
    })
}

impl Report for ConfigDiagnosis {
    fn text(&self, out: &mut Text) {
        for conflict in &self.conflicts {
            out.bad(format!("conflict: {conflict}"));
        }
        for warning in &self.warnings {
            out.line(format!("warning: {warning}"));
        }
        if !self.no_effect.is_empty() {
            out.line(format!(
                "{} set with no effect in this version: {}",
                count(self.no_effect.len(), "key"),
                list(&self.no_effect)
            ));
        }
        if self.ok {
            out.good("The config has no conflicts.");
        }
    }

    fn exit(&self) -> Exit {
        if self.ok { Exit::Success } else { Exit::Failure }
    }
}
