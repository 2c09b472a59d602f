//! The store: one shared ref whose tree holds the records, and whose history is the audit trail.

mod attachment;
mod browse;
pub mod claims;
pub mod epochs;
pub mod history;
pub mod imports;
mod layout;
pub mod merge;
mod records;
mod remote;
pub mod scrub;
mod signatures;
mod validate;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use attachment::Attachment;
pub use layout::StorePath;
pub use merge::{MergeConflict, MergedStore};
pub use records::{FETCH, NewRecord, StoredRecord};
pub use remote::Remote;
use serde::{Deserialize, Serialize};
pub use signatures::AttachedSignatures;
pub use validate::damage_in;

use crate::base::actor::Actor;
use crate::base::error::{Error, ErrorContext, Exit, Result};
use crate::base::files::{self, Lock};
use crate::base::report::one_line;
use crate::base::time::Time;
use crate::storage::git::{Objects, Oid, Repo, TreeEdit, Writer};

pub const REF: &str = "refs/cadence/store";
pub const REMOTES: &str = "refs/cadence-remotes/";

/// The content of the store's `format` file.
#[derive(Serialize, Deserialize)]
struct StoreFormat {
    version: u32,
    epoch: u32,
}

impl StoreFormat {
    const PATH: &str = "format";
    const CURRENT: Self = Self { version: 1, epoch: 0 };
}

/// One project's part of the store.
pub struct Store<'a> {
    repo: &'a Repo,
    /// The project's folder in the store: empty, or `projects/<key>/`.
    prefix: String,
    /// The project's folder, where records may be attached to plans.
    checkout: Option<&'a Path>,
    /// The config's `store.remoteRef`.
    remote_ref: Option<&'a str>,
}

/// The store at one commit.
#[derive(Clone, Copy)]
pub struct StoreView<'a> {
    objects: Objects<'a>,
    /// This project's folder in it.
    tree: Oid,
    /// Whether a plain `git fetch` may have brought it, so that nothing in it has been checked.
    is_fetched: bool,
}

/// What one command adds to the store, all in one commit.
#[derive(Clone)]
pub struct StoreUpdate<'a> {
    pub subject: String,
    pub actor: &'a Actor,
    /// An id by which a command that was killed after this commit can be recognised and finished.
    pub operation: Option<&'a str>,
    /// The edits, with paths relative to this project's part of the store.
    pub edits: Vec<TreeEdit>,
    /// The commits to keep reachable, by making them extra parents.
    pub adopts: Vec<Oid>,
}

/// The files that a store commit will change, as contents by path. `None` removes a file.
pub type StagedFiles = BTreeMap<String, Option<String>>;

fn write_staged(writer: &mut Writer, staged: StagedFiles) -> Result<Vec<TreeEdit>> {
    let write = |(path, text): (String, Option<String>)| match text {
        Some(text) => writer.file(path, text),
        None => Ok((path, None)),
    };
    staged.into_iter().map(write).collect()
}

impl<'a> Store<'a> {
    pub fn new(repo: &'a Repo, key: Option<&str>) -> Self {
        let prefix = key.map(|key| format!("projects/{key}/")).unwrap_or_default();
        Self { repo, prefix, checkout: None, remote_ref: None }
    }

    /// Adds the other places where a record can be: attached in the project's folder, or under a remote's
    /// ref.
    pub fn with_record_sources(self, checkout: &'a Path, remote_ref: Option<&'a str>) -> Self {
        Self { checkout: Some(checkout), remote_ref, ..self }
    }

    pub fn tip(&self) -> Result<Option<Oid>> {
        self.repo.read_ref(REF)
    }

    /// A remote's store at the last fetch or push.
    pub fn last_seen(&self, remote: &Remote) -> Result<Option<Oid>> {
        self.repo.read_ref(&remote.tracking_ref())
    }

    /// Returns a hint for a search that found nothing, if the reason may be that the store was never fetched.
    pub fn unfetched_hint(&self) -> Result<Option<String>> {
        let Some(remote) = Remote::home(self.repo, self.remote_ref)? else { return Ok(None) };
        let is_missing = match self.last_seen(&remote)? {
            Some(_) => self.tip()?.is_none(),
            None => !self.asked(&remote).exists(),
        };
        Ok(is_missing.then(|| {
            format!("this clone has never fetched the records and backlog of {remote}; `{FETCH}` does that")
        }))
    }

