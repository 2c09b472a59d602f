//! `undo`: reverts the active slice's last step. A settle cannot be undone, because the store only grows.

use serde::Serialize;

use crate::backlog::ledger;
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::hash::sha256;
use crate::base::ids::Slice;
use crate::base::report::{Report, Text};
use crate::model::flow::step_attempts;
use crate::model::record::{Record, RecordOutcome};
use crate::model::state::{self, ActiveSlice, Loop, LoopEvent, LoopPosition, LoopStep, OpenSpec};
use crate::team::numbers;
use crate::workflow::Context;

/// The report of `undo` says which step was reverted.
#[derive(Serialize)]
pub struct UndoReport {
    #[serde(flatten)]
    slice: Slice,
    undone: String,
    position: LoopPosition,
}

pub fn run(cx: &Context) -> Result<UndoReport> {
    let project = cx.project()?;
    let (mut held, mut here) = Loop::lock(&project)?;
    let step = here.active.as_ref().and_then(|active| active.open.steps_in_force().pop().cloned());
    let (Some(ActiveSlice { mut open, text }), Some(step)) = (here.active.take(), step) else {
        let mut error = Error::new("there is nothing to undo: no slice is active");
        if let Some(spec) = here.spec.as_ref().or(here.specified.as_ref()) {
            error = error.hint(format!("`git cadence spec abandon` closes the spec of {}", spec.slice));
        }
        return Err(here.state.last.iter().fold(error, |error, last| {
            error.hint(format!("{last} is closed and its record stays in the store; `git cadence draft reopen` takes it back to BUILD"))
        }));
    };
    let (slice, path) = (open.slice.clone(), open.slice.plan_path());
    let approvals = open.steps_in_force().into_iter().filter_map(LoopStep::approved_plan).count();
    if step.approved_plan().is_some() && approvals == 1 && step_attempts(&open.steps).next().is_some() {
        return Err(Error::new(format!("{slice} has taken steps of its flow, which rest on its approval"))
            .hint(
                "amend the plan and approve it again, or close the slice with `git cadence draft abandon`",
            ));
    }
    open.push(&project.actor()?, LoopEvent::Undone);

    let mut stays_open = !open.steps_in_force().is_empty();
    let undone = match step.event {
        LoopEvent::Drafted { scaffold } if scaffold == sha256(&text) => {
            // If the slice has a spec, the spec keeps the number and the recommendation until it is itself
            // abandoned.
            if project.root.join(&slice.spec_paths()[0]).exists() {
                let of_the_spec = |step: &&LoopStep| {
                    matches!(step.event, LoopEvent::SpecApproved { .. } | LoopEvent::Reviewed { .. })
                };
                let steps = open.steps.iter().filter(of_the_spec).cloned().collect();
                here.state.specs.push(OpenSpec { slice: slice.clone(), drafted_at: Some(step.at), steps });
            } else {
                numbers::release(&project, &slice, Some(step.at))?;
                ledger::revise(&project, |revision| {
                    revision.subject = format!("Undo the start of {slice}");
                    revision.undo_start(&slice)
                })?;
            }
            files::remove(&project.root.join(&path))?;
            format!("`draft new`, and removed {path}, which nobody had edited")
        }
        LoopEvent::Drafted { .. } => format!("`draft new`; {path} was edited, so it stays"),
        LoopEvent::Reopened { record } => {
            let outcome = Record::read(&project.store().stamped(&slice, &record.to_string())?)?.outcome();
            if outcome == RecordOutcome::Abandoned {
                numbers::release(&project, &slice, numbers::drafted_at(&open))?;
            }
            state::stamp(&project, &slice, outcome, record)?;
            stays_open = false;
            format!("the reopening; {slice} is {outcome} again")
        }
        LoopEvent::Task { id, entry, .. } => {
            format!("{id} {}; it is {} again", entry.status, open.progress().status(id))
        }
        _ => "the approval".to_owned(),
    };
    if stays_open {
        here.state.put(open);
    } else {
        here.state.remove(&slice);
    }
    held.save(&here.state, &format!("Undo a step of {slice}"))?;
    Ok(UndoReport { slice, undone, position: Loop::of(&project, here.state)?.position() })
}

impl Report for UndoReport {
    fn text(&self, out: &mut Text) {
        out.good(format!("Undid {}. The loop is in {}.", self.undone, self.position));
    }
}
