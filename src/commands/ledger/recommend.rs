//! `recommend`: the ranking, and the one thing to do next.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Serialize;

use crate::backlog::ledger::graph::DependencyGraph;
use crate::backlog::ledger::score::{Ranking, ScoreTerm, ScoredRecommendation};
use crate::backlog::ledger::{
    Decay, EntryId, Priority, Readiness, Recommendation, RecommendationStatus, Score,
};
use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::report::{Report, Text, Tone, list, one_line};
use crate::base::time::Time;
use crate::model::state::LoopPosition;
use crate::model::stored::Open;
use crate::workflow::Context;
use crate::workflow::backlog::situation::LoopOverview;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// Only what this scouting session found
    #[arg(long, value_name = "ID")]
    scout_id: Option<String>,
    /// Show only the best N
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,
    /// Do not lower a score for age or for a rejected assumption
    #[arg(long)]
    no_decay: bool,
}

choice! {
    /// An advice kind says what sort of next step `recommend` advises.
    AdviceKind { FinishLoop = "finish-loop", SpecNew = "spec-new", Top = "top-recommendation", Empty = "empty" }
}

/// The report of `recommend` ranks the live recommendations and advises the next step.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RecommendReport {
    schema_version: u32,
    generated_at: Time,
    ranked: Vec<RankedEntry>,
    parked: Vec<ParkedEntry>,
    needs_attention: Vec<DecayedEntry>,
    advisory: Advisory,
    totals: RankingTotals,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RankedEntry {
    id: EntryId,
    title: String,
    raw: Score,
    score: u8,
    status: RecommendationStatus,
    readiness: Readiness,
    priority: Open<Priority>,
    decay_state: Decay,
    terms: Vec<ScoreTerm>,
    #[serde(skip_serializing_if = "Option::is_none")]
    suggested_backend_action: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scout_id: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    blocked_by: Vec<EntryId>,
}

