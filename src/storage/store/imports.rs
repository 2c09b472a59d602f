//! An import: many records and files that enter the store in one commit.

use std::collections::BTreeMap;

use super::records::{folder, write_record};
use super::{Store, Update};
use crate::base::actor::Actor;
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::base::time::Time;
use crate::storage::git::{Entry, Oid};

/// Contents by name or path.
pub type Files = BTreeMap<String, Vec<u8>>;

pub struct Arrival {
    pub slice: Slice,
    pub files: Files,
    pub completed_at: Time,
}

#[derive(Default)]
pub struct Batch {
    pub records: Vec<Arrival>,
    /// By their paths in the project's part of the store.
    pub files: Files,
}

impl Store<'_> {
    /// Returns the ids of the batch's records, in order. An empty batch makes no commit.
    pub fn import(&self, batch: &Batch, subject: String, actor: &Actor) -> Result<Vec<Oid>> {
        let objects = self.repo.objects();
        let (mut writer, mut edits, mut ids) = (objects.writer(), Vec::new(), Vec::new());
        for Arrival { slice, files, completed_at } in &batch.records {
            let (id, tree) = write_record(&mut writer, objects.empty_tree(), files, *completed_at)?;
            edits.push((folder(slice, id), Some(Entry::tree(tree))));
            ids.push(id);
        }
        for (path, content) in &batch.files {
            edits.push(writer.file(path, content)?);
        }
        if !edits.is_empty() {
            let mut adopts = ids.clone();
            adopts.sort();
            adopts.dedup();
            self.commit(writer, &Update { subject, actor, operation: None, edits, adopts })?;
        }
        Ok(ids)
    }
}
