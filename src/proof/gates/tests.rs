//! The gates as functions from facts to rulings.

use super::*;
use crate::base::ids::{AcId, Slice, TaskId};
use crate::base::process::ProcessEnd;
use crate::model::config::Config;
use crate::model::plan::{self, Plan};
use crate::model::policy::{BaselineMode, BoundaryMode, Evidence, Gate, Profile, Tier};
use crate::model::record::{Baseline, BaselineFinding, RunLog};
use crate::model::review::ReviewKind;
use crate::model::ruling::GateStatus::{Bypassed, Passed, Refused, Skipped, Unchecked, Warned};
use crate::model::ruling::Problem;
use crate::model::state::{ActiveSlice, LoopEvent, TaskProgress};
use crate::model::test_values::{self as values, PLAN};
use crate::proof::baseline::ProofFindings;
use crate::proof::coverage::{LinkedTest, Links};
use crate::proof::link::{TestCase, Title};
use crate::proof::run::CommandRun;
use crate::proof::runners::TestOutcome;

const AC_1: AcId = AcId(1);

/// What the facts of one slice borrow.
struct World {
    slice: Slice,
    plan: Plan,
    config: Config,
    active: ActiveSlice,
    suite: CommandRun,
}

fn on_base(finding: BaselineFinding) -> ProofFindings {
    ProofFindings { baselines: [(AC_1, Baseline::new(finding, "it ran"))].into(), ..ProofFindings::default() }
}

fn run(exit_code: i32) -> CommandRun {
    let log = RunLog {
        command: "make test".into(),
        ending: ProcessEnd::Exited(exit_code),
        took_ms: 1,
        runners: Vec::new(),
    };
    CommandRun { log, results: Default::default(), existing_failures: Vec::new(), is_excused: false }
}

fn links(outcome: TestOutcome) -> Links {
    let test = TestCase {
        file: "tests/cart.py".into(),
        language: None,
        title: Title::Fixed("test_total".into()),
        suites: Vec::new(),
        start_line: 3,
        end_line: 4,
        bytes: 0..0,
        asserts: true,
        skipped: None,
    };
    let tests = vec![LinkedTest { outcome, ..LinkedTest::new(test, None) }];
    Links { token: "01-01/AC-1".into(), searched: 1, tests, strays: Vec::new(), near_misses: Vec::new() }
}

impl World {
    fn new() -> Self {
        let mut config = Config::default();
        config.verification.test_command = Some("make test".into());
        config.verification.baseline = BaselineMode::Require;
        config.gates.evidence_floor = Evidence::Executed;
        config.boundary_enforcement = BoundaryMode::Block;
        config.skill_audit.required = vec!["tdd".into()];
        let open = values::open_slice([values::approved(&plan::content(PLAN))]);
        let active = ActiveSlice { open, text: PLAN.into() };
        Self { slice: values::slice(1), plan: plan::read(PLAN).plan, config, active, suite: run(0) }
    }

