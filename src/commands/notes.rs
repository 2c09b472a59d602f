//! `notes rebuild`: derives every git note again from history.

use crate::base::error::Result;
use crate::storage::git::Repo;
use crate::team::notes::NotesRebuilt;
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct Args {}

pub fn run(cx: &Context, _: Args) -> Result<NotesRebuilt> {
    NotesRebuilt::of(&Repo::open(&cx.dir)?)
}
