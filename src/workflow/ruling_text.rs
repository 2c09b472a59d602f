//! Renders gate rulings as text, in the same way for every command.

use crate::base::report::{Text, Tone};
use crate::model::ruling::{GateStatus, Problem, Ruling};

/// Shows each gate that refused, with all its problems and how to get past them.
pub fn refusals(out: &mut Text, rulings: &[Ruling]) {
    for ruling in rulings.iter().filter(|ruling| ruling.refuses()) {
        out.line("");
        out.bad(ruling.gate);
        problems(out, ruling.obstacles());
        if let Some(note) = &ruling.note {
            out.toned(Tone::Faint, format!("  {note}"));
        }
    }
}

/// Shows what did not refuse and did not pass cleanly: warnings, bypasses, and gates that could not run.
pub fn caveats(out: &mut Text, rulings: &[Ruling]) {
    out.aside(|out| {
        for ruling in rulings.iter().filter(|ruling| !ruling.waiting) {
            match ruling.status {
                GateStatus::Warned => {
                    out.warn(ruling.gate);
                    problems(out, ruling.problems.iter());
                }
                GateStatus::Bypassed => out.warn(format!(
                    "{} was bypassed with {}: {}",
                    ruling.gate,
                    ruling.flags().join(", "),
                    ruling.detail()
                )),
                GateStatus::Unchecked => {
                    out.warn(format!("{} was not checked: {}", ruling.gate, ruling.detail()))
                }
                GateStatus::Passed | GateStatus::Refused | GateStatus::Skipped => {}
            }
        }
    });
}

/// Shows problems with their remedies. A remedy that consecutive problems share is given once, after them.
pub fn problems<'a>(out: &mut Text, problems: impl Iterator<Item = &'a Problem>) {
    let mut problems = problems.peekable();
    while let Some(problem) = problems.next() {
        out.line(format!("  {}", problem.message.replace('\n', "\n  | ")));
        if let Some(detail) = &problem.detail {
            out.quote(detail);
        }
        if problems.peek().is_none_or(|next| next.remedy != problem.remedy) {
            out.line(format!("    fix: {}", problem.remedy));
        }
    }
}
