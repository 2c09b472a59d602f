//! Handles the end of an agent's or a subagent's turn. Neither is blocked from stopping twice in a row.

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

/// Reminds the agent of the open slice. Under strict enforcement it blocks the stop, unless the next step is
/// a person's.
pub fn session(
    project: &Project,
    here: &Loop,
    payload: &HookPayload,
    outcome: &mut HookOutcome,
) -> Result<()> {
    let (config, Some(active)) = (&project.config, &here.active) else { return Ok(()) };
    let next_steps = NextSteps::of(project, here)?;
    let (awaits_a_person, next) = (next_steps.needs_a_person(project), next_steps.first());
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

/// Objects if the subagent edited the files of tasks that were done before it started.
pub fn subagent(
    cx: &Context,
    project: &Project,
    here: &Loop,
    payload: &HookPayload,
    outcome: &mut HookOutcome,
) -> Result<()> {
    let Some(id) = &payload.agent_id else { return Ok(()) };
    let (done_before, touched) = Subagent::new(project, id).end()?;
    let Some(active) = &here.active else { return Ok(()) };
    if touched.is_empty() {
        return Ok(());
    }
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
