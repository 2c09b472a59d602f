use super::summary::{AcResult, Assurance, AssuranceLevel, SummaryGateStatus, SummaryVerifier};
use super::{Amendment, Bypass, Record, RecordBuilder, RecordOutcome, changed_criteria};
use crate::base::ids::AcId;
use crate::model::plan;
use crate::model::policy::Evidence::{self, Assertion, Executed, Unverified};
use crate::model::policy::Gate;
use crate::model::review::Reviews;
use crate::model::ruling::{DECIDED, FORCE, GateStatus, Problem, Ruling};
use crate::model::state::LoopEvent;
use crate::model::test_values::*;

/// The bypasses among rulings that the named people asked for, as they are shown.
fn bypasses(rulings: &[(&str, Ruling)]) -> Vec<String> {
    let rulings: Vec<_> = rulings.iter().map(|(name, ruling)| (person(name), ruling)).collect();
    Bypass::collect(rulings.iter().map(|(by, ruling)| (by, *ruling))).iter().map(Bypass::to_string).collect()
}

#[test]
fn a_problem_that_nobody_waived_is_no_bypass() {
    let warned = Ruling {
        problems: vec![Problem::new("a.py", "fix it")],
        ..ruling(Gate::BoundaryScan, GateStatus::Warned)
    };
    assert_eq!(bypasses(&[("ada", warned)]), [""; 0]);
}

#[test]
fn one_flag_on_one_gate_is_one_bypass_that_lists_each_problem_once() {
    let forced = |files| ("ada", bypassed(Gate::BoundaryScan, FORCE, files));
    assert_eq!(
        bypasses(&[forced(&["a.py", "b.py"]), forced(&["b.py", "c.py"])]),
        ["boundary-scan bypassed with --force by human:ada: a.py; b.py; c.py"]
    );
}

#[test]
fn a_bypass_lists_a_problem_whose_message_is_part_of_an_earlier_one() {
    assert_eq!(
        bypasses(&[("ada", bypassed(Gate::BoundaryScan, FORCE, &["data.py", "a.py", "x; y", "x; y"]))]),
        ["boundary-scan bypassed with --force by human:ada: data.py; a.py; x; y"]
    );
}

#[test]
fn another_gate_flag_criterion_or_author_is_another_bypass() {
    let first = || bypassed(Gate::Baseline, FORCE, &["x"]);
    let mut of_a_criterion = first();
    of_a_criterion.problems[0].criterion = Some(AcId(1));
    let others = [
        ("ada", bypassed(Gate::TestCoverage, FORCE, &["x"])),
        ("ada", bypassed(Gate::Baseline, "--other", &["x"])),
        ("ada", of_a_criterion),
        ("bob", first()),
    ];
    for other in others {
        assert_eq!(bypasses(&[("ada", first()), other.clone()]).len(), 2, "{other:?}");
    }
}

#[test]
fn a_decision_at_a_flow_step_keeps_its_author_when_a_settle_repeats_it() {
    let decided = || bypassed(Gate::Baseline, DECIDED, &["x"]);
    assert_eq!(
        bypasses(&[("ada", decided()), ("bob", decided())]),
        ["baseline bypassed with step approve by human:ada: x"]
    );
}

fn passes(levels: &[Evidence]) -> Vec<AcResult> {
    levels
        .iter()
        .map(|level| AcResult { id: "AC-1".into(), pass: true, note: None, evidence: Some(*level) })
        .collect()
}

fn a_model() -> Vec<SummaryVerifier> {
    vec![SummaryVerifier { provider: "anthropic".into(), model: None, gate_count: 1 }]
}

#[test]
fn assurance_without_a_model_follows_the_best_evidence_and_is_at_most_mixed() {
    let level = |levels: &[Evidence]| Assurance::of(&passes(levels), false, Vec::new()).overall;
    assert_eq!(level(&[]), AssuranceLevel::Unverified);
    assert_eq!(level(&[Unverified]), AssuranceLevel::Unverified);
    assert_eq!(level(&[Unverified, Assertion]), AssuranceLevel::Weak);
    assert_eq!(level(&[Executed, Executed]), AssuranceLevel::Mixed);
}

#[test]
fn strong_assurance_needs_a_model_and_half_of_the_criteria_passing_a_test() {
    let level = |results: &[AcResult]| Assurance::of(results, false, a_model()).overall;
    assert_eq!(level(&passes(&[Executed, Assertion])), AssuranceLevel::Strong);
    assert_eq!(level(&passes(&[Executed, Assertion, Assertion])), AssuranceLevel::Mixed);
    assert_eq!(level(&passes(&[Assertion])), AssuranceLevel::Weak);
    assert_eq!(level(&[AcResult { pass: false, ..passes(&[Executed]).remove(0) }]), AssuranceLevel::Mixed);
}

