//! The three-way merge of stores. It never needs a person, loses no write, and gives the same tree whoever
//! runs it.

pub mod derived;
pub mod entry;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use self::entry::EntryFields;
use super::layout::StorePath;
use super::{REF, Store};
use crate::base::actor::Actor;
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::time::Time;
use crate::storage::git::{FileChange, Objects, Oid, TreeEntry, Writer};

/// A file that both sides changed, and differently.
#[derive(Clone, Debug, Serialize)]
pub struct MergeConflict {
    pub path: String,
    /// The fields whose losing write is kept under `_conflicts`. It is empty if the two edits merged cleanly.
    pub fields: Vec<String>,
    /// The path where the losing version is kept, for a file that cannot be merged field by field.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rival: Option<String>,
}

impl MergeConflict {
    pub fn is_unresolved(&self) -> bool {
        !self.fields.is_empty() || self.rival.is_some()
    }
}

/// The result of merging other stores into this clone's.
pub struct MergedStore {
    /// This clone's store before the merge.
    pub ours: Option<Oid>,
    pub tree: Oid,
    pub conflicts: Vec<MergeConflict>,
}

/// A tree, and the commits that were merged to make it.
struct MergeSide {
    tree: Oid,
    tips: Vec<Oid>,
}

impl Store<'_> {
    /// Computes the merge of validated stores into this one without moving a ref. New objects go into
    /// `objects`.
    pub fn preview_merge(&self, objects: Objects, others: &[Oid]) -> Result<MergedStore> {
        self.combine(objects, &mut objects.writer(), self.tip()?, others)
    }

    /// Merges validated stores into this one, in one ref move. A fast-forward makes no commit.
    pub fn merge(&self, others: &[Oid], subject: &str, actor: &Actor) -> Result<MergedStore> {
        let objects = self.repo.objects();
        let mut merged = MergedStore { ours: None, tree: objects.empty_tree(), conflicts: Vec::new() };
        if others.is_empty() {
            return self.preview_merge(objects, others);
        }
        self.repo.advance(REF, &self.lock()?, |ours| {
            let mut writer = objects.writer();
            merged = self.combine(objects, &mut writer, ours, others)?;
            let mut parents: Vec<Oid> = ours.iter().chain(others).copied().collect();
            for index in (0..parents.len()).rev() {
                let parent = parents.remove(index);
                if parents.is_empty() || !self.repo.commits_beyond(parent, &parents)?.is_empty() {
                    parents.insert(index, parent);
                }
            }
            if let [only] = parents[..]
                && objects.tree_of(Some(only))? == merged.tree
            {
                return Ok(only);
            }
            let message = format!("{subject}\n\nActor: {actor}\n");
            let commit = writer.commit(merged.tree, &parents, &self.repo.author(), Time::now(), &message)?;
            writer.sync().map(|()| commit)
        })?;
        Ok(merged)
    }

    /// Merges commits of one epoch, and returns the tree.
    pub fn merged_tree(&self, objects: Objects, writer: &mut Writer, tips: BTreeSet<Oid>) -> Result<Oid> {
        StoreMerger { store: self, objects, writer }.merge_commits(tips).map(|(side, _)| side.tree)
    }

    /// Merges two trees that no commit holds. Each comes with the commit whose history dates its writes.
    pub(super) fn three_way(
        &self,
        objects: Objects,
        writer: &mut Writer,
        base: Oid,
        sides: [(Oid, Oid); 2],
    ) -> Result<(Oid, Vec<MergeConflict>)> {
        let (sides, mut conflicts) =
            (sides.map(|(tree, tip)| MergeSide { tree, tips: vec![tip] }), Vec::new());
        let tree = StoreMerger { store: self, objects, writer }.merge_trees(
            base,
            sides.each_ref(),
            &mut conflicts,
        )?;
        Ok((tree, conflicts))
    }

    fn combine(
        &self,
        objects: Objects,
        writer: &mut Writer,
        ours: Option<Oid>,
        others: &[Oid],
    ) -> Result<MergedStore> {
        if let Some(ours) = ours {
            let here = self.epoch_at(REF, ours)?;
            for other in others {
                require_same_epoch(here, self.epoch_at("the remote's store", *other)?)?;
            }
        }
        let mut merger = StoreMerger { store: self, objects, writer };
        let (side, conflicts) = merger.merge_commits(ours.iter().chain(others).copied().collect())?;
        Ok(MergedStore { ours, tree: side.tree, conflicts })
    }
}

