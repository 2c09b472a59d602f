//! One exchange with a remote: fetch, validate, merge, push. It only ever adds, on both sides.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::attach::AdoptedRecord;
use super::secrets::{self, Fingerprint};
use super::{attach, purge, signatures};
use crate::backlog::ledger::Ledger;
use crate::backlog::ledger::landing::{ShippedRecommendation, ship_landed};
use crate::backlog::tickets::landing::{PendingTicket, land};
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files::{self, Lock};
use crate::base::process;
use crate::base::redact::redact;
use crate::model::project::Project;
use crate::storage::git::{FileChange, Objects, Oid};
use crate::storage::store::{MergeConflict, MergedStore, REF, Remote, Store, StorePath, damage_in};

/// The most pushes to try. Each lost race is another clone's win, so the store as a whole always gets on.
const ATTEMPTS: usize = 200;

/// How much of a sync to carry out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SyncMode {
    Full,
    /// Fetches and merges.
    FetchOnly,
    /// Fetches objects, and leaves every ref as it was.
    DryRun,
}

/// The numbers of files that a sync sent or received.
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
                StorePath::Claim | StorePath::Signature | StorePath::Other => self.other_files += 1,
            }
        }
        self.records += records.len();
        Ok(())
    }
}

/// What a sync did, or in a dry run would do.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SyncOutcome {
    pub remote: String,
    pub remote_ref: String,
    pub mode: SyncMode,
    /// Whether the remote had a store when it was asked.
    pub found: bool,
    pub received: SyncCounts,
    pub sent: SyncCounts,
    pub pushed: bool,
    /// The number of attempts, which is more than one if other clones pushed first.
    pub attempts: usize,
    pub adopted: Vec<AdoptedRecord>,
    /// The recommendations whose slices have landed.
    pub shipped: Vec<ShippedRecommendation>,
    /// The tickets that were set done, since their slices have landed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tickets: Vec<PendingTicket>,
    /// The writes that lost to a later one in this merge, and are kept for someone to pick from.
    pub conflicts: Vec<MergeConflict>,
    pub notices: Vec<String>,
}

pub fn sync(project: &Project, remote: &Remote, mode: SyncMode) -> Result<SyncOutcome> {
    sync_allowing(project, remote, mode, &[])
}

/// Like [`sync`], with permission to publish the `allowed` values that look like secrets.
pub fn sync_allowing(
    project: &Project,
    remote: &Remote,
    mode: SyncMode,
    allowed: &[Fingerprint],
) -> Result<SyncOutcome> {
    if mode != SyncMode::DryRun {
        files::refuse_if_read_only()?;
    }
    // This is not the store's own lock, so that a settle never waits for the network.
    let lock = Lock::acquire(&project.repo.shared_path("sync.lock"))?;
    let report = SyncOutcome {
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
    let mut session = SyncSession {
        project,
        store: project.store(),
        remote,
        allowed,
        lock: &lock,
        report,
        at_fetch_url: None,
        is_push_url_unknown: false,
    };
    let outcome = session.run();
    outcome.and(project.repo.release_fetched(&lock)).map(|()| session.report)
}

/// Fetches and validates the remote's store, and returns its tip if it has one.
pub(super) fn fetch_validated(project: &Project, remote: &Remote, lock: &Lock) -> Result<Option<Oid>> {
    let (store, name) = (project.store(), remote.store_ref());
    // A damaged local ref is reported now, because it would make the fetch fail as if the remote were at
    // fault.
    store.tip()?;
    let theirs = project.repo.fetch_ref(remote.name(), name, lock)?.map_err(|message| {
        Error::new(format!("could not fetch from {remote}: {}", redact(&message)))
            .hint(format!("nothing is lost; run `git cadence sync {remote}` once it can be reached"))
    })?;
    let Some(tip) = theirs else { return Ok(None) };
    let checked = store.validate(&format!("{name} on {remote}"), tip, store.tip()?.as_slice());
    checked.map(|()| theirs).map_err(|error| {
        if !error.hints.is_empty() {
            return error;
        }
        error.hint(format!(
            "nothing was merged or pushed; check store.remoteRef, or have that ref on {remote} fixed or deleted, and sync restores it"
        ))
    })
}

/// Waits for a random time after a failed push, so that the clones that lost do not all meet again. It is measured
/// in attempts, which take milliseconds on a disk and seconds over a network.
fn back_off(attempt: usize, took: Duration) -> Result<()> {
    const LONGEST: Duration = Duration::from_secs(10);
    let longest = (took * (1 << attempt.min(4))).min(LONGEST);
    let share = f64::from(getrandom::u32().doing(|| "could not draw a random number")?) / f64::from(u32::MAX);
    process::interruptibly(move || std::thread::sleep(longest.mul_f64(share)))
}

/// The state of one sync while it runs.
struct SyncSession<'a> {
    project: &'a Project,
    store: Store<'a>,
    remote: &'a Remote,
    allowed: &'a [Fingerprint],
    lock: &'a Lock,
    report: SyncOutcome,
    /// The store at the remote's fetch URL, while the one at a separate push URL is what a push must build on.
    at_fetch_url: Option<Oid>,
    /// Whether the remote has a separate push URL that was not read, and that may hold what the fetch URL lacks.
    is_push_url_unknown: bool,
}

