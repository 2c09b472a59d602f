//! Taking a secret out of the store's history, and following a purge that another clone made.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use serde::Serialize;

use super::secrets::{self, Fingerprint};
use super::sync::fetch_sound;
use crate::error::{Doing, Error, Result};
use crate::files::{self, Lock};
use crate::git::{Objects, Oid};
use crate::ids::Slice;
use crate::plan::Frontmatter;
use crate::project::Project;
use crate::record::{self, Outcome};
use crate::redact::{self, redact};
use crate::report::list;
use crate::state::{self, Loop};
use crate::store::claims::Claim;
use crate::store::epochs::{Manifest, Replaced, Rewrite};
use crate::store::scrub::{Print, Prints};
use crate::store::{Merged, Place, REF, Remote};
use crate::{anomaly, ledger};

/// Marks a worktree whose purge has yet to reach its own files.
const UNFINISHED: &str = "purging";

/// What a purge did, or would do.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Purge {
    pub epoch: u32,
    pub records: Vec<Replaced>,
    pub files: Vec<String>,
    /// The plans in this working tree that are stamped with one of those records.
    pub stamps: Vec<String>,
    /// Paths in the store whose names hold the secret in other letter case, and stay.
    pub names: Vec<String>,
    /// The remote whose store is replaced.
    pub remote: Option<String>,
    #[serde(skip)]
    tip: Oid,
}

/// What is to be taken out, beside all that earlier purges took.
pub struct Wanted {
    pub texts: Vec<String>,
    pub ids: Vec<Fingerprint>,
    /// A dry run, which finishes no earlier purge.
    pub is_rehearsal: bool,
}

/// Nothing changes unless `agrees` says so, but for one that was cut short, which is finished first.
pub fn purge(
    project: &Project,
    remote: Option<&Remote>,
    wanted: &Wanted,
    agrees: impl FnOnce(&Purge) -> Result<bool>,
) -> Result<(Purge, bool)> {
    let (repo, store) = (&project.repo, project.store());
    let lock = Lock::acquire(&repo.shared_path("sync.lock"))?;
    let attempt = || {
        let theirs = remote
            .map(|remote| Ok::<_, Error>(fetch_sound(project, remote, &lock)?.map(|tip| (remote, tip))))
            .transpose()?
            .flatten();
        if !wanted.is_rehearsal && repo.own_path(UNFINISHED).exists() {
            theirs
                .iter()
                .try_for_each(|(remote, tip)| follow(project, remote, *tip, &mut Vec::new()).map(drop))?;
            if let Some(notice) = finish(project)? {
                return Err(Error::new(notice).hint("run this again only if there is more to purge"));
            }
        }
        let mut purge = work_out(project, repo.quarantine().objects(), store.tip()?, theirs, wanted, false)?;
        if !agrees(&purge)? {
            return Ok((purge, false));
        }
        files::write(&repo.own_path(UNFINISHED), "")?;
        // The remote goes first. After a kill, this clone follows it like any other.
        store.replace(|ours| {
            purge = work_out(project, repo.objects(), ours, theirs, wanted, true)?;
            theirs
                .iter()
                .try_for_each(|(remote, old)| publish(project, remote, *old, purge.tip))
                .map(|()| purge.tip)
        })?;
        theirs
            .iter()
            .try_for_each(|(remote, _)| repo.set_ref(&remote.tracking_ref(), Some(purge.tip), &lock))?;
        finish(project).map(|_| (purge, true))
    };
    let outcome = attempt();
    repo.release_fetched(&lock).and(outcome)
}

/// Takes what was purged out of this worktree's plans, loop and log. It says which stamps changed.
pub(super) fn finish(project: &Project) -> Result<Option<String>> {
    let (store, objects, mark) = (project.store(), project.repo.objects(), project.repo.own_path(UNFINISHED));
    if !mark.exists() {
        return Ok(None);
    }
    let prints = Prints(store.purges(objects, objects.tree_of(store.tip()?)?)?.prints);
    let mut records = Vec::new();
    for slice in project.slices()? {
        let mut stamp = Frontmatter::read(&project.plan_text(&slice)?).record.and_then(|id| id.parse().ok());
        while let Some(old) = stamp.filter(|old| !records.iter().any(|each: &Replaced| each.old == *old)) {
            stamp = store.replacement(old)?;
            records.extend(stamp.map(|new| Replaced { folder: slice.to_string(), old, new }));
        }
    }
    let plans = restamp(project, &records, &prints)?;
    let (mut held, here) = Loop::lock(project)?;
    let open = here.state.slices().map(|slice| project.root.join(slice.plan_path()));
    for path in open.chain([anomaly::log_path(project)]) {
        if let Some(clean) = files::read(&path)?.and_then(|text| prints.scrub(text.as_bytes())) {
            files::write(&path, clean)?;
        }
    }
    let saved = prints.scrub(files::json(&here.state)?.as_bytes()).map_or(Ok(()), |clean| {
        let state = serde_json::from_slice(&clean).doing(|| "the secret stays in this worktree's loop")?;
        held.restart(&state, "Purge")
    });
    // Even after a failure, which would otherwise stop every sync.
    files::delete(&mark).and(saved)?;
    Ok((!plans.is_empty())
        .then(|| format!("a purge was cut short here, and is now finished; commit {}", list(plans))))
}

