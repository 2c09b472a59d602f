//! `jobs start` and `jobs retry`: check the preconditions, and then hand tasks to workers.

pub mod end;
pub mod watch;

use std::num::{NonZeroU32, NonZeroU64};

use self::watch::JobStatus;
use crate::base::error::{Error, Result};
use crate::base::ids::TaskId;
use crate::base::sandbox;
use crate::base::{files, process};
use crate::model::plan::Plan;
use crate::model::project::Project;
use crate::model::state::OpenSlice;
use crate::workflow::jobs::{
    Assignment, Attempts, Budget, Job, JobFolder, JobState, TaskState, Usd, WorkerRegistry, supervisor,
    test_run,
};
use crate::workflow::slice::approved_plan;
use crate::workflow::{Context, jobs};

#[derive(clap::Args, Debug)]
pub struct JobArgs {
    /// The job's number [default: the latest]
    job: Option<u32>,
}

#[derive(clap::Args, Debug)]
pub struct JobStartArgs {
    /// Only these tasks, such as T1,T3 [default: the unfinished ones]
    #[arg(long, value_delimiter = ',', num_args = 1.., value_name = "IDS")]
    tasks: Vec<String>,
    /// Who does them [default: that of `workers set-default`]
    #[arg(long, value_name = "NAME")]
    worker: Option<String>,
    /// How many workers run at once [default: jobs.parallel]
    #[arg(long, value_name = "N")]
    parallel: Option<NonZeroU32>,
    /// How long one attempt may take [default: jobs.taskTimeoutMs]
    #[arg(long, value_name = "N")]
    task_seconds: Option<NonZeroU64>,
    /// The most that the whole job may spend
    #[arg(long, value_name = "DOLLARS")]
    budget_usd: Option<Usd>,
    /// What is reserved for each launch [default: the budget, shared among the tasks]
    #[arg(long, value_name = "DOLLARS", requires = "budget_usd")]
    launch_usd: Option<Usd>,
    /// Count the tasks' failed attempts from zero again
    #[arg(long)]
    force_retry: bool,
    /// Show the waves, and run nothing
    #[arg(long)]
    dry_run: bool,
    /// Return once the job has started
    #[arg(long)]
    background: bool,
}

#[derive(clap::Args, Debug)]
pub struct JobRetryArgs {
    #[command(flatten)]
    which: JobArgs,
    #[command(flatten)]
    start: JobStartArgs,
}

pub fn start(cx: &Context, args: JobStartArgs) -> Result<JobStatus> {
    let project = cx.project()?;
    let start_lock = (!args.dry_run).then(|| JobFolder::lock_jobs(&project)).transpose()?;
    if let Some(job) = JobFolder::unfinished(&project)? {
        return Err(
            Error::new(job.notice()).hint("`git cadence jobs stop` ends it, and keeps its workers' changes")
        );
    }
    let ((open, plan), folder, settings) =
        (approved_plan(&project)?, JobFolder::next(&project)?, &project.config.jobs);
    let mut job = Job {
        id: folder.id,
        slice: open.slice.clone(),
        operation: open.operation.clone(),
        branch: None,
        state: JobState::Planned,
        worker: WorkerRegistry::read(&project)?.find(&project, args.worker.as_deref())?,
        parallel: settings.parallel.get(),
        limit_ms: settings.task_timeout_ms.get(),
        budget: None,
        spent: Usd::default(),
        error: None,
        tasks: Vec::new(),
    };
    args.queue(&project, &open, &plan, &mut job, plan.tasks.iter().map(|task| task.id).collect())?;
    args.run(cx, &project, (&open, &plan), (folder, job), start_lock)
}

pub fn retry(cx: &Context, JobRetryArgs { which, start: args }: JobRetryArgs) -> Result<JobStatus> {
    let project = cx.project()?;
    let start_lock = (!args.dry_run).then(|| JobFolder::lock_jobs(&project)).transpose()?;
    let folder = JobFolder::find(&project, which.job)?;
    if let Some(job) =
        JobFolder::unfinished(&project)?.filter(|job| job.state == JobState::Running || job.id != folder.id)
    {
        return Err(Error::new(job.notice()));
    }
    let (mut job, (open, plan)) = (folder.read()?, approved_plan(&project)?);
    if job.operation != open.operation {
        return Err(Error::new(format!(
            "job {} was for {}, which is no longer the active slice",
            job.id, job.slice
        )));
    }
    if !args.dry_run {
        supervisor::clear_up(cx, &project, &folder, &mut job);
    }
    job.worker = WorkerRegistry::read(&project)?
        .find(&project, Some(args.worker.as_ref().unwrap_or(&job.worker.name)))?;
    let job_tasks = job.tasks.iter().map(|task| task.outcome.id).collect();
    args.queue(&project, &open, &plan, &mut job, job_tasks)?;
    args.run(cx, &project, (&open, &plan), (folder, job), start_lock)
}

