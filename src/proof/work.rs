//! What a slice changed: the working tree against its base.

use crate::base::error::Result;
use crate::model::config;
use crate::model::project::{DIR, Project};
use crate::model::record::Base;
use crate::model::state::Blobs;
use crate::storage::git::{FileChange, Objects, Oid, ScratchIndex, TreeEntry};

/// The working tree at one moment.
pub struct Snapshot<'a> {
    pub project: &'a Project,
    pub scratch: ScratchIndex<'a>,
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

    /// Returns the snapshot that a working tree with the content `whole` would give.
    pub fn of(project: &'a Project, scratch: ScratchIndex<'a>, whole: Oid) -> Result<Self> {
        let tested = scratch.objects().writer().tree(whole, [(project.in_repo(DIR), None)])?;
        Ok(Self { project, scratch, whole, tested })
    }

    pub fn objects(&self) -> Objects<'_> {
        self.scratch.objects()
    }

    /// Returns the differences between two trees within the project, with paths relative to it.
    pub fn between(&self, old: Oid, new: Oid) -> Result<Vec<FileChange>> {
        let (objects, prefix) = (self.objects(), &self.project.prefix);
        objects.diff(objects.folder(old, prefix)?, objects.folder(new, prefix)?)
    }

    /// Returns what differs from `tree`, apart from the `.cadence/` of this project and of those below it.
    pub fn code_changed_since(&self, tree: Oid) -> Result<Vec<FileChange>> {
        self.code_between(tree, self.whole)
    }

    /// Returns the code that has changed in the working tree since this snapshot was taken.
    pub fn drift(&self) -> Result<Vec<FileChange>> {
        self.code_between(self.whole, self.scratch.capture()?)
    }

    fn code_between(&self, old: Oid, new: Oid) -> Result<Vec<FileChange>> {
        let mut changes = self.between(old, new)?;
        let mut projects = vec![String::new()];
        for change in &changes {
            if let Some((folder, _)) = change.path.split_once(&format!("/{DIR}/"))
                && let folder = format!("{folder}/")
                && !projects.contains(&folder)
                && self.is_project(&folder, old)?
            {
                projects.push(folder);
            }
        }
        let own_folders: Vec<_> = projects.iter().map(|folder| format!("{folder}{DIR}/")).collect();
        changes.retain(|change| !own_folders.iter().any(|own| change.path.starts_with(own)));
        Ok(changes)
    }

    /// Whether a folder below this project was a project of its own in `tree`. Only the older of two trees
    /// is asked, so that a change cannot hide files by calling their folder a project.
    fn is_project(&self, folder: &str, tree: Oid) -> Result<bool> {
        let config = self.project.in_repo(&format!("{folder}{}", config::PATH));
        Ok(self.objects().lookup(tree, &config)?.is_some())
    }

    pub fn blob(&self, path: &str) -> Result<Option<Oid>> {
        Ok(self.objects().lookup(self.whole, &self.project.in_repo(path))?.map(|entry| entry.id))
    }
}

/// A change: the working tree, the base that it is measured against, and the files that differ.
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

    /// Returns one side of a changed file as text, which is empty where there is no file.
    pub fn text_of(&self, entry: Option<TreeEntry>) -> Result<String> {
        entry
            .filter(|entry| entry.is_file())
            .map_or(Ok(String::new()), |entry| self.snapshot.objects().text(entry.id))
    }

    /// Returns the finished work with other texts for some of its files.
    pub fn with_texts(&self, texts: impl IntoIterator<Item = (String, String)>) -> Result<Oid> {
        let (snapshot, mut edits) = (&self.snapshot, Vec::new());
        let mut writer = snapshot.objects().writer();
        for (path, text) in texts {
            let (path, new) = writer.file(snapshot.project.in_repo(&path), text)?;
            // A script must stay executable.
            let old = snapshot.objects().lookup(snapshot.whole, &path)?.filter(|old| old.is_file());
            edits.push((path, new.map(|new| old.map_or(new, |old| old.holding(new.id)))));
        }
        writer.tree(snapshot.whole, edits)
    }

    pub fn blobs(&self) -> Blobs {
        self.changes.iter().map(|change| (change.path.clone(), change.new.map(|entry| entry.id))).collect()
    }
}
