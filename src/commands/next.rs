//! `next`: the steps that the loop allows now, the best first.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::ids::{AcId, TaskId};
use crate::base::report::{Report, Text, list};
use crate::model::state::LoopPosition;
use crate::workflow::Context;
use crate::workflow::flow_guidance::FlowGuidance;
use crate::workflow::next_step::{NextStep, NextSteps};

/// The report of `next` gives the loop's position and the steps that are allowed from it.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NextReport {
    schema_version: u32,
    position: LoopPosition,
    remaining_tasks: Vec<TaskId>,
    blocked_on: Vec<AcId>,
    legal_moves: Vec<NextStep>,
    #[serde(skip_serializing_if = "Option::is_none")]
    flow: Option<FlowGuidance>,
}

pub fn run(cx: &Context) -> Result<NextReport> {
    let (project, here) = cx.open()?;
    let steps = NextSteps::of(&project, &here)?;
    let (flow, NextSteps { best, others, .. }) = (FlowGuidance::of(&project, &here, &steps)?, steps);
    Ok(NextReport {
        schema_version: 1,
        position: here.position(),
        remaining_tasks: best.remaining_tasks.clone(),
        blocked_on: best.blocked_on.clone(),
        legal_moves: [vec![best], others].concat(),
        flow,
    })
}

impl Report for NextReport {
    fn text(&self, out: &mut Text) {
        out.line(format!("Position: {}", self.position));
        for (rank, step) in (1..).zip(&self.legal_moves) {
            out.line(format!("{rank}. git {}", step.suggestion.command));
            out.line(format!("   {}", step.suggestion.reason));
        }
        if !self.blocked_on.is_empty() {
            out.line(format!("Not proved yet: {}", list(&self.blocked_on)));
        }
        if let Some(flow) = &self.flow {
            flow.text(out);
        }
    }
}
