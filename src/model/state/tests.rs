use super::*;
use crate::base::actor::Approver;
use crate::base::ids::TaskId;
use crate::model::flow::{StepAttempt, StepOutcome};
use crate::model::policy::Gate;
use crate::model::review::ReviewKind;
use crate::model::ruling::{GateStatus, Ruling};
use crate::model::state::LoopEvent::{Reopened, Undone};
use crate::model::state::TaskStatus::{Blocked, Done, DoneWithConcerns, InProgress, Pending};
use crate::model::test_values::*;

fn task_with(id: u32, status: TaskStatus, blobs: Blobs, gates: Vec<Ruling>) -> LoopEvent {
    let entry = TaskEntry {
        status,
        notes: String::new(),
        touched_files: Vec::new(),
        updated_at: time(),
        execution: None,
        isolation: None,
        model_class: None,
        per_task_verify: None,
    };
    LoopEvent::Task { id: TaskId(id), entry, blobs, gates }
}

fn task(id: u32, status: TaskStatus) -> LoopEvent {
    task_with(id, status, Blobs::new(), Vec::new())
}

fn refused(record: u32) -> LoopEvent {
    LoopEvent::Refused { record: oid(record), tests: Default::default() }
}

fn asked(question: &str) -> LoopEvent {
    LoopEvent::Asked { question: question.into() }
}

fn answered(answer: &str) -> LoopEvent {
    LoopEvent::Answered { answer: answer.into() }
}

fn checklist(task: u32, item: &str) -> LoopEvent {
    LoopEvent::Todos { task: TaskId(task), items: vec![Todo { text: item.into(), done: false }] }
}

fn flow_step(outcome: StepOutcome, gates: Vec<Ruling>) -> LoopEvent {
    LoopEvent::Flow(StepAttempt { gates, ..StepAttempt::new("check".parse().unwrap(), outcome, None) })
}

fn spec_approved(gates: Vec<Ruling>) -> LoopEvent {
    LoopEvent::SpecApproved { gates, approver: Approver::Person, digest: String::new() }
}

/// A state in which the slices were activated in the order given.
fn state_with(numbers: &[u32]) -> LoopState {
    let mut state = LoopState::default();
    for &number in numbers {
        state.put(OpenSlice { slice: slice(number), ..open_slice([]) });
    }
    state
}

fn slice_numbers(state: &LoopState) -> Vec<u32> {
    state.slices().map(|slice| slice.id.num).collect()
}

fn idle(state: LoopState) -> Loop {
    Loop { state, active: None, unstamped: None, spec: None, specified: None }
}

fn active(open: OpenSlice) -> Loop {
    Loop { active: Some(ActiveSlice { open, text: PLAN.into() }), ..idle(state_with(&[2, 1])) }
}

fn in_spec() -> Loop {
    let spec = OpenSpec { slice: slice(1), drafted_at: None, steps: Vec::new() };
    Loop { spec: Some(spec), ..idle(LoopState::default()) }
}

#[test]
fn each_undo_takes_back_one_more_step() {
    let mut open = open_slice([approved(PLAN), task(1, Done), task(2, Done), Undone]);
    assert_eq!([1, 2].map(|id| open.progress().status(TaskId(id))), [Done, Pending]);
    open.push(&person("ada"), Undone);
    assert_eq!(open.steps_in_force(), [&open.steps[0]]);
}

#[test]
fn undo_passes_over_the_steps_that_cannot_be_taken_back() {
    let open = open_slice([
        approved(PLAN),
        task(1, Done),
        refused(1),
        LoopEvent::Reviewed { round: Box::new(round(ReviewKind::Code, false)) },
        spec_approved(Vec::new()),
        asked("Round up?"),
        answered("No"),
        checklist(1, "write the test"),
        flow_step(StepOutcome::Passed, Vec::new()),
        Undone,
    ]);
    assert_eq!(open.steps_in_force(), [&open.steps[0]]);
    assert_eq!(open.rounds().objections(ReviewKind::Code), 1);
    assert_eq!(open.questions()[0].answer, Some("No"));
    assert_eq!(open.todos(TaskId(1))[0].text, "write the test");
}

#[test]
fn a_slice_is_in_build_only_while_an_approval_is_in_force() {
    assert_eq!(open_slice([]).position(), LoopPosition::Draft);
    assert_eq!(open_slice([spec_approved(Vec::new())]).position(), LoopPosition::Draft);
    assert_eq!(open_slice([approved(PLAN)]).position(), LoopPosition::Build);
    assert_eq!(open_slice([approved(PLAN), Undone]).position(), LoopPosition::Draft);
}

