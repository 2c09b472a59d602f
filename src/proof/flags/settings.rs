//! The settings that decide what a settle demands, and how two sets of them differ.

use serde_json::Value;

use crate::base::error::Result;
use crate::base::redact::redact;
use crate::model::config::{Config, keys};
use crate::model::record::without_nulls;
use crate::model::state::GateSettings;

/// The settings that decide what a settle demands.
pub fn settings(config: &Config) -> Result<GateSettings> {
    const SECTIONS: [&str; 7] =
        ["profile", "boundaryEnforcement", "gates", "verification", "skillAudit", "phaseGuard", "approval"];
    let mut settings = GateSettings::new();
    let mut pending = vec![(String::new(), without_nulls(config)?)];
    while let Some((name, value)) = pending.pop() {
        match value {
            Value::Object(map) => {
                pending.extend(map.into_iter().map(|(key, value)| (format!("{name}.{key}"), value)))
            }
            value => drop(settings.insert(name.trim_start_matches('.').to_owned(), value.to_string())),
        }
    }
    let names_a_reviewer =
        |key: &str| key.ends_with(".provider") || key.ends_with(".model") || key == "verifier.when";
    settings.retain(|key, value| !["gates.custom", "gates.flows"].contains(&key.as_str()) || value != "[]");
    settings.retain(|key, _| {
        names_a_reviewer(key) || SECTIONS.iter().any(|section| keys::is_within(key, section))
    });
    Ok(settings.into_iter().map(|(key, value)| (key, redact(&value))).collect())
}

/// Each setting that differs, as its key, its old value and its new value.
pub fn settings_changed<'a>(
    old: &'a GateSettings,
    new: &'a GateSettings,
) -> Vec<(&'a str, &'a str, &'a str)> {
    let value = |settings: &'a GateSettings, key: &str| settings.get(key).map_or("unset", String::as_str);
    let keys = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)));
    keys.map(|key| (key.as_str(), value(old, key), value(new, key)))
        .filter(|(_, old, new)| old != new)
        // An older version did not note every key, so a key that appears with its default is no change.
        .filter(|(_, old, new)| {
            !matches!(
                (*old, *new),
                ("unset", "false" | "\"mock\"" | "\"warn\"" | "\"refuse\"" | "\"profile\"")
            )
        })
        .collect()
}
