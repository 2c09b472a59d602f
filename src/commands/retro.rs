//! `retro`: the friction that keeps coming back, and the recommendations that it speaks for.

use serde::Serialize;

use crate::backlog::ledger::{EntryId, EvidenceEntry, EvidenceKind, Recommendation};
use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::report::{Report, Text, count, short_list};
use crate::model::project::Project;
use crate::model::record::retro;
use crate::model::record::retro::{Friction, FrictionKind, Rollup};
use crate::workflow::Context;
use crate::workflow::backlog::recommendations;

#[derive(Serialize)]
#[serde(transparent)]
pub struct RetroReport(Option<Rollup>);

fn read(cx: &Context, project: &Project) -> Result<Option<Rollup>> {
    cx.mention_unimported(project)?;
    retro::rollup(project.store().view()?, |why| cx.console.warn(&why))
}

pub fn run(cx: &Context) -> Result<RetroReport> {
    read(cx, &cx.project()?).map(RetroReport)
}

fn seen_in(friction: &Friction) -> String {
    format!(
        "{} in {}: {}",
        friction.key,
        count(friction.count, "phase"),
        short_list(&Vec::from_iter(&friction.phase_ids))
    )
}

impl Report for RetroReport {
    fn text(&self, out: &mut Text) {
        let Some(rollup) = &self.0 else { return out.line("No retro artifacts found.") };
        out.line(format!(
            "Scanned {}, {} with friction.",
            count(rollup.total_phases, "record"),
            rollup.phases_with_friction
        ));
        for (bucket, tallies) in &rollup.buckets {
            let name = match bucket {
                FrictionKind::Bypasses => "Bypasses",
                FrictionKind::RoughTasks => "Rough tasks",
                FrictionKind::Findings => "Findings",
            };
            out.section(&format!("{name} that recur"), tallies.recurring.iter().map(seen_in));
            out.section(&format!("{name} seen once"), tallies.one_off.iter().map(seen_in));
        }
    }
}

choice! { FeedbackOutcome { Wrote = "wrote", Known = "skipped-already-recorded", NoMatch = "no-match" } }

#[derive(Serialize)]
#[serde(transparent)]
pub struct Feedback(Vec<Match>);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Match {
    friction_key: String,
    friction_bucket: FrictionKind,
    outcome: FeedbackOutcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    recommendation_id: Option<EntryId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence_id: Option<EntryId>,
}

pub fn feedback(cx: &Context) -> Result<Feedback> {
    let project = cx.project()?;
    let buckets = read(cx, &project)?.into_iter().flat_map(|rollup| rollup.buckets);
    let recurring: Vec<_> = buckets
        .flat_map(|(bucket, tallies)| tallies.recurring.into_iter().map(move |each| (bucket, each)))
        .collect();
    if recurring.is_empty() {
        return Ok(Feedback(Vec::new()));
    }
    cx.revising_in(&project, "retro feedback", |revision| {
        let (mut all, known, mut matches) =
            (revision.all::<Recommendation>()?, revision.all::<EvidenceEntry>()?, Vec::new());
        for (bucket, friction) in &recurring {
            let (marker, before) =
                (format!("{}{bucket}:{}]", EvidenceEntry::FRICTION, friction.key), matches.len());
            let found = |outcome, recommendation_id, evidence_id| Match {
                friction_key: friction.key.clone(),
                friction_bucket: *bucket,
                outcome,
                recommendation_id,
                evidence_id,
            };
            for each in all.iter_mut().filter(|each| each.is_live() && concerns(each, &friction.key)) {
                if known
                    .iter()
                    .any(|row| row.recommendation_id == each.id && row.summary.starts_with(&marker))
                {
                    matches.push(found(FeedbackOutcome::Known, Some(each.id.clone()), None));
                    continue;
                }
                let row = recommendations::attach(
                    revision,
                    each,
                    EvidenceKind::Note,
                    &format!("{marker} {}", seen_in(friction)),
                    None,
                )?;
                // Nobody has looked at it, so it gets no younger.
                revision.put_untouched(each)?;
                matches.push(found(FeedbackOutcome::Wrote, Some(each.id.clone()), Some(row.id)));
            }
            if matches.len() == before {
                matches.push(found(FeedbackOutcome::NoMatch, None, None));
            }
        }
        revision.subject = "retro feedback".into();
        Ok(Feedback(matches))
    })
}

/// Whether one of its areas or paths has every word of the key.
fn concerns(recommendation: &Recommendation, key: &str) -> bool {
    let wanted = words(key);
    let places = recommendation.affected_areas.iter().chain(&recommendation.affected_files);
    !wanted.is_empty()
        && places.map(|place| words(place)).any(|has| wanted.iter().all(|word| has.contains(word)))
}

/// `codeReview`, `code-review` and `CODE_REVIEW` have the same.
fn words(text: &str) -> Vec<String> {
    let chars: Vec<_> = text.chars().collect();
    let humps = chars.chunk_by(|a, b| !(b.is_uppercase() && (a.is_lowercase() || a.is_numeric())));
    let words = humps.flat_map(|hump| hump.split(|c| !c.is_alphanumeric())).filter(|word| !word.is_empty());
    words.map(|word| String::from_iter(word).to_lowercase()).collect()
}

impl Report for Feedback {
    fn text(&self, out: &mut Text) {
        for each in &self.0 {
            let what = format!("[{}] {:?}", each.friction_bucket, each.friction_key);
            out.line(match (&each.recommendation_id, &each.evidence_id) {
                (Some(id), Some(evidence)) => {
                    format!("wrote evidence: {what} -> recommendation {id} (evidence {evidence})")
                }
                (Some(id), None) => format!("already recorded: {what} -> recommendation {id}"),
                (None, _) => format!("no matching recommendation: {what}"),
            });
        }
        if self.0.is_empty() {
            out.line("No recurring friction found.");
        }
    }
}
