//! Joins the records with the code's commits: when a slice landed, which changes are its work, and which
//! recommendations and decisions led to it.

pub mod account;
pub mod arrivals;
pub mod attribution;
mod plan_history;
pub mod reasons;
pub mod slice_details;
