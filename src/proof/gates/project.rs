//! The project's own gates: which of them a slice faces, and what their runs mean.

use super::{Policy, Waivers};
use crate::base::error::Result;
use crate::base::process::ProcessEnd;
use crate::base::report::list;
use crate::model::config::ProjectGate;
use crate::model::ruling::{GateStatus, GateVerdict, Problem, Ruling};
use crate::proof::project_gates::{GateRun, GateRunState};

impl Policy {
    /// Decides whether a gate applies. `touches` says whether the work changes a file that one of some
    /// patterns matches. A sealed gate holds for every tier.
    pub fn select(
        &self,
        gate: &ProjectGate,
        touches: impl FnOnce(&[String]) -> Result<bool>,
    ) -> Result<GateRun> {
        let other_tiers =
            gate.tiers.as_ref().filter(|tiers| !tiers.contains(&self.tier) && !self.seals(gate.name));
        let progress = match (other_tiers, gate.patterns()) {
            (Some(tiers), _) => GateRunState::Exempt(format!("it is for {} slices", list(tiers))),
            (_, Some(patterns)) if !touches(&patterns)? => {
                GateRunState::Exempt(format!("the work does not touch {}", list(gate.paths.iter().flatten())))
            }
            _ => GateRunState::Pending,
        };
        Ok(GateRun { name: gate.name, command: gate.run.clone(), progress })
    }

    /// Turns the run of one of the project's gates into a ruling.
    pub fn rule_on(&self, run: &GateRun, waivers: &Waivers) -> Ruling {
        let command = crate::base::redact::redact(&run.command);
        let verdict = match &run.progress {
            GateRunState::Exempt(why) => GateVerdict::Skipped(why.clone()),
            GateRunState::Pending => GateVerdict::Waiting,
            GateRunState::Undeclared => GateVerdict::unless([Problem::new(
                format!("the flow asks for the gate {}, which gates.custom no longer has", run.name),
                "put it back into the config",
            )]),
            GateRunState::Passed | GateRunState::PassedBefore => GateVerdict::Pass,
            GateRunState::Failed { ending, tail } => {
                let remedy = match ending {
                    ProcessEnd::TimedOutAfterMs(_) => "end what hangs, or raise verification.testTimeoutMs",
                    ProcessEnd::Exited(126 | 127) => {
                        "install the program that it needs, or correct it in gates.custom"
                    }
                    _ => "make it pass",
                };
                let message = format!("the gate {} failed: `{command}` {ending}", run.name);
                GateVerdict::unless([Problem::new(message, remedy).showing(tail.clone())])
            }
        };
        let mut ruling = self.rule(run.name, verdict, waivers);
        if ruling.status == GateStatus::Passed {
            let when =
                if matches!(run.progress, GateRunState::PassedBefore) { " on this tree before" } else { "" };
            ruling.note = Some(format!("`{command}` exited 0{when}"));
        }
        ruling
    }
}
