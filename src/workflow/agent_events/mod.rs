//! Events that a coding agent's host reports, in no host's own terms.

mod briefing;
mod edits;
mod stops;

use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Context;
use crate::agents::telemetry::{self, Subagent};
use crate::base::choice::choice;
use crate::base::diagnostics::LogLevel;
use crate::base::error::{Error, ErrorContext, Exit, Result};
use crate::base::report::{Report, Text};
use crate::base::{diagnostics, files, limits};
use crate::model::plan;
use crate::model::project::Project;
use crate::model::state::Loop;

choice! {
    HookEvent {
        SessionStart = "session-start",
        UserPrompt = "user-prompt",
        PreToolEdit = "pre-tool-edit",
        PostToolEdit = "post-tool-edit",
        SessionStop = "session-stop",
        SubagentStart = "subagent-start",
        SubagentResult = "subagent-result",
        SkillInvoke = "skill-invoke",
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HookPayload {
    /// Absolute, or from the folder that the hook runs in.
    pub files: Vec<PathBuf>,
    pub skill: Option<String>,
    /// Words of a prompt that call a skill, if there is one of that name.
    #[serde(skip)]
    pub mentions: Vec<String>,
    pub agent_id: Option<String>,
    /// The agent is going on because a stop hook sent it back.
    pub stop_hook_active: bool,
}

#[derive(Default, Serialize)]
pub struct HookOutcome {
    /// Why the agent may not go ahead. Empty if it may.
    pub blocks: Vec<String>,
    /// For the agent and the user both.
    pub warnings: Vec<String>,
    /// For the agent.
    pub context: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    skill: Option<String>,
}

impl HookOutcome {
    /// Adds an objection, which either blocks the agent or only warns it.
    fn object(&mut self, blocks: bool, message: String) {
        if blocks {
            self.blocks.push(message);
        } else {
            self.warnings.push(message);
        }
    }
}

/// Reads a hook's payload from standard input. No input is an empty payload.
pub fn read_payload<T: DeserializeOwned + Default>(cx: &Context) -> Result<T> {
    let bytes =
        cx.console.input().map(|input| limits::HOOK_PAYLOAD.take(input, "standard input")).transpose()?;
    match String::from_utf8_lossy(&bytes.unwrap_or_default()).trim() {
        "" => Ok(T::default()),
        text => files::from_json(text).doing(|| "the hook's payload is not the JSON that was expected"),
    }
}

/// Outside a project there is nothing to say.
pub fn handle(cx: &Context, event: HookEvent, payload: HookPayload) -> Result<HookOutcome> {
    let mut outcome = HookOutcome::default();
    // A worker has its packet, and its job judges its edits.
    if crate::base::worker::owns_folder(&cx.dir) {
        return Ok(outcome);
    }
    if matches!(event, HookEvent::PreToolEdit | HookEvent::PostToolEdit) {
        edits::handle(cx, event, &payload, &mut outcome)?;
    } else if let Some(project) = cx.project_if_any()? {
        in_project(cx, &project, event, payload, &mut outcome)?;
    }
    diagnostics::note(LogLevel::Debug, "hook", || {
        format!("{event}: {} blocks, {} warnings", outcome.blocks.len(), outcome.warnings.len())
    });
    Ok(outcome)
}

fn in_project(
    cx: &Context,
    project: &Project,
    event: HookEvent,
    payload: HookPayload,
    outcome: &mut HookOutcome,
) -> Result<()> {
    let (config, here) = (&project.config, Loop::read(project)?);
    let note_skill = |skill: &str| match config.telemetry.skill_invocations {
        true => telemetry::note_skill(project, skill),
        false => Ok(()),
    };
    match event {
        HookEvent::SessionStart if config.hooks.session_start => {
            outcome.context = Some(briefing::full(project, &here)?)
        }
        HookEvent::UserPrompt => {
            if let Some(active) = &here.active {
                let reading = plan::read(&active.text);
                let required = config.skill_audit.required.iter().chain(&reading.plan.front.required_skills);
                required
                    .filter(|skill| payload.mentions.contains(skill))
                    .try_for_each(|skill| note_skill(skill))?;
                outcome.context = config
                    .hooks
                    .user_prompt_submit
                    .then(|| briefing::line(project, active, &reading))
                    .transpose()?;
            }
        }
        HookEvent::SessionStop => stops::session(project, &here, &payload, outcome)?,
        HookEvent::SubagentStart => {
            if let Some(id) = &payload.agent_id {
                let progress = here.active.as_ref().map(|active| active.open.progress()).unwrap_or_default();
                let done = progress.0.iter().filter(|(_, entry)| entry.status.is_done());
                Subagent::new(project, id).begin(done.map(|(task, _)| *task))?;
            }
            outcome.context = here.active.as_ref().map(|_| briefing::full(project, &here)).transpose()?;
        }
        HookEvent::SubagentResult => stops::subagent(cx, project, &here, &payload, outcome)?,
        HookEvent::SkillInvoke => {
            let skill =
                payload.skill.ok_or_else(|| Error::new(r#"standard input must hold {"skill": "NAME"}"#))?;
            note_skill(&skill)?;
            outcome.skill = Some(skill);
        }
        HookEvent::SessionStart | HookEvent::PreToolEdit | HookEvent::PostToolEdit => {}
    }
    Ok(())
}

impl Report for HookOutcome {
    fn text(&self, out: &mut Text) {
        self.context.iter().for_each(|context| out.line(context));
        self.warnings.iter().for_each(|warning| out.warn(warning));
        out.aside(|out| self.blocks.iter().for_each(|reason| out.line(reason)));
    }

    fn exit(&self) -> Exit {
        if self.blocks.is_empty() { Exit::Success } else { Exit::BadInput }
    }
}
