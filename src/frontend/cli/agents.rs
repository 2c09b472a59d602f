//! The commands for coding agents, reviewers and first steps, and which function each one calls.

use clap::{CommandFactory, Subcommand};

use super::engine;
use super::grammar::{Cli, Output, Rendered, render};
use crate::base::error::{Exit, Result};
use crate::base::report::Text;
use crate::commands::{activate, findings, guide, host, mcp};
use crate::workflow::{Context, agent_events};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Agents {
    /// Wire Claude Code or Codex to the project
    #[command(subcommand)]
    Host(Host),
    /// Take an event from any other agent's host
    Hook(agent_events::Args),
    /// Serve the loop over the Model Context Protocol
    #[command(subcommand)]
    Mcp(Mcp),
    /// Have a model review the work
    Activate(activate::Args),
    /// See what reviewers found, and waive a finding
    #[command(subcommand)]
    Findings(Findings),
    /// See where you are, and what to try
    Quickstart,
    /// Pick a way to begin from a menu
    Start(guide::start::Args),
    /// Read about the loop, the gates and more, or see what a settle still needs
    Explain(guide::explain::Args),
    /// Print a prompt that has your agent write the first plan
    AgentPrompt(guide::prompt::Args),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Host {
    /// Add the hooks, the commands and the instructions
    Install(host::Install),
    /// Take them out again
    Uninstall(host::Target),
    /// What an installed hook calls, with the host's payload on standard input
    Hook(crate::frontend::agent_hooks::Args),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Mcp {
    /// Speak the protocol on standard input and output
    Serve(mcp::Place),
    /// Name the server in .mcp.json
    Install(mcp::Install),
    /// Let a client approve or settle
    #[command(subcommand)]
    Trust(Trust),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Trust {
    /// Allow one tool in this clone; it needs a terminal
    Grant(mcp::Give),
    /// Take a grant back
    Revoke(mcp::Tool),
    /// Show the grants, and whether each holds
    List(mcp::Place),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Findings {
    /// Show what stands after each review's last round
    List(findings::List),
    /// Show what a later round carried, added and resolved
    Diff(findings::Compare),
    /// Let a finding stand until a date, with a reason
    Waive(findings::Waive),
}

impl Agents {
    pub fn run(self, cx: &Context, output: Output) -> Result<Rendered> {
        let tools = || crate::frontend::mcp::definitions(Cli::command());
        match self {
            Self::Host(Host::Install(args)) => render(host::install(cx, args)?, output),
            Self::Host(Host::Uninstall(args)) => render(host::uninstall(cx, args)?, output),
            Self::Host(Host::Hook(args)) => render(crate::frontend::agent_hooks::hook(cx, args.host), output),
            Self::Hook(args) => render(agent_events::run(cx, args)?, output),
            Self::Mcp(Mcp::Serve(place)) => {
                crate::frontend::mcp::serve(cx.at(place.repo.as_deref())?.dir, Cli::command(), engine)?;
                Ok(Rendered {
                    text: Text::default(),
                    json: Box::new(|_| Ok(())),
                    exit: Exit::Success,
                    server: None,
                })
            }
            Self::Mcp(Mcp::Install(args)) => render(mcp::install(cx, args)?, output),
            Self::Mcp(Mcp::Trust(Trust::Grant(args))) => render(mcp::grant(cx, args, &tools()?)?, output),
            Self::Mcp(Mcp::Trust(Trust::Revoke(args))) => render(mcp::revoke(cx, args)?, output),
            Self::Mcp(Mcp::Trust(Trust::List(args))) => {
                render(mcp::list_grants(cx, args, &tools()?)?, output)
            }
            Self::Activate(args) => render(activate::run(cx, args)?, output),
            Self::Findings(Findings::List(args)) => render(findings::list(cx, args)?, output),
            Self::Findings(Findings::Diff(args)) => render(findings::diff(cx, args)?, output),
            Self::Findings(Findings::Waive(args)) => render(findings::waive(cx, args)?, output),
            Self::Quickstart => render(guide::quickstart::run(cx), output),
            Self::Start(args) => render(guide::start::run(cx, args, output != Output::Text, engine)?, output),
            Self::Explain(args) => render(guide::explain::run(cx, args)?, output),
            Self::AgentPrompt(args) => render(guide::prompt::run(args), output),
        }
    }
}
