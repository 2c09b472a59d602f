//! A job as it is stored. The states decide what the supervisor does next, so they are closed enums: a job
//! with an unknown state cannot be read, and the error asks for an upgrade.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Budget, Usd, Worker, WorkerWorktree};
use crate::base::choice::choice;
use crate::base::ids::{Slice, TaskId};
use crate::base::process::ProcessGroup;
use crate::base::time::Time;

/// A job's number, counted from 1 in each worktree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct JobId(pub u32);

impl std::fmt::Display for JobId {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

choice! {
    /// The state of a job. `Lost` is a running job whose supervisor is gone.
    JobState {
        Planned = "planned",
        Running = "running",
        Done = "done",
        Failed = "failed",
        Stopped = "stopped",
        OverBudget = "over-budget",
        Lost = "lost",
    }
}

choice! {
    /// The state of one task within a job.
    TaskState {
        Queued = "queued",
        Running = "running",
        Checking = "checking",
        Done = "done",
        Failed = "failed",
        Blocked = "blocked",
        Stopped = "stopped",
    }
}

/// One run of workers over the tasks of a slice.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub id: JobId,
    pub slice: Slice,
    /// The operation id of the open slice, which tells this opening of the slice from a later one.
    pub operation: String,
    /// The branch that was checked out when the job was last started or resumed.
    pub branch: Option<String>,
    pub state: JobState,
    pub worker: Worker,
    pub parallel: u32,
    pub limit_ms: u64,
    pub budget: Option<Budget>,
    /// The money spent, including what is reserved for running workers.
    pub spent: Usd,
    pub error: Option<String>,
    pub tasks: Vec<Assignment>,
}

/// One task of a job, with the worktree and the process that work on it.
#[derive(Serialize, Deserialize)]
pub struct Assignment {
    pub outcome: TaskOutcome,
    #[serde(rename = "desk")]
    pub worktree: Option<WorkerWorktree>,
    pub process: Option<ProcessGroup>,
    /// Whether the worker exited successfully, and its work has not been judged yet.
    pub delivered: bool,
    /// A digest of the task and its criteria, as its worker was given them.
    pub brief: String,
    /// The time of the task's outcome in the loop when the task was queued. A later outcome was recorded by
    /// somebody else.
    pub recorded_at: Option<Time>,
    pub reserved: Usd,
}

/// The result so far of one task of a job.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskOutcome {
    pub id: TaskId,
    pub wave: usize,
    pub state: TaskState,
    /// The number of times that this job started a worker for the task.
    pub attempts: u32,
    pub reason: Option<String>,
    /// What a reviewer should know, such as a test that was edited after it failed.
    pub flags: Vec<String>,
    pub files: Vec<String>,
    /// The worker's latest output.
    pub log: Option<PathBuf>,
    /// Changes that were not brought back, for `git apply` at the repository's top.
    pub patches: Vec<PathBuf>,
}

impl Assignment {
    pub fn new(id: TaskId) -> Self {
        let outcome = TaskOutcome {
            id,
            wave: 0,
            state: TaskState::Queued,
            attempts: 0,
            reason: None,
            flags: Vec::new(),
            files: Vec::new(),
            log: None,
            patches: Vec::new(),
        };
        Self {
            outcome,
            worktree: None,
            process: None,
            delivered: false,
            brief: String::new(),
            recorded_at: None,
            reserved: Usd::default(),
        }
    }

    pub fn is_under_way(&self) -> bool {
        matches!(self.outcome.state, TaskState::Running | TaskState::Checking)
    }
}

impl Job {
    /// A notice for the user about a job that is running or lost.
    pub fn notice(&self) -> String {
        match self.state {
            JobState::Lost => {
                format!("job {} lost its supervisor; `git cadence jobs retry` resumes it", self.id)
            }
            _ => format!("job {} is running; `git cadence jobs status` shows it", self.id),
        }
    }

    /// Whether the job holds a worker's changes that exist nowhere else.
    pub fn holds_work(&self) -> bool {
        // A task that somebody else recorded is done, and still has its worker's patch.
        self.tasks.iter().any(|Assignment { outcome, worktree, .. }| {
            !outcome.patches.is_empty() || worktree.is_some() && outcome.state != TaskState::Done
        })
    }
}
