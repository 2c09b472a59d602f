//! The commands for coding agents, reviewers and first steps, and which function each one calls.

use clap::{CommandFactory, Subcommand};

use super::grammar::{Cli, Output, Rendered, render};
use super::run_in_process;
use crate::agents::hosts::Host;
use crate::base::error::{Exit, Result};
use crate::base::report::Text;
use crate::commands::{activate, findings, guide, hook, host, mcp};
use crate::workflow::Context;

// The top-level commands for coding agents, reviewers and first steps.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum AgentCommand {
    #[command(subcommand, about = format!(
        "Set up a coding agent: {}",
        Host::alternatives(|host| host.adapter().title())
    ))]
    Host(HostCommand),
    /// Receive an event from a coding agent that `host install` does not know
    Hook(hook::Args),
    /// Serve the loop over the Model Context Protocol
    #[command(subcommand)]
    Mcp(McpCommand),
    /// Have a model review the work
    Activate(activate::Args),
    /// See what reviewers found, and waive a finding
    #[command(subcommand)]
    Findings(FindingsCommand),
    /// An older spelling of `status`, which also works outside a project
    #[command(hide = true)]
    Quickstart,
    /// An older spelling of `status`, which offers a menu of first steps
    #[command(hide = true)]
    Start(guide::start::Args),
    /// Explain a topic or any word of the output, or list what a settle still needs
    Explain(guide::explain::Args),
    /// Print a prompt that has your agent write the first plan
    AgentPrompt(guide::prompt::Args),
}

// The subcommands of `host`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum HostCommand {
    /// Teach your coding agent the workflow, with hooks, commands and instructions
    Install(host::HostInstallArgs),
    /// Remove what `host install` added
    Uninstall(host::HostArgs),
    /// What an installed hook calls, with the host's payload on standard input
    Hook(crate::frontend::agent_hooks::Args),
}

// The subcommands of `mcp`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum McpCommand {
    /// Run the MCP server on standard input and output
    Serve(mcp::McpConfigArgs),
    /// Add the server to .mcp.json
    Install(mcp::McpInstallArgs),
    /// Let a client approve or settle
    #[command(subcommand)]
    Trust(TrustCommand),
}

// The subcommands of `mcp trust`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum TrustCommand {
    /// Allow one tool in this clone; it needs a terminal
    Grant(mcp::GrantArgs),
    /// Take a grant back
    Revoke(mcp::ToolArgs),
    /// Show the grants, and whether each holds
    List(mcp::McpConfigArgs),
}

// The subcommands of `findings`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum FindingsCommand {
    /// Show the findings that are still open after each review's last round
    List(findings::FindingListArgs),
    /// Show which findings a later round kept, added and resolved
    Diff(findings::CompareArgs),
    /// Accept a finding until a date, with a reason
    Waive(findings::WaiveArgs),
    /// Show for each reviewer and gate what was fixed, waived or left, and what it cost
    Value(findings::value::Args),
}

impl AgentCommand {
    pub fn run(self, cx: &Context, output: Output) -> Result<Rendered> {
        let tools = || crate::frontend::mcp::definitions(Cli::command());
        match self {
            Self::Host(HostCommand::Install(args)) => render(host::install(cx, args)?, output),
            Self::Host(HostCommand::Uninstall(args)) => render(host::uninstall(cx, args)?, output),
            Self::Host(HostCommand::Hook(args)) => {
                render(crate::frontend::agent_hooks::hook(cx, args), output)
            }
            Self::Hook(args) => render(hook::run(cx, args)?, output),
            Self::Mcp(McpCommand::Serve(place)) => {
                crate::frontend::mcp::serve(
                    cx.at(place.repo.as_deref())?.dir,
                    Cli::command(),
                    run_in_process,
                )?;
                Ok(Rendered {
                    text: Text::default(),
                    json: Box::new(|_| Ok(())),
                    exit: Exit::Success,
                    server: None,
                })
            }
            Self::Mcp(McpCommand::Install(args)) => render(mcp::install(cx, args)?, output),
            Self::Mcp(McpCommand::Trust(TrustCommand::Grant(args))) => {
                render(mcp::grant(cx, args, &tools()?)?, output)
            }
            Self::Mcp(McpCommand::Trust(TrustCommand::Revoke(args))) => {
                render(mcp::revoke(cx, args)?, output)
            }
            Self::Mcp(McpCommand::Trust(TrustCommand::List(args))) => {
                render(mcp::list_grants(cx, args, &tools()?)?, output)
            }
            Self::Activate(args) => render(activate::run(cx, args)?, output),
            Self::Findings(FindingsCommand::List(args)) => render(findings::list(cx, args)?, output),
            Self::Findings(FindingsCommand::Diff(args)) => render(findings::diff(cx, args)?, output),
            Self::Findings(FindingsCommand::Waive(args)) => render(findings::waive(cx, args)?, output),
            Self::Findings(FindingsCommand::Value(args)) => render(findings::value::run(cx, args)?, output),
            Self::Quickstart => render(guide::quickstart::run(cx), output),
            Self::Start(args) => {
                render(guide::start::run(cx, args, output != Output::Text, run_in_process)?, output)
            }
            Self::Explain(args) => render(guide::explain::run(cx, args)?, output),
            Self::AgentPrompt(args) => render(guide::prompt::run(args), output),
        }
    }
}
