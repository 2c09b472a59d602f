//! What can be wrong with a flow that reads well.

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

/// The built-in gates that say something about unfinished work, and ask nobody.
const CHECKS: [Gate; 8] = [
    Gate::StructuralVerifier,
    Gate::BoundaryScan,
    Gate::TaskVerifyRequired,
    Gate::BuildTestMustPass,
    Gate::TestCoverage,
    Gate::SkillAudit,
    Gate::EvidenceFloor,
    Gate::Baseline,
];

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
        self.step.iter().try_for_each(|step| write!(f, "step {step}: "))?;
        f.write_str(&self.message)
    }
}

/// The faults of each step by itself.
pub fn steps(flow: &Flow, config: &Config) -> Vec<FlowError> {
    let each = |step: &FlowStep| {
        let (kind, is_agent) = (step.kind, step.kind == StepKind::Agent);
        let flaws = [
            (step.id.as_str() == END, "that id stands for the end of the flow; choose another"),
            (is_agent && step.instructions.trim().is_empty(), "an agent's step needs `instructions`"),
            (is_agent && step.on_fail.is_some(), "an agent's step cannot fail, so it takes no `onFail`"),
            (!is_agent && step.output.is_some(), "only an agent's step has an `output`"),
            (kind.runs() && step.gates.is_empty(), "it names no `gates`, so it could not fail"),
            (!kind.runs() && !step.gates.is_empty(), "only a check or a review has `gates`"),
            (kind.runs() && step.on_fail.is_none(), "it needs `onFail`, with `goto` and `maxRounds`"),
            (
                kind.runs() && step.on_fail.is_some_and(|retreat| retreat.max_rounds.is_none()),
                "its `onFail` has no `maxRounds`, so it is a loop with no limit",
            ),
        ];
        let mut found: Vec<_> =
            flaws.iter().filter(|(holds, _)| *holds).map(|(_, flaw)| (*flaw).to_owned()).collect();
        found
            .extend(step.gates.iter().filter(|_| kind.runs()).filter_map(|gate| misfit(*gate, kind, config)));
        let unsound = step.output.as_ref().and_then(|schema| output_schema::OutputSchema::new(schema).err());
        found.extend(unsound.map(|error| format!("`output` is no JSON Schema: {error}")));
        found.into_iter().map(|message| FlowError::of(step.id, message)).collect::<Vec<_>>()
    };
    flow.steps.iter().flat_map(each).collect()
}

fn misfit(gate: AnyGate, kind: StepKind, config: &Config) -> Option<String> {
    let fitting: Vec<AnyGate> = match kind {
        StepKind::Review => ReviewKind::AT_SETTLE.iter().map(|kind| kind.gate().into()).collect(),
        _ => config
            .all_gates()
            .into_iter()
            .filter(|each| each.built_in().is_none() || each.is_among(&CHECKS))
            .collect(),
    };
    let what = match config.all_gates().contains(&gate) {
        true => format!("a {kind} cannot ask for {gate}"),
        false => format!("the gate `{gate}` is unknown: it is not built in, and not in gates.custom"),
    };
    let advice = match did_you_mean(gate.as_str(), fitting.iter().map(AnyGate::as_str)) {
        advice if advice.is_empty() => format!("; a {kind} takes {}", list(&fitting)),
        advice => advice,
    };
    (!fitting.contains(&gate)).then(|| what + &advice)
}

/// The faults of the ways between the steps.
pub fn routes(flow: &Flow) -> Vec<FlowError> {
    if flow.steps.is_empty() {
        return vec![FlowError::new(None, "it has no steps")];
    }
    let mut faults = Vec::from_iter(
        repeated(flow.steps.iter().map(|step| step.id)).map(|id| FlowError::of(id, "two steps have this id")),
    );
    for step in &flow.steps {
        let targets = [
            ("next", step.next.filter(|next| next.as_str() != END)),
            ("onFail.goto", step.on_fail.map(|each| each.goto)),
        ];
        for (key, target) in targets {
            faults.extend(target.filter(|target| flow.step(*target).is_none()).map(|target| {
                let advice = did_you_mean(target.as_str(), flow.steps.iter().map(|each| each.id.as_str()));
                FlowError::of(step.id, format!("`{key}` names `{target}`, which is no step{advice}"))
            }));
        }
    }
    if !faults.is_empty() {
        return faults;
    }
    let back = |step: &FlowStep| flow.step(flow.retreat(step)?.goto);
    let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(flow.steps.first()));
    while let Some(step) = pending.pop() {
        if reached.insert(step.id) {
            pending.extend(flow.after(step).into_iter().chain(back(step)));
        }
    }
    for step in &flow.steps {
        let returns = |from| flow.onward(from).any(|each| each.id == step.id);
        let flaws = [
            (!reached.contains(&step.id), "it is unreachable: no step leads to it"),
            (
                step.next.is_some() && returns(flow.after(step)),
                "its `next` leads back to it, in a loop with no limit",
            ),
            (
                back(step).is_some() && !returns(back(step)),
                "`onFail.goto` does not lead back to it, so a failure would go past it",
            ),
        ];
        faults
            .extend(flaws.iter().filter(|(holds, _)| *holds).map(|(_, flaw)| FlowError::of(step.id, *flaw)));
    }
    faults
}
