//! `git cadence` makes "done" a checked fact. The library exports only the entry point, so that
//! its inside stays free to change; the command line and its JSON are the public interface.

mod actor;
mod anomaly;
mod board;
mod cli;
mod commands;
mod config;
mod console;
mod diagnostics;
mod error;
mod evidence;
mod fault;
mod files;
mod flow;
mod gates;
mod git;
mod githooks;
mod globs;
mod handoff;
mod history;
mod host;
mod http;
mod ids;
mod jobs;
mod ledger;
mod legacy;
mod limits;
mod mcp;
#[cfg(test)]
mod mutants;
mod name;
mod notes;
mod notify;
mod numbers;
mod pattern;
mod periodic;
mod plan;
mod policy;
mod process;
mod project;
mod record;
mod redact;
mod report;
mod review;
mod sharing;
mod shell;
mod state;
mod store;
mod telemetry;
mod tickets;
mod time;
mod transcript;
mod trust;
mod wiring;
mod worktrees;

/// Runs the command line of this process.
pub fn run() -> std::process::ExitCode {
    cli::run()
}
