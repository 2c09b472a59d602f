//! What a reviewer said, in the form that the loop state and the record keep.

mod finding;
mod kind;
mod reviews;
mod round;

pub use finding::{Anchor, Finding, FindingId, Severity};
pub use kind::Seat;
pub use reviews::{FindingWaiver, Reviews};
pub use round::{Answer, Conclusion, Extent, Judgement, Round, Rounds, TaskVerdict};
