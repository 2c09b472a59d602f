//! Records in the store. Each is a root commit, whose tree is also linked in under `records/`.

use std::collections::BTreeMap;

use super::{Store, Update, View};
use crate::actor::Actor;
use crate::error::{Error, Result};
use crate::git::{Entry, Identity, Objects, Oid, Writer};
use crate::ids::{Phase, Slice};
use crate::time::Time;

/// Brings a remote's records into a clone, without touching the clone's own store.
pub const FETCH: &str = "git fetch origin '+refs/cadence/*:refs/cadence-remotes/origin/*'";

/// A record's files, not yet parsed.
#[derive(Clone, Copy)]
pub struct StoredRecord<'a> {
    objects: Objects<'a>,
    pub id: Oid,
    tree: Oid,
}

impl StoredRecord<'_> {
    pub fn file(&self, name: &str) -> Result<Option<String>> {
        self.objects.file(self.tree, name)
    }
}

/// The commit is a function of the files alone, so that every clone arrives at the same id.
fn write_record(
    writer: &mut Writer,
    empty: Oid,
    files: &BTreeMap<&str, String>,
    at: Time,
) -> Result<(Oid, Oid)> {
    let edits =
        files.iter().map(|(name, content)| writer.file(*name, content)).collect::<Result<Vec<_>>>()?;
    let tree = writer.tree(empty, edits)?;
    let who = Identity::new("git cadence", "record@cadence.invalid");
    Ok((writer.commit(tree, &[], &who, at, "Record\n")?, tree))
}

/// A record on its way into the store.
pub struct NewRecord<'a> {
    pub slice: &'a Slice,
    pub files: BTreeMap<&'static str, String>,
    pub completed_at: Time,
    pub subject: String,
    pub actor: &'a Actor,
    pub operation: &'a str,
}

impl<'a> Store<'a> {
    pub fn add_record(&self, record: NewRecord) -> Result<Oid> {
        let objects = self.repo.objects();
        let mut writer = objects.writer();
        let (id, tree) = write_record(&mut writer, objects.empty_tree(), &record.files, record.completed_at)?;
        let update = Update {
            subject: record.subject,
            actor: record.actor,
            operation: Some(record.operation),
            edits: vec![(format!("records/{}/{id}", record.slice), Some(Entry::tree(tree)))],
            adopts: vec![id],
        };
        self.commit(writer, &update).map(|()| id)
    }

    /// The record that a plan's stamp names. It needs the object, and no ref.
    pub fn stamped(&self, slice: &Slice, stamp: &str) -> Result<StoredRecord<'a>> {
        let (objects, id) = (self.repo.objects(), stamp.parse()?);
        let Some(commit) = objects.commit(id)? else {
            return Err(Error::bad_input(format!(
                "{slice} is stamped with the record {id}, which this clone lacks"
            ))
            .hint(format!("fetch it: {FETCH}"))
            .hint(format!(
                "if it was never published, run `git push origin {}` where it was settled",
                super::REF
            )));
        };
        Ok(StoredRecord { objects, id, tree: commit.tree })
    }

    /// A slice's records in this clone's store and in the fetched ones, in no particular order.
    pub fn records_anywhere(&self, slice: &Slice) -> Result<Vec<StoredRecord<'a>>> {
        let mut found = BTreeMap::new();
        for view in self.views()? {
            found.extend(view.records_of(slice)?.into_iter().map(|record| (record.id, record)));
        }
        Ok(found.into_values().collect())
    }
}

impl<'a> View<'a> {
    /// Changes exactly when a record is added.
    pub fn records_id(self) -> Result<Oid> {
        self.objects.folder(self.tree, "records")
    }

    pub fn records_of(self, slice: &Slice) -> Result<Vec<StoredRecord<'a>>> {
        self.records_in(self.objects.folder(self.tree, &format!("records/{slice}"))?)
    }

    pub fn phases(self) -> Result<Vec<Phase>> {
        Ok(self.named(self.records_id()?)?.into_iter().map(|(phase, _)| phase).collect())
    }

    pub fn all_records(self) -> Result<Vec<(Slice, StoredRecord<'a>)>> {
        let mut all = Vec::new();
        for (phase, slices) in self.named::<Phase>(self.records_id()?)? {
            for (id, records) in self.named(slices)? {
                let slice = Slice { phase: phase.clone(), id };
                all.extend(self.records_in(records)?.into_iter().map(|record| (slice.clone(), record)));
            }
        }
        Ok(all)
    }

    fn records_in(self, folder: Oid) -> Result<Vec<StoredRecord<'a>>> {
        Ok(self
            .named(folder)?
            .into_iter()
            .map(|(id, tree)| StoredRecord { objects: self.objects, id, tree })
            .collect())
    }

    /// The entries whose names are of the expected kind. Others are a later version's, and are left be.
    fn named<T: std::str::FromStr>(self, folder: Oid) -> Result<Vec<(T, Oid)>> {
        let entries = self.objects.entries(folder)?.into_iter().filter(|(_, entry)| !entry.is_file());
        Ok(entries.filter_map(|(name, entry)| Some((name.parse().ok()?, entry.id))).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::{Repo, git_in};

    /// The expected id was made with `git mktree` and `git commit-tree`.
    #[test]
    fn a_record_id_is_a_function_of_its_files() {
        let dir = tempfile::tempdir().unwrap();
        git_in(dir.path(), ["init", "--object-format=sha1"]).bytes().unwrap();
        let repo = Repo::open(dir.path()).unwrap();
        let files =
            BTreeMap::from([("SUMMARY.json", "{}\n".to_owned()), ("DRAFT.md", "# Plan\n".to_owned())]);
        let at = "2026-01-02T03:04:05.678Z".parse().unwrap();
        let (id, _) =
            write_record(&mut repo.objects().writer(), repo.objects().empty_tree(), &files, at).unwrap();
        assert_eq!(id.to_string(), "df07bdbb47d4a67cc1913a209fbcda14935aeee7");
    }
}
