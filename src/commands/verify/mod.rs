//! The `verify` commands, which check something and write nothing.

pub mod baseline;
pub mod coverage;
pub mod historical;
pub mod phase;
