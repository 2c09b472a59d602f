//! Promises: the criteria that have landed and are still in force.

mod catalog;
mod diff;
mod guard;
mod promise;
mod released;
mod reminders;
mod run;
mod source_map;
mod spec_edits;
mod subjects;

pub use catalog::Promises;
pub use diff::{ChangedPromise, PromiseDiff};
pub use guard::{GuardFindings, PromiseGuard};
pub use promise::{Promise, PromiseProof, PromiseStatus};
pub use released::released_tests;
pub use reminders::Reminders;
pub use run::{PromiseFilter, run_at_head};
pub use source_map::SourceMap;
pub use spec_edits::edited_sources;
pub use subjects::find_subjects;
