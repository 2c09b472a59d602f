//! `doctor --report`: facts for a bug report.
//!
//! No pattern can tell which names and paths are private. So the report is made only of this program's own words, of
//! numbers and of versions, and all other text is left out.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::{CheckResults, DoctorEnv, DoctorStatus};
use crate::base::error::{ErrorContext, Result};
use crate::base::report::{Text, count};
use crate::model::config::{Config, keys};
use crate::storage::git;

/// What a maintainer needs to know about a set-up.
#[derive(Serialize)]
pub struct BugReport {
    version: &'static str,
    platform: String,
    /// The version of git, unless it could not be run.
    git: Option<String>,
    /// The settings that differ from their defaults. It is absent if the config could not be read.
    settings: Option<BTreeMap<String, Value>>,
    checks: Vec<ReportedCheck>,
}

#[derive(Serialize)]
struct ReportedCheck {
    name: &'static str,
    #[serde(skip)]
    title: String,
    status: DoctorStatus,
    /// How many things the check found.
    items: usize,
}

impl BugReport {
    pub(super) fn of(env: &DoctorEnv, results: &CheckResults) -> Result<Self> {
        let checks = results.checks.iter().map(|check| ReportedCheck {
            name: check.name,
            title: check.title.clone(),
            status: check.severity,
            items: check.finding.items.len(),
        });
        // The checks `git` and `initialized` report the failures that are passed over here.
        Ok(Self {
            version: env!("CARGO_PKG_VERSION"),
            platform: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
            git: git::version(env.dir).ok().map(|(major, minor)| format!("{major}.{minor}")),
            settings: env.project().ok().map(|project| changed_settings(&project.config)).transpose()?,
            checks: checks.collect(),
        })
    }

    pub(super) fn text(&self, out: &mut Text) {
        out.line(
            "## What happened\n\nSay what you ran, what you expected, and what you got.\n\n## Versions\n",
        );
        out.field("git cadence", self.version);
        out.field("git", self.git.as_deref().unwrap_or("unknown"));
        out.field("platform", &self.platform);
        let settings = self.settings.iter().flatten().map(|(key, value)| format!("{key}: {value}"));
        out.section("Settings that differ from the defaults", settings);
        let (passed, others): (Vec<_>, Vec<_>) =
            self.checks.iter().partition(|check| check.status == DoctorStatus::Ok);
        let others = others.iter().map(|ReportedCheck { title, status, items, .. }| match items {
            0 => format!("{title}: {}", status.words()),
            _ => format!("{title}: {}, {}", status.words(), count(*items, "item")),
        });
        out.section("Checks", others.chain([format!("{} ok", count(passed.len(), "check"))]));
        out.aside(|out| {
            out.line(
                "Nothing was sent, and no remote was asked. The report holds none of the project's own text.",
            )
        });
    }
}

fn changed_settings(config: &Config) -> Result<BTreeMap<String, Value>> {
    let encode = |config: &Config| serde_json::to_value(config).doing(|| "could not encode the config");
    let (own, defaults) = (encode(config)?, encode(&Config::default())?);
    let mut changed = BTreeMap::new();
    for key in keys::all().into_iter().filter(|key| !key.is_section) {
        let shown = match key.value_in(&own) {
            value if value == key.value_in(&defaults) => continue,
            None => Value::Null,
            Some(value @ (Value::Bool(_) | Value::Number(_))) => value.clone(),
            Some(Value::String(word)) if key.choices.contains(word) => word.as_str().into(),
            Some(_) => "[redacted]".into(),
        };
        changed.insert(key.name, shown);
    }
    Ok(changed)
}
