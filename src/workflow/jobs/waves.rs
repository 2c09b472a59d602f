//! Which tasks can be done side by side.

use crate::base::globs;
use crate::base::ids::TaskId;
use crate::model::plan::{Plan, Task};

/// Groups the wanted tasks into waves. Each goes in the earliest wave after the tasks that it depends on, and
/// after earlier tasks whose files overlap its own. The plan's dependencies must have no cycle.
pub fn waves(plan: &Plan, wanted: impl Fn(TaskId) -> bool) -> Vec<Vec<&Task>> {
    let tasks: Vec<_> = plan.tasks.iter().filter(|task| wanted(task.id)).collect();
    let mut placed = Vec::new();
    for task in &tasks {
        place(task, &tasks, &mut placed);
    }
    let mut waves = vec![Vec::new(); placed.iter().map(|(_, wave)| wave + 1).max().unwrap_or(0)];
    placed.sort_by_key(|(task, _)| task.line);
    for (task, wave) in placed {
        waves[wave].push(task);
    }
    waves
}

/// Assigns a task its wave. Its dependencies are placed first, so that a file overlap can never order a task
/// before one that it depends on.
fn place<'p>(task: &'p Task, all: &[&'p Task], placed: &mut Vec<(&'p Task, usize)>) {
    if placed.iter().any(|(known, _)| known.id == task.id) {
        return;
    }
    for dependency in all.iter().filter(|other| task.depends.contains(&other.id)) {
        place(dependency, all, placed);
    }
    let overlaps = |other: &Task| task.files.iter().any(|a| other.files.iter().any(|b| globs::overlap(a, b)));
    let before = placed.iter().filter(|(other, _)| task.depends.contains(&other.id) || overlaps(other));
    placed.push((task, before.map(|(_, wave)| wave + 1).max().unwrap_or(0)));
}
