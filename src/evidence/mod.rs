//! Gathers the facts that gates judge: which tests are linked to a criterion, and how they ran.

pub mod link;
