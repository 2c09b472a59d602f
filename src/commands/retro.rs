//! `retro` and `retro feedback`: recurring friction in the records, and the recommendations that it supports.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::backlog::ledger::{EntryId, EvidenceEntry, EvidenceKind, Recommendation};
use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::report::{Report, Text, count, short_list};
use crate::model::project::Project;
use crate::model::record::retro;
use crate::model::record::retro::{Friction, FrictionKind, FrictionTallies, RetroRollup};
use crate::workflow::Context;
use crate::workflow::backlog::recommendations;

/// The report of `retro` sums up the friction in the records, and is null if there are none.
#[derive(Serialize)]
#[serde(transparent)]
pub struct RetroReport(Option<RetroRollup>);

fn read(cx: &Context, project: &Project) -> Result<Option<RetroRollup>> {
    cx.mention_unimported(project)?;
    retro::rollup(project, |why| cx.console.warn(&why))
}

pub fn run(cx: &Context) -> Result<RetroReport> {
    read(cx, &cx.project()?).map(RetroReport)
}

fn describe_friction(friction: &Friction) -> String {
    format!(
        "{} in {}: {}",
        friction.key,
        count(friction.count, "phase"),
        short_list(&Vec::from_iter(&friction.phase_ids))
    )
}

impl Report for RetroReport {
    fn text(&self, out: &mut Text) {
        let Some(rollup) = &self.0 else { return out.line("No settled slice has anything to look back on.") };
        out.line(format!(
            "Of {} with a retrospective, {} had friction.",
            count(rollup.total_phases, "record"),
            rollup.phases_with_friction
        ));
        for (bucket, tallies) in &rollup.buckets {
            let name = match bucket {
                FrictionKind::Bypasses => "Bypasses",
                FrictionKind::RoughTasks => "Task statuses other than DONE",
                FrictionKind::Findings => "Findings",
            };
            let (recurring, one_off): (Vec<_>, Vec<_>) =
                by_plain_name(*bucket, tallies).into_iter().partition(|each| each.count > 1);
            out.section(&format!("{name} that recur"), recurring.iter().map(describe_friction));
            out.section(&format!("{name} seen once"), one_off.iter().map(describe_friction));
        }
    }
}

/// JSON keeps the keys of CADENCE 1.65, which has one for each criterion of a gate. A reader wants the gate's total.
fn by_plain_name(bucket: FrictionKind, tallies: &FrictionTallies) -> Vec<Friction> {
    let mut phases = BTreeMap::<_, BTreeSet<_>>::new();
    for each in tallies.recurring.iter().chain(&tallies.one_off) {
        let name = match bucket {
            FrictionKind::Findings => words(&each.key).join("-"),
            _ => each.key.split(':').next().unwrap_or_default().to_owned(),
        };
        phases.entry(name).or_default().extend(each.phase_ids.iter().cloned());
    }
    let merged =
        phases.into_iter().map(|(key, phase_ids)| Friction { key, count: phase_ids.len(), phase_ids });
    let mut all = Vec::from_iter(merged);
    all.sort_by_key(|each| std::cmp::Reverse(each.count));
    all
}

choice! {
    /// A feedback outcome says whether evidence was added for a recurring friction.
    FeedbackOutcome { Wrote = "wrote", Known = "skipped-already-recorded", NoMatch = "no-match" }
}

/// The report of `retro feedback` pairs each recurring friction with the recommendations that it concerns.
#[derive(Serialize)]
#[serde(transparent)]
pub struct FeedbackReport(Vec<FrictionMatch>);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FrictionMatch {
    friction_key: String,
    friction_bucket: FrictionKind,
    outcome: FeedbackOutcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    recommendation_id: Option<EntryId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence_id: Option<EntryId>,
}

pub fn feedback(cx: &Context) -> Result<FeedbackReport> {
    let project = cx.project()?;
    let buckets = read(cx, &project)?.into_iter().flat_map(|rollup| rollup.buckets);
    let recurring: Vec<_> = buckets
        .flat_map(|(bucket, tallies)| tallies.recurring.into_iter().map(move |each| (bucket, each)))
        .collect();
    if recurring.is_empty() {
        return Ok(FeedbackReport(Vec::new()));
    }
    cx.revising_in(&project, "retro feedback", |revision| {
        let (mut all, known, mut matches) =
            (revision.all::<Recommendation>()?, revision.all::<EvidenceEntry>()?, Vec::new());
        for (bucket, friction) in &recurring {
            let (marker, before) =
                (format!("{}{bucket}:{}]", EvidenceEntry::FRICTION, friction.key), matches.len());
            let found = |outcome, recommendation_id, evidence_id| FrictionMatch {
                friction_key: friction.key.clone(),
                friction_bucket: *bucket,
                outcome,
                recommendation_id,
                evidence_id,
            };
            for each in all.iter_mut().filter(|each| each.is_live() && concerns(each, &friction.key)) {
                if known.iter().any(|evidence| {
                    evidence.recommendation_id == each.id && evidence.summary.starts_with(&marker)
                }) {
                    matches.push(found(FeedbackOutcome::Known, Some(each.id.clone()), None));
                    continue;
                }
                let evidence = recommendations::attach(
                    revision,
                    each,
                    EvidenceKind::Note,
                    &format!("{marker} {}", describe_friction(friction)),
                    None,
                )?;
                // Nobody has reviewed the recommendation, so its update time must not change.
                revision.put_keeping_time(each)?;
                matches.push(found(FeedbackOutcome::Wrote, Some(each.id.clone()), Some(evidence.id)));
            }
            if matches.len() == before {
                matches.push(found(FeedbackOutcome::NoMatch, None, None));
            }
        }
        revision.subject = "retro feedback".into();
        Ok(FeedbackReport(matches))
    })
}

/// Returns whether one of the recommendation's areas or paths contains every word of `key`.
fn concerns(recommendation: &Recommendation, key: &str) -> bool {
    let wanted = words(key);
    let places = recommendation.affected_areas.iter().chain(&recommendation.affected_files);
    !wanted.is_empty()
        && places.map(|place| words(place)).any(|has| wanted.iter().all(|word| has.contains(word)))
}

/// Splits a name into lower-case words, so that `codeReview`, `code-review` and `CODE_REVIEW` give the same.
fn words(text: &str) -> Vec<String> {
    let chars: Vec<_> = text.chars().collect();
    let segments = chars.chunk_by(|a, b| !(b.is_uppercase() && (a.is_lowercase() || a.is_numeric())));
    let words =
        segments.flat_map(|hump| hump.split(|c| !c.is_alphanumeric())).filter(|word| !word.is_empty());
    words.map(|word| String::from_iter(word).to_lowercase()).collect()
}

impl Report for FeedbackReport {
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
