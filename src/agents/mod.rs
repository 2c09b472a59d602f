//! Coding agents: their hosts, their transcripts, and the handoffs between their sessions.

pub mod handoff;
pub mod hosts;
pub mod telemetry;
pub mod transcript;
pub mod trust;