fn reads(path: &str, bytes: &[u8]) -> bool {
    fn is<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> bool {
        serde_json::from_slice::<T>(bytes).is_ok()
    }
    match Place::of(path) {
        Place::Record(_) if path.ends_with(record::Proof::FILE) => is::<record::Proof>(bytes),
        Place::Record(_) if path.ends_with("SUMMARY.json") => is::<record::Summary>(bytes),
        Place::Claim => is::<Claim>(bytes),
        Place::Entry { project } => {
            match path[project.len()..].split('/').nth(1).and_then(|kind| kind.parse().ok()) {
                Some(ledger::Kind::Recommendations) => is::<ledger::Recommendation>(bytes),
                Some(ledger::Kind::Evidence) => is::<ledger::Evidence>(bytes),
                Some(ledger::Kind::Assumptions) => is::<ledger::Assumption>(bytes),
                Some(ledger::Kind::Decisions) => is::<ledger::Decision>(bytes),
                Some(ledger::Kind::Milestones) => is::<ledger::Milestone>(bytes),
                Some(ledger::Kind::Knowledge) => is::<ledger::Knowledge>(bytes),
                Some(ledger::Kind::Waivers) => is::<ledger::Waiver>(bytes),
                None => true,
            }
        }
        _ => true,
    }
}

fn publish(project: &Project, remote: &Remote, old: Oid, new: Oid) -> Result<()> {
    project.store().validate("the purged store", new, &[])?;
    secrets::scan(project, &[new], &[old])?.refuse_unless(&[], remote)?;
    project.repo.push_in_place_of(remote.name(), new, remote.store_ref(), old)?.map_err(|said| {
        Error::new(format!("{remote} refused the purged store, so nothing has changed: {}", redact(&said)))
            .hint("if somebody synced meanwhile, run this again; else the remote must allow a forced push to that ref")
    })
}

