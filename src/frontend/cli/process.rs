//! The commands of a team's own process, and which function each one calls.

use clap::Subcommand;

use super::grammar::{Output, Rendered, render};
use crate::base::error::Result;
use crate::commands::{checks, flow, step, tickets};
use crate::workflow::Context;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Process {
    /// List, check and draw the flows
    #[command(subcommand)]
    Flow(Flow),
    /// Take the current step of the slice's flow
    #[command(subcommand)]
    Step(Step),
    /// See and do the chores that come due
    #[command(subcommand)]
    Checks(Checks),
    /// Reach the project's tracker
    #[command(subcommand)]
    Tickets(Tickets),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Flow {
    /// Show the project's flows, and the built-in ones
    List,
    /// Find unknown gates, unreachable steps, loops with no limit and other faults
    Check(flow::Check),
    /// Draw a flow, with the active slice's place in it
    Show(flow::Show),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Step {
    /// Hand an agent's step in, and run the checks and reviews that come next
    Done(step::Done),
    /// As a person, pass an approval, or go past a step that is out of rounds
    Approve(step::Decision),
    /// As a person, send the work back
    Reject(step::Decision),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Checks {
    /// Show each check's last result, and whether it is due
    List,
    /// Run checks that have a command, and keep their results
    Run(checks::Run),
    /// Record that a check with no command was done
    Done(checks::Done),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Tickets {
    /// Show a ticket as the adapter gives it
    Show(tickets::Named),
    /// Set the tickets of landed slices done, as sync does
    Land,
    /// The adapter for GitHub issues, which calls gh
    #[command(subcommand)]
    Github(tickets::Github),
}

impl Process {
    /// An adapter answers in JSON, whatever its flags.
    pub fn is_an_adapter(&self) -> bool {
        matches!(self, Self::Tickets(Tickets::Github(tickets::Github::Show(_))))
    }

    pub fn run(self, cx: &Context, output: Output) -> Result<Rendered> {
        match self {
            Self::Flow(Flow::List) => render(flow::list(cx)?, output),
            Self::Flow(Flow::Check(args)) => render(flow::check(cx, args)?, output),
            Self::Flow(Flow::Show(args)) => render(flow::show(cx, args)?, output),
            Self::Step(Step::Done(args)) => render(step::done(cx, args)?, output),
            Self::Step(Step::Approve(args)) => render(step::approve(cx, args)?, output),
            Self::Step(Step::Reject(args)) => render(step::reject(cx, args)?, output),
            Self::Checks(Checks::List) => render(checks::list(cx)?, output),
            Self::Checks(Checks::Run(args)) => render(checks::run(cx, args)?, output),
            Self::Checks(Checks::Done(args)) => render(checks::done(cx, args)?, output),
            Self::Tickets(Tickets::Show(args)) => render(tickets::show(cx, args)?, output),
            Self::Tickets(Tickets::Land) => render(tickets::land(cx)?, output),
            Self::Tickets(Tickets::Github(command)) => render(tickets::github(cx, command)?, output),
        }
    }
}
