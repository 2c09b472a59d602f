//! The worktree in which a worker does one task.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::worker::WORKTREES;
use crate::model::project::Project;
use crate::storage::git::{Oid, TreeEntry};
use crate::team::worktrees;

/// The git worktree in which a worker does one task.
#[derive(Clone, Serialize, Deserialize)]
pub struct WorkerWorktree {
    pub dir: PathBuf,
    /// The commit of the user's working tree that the worker's changes are counted from.
    pub start: Oid,
    /// The trees before and after the set-up command ran. The files that it made are not the worker's
    /// changes.
    set_up: Option<[Oid; 2]>,
    /// The value of `worktree.setup` when the worktree was planned.
    set_up_by: Option<String>,
}

impl WorkerWorktree {
    /// Captures the user's working tree as a commit.
    pub fn snapshot_commit(project: &Project) -> Result<Oid> {
        let repo = &project.repo;
        repo.loose_commit(repo.scratch_with_shared_objects()?.capture()?, repo.read_ref("HEAD")?)
    }

    /// Chooses the folder and the start commit, but creates no worktree, so that the job can save them before
    /// any of it exists.
    pub fn plan(project: &Project, name: &str) -> Result<Self> {
        let dir = worktrees::home(project)?.join(WORKTREES).join(name);
        if dir.exists() {
            return Err(Error::new(format!("{} is taken", dir.display())).hint("move it away"));
        }
        Ok(Self {
            dir,
            start: Self::snapshot_commit(project)?,
            set_up: None,
            set_up_by: project.config.worktree.setup.clone(),
        })
    }

    pub fn make(&mut self, project: &Project, log: &Path) -> Result<()> {
        project.repo.add_worktree(&self.dir, None, self.start)?;
        let inside = project.in_worktree(&self.dir)?;
        worktrees::set_up(project, &inside.root, log)?;
        let before = project.repo.objects().tree_of(Some(self.start))?;
        self.set_up = Some([before, inside.repo.scratch_with_shared_objects()?.capture()?]);
        Ok(())
    }

    pub fn exists(&self) -> bool {
        self.set_up.is_some() && self.dir.exists()
    }

    pub fn is_as_configured(&self, project: &Project) -> bool {
        self.set_up_by == project.config.worktree.setup
    }

    pub fn project(&self, project: &Project) -> Result<Project> {
        // Without this file, git would find whatever repository lies above.
        if !self.dir.join(".git").is_file() {
            return Err(Error::new(format!("{} is no longer a worktree", self.dir.display())));
        }
        project.in_worktree(&self.dir)
    }

    /// The tree of `start` with the worker's changes, committed or not.
    pub fn collect(&self, project: &Project) -> Result<Oid> {
        let tree = self.project(project)?.repo.scratch_with_shared_objects()?.capture()?;
        self.set_up.map_or(Ok(tree), |[before, after]| replay(project, tree, after, before))
    }

    /// The repositories that the worker made inside it, whose files no tree or patch can hold.
    pub fn nested(&self, project: &Project, collected: Oid) -> Result<Vec<String>> {
        let objects = project.repo.objects();
        let changes = objects.diff(objects.tree_of(Some(self.start))?, collected)?.into_iter();
        Ok(changes
            .filter(|change| change.new.is_some_and(TreeEntry::is_submodule))
            .map(|change| change.path)
            .collect())
    }

    /// Replaces the worktree's files with `tree`, and counts changes from `start` from now on.
    pub fn reset_to(&mut self, project: &Project, start: Oid, tree: Oid) -> Result<()> {
        let repo = self.project(project)?.repo;
        let tree = self.set_up.map_or(Ok(tree), |[before, after]| replay(project, tree, before, after))?;
        repo.scratch_with_shared_objects()?.overwrite(tree)?;
        self.start = start;
        repo.detach_at(start)
    }

    pub fn remove(&self, project: &Project) -> Result<()> {
        project.repo.discard_worktree(&self.dir)?;
        // The two parent folders are removed too, unless they hold other worktrees.
        for parent in self.dir.ancestors().skip(1).take(2) {
            if std::fs::remove_dir(parent).is_err() {
                break;
            }
        }
        Ok(())
    }
}

/// Applies the changes from `old` to `new` to `tree`, skipping each file in which `tree` differs from `old`.
fn replay(project: &Project, tree: Oid, old: Oid, new: Oid) -> Result<Oid> {
    let (objects, mut edits) = (project.repo.objects(), Vec::new());
    for change in objects.diff(old, new)? {
        if objects.lookup(tree, &change.path)? == change.old {
            edits.push((change.path, change.new));
        }
    }
    objects.writer().tree(tree, edits)
}
