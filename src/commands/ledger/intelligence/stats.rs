use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

use serde::Serialize;
use serde_json::{Value, json};

use crate::backlog::ledger::audit::{AllEntries, AuditFinding, AuditFlaw};
use crate::backlog::ledger::{
    AssumptionStatus, DecisionStatus, EntryId, EvidenceKind, KnowledgeStatus, MilestoneStatus, Readiness,
    RecommendationStatus,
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

#[derive(Serialize)]
#[serde(transparent)]
pub struct Stats {
    counts: Option<Counts>,
    #[serde(skip)]
    by_rec: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Counts {
    #[serde(flatten)]
    sections: Value,
    per_rec: Vec<StatsRow>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StatsRow {
    id: EntryId,
    title: String,
    status: RecommendationStatus,
    assumptions_by_status: BTreeMap<AssumptionStatus, usize>,
    decisions_by_status: BTreeMap<DecisionStatus, usize>,
    evidence_count: usize,
}

/// With a zero for each value that does not occur.
pub fn tally<T: Copy + Ord>(all: &[T], found: impl IntoIterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts: BTreeMap<_, _> = all.iter().map(|value| (*value, 0)).collect();
    for value in found {
        *counts.entry(value).or_default() += 1;
    }
    counts
}

pub fn run(cx: &Context, args: Args) -> Result<Stats> {
    let counts = cx.reading(|ledger| {
        ledger.everything()?.map(|all| Ok(Counts::of(&all, &ledger.audit(&all)?))).transpose()
    })?;
    Ok(Stats { counts, by_rec: args.by_rec })
}

impl Counts {
    fn of(all: &AllEntries, findings: &[AuditFinding]) -> Self {
        let AllEntries { recommendations, evidence, assumptions, decisions, milestones, knowledge } = all;
        let live = || recommendations.iter().filter(|each| each.is_live());
        let broken = |kind| findings.iter().filter(|each| each.kind == kind).count();
        let sections = json!({
            "recommendations": {
                "total": live().count(),
                "byStatus": tally(RecommendationStatus::ALL, live().map(|each| each.status)),
                "byReadiness": tally(Readiness::ALL, live().map(|each| each.readiness)),
            },
            "evidence": {"total": evidence.len(), "byKind": tally(EvidenceKind::ALL, evidence.iter().map(|each| each.kind))},
            "assumptions": {"total": assumptions.len(), "byStatus": tally(AssumptionStatus::ALL, assumptions.iter().map(|each| each.status))},
            "decisions": {
                "total": decisions.len(),
                "byStatus": tally(DecisionStatus::ALL, decisions.iter().map(|each| each.status)),
                "untied": decisions.iter().filter(|each| each.recommendation_id.is_none()).count(),
            },
            "milestones": {"total": milestones.len(), "byStatus": tally(MilestoneStatus::ALL, milestones.iter().map(|each| each.status))},
            "knowledge": {"total": knowledge.len(), "byStatus": tally(KnowledgeStatus::ALL, knowledge.iter().map(|each| each.status))},
            "links": {
                "brokenAssumptionLinks": broken(AuditFlaw::BrokenAssumptionLink),
                "brokenDecisionLinks": broken(AuditFlaw::BrokenDecisionLink),
                "brokenEvidenceLinks": broken(AuditFlaw::BrokenEvidenceLink),
            },
        });
        let assumed: HashMap<_, _> = assumptions.iter().map(|each| (&each.id, each.status)).collect();
        let decided: HashMap<_, _> = decisions.iter().map(|each| (&each.id, each.status)).collect();
        let per_rec = live().map(|each| StatsRow {
            id: each.id.clone(),
            title: each.title.clone(),
            status: each.status,
            assumptions_by_status: tally(
                AssumptionStatus::ALL,
                each.assumption_ids.iter().filter_map(|id| assumed.get(id).copied()),
            ),
            decisions_by_status: tally(
                DecisionStatus::ALL,
                each.decision_ids.iter().filter_map(|id| decided.get(id).copied()),
            ),
            evidence_count: each.evidence_ids.len(),
        });
        Self { sections, per_rec: per_rec.collect() }
    }
}

fn counted(counts: impl IntoIterator<Item = (impl Display, impl Display)>) -> String {
    list(counts.into_iter().map(|(name, count)| format!("{count} {name}")))
}

impl Report for Stats {
    fn text(&self, out: &mut Text) {
        let Some(Counts { sections, per_rec }) = &self.counts else { return out.line(super::NOTHING) };
        if self.by_rec {
            out.line("| Recommendation | Title | Status | Assumptions | Decisions | Evidence |\n|---|---|---|---|---|---|");
            for row in per_rec {
                let (assumed, decided) =
                    (counted(&row.assumptions_by_status), counted(&row.decisions_by_status));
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
                format!("{name}: {}", value.as_object().map_or_else(|| value.to_string(), counted))
            };
            out.section(name, section.as_object().into_iter().flatten().map(bullet));
        }
    }
}
