//! Chooses which of the project's own gates an assessment runs.

use super::{Change, Request, Subject};
use crate::base::error::Result;
use crate::base::globs::Globs;
use crate::model::config::{GateMoment, ProjectGate};
use crate::model::policy::AnyGate;
use crate::model::ruling::GateStatus;
use crate::proof::gates::{GateSet, Moment, Policy};
use crate::proof::project_gates::{GateRun, GateRunState};

pub(super) fn select(
    change: &Change,
    subject: Subject,
    request: &Request,
    policy: &Policy,
) -> Result<Vec<GateRun>> {
    let touches = |patterns: &[String]| {
        let paths = match subject {
            Subject::Settled(settled, among) => among.paths_of(settled, &change.paths()),
            Subject::NoPlan | Subject::Open(..) => change.paths(),
        };
        Globs::new(patterns).map(|globs| paths.iter().any(|path| globs.matches(path)))
    };
    let mut runs = Vec::new();
    for gate in change.config.gates.custom.iter().filter(|gate| is_due(gate, subject, request, policy)) {
        runs.push(policy.select(gate, touches)?);
    }
    if let GateSet::Only(named) = request.gates {
        for gate in named {
            if let AnyGate::Project(name) = *gate
                && change.config.project_gate(name).is_none()
            {
                runs.push(GateRun { name, command: String::new(), progress: GateRunState::Undeclared });
            }
        }
    }
    Ok(runs)
}

fn is_due(gate: &ProjectGate, subject: Subject, request: &Request, policy: &Policy) -> bool {
    match (request.gates, gate.at) {
        (GateSet::Only(named), _) => named.contains(&gate.name.into()),
        (GateSet::At(Moment::Task), GateMoment::Task) | (GateSet::At(Moment::Settle), GateMoment::Settle) => {
            true
        }
        // Naming a gate of an earlier moment brings it to the settle, where its bypass can be recorded.
        (GateSet::At(Moment::Settle), _) if request.choices.waivers.names(gate.name) => true,
        // A task's gate must still hold for the finished work, unless it was bypassed.
        (GateSet::At(Moment::Settle), GateMoment::Task) => {
            policy.seals(gate.name) || !was_bypassed(gate, subject)
        }
        _ => false,
    }
}

fn was_bypassed(gate: &ProjectGate, subject: Subject) -> bool {
    let rulings = subject.steps().into_iter().flat_map(|active| active.open.rulings());
    let own = rulings.filter(|(_, ruling)| {
        ruling.gate == AnyGate::from(gate.name) && ruling.status != GateStatus::Skipped
    });
    own.last().is_some_and(|(_, ruling)| ruling.status == GateStatus::Bypassed)
}
