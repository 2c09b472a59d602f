//! What the records and the code's commits say together: when a slice arrived, which changes are its
//! work, and what stands behind it.

pub mod account;
pub mod arrivals;
pub mod attribution;
pub mod reasons;
pub mod slice_details;
