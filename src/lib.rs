//! `git cadence` makes "done" a checked fact. The library exports only the entry point, so that
//! its inside stays free to change; the command line and its JSON are the public interface.

mod agents;
mod backlog;
mod base;
mod commands;
mod frontend;
mod model;
mod proof;
mod storage;
mod team;
mod workflow;

/// Runs the command line of this process.
pub fn run() -> std::process::ExitCode {
    frontend::cli::run()
}
