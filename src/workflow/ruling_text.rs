//! Renders gate rulings as text, in the same way for every command.

use std::collections::BTreeMap;

use crate::base::ids::AcId;
use crate::base::report::{Text, Tone, list, one_line, short_list};
use crate::model::record::{
    Baseline, BaselineFinding, ReviewFlag, ReviewFlagKind, WrongAnswer, WrongAnswerFinding,
};
use crate::model::ruling::{GateStatus, Problem, Ruling};

/// Above this number, the criteria that only preserve behaviour are shown together, as those of adopted tests are.
const MOST_PRESERVED_APART: usize = 3;

/// Shows each gate that refused, with all its problems and how to get past them.
pub fn refusals(out: &mut Text, rulings: &[Ruling]) {
    for ruling in rulings.iter().filter(|ruling| ruling.refuses()) {
        out.line("");
        out.bad(ruling.gate.heading());
        problems(out, ruling.obstacles());
        if let Some(note) = &ruling.note {
            out.toned(Tone::Faint, format!("  {note}"));
        }
    }
}

/// Shows what did not refuse and did not pass cleanly: warnings, bypasses, and gates that could not run.
pub fn caveats<'a>(out: &mut Text, rulings: impl IntoIterator<Item = &'a Ruling>) {
    out.aside(|out| {
        for ruling in rulings.into_iter().filter(|ruling| !ruling.waiting) {
            match ruling.status {
                GateStatus::Warned => {
                    out.warn(ruling.gate.heading());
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

/// Shows what a person should look at.
pub fn flags<'a>(out: &mut Text, flags: impl IntoIterator<Item = &'a ReviewFlag>) {
    const MOST_OF_A_KIND: usize = 5;
    let mut flags = Vec::from_iter(flags);
    let preserving = |flag: &ReviewFlag| flag.criterion.filter(|_| flag.kind == ReviewFlagKind::Preserves);
    let ids = Vec::from_iter(flags.iter().filter_map(|flag| preserving(flag)));
    if ids.len() > MOST_PRESERVED_APART {
        flags.retain(|flag| preserving(flag).is_none());
        out.line(format!(
            "  review: {} say `proof: preserves`, so they need not fail without the work",
            ranges(&ids)
        ));
    }
    let mut seen = BTreeMap::<_, usize>::new();
    for flag in flags {
        let number = seen.entry((&flag.kind, flag.criterion)).or_default();
        *number += 1;
        if *number > MOST_OF_A_KIND {
            continue;
        }
        out.line(format!("  review: {}", one_line(&flag.message)));
        if let Some(detail) = &flag.detail {
            out.quote(detail);
        }
    }
    for ((kind, _), number) in seen.into_iter().filter(|(_, number)| *number > MOST_OF_A_KIND) {
        out.line(format!(
            "  review: {} more of the kind `{kind}`, which `--json` lists",
            number - MOST_OF_A_KIND
        ));
    }
}

/// Returns the criteria to show on one line: those that are preserved with no other flag, if there are many.
pub fn preserved_together<'a>(
    baselines: impl Iterator<Item = (AcId, &'a Baseline)>,
    flags: &[ReviewFlag],
) -> Vec<AcId> {
    let is_plain = |(id, baseline): &(AcId, &Baseline)| {
        let mut own = flags.iter().filter(|flag| flag.criterion == Some(*id)).peekable();
        baseline.finding == BaselineFinding::Preserved
            && own.peek().is_some()
            && own.all(|flag| flag.kind == ReviewFlagKind::Preserves)
    };
    let ids = Vec::from_iter(baselines.filter(is_plain).map(|(id, _)| id));
    if ids.len() > MOST_PRESERVED_APART { ids } else { Vec::new() }
}

/// Lists criteria, with each run of them as in `AC-1 to AC-4`.
pub fn ranges(ids: &[AcId]) -> String {
    list(ids.chunk_by(|a, b| a.0 + 1 == b.0).map(|run| match run {
        [first, _, .., last] => format!("{first} to {last}"),
        _ => list(run),
    }))
}

/// Shows, below a criterion, what its tests did without the work and against wrong answers, unless a flag says it.
pub fn proof(
    out: &mut Text,
    baseline: Option<&Baseline>,
    wrong_answer: Option<&WrongAnswer>,
    flags: &[ReviewFlag],
) {
    let wrong_answer = wrong_answer.filter(|answer| answer.finding != WrongAnswerFinding::NotApplicable);
    for line in baseline.map(ToString::to_string).into_iter().chain(wrong_answer.map(ToString::to_string)) {
        if !flags.iter().any(|flag| flag.message.ends_with(&line)) {
            out.toned(Tone::Faint, format!("        {}", one_line(&line)));
        }
    }
}

/// Names the changed functions that could answer wrongly without any linked test noticing.
pub fn unpinned<'a>(out: &mut Text, wrong_answers: impl IntoIterator<Item = &'a WrongAnswer>) {
    if let Some(answer) = wrong_answers.into_iter().find(|answer| !answer.unpinned.is_empty()) {
        out.line(format!("  No linked test checks the result of {}.", short_list(&answer.unpinned)));
    }
}
