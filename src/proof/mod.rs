//! Gathers facts about a change, and judges them: what changed, which tests are linked to each
//! criterion, and how those tests ran with the change and without it.

pub mod baseline;
pub mod changed_tests;
pub mod checks;
pub mod code;
mod code_lines;
mod command_files;
pub mod command_parts;
pub mod command_trial;
pub mod coverage;
pub mod derive_base;
pub mod detect;
pub mod flags;
pub mod gates;
mod later_slices;
pub mod link;
mod near_miss;
pub mod other_branches;
pub mod ownership;
pub mod project_gates;
mod readers;
pub mod recorded_tests;
pub mod renames;
pub mod review;
pub mod run;
pub mod run_cache;
pub mod runner_files;
pub mod runners;
pub mod scratch;
pub mod shell;
pub mod sides;
pub mod sources;
mod spec_links;
mod table_rows;
pub mod work;
