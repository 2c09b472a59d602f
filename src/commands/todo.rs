//! `todo`: a task's own checklist.

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::ids::TaskId;
use crate::base::pattern::pattern;
use crate::base::report::{Report, Text, one_line};
use crate::commands::args::text;
use crate::model::plan;
use crate::model::state::{LoopEvent, OpenSlice, Todo};
use crate::workflow::{Context, slice};

#[derive(clap::Args, Debug)]
pub struct TodoTaskArgs {
    /// The task [default: the one to work on now]
    #[arg(long, value_name = "ID")]
    task: Option<String>,
}

#[derive(clap::Args, Debug)]
pub struct TodoSetArgs {
    #[command(flatten)]
    of: TodoTaskArgs,
    /// The items, one an argument or a line; `[x]` before one ticks it
    #[arg(required = true, value_name = "ITEM", value_parser = text::stored_text)]
    items: Vec<String>,
}

/// The report of the `todo` commands is a task's checklist.
#[derive(Serialize)]
pub struct Checklist {
    task: TaskId,
    items: Vec<Todo>,
}

impl TodoTaskArgs {
    fn find(&self, cx: &Context) -> Result<(OpenSlice, TaskId)> {
        let (_, here) = cx.open()?;
        let active = here.building()?;
        let (open, plan) = (&active.open, plan::read(&active.text).plan);
        let task = match &self.task {
            Some(typed) => plan.find_task(&open.slice, typed)?,
            None => open.progress().current(&plan).ok_or_else(|| {
                if plan.tasks.is_empty() {
                    Error::new(format!("{} has no task to hold a to-do list", open.slice))
                        .hint("add one to its plan, and approve that again")
                } else {
                    Error::new(format!("every task of {} is done", open.slice)).hint("name one with --task")
                }
            })?,
        };
        Ok((open.clone(), task.id))
    }
}

pub fn list(cx: &Context, of: TodoTaskArgs) -> Result<Checklist> {
    let (open, task) = of.find(cx)?;
    Ok(Checklist { task, items: open.todos(task).to_vec() })
}

pub fn set(cx: &Context, args: TodoSetArgs) -> Result<Checklist> {
    files::refuse_if_read_only()?;
    let (_, task) = args.of.find(cx)?;
    let item = |line: &str| {
        let parts = pattern!(r"^\s*(?:[-*+]\s+|\d+[.)]\s+)?(?:\[\s*([xX])?\s*\])?(.*)").captures(line)?;
        let text = one_line(parts[2].trim());
        (!text.is_empty()).then(|| Todo { text, done: parts.get(1).is_some() })
    };
    let items: Vec<_> = args.items.iter().flat_map(|given| given.lines()).filter_map(item).collect();
    slice::add_step(cx, "a checklist", |_| Ok(LoopEvent::Todos { task, items: items.clone() }))?;
    Ok(Checklist { task, items })
}

impl Report for Checklist {
    fn text(&self, out: &mut Text) {
        match self.items.iter().filter(|item| item.done).count() {
            _ if self.items.is_empty() => out.line(format!("{} has no checklist.", self.task)),
            done => out.line(format!("{}: {done} of {} ticked", self.task, self.items.len())),
        }
        for item in &self.items {
            out.line(format!("  {item}"));
        }
    }
}
