//! What can be done next, for `status`, `progress` and `next` alike.

use schemars::JsonSchema;
use serde::Serialize;

use crate::backlog::ledger::EntryId;
use crate::backlog::ledger::digest::{BacklogDigest, DigestItem};
use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::ids::{AcId, TaskId};
use crate::base::report::{abridged, count, list};
use crate::model::flow::FlowPosition;
use crate::model::plan::{self, Criterion, ParsedPlan, Task};
use crate::model::project::Project;
use crate::model::state::{ActiveSlice, Loop, LoopPosition, OpenSlice, TaskStatus};
use crate::proof::work::Snapshot;
use crate::workflow::jobs::{JobFolder, JobState};
use crate::workflow::source_spec;

choice! {
    /// The kind of action that a next step is.
    NextStepKind {
        ContinueMilestone = "continue-milestone",
        Promote = "promote-recommendation",
        DraftNew = "draft-new",
        ApproveSpec = "approve-spec",
        ApproveDraft = "approve-draft",
        RecordTask = "record-task",
        Settle = "settle",
        Answer = "answer",
        Step = "step",
        Decide = "decide-step",
        FollowJob = "follow-job",
    }
}

/// A command to run next, and the reason for it.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Suggestion {
    /// The command as it is taught. It starts with `cadence`, and also works with `git` before it.
    #[serde(skip)]
    pub command: String,
    /// The command starts with `cadence`, and also works with `git` before it.
    // Scripts match on this value, so it keeps the spelling with which it was released.
    #[serde(rename = "command")]
    pub released_command: String,
    pub reason: String,
}

impl Suggestion {
    /// `words` is the command without the program's name.
    pub fn new(words: &str, reason: impl Into<String>) -> Self {
        let command = format!("cadence {words}");
        Self { released_command: command.clone(), command, reason: reason.into() }
    }

    /// Gives the suggestion another spelling for JSON than for text.
    pub fn released_as(self, words: &str) -> Self {
        Self { released_command: format!("cadence {words}"), ..self }
    }
}

/// One possible next action, with the work that remains.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NextStep {
    position: NextStepKind,
    #[serde(flatten)]
    pub suggestion: Suggestion,
    pub remaining_tasks: Vec<TaskId>,
    /// The criteria that are not passing. Only a settle makes one pass.
    pub blocked_on: Vec<AcId>,
}

impl NextStep {
    fn released_as(self, words: &str) -> Self {
        Self { suggestion: self.suggestion.released_as(words), ..self }
    }
}

/// The best next action, and up to two others.
pub struct NextSteps {
    pub best: NextStep,
    pub others: Vec<NextStep>,
    /// The position in the flow, if the slice is approved and has a flow.
    pub flow_position: Option<FlowPosition>,
}

impl NextSteps {
    pub fn of(project: &Project, here: &Loop) -> Result<Self> {
        match &here.active {
            Some(active) => Self::for_plan(project, active, &plan::read(&active.text)),
            None => Self::planless(project, here),
        }
    }

    pub fn planless(project: &Project, here: &Loop) -> Result<Self> {
        let make = |position, command: String, reason: String| NextStep {
            position,
            suggestion: Suggestion::new(&command, reason),
            remaining_tasks: Vec::new(),
            blocked_on: Vec::new(),
        };
        let only = |best| Ok(Self { best, others: Vec::new(), flow_position: None });
        if let Some(spec) = &here.spec {
            return only(make(
                NextStepKind::ApproveSpec,
                format!("spec approve {}", spec.slice.args()),
                "Approve the spec once it is written.".into(),
            ));
        }
        if let Some(spec) = &here.specified {
            return only(make(
                NextStepKind::DraftNew,
                format!("draft new {}", spec.slice.args()),
                "Its spec is approved.".into(),
            ));
        }
        let BacklogDigest { member, unshaped, shaped, .. } = BacklogDigest::of(project)?;
        // An imported id can be any text, and these commands get pasted into a shell.
        let quoted = |id: &EntryId| shlex::try_quote(&id.0).unwrap_or_default().into_owned();
        let from = |pick: &DigestItem| format!("draft new --from-rec {}", quoted(&pick.id));
        let member = member.map(|(pick, milestone)| {
            make(
                NextStepKind::ContinueMilestone,
                from(&pick),
                format!("The milestone {milestone} goes on with: {}", pick.title),
            )
        });
        let unshaped = unshaped.map(|pick| {
            let command = format!(
                "recommendation promote {} --status=accepted --readiness=ready-for-milestone",
                quoted(&pick.id)
            );
            make(
                NextStepKind::Promote,
                command,
                format!("The best recommendation that is not ready yet: {}", pick.title),
            )
        });
        let mut steps = Vec::from_iter(member);
        let bare =
            make(NextStepKind::DraftNew, "draft new --title \"...\"".into(), "No slice is active.".into());
        steps.extend(
            match shaped {
                Some(pick) => [
                    Some(make(
                        NextStepKind::DraftNew,
                        from(&pick),
                        format!("This is accepted and ready: {}", pick.title),
                    )),
                    unshaped,
                ],
                None => [unshaped, Some(bare)],
            }
            .into_iter()
            .flatten(),
        );
        Ok(Self { best: steps.remove(0), others: steps, flow_position: None })
    }

