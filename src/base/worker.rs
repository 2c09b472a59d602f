//! Tells whether a job's worker is at work, since a worker may not write the project's bookkeeping.

use std::path::Path;

/// The folder that holds workers' worktrees. Its name identifies them without reading anything.
pub const WORKTREES: &str = "cadence-job-worktrees";

/// The value of CADENCE_ACTOR in a worker's environment.
pub const ACTOR: &str = "agent:worker";

/// Whether `dir` is inside a worker's worktree.
pub fn owns_folder(dir: &Path) -> bool {
    dir.iter().any(|part| part == WORKTREES)
}

/// Whether a worker started this process.
pub fn started_this_process() -> bool {
    std::env::var_os("CADENCE_ACTOR").is_some_and(|actor| actor == ACTOR)
        || std::env::current_dir().is_ok_and(|dir| owns_folder(&dir))
}
