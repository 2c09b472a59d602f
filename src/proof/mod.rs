//! Gathers facts about a change, and judges them: what changed, which tests are linked to each
//! criterion, and how those tests ran with the change and without it.

pub mod baseline;
pub mod checks;
mod command_files;
pub mod coverage;
pub mod derive_base;
pub mod detect;
pub mod gates;
pub mod link;
mod near_miss;
pub mod project_gates;
pub mod review;
pub mod review_flags;
pub mod run;
mod runner_files;
pub mod runners;
pub mod scratch;
pub mod shell;
pub mod sources;
mod table_rows;
pub mod work;
