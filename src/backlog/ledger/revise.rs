//! Changing entries. A change is worked out under the store's lock, so parallel writers lose nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;

use serde_json::Value;

use super::layout::{self, month_folder};
use super::{EntryFields, EntryId, Ledger, LedgerEntry, LedgerKind};
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files;
use crate::base::redact::redact_prose;
use crate::base::time::VerbatimTime;
use crate::model::project::Project;
use crate::storage::store::StagedFiles;
use crate::storage::store::merge::derived;

/// A set of staged changes to the ledgers. Reads through it show the store as it was before those changes.
pub struct Revision<'a> {
    ledger: Ledger<'a>,
    pub staged: StagedFiles,
    /// The subject of the commit.
    pub subject: String,
    pub has_redacted: bool,
}

/// Commits what `change` stages, all of it or none.
pub fn revise<T>(project: &Project, mut change: impl FnMut(&mut Revision) -> Result<T>) -> Result<T> {
    let mut outcome = None;
    commit_revision(project, &mut |revision| {
        outcome = Some(change(revision)?);
        Ok(())
    })?;
    outcome.ok_or_else(|| Error::new("the store was not read"))
}

fn commit_revision(project: &Project, change: &mut dyn FnMut(&mut Revision) -> Result<()>) -> Result<()> {
    project.store().put(&project.actor()?, |view| {
        let mut revision = Revision::new(Ledger::at(project, view)?);
        change(&mut revision)?;
        Ok((revision.subject, revision.staged))
    })
}

impl<'a> Deref for Revision<'a> {
    type Target = Ledger<'a>;

    fn deref(&self) -> &Ledger<'a> {
        &self.ledger
    }
}

impl<'a> Revision<'a> {
    pub fn new(ledger: Ledger<'a>) -> Self {
        Self { ledger, staged: StagedFiles::new(), subject: String::new(), has_redacted: false }
    }

    pub fn time(&self) -> VerbatimTime {
        self.now.into()
    }

    /// Makes a new id. It lists the names in one month's folder, and reads no entry.
    pub fn new_id(&self, kind: LedgerKind) -> Result<EntryId> {
        let stem = format!("{}-{}-", kind.prefix(), self.now.date().replace('-', ""));
        let stored = self.view.files_under(&month_folder(kind, &stem))?;
        let paths = stored.iter().map(|(path, _)| path).chain(self.staged.keys());
        Ok(EntryId::mint(&stem, paths.filter_map(|path| path.rsplit('/').next())))
    }

    /// Stages an entry and sets its `updatedAt`, unless the entry is unchanged.
    pub fn put<E: LedgerEntry>(&mut self, entry: &mut E) -> Result<()> {
        if self.get::<E>(entry.id())?.as_ref().map(fields).transpose()? == Some(fields(entry)?) {
            return Ok(());
        }
        if let Some(updated) = entry.updated() {
            *updated = self.time();
        }
        self.put_keeping_time(entry)
    }

    /// Like [`Revision::put`], but keeps `updatedAt`. New text is redacted here, so that no command can
    /// forget to.
    pub fn put_keeping_time<E: LedgerEntry>(&mut self, entry: &mut E) -> Result<()> {
        let stored = self.stage_redacted(layout::path(E::KIND, &entry.id().0), fields(entry)?)?;
        *entry =
            serde_json::from_slice(stored.to_string().as_bytes()).doing(|| "could not decode an entry")?;
        Ok(())
    }

    /// Redacts the texts that the stored entry does not have already, and returns what was staged.
    fn stage_redacted(&mut self, path: String, fields: EntryFields) -> Result<Value> {
        let mut new = Value::Object(fields);
        let mut old: Value = self.at_path(&path)?.unwrap_or_default();
        // These fields are references, which redaction would break.
        let names = ["id", "convertedToPhaseId"].into_iter().map(|name| &new[name]);
        let names = names.chain(new["dependsOn"].as_array().into_iter().flatten()).filter_map(Value::as_str);
        let mut known: BTreeSet<_> = names.map(str::to_owned).collect();
        each_text(&mut old, &mut |text| _ = known.insert(text.clone()));
        each_text(&mut new, &mut |text| {
            if !known.contains(text) {
                *text = self.redacted(text);
            }
        });
        self.staged.insert(path, Some(files::json(&new)?));
        Ok(new)
    }

    pub fn redacted(&mut self, text: &str) -> String {
        let clean = redact_prose(text);
        self.has_redacted |= clean != text;
        clean
    }

    /// Recomputes every derived list, taking the staged changes into account.
    pub fn relink(&mut self) -> Result<()> {
        let mut entries = BTreeMap::new();
        for kind in derived::KINDS {
            let kind = kind.parse()?;
            for fields in self.read::<EntryFields>(kind)? {
                if let Some(id) = fields.get("id").and_then(Value::as_str) {
                    entries.insert(layout::path(kind, id), fields);
                }
            }
        }
        for (path, text) in &self.staged {
            if let Some(fields) = text.as_deref().and_then(|text| serde_json::from_str(text).ok()) {
                entries.insert(path.clone(), fields);
            }
        }
        for path in derived::recompute_lists(&mut entries) {
            let text = files::json(&entries[&path])?;
            self.staged.insert(path, Some(text));
        }
        Ok(())
    }

    pub fn remove<E: LedgerEntry>(&mut self, entry: &E) {
        self.staged.insert(layout::path(E::KIND, &entry.id().0), None);
    }
}

fn fields(entry: &impl LedgerEntry) -> Result<EntryFields> {
    serde_json::to_value(entry).and_then(serde_json::from_value).doing(|| "could not encode an entry")
}

/// Calls `visit` on every string value in a JSON value, at any depth.
pub fn each_text(value: &mut Value, visit: &mut dyn FnMut(&mut String)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => {
            for item in items {
                each_text(item, visit);
            }
        }
        Value::Object(fields) => {
            for item in fields.values_mut() {
                each_text(item, visit);
            }
        }
        _ => {}
    }
}