#[test]
fn the_latest_approval_counts_and_undoing_it_restores_the_one_before() {
    let approver = Some(Approver::Agent);
    let by_an_agent =
        LoopEvent::Approved { plan: "second".into(), reason: None, gates: Vec::new(), approver };
    let mut open = open_slice([approved("first"), by_an_agent]);
    assert_eq!((open.approved_plan(), open.approver()), (Some("second"), Some(Approver::Agent)));
    open.push(&person("ada"), Undone);
    assert_eq!((open.approved_plan(), open.approver()), (Some("first"), Some(Approver::Person)));
}

#[test]
fn an_imported_approval_does_not_inherit_an_earlier_approver() {
    let imported =
        LoopEvent::Approved { plan: "second".into(), reason: None, gates: Vec::new(), approver: None };
    let open = open_slice([approved("first"), imported]);
    assert_eq!((open.position(), open.approver()), (LoopPosition::Build, None));
}

#[test]
fn approval_is_bound_to_the_content_and_not_to_line_ends_or_status() {
    let changes = |text: String| {
        ActiveSlice { open: open_slice([approved(&plan::content(PLAN))]), text }.unapproved_changes()
    };
    assert_eq!(changes(plan::content(PLAN).replace('\n', "\r\n")), None);
    assert_eq!(changes(plan_with("PENDING", "APPROVED")), None);
    let diff = changes(plan_with("is 180", "is 190")).unwrap();
    assert!(diff.contains("-Then the total is 180\n+Then the total is 190\n"), "{diff}");
}

#[test]
fn a_task_has_its_latest_status_and_undo_restores_the_one_before() {
    let mut open = open_slice([task(1, Blocked), task(1, Done)]);
    assert_eq!(open.progress().status(TaskId(1)), Done);
    open.push(&person("ada"), Undone);
    assert_eq!(open.progress().status(TaskId(1)), Blocked);
}

fn current_task(plan: &str, events: impl IntoIterator<Item = LoopEvent>) -> Option<u32> {
    open_slice(events).progress().current(&plan::read(plan).plan).map(|task| task.id.0)
}

#[test]
fn the_current_task_is_the_first_that_is_not_done() {
    assert_eq!(current_task(PLAN, []), Some(1));
    assert_eq!(current_task(PLAN, [task(1, InProgress)]), Some(1));
    assert_eq!(current_task(PLAN, [task(1, DoneWithConcerns)]), Some(2));
    assert_eq!(current_task(PLAN, [task(1, Done), task(2, Done)]), None);
}

#[test]
fn the_current_task_is_one_whose_dependencies_are_done() {
    let reversed = plan_with("- depends: T1", "")
        .replace("- verify: run the cart", "- depends: T2\n- verify: run the cart");
    assert_eq!(current_task(&reversed, []), Some(2));
}

#[test]
fn a_blocked_task_is_current_only_when_nothing_else_is_left() {
    assert_eq!(current_task(PLAN, [task(1, Blocked)]), Some(2));
    assert_eq!(current_task(PLAN, [task(1, Blocked), task(2, Done)]), Some(1));
}

#[test]
fn a_file_counts_as_another_tasks_only_in_the_version_that_it_recorded() {
    let recorded =
        || task_with(1, Done, [("a.py".into(), Some(oid(1))), ("gone.py".into(), None)].into(), Vec::new());
    let open = open_slice([recorded()]);
    let is_anothers = open.recorded_by_another(TaskId(2));
    assert!(is_anothers("a.py", Some(oid(1))) && is_anothers("gone.py", None));
    assert!(!is_anothers("a.py", Some(oid(2))) && !is_anothers("b.py", None));
    assert!(!open.recorded_by_another(TaskId(1))("a.py", Some(oid(1))));
    assert!(!open_slice([recorded(), Undone]).recorded_by_another(TaskId(2))("a.py", Some(oid(1))));
}

#[test]
fn a_checklist_replaces_only_that_of_its_own_task() {
    let open = open_slice([checklist(1, "old"), checklist(2, "other"), checklist(1, "new")]);
    let items = |task| open.todos(TaskId(task)).iter().map(Todo::to_string).collect::<String>();
    assert_eq!([1, 2, 3].map(items), ["[ ] new", "[ ] other", ""]);
}

#[test]
fn a_slice_waits_until_its_last_question_is_answered() {
    let mut open = open_slice([asked("Round up?"), answered("No"), asked("Which tax?")]);
    assert_eq!(open.open_question(), Some("Which tax?"));
    assert!(open.refuse_waiting().is_err());
    open.push(&person("ada"), answered("VAT"));
    assert_eq!(open.open_question(), None);
    assert!(open.refuse_waiting().is_ok());
    let pairs: Vec<_> = open.questions().iter().map(|each| (each.question, each.answer)).collect();
    assert_eq!(pairs, [("Round up?", Some("No")), ("Which tax?", Some("VAT"))]);
}

