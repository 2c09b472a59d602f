//! Gates on the tasks.

use super::{Facts, Judged, NotGathered, coverage, suite};
use crate::model::ruling::{GateVerdict, Problem, Ruling};
use crate::proof::runners::TestOutcome;

pub fn all_recorded(facts: &Facts, _: &[Ruling]) -> Judged {
    let (progress, path) = (&facts.tasks.get()?.progress, facts.slice()?.plan_path());
    let open = facts.plan()?.tasks.iter().filter(|task| !progress.status(task.id).is_outcome());
    Ok(GateVerdict::unless(open.map(|task| {
        let remedy = format!("finish it and run `git cadence done {}`", task.id);
        Problem::new(format!("{} has no outcome", task.id), remedy).at(&path, Some(task.line))
    })))
}

pub fn verify_required(facts: &Facts, _: &[Ruling]) -> Judged {
    let (progress, path) = (&facts.tasks.get()?.progress, facts.slice()?.plan_path());
    let done = facts.plan()?.tasks.iter().filter(|task| progress.status(task.id).is_done());
    Ok(GateVerdict::unless(done.filter(|task| task.verify.is_empty()).map(|task| {
        let message =
            format!("{} is done, and does not say how it is verified ({path}:{})", task.id, task.line);
        Problem::new(message, "add a `- verify:` line to it, then run `git cadence draft approve`")
            .at(&path, Some(task.line))
    })))
}

/// Says what keeps the judged criteria from being met, at a time when other tasks' tests may still fail.
pub fn unmet(facts: &Facts) -> Result<Vec<Problem>, NotGathered> {
    let suite = facts.runs.get()?.suite;
    let mut problems = suite::of_criteria(facts)?;
    for (criterion, links) in facts.claimed()?.into_iter().filter(|(criterion, _)| criterion.check.is_none())
    {
        let unlinked = coverage::problems(facts, criterion.id, links);
        let has_its_own_result = links.failed().next().is_some()
            || links.counting().any(|linked| linked.outcome == TestOutcome::Passed);
        // With no result for its own tests, a criterion can only go by the whole suite.
        if let Some(run) = suite.filter(|run| run.failed())
            && unlinked.is_empty()
            && !has_its_own_result
        {
            problems.push(Problem { criterion: Some(criterion.id), ..suite::failure(run) });
        }
        problems.extend(unlinked);
    }
    Ok(problems)
}
