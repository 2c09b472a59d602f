//! Updating this clone's store, plans and loop state after a purge, whichever clone made it.

use std::cmp::Ordering;

use super::is_readable;
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files;
use crate::base::ids::Slice;
use crate::base::report::list;
use crate::model::plan::Frontmatter;
use crate::model::project::Project;
use crate::model::record::{self, RecordOutcome};
use crate::model::state::{self, Loop};
use crate::storage::git::Oid;
use crate::storage::store::epochs::{HistoryRewriter, ReplacedRecord};
use crate::storage::store::scrub::SecretDigests;
use crate::storage::store::{MergedStore, REF, Remote};

/// A marker file, which says that a purge has not yet been applied to this worktree's own files.
pub const UNFINISHED: &str = "purging";

/// Removes the purged secrets from this worktree's plans, loop state and anomaly log. Returns a notice if any
/// stamp changed.
pub fn finish(project: &Project) -> Result<Option<String>> {
    let (store, objects, mark) = (project.store(), project.repo.objects(), project.repo.own_path(UNFINISHED));
    if !mark.exists() {
        return Ok(None);
    }
    let prints = SecretDigests(store.purges(objects, objects.tree_of(store.tip()?)?)?.prints);
    let mut records = Vec::new();
    for slice in project.slices()? {
        let mut stamp = Frontmatter::read(&project.plan_text(&slice)?).record.and_then(|id| id.parse().ok());
        while let Some(old) =
            stamp.filter(|old| !records.iter().any(|each: &ReplacedRecord| each.old == *old))
        {
            stamp = store.replacement(old)?;
            records.extend(stamp.map(|new| ReplacedRecord { folder: slice.to_string(), old, new }));
        }
    }
    let plans = restamp(project, &records, &prints)?;
    let (mut held, here) = Loop::lock(project)?;
    let open = here.state.slices().map(|slice| project.root.join(slice.plan_path()));
    for path in open.chain([project.anomaly_log()]) {
        if let Some(clean) = files::read(&path)?.and_then(|text| prints.scrub(text.as_bytes())) {
            files::write(&path, clean)?;
        }
    }
    let saved = prints.scrub(files::json(&here.state)?.as_bytes()).map_or(Ok(()), |clean| {
        let state = serde_json::from_slice(&clean).doing(|| "the secret stays in this worktree's loop")?;
        held.restart(&state, "Purge")
    });
    // The marker is deleted even after a failure, because it would otherwise make every sync fail.
    files::delete(&mark).and(saved)?;
    Ok((!plans.is_empty())
        .then(|| format!("a purge was cut short here, and is now finished; commit {}", list(plans))))
}

/// The slices whose plan here is stamped with a replaced record, each with the new one.
pub fn stamped(project: &Project, records: &[ReplacedRecord]) -> Result<Vec<(Slice, Oid)>> {
    let mut found = Vec::new();
    for slice in if records.is_empty() { Vec::new() } else { project.slices()? } {
        let mut stamp = Frontmatter::read(&project.plan_text(&slice)?).record;
        let mut new = None;
        // A record that was replaced during a replay may have been replaced again, so the whole chain is
        // followed.
        for each in records {
            if stamp == Some(each.old.to_string()) {
                (stamp, new) = (Some(each.new.to_string()), Some(each.new));
            }
        }
        found.extend(new.map(|new| (slice, new)));
    }
    Ok(found)
}

/// Stamps plans with their replacement records. A plan must equal its record's copy, so the secret is removed
/// from it too.
fn restamp(project: &Project, records: &[ReplacedRecord], prints: &SecretDigests) -> Result<Vec<String>> {
    let restamp = |(slice, record): (Slice, Oid)| {
        if let Some(clean) = prints.scrub(project.plan_text(&slice)?.as_bytes()) {
            project.write(&slice.plan_path(), &String::from_utf8_lossy(&clean))?;
        }
        state::stamp(project, &slice, RecordOutcome::Settled, record).map(|()| slice.plan_path())
    };
    stamped(project, records)?.into_iter().map(restamp).collect()
}

/// If `theirs` is of a later epoch, moves this clone's store onto it. The old history is not merged.
pub fn follow(
    project: &Project,
    remote: &Remote,
    theirs: Oid,
    notices: &mut Vec<String>,
) -> Result<Option<MergedStore>> {
    let (store, objects) = (project.store(), project.repo.objects());
    let order =
        |ours| Ok::<_, Error>(store.epoch_at(REF, ours)?.cmp(&store.epoch_at(remote.name(), theirs)?));
    if store.tip()?.map(order).transpose()? != Some(Ordering::Less) {
        return Ok(None);
    }
    let rewrite = HistoryRewriter { store: &store, objects, rehash: record::rehash, is_readable };
    let (mut merged, mut records) =
        (MergedStore { ours: None, tree: objects.tree_of(Some(theirs))?, conflicts: Vec::new() }, Vec::new());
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
    let plans = restamp(project, &records, &SecretDigests(store.purges(objects, merged.tree)?.prints))?;
    notices.extend(
        plans.iter().map(|path| {
            format!("the record of {path} held the secret too, so it has a new stamp; commit it")
        }),
    );
    Ok(Some(merged))
}
