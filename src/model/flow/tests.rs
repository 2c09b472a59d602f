use serde_json::{Value, json};

use super::StepOutcome::{Approved, Bypassed, Done, Failed, Passed, Rejected, Unchecked};
use super::*;
use crate::base::error::Error;
use crate::model::config::Config;
use crate::model::policy::Gate;
use crate::model::ruling::GateStatus;
use crate::model::state::LoopEvent;
use crate::model::test_values::*;

fn agent(id: &str) -> Value {
    json!({"id": id, "type": "agent", "instructions": "Do it."})
}

fn approval(id: &str) -> Value {
    json!({"id": id, "type": "approval"})
}

/// A check that runs the tests, goes back to `build`, and is out of rounds at its second failure.
fn check(id: &str) -> Value {
    json!({"id": id, "type": "check", "gates": ["build-test-must-pass"], "onFail": {"goto": "build", "maxRounds": 2}})
}

fn with(mut step: Value, key: &str, value: Value) -> Value {
    step[key] = value;
    step
}

fn parse(steps: &[Value]) -> Result<Flow, Vec<FlowError>> {
    read("test".parse().unwrap(), &json!({"steps": steps}).to_string(), &Config::default())
}

fn flow(steps: &[Value]) -> Flow {
    parse(steps).unwrap()
}

fn build_test_ship() -> Flow {
    flow(&[agent("build"), check("test"), approval("ship")])
}

fn errors(steps: &[Value]) -> Vec<String> {
    parse(steps).unwrap_err().iter().map(FlowError::to_string).collect()
}

fn attempt(id: &str, outcome: StepOutcome) -> StepAttempt {
    StepAttempt::new(id.parse().unwrap(), outcome, None)
}

fn done(id: &str) -> LoopEvent {
    LoopEvent::Flow(attempt(id, Done))
}

fn rejected(id: &str) -> LoopEvent {
    LoopEvent::Flow(attempt(id, Rejected))
}

fn signed_off(id: &str, tree: u32) -> LoopEvent {
    LoopEvent::Flow(StepAttempt { tree: Some(oid(tree)), ..attempt(id, Approved) })
}

fn check_attempt(id: &str, outcome: StepOutcome, tree: u32) -> StepAttempt {
    let status = if outcome == Failed { GateStatus::Refused } else { GateStatus::Passed };
    StepAttempt {
        tree: Some(oid(tree)),
        gates: vec![ruling(Gate::BuildTestMustPass, status)],
        ..attempt(id, outcome)
    }
}

fn checked(id: &str, outcome: StepOutcome, tree: u32) -> LoopEvent {
    LoopEvent::Flow(check_attempt(id, outcome, tree))
}

/// The history of [`build_test_ship`] when its check is out of rounds, followed by `then`.
fn out_of_rounds(then: &[LoopEvent]) -> Vec<LoopEvent> {
    [&[done("build"), checked("test", Failed, 1), done("build"), checked("test", Failed, 1)], then].concat()
}

/// The position after `events`, when the working tree is `tree`.
fn position(flow: &Flow, events: &[LoopEvent], tree: u32) -> FlowPosition {
    FlowProgress::of(flow, &steps(events.to_vec())).flow_position(|| Ok(oid(tree))).unwrap()
}

/// The name of the step in [`position`], with whether it is outdated or out of rounds.
fn at(flow: &Flow, events: &[LoopEvent], tree: u32) -> String {
    let position = position(flow, events, tree);
    let step = position.step.map_or(END.into(), |(id, _)| id.to_string());
    let outdated = if position.is_outdated { " (outdated)" } else { "" };
    format!("{step}{outdated}{}", if position.is_held { " (out of rounds)" } else { "" })
}

#[test]
fn a_slice_takes_the_steps_in_order_and_ends_at_the_settle() {
    let events = [done("build"), checked("test", Passed, 1), signed_off("ship", 1)];
    let visited = [0, 1, 2, 3].map(|taken| at(&build_test_ship(), &events[..taken], 1));
    assert_eq!(visited, ["build", "test", "ship", "settle"]);
}

#[test]
fn a_bypassed_or_unchecked_step_lets_the_flow_go_on() {
    for outcome in [Bypassed, Unchecked] {
        assert_eq!(at(&build_test_ship(), &[done("build"), checked("test", outcome, 1)], 1), "ship");
    }
}

