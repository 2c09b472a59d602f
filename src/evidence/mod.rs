//! Gathers the facts that gates judge: what a slice changed, which tests are linked to each
//! criterion, and how those tests ran with the work and without it.

pub mod base;
pub mod baseline;
pub mod checks;
pub mod coverage;
pub mod link;
mod near_miss;
pub mod project_gates;
mod rows;
pub mod run;
pub mod runners;
pub mod sources;
pub mod traces;
pub mod work;
