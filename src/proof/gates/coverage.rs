//! Each criterion needs a linked test that asserts, is not skipped, and was seen to run.

use super::{Facts, Judged};
use crate::base::ids::AcId;
use crate::model::policy::{CoverageMode, Gate};
use crate::model::ruling::{GateVerdict, Problem, Ruling};
use crate::proof::coverage::Links;
use crate::proof::run::CommandRun;
use crate::proof::runners::TestOutcome;

pub fn judge(facts: &Facts, _: &[Ruling]) -> Judged {
    let selected = facts.policy.has(Gate::TestCoverage);
    let mut found = Vec::new();
    for (criterion, links) in facts.claimed()? {
        // A pass given by hand is held against the evidence even where the gate is off.
        if criterion.check.is_none() && (selected || facts.by_hand.contains_key(&criterion.id)) {
            found.extend(problems(facts, criterion.id, links));
        }
    }
    Ok(if found.is_empty() && !selected { facts.policy.not_selected() } else { GateVerdict::unless(found) })
}

/// Says why no test that is linked to a criterion counts. The list is empty if one does.
pub fn problems(facts: &Facts, id: AcId, links: &Links) -> Vec<Problem> {
    if facts.policy.mode == CoverageMode::Mention && links.is_mentioned() {
        return Vec::new();
    }
    if links.counting().next().is_none() {
        let later = facts.may_link_later(links);
        return unlinked(id, links).into_iter().map(|problem| problem.provisional(later)).collect();
    }
    // A failing suite stops early and is reported as such, so what it did not reach is no news.
    if !facts.suite().is_some_and(CommandRun::exited_zero) {
        return Vec::new();
    }
    let idle = links.counting().map(|linked| {
        let remedy = "change the test, or verification.testCommand, so that the test command runs it";
        Some(
            Problem::of(id, format!("{} {}", linked.test, why_not_run(&linked.outcome)?), remedy)
                .at(&linked.test.file, linked.line()),
        )
    });
    idle.collect::<Option<_>>().unwrap_or_default()
}

/// Says what kept a test from running, if that is known.
fn why_not_run(outcome: &TestOutcome) -> Option<String> {
    match outcome {
        TestOutcome::Skipped(None) => Some("was skipped at run time".to_owned()),
        TestOutcome::Skipped(Some(why)) => Some(format!("was skipped at run time: {why}")),
        TestOutcome::Broken(why) => Some(format!("did not build or import: {why}")),
        TestOutcome::NotRun(what) => Some(what.clone()),
        TestOutcome::Passed | TestOutcome::Failed(_) | TestOutcome::Unknown => None,
    }
}

fn unlinked(id: AcId, links: &Links) -> Vec<Problem> {
    let token = &links.token;
    let flawed = links.tests.iter().filter_map(|linked| {
        let remedy = if linked.test.skipped.is_some() {
            "let it run"
        } else {
            "make it assert on what the code returns or does"
        };
        Some(
            Problem::of(id, format!("{} {}", linked.test, linked.test.flaw()?), remedy)
                .at(&linked.test.file, linked.line()),
        )
    });
    let misplaced = links.strays.iter().chain(&links.near_misses).map(|stray| {
        Problem::of(id, format!("{}:{} {}", stray.file, stray.line, stray.why), stray.remedy.clone())
            .at(&stray.file, Some(stray.line))
    });
    let mut problems: Vec<_> = flawed.chain(misplaced).collect();
    if problems.is_empty() {
        let remedy = format!(
            "write `{token}` in the title or body of a test that checks it, or in the comment above one, in a file that verification.testGlobs matches"
        );
        let scope = if *token == id.to_string() { " that the slice changes or declares" } else { "" };
        let message =
            format!("no test is linked: `{token}` is in no test file{scope} ({} searched)", links.searched);
        problems.push(Problem::of(id, message, remedy));
    }
    problems
}
