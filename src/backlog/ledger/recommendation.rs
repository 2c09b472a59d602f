//! A recommendation is something that might be done.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Number;

use super::moves::lifecycle;
use super::{EntryFields, EntryId, entry, stored};
use crate::backlog::workspace::MemberDependency;
use crate::base::choice::choice;
use crate::base::error::{Error, Result};
use crate::base::ids::SliceId;
use crate::base::time::VerbatimTime;
use crate::model::stored::Open;
use crate::storage::git::Oid;

choice! {
    /// Where a recommendation came from.
    RecommendationSource {
        Manual = "manual",
        CodeAnalysis = "code-analysis",
        Impact = "impact",
        Cadence = "cadence",
        Session = "session",
        Review = "review",
    }
}

choice! {
    /// The stage that a recommendation has reached.
    RecommendationStatus {
        Candidate = "candidate",
        Accepted = "accepted",
        Deferred = "deferred",
        Rejected = "rejected",
        Converted = "converted",
        SettlePending = "settle-pending",
        Shipped = "shipped",
    }
}

choice! {
    /// How close a recommendation is to being ready for work.
    Readiness {
        RawIdea = "raw-idea",
        NeedsEvidence = "needs-evidence",
        NeedsDecision = "needs-decision",
        ForMilestone = "ready-for-milestone",
        ForSpec = "ready-for-cadence-spec",
        Blocked = "blocked",
    }
}

choice! {
    /// How far a recommendation can still be trusted.
    Decay {
        Fresh = "fresh",
        Aging = "aging",
        Stale = "stale",
        Superseded = "superseded",
        Contradicted = "contradicted",
        NeedsRevalidation = "needs-revalidation",
    }
}

choice! {
    /// How urgent a recommendation is.
    Priority { Low = "low", Medium = "medium", High = "high", Critical = "critical" }
}

choice! {
    /// Why a recommendation was archived.
    ArchiveReason { Manual = "manual", Shipped = "shipped", Rejected = "rejected", ConvertedSettled = "converted-settled" }
}

stored! {
    /// A piece of work that might be done.
    Recommendation {
        id: EntryId,
        title: String,
        summary: String,
        source: Open<RecommendationSource>,
        status: RecommendationStatus,
        readiness: Readiness,
        priority: Open<Priority>,
        leverage_score: Score,
        risk_score: Score,
        confidence: Score,
        decay_state: Decay,
        #[serde(default)]
        affected_areas: Vec<String>,
        #[serde(default)]
        affected_files: Vec<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        suggested_milestone_id: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        suggested_backend_action: Option<String>,
        #[serde(default)]
        evidence_ids: Vec<EntryId>,
        #[serde(default)]
        assumption_ids: Vec<EntryId>,
        #[serde(default)]
        decision_ids: Vec<EntryId>,
        #[serde(skip_serializing_if = "Option::is_none")]
        converted_to_phase_id: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        shipped_ref: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        scout_id: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        source_finding_id: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        archived_at: Option<VerbatimTime>,
        #[serde(skip_serializing_if = "Option::is_none")]
        archive_reason: Option<Open<ArchiveReason>>,
        created_at: VerbatimTime,
        updated_at: VerbatimTime,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        depends_on: Vec<EntryId>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        part_of: Vec<EntryId>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        duplicates: Vec<EntryId>,
        /// The links to other systems, each written as `provider:key`.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        links: Vec<String>,
        /// The rejected assumptions and rescinded decisions that somebody reviewed before marking it fresh
        /// again.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        revalidated: Vec<EntryId>,
        #[serde(skip_serializing_if = "Option::is_none")]
        settled_slice: Option<SliceId>,
        #[serde(skip_serializing_if = "Option::is_none")]
        settled_record: Option<Oid>,
        /// The reason for the decay state. Like `landed`, it is derived when read and never stored.
        #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
        decay_reason: Option<String>,
        #[serde(skip_deserializing, skip_serializing_if = "std::ops::Not::not")]
        landed: bool,
        /// The state of those in `depends_on` that belong to other members of the workspace. It is derived too.
        #[serde(skip_deserializing, skip_serializing_if = "Vec::is_empty")]
        member_dependencies: Vec<MemberDependency>,
    }
}

entry!(Recommendation in Recommendations, titled title, created created_at, updated updated_at);

lifecycle!(Recommendation, RecommendationStatus {
    PROPOSE "promote --status candidate": Candidate | Accepted | Deferred => Candidate,
    ACCEPT "promote --status accepted": Candidate | Accepted | Deferred => Accepted,
    DEFER "promote --status deferred": Candidate | Accepted | Deferred => Deferred,
    REJECT "promote --status rejected": Candidate | Accepted | Deferred => Rejected,
    SHIP "promote --status shipped": Candidate | Accepted | Deferred | Converted | SettlePending => Shipped,
    CONVERT "convert": Candidate | Accepted => Converted,
});

impl Recommendation {
    pub const USUAL_ACTION: &str = "cadence milestone propose";

