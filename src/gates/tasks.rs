//! Gates on the tasks.

use super::{Facts, Problem, Ruling, Verdict};

pub fn all_recorded(facts: &Facts, _: &[Ruling]) -> Verdict {
    let open = facts.plan.tasks.iter().filter(|task| !facts.progress.status(task.id).is_outcome());
    Verdict::unless(open.map(|task| {
        let remedy = format!("finish it and run `git cadence done {}`", task.id);
        Problem::new(format!("{} has no outcome", task.id), remedy)
            .at(&facts.slice.plan_path(), Some(task.line))
    }))
}

pub fn verify_required(facts: &Facts, _: &[Ruling]) -> Verdict {
    let path = facts.slice.plan_path();
    let unverified = facts
        .plan
        .tasks
        .iter()
        .filter(|task| facts.progress.status(task.id).is_done() && task.verify.is_empty());
    Verdict::unless(unverified.map(|task| {
        let message =
            format!("{} is done, and does not say how it is verified ({path}:{})", task.id, task.line);
        Problem::new(message, "add a `- verify:` line to it, then run `git cadence draft approve`")
            .at(&path, Some(task.line))
    }))
}
