//! `hooks install`: installs the git hooks.

use crate::base::error::Result;
use crate::model::project::Project;
use crate::team::githooks;
use crate::team::githooks::HookSetup;
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct Args {}

pub fn run(cx: &Context, _: Args) -> Result<HookSetup> {
    githooks::install(&Project::locate(&cx.dir)?.repo)
}
