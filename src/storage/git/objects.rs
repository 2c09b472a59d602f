//! Reading and writing blobs, trees and commits.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use gix::objs::tree::{EntryKind, EntryMode};
use gix::objs::{CommitRef, Exists, Find, FindHeader, Kind, TreeRefIter};

use super::{Oid, Repo, Writer};
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::file_names;
use crate::base::time::Time;

/// A view of an object database: the repository's own, or a scratch one laid over it.
#[derive(Clone, Copy)]
pub struct Objects<'a> {
    pub(super) repo: &'a Repo,
    pub(super) odb: &'a gix::OdbHandle,
}

/// The large trees in which a path was looked up lately, with their entries once there was a second lookup.
pub(super) type LargeTrees = RefCell<HashMap<Oid, Option<BTreeMap<String, TreeEntry>>>>;

/// A commit's tree and parents.
pub struct Commit {
    pub tree: Oid,
    pub parents: Vec<Oid>,
}

/// The object id and file mode that a tree stores for one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TreeEntry {
    pub id: Oid,
    pub(super) mode: EntryMode,
}

impl TreeEntry {
    pub fn file(id: Oid) -> Self {
        Self { id, mode: EntryKind::Blob.into() }
    }

    pub fn tree(id: Oid) -> Self {
        Self { id, mode: EntryKind::Tree.into() }
    }

    /// Returns an entry with the same mode and other content.
    pub fn holding(self, id: Oid) -> Self {
        Self { id, ..self }
    }

    pub fn is_submodule(self) -> bool {
        self.mode.is_commit()
    }

    /// Whether this is a regular file, and not a folder, link or submodule.
    pub fn is_file(self) -> bool {
        self.mode.is_blob()
    }
}

/// A path that differs between two trees. Folders are not listed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    pub path: String,
    pub old: Option<TreeEntry>,
    pub new: Option<TreeEntry>,
}

/// An edit of a tree, which sets a path or, with `None`, removes it.
pub type TreeEdit = (String, Option<TreeEntry>);

/// gix can miss an object that `git gc` moves into a pack during the lookup, so lookups are retried.
impl Find for Objects<'_> {
    fn try_find<'b>(
        &self,
        id: &gix::oid,
        buffer: &'b mut Vec<u8>,
    ) -> gix::Result<Option<gix::objs::Data<'b>>> {
        for _ in 0..2 {
            if let Ok(Some(found)) = self.odb.try_find(id, buffer) {
                let (kind, object_hash, length) = (found.kind, found.object_hash, found.data.len());
                return Ok(Some(gix::objs::Data { kind, object_hash, data: &buffer[..length] }));
            }
        }
        self.odb.try_find(id, buffer)
    }
}

impl<'a> Objects<'a> {
    pub(super) fn new(repo: &'a Repo, odb: &'a gix::OdbHandle) -> Self {
        Self { repo, odb }
    }

    pub fn empty_tree(self) -> Oid {
        Oid(gix::ObjectId::empty_tree(self.repo.gix.object_hash()))
    }

    fn find(self, id: Oid, kind: Kind) -> Result<Option<Vec<u8>>> {
        if id.0.kind() != self.repo.gix.object_hash() {
            return Ok(None);
        }
        let mut buffer = Vec::new();
        let found = self.try_find(&id.0, &mut buffer).doing(|| format!("could not read the object {id}"))?;
        match found {
            Some(object) if object.kind == kind => Ok(Some(object.data.to_vec())),
            Some(object) => Err(Error::bad_input(format!("{id} is a {}, not a {kind}", object.kind))),
            None => Ok(None),
        }
    }

    pub(super) fn require(self, id: Oid, kind: Kind) -> Result<Vec<u8>> {
        if kind == Kind::Tree && id == self.empty_tree() {
            return Ok(Vec::new());
        }
        match self.find(id, kind)? {
            Some(data) => Ok(data),
            None if self.repo.partial => {
                self.repo.git(["cat-file", &kind.to_string(), &id.to_string()]).bytes()
            }
            None if self.is_back_from_the_journal(id) => self.require(id, kind),
            None => Err(missing(id, kind)),
        }
    }

