//! A flow orders a team's own steps between approve and settle. Its checks and reviews are gates, and
//! a slice's place in it is derived from the steps that the slice has taken.

mod catalog;
pub mod draw;
mod lint;
pub mod output_schema;
mod progress;
mod read;
mod schema_depth;
#[cfg(test)]
mod tests;

pub use catalog::{FlowListing, FlowOrigin, all, built_in, find, load, path_of};
pub use lint::FlowError;
pub use progress::{FlowPosition, FlowProgress, StepAttempt, StepOutcome, step_attempts};
pub use read::{FlowFile, read};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::choice::choice;
use crate::base::name::Name;
use crate::model::policy::AnyGate;

/// The name that `next` uses for the end of a flow.
const END: &str = "settle";

choice! {
    /// The type of a flow's step, which says who or what decides it.
    StepKind { Agent = "agent", Check = "check", Review = "review", Approval = "approval" }
}

/// A team's own steps between approve and settle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Flow {
    pub name: Name,
    pub description: String,
    pub steps: Vec<FlowStep>,
}

/// One step of a flow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "an object with an id and a type")]
#[schemars(rename = "FlowStep", deny_unknown_fields)]
pub struct FlowStep {
    pub id: Name,
    #[serde(rename = "type")]
    pub kind: StepKind,
    /// What the agent is to do, or the person to look at.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub instructions: String,
    /// A JSON Schema of what an agent hands in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Value>,
    /// What a check or a review asks: built-in gates, or those of gates.custom.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<AnyGate>,
    /// The step that follows, or `settle`. Without it, the one below.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_fail: Option<FailureRoute>,
}

/// The route that a slice takes when a step fails.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "an object with goto and maxRounds")]
#[schemars(deny_unknown_fields)]
pub struct FailureRoute {
    /// The step to go back to.
    pub goto: Name,
    /// The failures in a row at which the slice waits for a person instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_rounds: Option<std::num::NonZeroU32>,
}

impl StepKind {
    /// Whether gates decide the step, rather than an agent or a person.
    pub fn is_run_by_gates(self) -> bool {
        matches!(self, Self::Check | Self::Review)
    }
}

impl Flow {
    pub fn step(&self, id: Name) -> Option<&FlowStep> {
        self.steps.iter().find(|step| step.id == id)
    }

    /// The step that follows `step`, or `None` if the settle does.
    pub fn after(&self, step: &FlowStep) -> Option<&FlowStep> {
        match step.next {
            Some(next) => self.step(next),
            None => self.steps.iter().skip_while(|each| each.id != step.id).nth(1),
        }
    }

    /// The steps from `first` on, if none fails. The length is capped, so that a flow with a cycle ends too.
    fn steps_from<'a>(&'a self, first: Option<&'a FlowStep>) -> impl Iterator<Item = &'a FlowStep> {
        std::iter::successors(first, |step| self.after(step)).take(self.steps.len())
    }

    /// The steps that a slice takes if none of them fails.
    pub fn main_path(&self) -> impl Iterator<Item = &FlowStep> {
        self.steps_from(self.steps.first())
    }

    /// The checks, reviews and approvals that `other` requires of every slice, and that this flow does not.
    pub fn missing_steps(&self, other: &Self) -> Vec<Name> {
        let has = |wanted: &FlowStep| {
            self.main_path().any(|own| {
                (own.id, own.kind) == (wanted.id, wanted.kind)
                    && wanted.gates.iter().all(|gate| own.gates.contains(gate))
            })
        };
        other
            .main_path()
            .filter(|step| step.kind != StepKind::Agent && !has(step))
            .map(|step| step.id)
            .collect()
    }

    /// The route that a failure of `step` takes. An approval without `onFail` goes back to the last agent
    /// step before it.
    pub fn failure_route(&self, step: &FlowStep) -> Option<FailureRoute> {
        let before = self.main_path().take_while(|each| each.id != step.id);
        let goto = before.filter(|each| each.kind == StepKind::Agent).last().unwrap_or(step).id;
        step.on_fail.or((step.kind == StepKind::Approval).then_some(FailureRoute { goto, max_rounds: None }))
    }
}
