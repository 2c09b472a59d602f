//! An agent or a subagent ends its turn. Neither is sent back twice in a row.

use super::{HookOutcome, HookPayload, edits};
use crate::agents::telemetry::Subagent;
use crate::base::error::Result;
use crate::model::config::LoopEnforcement;
use crate::model::plan;
use crate::model::project::Project;
use crate::model::state::Loop;
use crate::proof::gates::Policy;
use crate::workflow::Context;
use crate::workflow::next_step::NextSteps;

pub fn session(
    project: &Project,
    here: &Loop,
    payload: &HookPayload,
    outcome: &mut HookOutcome,
) -> Result<()> {
    let (config, Some(active)) = (&project.config, &here.active) else { return Ok(()) };
    let moves = NextSteps::of(project, here)?;
    let (awaits_a_person, next) = (moves.is_a_persons(project), moves.first());
    let reminder = format!(
        "{} is still open, in {}. {} Next: `git {}`.",
        active.open.slice,
        here.position(),
        next.reason,
        next.command
    );
    if config.loop_enforcement == LoopEnforcement::Strict && !payload.stop_hook_active && !awaits_a_person {
        outcome.blocks.push(format!(
            "{reminder} If you need the user first, run `git cadence ask \"...\"`, and stop again."
        ));
    } else if config.hooks.stop_reminder {
        outcome.warnings.push(reminder);
    }
    Ok(())
}

pub fn subagent(
    cx: &Context,
    project: &Project,
    here: &Loop,
    payload: &HookPayload,
    outcome: &mut HookOutcome,
) -> Result<()> {
    let Some(id) = &payload.agent_id else { return Ok(()) };
    let (done_before, touched) = Subagent::new(project, id).end()?;
    let Some(active) = here.active.as_ref().filter(|_| !touched.is_empty()) else { return Ok(()) };
    let plan = plan::read(active.open.approved_plan().unwrap_or(&active.text)).plan;
    let anomalies = edits::redundant(
        project,
        &plan,
        &active.open,
        &Vec::from_iter(touched),
        &|task| done_before.contains(&task),
        outcome,
    )?;
    if payload.stop_hook_active {
        outcome.warnings.append(&mut outcome.blocks);
    }
    cx.log(project, Some(&Policy::new(&project.config, &plan, &active.open.progress())), anomalies);
    Ok(())
}
