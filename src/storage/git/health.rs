//! Questions about the state of the repository itself.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Repo, git_in};
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::{file_names, files};

/// The major and minor version of the git command.
pub fn version(dir: &Path) -> Result<(u32, u32)> {
    let said = git_in(dir, ["version"]).text()?;
    let mut numbers = said.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    numbers.next().zip(numbers.next()).ok_or_else(|| Error::new(format!("`git version` says {said:?}")))
}

impl Repo {
    /// A path that a merge or a rebase left in conflict, if there is one.
    pub fn conflicted_path(&self) -> Result<Option<String>> {
        let index = self.gix.index_or_empty().doing(|| "could not read the index")?;
        let conflicted = index.entries().iter().find(|entry| entry.stage_raw() != 0);
        Ok(conflicted.map(|entry| entry.path(&index).to_string()))
    }

    /// The files in the index under `prefix`, relative to it.
    pub fn tracked(&self, prefix: &str) -> Result<Vec<String>> {
        let index = self.gix.index_or_empty().doing(|| "could not read the index")?;
        let entries = index.prefixed_entries(prefix.into()).unwrap_or_default();
        Ok(entries.iter().map(|entry| file_names::to_text(&entry.path(&index)[prefix.len()..])).collect())
    }

    /// The git directory of each worktree that git still knows of.
    fn git_dirs(&self) -> Result<Vec<PathBuf>> {
        let linked = self.common_dir.join("worktrees");
        let names = files::names(&linked)?;
        Ok(std::iter::once(self.common_dir.clone())
            .chain(names.iter().map(|name| linked.join(name)))
            .collect())
    }

    /// Returns [`Repo::own_path`] for every worktree.
    pub fn own_paths(&self, name: &str) -> Result<Vec<PathBuf>> {
        Ok(self.git_dirs()?.iter().map(|dir| dir.join("cadence").join(name)).collect())
    }

    /// Finds git's old lock files for the index, the config and refs. A ref's name cannot end in `.lock`, so
    /// no ref is mistaken for one.
    pub fn locks_older_than(&self, age: Duration) -> Result<Vec<PathBuf>> {
        let (mut pending, mut locks) =
            (Vec::from_iter(self.git_dirs()?.into_iter().map(|dir| (dir, false))), Vec::new());
        while let Some((dir, holds_refs)) = pending.pop() {
            for name in files::names(&dir)? {
                let path = dir.join(&name);
                let Some(found) = files::optional(path.symlink_metadata(), &path)? else { continue };
                if found.is_dir() && (holds_refs || matches!(name.as_str(), "refs" | "reftable")) {
                    pending.push((path, true));
                } else if found.is_file() && name.ends_with(".lock") {
                    let written = found.modified().doing(|| format!("could not read {}", path.display()))?;
                    if written.elapsed().is_ok_and(|elapsed| elapsed > age) {
                        locks.push(path);
                    }
                }
            }
        }
        locks.sort();
        Ok(locks)
    }
}
