//! `intelligence stats`: counts the entries of each ledger.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

use serde::Serialize;
use serde_json::{Value, json};

use crate::backlog::ledger::audit::{AllEntries, AuditFinding, AuditFlaw};
use crate::backlog::ledger::{
    AssumptionStatus, DecisionStatus, EntryId, EvidenceEntry, EvidenceKind, KnowledgeStatus, MilestoneStatus,
    Readiness, RecommendationStatus,
};
use crate::base::error::Result;
use crate::base::report::{Report, Text, abridged, list};
use crate::commands::args::format::FormatArgs;
use crate::model::record::cell;
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// A row for each live recommendation
    #[arg(long)]
    by_rec: bool,
    #[command(flatten)]
    _format: FormatArgs,
}

/// The report of `intelligence stats` gives the counts, and is null if there are no ledgers.
#[derive(Serialize)]
#[serde(transparent)]
pub struct StatsReport {
    counts: Option<LedgerCounts>,
    #[serde(skip)]
    by_rec: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct LedgerCounts {
    #[serde(flatten)]
    sections: Value,
    per_rec: Vec<RecommendationCounts>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RecommendationCounts {
    id: EntryId,
    title: String,
    status: RecommendationStatus,
    assumptions_by_status: BTreeMap<AssumptionStatus, usize>,
    decisions_by_status: BTreeMap<DecisionStatus, usize>,
    evidence_count: usize,
}

/// Counts how often each value occurs in `found`, with a zero for each value of `all` that does not.
pub fn count_by_value<T: Copy + Ord>(all: &[T], found: impl IntoIterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts: BTreeMap<_, _> = all.iter().map(|value| (*value, 0)).collect();
    for value in found {
        *counts.entry(value).or_default() += 1;
    }
    counts
}

/// Counts evidence by kind. The known kinds come first, and then any that a later version wrote.
fn count_by_kind(evidence: &[EvidenceEntry]) -> Value {
    let mut counts = json!(count_by_value(EvidenceKind::ALL, []));
    for entry in evidence {
        let count = &mut counts[entry.kind.to_string()];
        *count = json!(count.as_u64().unwrap_or_default() + 1);
    }
    counts
}

pub fn run(cx: &Context, args: Args) -> Result<StatsReport> {
    let counts = cx.reading(|ledger| {
        ledger.everything()?.map(|all| Ok(LedgerCounts::of(&all, &ledger.audit(&all)?))).transpose()
    })?;
    Ok(StatsReport { counts, by_rec: args.by_rec })
}

impl LedgerCounts {
    fn of(all: &AllEntries, findings: &[AuditFinding]) -> Self {
        let AllEntries { recommendations, evidence, assumptions, decisions, milestones, knowledge } = all;
        let live = || recommendations.iter().filter(|each| each.is_live());
        let broken = |kind| findings.iter().filter(|each| each.kind == kind).count();
        let sections = json!({
            "recommendations": {
                "total": live().count(),
                "byStatus": count_by_value(RecommendationStatus::ALL, live().map(|each| each.status)),
                "byReadiness": count_by_value(Readiness::ALL, live().map(|each| each.readiness)),
            },
            "evidence": {"total": evidence.len(), "byKind": count_by_kind(evidence)},
            "assumptions": {"total": assumptions.len(), "byStatus": count_by_value(AssumptionStatus::ALL, assumptions.iter().map(|each| each.status))},
            "decisions": {
                "total": decisions.len(),
                "byStatus": count_by_value(DecisionStatus::ALL, decisions.iter().map(|each| each.status)),
                "untied": decisions.iter().filter(|each| each.recommendation_id.is_none()).count(),
            },
            "milestones": {"total": milestones.len(), "byStatus": count_by_value(MilestoneStatus::ALL, milestones.iter().map(|each| each.status))},
            "knowledge": {"total": knowledge.len(), "byStatus": count_by_value(KnowledgeStatus::ALL, knowledge.iter().map(|each| each.status))},
            "links": {
                "brokenAssumptionLinks": broken(AuditFlaw::BrokenAssumptionLink),
                "brokenDecisionLinks": broken(AuditFlaw::BrokenDecisionLink),
                "brokenEvidenceLinks": broken(AuditFlaw::BrokenEvidenceLink),
            },
        });
        let assumed: HashMap<_, _> = assumptions.iter().map(|each| (&each.id, each.status)).collect();
        let decided: HashMap<_, _> = decisions.iter().map(|each| (&each.id, each.status)).collect();
        let per_rec = live().map(|each| RecommendationCounts {
            id: each.id.clone(),
            title: each.title.clone(),
            status: each.status,
            assumptions_by_status: count_by_value(
                AssumptionStatus::ALL,
                each.assumption_ids.iter().filter_map(|id| assumed.get(id).copied()),
            ),
            decisions_by_status: count_by_value(
                DecisionStatus::ALL,
                each.decision_ids.iter().filter_map(|id| decided.get(id).copied()),
            ),
            evidence_count: each.evidence_ids.len(),
        });
        Self { sections, per_rec: per_rec.collect() }
    }
}

fn format_counts(counts: impl IntoIterator<Item = (impl Display, impl Display)>) -> String {
    list(counts.into_iter().map(|(name, count)| format!("{count} {name}")))
}

impl Report for StatsReport {
    fn text(&self, out: &mut Text) {
        let Some(LedgerCounts { sections, per_rec }) = &self.counts else {
            return out.line(super::NO_LEDGERS);
        };
        if self.by_rec {
            out.line("| Recommendation | Title | Status | Assumptions | Decisions | Evidence |\n|---|---|---|---|---|---|");
            for row in per_rec {
                let (assumed, decided) =
                    (format_counts(&row.assumptions_by_status), format_counts(&row.decisions_by_status));
                let (id, title) = (cell(&row.id.0), cell(&abridged(&row.title, 40)));
                out.line(format!(
                    "| {id} | {title} | {} | {assumed} | {decided} | {} |",
                    row.status, row.evidence_count
                ));
            }
            return;
        }
        out.line("# The ledgers");
        for (name, section) in sections.as_object().into_iter().flatten() {
            let bullet = |(name, value): (&String, &Value)| {
                format!("{name}: {}", value.as_object().map_or_else(|| value.to_string(), format_counts))
            };
            out.section(name, section.as_object().into_iter().flatten().map(bullet));
        }
    }
}
