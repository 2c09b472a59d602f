//! The only code that touches refs and objects.

pub mod git;
pub mod store;
