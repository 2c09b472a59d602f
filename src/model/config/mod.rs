//! The project's config: its keys, how it is read, and what a new one holds.

pub mod coverage_profile;
pub mod keys;
mod process;
mod settings;

pub use process::{GateMoment, PeriodicCheck, ProjectGate};
use serde_json::Value;
pub use settings::*;

use crate::base::choice::did_you_mean;
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files;
use crate::base::ids::{AcId, SliceId};
use crate::model::policy::{AnyGate, BaselineMode, CoverageScheme, Gate};

pub const PATH: &str = ".cadence/config.json";
/// The hint for every message about a missing test command.
pub const FIND_A_COMMAND: &str =
    "once the project has tests, run `git cadence config detect`, or set verification.testCommand";

/// The section, name and value of each setting that `init` writes for every project. A config without the key gets
/// another value, which keeps an older project working as it did.
pub const NEW_PROJECT_SETTINGS: [(&str, &str, &str); 5] = [
    ("verification", "coverageScheme", "phase-qualified"),
    ("verification", "baseline", "require"),
    ("verification", "wrongAnswers", "require"),
    ("verification", "existingFailures", "flag"),
    ("phaseGuard", "collisions", "warn"),
];

/// A parsed config, with the keys in its file that this version does not know.
#[derive(Default)]
pub struct LoadedConfig {
    pub config: Config,
    pub unknown_keys: Vec<String>,
}

impl LoadedConfig {
    /// Typing mistakes that leave the config valid but not as it was meant.
    pub fn mistakes(&self) -> Vec<String> {
        let keys = self.unknown_keys.iter().map(|key| format!("{PATH}: {}", keys::unknown(key)));
        let gates = self.config.all_gates();
        let is_a_gate = |name: &str| name.parse().is_ok_and(|gate| gates.contains(&gate));
        let seals = self.config.gates.sealed.iter().filter(|name| !is_a_gate(name)).map(|name| {
            let advice = did_you_mean(name, gates.iter().map(AnyGate::as_str));
            format!("{PATH}: gates.sealed names `{name}`, which is no gate, so it seals nothing{advice}")
        });
        keys.chain(seals).collect()
    }
}

/// Parses the file as plain JSON, so that `config set` can fix a config whose values are invalid.
pub fn parse_json(text: &str) -> Result<Value> {
    let json = files::from_json(text);
    match json.doing(|| format!("{PATH} is not valid JSON"))? {
        object @ Value::Object(_) => Ok(object),
        _ => Err(Error::new(format!("{PATH} must hold a JSON object"))),
    }
}

/// Parses and validates the config. Without a file, every setting has its default.
pub fn load(text: Option<&str>) -> Result<LoadedConfig> {
    let Some(text) = text else { return Ok(LoadedConfig::default()) };
    let loaded = from_json(&parse_json(text)?).doing(|| format!("{PATH} is not valid"));
    loaded.map_err(|error| error.hint("fix it by hand, or with `git cadence config set KEY VALUE`"))
}

pub fn from_json(json: &Value) -> Result<LoadedConfig> {
    let mut unknown_keys = Vec::new();
    let mut note = |path: serde_ignored::Path| unknown_keys.push(path.to_string().replace(".?", ""));
    let config: Config = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(json, &mut note))
        .map_err(|error| Error::new(in_plain_words(&error.to_string())))?;
    config.validate()?;
    Ok(LoadedConfig { config, unknown_keys })
}

/// Replaces the names of Rust's number types in one of serde's messages.
pub fn in_plain_words(message: &str) -> String {
    match message.rsplit_once("expected ") {
        Some((start, "a nonzero u32" | "a nonzero u64")) => format!("{start}expected a whole number above 0"),
        Some((start, "u32" | "u64")) => format!("{start}expected a whole number"),
        Some((start, "f64")) => format!("{start}expected a number"),
        _ => message.to_owned(),
    }
}

impl Config {
    /// Checks the rules that deserializing cannot enforce.
    fn validate(&self) -> Result<()> {
        let require = |holds: bool, message: &str| if holds { Ok(()) } else { Err(Error::new(message)) };
        let plain = |key: &str| {
            key.starts_with(|c: char| c.is_ascii_alphanumeric())
                && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
        };
        let has_url = self.notify.webhook.as_ref().is_some_and(|webhook| !webhook.url.is_empty());

        require(self.schema_version <= 1, "schemaVersion: this file is for a newer git cadence; upgrade it")?;
        require(self.schema_version == 1, "schemaVersion: must be 1")?;
        require(
            self.project.as_deref().is_none_or(plain),
            "project: start with a letter or digit, then use letters, digits, `.`, `_` and `-`",
        )?;
        require(
            crate::storage::git::is_branch_name(&self.phase_guard.integration_ref),
            "phaseGuard.integrationRef: must be the name of a branch",
        )?;
        if let Some(name) = &self.store.remote_ref {
            let branch = name.strip_prefix("refs/heads/").unwrap_or(name);
            let is_whole = !name.starts_with("refs/") || name.matches('/').count() > 1;
            require(
                crate::storage::git::is_branch_name(branch) && is_whole && !name.starts_with("refs/tags/"),
                "store.remoteRef: must be the name of a branch, or a full ref name that is no tag",
            )?;
            require(
                branch != self.phase_guard.integration_ref.trim_start_matches("origin/"),
                "store.remoteRef: must be a branch of its own, such as cadence-store, and not the integration branch",
            )?;
        }
        require(
            (0.3..=0.95).contains(&self.subagent_policy.context_budget_threshold),
            "subagentPolicy.contextBudgetThreshold: must be from 0.3 to 0.95",
        )?;
        require(
            self.notify.transport != Transport::Webhook || has_url,
            "notify.transport: `webhook` needs notify.webhook.url",
        )?;
        self.validate_process()?;
        coverage_profile::compile_all(&self.verification.coverage_profiles)
            .doing(|| "verification.coverageProfiles")?;
        Ok(())
    }

    /// The baseline mode in effect. Sealing the gate, or the wrong-answer gate that builds on it, overrides `off`
    /// and `warn`.
    pub fn baseline(&self) -> BaselineMode {
        if self.seals(Gate::Baseline) || self.seals(Gate::WrongAnswer) {
            BaselineMode::Require
        } else {
            self.verification.baseline
        }
    }

    /// The mode of the wrong-answer gate in effect. Sealing the gate overrides `off` and `warn`.
    pub fn wrong_answers(&self) -> BaselineMode {
        if self.seals(Gate::WrongAnswer) { BaselineMode::Require } else { self.verification.wrong_answers }
    }

    pub fn seals(&self, gate: impl Into<AnyGate>) -> bool {
        self.sealed().contains(&gate.into())
    }

    /// The gates that cannot be bypassed. The flow gate is among them whenever a flow is required.
    pub fn sealed(&self) -> Vec<AnyGate> {
        let required = (!self.gates.flows.is_empty()).then_some(Gate::Flow.into());
        self.gates.sealed.iter().filter_map(|name| name.parse().ok()).chain(required).collect()
    }
}

impl VerificationSettings {
    /// The token that links a test to `criterion`.
    pub fn token(&self, slice: SliceId, criterion: AcId) -> String {
        match self.coverage_scheme {
            CoverageScheme::PhaseQualified => format!("{slice}/{criterion}"),
            CoverageScheme::Bare => criterion.to_string(),
        }
    }

    /// The test command. A blank one counts as unset, because it would exit 0 and look like a pass.
    pub fn command(&self) -> Option<&str> {
        self.test_command.as_deref().filter(|command| !command.trim().is_empty())
    }
}
