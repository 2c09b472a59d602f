//! Tells a host about the MCP server, and keeps the grants that its guarded tools need.

use std::num::NonZeroU32;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};

use crate::agents::hosts::{self, FileEdit, settings};
use crate::agents::trust::{self, Grant, ToolDefinition};
use crate::base::choice::choice;
use crate::base::error::{Error, Result};
use crate::base::report::{Report, Text, list};
use crate::base::time::Time;
use crate::workflow::Context;

choice! { Client { ClaudeCode = "claude-code", ClaudeDesktop = "claude-desktop", Cursor = "cursor" } }

#[derive(clap::Args, Debug)]
pub struct McpConfigArgs {
    /// The project's folder [default: the nearest]
    #[arg(long, value_name = "PATH")]
    pub repo: Option<PathBuf>,
}

#[derive(clap::Args, Debug)]
pub struct McpInstallArgs {
    #[command(flatten)]
    place: McpConfigArgs,
    /// Show the entry, and write nothing
    #[arg(long, alias = "dry-run")]
    print: bool,
    /// The host; for all but claude-code, the entry is only shown
    #[arg(long, default_value = "claude-code")]
    client: Client,
}

#[derive(Serialize)]
pub struct Installed {
    client: Client,
    snippet: Value,
    /// Where that host keeps its servers.
    path: &'static str,
    file: Option<FileEdit>,
}

pub fn install(cx: &Context, McpInstallArgs { place, print, client }: McpInstallArgs) -> Result<Installed> {
    let cx = cx.at(place.repo.as_deref())?;
    let root = cx.project_if_any()?.map_or(cx.dir, |project| project.root);
    let mut server = settings::mcp_server();
    let path = match client {
        Client::ClaudeCode => ".mcp.json",
        Client::ClaudeDesktop => "claude_desktop_config.json",
        Client::Cursor => ".cursor/mcp.json",
    };
    // Those hosts start a server in a folder of their own.
    if client != Client::ClaudeCode {
        server["args"] = json!(["mcp", "serve", "--repo", root.to_string_lossy()]);
    }
    let file = (client == Client::ClaudeCode && !print).then(|| settings::mcp(&root)).transpose()?;
    file.iter().try_for_each(|edit| edit.apply(&root))?;
    Ok(Installed { client, snippet: json!({"mcpServers": {"cadence": server}}), path, file })
}

impl Report for Installed {
    fn text(&self, out: &mut Text) {
        match &self.file {
            Some(edit) => {
                out.good(format!("{} names the cadence server.", self.path));
                hosts::show(out, std::slice::from_ref(edit), false);
                out.line("To approve or settle through it, a person runs `git cadence mcp trust grant --tool NAME` first.");
            }
            None => {
                out.line(format!("{:#}", self.snippet));
                out.aside(|out| out.line(format!("Add this to {}.", self.path)));
            }
        }
    }
}

#[derive(clap::Args, Debug)]
pub struct ToolArgs {
    #[command(flatten)]
    place: McpConfigArgs,
    /// cadence_draft_approve, cadence_spec_approve or cadence_settle
    #[arg(long, value_name = "NAME")]
    tool: String,
}

#[derive(clap::Args, Debug)]
pub struct GrantArgs {
    #[command(flatten)]
    target: ToolArgs,
    /// The days until it expires [default: it lasts until the tool is upgraded]
    #[arg(long, value_name = "N")]
    ttl_days: Option<NonZeroU32>,
}

#[derive(Serialize)]
pub struct GrantChange {
    #[serde(flatten)]
    grant: Grant,
    revoked: bool,
}

pub fn grant(
    cx: &Context,
    GrantArgs { target, ttl_days }: GrantArgs,
    tools: &[ToolDefinition],
) -> Result<GrantChange> {
    let project = cx.at(target.place.repo.as_deref())?.project()?;
    let guarded = format!(
        "the tools that need one are {}",
        list(tools.iter().filter(|tool| tool.needs_a_grant()).map(|tool| &tool.name))
    );
    let tool = match tools.iter().find(|tool| tool.name == target.tool) {
        Some(tool) if tool.needs_a_grant() => tool,
        Some(tool) => {
            return Err(
                Error::new(format!("{} is {}, and needs no grant", tool.name, tool.class)).hint(guarded)
            );
        }
        None => return Err(Error::new(format!("there is no tool `{}` to grant", target.tool)).hint(guarded)),
    };
    if !cx.console.has_terminal() {
        return Err(Error::new("a grant needs a person at a terminal (TTY)")
            .hint("ask the user to run this command in their own terminal"));
    }
    cx.entitled(&project, "granting trust")?;
    let grant = Grant::new(tool, ttl_days.map(NonZeroU32::get))?;
    trust::replace(&project, &tool.name, Some(grant.clone()))?;
    Ok(GrantChange { grant, revoked: false })
}

pub fn revoke(cx: &Context, ToolArgs { place, tool }: ToolArgs) -> Result<GrantChange> {
    let old = trust::replace(&cx.at(place.repo.as_deref())?.project()?, &tool, None)?;
    let grant = old.ok_or_else(|| {
        Error::new(format!("there is no grant for `{tool}`")).hint("`git cadence mcp trust list` shows them")
    })?;
    Ok(GrantChange { grant, revoked: true })
}

fn lasts(grant: &Grant) -> String {
    grant.expires_at.map_or("with no expiry".into(), |expiry| format!("until {expiry}"))
}

impl Report for GrantChange {
    fn text(&self, out: &mut Text) {
        out.good(match self.revoked {
            true => format!("Revoked {}.", self.grant.tool_name),
            false => format!("Granted {} in this clone, {}.", self.grant.tool_name, lasts(&self.grant)),
        });
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GrantList {
    schema_version: u32,
    grants: Vec<GrantRow>,
}

#[derive(Serialize)]
struct GrantRow {
    #[serde(flatten)]
    grant: Grant,
    valid: bool,
    reason: Option<String>,
}

pub fn list_grants(cx: &Context, place: McpConfigArgs, tools: &[ToolDefinition]) -> Result<GrantList> {
    let (project, now) = (cx.at(place.repo.as_deref())?.project()?, Time::by_the_project_clock()?);
    let grants =
        trust::grants(&project).inspect_err(|error| cx.console.warn(&error.chain())).unwrap_or_default();
    let standing = grants.into_iter().map(|grant| {
        let reason = grant.flaw(tools.iter().find(|tool| tool.name == grant.tool_name), now);
        GrantRow { grant, valid: reason.is_none(), reason }
    });
    Ok(GrantList { schema_version: 1, grants: standing.collect() })
}

impl Report for GrantList {
    fn text(&self, out: &mut Text) {
        if self.grants.is_empty() {
            out.line("No grants.");
        }
        for GrantRow { grant, reason, .. } in &self.grants {
            let state = reason
                .as_ref()
                .map_or(format!("valid, {}", lasts(grant)), |reason| format!("not valid: {reason}"));
            out.line(format!("{:<22} {:<16} {state}", grant.tool_name, grant.capability_class));
        }
    }
}
