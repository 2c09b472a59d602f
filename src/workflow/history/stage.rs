//! How far a slice has come and how it was judged, in the words that every view of it uses.

use std::fmt;

use super::account::AttemptAccount;
use crate::base::choice::choice;
use crate::model::record::{RecordOutcome, Verdict};
use crate::model::state::{LoopPosition, OpenSlice};

choice! {
    /// The stage that a slice has reached.
    SliceStage {
        /// It has a spec, and no plan yet.
        Spec = "spec",
        /// It has a plan that no worktree of this clone has taken up.
        Open = "open",
        Draft = "draft",
        Build = "build",
        /// Its last attempt to settle was refused.
        Refused = "refused",
        Settled = "settled",
        Abandoned = "abandoned",
    }
}

impl SliceStage {
    pub fn of_open(open: &OpenSlice) -> Self {
        match open.position() {
            LoopPosition::Build if open.was_refused() => Self::Refused,
            LoopPosition::Build => Self::Build,
            _ => Self::Draft,
        }
    }

    pub fn after(outcome: RecordOutcome) -> Self {
        match outcome {
            RecordOutcome::Settled => Self::Settled,
            RecordOutcome::Refused => Self::Refused,
            RecordOutcome::Abandoned => Self::Abandoned,
        }
    }
}

/// A slice's stage, with the judgement of the attempt that brought it there.
#[derive(Clone, Copy)]
pub struct SliceHeadline {
    pub stage: SliceStage,
    pub verdict: Option<Verdict>,
    pub flags: usize,
    pub is_bypassed: bool,
}

impl SliceHeadline {
    /// Returns what is known without a record. A refusal is always a `fail`.
    pub fn of_stage(stage: SliceStage) -> Self {
        let verdict = (stage == SliceStage::Refused).then_some(Verdict::Fail);
        Self { stage, verdict, flags: 0, is_bypassed: false }
    }

    pub fn of_attempt(attempt: &AttemptAccount) -> Self {
        Self {
            stage: SliceStage::after(attempt.outcome),
            verdict: attempt.verdict,
            flags: attempt.flags.len(),
            is_bypassed: !attempt.bypasses.is_empty(),
        }
    }

    /// A slice that has moved on since its last attempt, as a reopened one has, does not keep that verdict.
    pub fn of(stage: SliceStage, last: Option<&AttemptAccount>) -> Self {
        last.map(Self::of_attempt).filter(|headline| headline.stage == stage).unwrap_or(Self::of_stage(stage))
    }

    pub fn verdict_words(self) -> Option<String> {
        self.verdict.map(|verdict| verdict.with_count(self.flags))
    }
}

impl fmt::Display for SliceHeadline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.stage)?;
        if let Some(verdict) = self.verdict_words() {
            write!(f, ", verdict {verdict}")?;
        }
        f.write_str(if self.is_bypassed { ", bypassed" } else { "" })
    }
}
