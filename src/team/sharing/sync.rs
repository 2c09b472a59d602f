//! One exchange with a remote: fetch, validate, merge, push. It only ever adds, on both sides.

use std::collections::BTreeSet;

use serde::Serialize;

use super::attach::Adopted;
use super::secrets::{self, Fingerprint};
use super::{attach, purge};
use crate::backlog::ledger::Ledger;
use crate::backlog::ledger::landing::{Shipped, ship_landed};
use crate::backlog::tickets::landing::{PendingTicket, land};
use crate::base::error::{Error, Result};
use crate::base::files::{self, Lock};
use crate::base::redact::redact;
use crate::model::project::Project;
use crate::storage::git::{FileChange, Objects, Oid};
use crate::storage::store::{MergeConflict, Merged, REF, Remote, Store, StorePath};

/// Each lost race is another clone's win, so this many clones can push at one moment.
const ATTEMPTS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SyncMode {
    Full,
    /// Fetches and merges.
    FetchOnly,
    /// Fetches objects, and leaves every ref as it was.
    DryRun,
}

/// What went one way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SyncCounts {
    pub records: usize,
    pub ledger_entries: usize,
    pub other_files: usize,
}

impl SyncCounts {
    fn add(&mut self, objects: Objects, old: Option<Oid>, new_tree: Oid) -> Result<()> {
        let mut records = BTreeSet::new();
        for FileChange { path, .. } in objects.diff(objects.tree_of(old)?, new_tree)? {
            match StorePath::of(&path) {
                StorePath::Record(id) => drop(records.insert(id)),
                StorePath::Entry { .. } => self.ledger_entries += 1,
                StorePath::Format => {}
                StorePath::Claim | StorePath::Other => self.other_files += 1,
            }
        }
        self.records += records.len();
        Ok(())
    }
}

/// What a sync did, or in a dry run would do.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Synced {
    pub remote: String,
    pub remote_ref: String,
    pub mode: SyncMode,
    /// Whether the remote had a store when it was asked.
    pub found: bool,
    pub received: SyncCounts,
    pub sent: SyncCounts,
    pub pushed: bool,
    /// More than one, if other clones pushed first.
    pub attempts: usize,
    pub adopted: Vec<Adopted>,
    /// The recommendations whose slices have landed.
    pub shipped: Vec<Shipped>,
    /// The tickets that were set done, since their slices have landed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tickets: Vec<PendingTicket>,
    /// The writes that lost to a later one in this merge, and are kept for someone to pick from.
    pub conflicts: Vec<MergeConflict>,
    pub notices: Vec<String>,
}

pub fn sync(project: &Project, remote: &Remote, mode: SyncMode) -> Result<Synced> {
    sync_allowing(project, remote, mode, &[])
}

/// Like [`sync`], with leave to publish some of what looks like a secret.
pub fn sync_allowing(
    project: &Project,
    remote: &Remote,
    mode: SyncMode,
    allowed: &[Fingerprint],
) -> Result<Synced> {
    if mode != SyncMode::DryRun {
        files::refuse_if_read_only()?;
    }
    // Not the store's own lock, so that no settle waits for the network.
    let lock = Lock::acquire(&project.repo.shared_path("sync.lock"))?;
    let report = Synced {
        remote: remote.to_string(),
        remote_ref: remote.store_ref().to_owned(),
        mode,
        found: false,
        received: SyncCounts::default(),
        sent: SyncCounts::default(),
        pushed: false,
        attempts: 0,
        adopted: Vec::new(),
        shipped: Vec::new(),
        tickets: Vec::new(),
        conflicts: Vec::new(),
        notices: Vec::new(),
    };
    let mut exchange = Exchange { project, store: project.store(), remote, allowed, lock: &lock, report };
    let outcome = exchange.run();
    outcome.and(project.repo.release_fetched(&lock)).map(|()| exchange.report)
}

/// The remote's store, once it is known to be sound.
pub(super) fn fetch_sound(project: &Project, remote: &Remote, lock: &Lock) -> Result<Option<Oid>> {
    let (store, name) = (project.store(), remote.store_ref());
    // A damaged ref here would make the fetch fail, and look like the remote's fault.
    store.tip()?;
    let theirs = project.repo.fetch_ref(remote.name(), name, lock)?.map_err(|said| {
        Error::new(format!("could not fetch from {remote}: {}", redact(&said)))
            .hint(format!("nothing is lost; run `git cadence sync {remote}` once it can be reached"))
    })?;
    let Some(tip) = theirs else { return Ok(None) };
    let checked = store.validate(&format!("{name} on {remote}"), tip, store.tip()?.as_slice());
    checked.map(|()| theirs).map_err(|error| match error.hints.is_empty() {
        true => error.hint(format!(
            "nothing was merged or pushed; check store.remoteRef, or have that ref on {remote} mended or deleted, and sync restores it"
        )),
        false => error,
    })
}

