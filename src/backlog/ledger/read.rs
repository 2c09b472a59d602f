//! Reading entries from the store.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use serde::de::DeserializeOwned;

use super::cache::LedgerCache;
use super::layout::{self, escape};
use super::{EntryId, LedgerEntry, LedgerKind};
use crate::base::error::{Error, Result};
use crate::base::report::short_list;
use crate::base::time::Time;
use crate::model::project::Project;
use crate::model::stored;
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
        Ok(Self { project, view, now: Time::now_or_override()?, damage: RefCell::default() })
    }

    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.view.folder_id("ledger")? == self.view.objects().empty_tree())
    }

    pub fn damage(&self) -> BTreeMap<String, String> {
        self.damage.borrow().clone()
    }

    /// Says which of the entries that were read so far are damaged.
    pub fn damage_notices(&self) -> Vec<String> {
        self.damage().values().map(|why| format!("an entry is left out: {why}")).collect()
    }

    /// Says what the lists read so far leave out: damaged entries, or a store that was never fetched.
    pub fn omissions(&self) -> Result<Vec<String>> {
        let mut notices = self.damage_notices();
        if self.is_empty()? {
            notices.extend(self.project.store().unfetched_hint()?);
        }
        Ok(notices)
    }

    fn files(&self, kind: LedgerKind) -> Result<Vec<(String, Oid)>> {
        let mut files = self.view.files_under(&kind.folder())?;
        files.retain(|(path, _)| path.ends_with(".json"));
        Ok(files)
    }

    /// Reads a ledger, oldest entry first. An unreadable entry is skipped and reported by [`Ledger::damage`].
    pub fn all<E: LedgerEntry>(&self) -> Result<Vec<E>> {
        let mut entries: Vec<E> = self.read(E::KIND)?;
        entries.sort_by_cached_key(|entry| (entry.created().at, entry.id().clone()));
        Ok(entries)
    }

    /// Reads a ledger's entries as any type, in no particular order.
    pub fn read<T: DeserializeOwned + Send>(&self, kind: LedgerKind) -> Result<Vec<T>> {
        let (files, cache) = (self.files(kind)?, self.cache(kind));
        let blobs = self.blobs(&files, &cache)?;
        let parsed: Vec<Mutex<Option<T>>> = blobs.iter().map(|_| Mutex::new(None)).collect();
        run_indexed(blobs.len(), &|index| {
            *parsed[index].lock().unwrap_or_else(PoisonError::into_inner) =
                serde_json::from_slice(&blobs[index]).ok();
        });
        let mut entries = Vec::with_capacity(files.len());
        for (entry, (path, id)) in parsed.into_iter().zip(&files) {
            let entry = entry.into_inner().unwrap_or_else(PoisonError::into_inner);
            // After a failure the object itself is parsed, in case only the cache is damaged.
            match entry.map_or_else(|| self.parse(path, *id), Ok) {
                Ok(entry) => entries.push(entry),
                Err(error) => drop(self.damage.borrow_mut().insert(path.clone(), error.chain())),
            }
        }
        Ok(entries)
    }

    fn cache(&self, kind: LedgerKind) -> LedgerCache {
        let name = format!("cache/{}", self.project.in_repo(&kind.folder()));
        LedgerCache::open(self.project.repo.shared_path(&name))
    }

    /// Returns the content of each file, from the cache where possible, and refreshes the cache.
    fn blobs<'c>(&self, files: &[(String, Oid)], cache: &'c LedgerCache) -> Result<Vec<Cow<'c, [u8]>>> {
        let (cached, objects) = (cache.blobs(), self.view.objects());
        let fetch = |(_, id): &(String, Oid)| match cached.get(id) {
            Some(bytes) => Ok(Cow::Borrowed(*bytes)),
            None => objects.blob(*id).map(Cow::Owned),
        };
        let blobs = files.iter().map(fetch).collect::<Result<Vec<_>>>()?;
        let missed = blobs.iter().filter(|blob| matches!(blob, Cow::Owned(_))).count();
        cache.refresh(missed, files.iter().zip(&blobs).map(|((_, id), blob)| (*id, &blob[..])));
        Ok(blobs)
    }

    pub(super) fn parse<T: DeserializeOwned>(&self, path: &str, blob: Oid) -> Result<T> {
        let parsed = serde_json::from_slice(&self.view.objects().blob(blob)?);
        stored::explain(parsed, || format!("{} cannot be read", self.project.store().address(path)))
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

    /// Finds an entry by its id, or by a unique prefix of it.
    pub fn find<E: LedgerEntry>(&self, typed: &str) -> Result<E> {
        let (_, path, blob) = self.locate(&[E::KIND], typed)?;
        self.parse(&path, blob)
    }

    pub fn starting_with(&self, kinds: &[LedgerKind], typed: &str) -> Result<Vec<(LedgerKind, String, Oid)>> {
        let (start, mut found) = (escape(typed.trim()).to_lowercase(), Vec::new());
        if start.is_empty() {
            return Ok(found);
        }
        for &kind in kinds {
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
        if !typed.is_empty() {
            for &kind in kinds {
                let path = layout::path(kind, typed);
                if let Some(blob) = self.view.blob_at(&path)? {
                    return Ok((kind, path, blob));
                }
            }
        }
        let found = self.starting_with(kinds, typed)?;
        let noun = if let [kind] = kinds { kind.noun() } else { "entry" };
        match &found[..] {
            [only] => Ok(only.clone()),
            [] => Err(self
                .project
                .store()
                .unfetched_hint()?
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

/// Calls `work` with each index below `count`, in parallel if there are many. It takes `dyn Fn` so that
/// rayon's code is generated once, and not for each type of entry.
fn run_indexed(count: usize, work: &(dyn Fn(usize) + Sync)) {
    /// Up to this many entries are parsed in less time than a thread pool takes to start.
    const FEW: usize = 600;
    if count > FEW {
        return (0..count).into_par_iter().map(work).collect();
    }
    for index in 0..count {
        work(index);
    }
}

/// Returns the escaped id in an entry's path.
fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path).trim_end_matches(".json")
}
