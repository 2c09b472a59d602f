//! Checks that the record which a stamp names really belongs to the plan.

use super::{HashVerdict, Record, RecordOutcome, plan_diff};
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::model::plan;
use crate::model::ruling::Problem;

/// The advice on how to get a new record for a settled slice.
pub fn resettle_hint(slice: &Slice) -> String {
    format!("run `git cadence draft reopen {}` and settle it again", slice.args())
}

impl Record {
    /// The reason that this record is not valid for the plan `text` of `slice`, if there is one.
    pub fn stamp_problem(&self, slice: &Slice, text: &str) -> Result<Option<Problem>> {
        Ok(self.mismatch(slice)?.or_else(|| self.plan_edited(slice, text)))
    }

    /// The reason that this record settles no version of `slice`, if there is one. An imported record is
    /// history, so its hash is not checked.
    pub fn ownership_problem(&self, slice: &Slice) -> Result<Option<Problem>> {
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
        let start_over =
            "take the `record:` line out, set the status to PENDING, and approve and settle the plan";
        Ok(if let Some(owner) = owner {
            Some(Problem::new(format!("the record {id} belongs to another slice, {owner}"), start_over))
        } else if self.outcome() != RecordOutcome::Settled || !self.summary.is_settled() {
            let what = if self.outcome() == RecordOutcome::Abandoned {
                "an abandonment"
            } else {
                "a refused attempt"
            };
            Some(Problem::new(format!("the record {id} is {what}"), start_over))
        } else if self.summary.verify()? == HashVerdict::Mismatch {
            Some(Problem::new(
                format!("the summary in the record {id} does not match its hash"),
                resettle_hint(slice),
            ))
        } else {
            None
        })
    }

    pub fn plan_edited(&self, slice: &Slice, text: &str) -> Option<Problem> {
        let content = plan::content(text);
        (!self.plan.as_ref().is_some_and(|settled| plan::says_the_same(settled, &content))).then(|| {
            let problem = Problem::new(
                "the plan differs from the one that was settled",
                format!("undo the edit, or {}", resettle_hint(slice)),
            );
            problem.showing(plan_diff(self.plan.as_deref().unwrap_or_default(), &content))
        })
    }
}
