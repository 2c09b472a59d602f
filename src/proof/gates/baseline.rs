//! A criterion's tests must not all pass without the work, unless it says that it preserves.

use super::{Facts, Judged};
use crate::base::ids::AcId;
use crate::model::policy::{BaselineMode, Gate};
use crate::model::record::{Baseline, BaselineFinding};
use crate::model::ruling::{GateVerdict, Problem, Ruling};

pub fn judge(facts: &Facts, earlier: &[Ruling]) -> Judged {
    if facts.policy.baseline == BaselineMode::Off {
        return Ok(GateVerdict::Skipped("verification.baseline is off".into()));
    }
    let baselines = &facts.proof.get()?.baselines;
    // Whoever bypassed a missing or failing test has already answered for its proving nothing.
    let excused = |id: AcId| {
        let on_tests = |ruling: &&Ruling| {
            ruling.gate.is_among(&[Gate::BuildTestMustPass, Gate::TestCoverage, Gate::EvidenceFloor])
        };
        let mut problems = earlier.iter().filter(on_tests).flat_map(|ruling| &ruling.problems);
        problems.any(|problem| problem.criterion.is_none_or(|each| each == id))
    };
    let (mut problems, mut unchecked) = (Vec::new(), Vec::new());
    for (criterion, links) in facts.passing()? {
        let Some(baseline) = baselines.get(&criterion.id) else { continue };
        let Some(problem) = problem(criterion.id, baseline) else { continue };
        if baseline.finding == BaselineFinding::NotChecked && excused(criterion.id) {
            unchecked.push(problem.message);
        } else if let (Some(linked), None) = (links.counting().next(), &criterion.check) {
            problems.push(problem.at(&linked.test.file, linked.line()));
        } else {
            problems.push(problem.at(&facts.slice()?.plan_path(), Some(criterion.line)));
        }
    }
    Ok(match GateVerdict::unless(problems) {
        GateVerdict::Pass if !unchecked.is_empty() => GateVerdict::Unchecked(unchecked.join("; ")),
        verdict if facts.policy.baseline == BaselineMode::Warn => verdict.only_warning(),
        verdict => verdict,
    })
}

fn problem(id: AcId, baseline: &Baseline) -> Option<Problem> {
    let (remedy, way_around) = match baseline.finding {
        BaselineFinding::Proven
        | BaselineFinding::ProvenWeakly
        | BaselineFinding::Preserved
        | BaselineFinding::ProvenEarlier => return None,
        BaselineFinding::PassesOnBase => (
            "make it check what the work changes".to_owned(),
            format!(
                ". If {id} only keeps existing behaviour, write `- proof: preserves` under it in the plan. If the work is in \
                 the base already, settle against an earlier one with `settle --base REV`"
            ),
        ),
        BaselineFinding::NotPreserved => (
            format!(
                "if {id} changes behaviour, take `proof: preserves` out of it; otherwise test it through what the base has too"
            ),
            String::new(),
        ),
        BaselineFinding::NotChecked => (baseline.remedy.clone().unwrap_or_default(), String::new()),
    };
    Some(
        Problem::of(id, baseline.to_string(), remedy)
            .or_else(way_around)
            .showing(baseline.output.clone().unwrap_or_default()),
    )
}
