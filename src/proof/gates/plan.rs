//! Gates on the plan itself.

use super::{Facts, Policy};
use crate::base::actor::Approver;
use crate::model::policy::{Profile, Tier};
use crate::model::ruling::{GateVerdict, Problem, Ruling};

pub fn phase_collision(facts: &Facts, _: &[Ruling]) -> GateVerdict {
    let remedy = "run `git cadence draft renumber`";
    GateVerdict::unless(facts.collision.iter().map(|message| Problem::new(message, remedy)))
}

pub fn soft_cap(policy: &Policy) -> GateVerdict {
    if (policy.profile, policy.tier) != (Profile::Auto, Tier::Complex) {
        return GateVerdict::Skipped("it is for complex slices under the auto profile".into());
    }
    GateVerdict::unless([Problem::new(
        "a complex slice under the auto profile would go unreviewed",
        "split the slice, or write `profile: standard` in the plan's frontmatter",
    )])
}

pub fn draft_read(facts: &Facts, _: &[Ruling]) -> GateVerdict {
    let path = facts.slice.plan_path();
    let changed = facts.unapproved_changes.iter().map(|diff| {
        let remedy = "read the change, then run `git cadence draft approve` again";
        Problem::new(format!("{path} changed after it was approved"), remedy)
            .at(&path, None)
            .showing(diff.clone())
    });
    let unseen = (facts.policy.needs_a_person && facts.approver != Some(Approver::Person)).then(|| {
        let remedy = "have a person run `git cadence draft approve` at a terminal";
        Problem::new("approval.human is on, and no person approved the plan", remedy).at(&path, None)
    });
    GateVerdict::unless(changed.chain(unseen))
}
