//! Records that travel beside their plans: putting one there, taking it away, and adopting it.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::ids::Slice;
use crate::model::project::Project;
use crate::model::record::Record;
use crate::proof::derive_base::stamp_in;
use crate::storage::git::{Change, Oid};
use crate::storage::store::{Attachment, StoredRecord};

/// Writes a record beside its plan, in place of the one that is there.
pub fn attach(project: &Project, slice: &Slice, record: Oid) -> Result<()> {
    let old = attached(project, slice)?;
    if old.as_ref().is_some_and(|old| old.id == record) {
        return Ok(());
    }
    keep(project, slice, old)?;
    project.write(&Attachment::path(slice), &project.store().attachment(slice, record)?.render())
}

/// Keeps the attached record in step with the stamp that a plan is about to get. A slice whose
/// record is attached stays so.
pub fn follow_stamp(project: &Project, slice: &Slice, stamp: Option<Oid>) -> Result<()> {
    let path = project.root.join(Attachment::path(slice));
    match stamp {
        Some(record) if project.config.store.attach || path.exists() => attach(project, slice, record),
        None if path.exists() => {
            keep(project, slice, attached(project, slice)?)?;
            files::remove(&path)
        }
        _ => Ok(()),
    }
}

/// `None` also for a file that is damaged or another slice's, as after `draft renumber`. That is
/// nothing to keep, and must not stop a settle that has reached the store.
fn attached<'a>(project: &'a Project, slice: &Slice) -> Result<Option<StoredRecord<'a>>> {
    let text = Project::read_source(&project.root, &Attachment::path(slice))?;
    let read = |text: String| own(slice, project.store().read_attachment(slice, &text)?);
    Ok(text.and_then(|text| read(text).ok()))
}

/// An attached record that is about to go may be the only copy, so the store takes it first.
fn keep(project: &Project, slice: &Slice, record: Option<StoredRecord>) -> Result<()> {
    let store = project.store();
    match record {
        Some(record) if !store.view()?.holds(slice, record.id)? => {
            store.adopt(&[(slice.clone(), record)], &project.actor()?)
        }
        _ => Ok(()),
    }
}

/// The store never gives a record back, so it takes one only under the slice that it is for.
fn own<'a>(slice: &Slice, stored: StoredRecord<'a>) -> Result<StoredRecord<'a>> {
    let record = Record::read(&stored)?;
    if record.proof.is_some_and(|proof| proof.slice == *slice) {
        return Ok(stored);
    }
    Err(Error::new(format!("{} holds a record of another slice", Attachment::path(slice)))
        .hint("delete that file"))
}

#[derive(Debug, Serialize)]
pub struct Adopted {
    #[serde(flatten)]
    pub slice: Slice,
    pub record: Oid,
}

/// The attached records that stamps on the integration branch name, and that `held` denies.
/// One that cannot be taken gets a notice, since it is no reason to keep the rest from being shared.
pub(super) fn landed<'a>(
    project: &'a Project,
    held: impl Fn(&Slice, Oid) -> Result<bool>,
    notices: &mut Vec<String>,
) -> Result<Vec<(Slice, StoredRecord<'a>)>> {
    let (objects, mut found) = (project.repo.objects(), BTreeMap::new());
    for tip in project.integration_tips()? {
        let tree = objects.tree_of(Some(tip))?;
        let phases = objects.folder(tree, &project.in_repo(Slice::PHASES))?;
        for Change { path, .. } in objects.diff(objects.empty_tree(), phases)? {
            let Some(slice) = Attachment::slice_of(&path) else { continue };
            let stamp = stamp_in(objects, objects.lookup(tree, &project.in_repo(&slice.plan_path()))?)?;
            let Some(id) = stamp.map(|stamp| stamp.parse()).transpose()? else { continue };
            if held(&slice, id)? {
                continue;
            }
            let record = project.store().attached_at(tip, &project.prefix, &slice, id).and_then(|record| {
                own(
                    &slice,
                    record.ok_or_else(|| Error::new("it is not the one that the plan is stamped with"))?,
                )
            });
            match record {
                Ok(record) => drop(found.insert(id, (slice, record))),
                Err(error) => {
                    let notice = format!("the record attached to {slice} is not adopted: {}", error.chain());
                    notices.extend((!notices.contains(&notice)).then_some(notice));
                }
            }
        }
    }
    Ok(found.into_values().collect())
}
