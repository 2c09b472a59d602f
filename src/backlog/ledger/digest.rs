//! A cached summary of the ledgers for `status`, `next` and `progress`, which would be too slow if they read
//! every entry.

use serde::{Deserialize, Serialize};

use super::backlog::BacklogColumn;
use super::graph::DependencyGraph;
use super::{EntryId, Ledger, Milestone, MilestoneStatus, Recommendation, RecommendationStatus};
use crate::backlog::workspace::MemberReference;
use crate::base::error::Result;
use crate::base::files;
use crate::base::report::abridged;
use crate::model::project::Project;
use crate::model::workspace;

/// The best recommendations that can start now, and the number that wait to ship.
#[derive(Default, Serialize, Deserialize)]
pub struct BacklogDigest {
    /// The best one in an accepted or exported milestone, with that milestone's id.
    pub member: Option<(DigestItem, EntryId)>,
    /// The best one that has yet to be accepted and made ready.
    pub unshaped: Option<DigestItem>,
    /// The best one that is accepted and ready, and is in no such milestone.
    pub shaped: Option<DigestItem>,
    pub settle_pending: usize,
}

/// A recommendation's id and shortened title.
#[derive(Serialize, Deserialize)]
pub struct DigestItem {
    pub id: EntryId,
    pub title: String,
}

impl BacklogDigest {
    pub fn of(project: &Project) -> Result<Self> {
        let ledger = Ledger::open(project)?;
        if ledger.is_empty()? {
            return Ok(Self::default());
        }
        let (tree, tips) = (ledger.view.folder_id("ledger")?, project.integration_tips()?);
        let cache = |name| project.repo.shared_path(&format!("cache/{}", project.in_repo(name)));
        let mut key = format!("{tree} {tips:?} {} {:?}", ledger.now.day(), project.config.recommendations);
        // Work lands in another member without any change here, so the key says which of it has.
        if project.root.join(workspace::PATH).exists() {
            let ids: Vec<EntryId> = files::cached(&cache("member-references"), &tree.to_string(), || {
                let live = ledger.all::<Recommendation>()?.into_iter().filter(Recommendation::is_live);
                Ok(live
                    .flat_map(|each| each.depends_on)
                    .filter(|id| MemberReference::parse(&id.0).is_some())
                    .collect())
            })?;
            for dependency in ledger.member_dependencies(&ids)?.values() {
                key += &format!(" {}", dependency.state);
            }
        }
        files::cached(&cache("digest"), &key, || Self::compute(&ledger))
    }

    fn compute(ledger: &Ledger) -> Result<Self> {
        let (all, mut milestones) = (ledger.recommendations()?, ledger.all::<Milestone>()?);
        milestones
            .retain(|each| matches!(each.status, MilestoneStatus::Accepted | MilestoneStatus::Exported));
        let settle_pending = all
            .iter()
            .filter(|each| each.is_live() && each.status == RecommendationStatus::SettlePending)
            .count();
        let (graph, mut digest) = (DependencyGraph::of(&all), Self { settle_pending, ..Self::default() });
        for each in ledger
            .rank(&all)?
            .ranked
            .iter()
            .map(|each| each.of)
            .filter(|each| graph.column(each) == Some(BacklogColumn::Ready))
        {
            let pick = || DigestItem { id: each.id.clone(), title: abridged(&each.title, 80) };
            match milestones.iter().find(|milestone| milestone.recommendation_ids.contains(&each.id)) {
                Some(milestone) => _ = digest.member.get_or_insert_with(|| (pick(), milestone.id.clone())),
                None if each.is_shaped() => _ = digest.shaped.get_or_insert_with(pick),
                None => _ = digest.unshaped.get_or_insert_with(pick),
            }
        }
        Ok(digest)
    }
}
