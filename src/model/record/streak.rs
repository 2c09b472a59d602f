//! How many of the latest settles no real model reviewed.

use super::index::{self, RecordBrief};
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::model::project::Project;
use crate::storage::store::StoreView;

/// Counts the latest settles in a row that no model reviewed. Reading every record is too slow for `status`,
/// so the answer is cached under the id of the tree that holds them all.
pub fn without_a_model(project: &Project) -> Result<usize> {
    let view = project.store().view()?;
    let key = view.records_id()?;
    if key == project.repo.objects().empty_tree() {
        return Ok(0);
    }
    let cache = project.repo.shared_path(&format!("cache/{}", project.in_repo("streak")));
    files::cached(&cache, &key.to_string(), || count(project, view))
}

fn count(project: &Project, view: StoreView) -> Result<usize> {
    let mut settles = Vec::new();
    for (.., brief) in index::of(project, view, &[])? {
        let RecordBrief { settled_at, by_a_model, .. } = brief.map_err(Error::new)?;
        settles.extend(settled_at.map(|at| (at, by_a_model)));
    }
    settles.sort();
    Ok(settles.iter().rev().take_while(|(_, reviewed)| !reviewed).count())
}
