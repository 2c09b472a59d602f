//! Finds the records that landed beside their plans, so that the store can adopt them.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::ids::Slice;
use crate::model::project::Project;
use crate::model::record::{require_own, stamp_in};
use crate::storage::git::{FileChange, Oid};
use crate::storage::store::{Attachment, StoredRecord};

/// An attached record that a sync copied into the store.
#[derive(Debug, Serialize)]
pub struct AdoptedRecord {
    #[serde(flatten)]
    pub slice: Slice,
    pub record: Oid,
}

/// Finds the attached records that stamps on the integration branch name, except those that `held` says the
/// store has. An invalid one only adds a notice, since it is no reason not to share the rest.
pub(super) fn landed<'a>(
    project: &'a Project,
    held: impl Fn(&Slice, Oid) -> Result<bool>,
    notices: &mut Vec<String>,
) -> Result<Vec<(Slice, StoredRecord<'a>)>> {
    let (objects, mut found) = (project.repo.objects(), BTreeMap::new());
    for tip in project.integration_tips()? {
        let tree = objects.tree_of(Some(tip))?;
        let phases = objects.folder(tree, &project.in_repo(Slice::PHASES))?;
        for FileChange { path, .. } in objects.diff(objects.empty_tree(), phases)? {
            let Some(slice) = Attachment::slice_of(&path) else { continue };
            let stamp = stamp_in(objects, objects.lookup(tree, &project.in_repo(&slice.plan_path()))?)?;
            let Some(id) = stamp.map(|stamp| stamp.parse()).transpose()? else { continue };
            if held(&slice, id)? {
                continue;
            }
            let record = project.store().attached_at(tip, &project.prefix, &slice, id).and_then(|record| {
                require_own(
                    &slice,
                    record.ok_or_else(|| Error::new("it is not the one that the plan is stamped with"))?,
                )
            });
            match record {
                Ok(record) => drop(found.insert(id, (slice, record))),
                Err(error) => {
                    let notice = format!("the record attached to {slice} is not adopted: {}", error.chain());
                    if !notices.contains(&notice) {
                        notices.push(notice);
                    }
                }
            }
        }
    }
    Ok(found.into_values().collect())
}