#[derive(Serialize, JsonSchema)]
struct ParkedEntry {
    id: EntryId,
    title: String,
    status: RecommendationStatus,
    readiness: Readiness,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DecayedEntry {
    id: EntryId,
    title: String,
    decay_state: Decay,
    #[serde(skip_serializing_if = "Option::is_none")]
    decay_reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Advisory {
    kind: AdviceKind,
    primary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    secondary: Option<String>,
    /// The open slice's next command as it is taught, where `primary` has the released spelling.
    #[serde(skip)]
    taught: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RankingTotals {
    total: usize,
    ranked: usize,
    parked: usize,
    needs_attention: usize,
    excluded: usize,
}

pub fn run(cx: &Context, args: Args) -> Result<RecommendReport> {
    let Some(mut project) = cx.project_if_any()? else {
        return RecommendReport::of(
            Ranking::default(),
            &DependencyGraph::of(&[]),
            0,
            &LoopOverview::default(),
            None,
        );
    };
    project.config.recommendations.derive_decay &= !args.no_decay;
    cx.reading_in(&project, |ledger| {
        let all = ledger.recommendations()?;
        let is_wanted = |each: &&Recommendation| {
            each.is_live() && (args.scout_id.is_none() || each.scout_id == args.scout_id)
        };
        let wanted: Vec<_> = all.iter().filter(is_wanted).cloned().collect();
        RecommendReport::of(
            ledger.rank(&wanted)?,
            &DependencyGraph::of(&all),
            wanted.len(),
            &LoopOverview::of(Some(&project)),
            args.top,
        )
    })
}

impl RecommendReport {
    fn of<'a>(
        ranking: Ranking<'a>,
        graph: &DependencyGraph<'a>,
        total: usize,
        situation: &LoopOverview,
        top: Option<NonZeroUsize>,
    ) -> Result<Self> {
        let Ranking { ranked, parked, needs_attention } = ranking;
        let totals = RankingTotals {
            total,
            ranked: ranked.len(),
            parked: parked.len(),
            needs_attention: needs_attention.len(),
            excluded: total - ranked.len() - parked.len() - needs_attention.len(),
        };
        let advisory = advise(
            ranked.iter().map(|each| each.of).find(|each| graph.blockers(&each.id).is_empty()),
            situation,
        );
        let shown = ranked.into_iter().take(top.map_or(usize::MAX, NonZeroUsize::get));
        let ranked = shown.map(|ScoredRecommendation { of, raw, score, terms }| RankedEntry {
            id: of.id.clone(),
            title: of.title.clone(),
            raw: Score::of(raw),
            score,
            status: of.status,
            readiness: of.readiness,
            priority: of.priority.clone(),
            decay_state: of.decay_state,
            terms,
            suggested_backend_action: of.suggested_backend_action.clone(),
            scout_id: of.scout_id.clone(),
            blocked_by: graph.blockers(&of.id).into_iter().cloned().collect(),
        });
        let parked = parked.iter().map(|of| ParkedEntry {
            id: of.id.clone(),
            title: of.title.clone(),
            status: of.status,
            readiness: of.readiness,
        });
        let decayed = needs_attention.iter().map(|ScoredRecommendation { of, .. }| DecayedEntry {
            id: of.id.clone(),
            title: of.title.clone(),
            decay_state: of.decay_state,
            decay_reason: of.decay_reason.clone(),
        });
        Ok(Self {
            schema_version: 1,
            generated_at: Time::now_or_override()?,
            ranked: ranked.collect(),
            parked: parked.collect(),
            needs_attention: decayed.collect(),
            advisory,
            totals,
        })
    }
}

fn advise(best: Option<&Recommendation>, situation: &LoopOverview) -> Advisory {
    let action = best.map(|best| match (best.readiness, &best.suggested_backend_action) {
        (Readiness::ForSpec, _) => (AdviceKind::SpecNew, "cadence spec new".to_owned()),
        (_, action) => {
            (AdviceKind::Top, action.as_deref().unwrap_or(Recommendation::USUAL_ACTION).to_owned())
        }
    });
    let in_flight = situation.state.as_ref().filter(|state| state.loop_position != LoopPosition::Idle);
    match (in_flight, action) {
        (Some(state), action) => Advisory {
            kind: AdviceKind::FinishLoop,
            primary: state.next_action.clone(),
            secondary: action.map(|(_, action)| action),
            taught: Some(state.next_command.clone()),
        },
        (None, Some((kind, primary))) => Advisory { kind, primary, secondary: None, taught: None },
        (None, None) => Advisory {
            kind: AdviceKind::Empty,
            primary: "cadence recommendation add".into(),
            secondary: None,
            taught: None,
        },
    }
}

/// JSON keeps the short labels with which the terms of a score were released.
fn spelt_out(label: &str) -> String {
    let (name, value) = label.split_once(' ').unwrap_or((label, ""));
    let words = [("lev", "leverage"), ("conf", "confidence"), ("prio", "priority"), ("ready", "readiness")];
    format!("{} {value}", words.iter().find(|(short, _)| *short == name).map_or(name, |(_, word)| word))
}

/// An entry's suggested action is any text, and may be one of this program's commands.
fn as_taught(action: &str) -> String {
    format!("{}{}", if action.starts_with("cadence ") { "git " } else { "" }, one_line(action))
}

impl Report for RecommendReport {
    fn text(&self, out: &mut Text) {
        for (rank, each) in (1..).zip(&self.ranked) {
            out.line(format!("{rank:>3}. {:>3}  {}  {}", each.score, each.id, one_line(&each.title)));
            out.toned(
                Tone::Faint,
                format!(
                    "          {}",
                    list(each.terms.iter().map(|term| format!(
                        "{} ({:+})",
                        spelt_out(&term.label),
                        term.value.value()
                    )))
                ),
            );
            if !each.blocked_by.is_empty() {
                out.line(format!("          waits for {}", list(&each.blocked_by)));
            }
        }
        let decayed = self.needs_attention.iter().map(|each| {
            format!(
                "{} {} ({})",
                each.id,
                each.title,
                each.decay_reason.as_deref().unwrap_or(each.decay_state.as_str())
            )
        });
        out.section("Needs attention", decayed);
        out.section("Parked", self.parked.iter().map(|each| format!("{} {}", each.id, each.title)));
        let RankingTotals { ranked, parked, needs_attention, excluded, total } = self.totals;
        let gap = if total > excluded { "\n" } else { "" };
        out.line(format!("{gap}{ranked} ranked, {parked} parked, {needs_attention} in need of attention, {excluded} started or closed."));
        let lead =
            if self.advisory.kind == AdviceKind::FinishLoop { "Finish the open slice first" } else { "Next" };
        let command = self.advisory.taught.as_ref().unwrap_or(&self.advisory.primary);
        out.line(format!("{lead}: {}", as_taught(command)));
        if let Some(then) = &self.advisory.secondary {
            out.line(format!("Then: {}", as_taught(then)));
        }
    }
}
