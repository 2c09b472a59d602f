//! The state of a slice's reviews at one step.

use std::collections::BTreeMap;

use super::{FindingId, Round, Rounds, Seat};
use crate::base::actor::Actor;
use crate::base::time::Written;
use crate::model::policy::Provider;

/// What reviewers have said about a slice.
#[derive(Default)]
pub struct Reviews {
    /// Those of this step.
    pub rounds: BTreeMap<Seat, Round>,
    pub earlier: Rounds,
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
    pub expires_at: Written,
}

impl Reviews {
    /// How many rounds have failed, if this step's did and the review is one that converges.
    pub fn attempts(&self, seat: Seat) -> Option<usize> {
        let objects = seat.converges() && self.rounds.get(&seat).is_some_and(Round::objects);
        objects.then(|| self.earlier.objections(seat) + 1)
    }
}
