//! The ranking of recommendations. Every term of a score is shown, so that it can be argued with.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Decay, EntryId, EvidenceEntry, Ledger, Priority, Readiness, Recommendation, RecommendationStatus, Score,
    expired,
};
use crate::base::error::Result;
use crate::model::stored::Open;

/// One labelled term of a recommendation's score.
#[derive(Serialize, JsonSchema)]
pub struct ScoreTerm {
    pub label: String,
    pub value: Score,
}

/// A recommendation with its score and the terms that make it up.
pub struct ScoredRecommendation<'a> {
    pub of: &'a Recommendation,
    pub raw: f64,
    /// The raw score, scaled to run from 0 to 100.
    pub score: u8,
    pub terms: Vec<ScoreTerm>,
}

/// The open recommendations, sorted into what to do with them.
#[derive(Default)]
pub struct Ranking<'a> {
    /// The recommendations to work on, best first.
    pub ranked: Vec<ScoredRecommendation<'a>>,
    pub parked: Vec<&'a Recommendation>,
    pub needs_attention: Vec<ScoredRecommendation<'a>>,
}

impl Ledger<'_> {
    /// Ranks the open recommendations. `all` must be sorted oldest first, because ties keep that order.
    pub fn rank<'r>(&self, all: &'r [Recommendation]) -> Result<Ranking<'r>> {
        let mut evidence = self.all::<EvidenceEntry>()?;
        evidence.retain(|each| {
            each.summary.starts_with(EvidenceEntry::FRICTION) && expired(&each.expires_at, self.now).is_none()
        });
        let friction: HashMap<&EntryId, &EntryId> =
            evidence.iter().map(|each| (&each.id, &each.recommendation_id)).collect();
        let mut ranking = Ranking::default();
        for each in all.iter().filter(|each| each.is_open()) {
            let scored = || {
                score(each, each.evidence_ids.iter().filter(|id| friction.get(id) == Some(&&each.id)).count())
            };
            match each.status {
                _ if each.needs_attention() => ranking.needs_attention.push(scored()),
                RecommendationStatus::Deferred => ranking.parked.push(each),
                _ => ranking.ranked.push(scored()),
            }
        }
        for list in [&mut ranking.ranked, &mut ranking.needs_attention] {
            list.sort_by(|a, b| b.raw.total_cmp(&a.raw));
        }
        Ok(ranking)
    }
}

fn score(of: &Recommendation, friction: usize) -> ScoredRecommendation<'_> {
    const LOWEST: f64 = -23.0;
    const HIGHEST: f64 = 44.0;
    let Recommendation { status, readiness, ref priority, decay_state, .. } = *of;
    let for_readiness = match readiness {
        Readiness::RawIdea => 0.0,
        Readiness::NeedsEvidence => 1.0,
        Readiness::NeedsDecision => 2.0,
        Readiness::ForMilestone => 7.0,
        Readiness::ForSpec => 10.0,
        Readiness::Blocked => -12.0,
    };
    let for_decay = match decay_state {
        Decay::Fresh => 4.0,
        Decay::Aging => 1.0,
        Decay::Stale => -6.0,
        Decay::NeedsRevalidation => -5.0,
        Decay::Superseded | Decay::Contradicted => 0.0,
    };
    let for_priority = match priority {
        Open::Known(Priority::Low) | Open::Unknown(_) => 0.0,
        Open::Known(Priority::Medium) => 2.0,
        Open::Known(Priority::High) => 5.0,
        Open::Known(Priority::Critical) => 8.0,
    };
    let terms = [
        (format!("lev {}", of.leverage_score), of.leverage_score.value()),
        (format!("conf {:.2}", of.confidence.value()), of.confidence.value() * 6.0),
        (format!("risk {}", of.risk_score), of.risk_score.value() * -0.5),
        (format!("status {status}"), if status == RecommendationStatus::Accepted { 6.0 } else { 0.0 }),
        (format!("ready {readiness}"), for_readiness),
        (format!("decay {decay_state}"), for_decay),
        (format!("prio {priority}"), for_priority),
        (format!("friction {friction}"), friction.min(3) as f64 * 1.5),
    ];
    // Halves round up even for negative values, which `f64::round` would round away from zero.
    let round = |value: f64| (value + 0.5).floor();
    let tenths = |value: f64| round(value * 10.0) / 10.0;
    let raw = tenths(terms.iter().map(|(_, value)| value).sum());
    let score = round((raw - LOWEST) / (HIGHEST - LOWEST) * 100.0).clamp(0.0, 100.0) as u8;
    ScoredRecommendation {
        of,
        raw,
        score,
        terms: terms.map(|(label, value)| ScoreTerm { label, value: Score::of(tenths(value)) }).into(),
    }
}
