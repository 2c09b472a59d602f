//! What the records and the code's commits say together: when a slice arrived, which changes are its
//! work, and what stands behind it.

pub mod account;
pub mod arrivals;
pub mod cover;
pub mod dossier;
pub mod reasons;
