//! What several clones need in order to work together: sync, phase numbers, git hooks and import.

pub mod githooks;
pub mod legacy;
pub mod members;
pub mod notes;
pub mod numbers;
pub mod sharing;
pub mod worktrees;