    /// Returns the marker file that a sync writes when it finds no store on a remote.
    pub fn asked(&self, remote: &Remote) -> PathBuf {
        self.repo.shared_path(&format!("asked/{remote}"))
    }

    pub fn view_of(&self, remote: &Remote) -> Result<StoreView<'a>> {
        self.view_at(&remote.tracking_ref(), self.last_seen(remote)?)
    }

    /// This project's part of a whole store tree.
    pub fn view_in<'o>(&self, objects: Objects<'o>, root: Oid) -> Result<StoreView<'o>> {
        Ok(StoreView { objects, tree: objects.folder(root, &self.prefix)?, is_fetched: false })
    }

    /// This clone's own store, which is empty until its first write.
    pub fn view(&self) -> Result<StoreView<'a>> {
        self.view_at(REF, self.tip()?)
    }

    /// This clone's store, then each remote's as it was last fetched. A plain `git fetch` checks nothing, so one that
    /// cannot be read is left out here, and named by [`Store::set_aside`].
    pub fn views(&self) -> Result<Vec<StoreView<'a>>> {
        Ok(std::iter::once(self.view()?).chain(self.fetched()?.into_iter().flatten()).collect())
    }

    /// Says for each fetched store that is not used why it is not.
    pub fn set_aside(&self) -> Result<Vec<String>> {
        let errors = self.fetched()?.into_iter().filter_map(Result::err);
        Ok(errors
            .map(|error| [error.chain()].into_iter().chain(error.hints).collect::<Vec<_>>().join("; "))
            .collect())
    }

    /// Like [`Store::set_aside`], but checks each fetched store in full, as a sync would.
    pub fn unsound_fetched(&self) -> Result<Vec<String>> {
        let mut flaws = self.set_aside()?;
        for (name, tip) in self.repo.refs_under(REMOTES)?.iter().filter(|(name, _)| name.ends_with("/store"))
        {
            if self.view_at(name, Some(*tip)).is_ok() {
                flaws.extend(
                    self.validate(name, *tip, self.tip()?.as_slice()).err().map(|error| error.chain()),
                );
            }
        }
        Ok(flaws)
    }

    fn fetched(&self) -> Result<Vec<Result<StoreView<'a>>>> {
        let remotes = self.repo.refs_under(REMOTES)?.into_iter().filter(|(name, _)| name.ends_with("/store"));
        let open = |(name, tip): (String, Oid)| {
            self.view_at(&name, Some(tip))
                .map(|view| StoreView { is_fetched: true, ..view })
                .map_err(|error| error.within(&format!("the fetched store {name} is set aside")))
        };
        Ok(remotes.map(open).collect())
    }

    /// Makes this clone's store whole again after git has lost some of its objects.
    pub fn restore(&self) -> Result<()> {
        let mut fetched = Vec::new();
        for (name, tip) in self.repo.refs_under(REMOTES)? {
            fetched.extend(self.validate(&name, tip, &[]).is_ok().then_some(tip));
        }
        self.repo.restore(REF, &fetched, &self.lock()?)
    }

    fn view_at(&self, name: &str, tip: Option<Oid>) -> Result<StoreView<'a>> {
        self.view_in(self.repo.objects(), self.root_at(name, tip)?)
    }

    /// Returns the whole tree, after checking that it is a store that this version understands.
    fn root_at(&self, name: &str, tip: Option<Oid>) -> Result<Oid> {
        let objects = self.repo.objects();
        let root = objects.tree_of(tip)?;
        if tip.is_none() {
            return Ok(root);
        }
        let Some(text) = objects.file(root, StoreFormat::PATH)? else {
            return Err(Error::new(format!("{name} is not a store: its tree has no `format` file")));
        };
        let FileVersion { version } =
            serde_json::from_str(&text).doing(|| format!("the `format` file of {name} is damaged"))?;
        refuse_newer(version, StoreFormat::CURRENT.version, name)?;
        Ok(root)
    }

    /// Returns the epoch of a store commit. `name` identifies the commit in errors.
    pub fn epoch_at(&self, name: &str, tip: Oid) -> Result<u32> {
        self.root_at(name, Some(tip))?;
        let format = self.format_of(tip)?;
        format
            .map(|format| format.epoch)
            .ok_or_else(|| Error::new(format!("{name} has no epoch in its `format` file")))
    }

    /// The commits of a store's own history, without its records.
    pub fn own_commits(&self, tip: Oid) -> Result<Vec<Oid>> {
        let own = |id| self.format_of(id).map(|format| format.map(|_| id)).transpose();
        self.repo.commits_beyond(tip, &[])?.into_iter().filter_map(own).collect()
    }

    fn lock(&self) -> Result<Lock> {
        files::refuse_if_read_only()?;
        Lock::acquire(&self.repo.writable_shared_path("store.lock"))
    }

    /// Publishes an update, with the objects that `writer` wrote for it, in one ref move.
    pub fn commit(&self, writer: Writer, update: &StoreUpdate) -> Result<()> {
        self.revise(writer, |_, _| Ok(update.clone()))
    }

    /// Like [`Store::commit`], for an update that depends on the store's content. No other write can come
    /// between the read and the commit. An update that changes nothing makes no commit.
    pub fn revise<'u>(
        &self,
        writer: Writer,
        mut work_out: impl FnMut(StoreView<'a>, &mut Writer) -> Result<StoreUpdate<'u>>,
    ) -> Result<()> {
        self.commit_update(writer, &mut work_out)
    }

    fn commit_update<'u>(
        &self,
        mut writer: Writer,
        work_out: &mut dyn FnMut(StoreView<'a>, &mut Writer) -> Result<StoreUpdate<'u>>,
    ) -> Result<()> {
        let author = self.repo.author();
        self.repo.advance(REF, &self.lock()?, |tip| {
            let StoreUpdate { subject, actor, operation, edits, adopts } =
                work_out(self.view_at(REF, tip)?, &mut writer)?;
            if edits.is_empty() && adopts.is_empty() {
                return Ok(None);
            }
            // A new store gets a root commit of its own, so that a first parent is never a record.
            let parent = match tip {
                Some(tip) => tip,
                None => {
                    let format = writer.file(StoreFormat::PATH, files::json(&StoreFormat::CURRENT)?)?;
                    let tree = writer.tree(self.repo.objects().empty_tree(), [format])?;
                    writer.commit(
                        tree,
                        &[],
                        &author,
                        Time::now(),
                        &format!("Start the store\n\nActor: {actor}\n"),
                    )?
                }
            };
            let edits = edits.into_iter().map(|(path, entry)| (self.whole_path(&path), entry));
            let tree = writer.tree(self.root_at(REF, Some(parent))?, edits)?;
            let operation = operation.map(|id| format!("Operation: {id}\n")).unwrap_or_default();
            let message = format!("{}\n\nActor: {actor}\n{operation}", one_line(&subject));
            let commit =
                writer.commit(tree, &[vec![parent], adopts].concat(), &author, Time::now(), &message)?;
            writer.sync()?;
            Ok(Some(commit))
        })
    }

    /// Like [`Store::revise`], for plain files. `work_out` returns the commit's subject and the files.
    pub fn put(
        &self,
        actor: &Actor,
        mut work_out: impl FnMut(StoreView<'a>) -> Result<(String, StagedFiles)>,
    ) -> Result<()> {
        self.commit_files(actor, &mut work_out)
    }

    fn commit_files(
        &self,
        actor: &Actor,
        work_out: &mut dyn FnMut(StoreView<'a>) -> Result<(String, StagedFiles)>,
    ) -> Result<()> {
        self.revise(self.repo.objects().writer(), |view, writer| {
            let (subject, staged) = work_out(view)?;
            Ok(StoreUpdate {
                subject,
                actor,
                operation: None,
                edits: write_staged(writer, staged)?,
                adopts: Vec::new(),
            })
        })
    }

    /// Converts a path in this project's part to a path in the store's whole tree.
    pub fn whole_path(&self, path: &str) -> String {
        format!("{}{path}", self.prefix)
    }

    /// Returns the argument with which `git show` prints a file of this project's part.
    pub fn address(&self, path: &str) -> String {
        format!("{REF}:{}", self.whole_path(path))
    }
}

/// The one field that every version of a stored file has.
#[derive(Deserialize)]
pub struct FileVersion {
    pub version: u32,
}

/// Refuses data that a later release wrote, since reading part of it could lose the rest.
pub fn refuse_newer(found: u32, known: u32, what: &str) -> Result<()> {
    if found > known {
        let message = format!("{what} has format version {found}, and this git cadence reads up to {known}");
        return Err(Error::new(message).hint("upgrade git cadence").exit(Exit::BadInput));
    }
    Ok(())
}
