//! Handles the events that a coding agent's host reports, in terms that are the same for every host.

pub mod briefing;
mod edits;
mod stops;
mod turn_proof;

use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::briefing::BriefingReader;
use super::{Context, outbox};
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
    /// An event in an agent's session that a host reports through a hook.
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

/// The details that a host sends with an event.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HookPayload {
    /// The edited files, each absolute or relative to the folder that the hook runs in.
    pub files: Vec<PathBuf>,
    pub skill: Option<String>,
    /// The words of a prompt that would invoke a skill, if one has that name.
    #[serde(skip)]
    pub mentions: Vec<String>,
    pub agent_id: Option<String>,
    /// Whether the agent is continuing because a stop hook blocked its last stop.
    pub stop_hook_active: bool,
    /// Whether an edit that has been made is judged again, because the model did not hear the warnings before.
    #[serde(skip)]
    pub repeats_warnings: bool,
    /// Whether the hooks were installed with `--prove`.
    #[serde(skip)]
    pub proves_each_turn: bool,
}

/// The answer to an event, which can block the agent, warn it or give it context.
#[derive(Default, Serialize)]
pub struct HookOutcome {
    /// The reasons why the agent may not go ahead. The list is empty if it may.
    pub blocks: Vec<String>,
    /// The warnings, which both the agent and the user see.
    pub warnings: Vec<String>,
    /// The text that only the agent is given.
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

/// Answers one event. Outside a project the outcome is empty.
pub fn handle(cx: &Context, event: HookEvent, payload: HookPayload) -> Result<HookOutcome> {
    let mut outcome = HookOutcome::default();
    // Hooks do nothing for a job's worker: it already has its instructions, and the job checks its edits.
    if crate::base::worker::owns_folder(&cx.dir) {
        return Ok(outcome);
    }
    outbox::take_in(cx);
    if payload.proves_each_turn {
        turn_proof::handle(cx, event, &payload, &mut outcome)?;
    }
    if matches!(event, HookEvent::PreToolEdit | HookEvent::PostToolEdit) {
        edits::handle(cx, event, &payload, &mut outcome)?;
    } else if let Some(project) = cx.project_if_any()? {
        handle_in_project(cx, &project, event, payload, &mut outcome)?;
    }
    diagnostics::note(LogLevel::Debug, "hook", || {
        format!("{event}: {} blocks, {} warnings", outcome.blocks.len(), outcome.warnings.len())
    });
    Ok(outcome)
}

fn handle_in_project(
    cx: &Context,
    project: &Project,
    event: HookEvent,
    payload: HookPayload,
    outcome: &mut HookOutcome,
) -> Result<()> {
    let (config, here) = (&project.config, Loop::read(project)?);
    let note_skill = |skill: &str| {
        if config.telemetry.skill_invocations { telemetry::record_skill(project, skill) } else { Ok(()) }
    };
    match event {
        HookEvent::SessionStart if config.hooks.session_start => {
            outcome.context = Some(briefing::full(project, &here, BriefingReader::MainAgent)?)
        }
        HookEvent::UserPrompt => {
            if let Some(active) = &here.active {
                let reading = plan::read(&active.text);
                let required = config.skill_audit.required.iter().chain(&reading.plan.front.required_skills);
                for skill in required.filter(|skill| payload.mentions.contains(skill)) {
                    note_skill(skill)?;
                }
                if config.hooks.user_prompt_submit {
                    outcome.context = Some(briefing::line(project, active, &reading)?);
                }
            }
        }
        HookEvent::SessionStop => stops::session(project, &here, &payload, outcome)?,
        HookEvent::SubagentStart => {
            if let Some(id) = &payload.agent_id {
                let progress = here.active.as_ref().map(|active| active.open.progress()).unwrap_or_default();
                let done = progress.0.iter().filter(|(_, entry)| entry.status.is_done());
                Subagent::new(project, id).begin(done.map(|(task, _)| *task))?;
            }
            if here.active.is_some() {
                outcome.context = Some(briefing::full(project, &here, BriefingReader::Subagent)?);
            }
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
        if let Some(context) = &self.context {
            out.line(context);
        }
        for warning in &self.warnings {
            out.warn(warning);
        }
        out.aside(|out| {
            for reason in &self.blocks {
                out.line(reason);
            }
        });
    }

    fn exit(&self) -> Exit {
        if self.blocks.is_empty() { Exit::Success } else { Exit::BadInput }
    }
}
