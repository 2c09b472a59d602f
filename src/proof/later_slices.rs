//! Adds to a reopened slice's base the work of the slices that were committed with it or after it. Otherwise their
//! files would count as its own work, and a test of their code would seem to prove it.

use std::collections::BTreeSet;

use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::model::ecosystem;
use crate::model::project::Project;
use crate::model::record::{Base, Proof};
use crate::proof::work::Snapshot;
use crate::storage::git::Oid;

/// A stamp that a commit of the branch adds.
pub struct CommittedStamp {
    pub slice: Slice,
    pub stamp: String,
    /// The tree of that commit.
    pub tree: Oid,
    /// Whether it is a stamp of the slice whose base is wanted.
    pub is_own: bool,
}

/// `stamps` are those of the branch, newest first. A file that both slices changed stays as the base has it, since the
/// later version holds this slice's work too.
pub fn include(snapshot: &Snapshot, stamps: &[CommittedStamp], base: &mut Base) -> Result<()> {
    let (project, objects) = (snapshot.project, snapshot.objects());
    let Some(first) = stamps.iter().rposition(|each| each.is_own) else { return Ok(()) };
    let mut own = BTreeSet::new();
    for each in stamps.iter().filter(|each| each.is_own) {
        // Without its record, nothing tells this slice's files from the others'.
        let Some(changed) = files_changed_by(project, each)? else { return Ok(()) };
        own.extend(changed);
    }
    // After a squash, one commit stamps several slices, in no particular order.
    let since = stamps.iter().enumerate().filter(|(at, each)| *at < first || each.tree == stamps[first].tree);
    for (_, later) in since.rev().filter(|(_, each)| !each.is_own) {
        let (changed, mut edits) = (files_changed_by(project, later)?.unwrap_or_default(), Vec::new());
        if may_have_moved_code(snapshot, changed.intersection(&own), stamps[first].tree, later.tree)? {
            continue;
        }
        for path in changed.difference(&own) {
            let path = project.in_repo(path);
            edits.push((path.clone(), objects.lookup(later.tree, &path)?));
        }
        if !edits.is_empty() {
            base.tree = objects.writer().tree(base.tree, edits)?;
            base.includes.extend((!base.includes.contains(&later.slice)).then(|| later.slice.clone()));
        }
    }
    Ok(())
}

/// Whether one of the `shared` sources is gone or shorter in the `later` tree. The other slice's files may then hold
/// this one's code, on which its tests would pass.
fn may_have_moved_code<'p>(
    snapshot: &Snapshot,
    shared: impl Iterator<Item = &'p String>,
    own: Oid,
    later: Oid,
) -> Result<bool> {
    let objects = snapshot.objects();
    for path in shared.filter(|path| ecosystem::is_code(path)) {
        let size_in = |tree| {
            let entry =
                objects.lookup(tree, &snapshot.project.in_repo(path))?.filter(|entry| entry.is_file());
            entry.map(|entry| objects.size(entry.id)).transpose()
        };
        let now = size_in(later)?;
        if now.is_none() || now < size_in(own)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn files_changed_by(project: &Project, stamp: &CommittedStamp) -> Result<Option<BTreeSet<String>>> {
    let record = project.store().record(&stamp.slice, stamp.stamp.parse()?)?;
    let proof = record.as_ref().map(Proof::of).transpose()?.flatten();
    Ok(proof.and_then(|proof| proof.work).map(|work| work.changed.into_keys().collect()))
}
