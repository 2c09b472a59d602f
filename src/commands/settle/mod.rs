//! `settle run`, in the foreground or the background, and `wait`.

mod args;
pub mod background;

pub use args::Args;

use crate::base::error::Result;
use crate::base::files;
use crate::workflow::Context;
pub use crate::workflow::settle::Settlement;
use crate::workflow::settle::settle;

pub fn run(cx: &Context, args: Args) -> Result<Settlement> {
    files::refuse_if_read_only()?;
    let (project, here) = cx.open()?;
    settle(cx, &project, &here, &args.options(&project.config)?)
}
