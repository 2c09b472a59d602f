//! The text of a new plan.

use super::PlanTemplate;
use super::syntax::encode;
use crate::base::ids::Slice;
use crate::model::policy::Tier;

/// The start of every placeholder. A placeholder ends at `]`.
pub const PLACEHOLDER: &str = "[fill in:";

pub const BLANK_CRITERION: &str = "\
### AC-1: [fill in: a short name]
Given [fill in: the starting state]
When [fill in: what happens]
Then [fill in: the result that a test can see]
";

pub const BLANK_TASK: &str = "\
### T1: [fill in: a short name]
- files: [fill in: the paths to change, tests included]
- action: [fill in: what to do]
- verify: [fill in: how to tell that it worked]
- done: AC-1
";

pub fn scaffold(slice: &Slice, title: &str, tier: Tier, template: Option<PlanTemplate>) -> String {
    let body = match template {
        None => include_str!("templates/plain.md"),
        Some(PlanTemplate::Bugfix) => include_str!("templates/bugfix.md"),
        Some(PlanTemplate::Feature) => include_str!("templates/feature.md"),
        Some(PlanTemplate::Refactor) => include_str!("templates/refactor.md"),
    };
    // A checkout may have given the templates CRLF line ends.
    let body =
        body.replace('\r', "").replace("{criterion}\n", BLANK_CRITERION).replace("{task}\n", BLANK_TASK);
    with_body(slice, title, tier, &body)
}

pub fn with_body(Slice { phase, id }: &Slice, title: &str, tier: Tier, body: &str) -> String {
    let title = encode(title);
    format!(
        "---\nphase: {phase}\nid: {id}\ntier: {tier}\nstatus: PENDING\n---\n\n# {id} — {title}\n\n\
         <!-- To link a test to a criterion, write its token, such as {id}/AC-1, in the test's title or \
         in a comment directly above it. -->\n\n{body}"
    )
}
