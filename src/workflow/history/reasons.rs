//! The recommendations and decisions that led to a slice.

use serde::Serialize;

use crate::backlog::ledger::{Decision, EntryId, Ledger, Recommendation};
use crate::base::error::Result;
use crate::base::ids::Slice;

/// The ledger's entries, read once for many slices.
pub struct ReasonIndex {
    pub recommendations: Vec<Recommendation>,
    pub decisions: Vec<Decision>,
}

/// The recommendations and decisions that led to one slice.
#[derive(Serialize)]
pub struct Reasons {
    pub recommendations: Vec<Recommendation>,
    pub decisions: Vec<Decision>,
}

impl ReasonIndex {
    pub fn read(ledger: &Ledger) -> Result<Self> {
        Ok(Self { recommendations: ledger.recommendations()?, decisions: ledger.all()? })
    }

    /// Selects the recommendations that were converted to the slice's phase, the entries that its plan cites,
    /// and the decisions about those recommendations.
    pub fn for_slice(&self, slice: &Slice, plan: &str) -> Reasons {
        let is_part_of_an_id = |c: char| c.is_ascii_alphanumeric() || c == '-';
        let words: std::collections::HashSet<_> = plan.split(|c| !is_part_of_an_id(c)).collect();
        let (is_cited, phase) = (|id: &EntryId| words.contains(id.0.as_str()), Some(slice.phase.to_string()));
        let recommendations = self.recommendations.iter();
        let recommendations =
            recommendations.filter(|each| each.converted_to_phase_id == phase || is_cited(&each.id));
        let recommendations: Vec<_> = recommendations.cloned().collect();
        let decisions = self.decisions.iter().filter(|decision| {
            is_cited(&decision.id) || recommendations.iter().any(|each| decision.is_about(each))
        });
        Reasons { decisions: decisions.cloned().collect(), recommendations }
    }
}

impl Decision {
    pub fn is_about(&self, recommendation: &Recommendation) -> bool {
        self.recommendation_id.as_ref() == Some(&recommendation.id)
            || recommendation.decision_ids.contains(&self.id)
    }
}
