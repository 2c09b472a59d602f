//! `progress`: the single best next step.

use schemars::JsonSchema;
use serde::Serialize;

use crate::backlog::ledger::digest::BacklogDigest;
use crate::base::error::Result;
use crate::base::report::{Report, Text, count};
use crate::workflow::Context;
use crate::workflow::next_step::{NextSteps, Suggestion};

/// The report of `progress` gives the next command to run, and why.
#[derive(Serialize, JsonSchema)]
pub struct ProgressReport {
    #[serde(flatten)]
    next: Suggestion,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

pub fn run(cx: &Context) -> Result<ProgressReport> {
    let (project, here) = cx.open()?;
    let pending = BacklogDigest::of(&project)?.settle_pending;
    let note = (pending > 0).then(|| {
        format!(
            "{} settled and not shipped; `git cadence sync` ships what has landed.",
            count(pending, "recommendation")
        )
    });
    Ok(ProgressReport { next: NextSteps::of(&project, &here)?.first(), note })
}

impl Report for ProgressReport {
    fn text(&self, out: &mut Text) {
        self.next.text(out);
        if let Some(note) = &self.note {
            out.line(format!("Note: {note}"));
        }
    }
}

impl Report for Suggestion {
    fn text(&self, out: &mut Text) {
        out.line(format!("Next: git {}", self.command));
        out.line(format!("Reason: {}", self.reason));
    }
}