    /// Whether an object exists. The lookup is retried for the same reason as in [`Find`].
    pub fn has(self, id: Oid) -> bool {
        id.0.kind() == self.repo.gix.object_hash() && (self.odb.exists(&id.0) || self.odb.exists(&id.0))
    }

    /// Returns an object's size without inflating it. An object that a partial clone lacks has size zero.
    pub fn size(self, id: Oid) -> Result<u64> {
        let header = self.odb.try_header(&id.0).doing(|| format!("could not read the object {id}"))?;
        Ok(header.map_or(0, |header| header.size))
    }

    pub fn blob(self, id: Oid) -> Result<Vec<u8>> {
        self.require(id, Kind::Blob)
    }

    pub fn text(self, id: Oid) -> Result<String> {
        self.blob(id).map(bstr::ByteVec::into_string_lossy)
    }

    /// Reads a commit, or returns `None` if this clone does not have it.
    pub fn commit(self, id: Oid) -> Result<Option<Commit>> {
        let Some(data) = self.find(id, Kind::Commit)? else { return Ok(None) };
        let failed = || format!("could not parse the commit {id}");
        let commit = CommitRef::from_bytes(&data, id.0.kind()).doing(failed)?;
        Ok(Some(Commit { tree: Oid(commit.tree()), parents: commit.parents().map(Oid).collect() }))
    }

    /// Returns the tree of a commit that must exist, or the empty tree for `None`.
    pub fn tree_of(self, commit: Option<Oid>) -> Result<Oid> {
        let Some(id) = commit else { return Ok(self.empty_tree()) };
        // An import's commit has a parent for each record, and is asked for its tree once for each.
        if let Some((last, tree)) = self.repo.last_commit.get()
            && last == id
        {
            return Ok(tree);
        }
        match self.commit(id)? {
            Some(Commit { tree, parents }) => {
                if parents.len() > 8 {
                    self.repo.last_commit.set(Some((id, tree)));
                }
                Ok(tree)
            }
            None if self.is_back_from_the_journal(id) => self.tree_of(commit),
            None => Err(missing(id, Kind::Commit)),
        }
    }

    /// Tries to get back an object that a late `git prune` deleted. If that fails, the caller reports the loss.
    fn is_back_from_the_journal(self, id: Oid) -> bool {
        self.repo.rewrite_from_journal().is_ok_and(|wrote| wrote) && self.has(id)
    }

    pub fn entries(self, tree: Oid) -> Result<BTreeMap<String, TreeEntry>> {
        let data = self.require(tree, Kind::Tree)?;
        TreeRefIter::from_bytes(&data, tree.0.kind())
            .map(|entry| {
                entry.map(|e| {
                    (file_names::to_text(e.filename), TreeEntry { id: Oid(e.oid.to_owned()), mode: e.mode })
                })
            })
            .collect::<Result<_, _>>()
            .doing(|| format!("could not parse the tree {tree}"))
    }

    pub fn lookup(self, tree: Oid, path: &str) -> Result<Option<TreeEntry>> {
        let mut at = TreeEntry::tree(tree);
        for segment in path.split('/').filter(|segment| !segment.is_empty()) {
            if !at.mode.is_tree() {
                return Ok(None);
            }
            if let Some(Some(entries)) = self.repo.large_trees.borrow().get(&at.id) {
                let Some(entry) = entries.get(segment) else { return Ok(None) };
                at = *entry;
                continue;
            }
            let data = self.require(at.id, Kind::Tree)?;
            self.note_lookup(at.id, data.len())?;
            let mut entries = TreeRefIter::from_bytes(&data, tree.0.kind());
            let name = file_names::to_bytes(segment);
            let found = entries.find(|entry| entry.as_ref().map_or(true, |entry| **entry.filename == *name));
            match found.transpose().doing(|| format!("could not parse the tree {}", at.id))? {
                Some(entry) => at = TreeEntry { id: Oid(entry.oid.to_owned()), mode: entry.mode },
                None => return Ok(None),
            }
        }
        Ok(Some(at))
    }