/// Refuses to merge different epochs, because that would bring back the history that a purge removed.
fn require_same_epoch(here: u32, there: u32) -> Result<()> {
    let error = Error::new(format!(
        "this clone's store is of epoch {here} and the remote's of epoch {there}, so they are not merged: that would bring back what was purged"
    ));
    match here.cmp(&there) {
        std::cmp::Ordering::Equal => Ok(()),
        std::cmp::Ordering::Less => {
            Err(error.hint("`git cadence sync` moves this clone's own writes over to the new history"))
        }
        std::cmp::Ordering::Greater => Err(error.hint(
            "`git cadence store purge REMOTE` takes that remote's writes in, and replaces its history too",
        )),
    }
}

struct StoreMerger<'a, 'w> {
    store: &'a Store<'a>,
    objects: Objects<'a>,
    writer: &'a mut Writer<'w>,
}

impl StoreMerger<'_, '_> {
    /// Merges commits in the order of their ids, so that every clone gets the same result. No commits give
    /// the empty tree.
    fn merge_commits(&mut self, tips: BTreeSet<Oid>) -> Result<(MergeSide, Vec<MergeConflict>)> {
        let mut sum = MergeSide { tree: self.objects.empty_tree(), tips: Vec::new() };
        let mut conflicts = Vec::new();
        for tip in tips {
            let next = MergeSide { tree: self.objects.tree_of(Some(tip))?, tips: vec![tip] };
            if sum.tips.is_empty() {
                sum = next;
                continue;
            }
            // A record that both sides hold is a common ancestor too, but it cannot serve as a merge base.
            let mut bases = BTreeSet::new();
            for base in self.store.repo.merge_bases(tip, &sum.tips)? {
                if self.store.format_of(base)?.is_some() {
                    bases.insert(base);
                }
            }
            let base = self.merge_commits(bases)?.0.tree;
            sum.tree = self.merge_trees(base, [&sum, &next], &mut conflicts)?;
            sum.tips.push(tip);
        }
        Ok((sum, conflicts))
    }

    fn merge_trees(
        &mut self,
        base: Oid,
        sides: [&MergeSide; 2],
        conflicts: &mut Vec<MergeConflict>,
    ) -> Result<Oid> {
        // For each changed path, what the base and each side hold there.
        let mut changed: BTreeMap<String, (Option<TreeEntry>, [Option<TreeEntry>; 2])> = BTreeMap::new();
        let mut ledgers = [BTreeSet::new(), BTreeSet::new()];
        for (index, side) in sides.iter().enumerate() {
            for FileChange { path, old, new } in self.objects.diff(base, side.tree)? {
                if let StorePath::Entry { project } = StorePath::of(&path) {
                    ledgers[index].insert(project.to_owned());
                }
                changed.entry(path).or_insert((old, [old; 2])).1[index] = new;
            }
        }

        let mut result: BTreeMap<String, Option<TreeEntry>> = BTreeMap::new();
        for (path, &(old, now)) in &changed {
            let entry = match now {
                // Records are never removed, so one that a side lost comes back.
                [one, other] if StorePath::of(path).is_record() => old.or(one).or(other),
                [one, other] if one == other || other == old => one,
                [one, other] if one == old => other,
                [Some(one), Some(other)] => {
                    let (entry, conflict) =
                        self.file(path, old, [(sides[0], one), (sides[1], other)], &mut result)?;
                    conflicts.push(conflict);
                    Some(entry)
                }
                [one, other] => one.or(other),
            };
            result.insert(path.clone(), entry);
        }
        conflicts.extend(move_files_blocking_folders(&mut result));

        // Removals go first, since a file may take a folder's name.
        let differs = |(path, entry): &(String, _)| changed.get(path).is_none_or(|(_, now)| now[0] != *entry);
        let mut edits: Vec<_> = result.into_iter().filter(differs).collect();
        edits.sort_by_key(|(_, entry)| entry.is_some());
        let tree = self.writer.tree(sides[0].tree, edits)?;
        let mut in_both = ledgers[0].intersection(&ledgers[1]);
        in_both.try_fold(tree, |tree, project| derived::recompute(self.objects, self.writer, tree, project))
    }

