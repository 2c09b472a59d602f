//! `findings value`: what each reviewer found across all slices, what became of that, and what it cost.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::base::report::{Report, Text, count};
use crate::base::time::Time;
use crate::model::record::{Proof, Renumberings};
use crate::model::review::{ReviewKind, ReviewRounds, ReviewTallies, ReviewerTally};
use crate::model::state::{Loop, LoopStep};
use crate::workflow::{Context, reviews};

#[derive(clap::Args, Debug)]
pub struct Args {
    /// One review alone
    #[arg(long)]
    gate: Option<ReviewKind>,
    /// Only the rounds from this date or time on
    #[arg(long, value_name = "WHEN")]
    since: Option<Time>,
}

/// The report of `findings value` has a row for each reviewer at each gate.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReviewValueReport {
    reviewers: Vec<ReviewerValue>,
    /// The number of slices that are left out, because an imported record has no rounds.
    imported_slices: usize,
}

#[derive(Serialize)]
struct ReviewerValue {
    gate: ReviewKind,
    provider: String,
    model: Option<String>,
    #[serde(flatten)]
    tally: ReviewerTally,
}

/// The rounds of each slice. A name can be used again, so the time of a slice's first step is a part of its key.
#[derive(Default)]
struct RoundsBySlice(BTreeMap<(Slice, Option<Time>), ReviewRounds>);

impl RoundsBySlice {
    /// Every attempt's record repeats the steps before it, so a round that is known already is passed over.
    fn add(&mut self, slice: Slice, steps: &[LoopStep]) {
        let known = &mut self.0.entry((slice, steps.first().map(|step| step.at))).or_default().0;
        for round in ReviewRounds::among(steps).0 {
            if !known.contains(&round) {
                known.push(round);
            }
        }
        known.sort_by_key(|(at, _)| *at);
    }
}

pub fn run(cx: &Context, args: Args) -> Result<ReviewValueReport> {
    let project = cx.project()?;
    cx.mention_set_aside(&project)?;
    if let Some(notice) = project.store().unfetched_hint()? {
        cx.console.warn(&notice);
    }
    let (mut rounds, mut imported, mut read) = (RoundsBySlice::default(), BTreeSet::new(), BTreeSet::new());
    let renumberings = Renumberings::read(&project)?;
    for view in project.store().views()? {
        for (slice, record) in view.all_records()?.into_iter().filter(|(_, record)| read.insert(record.id)) {
            match Proof::of(&record) {
                Ok(Some(proof)) => rounds.add(renumberings.current_name(&slice, &record)?, &proof.steps),
                Ok(None) => drop(imported.insert(slice)),
                Err(error) => cx.console.warn(&format!("a record of {slice} is left out: {}", error.chain())),
            }
        }
    }
    let state = Loop::read(&project)?.state;
    for slice in state.slices().chain(state.specs.iter().map(|spec| &spec.slice)) {
        rounds.add(slice.clone(), state.steps_of(slice));
    }

    let (waivers, mut tallies) = (reviews::waivers_in_force(&project)?, ReviewTallies::default());
    for rounds in rounds.0.values() {
        tallies.add(rounds, args.since, &|id| waivers.contains_key(id));
    }
    let wanted = tallies.0.into_iter().filter(|((gate, ..), _)| args.gate.is_none_or(|only| only == *gate));
    Ok(ReviewValueReport {
        reviewers: wanted
            .map(|((gate, provider, model), tally)| ReviewerValue { gate, provider, model, tally })
            .collect(),
        imported_slices: imported.len(),
    })
}

impl ReviewerValue {
    fn cells(&self) -> Vec<String> {
        let (tally, provider) = (&self.tally, &self.provider);
        let reviewer = self.model.as_ref().map_or(provider.clone(), |model| format!("{provider} ({model})"));
        let counts = [tally.rounds, tally.findings, tally.fixed, tally.withdrawn, tally.waived, tally.left];
        let tokens = [tally.input_tokens, tally.output_tokens].map(|sum| match sum {
            None => "unknown".to_owned(),
            Some(sum) if tally.rounds_of_unknown_cost > 0 => format!("{sum} or more"),
            Some(sum) => sum.to_string(),
        });
        [self.gate.to_string(), reviewer]
            .into_iter()
            .chain(counts.map(|it| it.to_string()))
            .chain(tokens)
            .collect()
    }
}

impl Report for ReviewValueReport {
    fn text(&self, out: &mut Text) {
        if self.reviewers.is_empty() {
            out.line("No review was found.");
        } else {
            out.table(
                &[
                    "gate",
                    "reviewer",
                    "rounds",
                    "findings",
                    "fixed",
                    "withdrawn",
                    "waived",
                    "left",
                    "tokens in",
                    "tokens out",
                ],
                self.reviewers.iter().map(ReviewerValue::cells).collect(),
            );
        }
        if self.imported_slices > 0 {
            out.line(format!(
                "Left out, with no rounds on record: {}.",
                count(self.imported_slices, "imported slice")
            ));
        }
    }
}
