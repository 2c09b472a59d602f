//! How many of the latest settles no real model reviewed.

use super::Summary;
use crate::error::Result;
use crate::files;
use crate::project::Project;

/// Reading every record is too slow for `status`, so the answer is cached under the id of the tree
/// that holds them all.
pub fn without_a_model(project: &Project) -> Result<usize> {
    let view = project.store().view()?;
    let key = view.records_id()?;
    if key == project.repo.objects().empty_tree() {
        return Ok(0);
    }
    let cache = project.repo.shared_path(&format!("cache/{}", project.in_repo("streak")));
    let cached = std::fs::read_to_string(&cache).ok();
    if let Some(streak) = cached.and_then(|text| text.strip_prefix(&format!("{key} "))?.parse().ok()) {
        return Ok(streak);
    }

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
    let streak = settles.iter().rev().take_while(|(_, reviewed)| !reviewed).count();
    // A repository that cannot be written to gets the same answer, only slower.
    files::write(&cache, format!("{key} {streak}")).ok();
    Ok(streak)
}
