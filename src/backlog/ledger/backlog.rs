//! Where each recommendation stands in the plan of work.

use super::graph::DependencyGraph;
use super::{Ledger, Readiness, Recommendation, RecommendationStatus};
use crate::base::choice::choice;
use crate::base::error::Result;

choice! {
    /// The column of the backlog that a recommendation is shown in.
    BacklogColumn {
        Ready = "ready",
        Blocked = "blocked",
        Underway = "underway",
        Settled = "settled",
        Done = "done",
        NeedsAttention = "needs-attention",
        Parked = "parked",
    }
}

impl Ledger<'_> {
    /// Returns the live recommendations: first those under way, then the others from best to worst.
    pub fn in_order<'r>(&self, all: &'r [Recommendation]) -> Result<Vec<&'r Recommendation>> {
        let ranking = self.rank(all)?;
        let started = all.iter().filter(|each| each.is_live() && !each.is_open());
        let scored = ranking.ranked.iter().chain(&ranking.needs_attention).map(|each| each.of);
        Ok(started.chain(scored).chain(ranking.parked.iter().copied()).collect())
    }
}

impl<'a> DependencyGraph<'a> {
    /// Returns a recommendation's column, or `None` if it is archived or rejected.
    pub fn column(&self, each: &'a Recommendation) -> Option<BacklogColumn> {
        Some(match each.status {
            _ if !each.is_live() => return None,
            RecommendationStatus::Rejected => return None,
            _ if each.is_done() => BacklogColumn::Done,
            RecommendationStatus::SettlePending => BacklogColumn::Settled,
            RecommendationStatus::Converted => BacklogColumn::Underway,
            _ if each.needs_attention() => BacklogColumn::NeedsAttention,
            RecommendationStatus::Deferred => BacklogColumn::Parked,
            _ if each.readiness == Readiness::Blocked || !self.blockers(&each.id).is_empty() => {
                BacklogColumn::Blocked
            }
            _ => BacklogColumn::Ready,
        })
    }
}
