//! Records in the store. Each is a root commit, whose tree is also linked in under `records/`.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::imports::{ImportBatch, ImportedRecord};
use super::{Attachment, Remote, StagedFiles, Store, StoreUpdate, StoreView, write_staged};
use crate::base::actor::Actor;
use crate::base::error::{Error, ErrorContext, Exit, Result};
use crate::base::ids::{Phase, Slice};
use crate::base::report::short_list;
use crate::base::time::Time;
use crate::base::{files, limits};
use crate::storage::git::{Identity, Objects, Oid, TreeEntry, Writer};

/// The command that fetches the store into a clone, from whichever remote and ref hold it.
pub const FETCH: &str = "git cadence sync --fetch-only";

/// A record's files, not yet parsed.
#[derive(Clone)]
pub struct StoredRecord<'a> {
    pub id: Oid,
    source: RecordSource<'a>,
}

#[derive(Clone)]
enum RecordSource<'a> {
    Tree(Objects<'a>, Oid),
    /// An attachment whose files have been checked against the record's id.
    Attached(Rc<Attachment>),
}

impl StoredRecord<'_> {
    pub fn file(&self, name: &str) -> Result<Option<String>> {
        match &self.source {
            RecordSource::Tree(objects, tree) => objects.file(*tree, name),
            RecordSource::Attached(attachment) => Ok(attachment.files.get(name).cloned()),
        }
    }

    /// Returns every file of the record, byte for byte.
    pub fn files(&self) -> Result<BTreeMap<String, Vec<u8>>> {
        match &self.source {
            RecordSource::Tree(objects, tree) => {
                let files = objects.entries(*tree)?.into_iter().filter(|(_, entry)| entry.is_file());
                files.map(|(name, entry)| Ok((name, objects.blob(entry.id)?))).collect()
            }
            RecordSource::Attached(attachment) => {
                Ok(attachment.files.iter().map(|(name, text)| (name.clone(), text.clone().into())).collect())
            }
        }
    }
}

/// Writes a record, and returns its commit and tree. The commit depends on the files and `at` alone, so that
/// every clone arrives at the same id.
pub(super) fn write_record(
    writer: &mut Writer,
    empty: Oid,
    files: &BTreeMap<impl AsRef<str>, impl AsRef<[u8]>>,
    at: Time,
) -> Result<(Oid, Oid)> {
    let edits = files
        .iter()
        .map(|(name, content)| writer.file(name.as_ref(), content))
        .collect::<Result<Vec<_>>>()?;
    let tree = writer.tree(empty, edits)?;
    Ok((record_commit(writer, tree, at)?, tree))
}

pub(super) fn record_commit(writer: &mut Writer, tree: Oid, at: Time) -> Result<Oid> {
    writer.commit(tree, &[], &Identity::new("git cadence", "record@cadence.invalid"), at, "Record\n")
}

pub(super) fn folder(slice: &Slice, id: Oid) -> String {
    format!("records/{slice}/{id}")
}

/// A record on its way into the store.
pub struct NewRecord<'a> {
    pub slice: &'a Slice,
    pub files: BTreeMap<&'static str, String>,
    pub completed_at: Time,
    pub subject: String,
    pub actor: &'a Actor,
    pub operation: &'a str,
    /// A callback that returns the other files to change in the same commit, given the store and the record's
    /// id.
    pub consequences: &'a mut dyn FnMut(StoreView, Oid) -> Result<StagedFiles>,
}

impl<'a> Store<'a> {
    pub fn add_record(&self, record: NewRecord) -> Result<Oid> {
        let objects = self.repo.objects();
        let mut writer = objects.writer();
        let (id, tree) = write_record(&mut writer, objects.empty_tree(), &record.files, record.completed_at)?;
        self.revise(writer, |view, writer| {
            let mut edits = write_staged(writer, (record.consequences)(view, id)?)?;
            edits.push((folder(record.slice, id), Some(TreeEntry::tree(tree))));
            let (subject, operation) = (record.subject.clone(), Some(record.operation));
            Ok(StoreUpdate { subject, actor: record.actor, operation, edits, adopts: vec![id] })
        })?;
        Ok(id)
    }

    /// Takes attached records into the store, in one commit.
    pub fn adopt(&self, records: &[(Slice, StoredRecord)], actor: &Actor) -> Result<()> {
        let mut batch = ImportBatch::default();
        for (slice, record) in records {
            let RecordSource::Attached(attachment) = &record.source else { continue };
            batch.records.push(ImportedRecord {
                slice: slice.clone(),
                files: record.files()?,
                completed_at: attachment.at,
            });
        }
        let subject =
            format!("Adopt {}", short_list(&Vec::from_iter(records.iter().map(|(slice, _)| slice))));
        self.import(&batch, subject, actor).map(drop)
    }

