//! The commands, one to a file. Each takes arguments and returns a report.

pub mod activate;
pub mod anomalies;
pub mod args;
pub mod ask;
pub mod checks;
pub mod clean;
pub mod config;
pub mod demo;
pub mod dispatch;
pub mod doctor;
pub mod draft;
pub mod export;
pub mod findings;
pub mod flow;
pub mod guide;
pub mod handoff;
pub mod history;
pub mod hook;
pub mod hooks;
pub mod host;
pub mod import;
pub mod init;
pub mod jobs;
pub mod ledger;
pub mod mcp;
pub mod next;
pub mod notes;
pub mod onboard;
pub mod overview;
pub mod progress;
pub mod prove;
pub mod purge;
pub mod retro;
pub mod search;
pub mod settle;
pub mod spec;
pub mod status;
pub mod step;
pub mod summary;
pub mod sync;
pub mod task;
pub mod tickets;
pub mod todo;
pub mod trace;
pub mod undo;
pub mod verify;
pub mod workers;
pub mod workspace;

use crate::base::error::{Exit, Result};
use crate::base::report::Text;
use crate::workflow::Context;

/// A command runner parses and runs a command line inside this process.
pub type CommandRunner = fn(&Context, &[&str]) -> Result<CommandOutput>;

/// A command's output is its report as text and as JSON, with its exit code.
pub struct CommandOutput {
    pub text: Text,
    pub json: serde_json::Value,
    pub exit: Exit,
}