#[test]
fn any_bypass_makes_the_assurance_weak() {
    assert_eq!(Assurance::of(&passes(&[Executed]), true, a_model()).overall, AssuranceLevel::Weak);
}

#[test]
fn a_dropped_or_changed_criterion_needs_a_reason() {
    let moved = |from, to| changed_criteria(PLAN, &plan_with(from, to));
    assert_eq!(moved("### AC-2", "### AC-3"), ["AC-2 was dropped"]);
    assert_eq!(moved("is 180", "is 190"), ["AC-1 was reworded"]);
    assert_eq!(moved("is 180", "is 180\n- proof: preserves"), ["AC-1 has another `proof`"]);
    assert_eq!(moved("is 180", "is 180\n- check: `true`"), ["AC-1 has another `check`"]);
}

#[test]
fn a_new_criterion_a_task_edit_or_rewrapping_needs_no_reason() {
    for (from, to) in
        [("## Tasks", "### AC-3: More\nThen more\n## Tasks"), ("never round", "round"), ("is 180", "is\n180")]
    {
        assert_eq!(changed_criteria(PLAN, &plan_with(from, to)), [""; 0], "{to}");
    }
}

/// The amendments that Bob records by settling `settled` after the events, as they are shown.
fn amendments(events: impl IntoIterator<Item = LoopEvent>, settled: &str) -> Vec<String> {
    Amendment::all(&steps(events), settled, time(), &person("bob")).iter().map(Amendment::to_string).collect()
}

#[test]
fn approving_the_same_plan_again_is_no_amendment() {
    assert_eq!(amendments([approved(PLAN), approved(PLAN)], PLAN), [""; 0]);
}

#[test]
fn undo_cannot_hide_an_amendment() {
    let easier = plan_with("is 180", "is 190");
    assert_eq!(
        amendments([approved(PLAN), LoopEvent::Undone, approved(&easier)], &easier),
        ["Approved at 2026-01-31T09:00:00.000Z by human:ada. AC-1 was reworded"]
    );
}

#[test]
fn a_change_that_was_never_approved_is_an_amendment_by_whoever_settled() {
    assert_eq!(
        amendments([approved(PLAN)], &plan_with("never round", "round")),
        ["Settled without approval at 2026-01-31T09:00:00.000Z by human:bob"]
    );
}

fn builder(
    events: impl IntoIterator<Item = LoopEvent>,
    outcome: RecordOutcome,
    gates: Vec<Ruling>,
) -> RecordBuilder {
    RecordBuilder::new(&open_slice(events), PLAN, &person("bob"), outcome, gates)
}

#[test]
fn a_summary_says_that_a_gate_ran_only_if_it_passed() {
    for &status in GateStatus::ALL {
        let summary = builder([], RecordOutcome::Refused, vec![ruling(Gate::TestCoverage, status)]).summary;
        assert_eq!(
            summary.gates.unwrap()[0].status == SummaryGateStatus::Ran,
            status == GateStatus::Passed,
            "{status}"
        );
    }
}

#[test]
fn a_refused_attempt_supersedes_no_record() {
    let supersedes =
        |outcome| builder([LoopEvent::Reopened { record: oid(1) }], outcome, Vec::new()).proof.supersedes;
    assert_eq!(supersedes(RecordOutcome::Settled), Some(oid(1)));
    assert_eq!(supersedes(RecordOutcome::Refused), None);
}

fn record(outcome: RecordOutcome) -> Record {
    let mut builder = builder([], outcome, Vec::new());
    if outcome == RecordOutcome::Settled {
        builder.conclude(passes(&[Executed]), &Reviews::default(), 0);
    }
    let summary = builder.summary.hashed().unwrap();
    Record { id: oid(1), summary, proof: Some(builder.proof), plan: Some(plan::content(PLAN)) }
}

#[test]
fn a_stamp_is_valid_only_for_an_intact_settle_of_the_same_slice_and_plan() {
    let problem = |record: &Record, number, text: &str| {
        let problem = record.stamp_problem(&slice(number), text).unwrap();
        problem.map(|problem| problem.message.replace(&record.id.short(), "R")).unwrap_or_default()
    };
    let mut settled = record(RecordOutcome::Settled);
    assert_eq!(problem(&settled, 1, &plan_with("PENDING", "SETTLED")), "");
    assert_eq!(problem(&settled, 2, PLAN), "the record R belongs to another slice, 01-cart/01-01");
    assert_eq!(
        problem(&settled, 1, &plan_with("is 180", "is 190")),
        "the plan differs from the one that was settled"
    );
    assert_eq!(problem(&record(RecordOutcome::Refused), 1, PLAN), "the record R is a refused attempt");
    assert_eq!(problem(&record(RecordOutcome::Abandoned), 1, PLAN), "the record R is an abandonment");
    settled.summary.ac_results[0].pass = false;
    assert_eq!(problem(&settled, 1, PLAN), "the summary in the record R does not match its hash");
}
