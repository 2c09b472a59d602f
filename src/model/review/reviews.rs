//! The state of a slice's reviews at one step.

use std::collections::BTreeMap;

use super::{FindingId, ReviewKind, ReviewRound, ReviewRounds};
use crate::base::actor::Actor;
use crate::base::time::VerbatimTime;
use crate::model::policy::Provider;

/// The reviews of a slice: those of the current command, the earlier ones, and the waivers.
#[derive(Default)]
pub struct Reviews {
    /// The rounds that the current command ran.
    pub rounds: BTreeMap<ReviewKind, ReviewRound>,
    pub earlier: ReviewRounds,
    /// The waivers that have not expired.
    pub waived: BTreeMap<FindingId, FindingWaiver>,
    /// Whether deep-verify is still going to put the criteria to a model, unless a gate refuses first.
    pub awaits_a_model: bool,
    /// The configured provider of deep-verify, if a flag has replaced it with the mock.
    pub passed_over: Option<Provider>,
}

/// A person's permission to leave one finding unfixed for a time.
pub struct FindingWaiver {
    pub reason: String,
    pub by: Actor,
    pub expires_at: VerbatimTime,
}

impl Reviews {
    /// The number of failed rounds, if the current round failed and the review's rounds are limited.
    pub fn attempts(&self, kind: ReviewKind) -> Option<usize> {
        let objects = kind.converges() && self.rounds.get(&kind).is_some_and(ReviewRound::is_objection);
        objects.then(|| self.earlier.objections(kind) + 1)
    }
}
