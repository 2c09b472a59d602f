//! How many of the latest settles no real model reviewed.

use super::Summary;
use crate::error::Result;
use crate::files;
use crate::project::Project;
use crate::store::View;

/// Reading every record is too slow for `status`, so the answer is cached under the id of the tree
/// that holds them all.
pub fn without_a_model(project: &Project) -> Result<usize> {
    let view = project.store().view()?;
    let key = view.records_id()?;
    if key == project.repo.objects().empty_tree() {
        return Ok(0);
    }
    let cache = project.repo.shared_path(&format!("cache/{}", project.in_repo("streak")));
    files::cached(&cache, &key.to_string(), || count(view))
}

fn count(view: View) -> Result<usize> {
    let mut settles = Vec::new();
    for (_, record) in view.all_records()? {
        let summary = Summary::of(&record)?;
        let reviewed = summary
            .assurance
            .iter()
            .flat_map(|each| &each.verifier_rollup)
            .any(|each| each.provider != "mock");
        settles.extend(summary.is_settled().then_some((summary.completed_at, reviewed)));
    }
    settles.sort();
    Ok(settles.iter().rev().take_while(|(_, reviewed)| !reviewed).count())
}
