//! The state of a slice's reviews at one step.

use std::collections::BTreeMap;

use super::{FindingId, ReviewKind, ReviewRound, ReviewRounds};
use crate::base::actor::Actor;
use crate::base::time::VerbatimTime;
use crate::model::policy::Provider;

/// What reviewers have said about a slice.
#[derive(Default)]
pub struct Reviews {
    /// Those of this step.
    pub rounds: BTreeMap<ReviewKind, ReviewRound>,
    pub earlier: ReviewRounds,
    /// The waivers that have not expired.
    pub waived: BTreeMap<FindingId, FindingWaiver>,
    /// Deep-verify will put the criteria to a model, if no gate refuses first.
    pub awaits_a_model: bool,
    /// The config's provider for deep-verify, where a flag puts the mock in its place.
    pub passed_over: Option<Provider>,
}

/// A person's permission for one finding to stand for a time.
pub struct FindingWaiver {
    pub reason: String,
    pub by: Actor,
    pub expires_at: VerbatimTime,
}

impl Reviews {
    /// How many rounds have failed, if this step's did and the review is one that converges.
    pub fn attempts(&self, kind: ReviewKind) -> Option<usize> {
        let objects = kind.converges() && self.rounds.get(&kind).is_some_and(ReviewRound::objects);
        objects.then(|| self.earlier.objections(kind) + 1)
    }
}
