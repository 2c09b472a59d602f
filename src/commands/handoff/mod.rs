//! `handoff` and `resume`.

mod adopt;
pub mod resume;
mod upstream;
pub mod write;
