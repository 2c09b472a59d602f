//! The files of CADENCE 1.65: finding them, taking them into the store, and writing them again.

pub mod handoffs;
pub mod ledgers;
pub mod open_loop;
pub mod records;
mod source;
mod unimported;

use std::collections::BTreeSet;

use serde::Serialize;
pub use source::{LegacyFiles, walk};
pub use unimported::{IMPORT, is_unimported, notice, notice_of, quick_notice, unimported};

use crate::base::report::count;
use crate::storage::store::imports::ImportBatch;

/// What an import would do, worked out before anything is written.
#[derive(Default)]
pub struct ImportPlan {
    pub batch: ImportBatch,
    /// The files whose whole content will be in the store once the batch is committed.
    pub held: BTreeSet<String>,
    /// The problems that keep something from being imported.
    pub faults: Vec<ImportRemark>,
    /// The notes on what was imported with a change or a doubt.
    pub notes: Vec<ImportRemark>,
}

/// A problem or a note about one file of an import.
#[derive(Serialize)]
pub struct ImportRemark {
    pub path: String,
    pub reason: String,
}

impl ImportRemark {
    pub fn new(path: &str, reason: impl Into<String>) -> Self {
        Self { path: path.to_owned(), reason: reason.into() }
    }
}

/// Describes in words how much an import or an export moved.
pub fn tally(records: usize, entries: usize, handoffs: usize) -> String {
    format!(
        "{}, {} and {}",
        count(records, "record"),
        count(entries, "ledger entry"),
        count(handoffs, "handoff")
    )
}
