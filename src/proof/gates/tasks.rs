//! Gates on the tasks.

use super::{Facts, coverage, suite};
use crate::model::ruling::{GateVerdict, Problem, Ruling};
use crate::proof::runners::TestOutcome;

pub fn all_recorded(facts: &Facts, _: &[Ruling]) -> GateVerdict {
    let open = facts.plan.tasks.iter().filter(|task| !facts.progress.status(task.id).is_outcome());
    GateVerdict::unless(open.map(|task| {
        let remedy = format!("finish it and run `git cadence done {}`", task.id);
        Problem::new(format!("{} has no outcome", task.id), remedy)
            .at(&facts.slice.plan_path(), Some(task.line))
    }))
}

pub fn verify_required(facts: &Facts, _: &[Ruling]) -> GateVerdict {
    let path = facts.slice.plan_path();
    let unverified = facts
        .plan
        .tasks
        .iter()
        .filter(|task| facts.progress.status(task.id).is_done() && task.verify.is_empty());
    GateVerdict::unless(unverified.map(|task| {
        let message =
            format!("{} is done, and does not say how it is verified ({path}:{})", task.id, task.line);
        Problem::new(message, "add a `- verify:` line to it, then run `git cadence draft approve`")
            .at(&path, Some(task.line))
    }))
}

/// What keeps the criteria at hand from being met, while other tasks' tests may still fail.
pub fn unmet(facts: &Facts) -> Vec<Problem> {
    let mut problems = suite::of_criteria(facts);
    for (criterion, links) in facts.claimed().filter(|(criterion, _)| criterion.check.is_none()) {
        let unlinked = coverage::problems(facts, criterion.id, links);
        let has_its_own_result = links.failed().next().is_some()
            || links.counting().any(|linked| linked.outcome == TestOutcome::Passed);
        let failed = facts.suite().filter(|run| run.failed() && unlinked.is_empty() && !has_its_own_result);
        problems.extend(failed.map(|run| Problem { criterion: Some(criterion.id), ..suite::failure(run) }));
        problems.extend(unlinked);
    }
    problems
}
