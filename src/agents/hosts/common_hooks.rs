//! The hook protocol that several hosts share, with events such as `PreToolUse` under `hook_event_name`.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use super::hook::{AgentEvent, HookAnswer, HookCall, HookDelivery, HookResponse};
use super::patch::patched_files;

/// The fields of a hook's payload that this tool reads.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CommonPayload {
    hook_event_name: String,
    cwd: Option<PathBuf>,
    tool_name: Option<String>,
    tool_input: Value,
    agent_id: Option<String>,
    stop_hook_active: Option<bool>,
    pub prompt: Option<String>,
    command_name: Option<String>,
}

impl CommonPayload {
    /// Returns `None` for an event that this tool ignores.
    pub fn call(&self) -> Option<HookCall> {
        let was_sent_back = self.stop_hook_active == Some(true);
        let event = match (self.hook_event_name.as_str(), self.tool_name.as_deref()) {
            ("SessionStart", _) => AgentEvent::SessionStart,
            ("UserPromptSubmit", _) => AgentEvent::UserPrompt { skill_mentions: Vec::new() },
            ("Stop", _) => AgentEvent::SessionStop { was_sent_back },
            ("SubagentStart", _) => AgentEvent::SubagentStart,
            ("SubagentStop", _) => AgentEvent::SubagentStop { was_sent_back },
            // A skill that the user types does not go through the Skill tool, so both events are needed.
            ("UserPromptExpansion", _) | ("PostToolUse", Some("Skill")) => {
                let name = self.input("skill").or(self.command_name.as_deref())?;
                AgentEvent::SkillInvoked { name: name.trim_start_matches('/').to_owned() }
            }
            ("PreToolUse", Some(tool)) => AgentEvent::BeforeEdit { files: self.edited_files(tool)? },
            ("PostToolUse", Some(tool)) => AgentEvent::AfterEdit { files: self.edited_files(tool)? },
            _ => return None,
        };
        Some(HookCall {
            event,
            event_name: self.hook_event_name.clone(),
            cwd: self.cwd.clone(),
            agent_id: self.agent_id.clone(),
        })
    }

    fn input(&self, key: &str) -> Option<&str> {
        self.tool_input[key].as_str()
    }

    /// Returns `None` for a tool that does not edit files.
    fn edited_files(&self, tool: &str) -> Option<Vec<PathBuf>> {
        match tool {
            "Edit" | "Write" | "MultiEdit" | "NotebookEdit" => {
                let path = self.input("file_path").or(self.input("notebook_path"));
                Some(path.into_iter().map(PathBuf::from).collect())
            }
            "apply_patch" => {
                self.input("command").or(self.input("input")).or(self.tool_input.as_str()).map(patched_files)
            }
            _ => None,
        }
    }
}

pub fn response(event_name: &str, answer: HookAnswer) -> HookResponse {
    let mut json = json!({});
    if let Some(message) = answer.for_user {
        json["systemMessage"] = message.into();
    }
    if let Some(context) = answer.for_model {
        json["hookSpecificOutput"] = json!({"hookEventName": event_name, "additionalContext": context});
    }
    let delivery = match answer.block {
        Some(reason) => HookDelivery::BlockingError(reason),
        None if json == json!({}) => HookDelivery::Silent,
        None => HookDelivery::Json,
    };
    HookResponse { json, delivery }
}
