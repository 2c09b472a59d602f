//! `git cadence` makes "done" a checked fact. The library exports only the entry point, so that
//! its inside stays free to change; the command line and its JSON are the public interface.

mod error;
mod evidence;
mod ids;
mod plan;
mod policy;

/// Runs the command line of this process.
pub fn run() -> std::process::ExitCode {
    std::process::ExitCode::SUCCESS
}
