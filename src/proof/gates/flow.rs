//! A slice that has a flow must have come to its end, with the code as it now is.

use super::{Facts, Judged};
use crate::model::ruling::{GateVerdict, Problem, Ruling};

pub fn judge(facts: &Facts, _: &[Ruling]) -> Judged {
    let problem = match (*facts.flow.get()?, facts.plan()?.front.flow) {
        _ if let Some(objection) = &facts.policy.wrong_flow => {
            Some(Problem::new(objection, "name one in the plan's frontmatter, and approve it again"))
        }
        (None, None) => Some(Problem::new(
            "the slice has no flow",
            "name one of `git cadence flow list` in the plan's frontmatter, as in `flow: feature`, and approve it again",
        )),
        (None, Some(named)) => Some(Problem::new(
            format!("the plan names the flow {named}, and was not approved with it"),
            "run `git cadence draft approve`",
        )),
        (Some(flow_position), _) => flow_position.required_action().map(|(what, command)| {
            Problem::new(
                format!("in {what}"),
                format!("see `git cadence status`, then `git cadence {command}`"),
            )
        }),
    };
    Ok(GateVerdict::unless(problem))
}
