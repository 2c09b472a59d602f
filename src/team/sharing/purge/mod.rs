//! Taking a secret out of the store's history.

mod follow_up;
mod search;

use serde::Serialize;

use self::follow_up::{UNFINISHED, stamped};
pub(super) use self::follow_up::{finish, follow};
use self::search::{find, holds};
use super::secrets::{self, Fingerprint};
use super::sync::fetch_validated;
use crate::backlog::ledger;
use crate::base::error::{Error, Result};
use crate::base::files::{self, Lock};
use crate::base::redact::redact;
use crate::model::project::Project;
use crate::model::record;
use crate::storage::git::{Objects, Oid};
use crate::storage::store::claims::Claim;
use crate::storage::store::epochs::{HistoryRewriter, PurgeManifest, ReplacedRecord};
use crate::storage::store::scrub::SecretDigests;
use crate::storage::store::{REF, Remote, StorePath};

/// What a purge did, or would do.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Purge {
    pub epoch: u32,
    pub records: Vec<ReplacedRecord>,
    pub files: Vec<String>,
    /// The plans in this working tree that are stamped with one of those records.
    pub stamps: Vec<String>,
    /// The paths in the store whose names contain the secret in another letter case, and are not changed.
    pub names: Vec<String>,
    /// The remote whose store is replaced.
    pub remote: Option<String>,
    #[serde(skip)]
    tip: Oid,
}

/// The secrets to purge, in addition to those of earlier purges.
pub struct PurgeRequest {
    pub texts: Vec<String>,
    pub ids: Vec<Fingerprint>,
    /// Whether this is a dry run, which must not finish an interrupted purge.
    pub is_rehearsal: bool,
}

/// Plans a purge, and carries it out if `agrees` accepts the plan. An earlier purge that was interrupted is
/// finished first, without asking.
pub fn purge(
    project: &Project,
    remote: Option<&Remote>,
    wanted: &PurgeRequest,
    agrees: impl FnOnce(&Purge) -> Result<bool>,
) -> Result<(Purge, bool)> {
    let (repo, store) = (&project.repo, project.store());
    let lock = Lock::acquire(&repo.shared_path("sync.lock"))?;
    let attempt = || {
        let theirs = remote
            .map(|remote| Ok::<_, Error>(fetch_validated(project, remote, &lock)?.map(|tip| (remote, tip))))
            .transpose()?
            .flatten();
        if !wanted.is_rehearsal && repo.own_path(UNFINISHED).exists() {
            if let Some((remote, tip)) = theirs {
                follow(project, remote, tip, &mut Vec::new())?;
            }
            if let Some(notice) = finish(project)? {
                return Err(Error::new(notice).hint("run this again only if there is more to purge"));
            }
        }
        let mut purge =
            plan_purge(project, repo.quarantine().objects(), store.tip()?, theirs, wanted, false)?;
        if !agrees(&purge)? {
            return Ok((purge, false));
        }
        files::write(&repo.own_path(UNFINISHED), "")?;
        // The remote is replaced first, so that after a kill this clone can follow it as any other would.
        store.replace(|ours| {
            purge = plan_purge(project, repo.objects(), ours, theirs, wanted, true)?;
            if let Some((remote, old)) = theirs {
                publish(project, remote, old, purge.tip)?;
            }
            Ok(purge.tip)
        })?;
        if let Some((remote, _)) = theirs {
            repo.set_ref(&remote.tracking_ref(), Some(purge.tip), &lock)?;
        }
        finish(project).map(|_| (purge, true))
    };
    let outcome = attempt();
    repo.release_fetched(&lock).and(outcome)
}

/// Whether a scrubbed file still parses as the type that its path implies.
fn is_readable(path: &str, bytes: &[u8]) -> bool {
    fn is<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> bool {
        serde_json::from_slice::<T>(bytes).is_ok()
    }
    match StorePath::of(path) {
        StorePath::Record(_) if path.ends_with(record::Proof::FILE) => is::<record::Proof>(bytes),
        StorePath::Record(_) if path.ends_with("SUMMARY.json") => is::<record::Summary>(bytes),
        StorePath::Claim => is::<Claim>(bytes),
        StorePath::Entry { project } => {
            match path[project.len()..].split('/').nth(1).and_then(|kind| kind.parse().ok()) {
                Some(ledger::LedgerKind::Recommendations) => is::<ledger::Recommendation>(bytes),
                Some(ledger::LedgerKind::Evidence) => is::<ledger::EvidenceEntry>(bytes),
                Some(ledger::LedgerKind::Assumptions) => is::<ledger::Assumption>(bytes),
                Some(ledger::LedgerKind::Decisions) => is::<ledger::Decision>(bytes),
                Some(ledger::LedgerKind::Milestones) => is::<ledger::Milestone>(bytes),
                Some(ledger::LedgerKind::Knowledge) => is::<ledger::Knowledge>(bytes),
                Some(ledger::LedgerKind::Waivers) => is::<ledger::WaiverEntry>(bytes),
                None => true,
            }
        }
        _ => true,
    }
}

