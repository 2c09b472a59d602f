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

choice! {
    /// The reason that a slice was sent back to an earlier step.
    ReworkCause { Failed = "failed", Rejected = "rejected", CodeChanged = "code-changed" }
}

/// The current step of a flow, with everything that an agent needs to take it.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FlowGuidance {
    name: Name,
    /// The current step, which is absent when only the settle is left.
    pub step: Option<StepGuidance>,
    waits_for_a_person: bool,
    /// The reasons that the slice was sent back, oldest first.
    came_back: Vec<ReworkReason>,
    rules: Vec<RuleFile>,
    /// The latest output of each step that has one.
    handed_in: BTreeMap<String, Value>,
}

/// The step of a flow that a slice is at.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StepGuidance {
    pub id: Name,
    #[serde(rename = "type")]
    kind: StepKind,
    /// The step's position in the flow's file, counted from 1.
    index: usize,
    total: usize,
    pub instructions: String,
    gates: Vec<AnyGate>,
    /// The JSON Schema of what `step done --output` takes.
    output: Option<Value>,
}

/// One reason that a slice was sent back.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ReworkReason {
    from: Name,
    cause: ReworkCause,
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

impl FlowGuidance {
    pub fn of(project: &Project, here: &Loop, next_steps: &NextSteps) -> Result<Option<Self>> {
        let Some((open, flow_position)) =
            here.active.as_ref().map(|active| &active.open).zip(next_steps.flow_position)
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
            step: current.map(|(index, step)| StepGuidance {
                id: step.id,
                kind: step.kind,
                index,
                total: steps.len(),
                instructions: step.instructions.clone(),
                gates: step.gates.clone(),
                output: step.output.clone(),
            }),
            waits_for_a_person: flow_position.awaits_a_person(),
            came_back: rework_reasons(&flow_progress, flow_position),
            rules: project.rules()?.into_iter().map(|(path, text)| RuleFile { path, text }).collect(),
            handed_in: outputs.collect(),
        }))
    }

    pub fn text(&self, out: &mut Text) {
        self.step_text(out);
        for ReworkReason { from, cause, reason, problems, round, max_rounds } in &self.came_back {
            let limit = match max_rounds {
                Some(most) if *round > 0 => format!(" (round {round} of {most})"),
                _ => String::new(),
            };
            out.line(match cause {
                ReworkCause::CodeChanged => format!(
                    "The code has changed since {from} passed; new files count, unless git ignores them."
                ),
                _ => format!(
                    "Back from {from}, which {}{}:",
                    if *cause == ReworkCause::Failed { "failed" } else { "a person rejected" },
                    limit
                ),
            });
            if let Some(reason) = reason {
                out.quote(reason);
            }
            ruling_text::problems(out, problems.iter());
        }
        if !self.rules.is_empty() && self.step.is_some() {
            out.line(format!("The project's rules: {}", list(self.rules.iter().map(|rule| &rule.path))));
        }
    }

    pub fn step_text(&self, out: &mut Text) {
        let Some(StepGuidance { id, kind, index, total, instructions, gates, output }) = &self.step else {
            return;
        };
        let gates = if gates.is_empty() { String::new() } else { format!(": {}", list(gates)) };
        out.line(format!("\nStep {index} of {total} in the flow {}: {id} ({kind}{gates})", self.name));
        out.quote(instructions);
        if let Some(schema) = output {
            out.line(format!("Hand in, with --output, JSON of this schema: {schema}"));
        }
    }
}

fn rework_reasons(flow_progress: &FlowProgress, flow_position: FlowPosition) -> Vec<ReworkReason> {
    let rework_reason = |from: Name, cause| {
        let most = flow_progress.flow.step(from).and_then(|step| step.on_fail?.max_rounds);
        ReworkReason {
            from,
            cause,
            reason: None,
            problems: Vec::new(),
            round: flow_progress.failures(from),
            max_rounds: most.map(Into::into),
        }
    };
    let of_attempt = |attempt: &&StepAttempt| ReworkReason {
        reason: attempt.note.clone(),
        problems: attempt.gates.iter().flat_map(Ruling::obstacles).cloned().collect(),
        ..rework_reason(
            attempt.id,
            if attempt.outcome == StepOutcome::Rejected {
                ReworkCause::Rejected
            } else {
                ReworkCause::Failed
            },
        )
    };
    let mut reasons: Vec<_> = flow_progress.open_failures().iter().map(of_attempt).collect();
    if flow_position.is_outdated
        && let Some((id, _)) = flow_position.step
    {
        reasons.push(rework_reason(id, ReworkCause::CodeChanged));
    }
    reasons
}
