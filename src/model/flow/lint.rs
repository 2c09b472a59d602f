//! Finds the errors in a flow that has parsed.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::{END, Flow, FlowStep, StepKind, output_schema};
use crate::base::choice::did_you_mean;
use crate::base::name::{Name, repeated};
use crate::base::report::list;
use crate::model::config::Config;
use crate::model::policy::{AnyGate, Gate};
use crate::model::review::ReviewKind;

/// The built-in gates that a check step may run: they can judge unfinished work, and ask no person or model.
const CHECKS: [Gate; 9] = [
    Gate::StructuralVerifier,
    Gate::BoundaryScan,
    Gate::TaskVerifyRequired,
    Gate::BuildTestMustPass,
    Gate::TestCoverage,
    Gate::SkillAudit,
    Gate::EvidenceFloor,
    Gate::Baseline,
    Gate::WrongAnswer,
];

/// One error in a flow's file, with the step that it is in.
#[derive(Clone, Debug, Serialize)]
pub struct FlowError {
    pub step: Option<String>,
    pub message: String,
}

impl FlowError {
    pub fn new(step: Option<String>, message: impl Into<String>) -> Self {
        Self { step, message: message.into() }
    }

    fn of(step: Name, message: impl Into<String>) -> Self {
        Self::new(Some(step.to_string()), message)
    }
}

impl fmt::Display for FlowError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(step) = &self.step {
            write!(f, "step {step}: ")?;
        }
        f.write_str(&self.message)
    }
}

/// Finds the errors within each step.
pub fn steps(flow: &Flow, config: &Config) -> Vec<FlowError> {
    let errors_of = |step: &FlowStep| {
        let (kind, is_agent) = (step.kind, step.kind == StepKind::Agent);
        let rules = [
            (step.id.as_str() == END, "that id stands for the end of the flow; choose another"),
            (is_agent && step.instructions.trim().is_empty(), "an agent's step needs `instructions`"),
            (is_agent && step.on_fail.is_some(), "an agent's step cannot fail, so it takes no `onFail`"),
            (!is_agent && step.output.is_some(), "only an agent's step has an `output`"),
            (kind.is_run_by_gates() && step.gates.is_empty(), "it names no `gates`, so it could not fail"),
            (!kind.is_run_by_gates() && !step.gates.is_empty(), "only a check or a review has `gates`"),
            (
                kind.is_run_by_gates() && step.on_fail.is_none(),
                "it needs `onFail`, with `goto` and `maxRounds`",
            ),
            (
                kind.is_run_by_gates() && step.on_fail.is_some_and(|route| route.max_rounds.is_none()),
                "its `onFail` has no `maxRounds`, so it is a loop with no limit",
            ),
        ];
        let mut found: Vec<_> =
            rules.iter().filter(|(holds, _)| *holds).map(|(_, message)| (*message).to_owned()).collect();
        if kind.is_run_by_gates() {
            found.extend(step.gates.iter().filter_map(|gate| gate_error(*gate, kind, config)));
        }
        let schema_error =
            step.output.as_ref().and_then(|schema| output_schema::OutputSchema::new(schema).err());
        found.extend(schema_error.map(|error| format!("`output` is no JSON Schema: {error}")));
        found.into_iter().map(|message| FlowError::of(step.id, message)).collect::<Vec<_>>()
    };
    flow.steps.iter().flat_map(errors_of).collect()
}

/// Explains why a step of this kind cannot run `gate`, if it cannot.
fn gate_error(gate: AnyGate, kind: StepKind, config: &Config) -> Option<String> {
    let allowed: Vec<AnyGate> = match kind {
        StepKind::Review => ReviewKind::AT_SETTLE.iter().map(|kind| kind.gate().into()).collect(),
        _ => config
            .all_gates()
            .into_iter()
            .filter(|each| each.built_in().is_none() || each.is_among(&CHECKS))
            .collect(),
    };
    let what = if config.all_gates().contains(&gate) {
        format!("a {kind} cannot ask for {gate}")
    } else {
        format!("the gate `{gate}` is unknown: it is not built in, and not in gates.custom")
    };
    let advice = match did_you_mean(gate.as_str(), allowed.iter().map(AnyGate::as_str)) {
        advice if advice.is_empty() => format!("; a {kind} takes {}", list(&allowed)),
        advice => advice,
    };
    (!allowed.contains(&gate)).then(|| what + &advice)
}

/// Finds the errors in the transitions between steps: unknown targets, unreachable steps and endless loops.
pub fn routes(flow: &Flow) -> Vec<FlowError> {
    if flow.steps.is_empty() {
        return vec![FlowError::new(None, "it has no steps")];
    }
    let mut errors = Vec::from_iter(
        repeated(flow.steps.iter().map(|step| step.id)).map(|id| FlowError::of(id, "two steps have this id")),
    );
    for step in &flow.steps {
        let targets = [
            ("next", step.next.filter(|next| next.as_str() != END)),
            ("onFail.goto", step.on_fail.map(|each| each.goto)),
        ];
        for (key, target) in targets {
            errors.extend(target.filter(|target| flow.step(*target).is_none()).map(|target| {
                let advice = did_you_mean(target.as_str(), flow.steps.iter().map(|each| each.id.as_str()));
                FlowError::of(step.id, format!("`{key}` names `{target}`, which is no step{advice}"))
            }));
        }
    }
    if !errors.is_empty() {
        return errors;
    }
    let failure_target = |step: &FlowStep| flow.step(flow.failure_route(step)?.goto);
    let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(flow.steps.first()));
    while let Some(step) = pending.pop() {
        if reached.insert(step.id) {
            pending.extend(flow.after(step).into_iter().chain(failure_target(step)));
        }
    }
    for step in &flow.steps {
        let returns = |from| flow.steps_from(from).any(|each| each.id == step.id);
        let is_reachable = reached.contains(&step.id);
        let failure_skips_it = failure_target(step).is_some() && !returns(failure_target(step));
        let rules = [
            (!is_reachable, "it is unreachable: no step leads to it"),
            (
                step.next.is_some() && returns(flow.after(step)),
                "its `next` leads back to it, in a loop with no limit",
            ),
            (
                failure_skips_it && step.on_fail.is_some(),
                "`onFail.goto` does not lead back to it, so a failure would go past it",
            ),
            // An approval's default route goes to the main path, so it never returns to a step off that path.
            (
                failure_skips_it && step.on_fail.is_none() && is_reachable,
                "it needs an `onFail.goto` that leads back to it, or a rejection would go past it",
            ),
        ];
        errors.extend(
            rules.iter().filter(|(holds, _)| *holds).map(|(_, message)| FlowError::of(step.id, *message)),
        );
    }
    errors
}
