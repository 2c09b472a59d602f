//! The commands for parallel work, and which function each one calls.

use clap::Subcommand;

use super::grammar::{Output, Rendered, render};
use super::run_in_process;
use crate::base::error::Result;
use crate::commands::jobs::watch;
use crate::commands::settle::background;
use crate::commands::{ask, clean, dispatch, jobs, todo, workers};
use crate::workflow::Context;

// The top-level commands for parallel work.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum ParallelCommand {
    /// Put a question to the user, and let the slice wait
    Ask(ask::AskArgs),
    /// Answer the question that the slice waits on
    Answer(ask::AnswerArgs),
    /// Keep a task's own checklist
    #[command(subcommand)]
    Todo(TodoCommand),
    /// Remove scratch checkouts, and the worktrees and branches of slices that have landed
    Clean(clean::Args),
    /// Work out which tasks can be done side by side
    #[command(subcommand)]
    Dispatch(DispatchCommand),
    /// Name the programs that jobs hand tasks to
    #[command(subcommand)]
    Workers(WorkersCommand),
    /// Have workers do the plan's tasks, and check their work
    #[command(subcommand)]
    Jobs(JobsCommand),
    /// Wait for `settle --background`, and show its result
    Wait(background::WaitArgs),
}

// The subcommands of `todo`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum TodoCommand {
    /// Replace the checklist
    Set(todo::TodoSetArgs),
    /// Show the checklist
    List(todo::TodoTaskArgs),
}

// The subcommands of `dispatch`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum DispatchCommand {
    /// Show the unfinished tasks in waves, each with its instructions for a worker
    Plan,
}

// The subcommands of `workers`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum WorkersCommand {
    /// Show the workers, and whether each can run
    List,
    /// Add a worker to this clone, or replace one
    Add(workers::WorkerAddArgs),
    /// Let a worker of the project's config run in this clone
    Accept(workers::WorkerAcceptArgs),
    /// Say whether a worker can run, without running it
    Check(workers::WorkerCheckArgs),
    /// Choose the worker that jobs use
    SetDefault(workers::WorkerArgs),
}

// The subcommands of `jobs`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum JobsCommand {
    /// Run the active plan's waves
    Start(jobs::JobStartArgs),
    /// Show how a job stands
    Status(jobs::JobArgs),
    /// Wait for a job to end
    Wait(watch::JobWaitArgs),
    /// Show each task's outcome, with its files, its log and any changes that were kept
    Results(jobs::JobArgs),
    /// Show a job's progress events
    Log(watch::JobLogArgs),
    /// End a job and its workers, and keep their changes
    Stop(jobs::JobArgs),
    /// Take up a job that failed, was stopped or lost its supervisor
    Retry(jobs::JobRetryArgs),
    /// Remove the worktrees and logs of jobs that have ended
    Clean(jobs::end::JobCleanArgs),
    /// What `--background` calls
    #[command(hide = true)]
    Supervise(jobs::JobArgs),
}

impl ParallelCommand {
    pub fn run(self, cx: &Context, output: Output) -> Result<Rendered> {
        match self {
            Self::Ask(args) => render(ask::ask(cx, args)?, output),
            Self::Answer(args) => render(ask::answer(cx, args)?, output),
            Self::Todo(TodoCommand::Set(args)) => render(todo::set(cx, args)?, output),
            Self::Todo(TodoCommand::List(args)) => render(todo::list(cx, args)?, output),
            Self::Clean(args) => render(clean::run(cx, args)?, output),
            Self::Dispatch(DispatchCommand::Plan) => render(dispatch::run(cx)?, output),
            Self::Workers(WorkersCommand::List) => render(workers::list(cx)?, output),
            Self::Workers(WorkersCommand::Add(args)) => render(workers::add(cx, args)?, output),
            Self::Workers(WorkersCommand::Accept(args)) => render(workers::accept(cx, args)?, output),
            Self::Workers(WorkersCommand::Check(args)) => render(workers::check(cx, args)?, output),
            Self::Workers(WorkersCommand::SetDefault(args)) => {
                render(workers::set_default(cx, args)?, output)
            }
            Self::Jobs(JobsCommand::Start(args)) => render(jobs::start(cx, args)?, output),
            Self::Jobs(JobsCommand::Status(args)) => render(watch::status(cx, args)?, output),
            Self::Jobs(JobsCommand::Wait(args)) => render(watch::wait(cx, args)?, output),
            Self::Jobs(JobsCommand::Results(args)) => render(watch::results(cx, args)?, output),
            Self::Jobs(JobsCommand::Log(args)) => render(watch::log(cx, args)?, output),
            Self::Jobs(JobsCommand::Stop(args)) => render(jobs::end::stop(cx, args)?, output),
            Self::Jobs(JobsCommand::Retry(args)) => render(jobs::retry(cx, args)?, output),
            Self::Jobs(JobsCommand::Clean(args)) => render(jobs::end::clean(cx, args)?, output),
            Self::Jobs(JobsCommand::Supervise(args)) => render(jobs::supervise(cx, args)?, output),
            Self::Wait(args) => render(background::wait(cx, args, run_in_process)?, output),
        }
    }
}
