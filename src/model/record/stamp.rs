//! Reads a plan's stamp, and keeps the record that is attached beside the plan in step with it.

use super::Record;
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::ids::Slice;
use crate::model::plan::Frontmatter;
use crate::model::project::Project;
use crate::storage::git::{Objects, Oid, TreeEntry};
use crate::storage::store::{Attachment, StoredRecord};

/// The stamp of the plan that a tree entry holds.
pub fn stamp_in(objects: Objects, plan: Option<TreeEntry>) -> Result<Option<String>> {
    let text = plan.filter(|entry| entry.is_file()).map(|entry| objects.text(entry.id)).transpose()?;
    Ok(text.and_then(|text| Frontmatter::read(&text).record))
}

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
    let read = |text: String| require_own(slice, project.store().read_attachment(slice, &text)?);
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
pub fn require_own<'a>(slice: &Slice, stored: StoredRecord<'a>) -> Result<StoredRecord<'a>> {
    let record = Record::read(&stored)?;
    if record.proof.is_some_and(|proof| proof.slice == *slice) {
        return Ok(stored);
    }
    Err(Error::new(format!("{} holds a record of another slice", Attachment::path(slice)))
        .hint("delete that file"))
}
