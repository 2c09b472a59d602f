//! Checks a store before it is merged, and again before it is pushed.

use std::collections::{BTreeSet, HashMap};

use super::epochs::{self, PurgeManifest};
use super::layout::StorePath;
use super::records::record_commit;
use super::{Store, StoreFormat};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::storage::git::remote::is_safe_name;
use crate::storage::git::signing::SignedMessage;
use crate::storage::git::{Oid, TreeEntry};

/// The deepest nesting allowed. It is far beyond any real layout, and safe for a recursive reader of trees.
const MAX_DEPTH: usize = 32;
/// The most names that one store may add. A few small trees that name each other can expand to billions
/// of files.
const MAX_NAMES: usize = 2_000_000;

impl Store<'_> {
    /// Checks what `tip` adds to the store at `known`. `what` names it in errors.
    ///
    /// The whole new history must be free of code. Names and records are checked at the tip alone, so that a
    /// later commit can fix them.
    pub fn validate(&self, what: &str, tip: Oid, known: &[Oid]) -> Result<()> {
        let new = self.repo.commits_beyond(tip, known)?;
        if new.is_empty() {
            return Ok(());
        }
        let epoch = self.epoch_at(what, tip)?;
        let unsound = |flaw: String| Error::new(format!("{what} is not a valid store: {flaw}"));
        for id in new {
            self.flaw_in_commit(id, epoch)?.map_or(Ok(()), |flaw| Err(unsound(flaw)))?;
        }
        self.flaw_in_tree(tip, known.first().copied())?.map_or(Ok(()), |flaw| Err(unsound(flaw)))
    }

    /// Returns the content of a commit's `format` file, or `None` if it is not a store commit.
    pub(super) fn format_of(&self, commit: Oid) -> Result<Option<StoreFormat>> {
        let objects = self.repo.objects();
        let text = objects.file(objects.tree_of(Some(commit))?, StoreFormat::PATH)?;
        Ok(text.and_then(|text| serde_json::from_str(&text).ok()))
    }

    fn flaw_in_commit(&self, id: Oid, epoch: u32) -> Result<Option<String>> {
        let objects = self.repo.objects();
        let parents = objects.commit(id)?.map(|commit| commit.parents).unwrap_or_default();
        Ok(match self.format_of(id)? {
            _ if !parents.iter().all(|parent| objects.has(*parent)) => {
                Some(format!("its history is cut short at {id}, as a shallow fetch leaves it"))
            }
            Some(format) if format.epoch != epoch => {
                Some(format!("it is of epoch {epoch}, and its history holds {id}, of epoch {}", format.epoch))
            }
            Some(_) => None,
            None if self.record_tree(id)?.is_some() => None,
            None => Some(format!(
                "its history holds {id}, which is neither a store commit nor a record, and so could carry code"
            )),
        })
    }

    /// Returns a commit's tree if it is a record, which means that its files and its time reproduce its id.
    fn record_tree(&self, id: Oid) -> Result<Option<Oid>> {
        let Some(commit) = self.repo.objects().commit(id)? else { return Ok(None) };
        let at = self.repo.commit_time(id)?;
        let rebuilt = record_commit(&mut self.repo.quarantine().objects().writer(), commit.tree, at)?;
        Ok((rebuilt == id).then_some(commit.tree))
    }

    /// Counts the names that `new` adds to `old`. `counted` caches the result for each pair of trees, so that
    /// a tree which is named many times is read once.
    fn names_added(
        &self,
        old: Oid,
        new: Oid,
        depth: usize,
        counted: &mut HashMap<(Oid, Oid, usize), usize>,
    ) -> Result<usize> {
        if depth > MAX_DEPTH {
            return Ok(usize::MAX);
        }
        if let Some(&count) = counted.get(&(old, new, depth)) {
            return Ok(count);
        }
        let (objects, mut count) = (self.repo.objects(), 0_usize);
        let (before, folder) = (objects.entries(old)?, |entry: &TreeEntry| {
            (*entry == TreeEntry::tree(entry.id)).then_some(entry.id)
        });
        for (name, entry) in objects.entries(new)?.iter().filter(|(name, new)| before.get(*name) != Some(new))
        {
            let old = before.get(name).and_then(folder).unwrap_or(objects.empty_tree());
            let below =
                folder(entry).map(|new| self.names_added(old, new, depth + 1, counted)).transpose()?;
            count = count.saturating_add(below.unwrap_or(0)).saturating_add(1);
        }
        counted.insert((old, new, depth), count);
        Ok(count)
    }

    fn flaw_in_tree(&self, tip: Oid, known: Option<Oid>) -> Result<Option<String>> {
        let objects = self.repo.objects();
        let kept: BTreeSet<_> = self.repo.roots(tip)?.into_iter().collect();
        let mut pending = vec![(String::new(), objects.tree_of(known)?, objects.tree_of(Some(tip))?)];
        if self.names_added(pending[0].1, pending[0].2, 0, &mut HashMap::new())? > MAX_NAMES {
            return Ok(Some(format!(
                "it adds over {MAX_NAMES} names, or folders more than {MAX_DEPTH} deep"
            )));
        }
        while let Some((dir, old, new)) = pending.pop() {
            let old = objects.entries(old)?;
            for (name, entry) in
                objects.entries(new)?.into_iter().filter(|(name, new)| old.get(name) != Some(new))
            {
                let (path, is_folder) = (format!("{dir}{name}"), entry == TreeEntry::tree(entry.id));
                if !is_safe_name(&name) {
                    return Ok(Some(format!("the name {path:?} is not safe as a path")));
                }
                if !is_folder && !entry.is_file() {
                    return Ok(Some(format!("{path} is a link or a submodule")));
                }
                if let Err(error) = limits::STORED_FILE.check(objects.size(entry.id)?, &path) {
                    return Ok(Some(error.chain()));
                }
                if let StorePath::Record(id) = StorePath::of(&path)
                    && !StorePath::of(&dir).is_record()
                    && !(kept.contains(&id) && self.record_tree(id)?.map(TreeEntry::tree) == Some(entry))
                {
                    return Ok(Some(format!(
                        "{path} does not match a record commit of that id in its history"
                    )));
                }
                if is_folder {
                    let before = old.get(&name).filter(|old| **old == TreeEntry::tree(old.id));
                    pending.push((path + "/", before.map_or(objects.empty_tree(), |old| old.id), entry.id));
                }
            }
        }
        Ok(None)
    }
}

/// Says what is wrong with a ledger entry, a claim, a signature or a file that a purge wrote. Readers leave such a file out.
pub fn damage_in(path: &str, bytes: &[u8]) -> Option<String> {
    let error =
        match (StorePath::of(path), path.strip_prefix(epochs::DIR).and_then(|rest| rest.strip_prefix('/'))) {
            (StorePath::Entry { .. } | StorePath::Claim, _) => {
                serde_json::from_slice::<serde_json::Map<_, _>>(bytes).err()?.to_string()
            }
            (StorePath::Signature, _) => {
                SignedMessage::parse(&String::from_utf8_lossy(bytes)).err()?.to_string()
            }
            (_, Some(name)) if name.starts_with("records/") => String::from_utf8_lossy(bytes)
                .trim()
                .parse::<Oid>()
                .err()
                .map(|_| "it holds no record id".to_owned())?,
            (_, Some(name)) if !name.contains('/') => {
                serde_json::from_slice::<PurgeManifest>(bytes).err()?.to_string()
            }
            _ => return None,
        };
    Some(error)
}
