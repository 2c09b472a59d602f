//! The config as a list of dotted keys, taken from its schema so that the two cannot drift apart.

use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::Config;
use crate::base::choice::nearest;
use crate::base::error::{Error, Result};

/// These keys are accepted so that a CADENCE 1.65 config loads unchanged. Nothing reads them.
const IGNORED_KEYS: &[&str] = &[
    "acDiscipline",
    "commitCadence",
    "modelPerClass.drafting",
    "packs",
    "retro.offerGithubIssue",
    "ruleProvider",
    "subagentPolicy.contextBudgetThreshold",
    "telemetry.remoteOptIn",
    "telemetry.tokenUtilization",
    "templates",
    "tier",
    "workstreamBackend",
];

/// One dotted key of the config, with its description.
pub struct ConfigKey {
    pub name: String,
    pub about: String,
    /// The allowed values. The list is empty unless the value is one of a few words.
    pub choices: Vec<String>,
    /// Whether the key only groups further keys, and has no value of its own.
    pub is_section: bool,
}

impl ConfigKey {
    pub fn has_effect(&self) -> bool {
        !IGNORED_KEYS.iter().any(|ignored| is_within(&self.name, ignored))
    }

    pub fn value_in<'a>(&self, json: &'a Value) -> Option<&'a Value> {
        self.name
            .split('.')
            .try_fold(json, |json, segment| json.get(segment))
            .filter(|value| !value.is_null())
    }
}

pub fn is_within(key: &str, section: &str) -> bool {
    key.strip_prefix(section).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub fn schema() -> Value {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<Config>().to_value()
}

/// Every key and section, each section before its keys.
pub fn all() -> Vec<ConfigKey> {
    fn collect(schema: &Value, prefix: &str, keys: &mut Vec<ConfigKey>) {
        for (name, schema) in schema["properties"].as_object().into_iter().flatten() {
            let words = schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
            keys.push(ConfigKey {
                name: format!("{prefix}{name}"),
                about: schema["description"].as_str().unwrap_or_default().to_owned(),
                choices: words.map(str::to_owned).collect(),
                is_section: schema["properties"].is_object(),
            });
            collect(schema, &format!("{prefix}{name}."), keys);
        }
    }
    let mut keys = Vec::new();
    collect(&schema(), "", &mut keys);
    keys
}

pub fn find(name: &str) -> Result<ConfigKey> {
    all().into_iter().find(|key| key.name == name).ok_or_else(|| Error::bad_input(unknown(name)))
}

/// Finds a key as [`find`] does, but also by its last segment where only one key ends in that segment.
pub fn find_loosely(name: &str) -> Result<ConfigKey> {
    let name = if name == "enforcement" { "loopEnforcement" } else { name };
    let mut ending: Vec<_> = all().into_iter().filter(|key| last_segment(&key.name) == name).collect();
    if ending.len() == 1 { Ok(ending.remove(0)) } else { find(name) }
}

fn last_segment(key: &str) -> &str {
    key.rsplit('.').next().unwrap_or(key)
}

/// Says that a key does not exist, and which one was probably meant.
pub fn unknown(name: &str) -> String {
    let keys = all();
    let names = || keys.iter().map(|key| key.name.as_str());
    let misplaced = || {
        let tail = nearest(last_segment(name), names().map(last_segment))?;
        names().find(|key| last_segment(key) == tail)
    };
    match nearest(name, names()).or_else(misplaced) {
        Some(meant) => format!("`{name}` is not a config key; did you mean `{meant}`?"),
        None => format!("`{name}` is not a config key; `git cadence config explain --all` lists them"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_with_an_effect_is_described() {
        for key in all().iter().filter(|key| key.has_effect() && !key.is_section) {
            assert!(!key.about.is_empty(), "{}", key.name);
        }
    }

    #[test]
    fn every_ignored_name_is_a_key() {
        for name in IGNORED_KEYS {
            assert!(find(name).is_ok(), "{name}");
        }
    }

    #[test]
    fn a_mistyped_or_misplaced_key_gets_a_suggestion() {
        for typed in
            ["verification.testComand", "verificaton.testcommand", "testCommand", "gates.test_command"]
        {
            assert!(unknown(typed).contains("did you mean `verification.testCommand`"), "{}", unknown(typed));
        }
    }
}