#[test]
fn a_step_has_the_outcome_of_its_worst_gate() {
    let of = |statuses: &[GateStatus]| {
        StepOutcome::of(&statuses.iter().map(|status| ruling(Gate::Baseline, *status)).collect::<Vec<_>>())
    };
    assert_eq!(of(&[GateStatus::Passed, GateStatus::Warned, GateStatus::Skipped]), Passed);
    assert_eq!(of(&[GateStatus::Passed, GateStatus::Unchecked]), Unchecked);
    assert_eq!(of(&[GateStatus::Unchecked, GateStatus::Bypassed]), Bypassed);
    assert_eq!(of(&[GateStatus::Bypassed, GateStatus::Refused]), Failed);
}

#[test]
fn a_step_off_the_main_path_is_taken_only_after_a_failure() {
    let test = with(check("test"), "onFail", json!({"goto": "fix", "maxRounds": 3}));
    let flow = flow(&[
        agent("build"),
        with(test, "next", json!("settle")),
        with(agent("fix"), "next", json!("test")),
    ]);
    assert_eq!(at(&flow, &[done("build"), checked("test", Passed, 1)], 1), "settle");
    assert_eq!(at(&flow, &[done("build"), checked("test", Failed, 1)], 1), "fix");
    assert_eq!(at(&flow, &[done("build"), checked("test", Failed, 1), done("fix")], 1), "test");
}

#[test]
fn a_failure_sends_the_slice_back_and_stays_open_until_the_step_passes() {
    let (flow, test) = (build_test_ship(), "test".parse().unwrap());
    let events = [done("build"), checked("test", Failed, 1), done("build"), checked("test", Passed, 2)];
    assert_eq!(at(&flow, &events[..2], 1), "build");
    let steps = steps(events);
    let failing = FlowProgress::of(&flow, &steps[..3]);
    assert_eq!(
        (failing.failures(test), failing.open_failures()),
        (1, &[&check_attempt("test", Failed, 1)][..])
    );
    let passing = FlowProgress::of(&flow, &steps);
    assert_eq!((passing.failures(test), passing.open_failures().len()), (0, 0));
}

#[test]
fn a_step_that_is_out_of_rounds_waits_for_a_person() {
    let flow = build_test_ship();
    assert_eq!(at(&flow, &out_of_rounds(&[]), 1), "test (out of rounds)");
    let position = position(&flow, &out_of_rounds(&[]), 1);
    assert!(position.awaits_a_person());
    assert_eq!(position.required_action().unwrap().1, "step approve test");
}

#[test]
fn a_person_can_let_a_slice_past_a_step_that_is_out_of_rounds() {
    assert_eq!(at(&build_test_ship(), &out_of_rounds(&[checked("test", Bypassed, 1)]), 1), "ship");
}

#[test]
fn rejecting_a_step_that_is_out_of_rounds_grants_a_full_set_of_new_ones() {
    let flow = build_test_ship();
    let then = [&[rejected("test")], &out_of_rounds(&[])[..]].concat();
    let visited = [1, 3, 5].map(|taken| at(&flow, &out_of_rounds(&then[..taken]), 1));
    assert_eq!(visited, ["build", "build", "test (out of rounds)"]);
}

#[test]
fn when_a_seal_refuses_a_persons_approval_only_rejecting_is_left() {
    let position = position(&build_test_ship(), &out_of_rounds(&[checked("test", Failed, 1)]), 1);
    assert!(position.is_held);
    assert_eq!(position.required_action().unwrap().1, "step reject test --reason \"...\"");
}

#[test]
fn a_rejected_approval_goes_back_to_the_last_agent_step_without_limit() {
    let flow = flow(&[agent("design"), agent("build"), check("test"), approval("ship")]);
    let mut events = vec![done("design")];
    for _ in 0..5 {
        events.extend([done("build"), checked("test", Passed, 1)]);
        assert!(position(&flow, &events, 1).awaits_a_person());
        events.push(rejected("ship"));
        assert_eq!(at(&flow, &events, 1), "build");
    }
}