#[test]
fn rulings_leave_out_undone_steps_and_failed_flow_steps() {
    let gates = |gate| vec![ruling(gate, GateStatus::Bypassed)];
    let open = open_slice([
        spec_approved(gates(Gate::SpecReview)),
        flow_step(StepOutcome::Failed, gates(Gate::TestCoverage)),
        flow_step(StepOutcome::Bypassed, gates(Gate::BuildTestMustPass)),
        task_with(1, Done, Blobs::new(), gates(Gate::BoundaryScan)),
        task_with(2, Done, Blobs::new(), gates(Gate::PerTaskVerify)),
        Undone,
    ]);
    let kept: Vec<_> = open.rulings().map(|(_, ruling)| ruling.gate).collect();
    assert_eq!(kept, [Gate::SpecReview, Gate::BuildTestMustPass, Gate::BoundaryScan]);
}

#[test]
fn work_is_being_fixed_once_anything_has_sent_it_back() {
    let after = |event| open_slice([approved(PLAN), task(1, Done), event]).was_sent_back();
    assert!(after(refused(1)));
    assert!(after(Reopened { record: oid(1) }));
    assert!(after(flow_step(StepOutcome::Rejected, Vec::new())));
    assert!(!after(flow_step(StepOutcome::Passed, Vec::new())));
}

#[test]
fn a_reopened_slice_supersedes_the_record_that_it_was_last_reopened_from() {
    assert_eq!(open_slice([refused(1)]).supersedes(), None);
    let open = open_slice([Reopened { record: oid(1) }, Reopened { record: oid(2) }, refused(3)]);
    assert_eq!(open.supersedes(), Some(oid(2)));
    assert_eq!([1, 2, 3, 4].map(|record| open.refers_to_record(oid(record))), [true, true, true, false]);
}

#[test]
fn putting_a_slice_activates_it_and_updating_one_does_not() {
    let mut state = state_with(&[1, 2]);
    state.update(open_slice([approved(PLAN)]));
    state.update(OpenSlice { slice: slice(3), ..open_slice([]) });
    assert_eq!(slice_numbers(&state), [3, 1, 2]);
    assert_eq!(state.steps_of(&slice(1)), steps([approved(PLAN)]));
    state.put(open_slice([]));
    assert_eq!(slice_numbers(&state), [3, 2, 1]);
}

#[test]
fn a_plan_inherits_the_steps_of_its_own_spec() {
    let mut state = LoopState::default();
    state.add_steps(&slice(1), steps([spec_approved(Vec::new())]));
    state.add_steps(&slice(2), steps([asked("Other?")]));
    state.put(open_slice([]));
    assert_eq!(state.find(&slice(1)).unwrap().steps, steps([spec_approved(Vec::new())]));
    assert_eq!(state.specs.iter().map(|spec| &spec.slice).collect::<Vec<_>>(), [&slice(2)]);
}

#[test]
fn every_open_slice_but_the_active_one_is_parked() {
    let parked = |here: Loop| here.parked().map(|open| open.slice.id.num).collect::<Vec<_>>();
    assert_eq!(parked(active(open_slice([]))), [2]);
    assert_eq!(parked(idle(state_with(&[2, 1]))), [2, 1]);
}

#[test]
fn a_parked_slice_leaves_the_loop_idle_and_free_but_is_named_in_errors() {
    let here = idle(state_with(&[1]));
    assert_eq!(here.position(), LoopPosition::Idle);
    assert!(here.refuse_busy().is_ok());
    let hints = here.nothing_active().hints;
    assert_eq!(hints.last().unwrap(), "01-cart/01-01 is parked until its open plan is checked out");
}

#[test]
fn only_an_approved_slice_can_be_built_and_any_active_work_keeps_the_loop_busy() {
    let cases = [
        (in_spec(), LoopPosition::Spec),
        (active(open_slice([])), LoopPosition::Draft),
        (active(open_slice([approved(PLAN)])), LoopPosition::Build),
    ];
    for (here, position) in cases {
        assert_eq!(here.position(), position);
        assert_eq!(here.building().is_ok(), position == LoopPosition::Build);
        assert!(here.refuse_busy().is_err(), "{position}");
    }
}

#[test]
fn the_phase_outlasts_the_slice_that_was_closed() {
    assert_eq!(idle(LoopState::default()).phase(), None);
    let here = idle(LoopState { last: Some(slice(1)), ..LoopState::default() });
    assert_eq!(here.phase(), Some(&slice(1).phase));
}
