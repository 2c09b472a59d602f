//! `draft renumber`: moves a slice to another phase number.

use serde::Serialize;

use crate::backlog::ledger;
use crate::base::error::{Error, Result};
use crate::base::ids::{Phase, Slice};
use crate::base::report::{Report, Text, count, short_list};
use crate::commands::args::slice::SliceArgs;
use crate::model::project::Project;
use crate::model::state::{Loop, LoopPosition};
use crate::team::numbers;
use crate::team::numbers::{Renumbering, TokenOwner};
use crate::workflow::{Context, slice};

#[derive(clap::Args, Debug)]
pub struct Args {
    #[command(flatten)]
    slice: SliceArgs,
    /// The phase to move it to, as a folder name or a number [default: the next free one]
    #[arg(long, value_name = "PHASE")]
    to: Option<Phase>,
    /// Show what would move, and change nothing
    #[arg(long)]
    dry_run: bool,
}

/// The report of `draft renumber` lists the files and test tokens that move.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RenumberReport {
    dry_run: bool,
    #[serde(flatten)]
    steps: Renumbering,
    position: LoopPosition,
}

pub fn run(cx: &Context, args: Args) -> Result<RenumberReport> {
    let project = cx.project()?;
    let (mut held, mut here) = Loop::lock(&project)?;
    if let Some(path) = project.repo.conflicted_path()? {
        return Err(Error::new(format!("{path} is in conflict, so it may hold two slices' work")).hint(
            "run `git merge --abort` or `git rebase --abort`, renumber, commit, and then merge again",
        ).hint(
            "to rebase instead, squash the branch first, since its earlier commits still hold the old name",
        ));
    }
    let prepared = match Renumbering::unfinished(&project)? {
        Some(unfinished) => {
            cx.console
                .warn(&format!("the move of {} was interrupted, and is finished first", unfinished.from));
            unfinished.resume(&project, &here.state)?
        }
        None => {
            let slice = choose_slice(&project, &here, &args.slice)?;
            project.plan_text(&slice)?;
            Renumbering::plan(&project, &here.state, &slice, args.to.as_ref())?
        }
    };
    let opening = slice::open(&project, &prepared.steps.to)?.opening;
    if !args.dry_run {
        let Renumbering { from, to, reopens, .. } = &prepared.steps;
        ledger::revise(&project, |revision| revision.renumber(from, to, *reopens))?;
    }
    let steps =
        if args.dry_run { prepared.steps } else { prepared.apply(&mut held, &mut here.state, opening)? };
    Ok(RenumberReport { dry_run: args.dry_run, steps, position: Loop::of(&project, here.state)?.position() })
}

/// Returns the slice that was named, or else the first one here whose number collides, or else the active or
/// the last one.
fn choose_slice(project: &Project, here: &Loop, args: &SliceArgs) -> Result<Slice> {
    if let Some(named) = args.named(project, here)? {
        return Ok(named);
    }
    let must_move = numbers::collisions(project)?.into_iter().filter(|each| each.moves.here);
    match must_move.filter_map(|each| each.moves.slice()).min().or_else(|| here.active_slice().cloned()) {
        Some(slice) => Ok(slice),
        None => args.or_last(project, here),
    }
}

impl Report for RenumberReport {
    fn text(&self, out: &mut Text) {
        let Renumbering { from, to, reopens, files, tokens } = &self.steps;
        out.good(format!("{} {from} to {to}.", if self.dry_run { "Would move" } else { "Moved" }));
        for file in files {
            let back =
                if file.restores.is_some() { "; the other slice's file gets its place back" } else { "" };
            out.line(format!("  {} -> {}{back}", file.from, file.to));
        }
        let tokens_of = |owner| {
            let found = tokens.iter().filter(|token| token.owner == owner);
            let places: Vec<_> = found.map(|token| format!("{}:{}", token.file, token.line)).collect();
            (!places.is_empty()).then(|| (count(places.len(), "token"), short_list(&places)))
        };
        if let Some((tokens, places)) = tokens_of(TokenOwner::Own) {
            out.line(format!("  {tokens} of its own: {places}"));
        }
        if let Some((tokens, places)) = tokens_of(TokenOwner::Other) {
            out.line(format!("  {tokens} left to the other slice: {places}"));
        }
        for token in tokens.iter().filter(|token| token.owner == TokenOwner::Unknown) {
            out.warn(format!(
                "{}:{} could be either slice's token, so it stays; if it is this one's, write {} there",
                token.file, token.line, to.id
            ));
        }
        if let Some(record) = reopens {
            out.line(format!(
                "Its record {} names the old id, so it has to be settled again.",
                record.short()
            ));
        }
        if !self.dry_run {
            out.next("status");
        }
    }
}
