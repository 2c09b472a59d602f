//! What a reviewer said, in the form that the loop state and the record keep.

mod finding;
mod kind;
mod reviews;
mod round;
#[cfg(test)]
mod tests;
mod value;

pub use finding::{FindingAnchor, FindingId, FindingSeverity, ReviewFinding};
pub use kind::ReviewKind;
pub use reviews::{FindingWaiver, Reviews};
pub use round::{
    CriterionReview, DiffExtent, PromptCut, ReviewAnswer, ReviewConclusion, ReviewRound, ReviewRounds,
    TaskVerdict,
};
pub use value::{ReviewTallies, ReviewerTally};