fn work_out(
    project: &Project,
    objects: Objects,
    ours: Option<Oid>,
    theirs: Option<(&Remote, Oid)>,
    wanted: &Wanted,
    is_for_real: bool,
) -> Result<Purge> {
    let (store, actor, mut writer) = (project.store(), project.actor()?, objects.writer());
    let rewrite = Rewrite { store: &store, objects, rehash: record::rehash, reads };
    let mut tips = ours
        .into_iter()
        .chain(theirs.map(|(_, tip)| tip))
        .map(|tip| Ok((store.epoch_at(REF, tip)?, tip)))
        .collect::<Result<Vec<_>>>()?;
    tips.sort();
    let (Some(&(first_epoch, older)), Some(&(epoch, newer))) = (tips.first(), tips.last()) else {
        return Err(Error::new("there is no store to purge"));
    };
    let (tree, mut records) = match first_epoch == epoch {
        true => (store.joined(objects, &mut writer, [older, newer].into())?, Vec::new()),
        false => match rewrite.replay(&mut writer, older, newer)? {
            Some((replayed, _)) => (replayed.tree, replayed.records),
            None => (objects.tree_of(Some(newer))?, Vec::new()),
        },
    };

    let (mut prints, everything) = (store.purges(objects, tree)?.prints, [older, newer]);
    let known = Prints(prints.clone());
    let given = find(project, &everything, wanted)?;
    let is_new = !given.is_subset(&prints);
    prints.extend(given);
    let current = if first_epoch == epoch { &everything[..] } else { &[newer] };
    let (tip, epoch, files) = if is_new || holds(project, current, &known)? {
        let scrubbed = rewrite.scrub(&mut writer, &Prints(prints.clone()), tree, objects.empty_tree())?;
        let commits = [store.own_commits(older)?, store.own_commits(newer)?].concat().into_iter().collect();
        let (manifest, next) = (Manifest { prints: prints.clone(), commits }, epoch.checked_add(1));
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

/// Every file and every commit message in the histories of `tips`.
fn each_text(project: &Project, tips: &[Oid], mut visit: impl FnMut(&[u8])) -> Result<()> {
    let objects = project.repo.objects();
    for (blob, _) in project.repo.blobs_beyond(tips, &[])? {
        visit(&objects.blob(blob)?);
    }
    for tip in tips {
        for commit in project.repo.commits_beyond(*tip, &[])? {
            visit(objects.authorship(commit)?.2.as_bytes());
        }
    }
    Ok(())
}

fn holds(project: &Project, tips: &[Oid], prints: &Prints) -> Result<bool> {
    let mut found = false;
    each_text(project, tips, |bytes| found = found || prints.scrub(bytes).is_some()).map(|()| found)
}

/// The prints of each wanted secret, in every spelling that the store gives text. A mistyped one must
/// not cost the history, so each has to be there.
fn find(project: &Project, tips: &[Oid], wanted: &Wanted) -> Result<BTreeSet<Print>> {
    let mut texts = wanted.texts.clone();
    for id in &wanted.ids {
        let mut named = None;
        each_text(project, tips, |bytes| {
            let text = String::from_utf8_lossy(bytes);
            let mut found =
                redact::secrets(&text).into_iter().filter(|(_, secret)| Fingerprint::of(secret) == *id);
            named = named.take().or(found.next().map(|(_, secret)| secret.to_owned()));
        })?;
        texts.push(named.ok_or_else(|| Error::new(format!("no secret in the store has the id {id}")))?);
    }
    let mut all = BTreeSet::new();
    for (number, text) in (1..).zip(&texts) {
        let quoted = serde_json::json!(text).to_string();
        let prints = Prints([text, &quoted[1..quoted.len() - 1], &record::cell(text)].map(Print::of).into());
        if !holds(project, tips, &prints)? {
            return Err(Error::new(format!(
                "secret number {number} is nowhere in the store's history, so nothing was purged"
            )));
        }
        all.extend(prints.0);
    }
    Ok(all)
}

/// The slices whose plan here is stamped with a replaced record, each with the new one.
fn stamped(project: &Project, records: &[Replaced]) -> Result<Vec<(Slice, Oid)>> {
    let mut found = Vec::new();
    for slice in if records.is_empty() { Vec::new() } else { project.slices()? } {
        let mut stamp = Frontmatter::read(&project.plan_text(&slice)?).record;
        let mut new = None;
        // One that a replay replaced may have been replaced again.
        for each in records {
            if stamp == Some(each.old.to_string()) {
                (stamp, new) = (Some(each.new.to_string()), Some(each.new));
            }
        }
        found.extend(new.map(|new| (slice, new)));
    }
    Ok(found)
}

/// A plan must equal its record's copy, so it loses the secret too.
fn restamp(project: &Project, records: &[Replaced], prints: &Prints) -> Result<Vec<String>> {
    let restamp = |(slice, record): (Slice, Oid)| {
        if let Some(clean) = prints.scrub(project.plan_text(&slice)?.as_bytes()) {
            project.write(&slice.plan_path(), &String::from_utf8_lossy(&clean))?;
        }
        state::stamp(project, &slice, Outcome::Settled, record).map(|()| slice.plan_path())
    };
    stamped(project, records)?.into_iter().map(restamp).collect()
}

/// If `theirs` is of a later epoch, moves this clone's store onto it. The old history is not merged.
pub(super) fn follow(
    project: &Project,
    remote: &Remote,
    theirs: Oid,
    notices: &mut Vec<String>,
) -> Result<Option<Merged>> {
    let (store, objects) = (project.store(), project.repo.objects());
    let order =
        |ours| Ok::<_, Error>(store.epoch_at(REF, ours)?.cmp(&store.epoch_at(remote.name(), theirs)?));
    if store.tip()?.map(order).transpose()? != Some(Ordering::Less) {
        return Ok(None);
    }
    let rewrite = Rewrite { store: &store, objects, rehash: record::rehash, reads };
    let (mut merged, mut records) =
        (Merged { ours: None, tree: objects.tree_of(Some(theirs))?, conflicts: Vec::new() }, Vec::new());
    store.replace(|ours| {
        let mut writer = objects.writer();
        merged.ours = ours;
        let Some((own, conflicts)) =
            ours.map(|ours| rewrite.replay(&mut writer, ours, theirs)).transpose()?.flatten()
        else {
            return Ok(theirs);
        };
        (merged.tree, merged.conflicts, records) = (own.tree, conflicts, own.records);
        let commit = rewrite.commit(
            &mut writer,
            own.tree,
            theirs,
            "Replay the writes from before the purge",
            &project.actor()?,
        )?;
        writer.sync().map(|()| commit)
    })?;
    let before = merged.ours.map(Oid::short).unwrap_or_default();
    notices.push(format!("the store on {remote} was purged; this clone's own writes were moved onto it, and its old history ({before}) was left behind"));
    let plans = restamp(project, &records, &Prints(store.purges(objects, merged.tree)?.prints))?;
    notices.extend(
        plans.iter().map(|path| {
            format!("the record of {path} held the secret too, so it has a new stamp; commit it")
        }),
    );
    Ok(Some(merged))
}
