//! What can be done next, for `status`, `progress` and `next` alike.

use serde::Serialize;

use crate::ids::{AcId, TaskId};
use crate::plan::{self, Reading, Task};
use crate::policy::choice;
use crate::report::{count, list};
use crate::state::{Active, Loop, Position, TaskStatus};

choice! {
    Kind { DraftNew = "draft-new", ApproveDraft = "approve-draft", RecordTask = "record-task", Settle = "settle" }
}

#[derive(Clone, Serialize)]
pub struct Suggestion {
    /// It starts with `cadence`, and works with `git` before it too.
    pub command: String,
    pub reason: String,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Move {
    position: Kind,
    #[serde(flatten)]
    pub suggestion: Suggestion,
    pub remaining_tasks: Vec<TaskId>,
    /// The criteria that are not passing. Only a settle makes one pass.
    pub blocked_on: Vec<AcId>,
}

/// One to three moves, best first.
pub struct Moves {
    pub best: Move,
    pub others: Vec<Move>,
}

impl Moves {
    pub fn of(here: &Loop) -> Self {
        Self::given(
            here.active
                .as_ref()
                .map(|active| (active, plan::read(&active.text)))
                .as_ref()
                .map(|(a, r)| (*a, r)),
        )
    }

    pub fn given(active: Option<(&Active, &Reading)>) -> Self {
        let Some((active, reading)) = active else {
            let suggestion = Suggestion {
                command: "cadence draft new --title \"...\"".into(),
                reason: "No slice is active.".into(),
            };
            let best = Move {
                position: Kind::DraftNew,
                suggestion,
                remaining_tasks: Vec::new(),
                blocked_on: Vec::new(),
            };
            return Self { best, others: Vec::new() };
        };
        let (plan, progress) = (&reading.plan, active.open.progress());
        let remaining: Vec<&Task> =
            plan.tasks.iter().filter(|task| !progress.status(task.id).is_done()).collect();
        let make = |position, command: String, reason: String| Move {
            position,
            suggestion: Suggestion { command: format!("cadence {command}"), reason },
            remaining_tasks: remaining
                .iter()
                .map(|task| task.id)
                .filter(|_| position != Kind::Settle)
                .collect(),
            blocked_on: plan.criteria.iter().map(|criterion| criterion.id).collect(),
        };
        let approve = |reason: String| {
            make(Kind::ApproveDraft, format!("draft approve {}", active.open.slice.args()), reason)
        };
        let record = |task: &Task| {
            let state = match progress.status(task.id) {
                TaskStatus::Pending => "has no outcome yet".to_owned(),
                status => format!("is {status}"),
            };
            make(
                Kind::RecordTask,
                format!("build task {} --status=DONE", task.id),
                format!("{} {state}. Record it once the work is done.", task.id),
            )
        };

        let errors = reading.errors().count();
        let (mut open, stalled): (Vec<&Task>, Vec<&Task>) =
            remaining.iter().partition(|task| !progress.status(task.id).is_outcome());
        open.sort_by_key(|task| !task.depends.iter().all(|first| progress.status(*first).is_done()));
        let best = if errors > 0 {
            approve(format!(
                "The plan has {} to mend first; `git cadence draft check` lists them.",
                count(errors, "error")
            ))
        } else if active.open.position() == Position::Draft {
            approve("The plan is ready to approve.".into())
        } else if active.unapproved_changes().is_some() {
            approve("The plan changed after it was approved.".into())
        } else if let Some((first, rest)) = open.split_first() {
            return Self {
                best: record(first),
                others: rest.iter().chain(&stalled).take(2).map(|task| record(task)).collect(),
            };
        } else {
            let reason = match &stalled[..] {
                [] => {
                    "Every task is done. Settling runs the gates, which decide whether the criteria are met."
                        .to_owned()
                }
                _ => format!(
                    "Every task has an outcome, but settling will refuse until these are done: {}.",
                    list(stalled.iter().map(|task| task.id))
                ),
            };
            let best = make(Kind::Settle, "settle run --auto".into(), reason);
            return Self { best, others: stalled.iter().take(2).map(|task| record(task)).collect() };
        };
        Self { best, others: Vec::new() }
    }

    pub fn first(self) -> Suggestion {
        self.best.suggestion
    }
}
