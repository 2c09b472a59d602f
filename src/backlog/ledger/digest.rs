//! The little that `status`, `next` and `progress` need of the ledgers. They cannot afford to read them.

use serde::{Deserialize, Serialize};

use super::backlog::BacklogColumn;
use super::graph::Graph;
use super::{EntryId, Ledger, Milestone, MilestoneStatus, RecommendationStatus};
use crate::base::error::Result;
use crate::base::files;
use crate::base::report::abridged;
use crate::model::project::Project;

#[derive(Default, Serialize, Deserialize)]
pub struct BacklogDigest {
    /// The best member that can start, of a milestone that was accepted or exported, and that milestone.
    pub member: Option<(DigestItem, EntryId)>,
    /// The best one that can start and has yet to be accepted and made ready.
    pub unshaped: Option<DigestItem>,
    /// The best one that can start, and is ready and in no such milestone.
    pub shaped: Option<DigestItem>,
    pub settle_pending: usize,
}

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
        let key = format!("{tree} {tips:?} {} {:?}", ledger.now.day(), project.config.recommendations);
        files::cached(
            &project.repo.shared_path(&format!("cache/{}", project.in_repo("digest"))),
            &key,
            || Self::work_out(&ledger),
        )
    }

    fn work_out(ledger: &Ledger) -> Result<Self> {
        let (all, mut milestones) = (ledger.recommendations()?, ledger.all::<Milestone>()?);
        milestones
            .retain(|each| matches!(each.status, MilestoneStatus::Accepted | MilestoneStatus::Exported));
        let settle_pending = all
            .iter()
            .filter(|each| each.is_live() && each.status == RecommendationStatus::SettlePending)
            .count();
        let (graph, mut digest) = (Graph::of(&all), Self { settle_pending, ..Self::default() });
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
