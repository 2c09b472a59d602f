//! An open slice is the list of steps taken on it. Everything else about it is derived from them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::LoopPosition;
use crate::base::actor::{Actor, Approver};
use crate::base::choice::choice;
use crate::base::error::{Error, Result};
use crate::base::ids::{Slice, TaskId};
use crate::base::time::Time;
use crate::model::flow::{Flow, FlowProgress, StepAttempt};
use crate::model::plan::{Plan, Task};
use crate::model::policy::{Provider, TaskClass};
use crate::model::review::{ReviewRound, ReviewRounds, TaskVerdict};
use crate::model::ruling::Ruling;
use crate::model::stored::Open;
use crate::storage::git::Oid;

choice! {
    /// The recorded status of a task.
    TaskStatus {
        Done = "DONE",
        DoneWithConcerns = "DONE_WITH_CONCERNS",
        NeedsContext = "NEEDS_CONTEXT",
        Blocked = "BLOCKED",
        Pending = "PENDING",
        InProgress = "IN_PROGRESS",
    }
}

impl TaskStatus {
    pub fn is_done(self) -> bool {
        matches!(self, Self::Done | Self::DoneWithConcerns)
    }

    pub fn is_outcome(self) -> bool {
        !matches!(self, Self::Pending | Self::InProgress)
    }
}

choice! {
    /// The way a task was done: by the main agent, or by a subagent.
    Execution { Inline = "inline", Dispatch = "dispatch" }
}
choice! {
    /// The separation of a task's work from the main working tree.
    Isolation { Worktree = "worktree", Shared = "none" }
}

/// A task's entry in PROGRESS.json.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskEntry {
    pub status: TaskStatus,
    pub notes: String,
    pub touched_files: Vec<String>,
    pub updated_at: Time,
    pub execution: Option<Execution>,
    pub isolation: Option<Open<Isolation>>,
    pub model_class: Option<Open<TaskClass>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_task_verify: Option<TaskReview>,
}

/// The result of per-task-verify for one task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskReview {
    pub verdict: TaskVerdict,
    pub reason: String,
    pub provider: Open<Provider>,
    pub model: Option<String>,
    pub bypassed: Option<bool>,
}

/// The latest outcome of each task.
#[derive(Clone, Debug, Default, Serialize)]
pub struct TaskProgress(pub BTreeMap<TaskId, TaskEntry>);

impl TaskProgress {
    pub fn status(&self, task: TaskId) -> TaskStatus {
        self.0.get(&task).map_or(TaskStatus::Pending, |entry| entry.status)
    }

    /// The task to work on now: the first unfinished one, preferring those with no outcome yet, and then
    /// those whose dependencies are done.
    pub fn current<'p>(&self, plan: &'p Plan) -> Option<&'p Task> {
        let unfinished = plan.tasks.iter().filter(|task| !self.status(task.id).is_done());
        let waits = |task: &Task| !task.depends.iter().all(|first| self.status(*first).is_done());
        unfinished.min_by_key(|task| (self.status(task.id).is_outcome(), waits(task)))
    }
}

/// Files by path, with the id of their content. A deleted file has none.
pub type Blobs = BTreeMap<String, Option<Oid>>;

/// The settings that gates depend on, by dotted key, with their values as JSON text.
pub type GateSettings = BTreeMap<String, String>;

/// One event in a slice's history, with its time and its author.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LoopStep {
    pub at: Time,
    pub by: Actor,
    #[serde(flatten)]
    pub event: LoopEvent,
}

/// Something that happened to an open slice.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "step", rename_all = "kebab-case")]
pub enum LoopEvent {
    Drafted {
        /// A digest of the new plan's text, by which `undo` can tell that nobody has edited the file yet.
        scaffold: String,
    },
    Approved {
        plan: String,
        reason: Option<String>,
        gates: Vec<Ruling>,
        /// The kind of approver, which is absent if the approval was imported.
        approver: Option<Approver>,
    },
    SpecApproved {
        gates: Vec<Ruling>,
        approver: Approver,
        /// A digest of the spec and its UI-SPEC.
        digest: String,
    },
    Reviewed {
        round: Box<ReviewRound>,
    },
    Task {
        id: TaskId,
        entry: TaskEntry,
        blobs: Blobs,
        gates: Vec<Ruling>,
    },
    Refused {
        record: Oid,
        /// A digest of each linked test's source, by the test's name.
        tests: BTreeMap<String, String>,
    },
    Reopened {
        record: Oid,
    },
    Asked {
        question: String,
    },
    Answered {
        answer: String,
    },
    /// A task's whole checklist.
    Todos {
        task: TaskId,
        items: Vec<Todo>,
    },
    /// A step of the slice's flow.
    Flow(StepAttempt),
    /// Takes back the latest step that is still in force. Refusals, reviews, spec approvals, questions,
    /// checklists and flow steps cannot be taken back.
    Undone,
}

