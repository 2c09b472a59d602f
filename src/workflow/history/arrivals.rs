//! The commits that brought each settled slice into a branch.

use std::collections::{BTreeSet, HashMap};

use super::plan_history::{PlanHistories, PlanHistory};
use crate::base::error::{Error, Exit, Result};
use crate::base::ids::Slice;
use crate::model::plan::{Frontmatter, PlanStatus};
use crate::model::project::Project;
use crate::model::record::{Record, SUMMARY};
use crate::storage::git::Oid;

/// A record and the commit that brought it into a branch. A slice that was settled again has several.
pub struct LandedRecord {
    pub slice: Slice,
    /// The first commit that carries the stamp. For an imported record, it is the commit that added the
    /// summary.
    pub commit: Oid,
    /// The first commit that holds the plan.
    pub planned: Oid,
    /// The record, or the reason that the stamp proves nothing.
    pub record: Result<Record>,
}

/// Lists the records that have landed in the history of `tip`, oldest first.
pub fn up_to(project: &Project, tip: Oid) -> Result<Vec<LandedRecord>> {
    between(project, None, tip)
}

/// Like [`up_to`], but reads no commit that `since` has. A plan that is older counts as planned in the first commit
/// that changes it.
pub fn between(project: &Project, since: Option<Oid>, tip: Oid) -> Result<Vec<LandedRecord>> {
    let (store, PlanHistories { commits, histories }) =
        (project.store(), PlanHistories::of(project, since, tip)?);
    let (mut all, stores, objects) = (Vec::new(), store.views()?, project.repo.objects());
    let at_tip = objects.tree_of(Some(tip))?;
    for (slice, PlanHistory { planned, summarised, stamps: written }) in histories {
        // A purge gives a record a new id. The old and the new stamp are one record, which landed at the earlier
        // commit.
        let mut stamps = Vec::new();
        for (stamp, commit) in written {
            let stamp = store.replacement(stamp)?.unwrap_or(stamp);
            if stamps.iter().all(|(known, _)| *known != stamp) {
                stamps.push((stamp, commit));
            }
        }
        let mut add = |commit, record| {
            all.push(LandedRecord {
                slice: slice.clone(),
                commit,
                planned: planned.unwrap_or(commit),
                record,
            });
        };
        if stamps.is_empty()
            && let Some(commit) = summarised
            && let Some(plan) =
                objects.lookup(at_tip, &project.in_repo(&slice.plan_path()))?.filter(|it| it.is_file())
            && let Some(record) = Record::imported_in(&stores, &slice, || objects.text(plan.id))?
        {
            add(commit, Ok(record));
        }
        for (stamp, commit) in stamps {
            let record = stamped(project, &slice, stamp, commit);
            let is_imported = record.as_ref().is_ok_and(|record| record.proof.is_none());
            add(if is_imported { summarised.unwrap_or(commit) } else { commit }, record);
        }
    }
    let order: HashMap<_, _> = commits.iter().zip(0..).collect();
    let settled_at =
        |each: &LandedRecord| each.record.as_ref().ok().map(|it| it.summary.completed_at.clone());
    all.sort_by_cached_key(|each| (order[&each.commit], settled_at(each)));
    Ok(all)
}

/// Returns the record that a slice has landed with at `commit`, which stands for the commits that brought it.
pub fn standing_at(project: &Project, commit: Oid, slice: &Slice) -> Result<Option<LandedRecord>> {
    let Some(text) = plan_at(project, commit, slice)? else { return Ok(None) };
    let record = match Frontmatter::read(&text).record {
        Some(stamp) => {
            let stamp = stamp.parse()?;
            Some(stamped(project, slice, project.store().replacement(stamp)?.unwrap_or(stamp), commit))
        }
        None => {
            let (objects, summary) = (project.repo.objects(), slice.plan_path().replace("DRAFT.md", SUMMARY));
            let has_summary =
                objects.lookup(objects.tree_of(Some(commit))?, &project.in_repo(&summary))?.is_some();
            if has_summary { Record::imported(project, slice, &text)?.map(Ok) } else { None }
        }
    };
    Ok(record.map(|record| LandedRecord { slice: slice.clone(), commit, planned: commit, record }))
}

/// Lists the slices whose plans differ between two commits.
pub fn plans_changed(project: &Project, old: Oid, new: Oid) -> Result<BTreeSet<Slice>> {
    let objects = project.repo.objects();
    let phases = |commit| objects.folder(objects.tree_of(Some(commit))?, &project.in_repo(Slice::PHASES));
    let changes = objects.diff(phases(old)?, phases(new)?)?.into_iter();
    Ok(changes
        .filter_map(|change| Slice::of_plan_path(&format!("{}/{}", Slice::PHASES, change.path)))
        .collect())
}

fn stamped(project: &Project, slice: &Slice, id: Oid, commit: Oid) -> Result<Record> {
    let store = project.store();
    // The store is asked first, because looking into each slice's own commit reads the whole folder of phases again.
    let stored = store.stamped(slice, &id.to_string());
    let stored = stored.or_else(|error| store.attached_at(commit, &project.prefix, slice, id)?.ok_or(error));
    let record = Record::read(&stored?)?;
    match record.ownership_problem(slice)? {
        Some(problem) => Err(Error::new(format!("the stamp of {slice} proves nothing: {}", problem.message))),
        None => Ok(record),
    }
}

pub fn plan_at(project: &Project, commit: Oid, slice: &Slice) -> Result<Option<String>> {
    let objects = project.repo.objects();
    objects.file(objects.tree_of(Some(commit))?, &project.in_repo(&slice.plan_path()))
}

impl LandedRecord {
    /// Whether this record still counts for the plan `text`: the slice was not reverted, reopened or settled
    /// again.
    pub fn is_current_for(&self, project: &Project, text: &str) -> Result<bool> {
        let front = Frontmatter::read(text);
        let stamp = |text: &str| Frontmatter::read(text).record;
        Ok(match (&self.record, front.record) {
            _ if front.status == PlanStatus::Abandoned => false,
            (Ok(record), None) => record.proof.is_none(),
            (Ok(record), Some(stamp)) => {
                let stamp = stamp.parse()?;
                project.store().replacement(stamp)?.unwrap_or(stamp) == record.id
            }
            (Err(_), now) => now == plan_at(project, self.commit, &self.slice)?.as_deref().and_then(stamp),
        })
    }
}

/// The error for the first record that this clone would have to fetch.
pub fn first_missing_record(all: &[LandedRecord]) -> Option<Error> {
    let error = all
        .iter()
        .filter_map(|each| each.record.as_ref().err())
        .find(|error| error.exit == Exit::BadInput)?;
    Some(error.hints.iter().fold(Error::bad_input(error.chain()), Error::hint))
}
