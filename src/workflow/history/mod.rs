//! Joins the records with the code's commits: when a slice landed, which changes are its work, and which
//! recommendations and decisions led to it.

pub mod account;
pub mod arrivals;
mod assertions;
pub mod attribution;
pub mod needs;
mod plan_history;
pub mod reasons;
pub mod slice_details;
pub mod stage;
pub mod worktree_loops;
