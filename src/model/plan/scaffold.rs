//! The text of a new plan.

use super::edit::code;
use super::syntax::{encode, list};
use super::{NamedTest, PlanTemplate, ProofKind};
use crate::base::ids::Slice;
use crate::base::pattern::pattern;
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
        Some(PlanTemplate::Refactor) if tier == Tier::QuickFix => {
            &include_str!("templates/plain.md").replacen("## Tasks", "- proof: preserves\n\n## Tasks", 1)
        }
        _ if tier == Tier::QuickFix => include_str!("templates/plain.md"),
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

/// Takes out the objective and the task of a new plan if nobody has touched them, since both are optional. With
/// `keeps_lines`, empty lines take their place, so that every other line keeps its number.
pub fn without_blanks(text: &str, keeps_lines: bool) -> String {
    let mut lines = Vec::from_iter(text.split_inclusive('\n'));
    for blank in ["[fill in: what this slice achieves, in one sentence]", BLANK_TASK] {
        let length = blank.lines().count();
        let is_blank = |window: &[&str]| window.iter().map(|line| line.trim_end()).eq(blank.lines());
        while let Some(start) = lines.windows(length).position(is_blank) {
            lines.splice(start..start + length, vec!["\n"; if keeps_lines { length } else { 0 }]);
        }
    }
    lines.concat()
}

/// Returns the plan of a change that is finished already: one criterion with its tests, and the changed files.
pub fn for_a_change(
    slice: &Slice,
    title: &str,
    proof: ProofKind,
    tests: &[NamedTest],
    files: &[&str],
) -> String {
    let (Slice { phase, id }, title) = (slice, encode(title));
    let mut fields: String = tests
        .iter()
        .map(|test| format!("- test: {}\n", code(&encode(&format!("{}::{}", test.file, test.name)))))
        .collect();
    if proof == ProofKind::Preserves {
        fields += "- proof: preserves\n";
    }
    let files = list(files.iter().map(|file| code(&globset::escape(file))));
    format!(
        "---\nphase: {phase}\nid: {id}\ntier: quick-fix\nstatus: PENDING\n---\n\n# {id} — {title}\n\n## Acceptance Criteria\n\n\
         ### AC-1: {title}\n{fields}\n## Tasks\n\n### T1: Make the change\n- files: {files}\n- verify: run the tests\n- done: AC-1\n"
    )
}

/// Makes a plan that somebody wrote whole the plan of `slice`. Its own id, phase, status and title give way.
pub fn from_text(slice: &Slice, title: &str, tier: Tier, text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let parts = pattern!(r"(?s)\A\s*(?:---\n(.*?\n)---[ \t]*\n)?\s*(?:# [^\n]*\n\s*)?(.*)").captures(&text);
    let part = |index| parts.as_ref().and_then(|parts| parts.get(index)).map_or("", |part| part.as_str());
    let is_ours = pattern!(r"(?i)^(id|phase|status|record|retired|tier)\s*:");
    let settings: String = part(1).split_inclusive('\n').filter(|line| !is_ours.is_match(line)).collect();
    let tier =
        if pattern!(r"(?im)^tier\s*:").is_match(part(1)) { super::read(&text).plan.tier } else { tier };
    let has_sections = pattern!(r"(?im)^\W*(acceptance )?criteri").is_match(part(2));
    let body =
        format!("{}{}\n", if has_sections { "" } else { "## Acceptance Criteria\n\n" }, part(2).trim_end());
    with_body(slice, title, tier, &body).replacen(
        "status: PENDING\n",
        &format!("status: PENDING\n{settings}"),
        1,
    )
}