    /// Keeps a large tree parsed from its second lookup on. A lookup for each of its entries, such as each phase's
    /// plan, would otherwise take time in the square of their number.
    fn note_lookup(self, tree: Oid, bytes: usize) -> Result<()> {
        const LARGE: usize = 4096;
        const MOST_KEPT: usize = 64;
        if bytes >= LARGE {
            let mut trees = self.repo.large_trees.borrow_mut();
            let entries = trees.contains_key(&tree).then(|| self.entries(tree)).transpose()?;
            if trees.len() == MOST_KEPT {
                trees.clear();
            }
            trees.insert(tree, entries);
        }
        Ok(())
    }

    /// Returns the folder at a path, or the empty tree if there is none.
    pub fn folder(self, tree: Oid, path: &str) -> Result<Oid> {
        let found = self.lookup(tree, path)?.filter(|entry| entry.mode.is_tree());
        Ok(found.map_or(self.empty_tree(), |entry| entry.id))
    }

    /// The text of the regular file at a path.
    pub fn file(self, tree: Oid, path: &str) -> Result<Option<String>> {
        self.lookup(tree, path)?.filter(|entry| entry.is_file()).map(|entry| self.text(entry.id)).transpose()
    }

    /// The regular files in a tree and below it, each with `dir` before its path.
    pub fn files_under(self, tree: Oid, dir: &str) -> Result<Vec<(String, Oid)>> {
        let (data, mut files) = (self.require(tree, Kind::Tree)?, Vec::new());
        for entry in TreeRefIter::from_bytes(&data, tree.0.kind()) {
            let entry = entry.doing(|| format!("could not parse the tree {tree}"))?;
            let (path, id) =
                ([dir, "/", &file_names::to_text(entry.filename)].concat(), Oid(entry.oid.to_owned()));
            if entry.mode.is_tree() {
                files.extend(self.files_under(id, &path)?);
            } else if entry.mode.is_blob() {
                files.push((path, id));
            }
        }
        Ok(files)
    }

    /// Returns a commit's author, time and message.
    pub fn authorship(self, id: Oid) -> Result<(String, Time, String)> {
        let (data, failed) = (self.require(id, Kind::Commit)?, || format!("could not parse the commit {id}"));
        let commit = CommitRef::from_bytes(&data, id.0.kind()).doing(failed)?;
        let author = commit.author().doing(failed)?;
        Ok((author.name.to_string(), Time::at_second(author.seconds())?, commit.message.to_string()))
    }

    /// Lists the files that differ, sorted by path. The cost depends on the size of the change, not of the
    /// trees.
    pub fn diff(self, old: Oid, new: Oid) -> Result<Vec<FileChange>> {
        let mut changes = Vec::new();
        let mut pending = vec![(String::new(), old, new)];
        while let Some((dir, old, new)) = pending.pop() {
            if old == new {
                continue;
            }
            let sides = [self.entries(old)?, self.entries(new)?];
            for name in sides.iter().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>() {
                let pair = sides.each_ref().map(|side| side.get(name).copied());
                let [old, new] = pair.map(|entry| entry.filter(|entry| !entry.mode.is_tree()));
                if old != new {
                    changes.push(FileChange { path: format!("{dir}{name}"), old, new });
                }
                let [old, new] = pair.map(|entry| entry.filter(|entry| entry.mode.is_tree()));
                if old == new {
                    continue;
                }
                let or_empty = |entry: Option<TreeEntry>| entry.map_or(self.empty_tree(), |entry| entry.id);
                pending.push((format!("{dir}{name}/"), or_empty(old), or_empty(new)));
            }
        }
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }

    pub fn writer(self) -> Writer<'a> {
        Writer::new(self)
    }
}

fn missing(id: Oid, kind: Kind) -> Error {
    Error::new(format!("the {kind} {id} is missing from this repository"))
        .hint("if it belongs to the store or the loop, `git cadence doctor --fix` restores it")
    .hint("`git fsck` shows the damage; `git fetch --refetch REMOTE refs/cadence/store` restores what a remote's store has")
}
