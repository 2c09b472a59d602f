//! The types that people write or the tool stores, and their parsers.

pub mod claude_output;
pub mod codex_settings;
pub mod config;
pub mod ecosystem;
pub mod flow;
pub mod plan;
pub mod plan_set;
pub mod policy;
pub mod project;
pub mod record;
pub mod retirement;
pub mod review;
pub mod ruling;
pub mod signature;
pub mod state;
pub mod stored;
#[cfg(test)]
pub mod test_values;
pub mod workspace;