    /// Returns facts with nothing gathered, under a policy that asks for every gate.
    fn ungathered(&self) -> Facts<'_> {
        let policy = Policy {
            requested: Gate::ALL.to_vec(),
            ..Policy::new(&self.config, &self.plan, &TaskProgress::default())
        };
        Facts::new(policy, Some((&self.slice, &self.plan)), &self.config.verification)
    }

    /// Returns the facts of honest work on AC-1, less one kind.
    fn facts_without(&self, missing: Option<Need>) -> Facts<'_> {
        let mut facts = self.ungathered();
        for need in Need::QUICK.into_iter().chain(Need::SLOW).filter(|need| Some(*need) != missing) {
            match need {
                Need::Steps => facts.steps.set(&self.active),
                Need::Tasks => {
                    facts.tasks.set(TaskFacts { progress: self.all_done(), unfinished: Default::default() })
                }
                Need::Links => facts.links.set(LinkFacts {
                    by_criterion: [(AC_1, links(TestOutcome::Passed))].into(),
                    ..Default::default()
                }),
                Need::Flow => facts.flow.set(None),
                Need::Collision => facts.collision.set(None),
                Need::ChangedFiles => facts.undeclared.set(Vec::new()),
                Need::Skills => facts.skills.set(vec!["plug-in:tdd".into()]),
                Need::Terminal if missing == Some(Need::Answers) => facts.interview.set(Interview::Waiting),
                Need::Terminal => facts.interview.set(Interview::Held(Default::default())),
                Need::LandedCriteria => facts.landed.set(LandedCriteria::Checked(Vec::new())),
                Need::TestRun => {
                    facts.runs.set(Runs { suite: Some(&self.suite), checks: Default::default() })
                }
                Need::Flags => facts.work_flags.set(Vec::new()),
                Need::Baseline => facts.proof.set(on_base(BaselineFinding::Proven)),
                Need::Review(kind) => drop(facts.reviews.rounds.insert(kind, values::round(kind, true))),
                Need::Plan | Need::ProjectGates | Need::Answers => {}
            }
        }
        facts
    }

    fn facts(&self) -> Facts<'_> {
        self.facts_without(None)
    }

    fn all_done(&self) -> TaskProgress {
        let entry = serde_json::json!({"status": "DONE", "notes": "", "touchedFiles": [], "updatedAt": values::time()});
        TaskProgress(
            self.plan
                .tasks
                .iter()
                .map(|task| (task.id, serde_json::from_value(entry.clone()).unwrap()))
                .collect(),
        )
    }
}

fn ruling_with(gate: Gate, facts: &Facts, waivers: &Waivers) -> Ruling {
    judge(GateSet::Only(&[gate.into()]), facts, waivers).remove(0)
}

fn status(gate: Gate, facts: &Facts) -> GateStatus {
    ruling_with(gate, facts, &Waivers::default()).status
}

fn first_link<'f>(facts: &'f mut Facts) -> &'f mut Links {
    facts.links.get_mut().unwrap().by_criterion.get_mut(&AC_1).unwrap()
}

/// Returns the rows that pass on the facts of honest work. The other two are about the policy and a flow.
fn passing_rows() -> impl Iterator<Item = &'static Row> {
    TABLE.iter().filter(|row| row.judge.is_some() && !matches!(row.gate, Gate::SoftCap | Gate::Flow))
}

#[test]
fn every_gate_has_its_row_in_its_place() {
    assert_eq!(TABLE.iter().map(|row| row.gate).collect::<Vec<_>>(), Gate::ALL);
}

#[test]
fn every_gate_that_the_engine_runs_has_a_judge_and_needs_only_what_can_be_gathered() {
    for row in TABLE {
        let is_the_engines =
            row.at.iter().any(|moment| matches!(moment, Moment::Edit | Moment::Task | Moment::Settle));
        assert_eq!(row.judge.is_some(), is_the_engines, "{}", row.gate);
        assert_eq!(matches!(row.in_check, InCheck::Nothing), row.at.is_empty(), "{}", row.gate);
        for need in row.needs {
            assert!(
                *need == Need::Plan || need.is_slow() || Need::QUICK.contains(need),
                "{} needs {need:?}",
                row.gate
            );
        }
    }
}

#[test]
fn a_gate_passes_honest_work_with_all_its_facts_and_never_without_one_of_them() {
    let world = World::new();
    for row in passing_rows() {
        assert_eq!(status(row.gate, &world.facts()), Passed, "{}", row.gate);
        assert_eq!(status(row.gate, &world.ungathered()), Unchecked, "{}", row.gate);
        for &need in row.needs.iter().filter(|need| **need != Need::Plan) {
            let ruling = ruling_with(row.gate, &world.facts_without(Some(need)), &Waivers::default());
            assert!(
                ruling.waiting && ruling.status == Unchecked,
                "{} without {need:?}: {ruling:?}",
                row.gate
            );
        }
    }
}

#[test]
fn a_gate_reads_no_fact_that_its_row_leaves_out() {
    let world = World::new();
    for row in passing_rows() {
        for need in Need::QUICK.into_iter().chain(Need::SLOW).filter(|need| !row.needs.contains(need)) {
            assert_eq!(
                status(row.gate, &world.facts_without(Some(need))),
                Passed,
                "{} without {need:?}",
                row.gate
            );
        }
    }
}

