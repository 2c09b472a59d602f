//! The repository's worktrees: finding, making and removing them.

use std::path::{Path, PathBuf};

use super::{Oid, Repo, git_in};
use crate::base::error::Result;
use crate::base::process::ProgramReply;
use crate::base::time::Time;
use crate::base::{files, worker};

const WITHOUT_HOOKS: [&str; 2] = ["-c", "core.hooksPath=/dev/null"];

impl Repo {
    /// Lists the roots of all worktrees, with the main one first.
    pub fn worktrees(&self) -> Result<Vec<PathBuf>> {
        if files::names(&self.common_dir.join("worktrees"))?.is_empty() {
            return Ok(vec![self.root.clone()]);
        }
        let listed = self.git(["worktree", "list", "--porcelain", "-z"]).text()?;
        Ok(listed
            .split('\0')
            .filter_map(|field| field.strip_prefix("worktree "))
            .map(PathBuf::from)
            .collect())
    }

    pub fn main_worktree(&self) -> Result<PathBuf> {
        if self.git_dir == self.common_dir {
            return Ok(self.root.clone());
        }
        Ok(self.worktrees()?.into_iter().next().unwrap_or_else(|| self.root.clone()))
    }

    /// Lists the roots of the other worktrees, except those of job workers.
    pub fn siblings(&self) -> Result<Vec<PathBuf>> {
        let mut roots = self.worktrees()?;
        roots.retain(|root| {
            root.canonicalize().is_ok_and(|root| root != self.root && !worker::owns_folder(&root))
        });
        Ok(roots)
    }

    /// Lists the other worktrees that lie inside this one, by their paths from its top.
    pub(super) fn inner_worktrees(&self) -> Result<Vec<String>> {
        let roots = self.worktrees()?.into_iter().filter_map(|root| root.canonicalize().ok());
        let inner = roots.filter_map(|root| files::relative(&root, &self.root));
        Ok(inner.filter(|path| !path.is_empty() && !path.starts_with(".git/")).collect())
    }

    /// Returns the root of the nearest other worktree that this one lies inside.
    pub fn outer_worktree(&self) -> Result<Option<PathBuf>> {
        if self.git_dir == self.common_dir {
            return Ok(None);
        }
        Ok(self.siblings()?.into_iter().filter(|root| self.root.starts_with(root)).max())
    }

    /// Adds a worktree on a new branch. Without a branch it is detached, and no git hook runs.
    pub fn add_worktree(&self, dir: &Path, branch: Option<&str>, commit: Oid) -> Result<()> {
        let add = match branch {
            Some(branch) => git_in(&self.root, ["worktree", "add", "--no-track", "-b", branch]),
            None => git_in(&self.root, WITHOUT_HOOKS).args(["worktree", "add", "--detach", "--force"]),
        };
        add.args(["--quiet", "--"]).args([dir]).args([commit.to_string()]).bytes().map(drop)
    }

    /// Removes a worktree. Git refuses if it is dirty or locked.
    pub fn remove_worktree(&self, dir: &Path) -> Result<ProgramReply<()>> {
        Ok(git_in(&self.root, ["worktree", "remove", "--"]).args([dir]).reply()?.map(drop))
    }

    /// Removes a worktree by force, even if it has changes or is already partly deleted.
    pub fn discard_worktree(&self, dir: &Path) -> Result<()> {
        files::remove_folder(dir)?;
        if self.worktrees()?.iter().any(|known| known == dir) {
            git_in(&self.root, ["worktree", "remove", "--force", "--force", "--"]).args([dir]).bytes()?;
        }
        Ok(())
    }

    /// Deletes a branch. Git refuses if it is checked out.
    pub fn delete_branch(&self, name: &str) -> Result<ProgramReply<()>> {
        Ok(git_in(&self.root, ["branch", "--quiet", "-D", "--", name]).reply()?.map(drop))
    }

    pub fn is_sparse(&self) -> Result<bool> {
        Ok(self.git(["config", "--bool", "core.sparseCheckout"]).answer()?.as_deref() == Some("true"))
    }

    pub fn is_locked(&self) -> bool {
        self.git_dir.join("locked").exists()
    }

    pub fn is_dirty(&self) -> Result<bool> {
        let status = self.git(["--no-optional-locks", "status", "--porcelain", "--untracked-files=normal"]);
        Ok(!status.text()?.is_empty())
    }

    /// Moves HEAD and the index, and leaves the files as they are. No other process may be using this
    /// worktree, because its index lock is taken to be stale.
    pub fn detach_at(&self, commit: Oid) -> Result<()> {
        let stale_lock = self.git_dir.join("index.lock");
        if stale_lock.exists() {
            files::delete(&stale_lock)?;
        }
        let git = || self.git(WITHOUT_HOOKS);
        git().args(["update-ref", "--no-deref", "HEAD", &commit.to_string()]).bytes()?;
        git().args(["reset", "--quiet"]).bytes().map(drop)
    }

    /// Writes a commit that no branch points to.
    pub fn loose_commit(&self, tree: Oid, parent: Option<Oid>) -> Result<Oid> {
        let mut writer = self.objects().writer();
        writer.commit(tree, parent.as_slice(), &self.author(), Time::now(), "The work so far\n")
    }

    /// Returns the difference between two trees as a patch for `git apply`.
    pub fn patch(&self, old: Oid, new: Oid) -> Result<Vec<u8>> {
        self.git(["diff-tree", "--patch", "--binary", &old.to_string(), &new.to_string()]).bytes()
    }
}
