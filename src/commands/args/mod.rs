//! Arguments that several commands take.

pub mod allow_gate;
pub mod expiry;
pub mod format;
pub mod hooks_offer;
pub mod host_offer;
pub mod remote;
pub mod search;
pub mod slice;
pub mod start;
pub mod text;
pub mod wait;
