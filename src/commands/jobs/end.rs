//! `jobs stop` and `jobs clean`: end a job, and remove what finished jobs left behind.

use serde::Serialize;

use super::JobArgs;
use super::watch::JobStatus;
use crate::base::error::{Error, Result};
use crate::base::process::ProcessGroup;
use crate::base::report::{Report, Text};
use crate::commands::args::wait::WaitLimit;
use crate::model::stored;
use crate::workflow::Context;
use crate::workflow::jobs::{JobFolder, JobId, JobState, supervisor};

/// This file in a job's folder identifies the supervisor's process, if it runs in the background.
pub const SUPERVISOR_FILE: &str = "supervisor.json";

pub fn stop(cx: &Context, which: JobArgs) -> Result<JobStatus> {
    let project = cx.project()?;
    let _lock = JobFolder::lock_jobs(&project)?;
    let folder = JobFolder::find(&project, which.job)?;
    let wait_for_exit = || WaitLimit::of(10).until(|| Ok(!folder.is_live()?));
    if folder.is_live()? {
        folder.ask_to_stop()?;
        if !wait_for_exit()?
            && let Some(process) = stored::load::<ProcessGroup>(&folder.path(SUPERVISOR_FILE))?
        {
            process.end_group()?;
        }
        if !wait_for_exit()? {
            return Err(Error::new(format!("the supervisor of job {} does not answer", folder.id))
                .hint("end the `git cadence jobs` command that runs it; its workers end with it"));
        }
    }
    let mut job = folder.read()?;
    if job.state == JobState::Lost {
        supervisor::clear_up(cx, &project, &folder, &mut job);
        job.state = JobState::Stopped;
        folder.save(&job)?;
        supervisor::announce(cx, &folder, None, job.state.as_str(), "")?;
    }
    Ok(JobStatus::of(&job))
}

#[derive(clap::Args, Debug)]
pub struct JobCleanArgs {
    /// Also delete the patches of work that was never brought back
    #[arg(long)]
    all: bool,
}

/// The report of `jobs clean` lists the jobs that were removed, and those that were kept and why.
#[derive(Default, Serialize)]
pub struct JobCleanReport {
    removed: Vec<JobId>,
    kept: Vec<KeptJob>,
}

#[derive(Serialize)]
struct KeptJob {
    id: JobId,
    reason: String,
}

pub fn clean(cx: &Context, JobCleanArgs { all }: JobCleanArgs) -> Result<JobCleanReport> {
    let project = cx.project()?;
    let (_lock, mut report) = (JobFolder::lock_jobs(&project)?, JobCleanReport::default());
    for folder in JobFolder::all(&project)? {
        let mut job = folder.read()?;
        if matches!(job.state, JobState::Running | JobState::Lost) {
            report.kept.push(KeptJob { id: job.id, reason: job.notice() });
            continue;
        }
        for task in &mut job.tasks {
            if !all
                && let Some(worktree) = &task.worktree
                && worktree.exists()
            {
                if !worktree.nested(&project, worktree.collect(&project)?)?.is_empty() {
                    continue;
                }
                folder.save_patch(&project, task)?;
            }
            if let Some(worktree) = task.worktree.take() {
                worktree.remove(&project)?;
            }
        }
        if job.holds_work() && !all {
            folder.save(&job)?;
            let reason =
                "it holds work that was not brought back; `git cadence jobs clean --all` deletes that too"
                    .into();
            report.kept.push(KeptJob { id: job.id, reason });
        } else {
            folder.remove()?;
            report.removed.push(job.id);
        }
    }
    Ok(report)
}

impl Report for JobCleanReport {
    fn text(&self, out: &mut Text) {
        for id in &self.removed {
            out.good(format!("Removed job {id}"));
        }
        for KeptJob { id, reason } in &self.kept {
            out.line(format!("Kept job {id}: {reason}"));
        }
        if self.removed.is_empty() && self.kept.is_empty() {
            out.line("This worktree has no job.");
        }
    }
}