struct Exchange<'a> {
    project: &'a Project,
    store: Store<'a>,
    remote: &'a Remote,
    allowed: &'a [Fingerprint],
    lock: &'a Lock,
    report: Synced,
}

impl Exchange<'_> {
    fn run(&mut self) -> Result<()> {
        let (repo, remote) = (&self.project.repo, self.remote);
        let mut theirs = self.fetch()?;
        // All that this remote is known to have had, whether or not it still does.
        let mut published: Vec<_> = self.lost_by_the_remote(theirs)?.into_iter().collect();
        for attempt in 1..=ATTEMPTS {
            (self.report.attempts, self.report.found) = (attempt, theirs.is_some());
            published.extend(theirs);
            if self.report.mode == SyncMode::DryRun {
                return self.rehearse(theirs, &published);
            }
            if let Some(tip) = theirs
                && let Some(moved) = purge::follow(self.project, remote, tip, &mut self.report.notices)?
            {
                self.note(repo.objects(), moved)?;
                published = vec![tip];
            }
            self.report.notices.extend(purge::finish(self.project)?);
            let merged = self.store.merge(
                &published,
                &format!("Merge the store of {remote}"),
                &self.project.actor()?,
            )?;
            self.note(repo.objects(), merged)?;
            repo.set_ref(&remote.tracking_ref(), theirs, self.lock)?;
            if theirs.is_none() {
                files::write(&self.store.asked(remote), "")?;
            }
            if self.report.mode == SyncMode::FetchOnly {
                return Ok(());
            }
            let Some(ours) = self.ready_to_push(theirs, &published)? else { return Ok(()) };
            let Err(said) = repo.push_commit(remote.name(), ours, remote.store_ref())? else {
                self.report.pushed = true;
                self.report.sent.add(repo.objects(), theirs, repo.objects().tree_of(Some(ours))?)?;
                return repo.set_ref(&remote.tracking_ref(), Some(ours), self.lock);
            };
            // Hosts word a lost race in many ways. A store that has moved tells it from a refusal.
            if std::mem::replace(&mut theirs, self.fetch()?) == theirs {
                return Err(self.refused(&said));
            }
        }
        Err(Error::new(format!("other clones pushed to {remote} first, {ATTEMPTS} times running"))
            .hint("nothing is lost; run `git cadence sync` again"))
    }

    fn fetch(&self) -> Result<Option<Oid>> {
        fetch_sound(self.project, self.remote, self.lock)
    }

    /// The store that the remote was last seen with, if it has been deleted or wound back since.
    /// A plain `git fetch` may have brought writes that are now nowhere else.
    fn lost_by_the_remote(&mut self, theirs: Option<Oid>) -> Result<Option<Oid>> {
        let (remote, name) = (self.remote, self.remote.tracking_ref());
        let Some(seen) = self.store.last_seen(remote)? else { return Ok(None) };
        if self.project.repo.commits_beyond(seen, theirs.as_slice())?.is_empty() {
            return Ok(None);
        }
        let known: Vec<_> = theirs.into_iter().chain(self.store.tip()?).collect();
        let fits = self.store.validate(&name, seen, &known).and_then(|()| {
            let epochs = known.iter().chain([&seen]).map(|tip| self.store.epoch_at(&name, *tip));
            Ok(epochs.collect::<Result<BTreeSet<_>>>()?.len() == 1)
        });
        self.report.notices.extend(match &fits {
            Ok(true) => Some(format!(
                "{remote} has lost writes that its store had before; a full sync puts them back"
            )),
            Ok(false) => None,
            Err(error) => Some(format!("what {remote} had before is left out: {}", error.chain())),
        });
        Ok(matches!(fits, Ok(true)).then_some(seen))
    }

    fn note(&mut self, objects: Objects, merged: Merged) -> Result<()> {
        self.report.conflicts.extend(merged.conflicts.into_iter().filter(MergeConflict::needs_a_pick));
        for FileChange { path, new, .. } in objects.diff(objects.tree_of(merged.ours)?, merged.tree)? {
            if let (StorePath::Entry { .. }, Some(entry)) = (StorePath::of(&path), new)
                && serde_json::from_slice::<serde::de::IgnoredAny>(&objects.blob(entry.id)?).is_err()
            {
                self.report.notices.push(format!("{path} arrived damaged, and is left out; `git log -p {REF} -- {path}` has its earlier versions"));
            }
        }
        self.report.received.add(objects, merged.ours, merged.tree)
    }

    /// Adopts what has landed, and returns the commit to push if the remote lacks any of it.
    fn ready_to_push(&mut self, theirs: Option<Oid>, published: &[Oid]) -> Result<Option<Oid>> {
        let view = self.store.view()?;
        let landed =
            attach::landed(self.project, |slice, id| view.holds(slice, id), &mut self.report.notices)?;
        self.store.adopt(&landed, &self.project.actor()?)?;
        self.report
            .adopted
            .extend(landed.into_iter().map(|(slice, record)| Adopted { slice, record: record.id }));
        self.report.shipped.extend(ship_landed(self.project)?);
        if self.report.attempts == 1 {
            let landing = land(self.project, false)?;
            self.report.tickets = landing.done;
            self.report.notices.extend(landing.failures);
        }
        // An allowance is a commit, and other commands may write meanwhile: what goes is what was checked.
        loop {
            let Some(ours) = self.store.tip()?.filter(|ours| Some(*ours) != theirs) else { return Ok(None) };
            let allowed = self.check_outgoing(ours, published)?;
            if allowed.is_empty() {
                return Ok(Some(ours));
            }
            allowed.record(self.project)?;
        }
    }

    fn check_outgoing(&self, ours: Oid, published: &[Oid]) -> Result<secrets::FoundSecrets> {
        self.store.validate(REF, ours, published).map_err(|error| {
            error.hint(format!("nothing was published; `git log --first-parent {REF}` shows how it got there, and `git update-ref {REF} COMMIT` goes back"))
        })?;
        let found = secrets::scan(self.project, &[ours], published)?;
        found.refuse_unless(self.allowed, self.remote).map(|()| found)
    }

    fn rehearse(&mut self, theirs: Option<Oid>, published: &[Oid]) -> Result<()> {
        let (repo, quarantine) = (&self.project.repo, self.project.repo.quarantine());
        if let Some((ours, theirs)) = self.store.tip()?.zip(theirs)
            && self.store.epoch_at(REF, ours)? < self.store.epoch_at(self.remote.name(), theirs)?
        {
            let notice = format!(
                "the store on {} was purged; a sync would move this clone's own writes onto it, which is not counted here",
                self.remote
            );
            self.report.notices.push(notice);
            return Ok(());
        }
        let merged = self.store.preview_merge(quarantine.objects(), published)?;
        let (ours, view) = (merged.ours, self.store.view_in(quarantine.objects(), merged.tree)?);
        self.report.sent.add(quarantine.objects(), theirs, merged.tree)?;
        self.note(quarantine.objects(), merged)?;

        let landed =
            attach::landed(self.project, |slice, id| view.holds(slice, id), &mut self.report.notices)?;
        let shippable = Ledger::at(self.project, view)?.shippable()?;
        self.report.sent.ledger_entries += shippable.len();
        self.report
            .shipped
            .extend(shippable.into_iter().map(|(each, commit)| Shipped { id: each.id, commit }));
        self.report.sent.records += landed.len();
        self.report
            .adopted
            .extend(landed.into_iter().map(|(slice, record)| Adopted { slice, record: record.id }));
        self.report.pushed = self.report.sent != SyncCounts::default();
        let Some(ours) = ours else { return Ok(()) };
        self.report.pushed |= !repo.commits_beyond(ours, theirs.as_slice())?.is_empty();
        self.check_outgoing(ours, published).map(drop)
    }

    fn refused(&self, said: &str) -> Error {
        let (remote, name) = (self.remote, self.remote.store_ref());
        let error = Error::new(format!("{remote} refused the push to {name}: {}", redact(said))).hint(
            "nothing is lost: what it had is merged here, and this clone's writes wait for the next sync",
        );
        let error = match name.starts_with("refs/heads/") {
            true => error,
            false => error.hint(
                "if it accepts only branches, run `git cadence config set store.remoteRef cadence-store`",
            ),
        };
        error
            .hint("if you may not push there, `git cadence settle run --attach` sends a record with its plan")
    }
}