fn publish(project: &Project, remote: &Remote, old: Oid, new: Oid) -> Result<()> {
    project.store().validate("the purged store", new, &[])?;
    secrets::scan(project, &[new], &[old])?.refuse_unless(&[], remote)?;
    project.repo.push_in_place_of(remote.name(), new, remote.store_ref(), old)?.map_err(|message| {
        Error::new(format!("{remote} refused the purged store, so nothing has changed: {}", redact(&message)))
            .hint("if somebody synced meanwhile, run this again; else the remote must allow a forced push to that ref")
    })
}

fn plan_purge(
    project: &Project,
    objects: Objects,
    ours: Option<Oid>,
    theirs: Option<(&Remote, Oid)>,
    wanted: &PurgeRequest,
    is_for_real: bool,
) -> Result<Purge> {
    let (store, actor, mut writer) = (project.store(), project.actor()?, objects.writer());
    let rewrite = HistoryRewriter { store: &store, objects, rehash: record::rehash, is_readable };
    let mut tips = ours
        .into_iter()
        .chain(theirs.map(|(_, tip)| tip))
        .map(|tip| Ok((store.epoch_at(REF, tip)?, tip)))
        .collect::<Result<Vec<_>>>()?;
    tips.sort();
    let (Some(&(first_epoch, older)), Some(&(epoch, newer))) = (tips.first(), tips.last()) else {
        return Err(Error::new("there is no store to purge"));
    };
    let (tree, mut records) = if first_epoch == epoch {
        (store.merged_tree(objects, &mut writer, [older, newer].into())?, Vec::new())
    } else {
        match rewrite.replay(&mut writer, older, newer)? {
            Some((replayed, _)) => (replayed.tree, replayed.records),
            None => (objects.tree_of(Some(newer))?, Vec::new()),
        }
    };

    let (mut prints, everything) = (store.purges(objects, tree)?.prints, [older, newer]);
    let known = SecretDigests(prints.clone());
    let given = find(project, &everything, wanted)?;
    let is_new = !given.is_subset(&prints);
    prints.extend(given);
    let current = if first_epoch == epoch { &everything[..] } else { &[newer] };
    let (tip, epoch, files) = if is_new || holds(project, current, &known)? {
        let scrubbed =
            rewrite.scrub(&mut writer, &SecretDigests(prints.clone()), tree, objects.empty_tree())?;
        let commits = [store.own_commits(older)?, store.own_commits(newer)?].concat().into_iter().collect();
        let (manifest, next) = (PurgeManifest { prints: prints.clone(), commits }, epoch.checked_add(1));
        let next = next.ok_or_else(|| Error::new("the store's epoch cannot go higher"))?;
        records.extend(scrubbed.records);
        (rewrite.begin(&mut writer, scrubbed.tree, next, &manifest, &actor)?, next, scrubbed.files)
    } else if first_epoch < epoch && ours == Some(newer) {
        (
            rewrite.commit(&mut writer, tree, newer, "Take in a store from before the purge", &actor)?,
            epoch,
            Vec::new(),
        )
    } else {
        return Err(Error::new("there is nothing to purge")
            .hint("give the secret on standard input, with --secret-file, or by its id with --id"));
    };
    if is_for_real {
        writer.sync()?;
    }
    let lowered: Vec<_> = wanted.texts.iter().map(|text| text.to_lowercase()).collect();
    let mut names: Vec<_> =
        objects.files_under(tree, "")?.into_iter().map(|(path, _)| path[1..].to_owned()).collect();
    names.retain(|path| lowered.iter().any(|text| path.to_lowercase().contains(text)));
    let stamps = stamped(project, &records)?.iter().map(|(slice, _)| slice.plan_path()).collect();
    Ok(Purge {
        epoch,
        records,
        files,
        stamps,
        remote: theirs.map(|(remote, _)| remote.to_string()),
        tip,
        names,
    })
}
