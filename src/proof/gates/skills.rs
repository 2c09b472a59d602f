//! The agent must have used the skills that the config or the plan requires.

use super::{Facts, Judged};
use crate::model::ruling::{GateVerdict, Problem, Ruling};

pub fn judge(facts: &Facts, _: &[Ruling]) -> Judged {
    if facts.policy.required_skills.is_empty() {
        return Ok(GateVerdict::Skipped("no skill is required".into()));
    }
    if !facts.policy.sees_skills {
        return Ok(GateVerdict::Unchecked(
            "telemetry.skillInvocations is off, so no use of a skill is seen".into(),
        ));
    }
    let invoked = facts.skills.get()?;
    // A host puts a plug-in's name before its skills.
    let used = |wanted: &str| {
        invoked.iter().any(|skill| skill == wanted || skill.rsplit(':').next() == Some(wanted))
    };
    let missing = facts.policy.required_skills.iter().filter(|skill| !used(skill));
    Ok(GateVerdict::unless(missing.map(|skill| {
        Problem::new(
            format!("the required skill `{skill}` was not used during this slice"),
            "use it; the hooks of `git cadence host install` report that, and so does `git cadence hook skill-invoke`",
        )
    })))
}
