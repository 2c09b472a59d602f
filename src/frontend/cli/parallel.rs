//! The commands for parallel work, and which function each one calls.

use clap::Subcommand;

use super::engine;
use super::grammar::{Output, Rendered, render};
use crate::base::error::Result;
use crate::commands::jobs::watch;
use crate::commands::settle::background;
use crate::commands::{ask, clean, dispatch, jobs, todo, workers};
use crate::workflow::Context;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Parallel {
    /// Put a question to the user, and let the slice wait
    Ask(ask::Question),
    /// Answer the question that the slice waits on
    Answer(ask::Answer),
    /// Keep a task's own checklist
    #[command(subcommand)]
    Todo(Todo),
    /// Remove the worktrees and branches of slices that have landed
    Clean(clean::Args),
    /// Work out which tasks can be done side by side
    #[command(subcommand)]
    Dispatch(Dispatch),
    /// Name the programs that jobs hand tasks to
    #[command(subcommand)]
    Workers(Workers),
    /// Have workers do the plan's tasks, and check their work
    #[command(subcommand)]
    Jobs(Jobs),
    /// Wait for `settle run --background`, and show its result
    Wait(background::Wait),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Todo {
    /// Replace the checklist
    Set(todo::Set),
    /// Show the checklist
    List(todo::Of),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Dispatch {
    /// Show the unfinished tasks in waves, each with a packet to hand on
    Plan,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Workers {
    /// Show the workers, and whether each can run
    List,
    /// Add a worker to this clone, or replace one
    Add(workers::Add),
    /// Let a worker of the project's config run in this clone
    Accept(workers::Accept),
    /// Say whether a worker can run, without running it
    Check(workers::Check),
    /// Choose the worker that jobs use
    SetDefault(workers::Named),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Jobs {
    /// Run the active plan's waves
    Start(jobs::Start),
    /// Show how a job stands
    Status(jobs::Which),
    /// Wait for a job to end
    Wait(watch::Wait),
    /// Show each task's outcome, with its files, its log and any changes that were kept
    Results(jobs::Which),
    /// Show a job's progress events
    Log(watch::Since),
    /// End a job and its workers, and keep their changes
    Stop(jobs::Which),
    /// Take up a job that failed, was stopped or lost its supervisor
    Retry(jobs::Retry),
    /// Remove the worktrees and logs of jobs that have ended
    Clean(jobs::end::Clean),
    /// What `--background` calls
    #[command(hide = true)]
    Supervise(jobs::Which),
}

impl Parallel {
    pub fn run(self, cx: &Context, output: Output) -> Result<Rendered> {
        match self {
            Self::Ask(args) => render(ask::ask(cx, args)?, output),
            Self::Answer(args) => render(ask::answer(cx, args)?, output),
            Self::Todo(Todo::Set(args)) => render(todo::set(cx, args)?, output),
            Self::Todo(Todo::List(args)) => render(todo::list(cx, args)?, output),
            Self::Clean(args) => render(clean::run(cx, args)?, output),
            Self::Dispatch(Dispatch::Plan) => render(dispatch::run(cx)?, output),
            Self::Workers(Workers::List) => render(workers::list(cx)?, output),
            Self::Workers(Workers::Add(args)) => render(workers::add(cx, args)?, output),
            Self::Workers(Workers::Accept(args)) => render(workers::accept(cx, args)?, output),
            Self::Workers(Workers::Check(args)) => render(workers::check(cx, args)?, output),
            Self::Workers(Workers::SetDefault(args)) => render(workers::set_default(cx, args)?, output),
            Self::Jobs(Jobs::Start(args)) => render(jobs::start(cx, args)?, output),
            Self::Jobs(Jobs::Status(args)) => render(watch::status(cx, args)?, output),
            Self::Jobs(Jobs::Wait(args)) => render(watch::wait(cx, args)?, output),
            Self::Jobs(Jobs::Results(args)) => render(watch::results(cx, args)?, output),
            Self::Jobs(Jobs::Log(args)) => render(watch::log(cx, args)?, output),
            Self::Jobs(Jobs::Stop(args)) => render(jobs::end::stop(cx, args)?, output),
            Self::Jobs(Jobs::Retry(args)) => render(jobs::retry(cx, args)?, output),
            Self::Jobs(Jobs::Clean(args)) => render(jobs::end::clean(cx, args)?, output),
            Self::Jobs(Jobs::Supervise(args)) => render(jobs::supervise(cx, args)?, output),
            Self::Wait(args) => render(background::wait(cx, args, engine)?, output),
        }
    }
}
