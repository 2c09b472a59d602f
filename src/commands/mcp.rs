//! `mcp install` tells a client about the MCP server, and `mcp trust` manages the grants that its guarded
//! tools need.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use crate::agents::hosts::{self, FileEdit, McpClient};
use crate::agents::trust::{self, Grant, ToolDefinition};
use crate::base::choice::ChoiceParser;
use crate::base::error::{Error, Result};
use crate::base::report::{Report, Text, list};
use crate::base::time::Time;
use crate::workflow::Context;

// The argument that every `mcp` command takes.
#[derive(clap::Args, Debug)]
pub struct McpConfigArgs {
    /// The project's folder [default: the nearest]
    #[arg(long, value_name = "PATH")]
    pub repo: Option<PathBuf>,
}

// The arguments of `mcp install`.
#[derive(clap::Args, Debug)]
pub struct McpInstallArgs {
    #[command(flatten)]
    location: McpConfigArgs,
    /// Show the entry, and write nothing
    #[arg(long, alias = "dry-run")]
    print: bool,
    /// The host; for all but claude-code, the entry is only shown
    #[arg(long, default_value = "claude-code", value_parser = ChoiceParser(hosts::mcp_clients(), |client| client.name))]
    client: McpClient,
}

/// The report of `mcp install`: the server's entry, and the edit if one was made.
#[derive(Serialize)]
pub struct McpInstallReport {
    client: &'static str,
    snippet: Value,
    /// The file in which the client lists its servers.
    path: &'static str,
    file: Option<FileEdit>,
}

pub fn install(
    cx: &Context,
    McpInstallArgs { location, print, client }: McpInstallArgs,
) -> Result<McpInstallReport> {
    let cx = cx.at(location.repo.as_deref())?;
    let root = cx.project_if_any()?.map_or(cx.dir, |project| project.root);
    let file = match client.edit_config {
        Some(edit_config) if !print => Some(edit_config(&root, Path::new(client.config_file))?),
        _ => None,
    };
    if let Some(edit) = &file {
        edit.apply(&root)?;
    }
    Ok(McpInstallReport {
        client: client.name,
        snippet: (client.snippet)(&root),
        path: client.config_file,
        file,
    })
}

impl Report for McpInstallReport {
    fn text(&self, out: &mut Text) {
        match &self.file {
            Some(edit) => {
                out.good(format!("{} names the cadence server.", self.path));
                hosts::show_edits(out, std::slice::from_ref(edit), false);
                out.line("To approve or settle through it, a person runs `git cadence mcp trust grant --tool NAME` first.");
            }
            None => {
                out.line(format!("{:#}", self.snippet));
                out.aside(|out| out.line(format!("Add this to {}.", self.path)));
            }
        }
    }
}

// The arguments that name a guarded tool.
#[derive(clap::Args, Debug)]
pub struct ToolArgs {
    #[command(flatten)]
    location: McpConfigArgs,
    /// cadence_draft_approve, cadence_spec_approve or cadence_settle
    #[arg(long, value_name = "NAME")]
    tool: String,
}

// The arguments of `mcp trust grant`.
#[derive(clap::Args, Debug)]
pub struct GrantArgs {
    #[command(flatten)]
    target: ToolArgs,
    /// The days until it expires [default: it lasts until the tool is upgraded]
    #[arg(long, value_name = "N")]
    ttl_days: Option<NonZeroU32>,
}

/// The report of a grant that was given or revoked.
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
    let project = cx.at(target.location.repo.as_deref())?.project()?;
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

pub fn revoke(cx: &Context, ToolArgs { location, tool }: ToolArgs) -> Result<GrantChange> {
    let old = trust::replace(&cx.at(location.repo.as_deref())?.project()?, &tool, None)?;
    let grant = old.ok_or_else(|| {
        Error::new(format!("there is no grant for `{tool}`")).hint("`git cadence mcp trust list` shows them")
    })?;
    Ok(GrantChange { grant, revoked: true })
}

fn expiry_text(grant: &Grant) -> String {
    grant.expires_at.map_or("with no expiry".into(), |expiry| format!("until {expiry}"))
}

impl Report for GrantChange {
    fn text(&self, out: &mut Text) {
        out.good(if self.revoked {
            format!("Revoked {}.", self.grant.tool_name)
        } else {
            format!("Granted {} in this clone, {}.", self.grant.tool_name, expiry_text(&self.grant))
        });
    }
}

/// The report of `mcp trust list`.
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

pub fn list_grants(cx: &Context, location: McpConfigArgs, tools: &[ToolDefinition]) -> Result<GrantList> {
    let (project, now) = (cx.at(location.repo.as_deref())?.project()?, Time::now_or_override()?);
    let grants =
        trust::grants(&project).inspect_err(|error| cx.console.warn(&error.chain())).unwrap_or_default();
    let rows = grants.into_iter().map(|grant| {
        let reason = grant.why_invalid(tools.iter().find(|tool| tool.name == grant.tool_name), now);
        GrantRow { grant, valid: reason.is_none(), reason }
    });
    Ok(GrantList { schema_version: 1, grants: rows.collect() })
}

impl Report for GrantList {
    fn text(&self, out: &mut Text) {
        if self.grants.is_empty() {
            out.line("No grants.");
        }
        for GrantRow { grant, reason, .. } in &self.grants {
            let state = reason
                .as_ref()
                .map_or(format!("valid, {}", expiry_text(grant)), |reason| format!("not valid: {reason}"));
            out.line(format!("{:<22} {:<16} {state}", grant.tool_name, grant.capability_class));
        }
    }
}
