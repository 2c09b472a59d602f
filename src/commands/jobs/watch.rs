//! `jobs status`, `wait`, `results` and `log`. They change nothing.

use schemars::JsonSchema;
use serde::Serialize;

use super::JobArgs;
use crate::base::error::{Exit, Result};
use crate::base::ids::Slice;
use crate::base::report::{Report, Text, list};
use crate::commands::args::wait::WaitLimit;
use crate::workflow::Context;
use crate::workflow::jobs::{
    Assignment, Job, JobEvent, JobFolder, JobId, JobState, TaskOutcome, TaskState, Usd,
};

/// A job's status gives its state, its spending and the outcome of each task.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobStatus {
    job: JobId,
    #[serde(flatten)]
    slice: Slice,
    state: JobState,
    worker: String,
    /// The amount spent, including what is reserved for running workers.
    spent_usd: Usd,
    budget_usd: Option<Usd>,
    error: Option<String>,
    tasks: Vec<TaskOutcome>,
    /// Whether this is a final result, for which the exit code says how the job ended and the text gives
    /// every detail.
    #[serde(skip)]
    is_result: bool,
}

impl JobStatus {
    pub fn of(job: &Job) -> Self {
        let shown = |task: &Assignment| {
            if job.state == JobState::Lost && task.is_under_way() {
                TaskOutcome { state: TaskState::Stopped, ..task.outcome.clone() }
            } else {
                task.outcome.clone()
            }
        };
        Self {
            job: job.id,
            slice: job.slice.clone(),
            state: job.state,
            worker: job.worker.name.clone(),
            spent_usd: job.spent,
            budget_usd: job.budget.map(|budget| budget.total),
            error: job.error.clone(),
            tasks: job.tasks.iter().map(shown).collect(),
            is_result: false,
        }
    }

    pub fn ended(job: &Job) -> Self {
        Self { is_result: true, ..Self::of(job) }
    }
}

pub fn status(cx: &Context, which: JobArgs) -> Result<JobStatus> {
    Ok(JobStatus::of(&JobFolder::find(&cx.project()?, which.job)?.read()?))
}

pub fn results(cx: &Context, which: JobArgs) -> Result<JobStatus> {
    Ok(JobStatus { is_result: true, ..status(cx, which)? })
}

#[derive(clap::Args, Debug)]
pub struct JobWaitArgs {
    #[command(flatten)]
    which: JobArgs,
    #[command(flatten)]
    patience: WaitLimit,
}

pub fn wait(cx: &Context, JobWaitArgs { which, patience }: JobWaitArgs) -> Result<JobStatus> {
    let folder = JobFolder::find(&cx.project()?, which.job)?;
    patience.until(|| Ok(!folder.is_live()?))?;
    Ok(JobStatus::ended(&folder.read()?))
}

#[derive(clap::Args, Debug)]
pub struct JobLogArgs {
    #[command(flatten)]
    which: JobArgs,
    /// Leave out this many events: the cursor that the last call gave
    #[arg(long, value_name = "N", default_value_t = 0)]
    since: usize,
    /// Wait until there is a new event, or the job has ended
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    patience: WaitLimit,
}

/// The report of `jobs log` gives a job's events since a cursor.
#[derive(Serialize, JsonSchema)]
pub struct JobLog {
    job: JobId,
    state: JobState,
    events: Vec<JobEvent>,
    /// The value to pass as `--since` next time.
    cursor: usize,
    #[serde(skip)]
    timed_out: bool,
}

pub fn log(cx: &Context, JobLogArgs { which, since, wait, patience }: JobLogArgs) -> Result<JobLog> {
    let folder = JobFolder::find(&cx.project()?, which.job)?;
    let timed_out = wait && !patience.until(|| Ok(!folder.is_live()? || folder.events()?.len() > since))?;
    // The state is read before the events, so that a job that has ended comes with all of its events.
    let state = if folder.is_live()? { JobState::Running } else { folder.read()?.state };
    let all = folder.events()?;
    Ok(JobLog {
        job: folder.id,
        state,
        cursor: all.len(),
        events: all.into_iter().skip(since).collect(),
        timed_out,
    })
}

impl Report for JobLog {
    fn text(&self, out: &mut Text) {
        for event in &self.events {
            out.line(format!("{} {event}", event.at));
        }
        out.line(format!("Job {} is {}. The cursor is {}.", self.job, self.state, self.cursor));
    }

    fn exit(&self) -> Exit {
        if self.timed_out { Exit::Incomplete } else { Exit::Success }
    }
}

impl Report for JobStatus {
    fn text(&self, out: &mut Text) {
        out.line(format!("Job {} for {}, with {}: {}", self.job, self.slice, self.worker, self.state));
        if let Some(error) = &self.error {
            out.bad(error);
        }
        match self.budget_usd {
            Some(budget) => out.line(format!("Spent or reserved: {} of {budget}", self.spent_usd)),
            None if self.spent_usd > Usd::default() => out.line(format!("Spent: {}", self.spent_usd)),
            None => {}
        }
        for task in &self.tasks {
            let mut reason = task.reason.iter().flat_map(|reason| reason.lines());
            let summary = reason.next().map_or_else(|| list(&task.files), str::to_owned);
            out.line(format!("  {:<5} wave {}  {:<9} {summary}", task.id, task.wave, task.state).trim_end());
            for flag in &task.flags {
                out.bad(format!("        flagged: {flag}"));
            }
            if self.is_result {
                for line in reason {
                    out.line(format!("        {line}"));
                }
                if let Some(log) = &task.log {
                    out.line(format!("        log: {}", log.display()));
                }
            }
            if let Some(patch) = task.patches.last() {
                out.line(format!("        changes: {}", patch.display()));
            }
        }
        match self.state {
            JobState::Planned => out.line("Nothing was run."),
            JobState::Running => out.next("jobs wait"),
            JobState::Done => out.next("status"),
            JobState::Failed => out.next("jobs retry --force-retry"),
            JobState::OverBudget => out.next("jobs retry --budget-usd DOLLARS"),
            JobState::Stopped | JobState::Lost => out.next("jobs retry"),
        }
    }

    fn exit(&self) -> Exit {
        match self.state {
            _ if !self.is_result => Exit::Success,
            JobState::Done => Exit::Success,
            JobState::Planned | JobState::Running => Exit::Incomplete,
            _ => Exit::Failure,
        }
    }
}
