//! Regex profiles, which find tests in languages that have no parser here.

mod builtin;
mod extent;
mod mask;
mod read;

use std::sync::OnceLock;

use fancy_regex::Regex;

use crate::base::error::Result;
use crate::model::config::Config;
use crate::model::config::coverage_profile::{self, ProfilePatterns, ProfileSpec};
use crate::model::ecosystem;

/// The custom profiles of a config, and the built-in ones behind them.
#[derive(Debug, Default)]
pub struct Profiles {
    custom: Vec<RegexProfile>,
    builtin: [OnceLock<RegexProfile>; builtin::COUNT],
}

/// A compiled coverage profile, which finds tests by regular expressions.
#[derive(Debug)]
pub struct RegexProfile {
    spec: ProfileSpec,
    patterns: ProfilePatterns,
    /// The patterns for suites and helpers. Only a built-in profile has them, and only such a profile
    /// tells constants from other operands.
    structure: Option<StructurePatterns>,
}

#[derive(Debug)]
struct StructurePatterns {
    suite: Regex,
    helper: Regex,
}

impl Profiles {
    /// Compiles the profiles of `verification.coverageProfiles`.
    pub fn of_config(config: &Config) -> Result<Self> {
        Self::new(&config.verification.coverage_profiles)
    }

    pub(super) fn new(specs: &[ProfileSpec]) -> Result<Self> {
        let compiled = specs.iter().cloned().zip(coverage_profile::compile_all(specs)?);
        let custom =
            compiled.map(|(spec, patterns)| RegexProfile { spec, patterns, structure: None }).collect();
        Ok(Self { custom, ..Self::default() })
    }

    pub(super) fn custom_for(&self, file: &str) -> Option<&RegexProfile> {
        self.custom.iter().find(|profile| profile.spec.claims(file))
    }

    pub(super) fn of(&self, file: &str) -> Result<Option<&RegexProfile>> {
        if let Some(custom) = self.custom_for(file) {
            return Ok(Some(custom));
        }
        let mut all = builtin::ALL.iter().zip(&self.builtin);
        let Some((builtin, compiled)) =
            all.find(|(builtin, _)| ecosystem::has_extension(file, builtin.extensions))
        else {
            return Ok(None);
        };
        if compiled.get().is_none() {
            let profile = builtin.compile()?;
            compiled.get_or_init(|| profile);
        }
        Ok(compiled.get())
    }
}

impl RegexProfile {
    pub fn id(&self) -> &str {
        &self.spec.id
    }
}
