//! Inspecting untrusted data without writing it to the repository.

use gix::validate::path::component;

use crate::storage::git::{Objects, Repo};

/// A view of the repository's objects that keeps every write in memory. It can compute a record's id or a
/// merge's result in a dry run, or in a clone that cannot be written to.
pub struct Quarantine<'a> {
    repo: &'a Repo,
    odb: gix::OdbHandle,
}

impl Repo {
    pub fn quarantine(&self) -> Quarantine<'_> {
        let mut odb = self.gix.objects.clone();
        odb.ignore_replacements = true;
        odb.enable_object_memory();
        Quarantine { repo: self, odb }
    }
}

impl Quarantine<'_> {
    pub fn objects(&self) -> Objects<'_> {
        Objects::new(self.repo, &self.odb)
    }
}

/// Whether a name is one harmless path segment: it cannot escape its folder, is not a spelling of `.git`, and
/// contains no control characters.
pub fn is_safe_name(name: &str) -> bool {
    let options = component::Options { protect_windows: false, protect_hfs: true, protect_ntfs: true };
    let is_odd = |c: char| c.is_control() || ['/', '\\', char::REPLACEMENT_CHARACTER].contains(&c);
    !matches!(name, "." | "..") && !name.contains(is_odd) && component(name.into(), None, options).is_ok()
}
