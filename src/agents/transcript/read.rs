//! The two formats: `claude -p --output-format stream-json --verbose`, and `codex exec --json`.

use std::collections::HashMap;

use serde_json::Value;

use super::{Act, Deed, Transcript};
use crate::agents::hosts::Host;
use crate::base::error::{Error, Result};
use crate::base::pattern::pattern;
use crate::proof::shell::Script;

impl Transcript {
    pub fn read(text: &str) -> Result<Self> {
        let (acts, unreadable) = Default::default();
        let run = Self { host: None, folder: None, acts, length: 0, is_whole: false, unreadable };
        let (mut reader, mut events) = (Reader { run, open: HashMap::new() }, 0);
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
        for (line, text) in lines.filter(|(_, text)| !text.trim().is_empty()) {
            reader.run.length = line;
            match serde_json::from_str::<Value>(text) {
                Ok(event) if reader.event(&event).is_some() => {}
                _ => reader.run.unreadable.push(line),
            }
            events += 1;
        }
        // One line that is cut short is no more than a run that had barely begun.
        let is_cut = |text: &str| serde_json::from_str::<Value>(text).is_err_and(|error| error.is_eof());
        if reader.run.host.is_none() && events > 0 && !(events == 1 && is_cut(text)) {
            return Err(Error::bad_input("no line of it is an event of Claude Code or Codex").hint(
                "keep the output of `claude -p --output-format stream-json --verbose`, or of `codex exec --json`",
            ));
        }
        Ok(reader.run)
    }
}

struct Reader {
    run: Transcript,
    /// The acts whose end is still to come, by their ids.
    open: HashMap<String, usize>,
}

impl Reader {
    /// `None` for an event that lacks what its kind must have. Unknown kinds are passed over.
    fn event(&mut self, event: &Value) -> Option<()> {
        let kind = event["type"].as_str()?;
        let host = match kind {
            "system" | "assistant" | "user" | "result" => Host::Claude,
            _ if ["thread.", "turn.", "item."].iter().any(|family| kind.starts_with(family)) => Host::Codex,
            _ => return Some(()),
        };
        self.run.host.get_or_insert(host);
        self.run.folder = self.run.folder.take().or(event["cwd"].as_str().map(str::to_owned));
        // A notice may trail the result.
        if kind != "system" || event["subtype"] == "init" {
            self.run.is_whole =
                matches!(kind, "result" | "turn.completed") && event["subtype"] != "error_during_execution";
        }
        match kind {
            "assistant" | "user" => event["message"]["content"]
                .as_array()
                .into_iter()
                .flatten()
                .try_for_each(|block| self.block(block)),
            "item.started" | "item.completed" => self.item(&event["item"], kind == "item.completed"),
            _ => Some(()),
        }
    }

    fn block(&mut self, block: &Value) -> Option<()> {
        let input = &block["input"];
        if block["type"] == "tool_result" {
            self.end(block["tool_use_id"].as_str()?, block["is_error"] != true);
        } else if block["type"] == "tool_use" {
            let deed = match block["name"].as_str()? {
                "Edit" | "Write" | "MultiEdit" | "NotebookEdit" => {
                    Deed::Edit(vec![input["file_path"].as_str().or(input["notebook_path"].as_str())?.into()])
                }
                "Bash" => shell(input["command"].as_str()?),
                name if name.starts_with("mcp__") => tool(name.rsplit("__").next()?, input),
                _ => return Some(()),
            };
            // The result of a command in the background says only that it started.
            self.begin(block["id"].as_str().filter(|_| input["run_in_background"] != true), deed);
        }
        Some(())
    }

    fn item(&mut self, item: &Value, has_ended: bool) -> Option<()> {
        let deed = match item["type"].as_str().or(item["item_type"].as_str())? {
            "command_execution" => shell(item["command"].as_str()?),
            "file_change" => {
                let paths =
                    item["changes"].as_array()?.iter().map(|change| Some(change["path"].as_str()?.into()));
                Deed::Edit(paths.collect::<Option<_>>()?)
            }
            "mcp_tool_call" => tool(item["tool"].as_str()?, &item["arguments"]),
            _ => return Some(()),
        };
        let id = item["id"].as_str().unwrap_or_default();
        if !has_ended || !self.open.contains_key(id) {
            self.begin(Some(id), deed);
        }
        if has_ended && item["status"] != "in_progress" {
            let has_failed = item["status"] == "failed" || item["status"] == "declined";
            self.end(id, !has_failed && item["exit_code"].as_i64().is_none_or(|code| code == 0));
        }
        Some(())
    }

    fn begin(&mut self, id: Option<&str>, deed: Deed) {
        self.open.extend(id.map(|id| (id.to_owned(), self.run.acts.len())));
        self.run.acts.push(Act { line: self.run.length, deed, succeeded: None });
    }

    fn end(&mut self, id: &str, succeeded: bool) {
        if let Some(at) = self.open.remove(id) {
            self.run.acts[at].succeeded = Some(succeeded);
        }
    }
}

fn shell(command: &str) -> Deed {
    Deed::Shell(command.into(), Script::read(command))
}

/// An MCP tool that is named for writing a file is an edit.
fn tool(name: &str, arguments: &Value) -> Deed {
    let keys = ["path", "file_path", "relative_path", "source", "destination"];
    let paths: Vec<_> = keys.iter().filter_map(|key| arguments[key].as_str().map(str::to_owned)).collect();
    match pattern!("^(write|edit|create|move|delete)_(text_)?file$").is_match(name) && !paths.is_empty() {
        true => Deed::Edit(paths),
        false => Deed::Tool(name.into(), arguments.clone()),
    }
}
