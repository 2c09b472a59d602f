//! The commands that look back, and which function each one calls.

use clap::Subcommand;

use super::grammar::{Output, Rendered, render};
use crate::base::error::Result;
use crate::commands::args::slice::SliceArgs;
use crate::commands::history::{log, promises, show, why};
use crate::commands::trace;
use crate::frontend::board;
use crate::workflow::Context;

// The top-level commands that show past work.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum HistoryCommand {
    /// List what the project guarantees today, with the tests that hold it to that
    Promises(promises::Args),
    /// List the settled slices, with their proof and bypasses
    Log(log::Args),
    /// Show one slice: its plan, tests, amendments, attempts and findings
    Show(SliceArgs),
    /// Trace a line of code to its slice, criteria, tests and decisions
    Why(why::Args),
    /// See the open work, the backlog and the records in a browser
    Board(board::Args),
    /// Judge an agent's run by its transcript
    #[command(subcommand)]
    Trace(TraceCommand),
}

// The subcommands of `trace`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum TraceCommand {
    /// Compare an agent's run with the plan. Exits 0 if it conforms, 1 if not, and 3 if that is unknown
    Check(trace::Args),
}

impl HistoryCommand {
    pub fn run(self, cx: &Context, output: Output) -> Result<Rendered> {
        match self {
            Self::Promises(args) => render(promises::run(cx, args)?, output),
            Self::Log(args) => render(log::run(cx, args)?, output),
            Self::Show(args) => render(show::run(cx, args)?, output),
            Self::Why(args) => render(why::run(cx, args)?, output),
            Self::Board(args) if args.tui => render(board::tui::run(cx, output != Output::Text)?, output),
            Self::Board(args) => {
                let (opened, server) = board::open(cx, args)?;
                Ok(Rendered { server, ..render(opened, output)? })
            }
            Self::Trace(TraceCommand::Check(args)) => render(trace::check(cx, args)?, output),
        }
    }
}
