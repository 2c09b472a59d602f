//! Looking at what came from elsewhere without letting it in.

use gix::validate::path::component;

use crate::storage::git::{Objects, Repo};

/// The repository's objects, with every write kept in memory. It gives the id of a record or the
/// outcome of a merge in a dry run, and in a clone that cannot be written to.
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

/// Whether a name is one harmless path segment: it leaves no folder, is no spelling of `.git`, and
/// holds nothing that a terminal would act on.
pub fn is_safe_name(name: &str) -> bool {
    let options = component::Options { protect_windows: false, protect_hfs: true, protect_ntfs: true };
    let is_odd = |c: char| c.is_control() || ['/', '\\', char::REPLACEMENT_CHARACTER].contains(&c);
    !matches!(name, "." | "..") && !name.contains(is_odd) && component(name.into(), None, options).is_ok()
}
