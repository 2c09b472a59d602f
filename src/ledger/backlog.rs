//! Where each recommendation stands in the plan of work.

use super::graph::Graph;
use super::{Readiness, Recommendation, Status};
use crate::policy::choice;

choice! {
    Column {
        Ready = "ready",
        Blocked = "blocked",
        Underway = "underway",
        Settled = "settled",
        Done = "done",
        NeedsAttention = "needs-attention",
        Parked = "parked",
    }
}

impl<'a> Graph<'a> {
    /// `None` for what is archived or rejected.
    pub fn column(&self, each: &'a Recommendation) -> Option<Column> {
        Some(match each.status {
            _ if !each.is_live() => return None,
            Status::Rejected => return None,
            _ if each.is_done() => Column::Done,
            Status::SettlePending => Column::Settled,
            Status::Converted => Column::Underway,
            _ if each.needs_attention() => Column::NeedsAttention,
            Status::Deferred => Column::Parked,
            _ if each.readiness == Readiness::Blocked || !self.blockers(&each.id).is_empty() => {
                Column::Blocked
            }
            _ => Column::Ready,
        })
    }
}