/// Runs a job in the background process, which holds the job's lock as its standard input.
pub fn supervise(cx: &Context, which: JobArgs) -> Result<JobStatus> {
    files::refuse_if_read_only()?;
    let project = cx.project()?;
    let folder = JobFolder::find(&project, which.job)?;
    supervisor::run(cx, &project, &folder, folder.read()?).map(|job| JobStatus::ended(&job))
}

impl JobStartArgs {
    /// Puts the tasks to do into waves, and applies the flags.
    fn queue(
        &self,
        project: &Project,
        open: &OpenSlice,
        plan: &Plan,
        job: &mut Job,
        all: Vec<TaskId>,
    ) -> Result<()> {
        open.refuse_waiting()?;
        WorkerRegistry::read(project)?.check_runnable(project, &job.worker)?;
        let progress = open.progress();
        let named = self.tasks.iter().map(|typed| Ok(plan.find_task(&open.slice, typed.trim())?.id));
        let chosen = if self.tasks.is_empty() { all } else { named.collect::<Result<_>>()? };
        let is_open = |id: TaskId| !progress.status(id).is_done();
        let waves = jobs::waves(plan, |id| chosen.contains(&id) && is_open(id));
        if waves.is_empty() {
            return Err(
                Error::new("those tasks are all done").hint("`git cadence status` shows what is left")
            );
        }
        for assignment in &mut job.tasks {
            if !is_open(assignment.outcome.id) {
                assignment.outcome.state = TaskState::Done;
            } else if assignment.outcome.state == TaskState::Queued {
                assignment.outcome.state = TaskState::Stopped;
            }
        }
        for (wave, task) in
            waves.iter().zip(1..).flat_map(|(tasks, wave)| tasks.iter().map(move |task| (wave, task)))
        {
            if let Some(dependency) =
                task.depends.iter().find(|dependency| is_open(**dependency) && !chosen.contains(dependency))
            {
                return Err(Error::new(format!("{} depends on {dependency}, which is not done", task.id))
                    .hint("add it to --tasks"));
            }
            let at = job.tasks.iter().position(|assignment| assignment.outcome.id == task.id).unwrap_or_else(
                || {
                    job.tasks.push(Assignment::new(task.id));
                    job.tasks.len() - 1
                },
            );
            job.tasks[at].recorded_at = progress.0.get(&task.id).map(|entry| entry.updated_at);
            let outcome = &mut job.tasks[at].outcome;
            (outcome.wave, outcome.state, outcome.reason) = (wave, TaskState::Queued, None);
        }
        job.parallel = self.parallel.map_or(job.parallel, NonZeroU32::get);
        job.limit_ms = self.task_seconds.map_or(job.limit_ms, |seconds| seconds.get().saturating_mul(1000));
        if let Some(total) = self.budget_usd {
            let launch = self.launch_usd.unwrap_or(total.minus(job.spent).share(waves.concat().len()));
            job.budget = Some(Budget { total, launch, is_fixed: self.launch_usd.is_some() });
        }
        (job.state, job.error, job.branch) = (JobState::Planned, None, project.repo.branch()?);
        Ok(())
    }

    /// Starts the job. `start_lock` is `None` in a dry run, which only reports the plan.
    fn run(
        &self,
        cx: &Context,
        project: &Project,
        (open, plan): (&OpenSlice, &Plan),
        (folder, mut job): (JobFolder, Job),
        start_lock: Option<files::Lock>,
    ) -> Result<JobStatus> {
        let Some(start_lock) = start_lock else { return Ok(JobStatus::of(&job)) };
        let queued =
            job.tasks.iter().map(|task| &task.outcome).filter(|task| task.state == TaskState::Queued);
        let queued: Vec<_> = queued.map(|task| task.id).collect();
        let (passing, warnings) = test_run::preflight(cx, project, open, plan, &queued)?;
        if self.force_retry {
            for &task in &queued {
                Attempts::change(project, &open.operation, task, |attempts| attempts.failures = 0)?;
            }
        }
        let lock = folder.lock_as_supervisor()?;
        files::save(&folder.path(test_run::PASSING), &passing)?;
        job.state = JobState::Running;
        folder.save(&job)?;
        for (task, warning) in warnings {
            supervisor::announce(cx, &folder, task, "warning", &warning)?;
        }
        if self.background && sandbox::ends_background_processes() {
            cx.console.warn("a sandbox ends a background process, so the job runs in this one");
        } else if self.background {
            let words = ["jobs", "supervise", &job.id.to_string()];
            let started = process::detach(&words, &project.root, lock, &folder.path("supervisor.log"))?;
            files::save(&folder.path(end::SUPERVISOR_FILE), &started)?;
            return Ok(JobStatus::of(&job));
        }
        drop(start_lock);
        supervisor::run(cx, project, &folder, job).map(|job| JobStatus::ended(&job))
    }
}