    /// Finds a record by its id, either attached beside the slice's plan or among the repository's objects.
    pub fn record(&self, slice: &Slice, id: Oid) -> Result<Option<StoredRecord<'a>>> {
        // The attachment is checked even if the store has the record, because reviewers rely on that file.
        let text = self
            .checkout
            .map(|root| limits::STORED_FILE.read(&files::in_repository(root, &Attachment::path(slice))?))
            .transpose()?;
        let attached = text.flatten().map(|text| self.read_attachment(slice, &text)).transpose()?;
        if let Some(attached) = attached.filter(|attached| attached.id == id) {
            return Ok(Some(attached));
        }
        let objects = self.repo.objects();
        Ok(objects
            .commit(id)?
            .map(|commit| StoredRecord { id, source: RecordSource::Tree(objects, commit.tree) }))
    }

    /// The record that a plan's stamp names.
    pub fn stamped(&self, slice: &Slice, stamp: &str) -> Result<StoredRecord<'a>> {
        let id = stamp.parse()?;
        // This is checked first, because a purged record stays readable until `git gc`.
        if let Some(new) = self.replacement(id)? {
            return Err(Error::bad_input(format!("{slice} is stamped with the record {id}, which was purged")).hint(format!(
                "merge the commit that stamps it anew; or in its plan, write `record: {new}`, and [REDACTED] in the place of the secret"
            )));
        }
        if let Some(record) = self.record(slice, id)? {
            return Ok(record);
        }
        let error =
            Error::bad_input(format!("{slice} is stamped with the record {id}, which this clone lacks"));
        let error = match Remote::home(self.repo, self.remote_ref)? {
            Some(remote) => error
                .hint(format!("fetch it: {FETCH}"))
                .hint(format!("or with git alone: {}", remote.fetch_command())),
            None => error.hint(format!("fetch it from the remote that holds the store: {FETCH} REMOTE")),
        };
        Err(error
            .hint("if it was never published, run `git cadence sync` where it was settled")
            .hint(format!(
                "from a fork, which cannot publish it, run `git cadence draft reopen {}` and `git cadence settle --attach`",
                slice.args()
            )))
    }

    /// The record `id`, if a commit of the code has it attached in the project at `prefix`.
    pub fn attached_at(
        &self,
        commit: Oid,
        prefix: &str,
        slice: &Slice,
        id: Oid,
    ) -> Result<Option<StoredRecord<'a>>> {
        let (objects, path) = (self.repo.objects(), format!("{prefix}{}", Attachment::path(slice)));
        let text = objects.file(objects.tree_of(Some(commit))?, &path)?;
        let record = text.map(|text| self.read_attachment(slice, &text)).transpose()?;
        Ok(record.filter(|record| record.id == id))
    }

    /// Parses a slice's attachment and checks that its files produce its id. Nothing is written.
    pub fn read_attachment(&self, slice: &Slice, text: &str) -> Result<StoredRecord<'a>> {
        let (path, quarantine) = (Attachment::path(slice), self.repo.quarantine());
        let checked = Attachment::parse(text, &path).and_then(|attachment| {
            let objects = quarantine.objects();
            let (id, _) =
                write_record(&mut objects.writer(), objects.empty_tree(), &attachment.files, attachment.at)?;
            if id != attachment.id {
                return Err(Error::new(format!(
                    "{path} was edited: it no longer makes the record {}",
                    attachment.id
                )));
            }
            Ok(StoredRecord { id, source: RecordSource::Attached(Rc::new(attachment)) })
        });
        checked.map_err(|error| {
            if !error.hints.is_empty() {
                return error;
            }
            error.exit(Exit::BadInput).hint("restore it from git, or delete it if the store has the record")
        })
    }

    /// Converts one of this clone's records to an attachment.
    pub fn attachment(&self, slice: &Slice, id: Oid) -> Result<Attachment> {
        let objects = self.repo.objects();
        let record = StoredRecord { id, source: RecordSource::Tree(objects, objects.tree_of(Some(id))?) };
        let text = |(name, bytes): (String, Vec<u8>)| {
            let text =
                String::from_utf8(bytes).doing(|| format!("{name} in the record of {slice} is not text"))?;
            Ok((name, text))
        };
        let files = record.files()?.into_iter().map(text).collect::<Result<_>>()?;
        Ok(Attachment { id, at: self.repo.commit_time(id)?, files })
    }

    /// A slice's records in this clone's store and in the fetched ones, in no particular order.
    pub fn records_anywhere(&self, slice: &Slice) -> Result<Vec<StoredRecord<'a>>> {
        StoreView::records_in_any(&self.views()?, slice)
    }
}

impl<'a> StoreView<'a> {
    /// Returns a slice's records in several stores, each once.
    pub fn records_in_any(views: &[Self], slice: &Slice) -> Result<Vec<StoredRecord<'a>>> {
        let mut found = BTreeMap::new();
        for view in views {
            found.extend(view.records_of(slice)?.into_iter().map(|record| (record.id, record)));
        }
        Ok(found.into_values().collect())
    }

    /// Returns the tree id of `records/`, which changes exactly when a record is added.
    pub fn records_id(self) -> Result<Oid> {
        self.objects.folder(self.tree, "records")
    }

    pub fn holds(self, slice: &Slice, id: Oid) -> Result<bool> {
        Ok(self.objects.lookup(self.tree, &folder(slice, id))?.is_some())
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

    /// In a fetched store, a folder counts only if it holds the files of the record that it is named after.
    fn records_in(self, folder: Oid) -> Result<Vec<StoredRecord<'a>>> {
        let is_sound = |(id, tree): &(Oid, Oid)| {
            !self.is_fetched
                || self
                    .objects
                    .commit(*id)
                    .is_ok_and(|commit| commit.is_some_and(|commit| commit.tree == *tree))
        };
        let folders = self.named(folder)?.into_iter().filter(is_sound);
        Ok(folders
            .map(|(id, tree)| StoredRecord { id, source: RecordSource::Tree(self.objects, tree) })
            .collect())
    }

    /// Lists the subfolders whose names parse as `T`. Any others belong to a later version, and are ignored.
    pub(super) fn named<T: std::str::FromStr>(self, folder: Oid) -> Result<Vec<(T, Oid)>> {
        let entries = self.objects.entries(folder)?.into_iter().filter(|(_, entry)| !entry.is_file());
        Ok(entries.filter_map(|(name, entry)| Some((name.parse().ok()?, entry.id))).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::git::{Repo, git_in};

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
