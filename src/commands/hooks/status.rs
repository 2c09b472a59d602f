//! `hooks status`: shows which of the hooks git would run.

use crate::base::error::Result;
use crate::storage::git::Repo;
use crate::team::githooks::HookSetup;
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct Args {}

pub fn run(cx: &Context, _: Args) -> Result<HookSetup> {
    HookSetup::of(&Repo::open(&cx.dir)?)
}