#[test]
fn a_change_with_no_plan_is_held_to_its_tests_and_to_earlier_slices_alone() {
    let mut world = World::new();
    world.suite = run(1);
    let facts = Facts { planned: None, ..world.facts() };
    let mut rulings = judge(GateSet::At(Moment::Settle), &facts, &Waivers::default());
    rulings.retain(|ruling| ruling.status != Skipped);
    let found: Vec<_> = rulings.iter().map(|ruling| (ruling.gate.as_str(), ruling.status)).collect();
    assert_eq!(found, [("build-test-must-pass", Refused), ("landed-criteria", Passed)]);
}

#[test]
fn a_slow_fact_is_needed_only_by_a_gate_that_is_not_skipped() {
    let world = World::new();
    let (mut facts, settle) = (world.facts_without(Some(Need::Baseline)), GateSet::At(Moment::Settle));
    assert!(settle.needs(Need::Baseline, &facts));
    assert!(!GateSet::At(Moment::Edit).needs(Need::Links, &facts));
    facts.policy.baseline = BaselineMode::Off;
    assert!(!settle.needs(Need::Baseline, &facts));
}

#[test]
fn a_missing_test_refuses_before_the_run_and_a_test_that_did_not_run_after_it() {
    let world = World::new();
    let mut facts = world.facts_without(Some(Need::TestRun));
    first_link(&mut facts).tests.clear();
    assert!(ruling_with(Gate::TestCoverage, &facts, &Waivers::default()).is_final_refusal());
    // A report file may still link a test by its name.
    facts.has_test_reports = true;
    assert!(!ruling_with(Gate::TestCoverage, &facts, &Waivers::default()).is_final_refusal());

    let mut facts = world.facts();
    *first_link(&mut facts) = links(TestOutcome::Skipped(None));
    assert_eq!(status(Gate::TestCoverage, &facts), Refused);
}

#[test]
fn evidence_is_executed_only_for_a_test_that_was_seen_to_pass() {
    let world = World::new();
    let mut facts = world.facts_without(Some(Need::Review(ReviewKind::Deep)));
    let evidence = |facts: &Facts, outcome| facts.evidence(&world.plan.criteria[0], &links(outcome));
    assert_eq!(evidence(&facts, TestOutcome::Passed), Evidence::Executed);
    assert_eq!(evidence(&facts, TestOutcome::Unknown), Evidence::Assertion);
    assert_eq!(evidence(&facts, TestOutcome::Failed(None)), Evidence::Assertion);
    *first_link(&mut facts) = links(TestOutcome::Unknown);
    assert_eq!(status(Gate::EvidenceFloor, &facts), Refused);
}

#[test]
fn a_test_that_passes_on_the_base_refuses_warns_or_is_skipped_as_the_setting_says() {
    let world = World::new();
    let mut facts = world.facts();
    facts.proof.set(on_base(BaselineFinding::PassesOnBase));
    for (mode, expected) in
        [(BaselineMode::Require, Refused), (BaselineMode::Warn, Warned), (BaselineMode::Off, Skipped)]
    {
        facts.policy.baseline = mode;
        assert_eq!(status(Gate::Baseline, &facts), expected);
    }
}

#[test]
fn a_bypass_goes_past_a_refusal_unless_the_gate_is_sealed_or_needs_a_person() {
    let world = World::new();
    let mut facts = world.facts();
    facts.undeclared.set(vec!["stray.txt".into()]);
    let waivers = Waivers::default().with_flags([(Gate::BoundaryScan, true)]);
    let with_flag = |facts: &Facts| ruling_with(Gate::BoundaryScan, facts, &waivers).status;
    assert_eq!((status(Gate::BoundaryScan, &facts), with_flag(&facts)), (Refused, Bypassed));
    facts.policy.needs_a_person = true;
    assert_eq!(with_flag(&facts), Refused);
    facts.policy.attended = true;
    assert_eq!(with_flag(&facts), Bypassed);
    facts.policy.sealed = vec![Gate::BoundaryScan.into()];
    assert_eq!(with_flag(&facts), Refused);
}

