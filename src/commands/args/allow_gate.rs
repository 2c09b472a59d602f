//! The `--allow-gate` flag, which goes past a gate that has no flag of its own.

use crate::base::choice::did_you_mean;
use crate::base::error::{Error, Result};
use crate::base::name::Name;
use crate::base::redact::redact_prose;
use crate::model::config::Config;
use crate::model::policy::{AnyGate, Gate};
use crate::model::ruling::{ALLOW_GATE, Waiver};
use crate::proof::gates;
use crate::proof::gates::Waivers;

#[derive(clap::Args, Debug, Default)]
pub struct AllowGateArgs {
    /// Go past a failing gate of gates.custom; the record keeps the reason
    #[arg(long, value_name = "NAME:REASON", value_parser = with_reason)]
    allow_gate: Vec<(Name, String)>,
}

fn with_reason(text: &str) -> Result<(Name, String)> {
    match text.split_once(':').map(|(name, reason)| (name, reason.trim())) {
        Some((name, reason)) if !reason.is_empty() => Ok((name.parse()?, redact_prose(reason))),
        _ => Err(Error::new("give a gate and a reason, as in 'lint:the rule is wrong here'")),
    }
}

impl AllowGateArgs {
    pub fn waivers(&self, config: &Config) -> Result<Waivers> {
        let mut waivers = Waivers::default();
        for (name, reason) in &self.allow_gate {
            let built_in =
                name.as_str().parse::<Gate>().ok().filter(|gate| gates::row(*gate).flag == Some(ALLOW_GATE));
            if built_in.is_none() && config.project_gate(*name).is_none() {
                let advice =
                    did_you_mean(name.as_str(), config.gates.custom.iter().map(|gate| gate.name.as_str()));
                return Err(Error::bad_input(format!("gates.custom has no gate `{name}`{advice}"))
                    .hint("a built-in gate has a flag of its own, which its refusal names"));
            }
            waivers.add(
                built_in.map_or(AnyGate::from(*name), AnyGate::from),
                None,
                Waiver { flag: ALLOW_GATE.into(), reason: Some(reason.clone()) },
            );
        }
        Ok(waivers)
    }
}
