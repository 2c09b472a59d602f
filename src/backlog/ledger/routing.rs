//! A finding that a settled slice leaves open becomes a recommendation, so that it is not lost.

use std::collections::BTreeSet;

use super::{
    EntryFields, EvidenceEntry, EvidenceKind, LedgerKind, Priority, Readiness, Recommendation,
    RecommendationSource, Revision, Score,
};
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::base::report::abridged;
use crate::model::review::{FindingSeverity, ReviewFinding, ReviewKind};
use crate::storage::git::Oid;

impl Revision<'_> {
    /// Adds a recommendation for each finding, unless the ledger already has one for it, even an archived
    /// one.
    pub(super) fn route(
        &mut self,
        slice: &Slice,
        record: Oid,
        findings: &[(ReviewKind, ReviewFinding)],
    ) -> Result<Vec<Recommendation>> {
        if findings.is_empty() || !self.project.config.recommendations.auto_route {
            return Ok(Vec::new());
        }
        let mut known: BTreeSet<_> =
            self.all::<Recommendation>()?.into_iter().filter_map(|each| each.source_finding_id).collect();
        let mut added = Vec::new();
        for (kind, finding) in findings.iter().filter(|(_, finding)| known.insert(finding.id.0.clone())) {
            let (id, now) = (self.new_id(LedgerKind::Recommendations)?, self.time());
            let mut evidence = EvidenceEntry {
                id: self.new_id(LedgerKind::Evidence)?,
                recommendation_id: id.clone(),
                kind: EvidenceKind::Artifact.into(),
                summary: format!("{kind} of {slice}: {finding}"),
                path: Some(format!("{record}:SUMMARY.json")),
                created_at: now.clone(),
                expires_at: None,
                unknown: EntryFields::new(),
            };
            let mut new = Recommendation {
                source: RecommendationSource::Review.into(),
                source_finding_id: Some(finding.id.0.clone()),
                readiness: Readiness::NeedsDecision,
                priority: match finding.severity {
                    FindingSeverity::Low => Priority::Low.into(),
                    FindingSeverity::Medium => Priority::Medium.into(),
                    FindingSeverity::High => Priority::High.into(),
                    FindingSeverity::Critical => Priority::Critical.into(),
                },
                confidence: Score::of(0.7),
                affected_files: finding.file.iter().cloned().collect(),
                evidence_ids: vec![evidence.id.clone()],
                ..Recommendation::new(id, abridged(&finding.message, 100), finding.message.clone(), &now)
            };
            self.put(&mut evidence)?;
            self.put(&mut new)?;
            added.push(new);
        }
        Ok(added)
    }
}