#[test]
fn force_goes_past_neither_a_skill_nor_a_landed_criterion() {
    let (world, mut force) = (World::new(), Waivers::default());
    force.force();
    let mut facts = world.facts();
    facts.skills.set(Vec::new());
    facts.undeclared.set(vec!["stray.txt".into()]);
    facts.landed.set(LandedCriteria::Checked(vec![Problem::new("a test is gone", "restore it")]));
    let found = [Gate::BoundaryScan, Gate::SkillAudit, Gate::LandedCriteria]
        .map(|gate| ruling_with(gate, &facts, &force).status);
    assert_eq!(found, [Bypassed, Refused, Refused]);
}

#[test]
fn a_sealed_gate_that_cannot_be_checked_refuses() {
    let world = World::new();
    let mut facts = world.facts();
    facts.interview.set(Interview::Unattended);
    assert_eq!(status(Gate::InteractiveVerdict, &facts), Unchecked);
    facts.policy.sealed = vec![Gate::InteractiveVerdict.into()];
    assert_eq!(status(Gate::InteractiveVerdict, &facts), Refused);
}

#[test]
fn the_soft_cap_is_for_complex_slices_under_the_auto_profile() {
    let world = World::new();
    let mut facts = world.facts();
    for (profile, tier, expected) in [
        (Profile::Auto, Tier::Complex, Refused),
        (Profile::Auto, Tier::Standard, Skipped),
        (Profile::Strict, Tier::Complex, Skipped),
    ] {
        (facts.policy.profile, facts.policy.tier) = (profile, tier);
        assert_eq!(status(Gate::SoftCap, &facts), expected);
    }
}

#[test]
fn a_settle_demands_the_earlier_pass_of_a_sealed_review_and_shows_only_its_lack() {
    let reviewed = |pass| LoopEvent::Reviewed { round: Box::new(values::round(ReviewKind::Plan, pass)) };
    for (rounds, expected) in
        [(vec![], Some(Refused)), (vec![true], None), (vec![true, false], Some(Refused))]
    {
        let mut world = World::new();
        world.config.gates.sealed = vec!["plan-review".into()];
        world.active.open.steps.extend(values::steps(rounds.into_iter().map(reviewed)));
        let rulings = judge(GateSet::At(Moment::Settle), &world.facts(), &Waivers::default());
        assert_eq!(
            rulings.iter().find(|ruling| ruling.gate == Gate::PlanReview).map(|ruling| ruling.status),
            expected
        );
    }
}

#[test]
fn a_file_is_redundant_work_when_every_task_that_declares_it_is_finished() {
    let mut plan = plan::read(PLAN).plan;
    plan.tasks[0].files = vec!["src/**".into()];
    plan.tasks[1].files = vec!["src/shared/*.rs".into()];
    let (first, paths) = (plan.tasks[0].id, ["src/a.rs", "src/shared/b.rs", "README.md"].map(String::from));
    let redundant =
        |is_finished: &dyn Fn(TaskId) -> bool| redundant_files(&plan, &paths, is_finished).unwrap();
    assert_eq!(redundant(&|_| false), []);
    assert_eq!(redundant(&|task| task == first), [("src/a.rs", first)]);
    assert_eq!(redundant(&|_| true), [("src/a.rs", first), ("src/shared/b.rs", first)]);
}

#[test]
fn the_manual_says_what_the_check_does_with_each_gate() {
    let section =
        include_str!("../../../docs/gates.md").split("## In the pull-request check").nth(1).unwrap();
    for row in TABLE {
        let start = match row.in_check {
            InCheck::RunAgain | InCheck::RunAgainApart => "| Runs it again",
            InCheck::RecordedPass(_) => "| Demands a recorded pass",
            InCheck::Nothing => "| Nothing",
        };
        let line = section.lines().find(|line| line.starts_with(start)).unwrap();
        assert!(line.contains(&format!("`{}`", row.gate)), "{}", row.gate);
    }
}
