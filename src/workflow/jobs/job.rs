//! A job as it is stored.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Budget, Usd, Worker, WorkerWorktree};
use crate::base::choice::choice;
use crate::base::ids::{Slice, TaskId};
use crate::base::process::ProcessGroup;
use crate::base::time::Time;

/// Counted from 1 in each worktree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct JobId(pub u32);

impl std::fmt::Display for JobId {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

choice! {
    /// `Lost` is a running job whose supervisor is gone.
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

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub id: JobId,
    pub slice: Slice,
    /// That of the open slice.
    pub operation: String,
    /// The one that was checked out when it was last taken up.
    pub branch: Option<String>,
    pub state: JobState,
    pub worker: Worker,
    pub parallel: u32,
    pub limit_ms: u64,
    pub budget: Option<Budget>,
    /// With what is reserved for running workers.
    pub spent: Usd,
    pub error: Option<String>,
    pub tasks: Vec<Assignment>,
}

#[derive(Serialize, Deserialize)]
pub struct Assignment {
    pub outcome: TaskOutcome,
    #[serde(rename = "desk")]
    pub worktree: Option<WorkerWorktree>,
    pub process: Option<ProcessGroup>,
    /// Its worker ended well, and the work has not been judged yet.
    pub delivered: bool,
    /// A digest of the task and its criteria, as its worker was given them.
    pub brief: String,
    /// When its outcome in the loop was recorded, as it was queued. A later one is somebody else's word.
    pub recorded_at: Option<Time>,
    pub reserved: Usd,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskOutcome {
    pub id: TaskId,
    pub wave: usize,
    pub state: TaskState,
    /// The launches in this job.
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
    /// For one that is running or lost.
    pub fn notice(&self) -> String {
        match self.state {
            JobState::Lost => {
                format!("job {} lost its supervisor; `git cadence jobs retry` resumes it", self.id)
            }
            _ => format!("job {} is running; `git cadence jobs status` shows it", self.id),
        }
    }

    /// Whether it has a worker's changes that are nowhere else.
    pub fn holds_work(&self) -> bool {
        // A task that somebody else recorded is done, and still has its worker's patch.
        self.tasks.iter().any(|Assignment { outcome, worktree, .. }| {
            !outcome.patches.is_empty() || worktree.is_some() && outcome.state != TaskState::Done
        })
    }
}
