//! Reading the store's files and folders without interpreting them.

use super::StoreView;
use crate::base::error::Result;
use crate::storage::git::{Objects, Oid};

impl<'a> StoreView<'a> {
    pub fn objects(self) -> Objects<'a> {
        self.objects
    }

    /// Returns a folder's tree id, which changes exactly when something in the folder does.
    pub fn folder_id(self, path: &str) -> Result<Oid> {
        self.objects.folder(self.tree, path)
    }

    pub fn blob_at(self, path: &str) -> Result<Option<Oid>> {
        Ok(self.objects.lookup(self.tree, path)?.filter(|entry| entry.is_file()).map(|entry| entry.id))
    }

    /// Lists every file in a folder and below it. The paths include `folder`.
    pub fn files_under(self, folder: &str) -> Result<Vec<(String, Oid)>> {
        self.objects.files_under(self.folder_id(folder)?, folder)
    }
}
