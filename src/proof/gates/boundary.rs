//! A slice should change only the files that its tasks declare.

use super::Facts;
use crate::base::error::Result;
use crate::base::globs::Globs;
use crate::model::plan::Plan;
use crate::model::policy::BoundaryMode;
use crate::model::ruling::{GateVerdict, Problem, Ruling};

pub fn declared_files(plan: &Plan) -> Result<Globs> {
    Globs::new(plan.tasks.iter().flat_map(|task| &task.files))
}

pub fn within_boundary(plan: &Plan, mode: BoundaryMode, undeclared: &[String]) -> GateVerdict {
    const NAMED: usize = 20;
    if plan.tasks.iter().all(|task| task.files.is_empty()) {
        return GateVerdict::Unchecked("no task declares any file".into());
    }
    let remedy = "undo the change, or add the file to a task's `files` and run `git cadence draft approve`";
    let named = undeclared
        .iter()
        .take(NAMED)
        .map(|file| Problem::new(format!("{file} changed, and no task declares it"), remedy).at(file, None));
    let rest = undeclared.len().checked_sub(NAMED).filter(|rest| *rest > 0);
    let rest = rest.map(|rest| {
        Problem::new(
            format!("{rest} more undeclared files changed"),
            "if they are build output, add them to .gitignore",
        )
    });
    let verdict = GateVerdict::unless(named.chain(rest));
    if mode == BoundaryMode::Block { verdict } else { verdict.only_warning() }
}

pub fn judge(facts: &Facts, _: &[Ruling]) -> GateVerdict {
    within_boundary(facts.plan, facts.policy.boundary, &facts.undeclared)
}
