//! All that an agent needs to take the current step of a flow.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::name::Name;
use crate::base::report::{Text, list};
use crate::model::flow::{FlowPosition, FlowProgress, StepAttempt, StepKind, StepOutcome, step_attempts};
use crate::model::policy::AnyGate;
use crate::model::project::Project;
use crate::model::ruling::{Problem, Ruling};
use crate::model::state::Loop;
use crate::workflow::next_step::NextSteps;
use crate::workflow::ruling_text;

choice! { Cause { Failed = "failed", Rejected = "rejected", CodeChanged = "code-changed" } }

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Guidance {
    name: Name,
    /// Absent when only the settle is left.
    pub step: Option<Current>,
    waits_for_a_person: bool,
    /// The latest cause is last.
    came_back: Vec<Setback>,
    rules: Vec<RuleFile>,
    /// The latest output of each step that has one.
    handed_in: BTreeMap<String, Value>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Current {
    pub id: Name,
    #[serde(rename = "type")]
    kind: StepKind,
    /// Counted from 1, in the flow's file.
    index: usize,
    total: usize,
    pub instructions: String,
    gates: Vec<AnyGate>,
    /// The JSON Schema of what `step done --output` takes.
    output: Option<Value>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Setback {
    from: Name,
    cause: Cause,
    /// What the person said.
    reason: Option<String>,
    problems: Vec<Problem>,
    round: u32,
    max_rounds: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct RuleFile {
    path: String,
    text: String,
}

impl Guidance {
    pub fn of(project: &Project, here: &Loop, moves: &NextSteps) -> Result<Option<Self>> {
        let Some((open, flow_position)) =
            here.active.as_ref().map(|active| &active.open).zip(moves.flow_position)
        else {
            return Ok(None);
        };
        let Some(flow_progress) = open.flow_progress() else { return Ok(None) };
        let steps = &flow_progress.flow.steps;
        let current =
            (1..).zip(steps).find(|(_, step)| flow_position.step.is_some_and(|(id, _)| id == step.id));
        let outputs = step_attempts(&open.steps)
            .filter_map(|(_, each)| Some((each.id.to_string(), each.output.clone()?)));
        Ok(Some(Self {
            name: flow_position.flow,
            step: current.map(|(index, step)| Current {
                id: step.id,
                kind: step.kind,
                index,
                total: steps.len(),
                instructions: step.instructions.clone(),
                gates: step.gates.clone(),
                output: step.output.clone(),
            }),
            waits_for_a_person: flow_position.awaits_a_person(),
            came_back: setbacks(&flow_progress, flow_position),
            rules: project.rules()?.into_iter().map(|(path, text)| RuleFile { path, text }).collect(),
            handed_in: outputs.collect(),
        }))
    }

    pub fn text(&self, out: &mut Text) {
        self.step_text(out);
        for Setback { from, cause, reason, problems, round, max_rounds } in &self.came_back {
            let limit = max_rounds.filter(|_| *round > 0).map(|most| format!(" (round {round} of {most})"));
            out.line(match cause {
                Cause::CodeChanged => format!(
                    "The code has changed since {from} passed; new files count, unless git ignores them."
                ),
                _ => format!(
                    "Back from {from}, which {}{}:",
                    if *cause == Cause::Failed { "failed" } else { "a person rejected" },
                    limit.unwrap_or_default()
                ),
            });
            reason.iter().for_each(|reason| out.quote(reason));
            ruling_text::problems(out, problems.iter());
        }
        if !self.rules.is_empty() && self.step.is_some() {
            out.line(format!("The project's rules: {}", list(self.rules.iter().map(|rule| &rule.path))));
        }
    }

    pub fn step_text(&self, out: &mut Text) {
        let Some(Current { id, kind, index, total, instructions, gates, output }) = &self.step else {
            return;
        };
        let gates = if gates.is_empty() { String::new() } else { format!(": {}", list(gates)) };
        out.line(format!("\nStep {index} of {total} in the flow {}: {id} ({kind}{gates})", self.name));
        out.quote(instructions);
        output
            .iter()
            .for_each(|schema| out.line(format!("Hand in, with --output, JSON of this schema: {schema}")));
    }
}

fn setbacks(flow_progress: &FlowProgress, flow_position: FlowPosition) -> Vec<Setback> {
    let setback = |from: Name, cause| {
        let most = flow_progress.flow.step(from).and_then(|step| step.on_fail?.max_rounds);
        Setback {
            from,
            cause,
            reason: None,
            problems: Vec::new(),
            round: flow_progress.failures(from),
            max_rounds: most.map(Into::into),
        }
    };
    let of_passage = |attempt: &&StepAttempt| Setback {
        reason: attempt.note.clone(),
        problems: attempt.gates.iter().flat_map(Ruling::obstacles).cloned().collect(),
        ..setback(
            attempt.id,
            if attempt.outcome == StepOutcome::Rejected { Cause::Rejected } else { Cause::Failed },
        )
    };
    let outdated = flow_position
        .step
        .filter(|_| flow_position.is_outdated)
        .map(|(id, _)| setback(id, Cause::CodeChanged));
    flow_progress.setbacks().iter().map(of_passage).chain(outdated).collect()
}
