//! `done`, `block` and `needs-context`, which record the outcome of a task.

use crate::base::error::{Error, Result};
use crate::commands::args::allow_gate::AllowGateArgs;
use crate::model::policy::{Gate, TaskClass};
use crate::model::ruling::Waiver;
use crate::model::state::{Execution, Isolation, TaskStatus};
use crate::workflow::Context;
pub use crate::workflow::task::TaskReport;
use crate::workflow::task::{self, TaskUpdate};

#[derive(clap::Args, Debug)]
pub struct Args {
    #[command(flatten)]
    task: ShortArgs,
    /// DONE, DONE_WITH_CONCERNS, NEEDS_CONTEXT or BLOCKED
    #[arg(long, default_value = "DONE")]
    status: String,
}

// The arguments of the commands whose name gives the status.
#[derive(clap::Args, Debug)]
pub struct ShortArgs {
    /// The task, such as T1
    id: String,
    /// What the record should say about it
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    notes: String,
    /// Record it even if the task's review refuses
    #[arg(long, hide = true)]
    allow_per_task_failure: bool,
    /// Record it even if undeclared files changed, under `boundaryEnforcement: block`
    #[arg(long, hide = true)]
    allow_boundary_breach: bool,
    /// Record it even if its checklist has open items
    #[arg(long, hide = true)]
    allow_open_todos: bool,
    #[command(flatten)]
    allowed: AllowGateArgs,
    /// Whether a subagent did the work; `dispatch` makes boundaries block for the whole slice
    #[arg(long)]
    execution: Option<Execution>,
    /// Whether the work had a worktree of its own
    #[arg(long)]
    isolation: Option<Isolation>,
    /// The class of model that did the work
    #[arg(long)]
    model_class: Option<TaskClass>,
}

impl ShortArgs {
    pub fn with(self, status: TaskStatus) -> Args {
        Args { task: self, status: status.to_string() }
    }
}

pub fn run(cx: &Context, Args { task: args, status: typed }: Args) -> Result<TaskReport> {
    let status = typed.parse().ok().filter(|status: &TaskStatus| status.is_outcome()).ok_or_else(|| {
        Error::bad_input(format!("`{typed}` is not a task status"))
            .hint("use DONE, DONE_WITH_CONCERNS, NEEDS_CONTEXT or BLOCKED")
    })?;
    crate::base::files::refuse_if_read_only()?;
    let project = cx.project()?;
    let mut waivers = args
        .allowed
        .waivers(&project.config)?
        .with_flags([(Gate::PerTaskVerify, args.allow_per_task_failure)]);
    for (gate, flag, is_given) in [
        (Gate::BoundaryScan, "--allow-boundary-breach", args.allow_boundary_breach),
        (Gate::StructuralVerifier, "--allow-open-todos", args.allow_open_todos),
    ] {
        if is_given {
            waivers.add(gate, None, Waiver { flag: flag.into(), reason: None });
        }
    }
    let update = TaskUpdate {
        execution: args.execution,
        isolation: args.isolation,
        model_class: args.model_class,
        waivers,
        ..TaskUpdate::new(args.id, status, args.notes)
    };
    task::record(cx, &project, &update, None)
}
