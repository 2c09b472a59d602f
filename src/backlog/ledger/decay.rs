//! Decay: how far a recommendation can still be trusted. It is derived at each read, and never stored.

use std::collections::BTreeMap;

use super::{Assumption, AssumptionStatus, Decay, Decision, DecisionStatus, EntryId, Ledger, Recommendation};
use crate::base::error::Result;
use crate::base::report::list;

/// The rejected assumptions and then the rescinded decisions that each recommendation was based on.
pub struct InvalidatedPremises(BTreeMap<EntryId, Vec<(Decay, EntryId)>>);

impl InvalidatedPremises {
    pub fn of(&self, id: &EntryId) -> impl Iterator<Item = &(Decay, EntryId)> {
        self.0.get(id).into_iter().flatten()
    }
}

impl Ledger<'_> {
    pub fn doubts(&self) -> Result<InvalidatedPremises> {
        let mut doubts: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for each in
            self.all::<Assumption>()?.into_iter().filter(|each| each.status == AssumptionStatus::Rejected)
        {
            doubts.entry(each.recommendation_id).or_default().push((Decay::Contradicted, each.id));
        }
        for each in
            self.all::<Decision>()?.into_iter().filter(|each| each.status == DecisionStatus::Rescinded)
        {
            if let Some(under) = each.recommendation_id {
                doubts.entry(under).or_default().push((Decay::NeedsRevalidation, each.id));
            }
        }
        Ok(InvalidatedPremises(doubts))
    }

    /// Returns every recommendation with its derived fields: its decay, whether it has landed, and the state of
    /// what it waits for in other members. The results are for reading, and must not be stored.
    pub fn recommendations(&self) -> Result<Vec<Recommendation>> {
        let mut all = self.all()?;
        self.derive(&mut all).map(|()| all)
    }

    pub fn derive(&self, recommendations: &mut [Recommendation]) -> Result<()> {
        self.mark_landed(recommendations)?;
        self.mark_member_dependencies(recommendations)?;
        if !self.project.config.recommendations.derive_decay {
            return Ok(());
        }
        let doubts = self.doubts()?;
        // A decay state that somebody set by hand is not overridden.
        for each in
            recommendations.iter_mut().filter(|each| each.is_open() && each.decay_state == Decay::Fresh)
        {
            if let Some((state, reason)) = self.decay(each, &doubts) {
                (each.decay_state, each.decay_reason) = (state, Some(reason));
            }
        }
        Ok(())
    }

    fn decay(&self, of: &Recommendation, doubts: &InvalidatedPremises) -> Option<(Decay, String)> {
        if !of.duplicates.is_empty() {
            return Some((Decay::Superseded, format!("it duplicates {}", list(&of.duplicates))));
        }
        if let Some((state, id)) = doubts.of(&of.id).find(|(_, id)| !of.revalidated.contains(id)) {
            let outcome = if *state == Decay::Contradicted { "rejected" } else { "rescinded" };
            return Some((*state, format!("{id} was {outcome}")));
        }
        let (limits, days) = (&self.project.config.recommendations, self.now.day() - of.updated_at.at.day());
        let ages = [(limits.stale_after_days, Decay::Stale), (limits.aging_after_days, Decay::Aging)];
        let (_, state) = ages.into_iter().find(|(limit, _)| days >= i64::from(limit.get()))?;
        Some((state, format!("it has not changed for {days} days")))
    }
}
