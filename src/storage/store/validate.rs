//! Checks a store before it is merged, and again before it is pushed.

use std::collections::{BTreeSet, HashMap};

use super::layout::StorePath;
use super::records::record_commit;
use super::{Format, Store};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::storage::git::remote::is_safe_name;
use crate::storage::git::{Oid, TreeEntry};

/// Far beyond any layout, and within what a recursive reader of trees survives.
const DEPTH: usize = 32;
/// A few small trees that name each other can stand for billions of files.
const NAMES: usize = 2_000_000;

impl Store<'_> {
    /// Checks what `tip` adds to the store at `known`. `what` names it in errors.
    ///
    /// Its whole new history must be free of code. Names and records are judged at the tip alone, so
    /// that a further commit can mend them.
    pub fn validate(&self, what: &str, tip: Oid, known: &[Oid]) -> Result<()> {
        let new = self.repo.commits_beyond(tip, known)?;
        if new.is_empty() {
            return Ok(());
        }
        let epoch = self.epoch_at(what, tip)?;
        let unsound = |flaw: String| Error::new(format!("{what} is not a sound store: {flaw}"));
        for id in new {
            self.flaw_in_commit(id, epoch)?.map_or(Ok(()), |flaw| Err(unsound(flaw)))?;
        }
        self.flaw_in_tree(tip, known.first().copied())?.map_or(Ok(()), |flaw| Err(unsound(flaw)))
    }

    /// The format of a commit that belongs to a store's own history.
    pub(super) fn format_of(&self, commit: Oid) -> Result<Option<Format>> {
        let objects = self.repo.objects();
        let text = objects.file(objects.tree_of(Some(commit))?, Format::PATH)?;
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

    /// The tree of a commit that is a record: the very commit that its files and its time make.
    fn record_tree(&self, id: Oid) -> Result<Option<Oid>> {
        let Some(commit) = self.repo.objects().commit(id)? else { return Ok(None) };
        let at = self.repo.commit_time(id)?;
        let rebuilt = record_commit(&mut self.repo.quarantine().objects().writer(), commit.tree, at)?;
        Ok((rebuilt == id).then_some(commit.tree))
    }

    /// Each pair of trees is counted once, however often it is named.
    fn names_added(
        &self,
        old: Oid,
        new: Oid,
        depth: usize,
        counted: &mut HashMap<(Oid, Oid, usize), usize>,
    ) -> Result<usize> {
        if let Some(count) =
            counted.get(&(old, new, depth)).copied().or((depth > DEPTH).then_some(usize::MAX))
        {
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
        if self.names_added(pending[0].1, pending[0].2, 0, &mut HashMap::new())? > NAMES {
            return Ok(Some(format!("it adds over {NAMES} names, or folders more than {DEPTH} deep")));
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
                if let (StorePath::Record(id), false) =
                    (StorePath::of(&path), StorePath::of(&dir).is_record())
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
