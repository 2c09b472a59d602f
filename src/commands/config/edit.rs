//! Walks a person through the keys that matter most.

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

const CURATED: [&str; 5] = [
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
        None => CURATED.into_iter().map(keys::find).collect::<Result<Vec<_>>>()?,
    };
    let mut project = cx.project()?;
    if cx.console.prompting() != Prompting::Available {
        return Err(Error::new("`config edit` asks questions, and there is no terminal (TTY)")
            .hint("use `git cadence config set KEY VALUE`"));
    }
    let values = without_nulls(&project.config)?;
    let mut wanted = Vec::new();
    for key in keys {
        let now = key.value_in(&values).cloned().unwrap_or_default();
        if let Some(value) = ask(cx, &key, &now)?
            && value != now
        {
            wanted.push((key, value));
        }
    }

    cx.console.tell(|out| {
        out.aside(|out| {
            for (key, value) in &wanted {
                out.line(format!("  {} becomes {value}", key.name));
            }
        })
    });
    let mut changes = Vec::new();
    if !wanted.is_empty() && cx.console.confirm("Write these changes?")? {
        changes = wanted
            .iter()
            .map(|(key, value)| edit::store(&project, key, &value.to_string()))
            .collect::<Result<_>>()?;
        project.load_config()?;
    }
    Ok(ConfigEditReport { changes, conflicts: lint::conflicts(&project.config) })
}

/// `None` keeps the value.
fn ask(cx: &Context, key: &ConfigKey, now: &Value) -> Result<Option<Value>> {
    let choices = if key.choices.is_empty() { String::new() } else { format!(" ({})", list(&key.choices)) };
    let answer =
        cx.console.choose(
            &format!("{}\n{}{choices} [{now}]:", key.about, key.name),
            |answer| match answer {
                "" => Some(None),
                typed => edit::understand(key, typed)
                    .inspect_err(|error| cx.console.warn(&error.chain()))
                    .ok()
                    .map(Some),
            },
        )?;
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
