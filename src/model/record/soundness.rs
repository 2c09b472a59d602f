//! Whether a stamp's record is really the plan's own.

use super::{HashVerdict, Record, RecordOutcome, plan_diff};
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::model::plan;
use crate::model::ruling::Problem;

/// The way to a new record for a settled slice.
pub fn again(slice: &Slice) -> String {
    format!("run `git cadence draft reopen {}` and settle it again", slice.args())
}

impl Record {
    /// Why this record cannot speak for the plan `text` of `slice`.
    pub fn unsound(&self, slice: &Slice, text: &str) -> Result<Option<Problem>> {
        Ok(self.mismatch(slice)?.or_else(|| self.plan_edited(slice, text)))
    }

    /// Why this record settles no version of `slice`. An imported one is history, and is taken as it is.
    pub fn foreign(&self, slice: &Slice) -> Result<Option<Problem>> {
        if self.proof.is_none() && self.summary.is_settled() && self.summary.draft_id == slice.id.to_string()
        {
            return Ok(None);
        }
        self.mismatch(slice)
    }

    fn mismatch(&self, slice: &Slice) -> Result<Option<Problem>> {
        let id = self.id.short();
        let owner = self
            .proof
            .as_ref()
            .map(|proof| &proof.slice)
            .filter(|owner| *owner != slice)
            .map(Slice::to_string);
        let owner =
            owner.or((self.summary.draft_id != slice.id.to_string()).then(|| self.summary.draft_id.clone()));
        let afresh =
            "take the `record:` line out, set the status to PENDING, and approve and settle the plan";
        Ok(if let Some(owner) = owner {
            Some(Problem::new(format!("the record {id} belongs to another slice, {owner}"), afresh))
        } else if self.outcome() != RecordOutcome::Settled || !self.summary.is_settled() {
            let what = if self.outcome() == RecordOutcome::Abandoned {
                "an abandonment"
            } else {
                "a refused attempt"
            };
            Some(Problem::new(format!("the record {id} is {what}"), afresh))
        } else if self.summary.verify()? == HashVerdict::Mismatch {
            Some(Problem::new(
                format!("the summary in the record {id} does not match its hash"),
                again(slice),
            ))
        } else {
            None
        })
    }

    pub fn plan_edited(&self, slice: &Slice, text: &str) -> Option<Problem> {
        let content = plan::content(text);
        (self.plan.as_ref() != Some(&content)).then(|| {
            let problem = Problem::new(
                "the plan differs from the one that was settled",
                format!("undo the edit, or {}", again(slice)),
            );
            problem.showing(plan_diff(self.plan.as_deref().unwrap_or_default(), &content))
        })
    }
}
