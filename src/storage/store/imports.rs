//! An import: many records and files that enter the store in one commit.

use std::collections::BTreeMap;

use super::records::{folder, write_record};
use super::{Store, StoreUpdate};
use crate::base::actor::Actor;
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::base::time::Time;
use crate::storage::git::{Oid, TreeEntry};

/// A set of files, as their contents by name or path.
pub type FileContents = BTreeMap<String, Vec<u8>>;

/// A record to be added by an import.
pub struct ImportedRecord {
    pub slice: Slice,
    pub files: FileContents,
    pub completed_at: Time,
}

/// The records and files that one import adds.
#[derive(Default)]
pub struct ImportBatch {
    pub records: Vec<ImportedRecord>,
    /// The other files, by their paths in the project's part of the store.
    pub files: FileContents,
}

impl Store<'_> {
    /// Returns the ids of the batch's records, in order. An empty batch makes no commit.
    pub fn import(&self, batch: &ImportBatch, subject: String, actor: &Actor) -> Result<Vec<Oid>> {
        let objects = self.repo.objects();
        let (mut writer, mut edits, mut ids) = (objects.writer(), Vec::new(), Vec::new());
        for ImportedRecord { slice, files, completed_at } in &batch.records {
            let (id, tree) = write_record(&mut writer, objects.empty_tree(), files, *completed_at)?;
            edits.push((folder(slice, id), Some(TreeEntry::tree(tree))));
            ids.push(id);
        }
        for (path, content) in &batch.files {
            edits.push(writer.file(path, content)?);
        }
        if !edits.is_empty() {
            let mut adopts = ids.clone();
            adopts.sort();
            adopts.dedup();
            self.commit(writer, &StoreUpdate { subject, actor, operation: None, edits, adopts })?;
        }
        Ok(ids)
    }
}