/// One item of a task's checklist.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Todo {
    pub text: String,
    pub done: bool,
}

impl std::fmt::Display for Todo {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "[{}] {}", if self.done { 'x' } else { ' ' }, self.text)
    }
}

/// A question to a person, with its answer if it has one.
pub struct AskedQuestion<'a> {
    pub question: &'a str,
    pub answer: Option<&'a str>,
}

impl<'a> AskedQuestion<'a> {
    pub fn among(steps: &'a [LoopStep]) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for step in steps {
            match (&step.event, all.last_mut()) {
                (LoopEvent::Asked { question }, _) => all.push(Self { question, answer: None }),
                (LoopEvent::Answered { answer }, Some(last)) => last.answer = Some(answer),
                _ => {}
            }
        }
        all
    }
}

/// The branch, commit and settings with which a slice was started.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SliceStart {
    pub branch: Option<String>,
    pub head: Option<Oid>,
    pub settings: GateSettings,
    /// The slice's flow as it was defined at the start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<Flow>,
}

/// A slice that is being worked on, with every step taken on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenSlice {
    #[serde(flatten)]
    pub slice: Slice,
    /// A random id for this opening of the slice. The record that closes the slice names it.
    pub operation: String,
    pub opening: SliceStart,
    pub steps: Vec<LoopStep>,
}

impl OpenSlice {
    pub fn new(slice: Slice, opening: SliceStart, steps: Vec<LoopStep>) -> Self {
        Self { slice, operation: super::random_id(), opening, steps }
    }

    pub fn push(&mut self, by: &Actor, event: LoopEvent) {
        self.steps.push(LoopStep::now(by, event));
    }

    /// The steps that `undo` can take back and has not, oldest first.
    pub fn steps_in_force(&self) -> Vec<&LoopStep> {
        let mut steps_in_force = Vec::new();
        for step in &self.steps {
            match step.event {
                LoopEvent::Undone => drop(steps_in_force.pop()),
                LoopEvent::Refused { .. } | LoopEvent::Reviewed { .. } | LoopEvent::SpecApproved { .. } => {}
                LoopEvent::Asked { .. }
                | LoopEvent::Answered { .. }
                | LoopEvent::Todos { .. }
                | LoopEvent::Flow(_) => {}
                _ => steps_in_force.push(step),
            }
        }
        steps_in_force
    }

    pub fn approved_plan(&self) -> Option<&str> {
        self.steps_in_force().into_iter().rev().find_map(LoopStep::approved_plan)
    }

    /// The approval that is in force, and the kind of approver that gave it.
    pub fn approval(&self) -> Option<(&LoopStep, Option<Approver>)> {
        self.steps_in_force().into_iter().rev().find_map(|step| match step.event {
            LoopEvent::Approved { approver, .. } => Some((step, approver)),
            _ => None,
        })
    }

    pub fn approver(&self) -> Option<Approver> {
        self.approval().and_then(|(_, approver)| approver)
    }

