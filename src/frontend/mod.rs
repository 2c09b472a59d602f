//! The front ends parse a request, call a command and render its report. No other code prints.

pub mod agent_hooks;
pub mod board;
pub mod cli;
pub mod mcp;
