//! Commands on the ledgers as a whole.

pub mod audit;
pub mod reconcile;
pub mod stats;

const NOTHING: &str = "No intelligence ledgers present.";
