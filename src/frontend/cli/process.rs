//! The commands of a team's own process, and which function each one calls.

use clap::Subcommand;

use super::grammar::{Output, Rendered, render};
use crate::base::error::Result;
use crate::commands::{checks, flow, step, tickets};
use crate::workflow::Context;

// The top-level commands for a team's own process.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum ProcessCommand {
    /// List, check and draw the flows
    #[command(subcommand)]
    Flow(FlowCommand),
    /// Take the current step of the slice's flow
    #[command(subcommand)]
    Step(StepCommand),
    /// See and run the periodic checks that are due
    #[command(subcommand)]
    Checks(ChecksCommand),
    /// Read and update tickets in the project's issue tracker
    #[command(subcommand)]
    Tickets(TicketsCommand),
}

// The subcommands of `flow`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum FlowCommand {
    /// Show the project's flows, and the built-in ones
    List,
    /// Find unknown gates, unreachable steps, loops with no limit and other faults
    Check(flow::FlowCheckArgs),
    /// Draw a flow, with the active slice's place in it
    Show(flow::FlowShowArgs),
}

// The subcommands of `step`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum StepCommand {
    /// Hand an agent's step in, and run the checks and reviews that come next
    Done(step::StepDoneArgs),
    /// As a person, pass an approval, or go past a step that has failed too often
    Approve(step::StepDecisionArgs),
    /// As a person, send the work back
    Reject(step::StepDecisionArgs),
}

// The subcommands of `checks`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum ChecksCommand {
    /// Show each check's last result, and whether it is due
    List,
    /// Run checks that have a command, and keep their results
    Run(checks::RunCheckArgs),
    /// Record that a check with no command was done
    Done(checks::CheckDoneArgs),
}

// The subcommands of `tickets`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum TicketsCommand {
    /// Show a ticket as the adapter gives it
    Show(tickets::TicketArgs),
    /// Set the tickets of landed slices done, as sync does
    Land,
    /// The adapter for GitHub issues, which calls gh
    #[command(subcommand)]
    Github(tickets::GithubAdapterCommand),
}

impl ProcessCommand {
    /// Returns whether this is a ticket adapter, which answers in JSON whatever its flags.
    pub fn is_an_adapter(&self) -> bool {
        matches!(self, Self::Tickets(TicketsCommand::Github(tickets::GithubAdapterCommand::Show(_))))
    }

    pub fn run(self, cx: &Context, output: Output) -> Result<Rendered> {
        match self {
            Self::Flow(FlowCommand::List) => render(flow::list(cx)?, output),
            Self::Flow(FlowCommand::Check(args)) => render(flow::check(cx, args)?, output),
            Self::Flow(FlowCommand::Show(args)) => render(flow::show(cx, args)?, output),
            Self::Step(StepCommand::Done(args)) => render(step::done(cx, args)?, output),
            Self::Step(StepCommand::Approve(args)) => render(step::approve(cx, args)?, output),
            Self::Step(StepCommand::Reject(args)) => render(step::reject(cx, args)?, output),
            Self::Checks(ChecksCommand::List) => render(checks::list(cx)?, output),
            Self::Checks(ChecksCommand::Run(args)) => render(checks::run(cx, args)?, output),
            Self::Checks(ChecksCommand::Done(args)) => render(checks::done(cx, args)?, output),
            Self::Tickets(TicketsCommand::Show(args)) => render(tickets::show(cx, args)?, output),
            Self::Tickets(TicketsCommand::Land) => render(tickets::land(cx)?, output),
            Self::Tickets(TicketsCommand::Github(command)) => render(tickets::github(cx, command)?, output),
        }
    }
}
