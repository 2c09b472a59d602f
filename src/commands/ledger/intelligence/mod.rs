//! Commands on the ledgers as a whole.

pub mod audit;
pub mod reconcile;
pub mod stats;

const NO_LEDGERS: &str = "The ledgers are empty.";
