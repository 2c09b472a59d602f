//! The adapter for Claude Code.

use std::path::Path;

use serde_json::{Value, json};

use super::commands::{CommandFolder, CommandTemplate};
use super::common_hooks::{self, CommonPayload};
use super::hook::{HookAnswer, HookCall, HookResponse, parse_payload};
use super::{DisabledHooks, FileEdit, Host, HostAdapter, HostCheck, McpClient, WorkerPreset, settings};
use crate::agents::transcript::{ActionKind, TranscriptBuilder, TranscriptFormat};
use crate::base::error::Result;
use crate::base::files;
use crate::model::project::Project;

/// The adapter for Claude Code.
pub struct ClaudeCode;

impl HostAdapter for ClaudeCode {
    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn is_used(&self, project: &Project) -> Result<bool> {
        Ok(project.root.join(self.settings_file()).exists())
    }

    fn offer_folder(&self) -> Option<&'static str> {
        Some(".claude")
    }

    fn settings_file(&self) -> &'static str {
        ".claude/settings.json"
    }

    fn edit_hooks(&self, root: &Path, path: &Path, command: Option<&str>) -> Result<FileEdit> {
        settings::edit_hooks(root, path, include_str!("../../../hooks/agents/claude.json"), command)
    }

    fn installed_hook_command(&self, root: &Path) -> Result<Option<String>> {
        settings::installed_hook_command(root, Host::Claude)
    }

    fn legacy_hook_programs(&self) -> &'static [&'static str] {
        &["cadence-host-claude-code", "keel-host-claude-code"]
    }

    fn disabled_hooks(&self, root: &Path) -> Result<Option<DisabledHooks>> {
        const KEY: &str = "disableAllHooks";
        // The local file comes first because it overrides the shared one.
        for file in [".claude/settings.local.json", self.settings_file()] {
            let json = files::read(&root.join(file))?.and_then(|text| files::from_json::<Value>(&text).ok());
            if let Some(is_disabled) = json.and_then(|json| json[KEY].as_bool()) {
                return Ok(is_disabled.then_some(DisabledHooks { file, key: KEY }));
            }
        }
        Ok(None)
    }

    fn instructions_file(&self) -> &'static str {
        "CLAUDE.md"
    }

    fn command_folders(&self, _home: Option<&Path>) -> Vec<CommandFolder> {
        vec![CommandFolder { path: ".claude/commands".into(), file_suffix: ".md", render: slash_command }]
    }

    fn after_install(&self) -> &'static str {
        "Commit these files, and start a new session."
    }

    fn read_hook(&self, payload: &str) -> Result<Option<HookCall>> {
        Ok(parse_payload::<CommonPayload>(payload)?.call())
    }

    fn write_hook(&self, event_name: &str, answer: HookAnswer) -> HookResponse {
        common_hooks::response(event_name, answer)
    }

    fn transcript_format(&self) -> &'static TranscriptFormat {
        &TranscriptFormat {
            command: "claude -p --output-format stream-json --verbose",
            help: "Claude Code as stream-json",
            recognises: |kind| matches!(kind, "system" | "assistant" | "user" | "result"),
            read_event,
            shell_keeps_folder: true,
            scratch_folders: &["/.claude/plans/", "/.claude/projects/", "/.claude/todos/"],
        }
    }

    fn doctor_checks(&self) -> &'static [(&'static str, HostCheck)] {
        &[("host-hooks", HostCheck::Hooks), ("host-commands", HostCheck::Commands { required: false })]
    }

    fn reinstall_fix_id(&self) -> &'static str {
        "host-install"
    }

    fn mcp_clients(&self) -> &'static [McpClient] {
        &[
            McpClient {
                name: "claude-code",
                config_file: ".mcp.json",
                snippet: settings::mcp_snippet,
                edit_config: Some(settings::add_mcp_server),
            },
            McpClient {
                name: "claude-desktop",
                config_file: "claude_desktop_config.json",
                snippet: settings::mcp_snippet_with_repo,
                edit_config: None,
            },
        ]
    }

    fn worker_preset(&self) -> Option<WorkerPreset> {
        Some(WorkerPreset {
            command: "claude -p --output-format json --permission-mode acceptEdits --no-session-persistence",
            budget_flag: Some("--max-budget-usd"),
        })
    }
}

/// The user's arguments must reach the model and never a shell, so the file has no `!` line.
fn slash_command(template: &CommandTemplate, program: &str) -> String {
    let allowed_tools = json!(format!("Bash({program}:*), Read"));
    let front_matter = format!("{}\nallowed-tools: {allowed_tools}", template.front_matter.join("\n"));
    template.markdown(&front_matter, template.takes_arguments(), program)
}

fn read_event(kind: &str, event: &Value, transcript: &mut TranscriptBuilder) -> Option<()> {
    // A system notice may follow the result, and does not mean that the run went on.
    if kind != "system" || event["subtype"] == "init" {
        transcript.set_complete(kind == "result" && event["subtype"] != "error_during_execution");
    }
    if matches!(kind, "assistant" | "user") {
        for block in event["message"]["content"].as_array().into_iter().flatten() {
            read_block(block, transcript)?;
        }
    }
    Some(())
}

fn read_block(block: &Value, transcript: &mut TranscriptBuilder) -> Option<()> {
    let input = &block["input"];
    if block["type"] == "tool_result" {
        transcript.finish_action(block["tool_use_id"].as_str()?, block["is_error"] != true);
    } else if block["type"] == "tool_use" {
        let kind = match block["name"].as_str()? {
            "Edit" | "Write" | "MultiEdit" | "NotebookEdit" => {
                let path = input["file_path"].as_str().or(input["notebook_path"].as_str())?;
                ActionKind::Edit(vec![path.into()])
            }
            "Bash" => ActionKind::shell(input["command"].as_str()?),
            name if name.starts_with("mcp__") => ActionKind::mcp_tool(name.rsplit("__").next()?, input),
            _ => return Some(()),
        };
        // The result of a background command says only that it started, so it must not finish the action.
        let id = if input["run_in_background"] == true { None } else { block["id"].as_str() };
        transcript.start_action(id, kind);
    }
    Some(())
}
