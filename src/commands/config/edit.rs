//! `config edit`: prompts for the values of the keys that matter most.

use serde::Serialize;
use serde_json::Value;

use crate::base::console::Prompting;
use crate::base::error::{Error, Result};
use crate::base::report::{Report, Text, list};
use crate::model::config::keys;
use crate::model::config::keys::ConfigKey;
use crate::model::record::without_nulls;
use crate::workflow::Context;
use crate::workflow::config::edit::ConfigChange;
use crate::workflow::config::{edit, lint};

const MAIN_KEYS: [&str; 5] = [
    "profile",
    "verification.testCommand",
    "gates.evidenceFloor",
    "verification.baseline",
    "boundaryEnforcement",
];

#[derive(clap::Args, Debug)]
pub struct Args {
    /// One key; its last part is enough
    field: Option<String>,
}

/// The report of `config edit` lists the keys that were changed and the conflicts that the config now has.
#[derive(Serialize)]
pub struct ConfigEditReport {
    changes: Vec<ConfigChange>,
    conflicts: Vec<String>,
}

pub fn run(cx: &Context, args: Args) -> Result<ConfigEditReport> {
    let keys = match args.field.as_deref().map(keys::find_loosely).transpose()? {
        Some(field) => keys::all()
            .into_iter()
            .filter(|key| !key.is_section && keys::is_within(&key.name, &field.name))
            .collect(),
        None => MAIN_KEYS.into_iter().map(keys::find).collect::<Result<Vec<_>>>()?,
    };
    let mut project = cx.project()?;
    if cx.console.prompting() != Prompting::Available {
        return Err(Error::new("`config edit` asks questions, and there is no terminal (TTY)")
            .hint("use `git cadence config set KEY VALUE`"));
    }
    let values = without_nulls(&project.config)?;
    let mut edits = Vec::new();
    for key in keys {
        let current = key.value_in(&values).cloned().unwrap_or_default();
        if let Some(value) = ask(cx, &key, &current)?
            && value != current
        {
            edits.push((key, value));
        }
    }

    cx.console.tell(|out| {
        out.aside(|out| {
            for (key, value) in &edits {
                out.line(format!("  {} becomes {value}", key.name));
            }
        })
    });
    let mut changes = Vec::new();
    if !edits.is_empty() && cx.console.confirm("Write these changes?")? {
        changes = edits
            .iter()
            .map(|(key, value)| edit::set_value(&project, key, &value.to_string()))
            .collect::<Result<_>>()?;
        project.load_config()?;
    }
    Ok(ConfigEditReport { changes, conflicts: lint::conflicts(&project.config) })
}

/// Prompts for a key's new value. `None` means that the user keeps the current one.
fn ask(cx: &Context, key: &ConfigKey, current: &Value) -> Result<Option<Value>> {
    let choices = if key.choices.is_empty() { String::new() } else { format!(" ({})", list(&key.choices)) };
    let answer =
        cx.console.choose(&format!("{}\n{}{choices} [{current}]:", key.about, key.name), |answer| {
            match answer {
                "" => Some(None),
                typed => edit::parse_value(key, typed)
                    .inspect_err(|error| cx.console.warn(&error.chain()))
                    .ok()
                    .map(Some),
            }
        })?;
    answer.ok_or_else(|| Error::new(format!("{} got no valid value, so nothing was written", key.name)))
}

impl Report for ConfigEditReport {
    fn text(&self, out: &mut Text) {
        for change in &self.changes {
            change.text(out);
        }
        for conflict in &self.conflicts {
            out.warn(conflict);
        }
        if self.changes.is_empty() {
            out.line("Nothing was changed.");
        }
    }
}
