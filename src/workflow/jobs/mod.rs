//! Jobs hand a plan's tasks to workers. These are their parts; `commands::jobs` drives them.

mod attempts;
mod folder;
mod job;
pub mod judge;
mod money;
mod packet;
mod roster;
pub mod supervisor;
pub mod test_run;
mod waves;
mod worker_worktree;

use std::path::Path;

pub use attempts::{Attempts, Digests};
pub use folder::{Folder, Happening};
pub use job::*;
pub use money::{Budget, Usd};
pub use packet::Packet;
pub use roster::{Origin, Roster, Worker};
pub use waves::waves;
pub use worker_worktree::Desk;

/// The folder that holds workers' worktrees. A name tells them without reading anything.
const DESKS: &str = "cadence-job-worktrees";

pub fn is_a_workers(dir: &Path) -> bool {
    dir.iter().any(|part| part == DESKS)
}

/// A worker's CADENCE_ACTOR.
pub const ACTOR: &str = "agent:worker";

/// Whether a worker started this process.
pub fn is_a_worker() -> bool {
    std::env::var_os("CADENCE_ACTOR").is_some_and(|actor| actor == ACTOR)
        || std::env::current_dir().is_ok_and(|dir| is_a_workers(&dir))
}
