//! The hook protocol that several hosts share, with events such as `PreToolUse` under `hook_event_name`.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use super::hook::{AgentEvent, HookAnswer, HookCall, HookDelivery, HookResponse};
use super::patch::edited_files;
use crate::base::error::{Error, Result};

/// The events that a user may have pointed at our hook, and that need no answer.
const IGNORED_EVENTS: [&str; 7] = [
    "SessionEnd",
    "Notification",
    "PreCompact",
    "PostCompact",
    "PermissionRequest",
    "PostToolUseFailure",
    "Setup",
];

/// The fields of a hook's payload that this tool reads.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CommonPayload {
    pub hook_event_name: String,
    pub cwd: Option<PathBuf>,
    pub tool_name: Option<String>,
    pub tool_input: Value,
    pub agent_id: Option<String>,
    pub stop_hook_active: Option<bool>,
    pub prompt: Option<String>,
    pub command_name: Option<String>,
}

impl CommonPayload {
    /// Returns `None` for an event that this tool ignores.
    pub fn call(&self) -> Result<Option<HookCall>> {
        self.call_as(&self.hook_event_name, false)
    }

    /// Reads the payload as the event that has the name `event` in the common protocol. For `repeats_warnings`,
    /// see [`AgentEvent::AfterEdit`].
    pub fn call_as(&self, event: &str, repeats_warnings: bool) -> Result<Option<HookCall>> {
        let was_sent_back = self.stop_hook_active == Some(true);
        let event = match (event, self.tool_name.as_deref()) {
            ("SessionStart", _) => Some(AgentEvent::SessionStart),
            ("UserPromptSubmit", _) => Some(AgentEvent::UserPrompt { skill_mentions: Vec::new() }),
            ("Stop", _) => Some(AgentEvent::SessionStop { was_sent_back }),
            ("SubagentStart", _) => Some(AgentEvent::SubagentStart),
            ("SubagentStop", _) => Some(AgentEvent::SubagentStop { was_sent_back }),
            // A skill that the user types does not go through the Skill tool, so both events are needed.
            ("UserPromptExpansion", _) | ("PostToolUse", Some("Skill" | "skill" | "activate_skill")) => {
                let input = |key: &str| self.tool_input[key].as_str();
                let name = input("skill").or(input("name")).or(self.command_name.as_deref());
                name.map(|name| AgentEvent::SkillInvoked { name: name.trim_start_matches('/').to_owned() })
            }
            ("PreToolUse", Some(tool)) => {
                edited_files(tool, &self.tool_input)?.map(|files| AgentEvent::BeforeEdit { files })
            }
            ("PostToolUse", Some(tool)) => edited_files(tool, &self.tool_input)?
                .map(|files| AgentEvent::AfterEdit { files, repeats_warnings }),
            ("PreToolUse" | "PostToolUse", None) => return Err(not_understood("names no tool")),
            (name, _) if IGNORED_EVENTS.contains(&name) => None,
            ("", _) => return Err(not_understood("names no event")),
            (name, _) => return Err(not_understood(&format!("has the unknown event {name}"))),
        };
        Ok(event.map(|event| HookCall {
            event,
            event_name: self.hook_event_name.clone(),
            cwd: self.cwd.clone(),
            agent_id: self.agent_id.clone(),
        }))
    }
}

fn not_understood(problem: &str) -> Error {
    Error::new(format!("its payload {problem}"))
        .hint("if another coding agent sent it, set that one up with `git cadence host install`; otherwise upgrade git cadence")
}

pub fn response(event_name: &str, answer: HookAnswer) -> HookResponse {
    let mut json = json!({});
    if let Some(message) = answer.for_user {
        json["systemMessage"] = message.into();
    }
    if let Some(context) = answer.for_model {
        json["hookSpecificOutput"] = json!({"hookEventName": event_name, "additionalContext": context});
    }
    match answer.block {
        Some(reason) => HookResponse { json, delivery: HookDelivery::BlockingError(reason) },
        None => HookResponse::of(json),
    }
}
