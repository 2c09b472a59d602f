//! Finds the pass of a sealed gate that runs before the settle, among the steps of the slice. The seal
//! may have been set since that step, or lifted for it.

use crate::base::ids::TaskId;
use crate::model::policy::Gate;
use crate::model::review::{ReviewKind, ReviewRounds};
use crate::model::ruling::{GateStatus, GateVerdict, Problem};
use crate::model::state::OpenSlice;

pub fn approval(open: &OpenSlice) -> GateVerdict {
    let mut rulings = open.approval().into_iter().flat_map(|(step, _)| step.gates());
    if rulings.any(|ruling| ruling.gate == Gate::Approve && ruling.status == GateStatus::Passed) {
        return GateVerdict::Pass;
    }
    GateVerdict::unless([Problem::new(
        "nobody confirmed the plan",
        "run `git cadence draft approve` at a terminal",
    )])
}

pub fn plan_review(open: &OpenSlice) -> GateVerdict {
    let lapse = review_lapse(&open.rounds(), ReviewKind::Plan, None);
    GateVerdict::unless(lapse.map(|why| Problem::new(why, "run `git cadence draft approve` again")))
}

pub fn task_reviews(open: &OpenSlice) -> GateVerdict {
    let (rounds, mut problems) = (open.rounds(), Vec::new());
    for (task, entry) in open.progress().0 {
        if entry.status.is_done()
            && let Some(why) = review_lapse(&rounds, ReviewKind::Task, Some(task))
        {
            problems.push(Problem::new(
                format!("{why} at {task}"),
                format!("run `git cadence done {task}` again"),
            ));
        }
    }
    GateVerdict::unless(problems)
}

pub fn spec_review(open: &OpenSlice) -> GateVerdict {
    optional_review(open, ReviewKind::Spec)
}

pub fn ui_spec_review(open: &OpenSlice) -> GateVerdict {
    optional_review(open, ReviewKind::UiSpec)
}

/// A slice need not have a spec, so only one that had a review of it can fall short.
fn optional_review(open: &OpenSlice, kind: ReviewKind) -> GateVerdict {
    let rounds = open.rounds();
    if !rounds.0.iter().any(|(_, round)| round.kind == kind) {
        return GateVerdict::Skipped("the slice has no such spec".into());
    }
    let lapse = review_lapse(&rounds, kind, None);
    GateVerdict::unless(lapse.map(|why| Problem::new(why, "run `git cadence spec approve` again")))
}

/// Says why the last round of a review is no pass by a model, if it is none.
fn review_lapse(rounds: &ReviewRounds, kind: ReviewKind, task: Option<TaskId>) -> Option<&'static str> {
    match rounds.0.iter().rfind(|(_, round)| round.kind == kind && round.task == task) {
        Some((_, round)) if round.counts_as_review() && round.is_objection() => {
            Some("its last review refused the slice")
        }
        Some((_, round)) if round.counts_as_review() => None,
        _ => Some("no model reviewed the slice"),
    }
}
