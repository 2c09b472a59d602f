//! Sharing the store: with a remote through `sync`, or one record at a time beside its plan.

mod attach;
pub mod purge;
mod secrets;
mod signatures;
mod sync;

use std::collections::BTreeSet;
use std::time::Duration;

pub use secrets::Fingerprint;
pub use signatures::unpublished_signatures;
pub use sync::{SyncCounts, SyncMode, SyncOutcome, sync, sync_allowing};

use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::base::redact::redact;
use crate::model::project::Project;
use crate::storage::git::Oid;
pub use crate::storage::store::{MergeConflict, Remote};

/// The remote that holds the store: git's `cadence.remote`, else `origin`, else the only one.
pub fn home(project: &Project) -> Result<Option<Remote>> {
    Remote::home(&project.repo, project.config.store.remote_ref.as_deref())
}

/// A remote by its name, which must be configured.
pub fn remote(project: &Project, name: &str) -> Result<Remote> {
    Remote::named(&project.repo, name, project.config.store.remote_ref.as_deref())
}

/// The records in this clone's store that the remote's lacked when it was last seen. No network.
pub fn unpublished(project: &Project, remote: &Remote) -> Result<Vec<(Slice, Oid)>> {
    let store = project.store();
    let there: BTreeSet<_> =
        store.view_of(remote)?.all_records()?.iter().map(|(_, record)| record.id).collect();
    let here = store.view()?.all_records()?.into_iter().map(|(slice, record)| (slice, record.id));
    Ok(here.filter(|(_, id)| !there.contains(id)).collect())
}

/// The files that both this clone and the remote, as it was last seen, changed since their merge
/// base. No network, and nothing is written.
pub fn conflicts(project: &Project, remote: &Remote) -> Result<Vec<MergeConflict>> {
    let store = project.store();
    let Some((ours, seen)) = store.tip()?.zip(store.last_seen(remote)?) else { return Ok(Vec::new()) };
    store.validate(&remote.tracking_ref(), seen, &[ours])?;
    Ok(store.preview_merge(project.repo.quarantine().objects(), &[seen])?.conflicts)
}

/// How a remote's store compares with this clone's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RemoteStatus {
    /// The remote could not be asked. The text is git's error, or says that it timed out.
    Unreachable(String),
    /// The remote has no store.
    Absent,
    InStep,
    /// This clone has all that the remote has, and more.
    Ahead,
    /// The remote has writes that this clone has not merged.
    Behind,
}

/// Asks the remote, for five seconds at most. Nothing is fetched.
pub fn probe(project: &Project, remote: &Remote) -> Result<RemoteStatus> {
    const LIMIT: Duration = Duration::from_secs(5);
    let repo = &project.repo;
    let mut theirs = repo.peek_ref(remote.name(), remote.store_ref(), LIMIT)?;
    // A store that was pushed to another URL is not lost for being absent from this one.
    if theirs == Ok(None)
        && project.store().last_seen(remote)?.is_some()
        && let Some(url) = repo.separate_push_url(remote.name())?
    {
        theirs = repo.peek_ref(&url, remote.store_ref(), LIMIT)?;
    }
    Ok(match (theirs, project.store().tip()?) {
        (Err(message), _) => RemoteStatus::Unreachable(redact(&message)),
        (Ok(None), _) => RemoteStatus::Absent,
        (Ok(theirs), ours) if theirs == ours => RemoteStatus::InStep,
        (Ok(Some(theirs)), Some(ours))
            if repo.objects().has(theirs) && repo.commits_beyond(theirs, &[ours])?.is_empty() =>
        {
            RemoteStatus::Ahead
        }
        _ => RemoteStatus::Behind,
    })
}
