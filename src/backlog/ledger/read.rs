//! Reading entries from the store.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::de::DeserializeOwned;

use super::cache::LedgerCache;
use super::layout::{self, escape};
use super::{EntryId, LedgerEntry, LedgerKind};
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::report::short_list;
use crate::base::time::Time;
use crate::model::project::Project;
use crate::storage::git::Oid;
use crate::storage::store::StoreView;

/// The ledgers at one commit of the store.
pub struct Ledger<'a> {
    pub project: &'a Project,
    pub view: StoreView<'a>,
    pub now: Time,
    /// Why each entry that a list left out cannot be read, by its path.
    damage: RefCell<BTreeMap<String, String>>,
}

impl<'a> Ledger<'a> {
    pub fn open(project: &'a Project) -> Result<Self> {
        Self::at(project, project.store().view()?)
    }

    pub fn at(project: &'a Project, view: StoreView<'a>) -> Result<Self> {
        Ok(Self { project, view, now: Time::by_the_project_clock()?, damage: RefCell::default() })
    }

    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.view.folder_id("ledger")? == self.view.objects().empty_tree())
    }

    pub fn damage(&self) -> BTreeMap<String, String> {
        self.damage.borrow().clone()
    }

    fn files(&self, kind: LedgerKind) -> Result<Vec<(String, Oid)>> {
        let mut files = self.view.files_under(&kind.folder())?;
        files.retain(|(path, _)| path.ends_with(".json"));
        Ok(files)
    }

    /// Oldest first. One that cannot be read hides no other: it goes to [`Ledger::damage`].
    pub fn all<E: LedgerEntry>(&self) -> Result<Vec<E>> {
        let mut entries: Vec<E> = self.read(E::KIND)?;
        entries.sort_by_cached_key(|entry| (entry.created().at, entry.id().clone()));
        Ok(entries)
    }

    /// A ledger's entries in any shape, in no particular order.
    pub fn read<T: DeserializeOwned + Send>(&self, kind: LedgerKind) -> Result<Vec<T>> {
        /// Up to this many are parsed sooner than a thread pool starts.
        const FEW: usize = 600;
        let (files, objects) = (self.files(kind)?, self.view.objects());
        let name = format!("cache/{}", self.project.in_repo(&kind.folder()));
        let cache = LedgerCache::open(self.project.repo.shared_path(&name));
        let kept = cache.blobs();
        let fetch = |(_, id): &(String, Oid)| match kept.get(id) {
            Some(bytes) => Ok(Cow::Borrowed(*bytes)),
            None => objects.blob(*id).map(Cow::Owned),
        };
        let blobs = files.iter().map(fetch).collect::<Result<Vec<_>>>()?;
        let missed = blobs.iter().filter(|blob| matches!(blob, Cow::Owned(_))).count();
        cache.refresh(missed, files.iter().zip(&blobs).map(|((_, id), blob)| (*id, &blob[..])));

        let parse = |blob: &Cow<[u8]>| serde_json::from_slice::<T>(blob).ok();
        let parsed: Vec<_> = match blobs.len() {
            ..=FEW => blobs.iter().map(parse).collect(),
            _ => blobs.par_iter().map(parse).collect(),
        };
        // The object has the last word, in case it is the cache that is damaged.
        let mut files = files.iter();
        let entries = parsed.into_iter().filter_map(|entry| {
            let (path, id) = files.next()?;
            let note = |error: Error| self.damage.borrow_mut().insert(path.clone(), error.chain());
            entry.or_else(|| self.parse(path, *id).map_err(note).ok())
        });
        Ok(entries.collect())
    }

    fn parse<T: DeserializeOwned>(&self, path: &str, blob: Oid) -> Result<T> {
        let parsed = serde_json::from_slice(&self.view.objects().blob(blob)?);
        parsed.doing(|| format!("{} cannot be read", self.project.store().address(path)))
    }

    pub fn at_path<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        self.view.blob_at(path)?.map(|blob| self.parse(path, blob)).transpose()
    }

    pub fn get<E: LedgerEntry>(&self, id: &EntryId) -> Result<Option<E>> {
        self.at_path(&layout::path(E::KIND, &id.0))
    }

    pub fn holds(&self, kind: LedgerKind, id: &EntryId) -> Result<bool> {
        Ok(self.view.blob_at(&layout::path(kind, &id.0))?.is_some())
    }

    /// By its id, or by any start of it that no other has.
    pub fn find<E: LedgerEntry>(&self, typed: &str) -> Result<E> {
        let (_, path, blob) = self.locate(&[E::KIND], typed)?;
        self.parse(&path, blob)
    }

    pub fn starting_with(&self, kinds: &[LedgerKind], typed: &str) -> Result<Vec<(LedgerKind, String, Oid)>> {
        let (start, mut found) = (escape(typed.trim()).to_lowercase(), Vec::new());
        for &kind in kinds.iter().filter(|_| !start.is_empty()) {
            let meant = self
                .files(kind)?
                .into_iter()
                .filter(|(path, _)| name(path).to_lowercase().starts_with(&start));
            found.extend(meant.map(|(path, blob)| (kind, path, blob)));
        }
        Ok(found)
    }

    pub fn locate(&self, kinds: &[LedgerKind], typed: &str) -> Result<(LedgerKind, String, Oid)> {
        let typed = typed.trim();
        for &kind in kinds.iter().filter(|_| !typed.is_empty()) {
            let path = layout::path(kind, typed);
            if let Some(blob) = self.view.blob_at(&path)? {
                return Ok((kind, path, blob));
            }
        }
        let found = self.starting_with(kinds, typed)?;
        let noun = if let [kind] = kinds { kind.noun() } else { "entry" };
        match &found[..] {
            [only] => Ok(only.clone()),
            [] => Err(self
                .project
                .store()
                .unfetched()?
                .into_iter()
                .fold(Error::new(format!("{noun} {typed} not found")), Error::hint)),
            several => {
                let names: Vec<_> = several.iter().map(|(_, path, _)| name(path)).collect();
                Err(Error::new(format!("{typed} could mean {}", short_list(&names)))
                    .hint("give more of the id"))
            }
        }
    }
}

/// The escaped id in an entry's path.
fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path).trim_end_matches(".json")
}
