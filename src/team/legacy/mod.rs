//! The files of CADENCE 1.65: finding them, taking them into the store, and writing them again.

pub mod handoffs;
pub mod ledgers;
pub mod open_loop;
pub mod records;
mod source;
mod unimported;

use std::collections::BTreeSet;

use serde::Serialize;
pub use source::{Source, walk};
pub use unimported::{IMPORT, is_unimported, notice, notice_of, quick_notice, unimported};

use crate::storage::store::imports::Batch;

/// What an import would do, worked out before anything is written.
#[derive(Default)]
pub struct Intake {
    pub batch: Batch,
    /// The files whose whole content the store holds once the batch is in.
    pub held: BTreeSet<String>,
    /// What belongs in the store and could not be taken.
    pub faults: Vec<Remark>,
    /// What was taken, though not quite as it stood.
    pub notes: Vec<Remark>,
}

#[derive(Serialize)]
pub struct Remark {
    pub path: String,
    pub reason: String,
}

impl Remark {
    pub fn new(path: &str, reason: impl Into<String>) -> Self {
        Self { path: path.to_owned(), reason: reason.into() }
    }
}
