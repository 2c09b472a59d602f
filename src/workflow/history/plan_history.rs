//! Walks a branch's history for the commits that added each plan and each stamp.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::files;
use crate::base::ids::Slice;
use crate::model::project::Project;
use crate::model::record::{SUMMARY, stamp_in};
use crate::storage::git::{Oid, OwnChange};
use crate::team::legacy;

/// The commits that first added a slice's plan, its CADENCE 1.65 summary and each of its stamps.
#[derive(Default, Serialize, Deserialize)]
pub struct PlanHistory {
    pub planned: Option<Oid>,
    pub summarised: Option<Oid>,
    /// Each stamp, with the first commit that has it.
    pub stamps: Vec<(Oid, Oid)>,
}

/// What a range of commits did to the plans.
#[derive(Serialize, Deserialize)]
pub struct PlanHistories {
    /// The commits that may change a plan, oldest first.
    pub commits: Vec<Oid>,
    pub histories: Vec<(Slice, PlanHistory)>,
}

impl PlanHistories {
    /// A commit's history never changes, so the last whole one is cached. That of a shallow clone can still grow.
    pub fn of(project: &Project, since: Option<Oid>, tip: Oid) -> Result<Self> {
        if since.is_some() || project.repo.is_shallow() {
            return Self::walk(project, since, tip);
        }
        let cache = project.repo.own_path(&format!("cache/{}", project.in_repo("plan-history")));
        let key = format!("{} {tip}", env!("CARGO_PKG_VERSION"));
        files::cached(&cache, &key, || Self::walk(project, None, tip))
    }

    fn walk(project: &Project, since: Option<Oid>, tip: Oid) -> Result<Self> {
        let phases = project.in_repo(Slice::PHASES);
        let commits = project.repo.commits_under(since, tip, &phases)?;
        let mut histories: BTreeMap<Slice, PlanHistory> = BTreeMap::new();
        for (commit, changes) in project.repo.own_changes(&commits, &phases)? {
            for OwnChange { path, new, .. } in changes.into_iter().filter(|change| change.new.is_some()) {
                let path = path.strip_prefix(&project.prefix).unwrap_or(&path);
                if let Some(slice) = Slice::of_plan_path(path) {
                    let history = histories.entry(slice).or_default();
                    history.planned.get_or_insert(commit);
                    let stamp = stamp_in(project.repo.objects(), new)?;
                    if let Some(stamp) = stamp.map(|stamp| stamp.parse()).transpose()?
                        && history.stamps.iter().all(|(known, _)| *known != stamp)
                    {
                        history.stamps.push((stamp, commit));
                    }
                } else if let Some((slice, SUMMARY)) = legacy::records::split(path) {
                    histories.entry(slice).or_default().summarised.get_or_insert(commit);
                }
            }
        }
        Ok(Self { commits, histories: histories.into_iter().collect() })
    }
}
