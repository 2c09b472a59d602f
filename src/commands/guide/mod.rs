//! Commands that introduce the tool to a new user.

pub mod explain;
mod glossary;
pub mod prompt;
pub mod quickstart;
pub mod start;
