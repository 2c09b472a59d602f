//! `settle`, in the foreground or the background, and `wait`.

mod args;
pub mod background;
mod from_change;

pub use args::Args;

use crate::base::error::{Error, Result};
use crate::base::files;
use crate::commands::CommandRunner;
use crate::model::state::Loop;
pub use crate::workflow::settle::Settlement;
use crate::workflow::settle::settle;
use crate::workflow::{Context, source_spec};

pub fn run(cx: &Context, mut args: Args, run_command: CommandRunner) -> Result<Settlement> {
    files::refuse_if_read_only()?;
    let (project, mut here) = cx.open()?;
    let (title, options) = (args.title.take(), args.options(&project.config)?);
    if let Some(title) = title {
        if let Some(slice) = here.active_slice() {
            return Err(Error::new(format!("--title writes a new plan, and {slice} is open already"))
                .hint("leave --title out to settle it"));
        }
        from_change::open_a_slice(cx, &project, &title, options.base.as_deref(), run_command)?;
        here = Loop::read(&project)?;
    }
    if let Ok(active) = here.building()
        && source_spec::record_ticked_tasks(cx, &project, active)?
    {
        here = Loop::read(&project)?;
    }
    settle(cx, &project, &here, &options).map_err(|error| {
        if here.active.is_some() {
            error
        } else {
            error.hint("to record a finished change that has no plan, give it a `--title`")
        }
    })
}