#[test]
fn changed_code_outdates_each_pass_in_order_and_changing_it_back_restores_them() {
    let flow = build_test_ship();
    let mut events = vec![done("build"), checked("test", Passed, 1), signed_off("ship", 1)];
    assert_eq!(at(&flow, &events, 2), "test (outdated)");
    assert_eq!(at(&flow, &events, 1), "settle");
    events.push(checked("test", Passed, 2));
    assert_eq!(at(&flow, &events, 2), "ship (outdated)");
    events.push(signed_off("ship", 2));
    assert_eq!(at(&flow, &events, 2), "settle");
}

#[test]
fn an_agent_finishes_its_step_before_an_outdated_check_runs_again() {
    let flow = flow(&[agent("build"), check("test"), agent("docs")]);
    let events = [done("build"), checked("test", Passed, 1), done("docs")];
    assert_eq!(at(&flow, &events[..2], 2), "docs");
    assert_eq!(at(&flow, &events, 2), "test (outdated)");
    assert_eq!(at(&flow, &[&events[..], &[checked("test", Passed, 2)]].concat(), 2), "settle");
}

#[test]
fn an_approval_of_a_design_survives_the_code_that_follows_it() {
    let flow = flow(&[agent("design"), approval("agree"), agent("build"), check("test")]);
    let events = [done("design"), signed_off("agree", 1), done("build"), checked("test", Passed, 2)];
    assert_eq!(at(&flow, &events, 2), "settle");
}

#[test]
fn an_approval_after_the_last_check_is_of_the_code_even_if_an_agent_step_follows() {
    let flow = flow(&[agent("build"), check("test"), approval("ship"), agent("notes")]);
    let events = [
        done("build"),
        checked("test", Passed, 1),
        signed_off("ship", 1),
        done("notes"),
        checked("test", Passed, 2),
    ];
    assert_eq!(at(&flow, &events, 2), "ship (outdated)");
}

#[test]
fn files_that_a_check_leaves_behind_outdate_no_pass() {
    let flow = flow(&[agent("build"), check("lint"), check("test")]);
    let littering = StepAttempt { tree_left: Some(oid(2)), ..check_attempt("test", Passed, 1) };
    assert_eq!(
        at(&flow, &[done("build"), checked("lint", Passed, 1), LoopEvent::Flow(littering)], 2),
        "settle"
    );
}

#[test]
fn a_changed_criterion_outdates_approvals_and_another_plan_edit_does_not() {
    let after_approving = |plan: String| {
        let events = [
            approved(PLAN),
            done("build"),
            checked("test", Passed, 1),
            signed_off("ship", 1),
            approved(&plan),
        ];
        at(&build_test_ship(), &events, 1)
    };
    assert_eq!(after_approving(plan_with("is 180", "is 190")), "ship (outdated)");
    assert_eq!(after_approving(plan_with("never round", "round down")), "settle");
}

#[test]
fn a_pass_of_a_weaker_step_does_not_count_in_a_stricter_flow() {
    let events = [done("build"), checked("test", Passed, 1)];
    let more_gates = with(check("test"), "gates", json!(["build-test-must-pass", "baseline"]));
    assert_eq!(at(&flow(&[agent("build"), more_gates]), &events, 1), "test");
    assert_eq!(at(&flow(&[agent("build"), approval("test")]), &events, 1), "test");
}

#[test]
fn the_working_tree_is_read_only_when_a_pass_depends_on_it() {
    let (flow, steps) = (build_test_ship(), steps([done("build"), checked("test", Passed, 1)]));
    let reads_tree =
        |taken| FlowProgress::of(&flow, &steps[..taken]).flow_position(|| Err(Error::new("read"))).is_err();
    assert_eq!([0, 1, 2].map(reads_tree), [false, false, true]);
}

#[test]
fn a_flow_lacks_the_checks_and_approvals_that_it_drops_or_weakens() {
    let lacks = |steps: &[Value]| {
        flow(steps).missing_steps(&build_test_ship()).iter().map(Name::to_string).collect::<Vec<_>>()
    };
    assert_eq!(lacks(&[agent("build"), check("test"), approval("ship"), approval("extra")]), [""; 0]);
    assert_eq!(lacks(&[agent("other")]), ["test", "ship"]);
    assert_eq!(
        lacks(&[agent("build"), with(check("test"), "gates", json!(["baseline"])), approval("ship")]),
        ["test"]
    );
}

