//! Loop state whose worktree has been removed.

use super::chain::{self, ID_FILE, REFS};
use crate::base::error::Result;
use crate::base::files;
use crate::base::ids::Slice;
use crate::storage::git::{Oid, Repo};

/// The loop state of a worktree that no longer exists.
pub struct OrphanedLoop {
    /// The name of its ref.
    pub name: String,
    tip: Oid,
    /// The slices that were open there, in any project.
    pub open: Vec<Slice>,
}

impl OrphanedLoop {
    pub fn all(repo: &Repo) -> Result<Vec<Self>> {
        // A worktree writes its id before its ref. Reading the refs first means that a new worktree is never
        // mistaken for a removed one.
        let mut chains = repo.refs_under(REFS)?;
        for path in repo.own_paths(ID_FILE)? {
            let own = files::read(&path)?.map(|id| format!("{REFS}{}", id.trim()));
            chains.retain(|(name, _)| Some(name) != own.as_ref());
        }
        let (objects, mut orphans) = (repo.objects(), Vec::new());
        for (name, tip) in chains {
            let mut open = Vec::new();
            for file in objects.diff(objects.empty_tree(), objects.tree_of(Some(tip))?)? {
                open.extend(chain::read_file(repo, tip, &file.path)?.slices().cloned());
            }
            orphans.push(Self { name, tip, open });
        }
        Ok(orphans)
    }

    pub fn delete(&self, repo: &Repo) -> Result<()> {
        repo.delete_ref(&self.name, self.tip)
    }
}
