//! The ledgers.

pub mod layout;

pub use layout::{Kind, path, raw};
