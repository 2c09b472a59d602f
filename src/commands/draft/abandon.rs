//! `draft abandon`: closes a slice without settling it, and records why.

use serde::Serialize;

use crate::backlog::ledger::landing::{MovedRecommendation, commit_with_record};
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::base::redact::redact_prose;
use crate::base::report::{Report, Text};
use crate::commands::args::slice::SliceArgs;
use crate::commands::args::text::stored_text;
use crate::model::record::{Record, RecordBuilder, RecordOutcome};
use crate::model::state;
use crate::model::state::Loop;
use crate::storage::git::Oid;
use crate::team::numbers;
use crate::workflow::{Context, slice};

#[derive(clap::Args, Debug)]
pub struct Args {
    #[command(flatten)]
    slice: SliceArgs,
    /// Why, for the record
    #[arg(long, value_parser = stored_text, allow_hyphen_values = true)]
    reason: String,
}

/// The report of `draft abandon` names the slice and the record that closed it.
#[derive(Serialize)]
pub struct AbandonReport {
    #[serde(flatten)]
    slice: Slice,
    record: Oid,
    reason: String,
    recommendations: Vec<MovedRecommendation>,
}

pub fn run(cx: &Context, args: Args) -> Result<AbandonReport> {
    let project = cx.project()?;
    let (mut held, mut here) = Loop::lock(&project)?;
    let slice = args.slice.or_active(&project, &here)?;
    let known = here.state.find(&slice).cloned();
    // A parked slice's plan file may be lost, and it must still be possible to close the slice.
    let text = match (project.read(&slice.plan_path())?, &known) {
        (None, Some(open)) => open.approved_plan().unwrap_or_default().to_owned(),
        // When a slice's worktree or branch was deleted, only the claim on its number is left.
        (None, None) if let Some(claim) = numbers::own_claims(&project, &slice, None)?.pop() => {
            if claim.by != project.actor()? {
                cx.console.warn(&format!("{slice} was claimed by {}, who may still be at work on it; tell them that its number is free", claim.by));
            }
            String::new()
        }
        _ => project.plan_text(&slice)?,
    };
    super::refuse_closed(&project, &here.state, &slice, &text)?;
    let open = known.map_or_else(|| slice::open(&project, &slice), Ok)?;

    // The number is released first, because a rerun after an interruption can finish the remaining steps only
    // while the slice is still open.
    numbers::release(&project, &slice, numbers::drafted_at(&open))?;
    let mut attempt = RecordBuilder::new(
        &open,
        &redact_prose(&text),
        &project.actor()?,
        RecordOutcome::Abandoned,
        Vec::new(),
    );
    attempt.proof.reason = Some(args.reason.clone());
    let (Record { id: record, .. }, recommendations) = commit_with_record(&project, attempt, None)?;
    state::close(&mut held, &mut here.state, &slice, RecordOutcome::Abandoned, record)?;
    Ok(AbandonReport { slice, record, reason: args.reason, recommendations })
}

impl Report for AbandonReport {
    fn text(&self, out: &mut Text) {
        out.good(format!("Abandoned {}. The record {} says why.", self.slice, self.record.short()));
        for moved in &self.recommendations {
            out.line(moved);
        }
        out.line("Its code changes are as you left them.");
    }
}
