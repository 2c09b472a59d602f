//! Commands for somebody who is new here.

pub mod explain;
pub mod prompt;
pub mod quickstart;
pub mod start;
