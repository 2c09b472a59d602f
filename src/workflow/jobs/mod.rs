//! Jobs hand a plan's tasks to workers, each in a worktree of its own, and check what comes back.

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

pub use attempts::{Attempts, Digests};
pub use folder::{JobEvent, JobFolder};
pub use job::*;
pub use money::{Budget, Usd};
pub use packet::WorkerBrief;
pub use roster::{Worker, WorkerOrigin, WorkerRegistry};
pub use waves::waves;
pub use worker_worktree::WorkerWorktree;
