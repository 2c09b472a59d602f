//! A change must leave the criteria of earlier slices their tests, as the pull-request check demands.

use super::{Facts, Judged, LandedCriteria};
use crate::model::ruling::{GateVerdict, Ruling};

pub fn judge(facts: &Facts, _: &[Ruling]) -> Judged {
    Ok(match facts.landed.get()? {
        LandedCriteria::Untouched => GateVerdict::Skipped("no test of an earlier slice has changed".into()),
        LandedCriteria::Checked(problems) => GateVerdict::unless(problems.iter().cloned()),
        LandedCriteria::Unreadable(why) => GateVerdict::Unchecked(why.clone()),
    })
}
