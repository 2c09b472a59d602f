//! No criterion passes on less evidence than the config's floor.

use super::{Facts, Judged, coverage};
use crate::base::ids::AcId;
use crate::model::config::FIND_A_COMMAND;
use crate::model::policy::{CoverageMode, Evidence, Gate};
use crate::model::ruling::{GateVerdict, Problem, Ruling};
use crate::proof::coverage::Links;
use crate::proof::run::CommandRun;
use crate::proof::runners::TestOutcome;

pub fn judge(facts: &Facts, earlier: &[Ruling]) -> Judged {
    let floor = facts.policy.floor;
    let obstacles =
        |gate| earlier.iter().filter(move |ruling| ruling.gate == gate).flat_map(Ruling::obstacles);
    // A shortfall that an earlier gate has refused already is not reported twice.
    if obstacles(Gate::BuildTestMustPass).next().is_some() {
        return Ok(GateVerdict::Waiting);
    }
    let (mut problems, mut deferred) = (Vec::new(), false);
    for (criterion, links) in facts.passing()? {
        let (id, level) = (criterion.id, facts.evidence(criterion, links));
        if level >= floor {
            continue;
        }
        if obstacles(Gate::TestCoverage)
            .chain(obstacles(Gate::DeepVerify))
            .any(|problem| problem.criterion == Some(id))
        {
            deferred = true;
            continue;
        }
        let (cause, remedy) = shortfall(facts, id, links, level, criterion.check.is_some());
        let message = format!("its evidence is `{level}`, below the floor `{floor}`: {cause}");
        let mut problem = Problem::of(id, message, remedy).provisional(facts.may_link_later(links));
        // These tests pass as far as anybody can tell, so the floor may simply be too high for the project.
        let is_unknown =
            facts.runs.is_gathered() && links.counting().any(|linked| linked.outcome == TestOutcome::Unknown);
        if level == Evidence::Executed || is_unknown {
            problem = problem.or_else(format!(
                "; or lower the floor with `git cadence config set gates.evidenceFloor {level}`"
            ));
        }
        problems.push(problem);
    }
    Ok(if problems.is_empty() && deferred { GateVerdict::Waiting } else { GateVerdict::unless(problems) })
}

/// Says why the evidence is no higher, and what would raise it.
fn shortfall(facts: &Facts, id: AcId, links: &Links, level: Evidence, checked: bool) -> (String, String) {
    let set = |key: &str, value: &str| format!("`git cadence config set {key} {value}`");
    if !checked && let Some(problem) = coverage::problems(facts, id, links).into_iter().next() {
        return (problem.message.trim_start_matches(&format!("{id}: ")).to_owned(), problem.remedy);
    }
    let (cause, remedy) = if level == Evidence::Executed {
        (
            "no model has confirmed it",
            "have deep-verify pass it, with a provider from `git cadence activate`".to_owned(),
        )
    } else if links.failed().next().is_some() {
        ("its test did not pass", "make it pass".to_owned())
    } else if facts.suite().is_some_and(CommandRun::failed) {
        ("no test counts as executed while the test command fails", "make it pass".to_owned())
    } else if checked {
        ("its check did not pass", "make it pass".to_owned())
    } else if facts.policy.mode == CoverageMode::Mention {
        (
            "verification.coverageMode is `mention`, which gives no stronger evidence",
            format!("run {}", set("verification.coverageMode", "assertion")),
        )
    } else if !facts.has_test_command {
        ("no test command is set", FIND_A_COMMAND.to_owned())
    } else if links.counting().any(|linked| linked.outcome == TestOutcome::Unknown) {
        (
            "the runner gave no result for each test, so only the suite's exit code is known",
            "have it write JUnit XML or TAP and name the files in verification.testReports".to_owned(),
        )
    } else {
        ("no linked test was seen to pass", "make one pass".to_owned())
    };
    (cause.to_owned(), remedy)
}
