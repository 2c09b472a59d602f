//! Reads the files under `.cadence/` so that every clone of one commit sees the same bytes.

use std::fs;
use std::path::Path;

use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files;
use crate::model::project::Project;
use crate::storage::git::Oid;

pub struct LegacyFiles<'a> {
    pub project: &'a Project,
    /// The tree of HEAD.
    committed: Oid,
}

impl<'a> LegacyFiles<'a> {
    pub fn new(project: &'a Project) -> Result<Self> {
        Ok(Self { project, committed: project.repo.objects().tree_of(project.repo.read_ref("HEAD")?)? })
    }

    /// A file's bytes. One that only a checkout's line ends set apart from HEAD's is read as committed.
    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        let (place, failed) = (self.project.root.join(path), || "it cannot be read");
        // The store is published, and a link can lead anywhere on this machine.
        if !fs::symlink_metadata(&place).doing(failed)?.is_file() {
            return Err(Error::new("it is not a regular file"));
        }
        let (bytes, objects) = (fs::read(&place).doing(failed)?, self.project.repo.objects());
        if bytes.contains(&b'\r')
            && let Some(entry) = objects.lookup(self.committed, &self.project.in_repo(path))?
            && entry.is_file()
            && let committed = objects.blob(entry.id)?
            && committed.iter().filter(|byte| **byte != b'\r').eq(bytes.iter().filter(|byte| **byte != b'\r'))
        {
            return Ok(committed);
        }
        Ok(bytes)
    }

    /// Whether this checkout goes on from a commit, and `content` is not what the file had there.
    pub fn has_changed_since(&self, commit: Oid, path: &str, content: &str) -> Result<bool> {
        let (repo, objects) = (&self.project.repo, self.project.repo.objects());
        let Some(head) = repo.read_ref("HEAD")?.filter(|_| objects.has(commit)) else { return Ok(false) };
        Ok(repo.merge_base(head, &[commit])? == Some(commit)
            && objects.file(objects.tree_of(Some(commit))?, &self.project.in_repo(path))?.as_deref()
                != Some(content))
    }

    pub fn text(&self, path: &str) -> Result<String> {
        String::from_utf8(self.read(path)?).doing(|| "it is not UTF-8 text")
    }
}

/// All but the folders below `dir`, sorted, by their paths from `root`. No link is followed.
pub fn walk(root: &Path, dir: &str) -> Result<Vec<String>> {
    let (mut found, mut pending) = (Vec::new(), vec![dir.to_owned()]);
    while let Some(dir) = pending.pop() {
        let place = root.join(&dir);
        let failed = || format!("could not read {}", place.display());
        for entry in files::optional(fs::read_dir(&place), &place)?.into_iter().flatten() {
            let entry = entry.doing(failed)?;
            let list = if entry.file_type().doing(failed)?.is_dir() { &mut pending } else { &mut found };
            list.push(format!("{dir}/{}", entry.file_name().to_string_lossy()));
        }
    }
    found.sort();
    Ok(found)
}
