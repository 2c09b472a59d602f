//! `draft reopen`: takes a closed slice back into the loop.

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::ids::Slice;
use crate::base::report::{Report, Text};
use crate::commands::args::slice::SliceArgs;
use crate::model::plan;
use crate::model::plan::PlanStatus;
use crate::model::record::{Record, RecordOutcome};
use crate::model::state::{Loop, LoopEvent, LoopPosition, OpenSlice};
use crate::storage::git::Oid;
use crate::team::numbers;
use crate::workflow::{Context, slice};

#[derive(clap::Args, Debug)]
pub struct Args {
    #[command(flatten)]
    slice: SliceArgs,
}

/// The report of `draft reopen` names the slice and its position in the loop.
#[derive(Serialize)]
pub struct ReopenReport {
    #[serde(flatten)]
    slice: Slice,
    /// The slice's current record, which stays valid until the next settle replaces it.
    record: Oid,
    position: LoopPosition,
}

pub fn run(cx: &Context, args: Args) -> Result<ReopenReport> {
    let project = cx.project()?;
    let (mut held, mut here) = Loop::lock(&project)?;
    let slice = args.slice.or_last(&project, &here)?;
    if let Some(active) = here.active_slice() {
        return Err(Error::new(format!("{active} is open, in {}", here.position()))
            .hint("settle or abandon it before you reopen a slice"));
    }
    let text = project.plan_text(&slice)?;
    let record = Record::current(&project, &slice).map_err(|mut error| {
        error.hints.retain(|hint| !hint.contains("draft reopen"));
        error.hint(format!("if the record cannot be recovered, {}", start_over_hint(&slice)))
    })?;
    let closed = record.outcome() != RecordOutcome::Refused;
    if !closed || record.proof.as_ref().is_some_and(|proof| proof.slice != slice) {
        return Err(Error::new(format!("{slice} has no settled record of its own to reopen"))
            .hint(start_over_hint(&slice)));
    }

    let was_abandoned = record.outcome() == RecordOutcome::Abandoned;
    // The slice is already open if its stamped plan was checked out again after an earlier reopen.
    let open = match here.state.find(&slice).filter(|open| open.supersedes() == Some(record.id)) {
        Some(open) => open.clone(),
        None => {
            let mut open = match record.proof {
                Some(proof) => OpenSlice::new(slice.clone(), proof.opening, proof.steps),
                // An imported record has no steps to continue from.
                None => slice::open(&project, &slice)?,
            };
            open.push(&project.actor()?, LoopEvent::Reopened { record: record.id });
            open
        }
    };
    if was_abandoned {
        numbers::renew(&project, &open)?;
    }
    let position = open.position();
    here.state.put(open);
    held.save(&here.state, &format!("Reopen {slice}"))?;
    project.write(&slice.plan_path(), &plan::edit::stamp(&text, PlanStatus::Pending, None)?)?;
    Ok(ReopenReport { slice, record: record.id, position })
}

fn start_over_hint(slice: &Slice) -> String {
    format!(
        "set the plan's status to PENDING, take out any `record:` line, and run `git cadence draft approve {}`",
        slice.args()
    )
}

impl Report for ReopenReport {
    fn text(&self, out: &mut Text) {
        let kept = if self.position == LoopPosition::Build { " with its progress" } else { "" };
        out.good(format!("Reopened {}{kept}. The loop is in {}.", self.slice, self.position));
        out.line(format!(
            "Settling it again replaces the record {}, which stays in the store.",
            self.record.short()
        ));
    }
}