    pub fn new(id: EntryId, title: String, summary: String, now: &VerbatimTime) -> Self {
        Self {
            id,
            title,
            summary,
            source: RecommendationSource::Manual.into(),
            status: RecommendationStatus::Candidate,
            readiness: Readiness::RawIdea,
            priority: Priority::Medium.into(),
            leverage_score: Score::of(5.0),
            risk_score: Score::of(5.0),
            confidence: Score::of(0.4),
            decay_state: Decay::Fresh,
            affected_areas: Vec::new(),
            affected_files: Vec::new(),
            suggested_milestone_id: None,
            suggested_backend_action: Some(Self::USUAL_ACTION.into()),
            evidence_ids: Vec::new(),
            assumption_ids: Vec::new(),
            decision_ids: Vec::new(),
            converted_to_phase_id: None,
            shipped_ref: None,
            scout_id: None,
            source_finding_id: None,
            archived_at: None,
            archive_reason: None,
            created_at: now.clone(),
            updated_at: now.clone(),
            depends_on: Vec::new(),
            part_of: Vec::new(),
            duplicates: Vec::new(),
            links: Vec::new(),
            revalidated: Vec::new(),
            settled_slice: None,
            settled_record: None,
            decay_reason: None,
            landed: false,
            member_dependencies: Vec::new(),
            unknown: EntryFields::new(),
        }
    }

    pub fn is_live(&self) -> bool {
        self.archived_at.is_none()
    }

    /// Whether the recommendation is live, and nobody has started or rejected it.
    pub fn is_open(&self) -> bool {
        self.is_live()
            && matches!(
                self.status,
                RecommendationStatus::Candidate
                    | RecommendationStatus::Accepted
                    | RecommendationStatus::Deferred
            )
    }

    pub fn is_done(&self) -> bool {
        self.status == RecommendationStatus::Shipped
            || self.landed
            || self.archive_reason == Some(ArchiveReason::ConvertedSettled.into())
    }

    pub fn needs_attention(&self) -> bool {
        matches!(self.decay_state, Decay::Superseded | Decay::Contradicted)
    }

    /// Whether the recommendation is accepted and ready to go into a milestone or to an agent.
    pub fn is_shaped(&self) -> bool {
        self.status == RecommendationStatus::Accepted
            && matches!(self.readiness, Readiness::ForMilestone | Readiness::ForSpec)
    }

    /// Returns the status as it is shown to people.
    pub fn status_text(&self) -> String {
        let landed = if self.landed { " (landed)" } else { "" };
        format!("{}{landed}{}", self.status, if self.is_live() { "" } else { " (archived)" })
    }

    pub fn live(self) -> Result<Self> {
        if self.is_live() {
            return Ok(self);
        }
        Err(Error::new(format!("recommendation {} is archived", self.id))
            .hint(format!("bring it back with `git cadence recommendation unarchive {}`", self.id)))
    }

    pub fn archive(&mut self, reason: ArchiveReason, now: &VerbatimTime) {
        (self.archived_at, self.archive_reason) = (Some(now.clone()), Some(reason.into()));
    }

    /// Archives the recommendation if its status is shipped or rejected.
    pub fn archive_if_final(&mut self, now: &VerbatimTime) {
        match self.status {
            RecommendationStatus::Shipped => self.archive(ArchiveReason::Shipped, now),
            RecommendationStatus::Rejected => self.archive(ArchiveReason::Rejected, now),
            _ => {}
        }
    }
}

/// A number that is written as it was read: 5 stays 5, and does not become 5.0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Score(Number);

impl Score {
    pub fn of(value: f64) -> Self {
        match Number::from_f64(value) {
            Some(number) if value.fract() != 0.0 => Self(number),
            _ => Self((value as i64).into()),
        }
    }

    pub fn parse(text: &str, highest: f64) -> Result<Self> {
        let value = text.trim().parse().ok().filter(|value| (0.0..=highest).contains(value));
        value.map(Self::of).ok_or_else(|| Error::new(format!("give a number from 0 to {highest}")))
    }

    pub fn value(&self) -> f64 {
        self.0.as_f64().unwrap_or_default()
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.value().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::model::stored::explain;

    fn stored_with(key: &str, name: &str) -> Value {
        let now = serde_json::from_value(json!("2026-01-01T00:00:00.000Z")).unwrap();
        let mut entry =
            json!(Recommendation::new(EntryId("rec".into()), "Title".into(), String::new(), &now));
        entry[key] = json!(name);
        entry
    }

    #[test]
    fn a_source_or_archive_reason_from_a_later_version_is_written_back_unchanged() {
        for key in ["source", "archiveReason"] {
            let written = stored_with(key, "Later_Name");
            let read: Recommendation = serde_json::from_value(written.clone()).unwrap();
            assert!(!read.is_done());
            assert_eq!(json!(read), written);
        }
    }

    #[test]
    fn a_status_from_a_later_version_asks_for_an_upgrade() {
        let parsed = serde_json::from_value::<Recommendation>(stored_with("status", "parked"));
        assert!(explain(parsed, String::new).unwrap_err().chain().contains("upgrade"));
    }
}