    pub fn questions(&self) -> Vec<AskedQuestion<'_>> {
        AskedQuestion::among(&self.steps)
    }

    /// Whether its last attempt to settle was refused. A slice that was reopened had closed after its refusals.
    pub fn was_refused(&self) -> bool {
        let mut events = self.steps.iter().rev().map(|step| &step.event);
        let last =
            events.find(|event| matches!(event, LoopEvent::Refused { .. } | LoopEvent::Reopened { .. }));
        matches!(last, Some(LoopEvent::Refused { .. }))
    }

    /// The unanswered question that the slice waits on.
    pub fn open_question(&self) -> Option<&str> {
        self.questions().pop().filter(|last| last.answer.is_none()).map(|last| last.question)
    }

    pub fn refuse_waiting(&self) -> Result<()> {
        self.open_question().map_or(Ok(()), |question| {
            Err(Error::new(format!("{} waits for an answer to: {question}", self.slice))
                .hint("give it with `git cadence answer \"...\"`"))
        })
    }

    pub fn todos(&self, of: TaskId) -> &[Todo] {
        let latest = self.steps.iter().rev().find_map(|step| match &step.event {
            LoopEvent::Todos { task, items } if *task == of => Some(&items[..]),
            _ => None,
        });
        latest.unwrap_or_default()
    }

    pub fn rounds(&self) -> ReviewRounds {
        ReviewRounds::among(&self.steps)
    }

    /// The rulings that the slice's progress rests on, each with the author of its step.
    pub fn rulings(&self) -> impl Iterator<Item = (&Actor, &Ruling)> {
        let lasting = self.steps.iter().filter(|step| match &step.event {
            LoopEvent::Flow(attempt) => attempt.outcome.advances(),
            event => matches!(event, LoopEvent::SpecApproved { .. }),
        });
        lasting
            .chain(self.steps_in_force())
            .flat_map(|step| step.gates().iter().map(|ruling| (&step.by, ruling)))
    }

    pub fn flow_progress(&self) -> Option<FlowProgress<'_>> {
        self.opening.flow.as_ref().map(|flow| FlowProgress::of(flow, &self.steps))
    }

    /// Whether finished work has been sent back, so that edits to it are expected and not redundant.
    pub fn was_sent_back(&self) -> bool {
        self.steps.iter().any(|step| match &step.event {
            LoopEvent::Flow(attempt) => !attempt.outcome.advances(),
            event => matches!(event, LoopEvent::Refused { .. } | LoopEvent::Reopened { .. }),
        })
    }

    pub fn position(&self) -> LoopPosition {
        if self.approved_plan().is_some() { LoopPosition::Build } else { LoopPosition::Draft }
    }

    pub fn progress(&self) -> TaskProgress {
        let entries = self.steps_in_force().into_iter().filter_map(|step| match &step.event {
            LoopEvent::Task { id, entry, .. } => Some((*id, entry.clone())),
            _ => None,
        });
        TaskProgress(entries.collect())
    }

    /// Returns a test of whether a task other than `task` has recorded exactly this version of a file.
    pub fn recorded_by_another(&self, task: TaskId) -> impl Fn(&str, Option<Oid>) -> bool {
        let steps_in_force = self.steps_in_force();
        move |path, blob| {
            steps_in_force.iter().any(|step| {
                matches!(&step.event, LoopEvent::Task { id, blobs, .. } if *id != task && blobs.get(path) == Some(&blob))
            })
        }
    }

    /// The record that a new settle of this slice would replace.
    pub fn supersedes(&self) -> Option<Oid> {
        self.steps.iter().rev().find_map(|step| match step.event {
            LoopEvent::Reopened { record } => Some(record),
            _ => None,
        })
    }

    /// Whether a step refers to this record, which then cannot be the one that closes the slice.
    pub fn refers_to_record(&self, id: Oid) -> bool {
        let named = |step: &LoopStep| matches!(step.event, LoopEvent::Refused { record, .. } | LoopEvent::Reopened { record } if record == id);
        self.steps.iter().any(named)
    }
}

impl LoopStep {
    pub fn now(by: &Actor, event: LoopEvent) -> Self {
        Self { at: Time::now(), by: by.clone(), event }
    }

    pub fn reviewed(by: &Actor, round: &ReviewRound) -> Self {
        Self::now(by, LoopEvent::Reviewed { round: Box::new(round.clone()) })
    }

    pub fn approved_plan(&self) -> Option<&str> {
        match &self.event {
            LoopEvent::Approved { plan, .. } => Some(plan),
            _ => None,
        }
    }

    pub fn gates(&self) -> &[Ruling] {
        match &self.event {
            LoopEvent::Approved { gates, .. }
            | LoopEvent::Task { gates, .. }
            | LoopEvent::SpecApproved { gates, .. } => gates,
            LoopEvent::Flow(attempt) => &attempt.gates,
            _ => &[],
        }
    }
}
