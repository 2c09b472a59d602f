//! A flow orders a team's own steps between approve and settle. Its checks and reviews are gates, and
//! a slice's place in it is derived from the steps that the slice has taken.

mod catalog;
pub mod draw;
mod lint;
pub mod output_schema;
mod progress;
mod read;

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

/// What `next` names for the end of a flow.
const END: &str = "settle";

choice! { StepKind { Agent = "agent", Check = "check", Review = "review", Approval = "approval" } }

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Flow {
    pub name: Name,
    pub description: String,
    pub steps: Vec<FlowStep>,
}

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
    pub on_fail: Option<Retreat>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "an object with goto and maxRounds")]
#[schemars(deny_unknown_fields)]
pub struct Retreat {
    /// The step to go back to.
    pub goto: Name,
    /// The failures in a row at which the slice waits for a person instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_rounds: Option<std::num::NonZeroU32>,
}

impl StepKind {
    /// It is decided by gates, with nobody's word.
    pub fn runs(self) -> bool {
        matches!(self, Self::Check | Self::Review)
    }
}

impl Flow {
    pub fn step(&self, id: Name) -> Option<&FlowStep> {
        self.steps.iter().find(|step| step.id == id)
    }

    /// `None` is the settle.
    pub fn after(&self, step: &FlowStep) -> Option<&FlowStep> {
        match step.next {
            Some(next) => self.step(next),
            None => self.steps.iter().skip_while(|each| each.id != step.id).nth(1),
        }
    }

    /// The steps from `first` on, if none fails. It ends even in a flow that goes round.
    fn onward<'a>(&'a self, first: Option<&'a FlowStep>) -> impl Iterator<Item = &'a FlowStep> {
        std::iter::successors(first, |step| self.after(step)).take(self.steps.len())
    }

    /// The steps of a slice that is never sent back.
    pub fn main_line(&self) -> impl Iterator<Item = &FlowStep> {
        self.onward(self.steps.first())
    }

    /// The checks, reviews and approvals that `other` puts in every slice's way, and this one does not.
    pub fn lacks(&self, other: &Self) -> Vec<Name> {
        let has = |wanted: &FlowStep| {
            self.main_line().any(|own| {
                (own.id, own.kind) == (wanted.id, wanted.kind)
                    && wanted.gates.iter().all(|gate| own.gates.contains(gate))
            })
        };
        other
            .main_line()
            .filter(|step| step.kind != StepKind::Agent && !has(step))
            .map(|step| step.id)
            .collect()
    }

    /// Where a failure leads. An approval that does not say goes back to the agent's last step.
    pub fn retreat(&self, step: &FlowStep) -> Option<Retreat> {
        let before = self.main_line().take_while(|each| each.id != step.id);
        let goto = before.filter(|each| each.kind == StepKind::Agent).last().unwrap_or(step).id;
        step.on_fail.or((step.kind == StepKind::Approval).then_some(Retreat { goto, max_rounds: None }))
    }
}
