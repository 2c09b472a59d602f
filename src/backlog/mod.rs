//! The work that is not planned yet: ledgers, tickets and periodic checks.

pub mod ledger;
pub mod periodic;
pub mod tickets;
