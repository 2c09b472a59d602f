//! Plain reads of the store, for the parts that give its files their meaning.

use super::StoreView;
use crate::base::error::Result;
use crate::storage::git::{Objects, Oid};

impl<'a> StoreView<'a> {
    pub fn objects(self) -> Objects<'a> {
        self.objects
    }

    /// Changes exactly when something in the folder does.
    pub fn folder_id(self, path: &str) -> Result<Oid> {
        self.objects.folder(self.tree, path)
    }

    pub fn blob_at(self, path: &str) -> Result<Option<Oid>> {
        Ok(self.objects.lookup(self.tree, path)?.filter(|entry| entry.is_file()).map(|entry| entry.id))
    }

    /// Every file in a folder and below it, by its whole path.
    pub fn files_under(self, folder: &str) -> Result<Vec<(String, Oid)>> {
        self.objects.files_under(self.folder_id(folder)?, folder)
    }
}
