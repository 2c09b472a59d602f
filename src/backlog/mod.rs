//! The work that is not planned yet: ledgers, tickets, periodic checks, and the workspace that they span.

pub mod ledger;
pub mod periodic;
pub mod tickets;
pub mod workspace;
