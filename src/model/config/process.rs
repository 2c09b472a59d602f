//! The lists in the config that hold a team's own process.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Config;
use crate::base::choice::choice;
use crate::base::error::{Error, Result};
use crate::base::name::{Name, repeated};
use crate::base::report::list;
use crate::model::policy::{AnyGate, Gate, Tier};

choice! {
    /// The point in the loop at which a project's own gate runs.
    GateMoment { Approve = "approve", Task = "task", Settle = "settle" }
}

/// A gate that the project defines as a shell command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with name, run and at")]
pub struct ProjectGate {
    pub name: Name,
    /// A shell command, which passes by exiting 0.
    pub run: String,
    /// When it runs.
    pub at: GateMoment,
    /// Only for plans of these tiers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tiers: Option<Vec<Tier>>,
    /// Only when a file that matches one of these patterns changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paths: Option<Vec<String>>,
}

/// A chore that comes due at a fixed interval.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object with name and everyDays")]
pub struct PeriodicCheck {
    pub name: Name,
    pub every_days: NonZeroU32,
    /// A shell command, which passes by exiting 0. Without one, somebody does it and says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// What is to be done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
}

impl ProjectGate {
    /// The first setting that would leave the gate unable ever to refuse, if there is one.
    fn config_error(&self) -> Option<&'static str> {
        let no_path = |paths: &Vec<String>| paths.iter().all(|path| path.trim().is_empty());
        let errors = [
            (self.name.as_str().parse::<Gate>().is_ok(), "has the name of a built-in gate"),
            (self.run.trim().is_empty(), "has a blank `run`"),
            (self.tiers.as_ref().is_some_and(Vec::is_empty), "has no tier; leave `tiers` out for all"),
            (self.paths.as_ref().is_some_and(no_path), "has no path; leave `paths` out for all"),
        ];
        errors.into_iter().find_map(|(holds, error)| holds.then_some(error))
    }

    /// The globs for `paths`, in which a folder stands for everything in it.
    pub fn patterns(&self) -> Option<Vec<String>> {
        let paths = self.paths.as_ref()?.iter().map(|path| path.trim().trim_matches('/'));
        Some(paths.flat_map(|path| [path.to_owned(), format!("{path}/**")]).collect())
    }
}

impl Config {
    pub(super) fn validate_process(&self) -> Result<()> {
        let (gates, checks) = (&self.gates.custom, &self.checks);
        let is_blank = |check: &&PeriodicCheck| check.run.as_ref().is_some_and(|run| run.trim().is_empty());
        let errors = [
            gates.iter().find_map(|gate| Some(("gates.custom", gate.name, gate.config_error()?))),
            repeated(gates.iter().map(|gate| gate.name)).map(|name| ("gates.custom", name, "stands twice")),
            checks.iter().find(is_blank).map(|check| ("checks", check.name, "has a blank `run`")),
            repeated(checks.iter().map(|check| check.name)).map(|name| ("checks", name, "stands twice")),
        ];
        let first = errors.into_iter().flatten().next();
        first.map_or(Ok(()), |(key, name, error)| Err(Error::new(format!("{key}: `{name}` {error}"))))
    }

    /// The reason that `gates.flows` does not allow a slice's choice of flow, if it does not.
    pub fn flow_choice_error(&self, flow: Option<Name>) -> Option<String> {
        let allowed = &self.gates.flows;
        let has = flow.map_or("none".into(), |name| name.to_string());
        (!allowed.is_empty() && flow.is_none_or(|name| !allowed.contains(&name))).then(|| {
            format!("gates.flows asks for one of the flows {}, and the slice has {has}", list(allowed))
        })
    }

    pub fn project_gate(&self, name: Name) -> Option<&ProjectGate> {
        self.gates.custom.iter().find(|gate| gate.name == name)
    }

    /// The built-in gates, followed by the project's own.
    pub fn all_gates(&self) -> Vec<AnyGate> {
        let own = self.gates.custom.iter().map(|gate| gate.name.into());
        Gate::ALL.iter().copied().map(AnyGate::from).chain(own).collect()
    }
}
