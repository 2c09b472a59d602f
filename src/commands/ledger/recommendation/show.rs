//! `recommendation show`: one recommendation, with everything that links to it.

use serde::Serialize;

use crate::backlog::ledger::graph::Relation;
use crate::backlog::ledger::{
    Assumption, AssumptionStatus, Decision, DecisionStatus, EntryId, EvidenceEntry, Recommendation,
};
use crate::base::error::Result;
use crate::base::report::{Report, Text, list, one_line};
use crate::commands::ledger::ShowEntryArgs;
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct Args {
    #[command(flatten)]
    shown: ShowEntryArgs,
    #[command(flatten)]
    filters: ShowFilters,
}

// These flags shape the text alone. The JSON repeats them, and holds everything.
#[derive(clap::Args, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct ShowFilters {
    /// Leave out assumptions that were validated or rejected
    #[arg(long)]
    open_assumptions_only: bool,
    /// Leave out decisions that were superseded or rescinded
    #[arg(long)]
    active_decisions_only: bool,
}

/// The report of `recommendation show` gives a recommendation and the entries that link to it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RecommendationDetails {
    recommendation: Recommendation,
    linked_evidence: Vec<EvidenceEntry>,
    linked_assumptions: Vec<Assumption>,
    linked_decisions: Vec<Decision>,
    filters: ShowFilters,
    /// This field and the next two are relations that are stored on other entries.
    blocks: Vec<EntryId>,
    parts: Vec<EntryId>,
    duplicated_by: Vec<EntryId>,
}

pub fn run(cx: &Context, args: Args) -> Result<RecommendationDetails> {
    cx.reading(|ledger| {
        let mut recommendation: Recommendation = ledger.find(&args.shown.target.id)?;
        ledger.derive(std::slice::from_mut(&mut recommendation))?;
        let (id, all) = (&recommendation.id, ledger.all::<Recommendation>()?);
        let inverse = |relation: Relation| {
            let related = all.iter().filter(|each| each.relations().any(|own| own == (relation, id)));
            related.map(|each| each.id.clone()).collect()
        };
        Ok(RecommendationDetails {
            linked_evidence: ledger
                .all::<EvidenceEntry>()?
                .into_iter()
                .filter(|each| each.recommendation_id == *id)
                .collect(),
            linked_assumptions: ledger
                .all::<Assumption>()?
                .into_iter()
                .filter(|each| each.recommendation_id == *id)
                .collect(),
            linked_decisions: ledger
                .all::<Decision>()?
                .into_iter()
                .filter(|each| each.recommendation_id.as_ref() == Some(id))
                .collect(),
            filters: args.filters,
            blocks: inverse(Relation::DependsOn),
            parts: inverse(Relation::PartOf),
            duplicated_by: inverse(Relation::Duplicates),
            recommendation,
        })
    })
}

impl Report for RecommendationDetails {
    fn text(&self, out: &mut Text) {
        let each = &self.recommendation;
        let why_decayed =
            each.decay_reason.as_ref().map(|reason| format!(", since {reason}")).unwrap_or_default();
        out.line(format!("# {}: {}\n", each.id, one_line(&each.title)));
        let fields = [
            ("status", each.status_text()),
            ("converted-to-phase", list(&each.converted_to_phase_id)),
            ("shipped", list(&each.shipped_ref)),
            ("readiness", each.readiness.to_string()),
            ("priority", each.priority.to_string()),
            (
                "scores",
                format!(
                    "leverage {}, risk {}, confidence {}",
                    each.leverage_score, each.risk_score, each.confidence
                ),
            ),
            ("decay", format!("{}{why_decayed}", each.decay_state)),
            ("areas", list(&each.affected_areas)),
            ("files", list(&each.affected_files)),
            ("milestone", list(&each.suggested_milestone_id)),
            ("depends-on", list(&each.depends_on)),
            ("blocks", list(&self.blocks)),
            ("part-of", list(&each.part_of)),
            ("parts", list(&self.parts)),
            ("duplicates", list(&each.duplicates)),
            ("duplicated-by", list(&self.duplicated_by)),
            ("links", list(&each.links)),
            ("scout", list(&each.scout_id)),
            ("created", each.created_at.to_string()),
            ("updated", each.updated_at.to_string()),
        ];
        for (name, value) in &fields {
            out.field(name, value);
        }
        out.line(format!("\n{}", each.summary));

        out.section("Dependencies on other members", &each.member_dependencies);
        let assumptions = self
            .linked_assumptions
            .iter()
            .filter(|each| !self.filters.open_assumptions_only || each.status == AssumptionStatus::Open);
        out.section(
            "Assumptions",
            assumptions.map(|each| format!("{} ({}) {}", each.id, each.status, each.text)),
        );
        let decisions = self
            .linked_decisions
            .iter()
            .filter(|each| !self.filters.active_decisions_only || each.status == DecisionStatus::Active);
        out.section(
            "Decisions",
            decisions.map(|each| format!("{} ({}) {}: {}", each.id, each.status, each.title, each.rationale)),
        );
        let evidence = self.linked_evidence.iter().map(|each| {
            let until = each
                .expires_at
                .as_ref()
                .map(|expiry| format!(", until {}", expiry.at.date()))
                .unwrap_or_default();
            format!("{} ({}{until}) {}", each.id, each.kind, each.summary)
        });
        out.section("Evidence", evidence);
    }
}
