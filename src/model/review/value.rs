//! What became of each reviewer's findings, and what its rounds cost.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{FindingId, ReviewConclusion, ReviewKind, ReviewRound, ReviewRounds, TaskVerdict};
use crate::base::time::Time;
use crate::model::policy::Provider;

/// The sums for one reviewer at one gate.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReviewerTally {
    pub rounds: usize,
    /// The rounds that gave no usable answer. They cost all the same.
    pub failed_rounds: usize,
    pub findings: usize,
    /// The findings that were gone from a later round, after the work had changed.
    pub fixed: usize,
    /// The findings that were gone from a later round, although nothing had changed.
    pub withdrawn: usize,
    pub waived: usize,
    pub left: usize,
    /// The sum over the rounds that reported one, which is absent if none did.
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    /// The rounds in which a model was asked, and whose cost nobody recorded.
    pub rounds_of_unknown_cost: usize,
}

/// The tallies of many slices, by gate, provider and model.
#[derive(Default)]
pub struct ReviewTallies(pub BTreeMap<(ReviewKind, String, Option<String>), ReviewerTally>);

impl ReviewTallies {
    /// Adds one slice's rounds from `since` on. A finding counts once, for the reviewer that raised it first.
    pub fn add(
        &mut self,
        rounds: &ReviewRounds,
        since: Option<Time>,
        is_waived: &dyn Fn(&FindingId) -> bool,
    ) {
        let mut seen = BTreeSet::new();
        for (index, (at, round)) in rounds.0.iter().enumerate() {
            let mut raised = objections(round);
            raised.retain(|id| seen.insert((round.kind, round.task, id.clone())));
            if Some(*at) < since || round.conclusion == ReviewConclusion::NothingChanged {
                continue;
            }
            let tally =
                self.0.entry((round.kind, round.provider.to_string(), round.model.clone())).or_default();
            tally.add_cost(round);
            let later = rounds.0[index + 1..].iter().map(|(_, later)| later);
            let later =
                Vec::from_iter(later.filter(|later| (later.kind, later.task) == (round.kind, round.task)));
            for id in raised {
                tally.findings += 1;
                match clearing(&id, round, &later) {
                    Some((last, clear)) if last.subject != clear.subject => tally.fixed += 1,
                    _ if is_waived(&id) => tally.waived += 1,
                    Some(_) => tally.withdrawn += 1,
                    None => tally.left += 1,
                }
            }
        }
    }
}

impl ReviewerTally {
    fn add_cost(&mut self, round: &ReviewRound) {
        self.rounds += 1;
        self.failed_rounds += usize::from(round.answer().is_none());
        let is_free = round.provider == Provider::Mock;
        for (sum, used) in
            [(&mut self.input_tokens, round.input_tokens), (&mut self.output_tokens, round.output_tokens)]
        {
            *sum = sum.iter().copied().chain(used).chain(is_free.then_some(0)).reduce(u64::saturating_add);
        }
        if !is_free && (round.input_tokens.is_none() || round.output_tokens.is_none()) {
            self.rounds_of_unknown_cost += 1;
        }
    }
}

/// Returns what a round holds against the work. A criterion that deep-verify fails, and a task that does not simply
/// pass, count as findings under their own ids.
fn objections(round: &ReviewRound) -> Vec<FindingId> {
    let Some(answer) = round.answer() else { return Vec::new() };
    let mut ids = Vec::from_iter(answer.findings.iter().map(|finding| finding.id.clone()));
    ids.extend(
        answer.criteria.iter().filter(|(_, review)| !review.pass).map(|(id, _)| FindingId(id.clone())),
    );
    if let (Some(task), Some((TaskVerdict::Concerns | TaskVerdict::Refuse, _))) = (round.task, &answer.task) {
        ids.push(FindingId(task.to_string()));
    }
    ids
}

/// Returns the last round that had a finding and the round that cleared it, if one did. A round that did not see the
/// whole change clears nothing, and the mock cannot clear what a model found.
fn clearing<'r>(
    id: &FindingId,
    first: &'r ReviewRound,
    later: &[&'r ReviewRound],
) -> Option<(&'r ReviewRound, &'r ReviewRound)> {
    let (mut last, mut clear) = (first, None);
    for &round in later {
        let is_mock_after_mock = last.provider == Provider::Mock && round.provider == Provider::Mock;
        if objections(round).contains(id) {
            (last, clear) = (round, None);
        } else if round.counts_as_review() || is_mock_after_mock && round.answer().is_some() {
            clear = clear.or(Some(round));
        }
    }
    clear.map(|clear| (last, clear))
}
