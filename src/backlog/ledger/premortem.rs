//! How a milestone could go wrong, as far as the ledgers show it.

use std::collections::BTreeMap;

use super::{
    Assumption, AssumptionStatus, Decay, EntryId, Readiness, Recommendation, RecommendationStatus, stored,
};
use crate::base::report::{count, list};

/// The prefix of an item that a person added, which every refresh keeps.
pub const BY_HAND: &str = "[operator] ";

stored! {
    /// The risks of a milestone, some derived from its members and some added by hand.
    #[derive(Default)]
    PreMortem {
        likely_failure_modes: Vec<String>,
        hidden_dependencies: Vec<String>,
        drift_risks: Vec<String>,
        /// These items are always added by hand.
        out_of_scope: Vec<String>,
    }
}

impl PreMortem {
    /// Replaces the derived entries. `members` are in id order, and `warnings` come from [`warnings`].
    pub fn refresh(&mut self, members: &[&Recommendation], warnings: Vec<String>) {
        let doubtful = members.iter().filter(|each| each.confidence.value() < 0.5);
        let doubtful =
            doubtful.map(|each| format!("{} has low confidence ({:.2})", each.id, each.confidence.value()));
        replace(&mut self.likely_failure_modes, doubtful.chain(warnings));

        let mut users: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for each in members {
            for file in &each.affected_files {
                users.entry(file).or_default().push(&each.id);
            }
        }
        let shared = users.into_iter().filter(|(_, ids)| ids.len() > 1);
        replace(
            &mut self.hidden_dependencies,
            shared.map(|(file, ids)| format!("{file} is changed by {}", list(ids))),
        );

        let documenting = list(members.iter().filter(|each| touches_docs(each)).map(|each| &each.id));
        let drift = (!documenting.is_empty())
            .then(|| format!("the docs that {documenting} would change can fall out of date"));
        replace(&mut self.drift_risks, drift.into_iter());
    }

    pub fn by_hand(&self) -> impl Iterator<Item = &String> {
        let marked = self.likely_failure_modes.iter().chain(&self.hidden_dependencies);
        marked.filter(|text| text.starts_with(BY_HAND)).chain(&self.out_of_scope)
    }
}

fn replace(entries: &mut Vec<String>, derived: impl Iterator<Item = String>) {
    let by_hand = std::mem::take(entries).into_iter().filter(|text| text.starts_with(BY_HAND));
    *entries = derived.chain(by_hand).collect();
}

fn touches_docs(each: &Recommendation) -> bool {
    let is_doc = |path: &String| {
        let path = format!("/{}", path.to_lowercase());
        ["/docs/", "design", "readme", "changelog"].iter().any(|sign| path.contains(sign))
    };
    each.affected_areas.iter().any(|area| area.eq_ignore_ascii_case("docs"))
        || each.affected_files.iter().any(is_doc)
}

/// Lists what has gone wrong with a milestone's member since it was accepted. `found` is `None` if the member
/// does not exist.
pub fn warnings(id: &EntryId, found: Option<&Recommendation>, assumptions: &[Assumption]) -> Vec<String> {
    let each = match found {
        Some(each) if each.is_done() => return Vec::new(),
        Some(each) if each.is_live() => each,
        _ => return vec![format!("{id} is missing from the live recommendations")],
    };
    let open = assumptions
        .iter()
        .filter(|it| it.recommendation_id == *id && it.status == AssumptionStatus::Open)
        .count();
    let is_eroded = matches!(each.status, RecommendationStatus::Rejected | RecommendationStatus::Deferred)
        || matches!(each.readiness, Readiness::Blocked | Readiness::NeedsEvidence | Readiness::NeedsDecision);
    let is_poor_trade = each.leverage_score.value() <= 3.0 && each.risk_score.value() >= 7.0;
    let why_overestimated = if is_poor_trade { "low leverage at high risk" } else { "it has no evidence" };
    let rules = [
        (each.decay_state > Decay::Aging, format!("{id} may be out of date: it is {}", each.decay_state)),
        (is_eroded, format!("{id} is no longer ready: it is {} and {}", each.status, each.readiness)),
        (open > 0, format!("{id} rests on {}", count(open, "unvalidated assumption"))),
        (
            is_poor_trade || each.evidence_ids.is_empty(),
            format!("{id} may be overestimated: {why_overestimated}"),
        ),
    ];
    rules.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text).collect()
}
