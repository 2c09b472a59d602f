//! The front end for the hooks of Claude Code and Codex: their payload in, their protocol out.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agents::hosts::Host;
use crate::agents::hosts::patch::patched;
use crate::base::console::CapturedConsole;
use crate::base::error::{Exit, Result};
use crate::base::report::{Report, Text, inert};
use crate::workflow::Context;
use crate::workflow::agent_events::{self, HookEvent, HookOutcome, HookPayload};

#[derive(clap::Args, Debug)]
pub struct Args {
    pub host: Host,
    /// Accepted for entries that CADENCE 1.65 wrote; no second program is started
    #[arg(long, value_name = "COMMAND", hide = true)]
    pub cadence: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HostPayload {
    hook_event_name: String,
    cwd: Option<PathBuf>,
    tool_name: Option<String>,
    tool_input: Value,
    agent_id: Option<String>,
    stop_hook_active: Option<bool>,
    prompt: Option<String>,
    command_name: Option<String>,
}

/// What both hosts read from standard output.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HostAnswer {
    /// The user sees this.
    #[serde(skip_serializing_if = "Option::is_none")]
    system_message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hook_specific_output: Option<ForTheModel>,
    /// The model reads this from standard error, with exit 2.
    #[serde(skip)]
    block: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ForTheModel {
    hook_event_name: String,
    additional_context: String,
}

/// It never fails. A fault of ours is told to the user, and the agent goes on.
pub fn hook(cx: &Context, host: Host) -> HostAnswer {
    try_hook(cx, host).unwrap_or_else(|error| {
        let message = format!("this hook checked nothing: {}", error.chain());
        HostAnswer {
            system_message: paragraph([message].iter().chain(&error.hints)),
            ..HostAnswer::default()
        }
    })
}

fn try_hook(cx: &Context, host: Host) -> Result<HostAnswer> {
    let input: HostPayload = agent_events::read_payload(cx)?;
    let Some((event, payload)) = translate(host, &input) else { return Ok(HostAnswer::default()) };
    let dir =
        input.cwd.and_then(|cwd| cx.dir.join(cwd).canonicalize().ok()).unwrap_or_else(|| cx.dir.clone());
    let console = CapturedConsole::default();
    let HookOutcome { blocks, warnings, context, .. } =
        agent_events::handle(&Context { dir, console: &console }, event, payload)?;

    // At a stop, text for the model would make it go on.
    let is_stop = matches!(event, HookEvent::SessionStop | HookEvent::SubagentResult);
    let for_the_model = context.or(paragraph(&warnings)).filter(|_| !is_stop);
    // Anomalies repeat the warnings, and a mistyped key is worth saying once a session.
    let asides = console.take().lines.into_iter().map(|line| line.text);
    let asides: Vec<_> = asides
        .filter(|line| {
            line.starts_with("warning:")
                && (event == HookEvent::SessionStart || !line.contains(crate::model::config::PATH))
        })
        .collect();
    Ok(HostAnswer {
        system_message: paragraph(warnings.iter().chain(&asides)),
        hook_specific_output: for_the_model.map(|text| ForTheModel {
            hook_event_name: input.hook_event_name,
            additional_context: inert(&text),
        }),
        block: paragraph(blocks.iter().chain(&warnings).filter(|_| !blocks.is_empty())),
    })
}

fn paragraph<'a>(lines: impl IntoIterator<Item = &'a String>) -> Option<String> {
    let text = inert(&lines.into_iter().map(String::as_str).collect::<Vec<_>>().join("\n"));
    (!text.is_empty()).then(|| format!("git cadence: {}", &text[..text.floor_char_boundary(9000)]))
}

/// `None` for an event that is of no interest.
fn translate(host: Host, input: &HostPayload) -> Option<(HookEvent, HookPayload)> {
    let field = |name: &str| input.tool_input[name].as_str();
    let mut payload = HookPayload {
        agent_id: input.agent_id.clone(),
        stop_hook_active: input.stop_hook_active == Some(true),
        ..HookPayload::default()
    };
    let event = match (input.hook_event_name.as_str(), input.tool_name.as_deref()) {
        ("SessionStart", _) => HookEvent::SessionStart,
        ("UserPromptSubmit", _) => {
            // Codex has no event for a skill, which a user calls as `$name`.
            let words = input
                .prompt
                .iter()
                .filter(|_| host == Host::Codex)
                .flat_map(|prompt| prompt.split_whitespace());
            let names = words.filter_map(|word| word.strip_prefix('$'));
            payload.mentions =
                names.map(|name| name.trim_end_matches(|c: char| !c.is_alphanumeric()).to_owned()).collect();
            HookEvent::UserPrompt
        }
        ("Stop", _) => HookEvent::SessionStop,
        ("SubagentStart", _) => HookEvent::SubagentStart,
        ("SubagentStop", _) => HookEvent::SubagentResult,
        // A skill that the user types does not go through the Skill tool.
        ("UserPromptExpansion", _) | ("PostToolUse", Some("Skill")) => {
            payload.skill =
                Some(field("skill").or(input.command_name.as_deref())?.trim_start_matches('/').to_owned());
            HookEvent::SkillInvoke
        }
        (name @ ("PreToolUse" | "PostToolUse"), Some(tool)) => {
            payload.files = match tool {
                "Edit" | "Write" | "MultiEdit" | "NotebookEdit" => {
                    field("file_path").or(field("notebook_path")).into_iter().map(PathBuf::from).collect()
                }
                "apply_patch" => patched(field("command").or(field("input")).or(input.tool_input.as_str())?),
                _ => return None,
            };
            if name == "PreToolUse" { HookEvent::PreToolEdit } else { HookEvent::PostToolEdit }
        }
        _ => return None,
    };
    Some((event, payload))
}

impl Report for HostAnswer {
    fn text(&self, out: &mut Text) {
        match &self.block {
            Some(reason) => out.aside(|out| out.line(reason)),
            None if self.system_message.is_none() && self.hook_specific_output.is_none() => {}
            None => out.line(serde_json::json!(self)),
        }
    }

    fn exit(&self) -> Exit {
        if self.block.is_some() { Exit::BadInput } else { Exit::Success }
    }
}
