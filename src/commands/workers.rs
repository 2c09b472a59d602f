//! `workers`: the programs that jobs hand tasks to.

use serde::Serialize;

use crate::base::error::{Error, Exit, Result};
use crate::base::report::{Report, Text};
use crate::model::project::Project;
use crate::workflow::Context;
use crate::workflow::jobs::{Worker, WorkerOrigin, WorkerRegistry};

#[derive(clap::Args, Debug)]
pub struct WorkerArgs {
    /// The worker
    name: String,
}

#[derive(clap::Args, Debug)]
pub struct WorkerCheckArgs {
    /// The worker [default: the default one]
    name: Option<String>,
}

#[derive(clap::Args, Debug)]
pub struct WorkerAcceptArgs {
    /// The worker
    name: String,
    /// Let it run with a flag that turns its sandbox or its permission checks off
    #[arg(long)]
    allow_unsafe: bool,
}

#[derive(clap::Args, Debug)]
pub struct WorkerAddArgs {
    #[command(flatten)]
    worker: WorkerAcceptArgs,
    /// Its command line, which gets a task's packet on standard input
    #[arg(last = true, required = true)]
    argv: Vec<String>,
}

/// The report of the `workers` commands lists workers and whether each one can run.
#[derive(Serialize)]
pub struct WorkerList {
    workers: Vec<WorkerRow>,
    #[serde(skip)]
    is_check: bool,
}

#[derive(Serialize)]
struct WorkerRow {
    #[serde(flatten)]
    worker: Worker,
    default: bool,
    /// Why the worker cannot run.
    problem: Option<String>,
}

fn worker_list(
    project: &Project,
    registry: &WorkerRegistry,
    workers: Vec<Worker>,
    is_check: bool,
) -> WorkerList {
    let row = |worker: Worker| WorkerRow {
        default: registry.default.as_ref() == Some(&worker.name),
        problem: registry
            .check_runnable(project, &worker)
            .err()
            .map(|error| [vec![error.chain()], error.hints].concat().join("; ")),
        worker,
    };
    WorkerList { workers: workers.into_iter().map(row).collect(), is_check }
}

pub fn list(cx: &Context) -> Result<WorkerList> {
    let project = cx.project()?;
    let registry = WorkerRegistry::read(&project)?;
    Ok(worker_list(&project, &registry, registry.all(&project), false))
}

pub fn check(cx: &Context, WorkerCheckArgs { name }: WorkerCheckArgs) -> Result<WorkerList> {
    let project = cx.project()?;
    let registry = WorkerRegistry::read(&project)?;
    Ok(worker_list(&project, &registry, vec![registry.find(&project, name.as_deref())?], true))
}

fn change(
    cx: &Context,
    name: &str,
    edit: impl FnOnce(&Project, &mut WorkerRegistry) -> Result<()>,
) -> Result<WorkerList> {
    let project = cx.project()?;
    cx.entitled(&project, "choosing what runs as a worker")?;
    let registry = WorkerRegistry::change(&project, |registry| edit(&project, registry))?;
    Ok(worker_list(&project, &registry, vec![registry.find(&project, Some(name))?], false))
}

pub fn add(
    cx: &Context,
    WorkerAddArgs { worker: WorkerAcceptArgs { name, allow_unsafe }, mut argv }: WorkerAddArgs,
) -> Result<WorkerList> {
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
        return Err(Error::bad_input(format!("`{name}` cannot be a worker's name"))
            .hint("use letters, digits, - _ and ."));
    }
    // The worker runs in another folder, so relative paths to files are made absolute.
    for word in argv.iter_mut().filter(|word| word.starts_with("./") || word.starts_with("../")) {
        let path = cx.dir.join(&*word);
        if let Some((dir, file)) = path.parent().and_then(|dir| dir.canonicalize().ok()).zip(path.file_name())
            && path.is_file()
        {
            *word = dir.join(file).to_string_lossy().into_owned();
        }
    }
    let worker = Worker { name: name.clone(), argv, origin: WorkerOrigin::Local };
    worker.refuse_unsafe(allow_unsafe)?;
    change(cx, &name, |_, registry| {
        registry.add(worker);
        Ok(())
    })
}

pub fn accept(cx: &Context, WorkerAcceptArgs { name, allow_unsafe }: WorkerAcceptArgs) -> Result<WorkerList> {
    change(cx, &name, |project, registry| {
        let worker = registry.find(project, Some(&name))?;
        worker.refuse_unsafe(allow_unsafe)?;
        registry.accept(project, &worker)
    })
}

pub fn set_default(cx: &Context, WorkerArgs { name }: WorkerArgs) -> Result<WorkerList> {
    change(cx, &name, |project, registry| {
        registry.default = Some(registry.find(project, Some(&name))?.name);
        Ok(())
    })
}

impl Report for WorkerList {
    fn text(&self, out: &mut Text) {
        for WorkerRow { worker, default, problem } in &self.workers {
            let default = if *default { ", default" } else { "" };
            out.line(format!("{} ({}{default}): {}", worker.name, worker.origin, worker.command_line()));
            match problem {
                Some(problem) => out.bad(format!("  cannot run: {problem}")),
                None => out.good("  can run"),
            }
        }
    }

    fn exit(&self) -> Exit {
        if self.is_check && self.workers.iter().any(|row| row.problem.is_some()) {
            Exit::Failure
        } else {
            Exit::Success
        }
    }
}