impl SyncSession<'_> {
    fn run(&mut self) -> Result<()> {
        let (repo, remote) = (&self.project.repo, self.remote);
        let mut theirs = self.fetch()?;
        // These are the commits that the remote is known to have had, whether or not it still does.
        let mut published: Vec<_> = self.lost_by_the_remote(theirs)?.into_iter().collect();
        for attempt in 1..=ATTEMPTS {
            let started = Instant::now();
            let newest = theirs.or(self.at_fetch_url);
            (self.report.attempts, self.report.found) = (attempt, newest.is_some());
            published.extend(theirs.into_iter().chain(self.at_fetch_url));
            if self.report.mode == SyncMode::DryRun {
                return self.dry_run(theirs, &published);
            }
            if let Some(tip) = newest
                && let Some(moved) = purge::follow(self.project, remote, tip, &mut self.report.notices)?
            {
                self.report_merge(repo.objects(), moved)?;
                published = theirs.into_iter().chain(self.at_fetch_url).collect();
            }
            self.report.notices.extend(purge::finish(self.project)?);
            let merged = self.store.merge(
                &published,
                &format!("Merge the store of {remote}"),
                &self.project.actor()?,
            )?;
            self.report_merge(repo.objects(), merged)?;
            repo.set_ref(&remote.tracking_ref(), newest, self.lock)?;
            if newest.is_none() {
                files::write(&self.store.asked(remote), "")?;
            }
            if self.report.mode == SyncMode::FetchOnly {
                return Ok(());
            }
            let Some(ours) = self.ready_to_push(theirs, &published)? else { return Ok(()) };
            let Err(message) = repo.push_commit(remote.name(), ours, remote.store_ref())? else {
                self.report.pushed = true;
                self.report.sent.add(repo.objects(), theirs, repo.objects().tree_of(Some(ours))?)?;
                return repo.set_ref(&remote.tracking_ref(), Some(ours), self.lock);
            };
            back_off(attempt, started.elapsed())?;
            // Hosts word a lost race in many ways, so it is told from a refusal by whether the remote's store
            // has moved.
            if std::mem::replace(&mut theirs, self.fetch()?) == theirs {
                return Err(self.refused(&message));
            }
        }
        Err(Error::new(format!("other clones pushed to {remote} first, {ATTEMPTS} times in a row"))
            .hint("nothing is lost; run `git cadence sync` again"))
    }

    /// Fetches the remote's store, and returns the tip that a push has to build on. A separate push URL is read too,
    /// since it may be a fork or run ahead of a mirror.
    fn fetch(&mut self) -> Result<Option<Oid>> {
        let (repo, remote) = (&self.project.repo, self.remote);
        let fetched = fetch_validated(self.project, remote, self.lock)?;
        let push_url = repo.separate_push_url(remote.name())?;
        (self.at_fetch_url, self.is_push_url_unknown) = (None, push_url.is_some());
        let Some(url) = push_url else { return Ok(fetched) };
        // A push URL often asks for a key or a password, which a mere fetch should not need.
        if self.report.mode == SyncMode::FetchOnly && fetched.is_some() {
            return Ok(fetched);
        }
        // A push URL need not be readable. If it cannot be written either, the push says so.
        let Ok(pushed) = repo.fetch_ref(&url, remote.store_ref(), self.lock)? else { return Ok(fetched) };
        self.is_push_url_unknown = false;
        if let Some(tip) = pushed {
            let name = format!("{} at the push URL of {remote}", remote.store_ref());
            self.store.validate(&name, tip, self.store.tip()?.as_slice())?;
            // After a purge, the side that still has the old history must not be merged back.
            if let Some(other) = fetched {
                match self.store.epoch_at(&name, tip)?.cmp(&self.store.epoch_at(remote.name(), other)?) {
                    Ordering::Less => return Ok(fetched),
                    Ordering::Greater => return Ok(pushed),
                    Ordering::Equal => {}
                }
            }
        }
        self.at_fetch_url = fetched;
        Ok(pushed)
    }

    /// Returns the remote's last seen store, if the remote has deleted or rewound it since. A plain `git
    /// fetch` may have brought writes that now exist nowhere else.
    fn lost_by_the_remote(&mut self, theirs: Option<Oid>) -> Result<Option<Oid>> {
        let (remote, name) = (self.remote, self.remote.tracking_ref());
        let Some(seen) = self.store.last_seen(remote)? else { return Ok(None) };
        let there = Vec::from_iter(theirs.into_iter().chain(self.at_fetch_url));
        if self.project.repo.commits_beyond(seen, &there)?.is_empty() {
            return Ok(None);
        }
        let known: Vec<_> = there.into_iter().chain(self.store.tip()?).collect();
        let fits = self.store.validate(&name, seen, &known).and_then(|()| {
            let epochs = known.iter().chain([&seen]).map(|tip| self.store.epoch_at(&name, *tip));
            Ok(epochs.collect::<Result<BTreeSet<_>>>()?.len() == 1)
        });
        match &fits {
            Ok(true) if self.is_push_url_unknown => {}
            Ok(true) => self.report.notices.push(format!(
                "{remote} has lost writes that its store had before; a full sync puts them back"
            )),
            Ok(false) => {}
            Err(error) => {
                self.report.notices.push(format!("what {remote} had before is left out: {}", error.chain()))
            }
        }
        Ok(matches!(fits, Ok(true)).then_some(seen))
    }

    fn report_merge(&mut self, objects: Objects, merged: MergedStore) -> Result<()> {
        self.report.conflicts.extend(merged.conflicts.into_iter().filter(MergeConflict::is_unresolved));
        for FileChange { path, new, .. } in objects.diff(objects.tree_of(merged.ours)?, merged.tree)? {
            if let Some(entry) = new
                && !StorePath::of(&path).is_record()
                && damage_in(&path, &objects.blob(entry.id)?).is_some()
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
            .extend(landed.into_iter().map(|(slice, record)| AdoptedRecord { slice, record: record.id }));
        let signed = signatures::landed(self.project, view, &mut self.report.notices)?;
        self.store.add_signatures("Adopt the signatures of", &signed, &self.project.actor()?)?;
        self.report.shipped.extend(ship_landed(self.project)?);
        if self.report.attempts == 1 {
            let landing = land(self.project, false)?;
            self.report.tickets = landing.done;
            self.report.notices.extend(landing.failures);
        }
        // Allowing a secret adds a commit, and other commands may write meanwhile, so the check repeats until
        // the commit to push is the one that was checked.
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

    fn dry_run(&mut self, theirs: Option<Oid>, published: &[Oid]) -> Result<()> {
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
        self.report_merge(quarantine.objects(), merged)?;

        let landed =
            attach::landed(self.project, |slice, id| view.holds(slice, id), &mut self.report.notices)?;
        let shippable = Ledger::at(self.project, view)?.shippable()?;
        self.report.sent.ledger_entries += shippable.len();
        self.report.shipped.extend(
            shippable.into_iter().map(|(each, commit)| ShippedRecommendation { id: each.id, commit }),
        );
        self.report.sent.records += landed.len();
        self.report.sent.other_files +=
            signatures::landed(self.project, view, &mut self.report.notices)?.len();
        self.report
            .adopted
            .extend(landed.into_iter().map(|(slice, record)| AdoptedRecord { slice, record: record.id }));
        self.report.pushed = self.report.sent != SyncCounts::default();
        let Some(ours) = ours else { return Ok(()) };
        self.report.pushed |= !repo.commits_beyond(ours, theirs.as_slice())?.is_empty();
        self.check_outgoing(ours, published).map(drop)
    }

    fn refused(&self, message: &str) -> Error {
        let (remote, name) = (self.remote, self.remote.store_ref());
        let mut error = Error::new(format!("{remote} refused the push to {name}: {}", redact(message))).hint(
            "nothing is lost: what it had is merged here, and this clone's writes wait for the next sync",
        );
        if !name.starts_with("refs/heads/") {
            error = error.hint(
                "if it accepts only branches, run `git cadence config set store.remoteRef cadence-store`",
            );
        }
        error.hint("if you may not push there, `git cadence settle --attach` sends a record with its plan")
    }
}