#[test]
fn the_built_in_flows_are_valid() {
    for name in ["bugfix", "chore", "feature"].map(|name| name.parse().unwrap()) {
        read(name, built_in(name).unwrap(), &Config::default()).unwrap();
    }
}

/// Asserts that the flow has exactly one error, and that it starts with `start`.
#[track_caller]
fn assert_error(steps: &[Value], start: &str) {
    let errors = errors(steps);
    assert!(matches!(&errors[..], [only] if only.starts_with(start)), "{errors:?} is not {start:?}");
}

#[test]
fn a_step_must_have_the_keys_of_its_type_and_no_others() {
    let cases = [
        (agent("x"), "instructions", json!(" "), "an agent's step needs `instructions`"),
        (agent("x"), "onFail", json!({"goto": "build"}), "an agent's step cannot fail"),
        (agent("x"), "output", json!({"type": "text"}), "`output` is no JSON Schema"),
        (approval("x"), "output", json!({}), "only an agent's step has an `output`"),
        (approval("x"), "gates", json!(["baseline"]), "only a check or a review has `gates`"),
        (approval("x"), "nxt", json!("build"), "`nxt` is not a key here; did you mean `next`?"),
        (check("x"), "gates", json!([]), "it names no `gates`"),
        (check("x"), "onFail", Value::Null, "it needs `onFail`"),
        (check("x"), "onFail", json!({"goto": "build"}), "its `onFail` has no `maxRounds`"),
    ];
    for (step, key, value, error) in cases {
        assert_error(&[agent("build"), with(step, key, value)], &format!("step x: {error}"));
    }
}

#[test]
fn a_step_can_run_only_the_gates_of_its_type() {
    let running =
        |kind, gate| [agent("build"), with(with(check("x"), "type", json!(kind)), "gates", json!([gate]))];
    assert_error(&running("check", "code-review"), "step x: a check cannot ask for code-review");
    assert_error(&running("review", "baseline"), "step x: a review cannot ask for baseline");
    assert_error(&running("check", "lint"), "step x: the gate `lint` is unknown");
    assert!(parse(&running("review", "code-review")).is_ok());
}

#[test]
fn every_step_must_be_reachable_and_every_path_must_end() {
    let jump = |step, next: &str| with(step, "next", json!(next));
    assert_error(&[], "it has no steps");
    assert_error(&[agent("settle")], "step settle: that id stands for the end of the flow");
    assert_error(&[agent("build"), agent("build")], "step build: two steps have this id");
    assert_error(
        &[jump(agent("build"), "shp"), approval("ship")],
        "step build: `next` names `shp`, which is no step",
    );
    assert_error(&[agent("code"), check("test")], "step test: `onFail.goto` names `build`, which is no step");
    assert_error(&[jump(agent("build"), "settle"), agent("docs")], "step docs: it is unreachable");
    assert_error(&[agent("build"), jump(agent("docs"), "build")], "step docs: its `next` leads back to it");
    assert_error(&[check("test"), agent("build")], "step test: `onFail.goto` does not lead back to it");
}

#[test]
fn an_unreachable_approval_has_no_error_about_its_default_route() {
    let build = with(agent("build"), "next", json!("settle"));
    assert_error(&[build, approval("ship")], "step ship: it is unreachable");
}

#[test]
fn an_approval_off_the_main_path_needs_a_route_of_its_own() {
    let test = with(check("test"), "onFail", json!({"goto": "triage", "maxRounds": 2}));
    let triage = with(approval("triage"), "next", json!("build"));
    assert_error(
        &[agent("build"), with(test, "next", json!("settle")), triage],
        "step triage: it needs an `onFail.goto`",
    );
}

#[test]
fn all_errors_are_listed_but_no_transition_is_blamed_for_an_unreadable_step() {
    let steps = [with(agent("build"), "type", json!("robot")), with(check("test"), "gates", json!([]))];
    let found = parse(&steps).unwrap_err();
    assert_eq!(
        found.iter().map(|error| error.step.as_deref()).collect::<Vec<_>>(),
        [Some("build"), Some("test")]
    );
}