    pub fn for_plan(project: &Project, active: &ActiveSlice, parsed: &ParsedPlan) -> Result<Self> {
        let flow_position = flow_position(project, &active.open)?;
        let (plan, progress) = (&parsed.plan, active.open.progress());
        let remaining: Vec<&Task> =
            plan.tasks.iter().filter(|task| !progress.status(task.id).is_done()).collect();
        let make = |position, command: String, reason: String| NextStep {
            position,
            suggestion: Suggestion::new(&command, reason),
            remaining_tasks: if position == NextStepKind::Settle {
                Vec::new()
            } else {
                remaining.iter().map(|task| task.id).collect()
            },
            blocked_on: plan.criteria.iter().map(|criterion| criterion.id).collect(),
        };
        let approve = |reason: String| {
            make(NextStepKind::ApproveDraft, format!("draft approve {}", active.open.slice.args()), reason)
        };
        let record = |task: &Task| {
            let is_tested = |each: &Criterion| task.done.contains(&each.id) && each.check.is_none();
            let reason = match progress.status(task.id) {
                TaskStatus::Pending if plan.criteria.iter().any(is_tested) => {
                    format!(
                        "Write the test for {} first, and see it fail. Then make it pass, and record the task.",
                        task.id
                    )
                }
                TaskStatus::Pending => {
                    format!("{} has no outcome yet. Record it once the work is done.", task.id)
                }
                status => format!("{} is {status}. Record it once the work is done.", task.id),
            };
            make(NextStepKind::RecordTask, format!("done {}", task.id), reason)
                .released_as(&format!("build task {} --status=DONE", task.id))
        };

        let errors = parsed.errors().next().map_or(0, |_| plan::errors_to_fix(&active.text));
        let (mut open, stalled): (Vec<&Task>, Vec<&Task>) =
            remaining.iter().partition(|task| !progress.status(task.id).is_outcome());
        open.sort_by_key(|task| !task.depends.iter().all(|first| progress.status(*first).is_done()));
        let best = if let Some(question) = active.open.open_question() {
            make(
                NextStepKind::Answer,
                "answer \"...\"".into(),
                format!("The slice waits for a person: {question}"),
            )
        } else if errors > 0 {
            approve(format!(
                "The plan has {} to fix first, which this command lists.",
                count(errors, "error")
            ))
        } else if active.open.position() == LoopPosition::Draft {
            approve("The plan is ready to approve.".into())
        } else if active.unapproved_changes().is_some() {
            approve("The plan changed after it was approved.".into())
        } else if source_spec::edit_since(project, plan).is_some() {
            approve("The plan's spec changed after it was approved.".into())
        } else if let Some(job) = JobFolder::unfinished(project)?.filter(|job| job.slice == active.open.slice)
        {
            let (command, state) = match job.state {
                JobState::Lost => ("jobs retry", "lost its supervisor"),
                _ => ("jobs wait", "is running, and records its own tasks"),
            };
            make(NextStepKind::FollowJob, command.into(), format!("Job {} {state}.", job.id))
        } else if let Some((position, (what, command))) =
            flow_position.and_then(|position| Some((position, position.required_action()?)))
        {
            let kind = if position.awaits_a_person() { NextStepKind::Decide } else { NextStepKind::Step };
            let best = make(kind, command, format!("In {what}."));
            return Ok(Self {
                best,
                others: open.iter().chain(&stalled).take(2).map(|task| record(task)).collect(),
                flow_position,
            });
        } else if let Some((first, rest)) = open.split_first() {
            return Ok(Self {
                best: record(first),
                others: rest.iter().chain(&stalled).take(2).map(|task| record(task)).collect(),
                flow_position,
            });
        } else {
            let reason = match &stalled[..] {
                [] if active.open.was_refused() => {
                    "The last settle was refused, so fix what the gates found first.".to_owned()
                }
                [] if plan.tasks.is_empty() => {
                    "Once the work is done, settling decides whether the criteria are met.".to_owned()
                }
                [] => {
                    "Every task is done. Settling runs the gates, which decide whether the criteria are met."
                        .to_owned()
                }
                _ => format!(
                    "Every task has an outcome, but settling will refuse until these are done: {}.",
                    list(stalled.iter().map(|task| task.id))
                ),
            };
            let best = make(NextStepKind::Settle, "settle".into(), reason).released_as("settle run --auto");
            return Ok(Self {
                best,
                others: stalled.iter().take(2).map(|task| record(task)).collect(),
                flow_position,
            });
        };
        Ok(Self { best, others: Vec::new(), flow_position })
    }

    /// Whether the best next step is one that only a person can take.
    pub fn needs_a_person(&self, project: &Project) -> bool {
        match self.best.position {
            NextStepKind::ApproveDraft => project.config.approval.human,
            kind => matches!(kind, NextStepKind::Answer | NextStepKind::Decide),
        }
    }

    /// Says what comes next in whole sentences. A task's command comes last, since the work must come before it.
    pub fn in_words(&self) -> String {
        let Suggestion { command, reason, .. } = &self.best.suggestion;
        match self.best.position {
            NextStepKind::RecordTask => format!("{reason} The command that records it is `git {command}`."),
            _ => format!("The next step is `git {command}`. {}", abridged(reason, 200)),
        }
    }

    pub fn first(self) -> Suggestion {
        self.best.suggestion
    }
}

/// Where an approved slice stands in its flow.
pub fn flow_position(project: &Project, open: &OpenSlice) -> Result<Option<FlowPosition>> {
    if open.position() != LoopPosition::Build {
        return Ok(None);
    }
    open.flow_progress()
        .map(|flow_progress| flow_progress.flow_position(|| Ok(Snapshot::take(project)?.tested)))
        .transpose()
}
