//! Shows which of the hooks git would run.

use crate::commands::Context;
use crate::error::Result;
use crate::git::Repo;
use crate::githooks::State;

#[derive(clap::Args, Debug)]
pub struct Args {}

pub fn run(cx: &Context, _: Args) -> Result<State> {
    State::of(&Repo::open(&cx.dir)?)
}
