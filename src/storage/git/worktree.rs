//! What the working tree holds.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use gix::dir::entry::{Kind, Status};
use gix::dir::walk::EmissionMode;
use gix::index::entry::Mode;

use super::Repo;
use crate::base::error::{ErrorContext, Result};
use crate::base::file_names;

impl Repo {
    /// The regular files under `prefix` that are tracked or not ignored, sorted and relative to it.
    pub fn files(&self, prefix: &str) -> Result<Vec<String>> {
        let failed = || "could not list the working tree";
        let index = self.gix.index_or_empty().doing(failed)?;
        let options = self.gix.dirwalk_options().doing(failed)?.emit_untracked(EmissionMode::Matching);
        let mut untracked = gix::dir::walk::delegate::Collect::default();
        let within = (!prefix.is_empty()).then(|| bstr::BString::from(format!(":(top,literal){prefix}")));
        self.gix.dirwalk(&index, within, &AtomicBool::new(false), options, &mut untracked).doing(failed)?;

        let untracked = untracked.unorded_entries.iter().map(|(entry, _)| entry);
        let untracked = untracked
            .filter(|entry| entry.status == Status::Untracked && entry.disk_kind == Some(Kind::File))
            .map(|entry| file_names::to_text(&entry.rela_path));
        Ok(sorted_within(prefix, regular_files(&index).chain(untracked)))
    }

    /// Whether a path, relative to the repository, is untracked and matches an ignore rule.
    pub fn ignores(&self, path: &str) -> Result<bool> {
        Ok(self.git(["check-ignore", "--", path]).answer()?.is_some())
    }

    /// Like [`Repo::ignores`], but without starting git or reading the index. A file counts as tracked if
    /// HEAD has it.
    pub fn ignores_quickly(&self, path: &str) -> Result<bool> {
        let failed = || format!("could not tell whether {path} is ignored");
        let source = gix::worktree::stack::state::ignore::Source::WorktreeThenIdMappingIfNotSkipped;
        let no_index = gix::index::State::new(self.gix.object_hash());
        let mut rules = self.gix.excludes(&no_index, None, source).doing(failed)?;
        if !rules.at_path(path, None).doing(failed)?.is_excluded() {
            return Ok(false);
        }
        Ok(self.objects().lookup(self.objects().tree_of(self.read_ref("HEAD")?)?, path)?.is_none())
    }

    /// Lists the ignored files and folders. A folder that is ignored as a whole is not entered.
    pub fn ignored_entries(&self) -> Result<Vec<PathBuf>> {
        let listed = self
            .git(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])
            .bytes()?;
        let names = listed.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| file_names::to_path(name.strip_suffix(b"/").unwrap_or(name))).collect())
    }
}

pub(super) fn regular_files(index: &gix::index::State) -> impl Iterator<Item = String> {
    let entries = index.entries().iter();
    let files = entries.filter(|entry| [Mode::FILE, Mode::FILE_EXECUTABLE].contains(&entry.mode));
    files.map(|entry| file_names::to_text(entry.path(index)))
}

pub(super) fn sorted_within(prefix: &str, paths: impl Iterator<Item = String>) -> Vec<String> {
    let relative: BTreeSet<_> =
        paths.filter_map(|path| path.strip_prefix(prefix).map(str::to_owned)).collect();
    relative.into_iter().collect()
}
