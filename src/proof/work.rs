//! What a slice changed: the working tree against its base.

use crate::base::error::Result;
use crate::base::globs::Globs;
use crate::model::project::{DIR, Project};
use crate::model::record::Base;
use crate::model::state::Blobs;
use crate::storage::git::{FileChange, Objects, Oid, Scratch};

/// The working tree at one moment.
pub struct Snapshot<'a> {
    pub project: &'a Project,
    pub scratch: Scratch<'a>,
    /// Everything that `git add -A` would store.
    pub whole: Oid,
    /// The same without the project's `.cadence/`, which settling itself changes.
    pub tested: Oid,
}

impl<'a> Snapshot<'a> {
    pub fn take(project: &'a Project) -> Result<Self> {
        let scratch = project.repo.scratch()?;
        let whole = scratch.capture()?;
        Self::of(project, scratch, whole)
    }

    /// As if the working tree held `whole`.
    pub fn of(project: &'a Project, scratch: Scratch<'a>, whole: Oid) -> Result<Self> {
        let tested = scratch.objects().writer().tree(whole, [(project.in_repo(DIR), None)])?;
        Ok(Self { project, scratch, whole, tested })
    }

    pub fn objects(&self) -> Objects<'_> {
        self.scratch.objects()
    }

    /// The differences between two trees within the project, with paths relative to it.
    pub fn between(&self, old: Oid, new: Oid) -> Result<Vec<FileChange>> {
        let (objects, prefix) = (self.objects(), &self.project.prefix);
        objects.diff(objects.folder(old, prefix)?, objects.folder(new, prefix)?)
    }

    /// What differs from `tree`, apart from plans and other bookkeeping.
    pub fn code_changed_since(&self, tree: Oid) -> Result<Vec<FileChange>> {
        Ok(code_only(self.between(tree, self.whole)?))
    }

    /// What has changed in the working tree since this was taken.
    pub fn drift(&self) -> Result<Vec<FileChange>> {
        Ok(code_only(self.between(self.whole, self.scratch.capture()?)?))
    }

    pub fn blob(&self, path: &str) -> Result<Option<Oid>> {
        Ok(self.objects().lookup(self.whole, &self.project.in_repo(path))?.map(|entry| entry.id))
    }
}

fn code_only(mut changes: Vec<FileChange>) -> Vec<FileChange> {
    changes.retain(|change| !change.path.split('/').any(|segment| segment == DIR));
    changes
}

pub struct Work<'a> {
    pub snapshot: Snapshot<'a>,
    pub base: Base,
    pub changes: Vec<FileChange>,
}

impl<'a> Work<'a> {
    pub fn since(snapshot: Snapshot<'a>, base: Base) -> Result<Self> {
        Ok(Self { changes: snapshot.code_changed_since(base.tree)?, snapshot, base })
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.changes.iter().map(|change| change.path.as_str())
    }

    pub fn touches(&self, patterns: &[String]) -> Result<bool> {
        Globs::new(patterns).map(|globs| self.paths().any(|path| globs.matches(path)))
    }

    pub fn blobs(&self) -> Blobs {
        self.changes.iter().map(|change| (change.path.clone(), change.new.map(|entry| entry.id))).collect()
    }
}
