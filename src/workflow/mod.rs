//! The engines behind the commands: they assess a change, settle a slice, record a task, choose the
//! next step and run a job. Nothing here knows the command line.

pub mod agent_events;
pub mod anomaly;
pub mod assess;
pub mod backlog;
pub mod config;
mod context;
pub mod flow_guidance;
pub mod history;
pub mod jobs;
pub mod next_step;
pub mod notify;
pub mod outbox;
pub mod project_gates;
pub mod promises;
pub mod prove;
pub mod pull_request;
pub mod reviews;
pub mod ruling_text;
pub mod search;
pub mod settle;
pub mod signing;
pub mod slice;
pub mod source_spec;
pub mod spec;
pub mod task;
pub mod workspace;

pub use context::Context;
