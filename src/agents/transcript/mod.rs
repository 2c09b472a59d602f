//! A coding agent's run, read from its transcript and held against the plan.

mod edits;
mod invocation;
pub mod judge;
mod read;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use self::edits::SessionFolders;
use crate::agents::hosts::Host;
use crate::proof::shell::Script;

pub struct Transcript {
    /// `None` if it is empty.
    pub host: Option<Host>,
    /// Where the agent was started, if the transcript says.
    pub folder: Option<String>,
    pub acts: Vec<Act>,
    /// The number of its last line.
    pub length: usize,
    /// It ends with the event that ends a run.
    pub is_whole: bool,
    pub unreadable: Vec<usize>,
}

pub struct Act {
    /// The line of the event that started it.
    pub line: usize,
    pub deed: Deed,
    /// `None` if its end was not seen.
    pub succeeded: Option<bool>,
}

pub enum Deed {
    Edit(Vec<String>),
    Shell(String, Script),
    /// An MCP tool, with its arguments.
    Tool(String, Value),
}

impl Transcript {
    /// Where a transcript does not say where it ran, its edits may.
    pub fn names_a_file_under(&self, roots: &[PathBuf]) -> bool {
        let is_under = |path: &String| roots.iter().any(|root| Path::new(path).starts_with(root));
        self.acts.iter().any(|act| matches!(&act.deed, Deed::Edit(paths) if paths.iter().any(is_under)))
    }
}
