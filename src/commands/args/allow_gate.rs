//! `--allow`, which goes past any gate that can be bypassed, and the older `--allow-gate`.

use crate::base::choice::did_you_mean;
use crate::base::error::{Error, Result};
use crate::base::ids::AcId;
use crate::base::name::Name;
use crate::base::redact::redact_prose;
use crate::model::config::Config;
use crate::model::policy::{AnyGate, Gate};
use crate::model::ruling::{ALLOW, ALLOW_GATE, Waiver};
use crate::proof::gates;
use crate::proof::gates::Waivers;

#[derive(clap::Args, Debug, Default)]
pub struct AllowGateArgs {
    /// Go past a gate that refuses, for one criterion or for all; the record says so
    #[arg(long, value_name = "GATE[:AC][:REASON]")]
    allow: Vec<String>,
    /// Go past a failing gate of gates.custom; the record keeps the reason
    #[arg(long, value_name = "NAME:REASON", value_parser = with_reason, hide = true)]
    allow_gate: Vec<(Name, String)>,
}

fn with_reason(text: &str) -> Result<(Name, String)> {
    match text.split_once(':').map(|(name, reason)| (name, reason.trim())) {
        Some((name, reason)) if !reason.is_empty() => Ok((name.parse()?, redact_prose(reason))),
        _ => Err(Error::new("give a gate and a reason, as in 'lint:the rule is wrong here'")),
    }
}

fn parse_allow(typed: &str, config: &Config) -> Result<(AnyGate, Option<AcId>, Option<String>)> {
    let (name, rest) = typed.split_once(':').unwrap_or((typed, ""));
    let known: Vec<_> = config.all_gates();
    let Some(gate) = name.trim().parse().ok().filter(|gate| known.contains(gate)) else {
        let advice = did_you_mean(name, known.iter().map(AnyGate::as_str));
        return Err(
            Error::bad_input(format!("there is no gate `{name}`{advice}")).hint("a refusal names its gate")
        );
    };
    if gate.built_in().is_some_and(|gate| gates::row(gate).flag.is_none()) {
        return Err(Error::bad_input(format!("{gate} has no bypass")));
    }
    let (first, after) = rest.split_once(':').unwrap_or((rest, ""));
    let (criterion, reason) = first.trim().parse().map_or((None, rest.trim()), |id| (Some(id), after.trim()));
    if reason.is_empty() && gates::needs_a_reason(gate) {
        return Err(Error::bad_input(format!("going past {gate} takes a reason"))
            .hint(format!("write `--allow '{}:why'`", typed.trim_end_matches(':'))));
    }
    Ok((gate, criterion, Some(redact_prose(reason)).filter(|reason| !reason.is_empty())))
}

impl AllowGateArgs {
    pub fn waivers(&self, config: &Config) -> Result<Waivers> {
        let mut waivers = Waivers::default();
        for typed in &self.allow {
            let (gate, criterion, reason) =
                parse_allow(typed, config).map_err(|error| error.within("--allow"))?;
            waivers.add(gate, criterion, Waiver { flag: ALLOW.into(), reason });
        }
        for (name, reason) in &self.allow_gate {
            let built_in =
                name.as_str().parse::<Gate>().ok().filter(|gate| gates::row(*gate).flag == Some(ALLOW_GATE));
            if built_in.is_none() && config.project_gate(*name).is_none() {
                let advice =
                    did_you_mean(name.as_str(), config.gates.custom.iter().map(|gate| gate.name.as_str()));
                return Err(Error::bad_input(format!("gates.custom has no gate `{name}`{advice}"))
                    .hint("`--allow` goes past a built-in gate"));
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
