//! A job's files in the git folder: its state, its events, and its workers' logs and patches.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Assignment, Job, JobId, JobState};
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files::{self, Lock};
use crate::base::ids::TaskId;
use crate::base::json::{self, JsonLayout};
use crate::base::time::Time;
use crate::model::project::Project;
use crate::model::stored;

const JOB: &str = "job.json";
const EVENTS: &str = "events.jsonl";
/// The supervisor holds this lock file for as long as it lives.
const LOCK: &str = "lock";
const STOP: &str = "stop";

/// One change in the state of a job or of one of its tasks.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct JobEvent {
    pub at: Time,
    pub task: Option<TaskId>,
    /// The state that the task, or else the job, is now in.
    pub state: String,
    pub message: String,
}

impl std::fmt::Display for JobEvent {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let who = self.task.map_or("job".into(), |task| task.to_string());
        f.write_str(format!("{who:<4} {:<9} {}", self.state, self.message).trim_end())
    }
}

/// The folder that holds one job's files.
#[derive(Clone)]
pub struct JobFolder {
    pub id: JobId,
    dir: PathBuf,
}

impl JobFolder {
    fn home(project: &Project) -> PathBuf {
        project.repo.own_path("jobs").join(project.prefix.replace('/', "%") + "%")
    }

    fn at(project: &Project, id: JobId) -> Self {
        Self { id, dir: Self::home(project).join(id.to_string()) }
    }

    /// Takes the lock that keeps other processes from starting, resuming or removing a job.
    pub fn lock_jobs(project: &Project) -> Result<Lock> {
        files::refuse_if_read_only()?;
        Lock::acquire(&Self::home(project).join(LOCK))
    }

    /// Lists this worktree's jobs, oldest first.
    pub fn all(project: &Project) -> Result<Vec<Self>> {
        let names = files::names(&Self::home(project))?;
        let mut all: Vec<_> =
            names.iter().filter_map(|name| Some(Self::at(project, JobId(name.parse().ok()?)))).collect();
        all.retain(|folder| folder.path(JOB).exists());
        all.sort_by_key(|folder| folder.id);
        Ok(all)
    }

    pub fn next(project: &Project) -> Result<Self> {
        Ok(Self::at(project, JobId(Self::all(project)?.last().map_or(1, |last| last.id.0 + 1))))
    }

    /// Finds a job. Without an id, it is the unfinished job, or else the latest.
    pub fn find(project: &Project, id: Option<u32>) -> Result<Self> {
        let wanted = id.map(JobId).or(Self::unfinished(project)?.map(|job| job.id));
        let found = Self::all(project)?.into_iter().rfind(|folder| wanted.is_none_or(|id| id == folder.id));
        found.ok_or_else(|| match id {
            Some(id) => Error::bad_input(format!("this worktree has no job {id}")),
            None => Error::new("this worktree has no job").hint("start one with `git cadence jobs start`"),
        })
    }

    /// The job that is running or lost. There is one at most.
    pub fn unfinished(project: &Project) -> Result<Option<Job>> {
        let Some(id) = stored::load(&Self::home(project).join("latest.json"))? else { return Ok(None) };
        let folder = Self::at(project, id);
        let job = folder.path(JOB).exists().then(|| folder.read()).transpose()?;
        Ok(job.filter(|job| matches!(job.state, JobState::Running | JobState::Lost)))
    }

    pub fn any_holds_work(project: &Project) -> Result<bool> {
        let jobs = Self::all(project)?.iter().map(Self::read).collect::<Result<Vec<_>>>()?;
        Ok(jobs.iter().any(|job| job.state == JobState::Running || job.holds_work()))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    pub fn is_live(&self) -> Result<bool> {
        Lock::is_held(&self.path(LOCK))
    }

    /// Takes the supervisor's lock, clears an old request to stop, and marks this job as the latest.
    pub fn lock_as_supervisor(&self) -> Result<Lock> {
        let lock = Lock::acquire(&self.path(LOCK))?;
        if self.is_asked_to_stop() {
            files::delete(&self.path(STOP))?;
        }
        files::save(&self.dir.with_file_name("latest.json"), &self.id).map(|()| lock)
    }

    pub fn read(&self) -> Result<Job> {
        // The lock is tested before and after the read, since a supervisor may start or end in between.
        let was_live = self.is_live()?;
        let mut job: Job = stored::load(&self.path(JOB))?
            .ok_or_else(|| Error::new(format!("job {} was removed", self.id)))?;
        if job.state == JobState::Running && !was_live && !self.is_live()? {
            job.state = JobState::Lost;
        }
        Ok(job)
    }

    pub fn save(&self, job: &Job) -> Result<()> {
        files::save(&self.path(JOB), job)
    }

    pub fn ask_to_stop(&self) -> Result<()> {
        files::write(&self.path(STOP), "")
    }

    pub fn is_asked_to_stop(&self) -> bool {
        self.path(STOP).exists()
    }

    pub fn append_event(&self, event: &JobEvent) -> Result<()> {
        files::append(
            &self.path(EVENTS),
            &(json::to_string(event, JsonLayout::OneLine).doing(|| "could not encode JSON")? + "\n"),
        )
    }

    /// Reads the job's events, leaving out a last line that is still being written.
    pub fn events(&self) -> Result<Vec<JobEvent>> {
        let path = self.path(EVENTS);
        let text = files::read(&path)?.unwrap_or_default();
        let lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        lines
            .map(|line| {
                stored::explain(serde_json::from_str(line), || format!("{} is damaged", path.display()))
            })
            .collect()
    }

    /// Keeps what is in a task's worktree as a patch.
    pub fn save_patch(&self, project: &Project, task: &mut Assignment) -> Result<()> {
        let Some(worktree) = task.worktree.as_ref().filter(|worktree| worktree.exists()) else {
            return Ok(());
        };
        let (patch, outcome) =
            (project.repo.patch(worktree.start, worktree.collect(project)?)?, &mut task.outcome);
        let is_known = outcome
            .patches
            .last()
            .is_some_and(|last| files::read_cache(last).is_some_and(|kept| kept == patch));
        if !patch.is_empty() && !is_known {
            let path = self.path(&format!("{}-{}.patch", outcome.id, outcome.patches.len() + 1));
            files::write(&path, patch)?;
            outcome.patches.push(path);
        }
        Ok(())
    }

    pub fn remove(&self) -> Result<()> {
        files::remove_folder(&self.dir)
    }
}
