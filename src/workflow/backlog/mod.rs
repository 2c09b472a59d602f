//! Steps on the ledgers that several commands share.

pub mod access;
pub mod cards;
pub mod context_packet;
pub mod recommendations;
pub mod situation;
pub mod tickets;
