//! Which tasks can be done side by side.

use crate::base::globs;
use crate::base::ids::TaskId;
use crate::model::plan::{Plan, Task};

/// The wanted tasks, each in the earliest wave after those that it depends on, and after earlier
/// ones whose files overlap its own. The plan's dependencies must have no cycle.
pub fn waves(plan: &Plan, wanted: impl Fn(TaskId) -> bool) -> Vec<Vec<&Task>> {
    let tasks: Vec<_> = plan.tasks.iter().filter(|task| wanted(task.id)).collect();
    let mut placed = Vec::new();
    tasks.iter().for_each(|task| place(task, &tasks, &mut placed));
    let mut waves = vec![Vec::new(); placed.iter().map(|(_, wave)| wave + 1).max().unwrap_or(0)];
    placed.sort_by_key(|(task, _)| task.line);
    placed.into_iter().for_each(|(task, wave)| waves[wave].push(task));
    waves
}

/// Dependencies are placed first, so that an overlap can never point against one.
fn place<'p>(task: &'p Task, all: &[&'p Task], placed: &mut Vec<(&'p Task, usize)>) {
    if placed.iter().any(|(known, _)| known.id == task.id) {
        return;
    }
    all.iter().filter(|first| task.depends.contains(&first.id)).for_each(|first| place(first, all, placed));
    let overlaps = |other: &Task| task.files.iter().any(|a| other.files.iter().any(|b| globs::overlap(a, b)));
    let before = placed.iter().filter(|(other, _)| task.depends.contains(&other.id) || overlaps(other));
    placed.push((task, before.map(|(_, wave)| wave + 1).max().unwrap_or(0)));
}
