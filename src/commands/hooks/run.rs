//! `hooks run`: what the installed scripts call, with the arguments and the input that git gave them.

use std::io::Read;

use super::pre_push::{self, PushVerdict};
use crate::base::error::{ErrorContext, Result};
use crate::storage::git::Repo;
use crate::team::githooks::{self, Hook, stamps};
use crate::team::notes;
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct Args {
    hook: Hook,
    /// The hook's own arguments
    words: Vec<String>,
}

pub fn run(cx: &Context, args: Args) -> Result<PushVerdict> {
    let mut input = Vec::new();
    std::io::stdin().read_to_end(&mut input).doing(|| "could not read the hook's input")?;
    let input = String::from_utf8_lossy(&input);
    if args.hook == Hook::PrePush {
        let verdict =
            pre_push::run(cx, &args.words, &input).doing(|| "git cadence could not check this push");
        return verdict.map_err(|error| error.hint(pre_push::BYPASS_HINT));
    }
    // The user's git command has already succeeded, so any failure from here on is only a warning.
    let maintained = Repo::open(&cx.dir).and_then(|repo| {
        cx.best_effort(update_notes(&repo, &args, &input).doing(|| "git cadence could not write its notes"));
        githooks::repair_if_displaced(&repo)
    });
    cx.best_effort(maintained.doing(|| "git cadence could not look after its hooks"));
    Ok(PushVerdict::default())
}

fn update_notes(repo: &Repo, args: &Args, input: &str) -> Result<()> {
    let commits = if args.hook == Hook::PostCommit || args.words == ["amend"] {
        Vec::from_iter(repo.read_ref("HEAD")?)
    } else {
        // Take every commit that is new to this branch, including those from a pull. A rebase's input has
        // lines of `old new`.
        let old = input.lines().next_back().and_then(|line| line.split(' ').next());
        stamps::commits(repo, &["HEAD".to_owned(), format!("^{}", old.unwrap_or("ORIG_HEAD"))])?
    };
    notes::update(repo, &commits).map(drop)
}