    /// Merges one file that both sides edited.
    fn file(
        &mut self,
        path: &str,
        base: Option<TreeEntry>,
        sides: [(&MergeSide, TreeEntry); 2],
        beside: &mut BTreeMap<String, Option<TreeEntry>>,
    ) -> Result<(TreeEntry, MergeConflict)> {
        let dated = |(side, entry): (&MergeSide, TreeEntry)| {
            self.store.repo.written_at(&side.tips, path).map(|at| (at, entry))
        };
        let mut versions = [dated(sides[0])?, dated(sides[1])?];
        versions.sort_by_key(|(written, entry)| (*written, entry.id, *entry == TreeEntry::file(entry.id)));
        let [(early_at, early), (late_at, late)] = versions;

        let has_fields =
            matches!(StorePath::of(path), StorePath::Format | StorePath::Entry { .. } | StorePath::Claim);
        let fields =
            |entry: Option<TreeEntry>| if has_fields { fields_of(self.objects, entry) } else { Ok(None) };
        let (first, second) = match (fields(Some(early))?, fields(Some(late))?) {
            (Some(first), Some(second)) => (first, second),
            // If only one version can be parsed, that one keeps the path.
            (Some(_), None) => return Ok((early, set_aside(path, late, beside))),
            (None, _) => return Ok((late, set_aside(path, early, beside))),
        };
        let sides = [(&first, early_at), (&second, late_at)]
            .map(|(fields, written)| entry::EntrySide { fields, written });
        let merged = entry::merge(&fields(base)?.unwrap_or_default(), sides);
        let (_, entry) = self.writer.file(path, files::json(&merged.fields)?)?;
        Ok((
            entry.unwrap_or(late),
            MergeConflict { path: path.to_owned(), fields: merged.contested, rival: None },
        ))
    }
}

/// Where one side made a file and the other a folder of the same name, moves the file aside.
fn move_files_blocking_folders(result: &mut BTreeMap<String, Option<TreeEntry>>) -> Vec<MergeConflict> {
    let is_folder = |path: &str| {
        let dir = format!("{path}/");
        let mut within = result.range(dir.clone()..).take_while(|(path, _)| path.starts_with(&dir));
        within.any(|(_, entry)| entry.is_some())
    };
    let mut in_the_way = Vec::new();
    for (path, entry) in result.iter() {
        if let Some(entry) = entry
            && is_folder(path)
        {
            in_the_way.push((path.clone(), *entry));
        }
    }
    let mut conflicts = Vec::new();
    for (path, entry) in in_the_way {
        result.insert(path.clone(), None);
        conflicts.push(set_aside(&path, entry, result));
    }
    conflicts
}

fn set_aside(
    path: &str,
    entry: TreeEntry,
    result: &mut BTreeMap<String, Option<TreeEntry>>,
) -> MergeConflict {
    let rival = format!("{path}.conflict-{}", entry.id.short());
    result.insert(rival.clone(), Some(entry));
    MergeConflict { path: path.to_owned(), fields: Vec::new(), rival: Some(rival) }
}

/// Parses a file as a JSON object, or returns `None` if it is not one.
fn fields_of(objects: Objects, file: Option<TreeEntry>) -> Result<Option<EntryFields>> {
    let bytes = file.filter(|file| file.is_file()).map(|file| objects.blob(file.id)).transpose()?;
    Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
}
