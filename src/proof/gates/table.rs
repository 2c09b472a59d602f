//! The one table of built-in gates, in the order in which they are judged.

use super::InCheck::{Nothing, RecordedPass, RunAgain, RunAgainApart};
use super::Moment::{Approve, Edit, Settle, Spec, Task};
use super::Need::{self, Links, Plan, Review, Steps, Tasks, TestRun};
use super::RecordedIn::{self, Facts, Ruling};
use super::row::Row;
use super::{
    baseline, boundary, coverage, earlier_steps, floor, flow, landed, plan, review, skills, suite, tasks,
    verdicts, wrong_answer,
};
use crate::model::policy::{Gate, Profile, Tier};
use crate::model::review::ReviewKind as Kind;

const QUICK_FIX: Option<Tier> = Some(Tier::QuickFix);
const STANDARD: Option<Tier> = Some(Tier::Standard);
const COMPLEX: Option<Tier> = Some(Tier::Complex);
const EVERY_TIER: [Option<Tier>; 3] = [QUICK_FIX; 3];

/// A row starts with the gate, when it runs, the facts that it needs, and what the pull-request check
/// does with it. `tiers` gives the lowest tier that has it under the profiles auto, standard and strict.
#[rustfmt::skip]
pub const TABLE: &[Row] = &[
    Row::new(Gate::CoherenceCheck, &[Approve], &[Plan], RunAgainApart)
        .tiers(EVERY_TIER),
    Row::new(Gate::Approve, &[Approve], &[Plan], RecordedPass(RecordedIn::Steps(earlier_steps::approval)))
        .tiers([None, STANDARD, QUICK_FIX]).flag("--no-approve"),
    Row::new(Gate::PlanReview, &[Approve], &[Plan], RecordedPass(RecordedIn::Steps(earlier_steps::plan_review)))
        .tiers([None, None, COMPLEX]).flag("--allow-plan-review-failure"),
    Row::new(Gate::PerTaskVerify, &[Task], &[Plan, Review(Kind::Task)], RecordedPass(RecordedIn::Steps(earlier_steps::task_reviews)))
        .tiers([None, None, STANDARD]).flag("--allow-per-task-failure").hidden_when_skipped().judge(review::per_task),
    Row::new(Gate::AnomalyNotify, &[], &[], Nothing)
        .tiers([QUICK_FIX, STANDARD, None]),
    Row::new(Gate::PhaseCollision, &[Settle], &[Plan, Need::Collision], RunAgainApart)
        .always().setting("phaseGuard.enabled").flag("--allow-phase-collision").judge(plan::phase_collision),
    Row::new(Gate::SoftCap, &[Approve, Settle], &[Plan], RecordedPass(Facts))
        .always().flag("--allow-auto-complex").judge(|facts, _| Ok(plan::soft_cap(&facts.policy))),
    Row::new(Gate::DraftRead, &[Settle], &[Plan, Steps], RecordedPass(Facts))
        .tiers(EVERY_TIER).setting("every settle").flag("--allow-stale-draft").judge(plan::draft_read),
    Row::new(Gate::StructuralVerifier, &[Settle], &[Plan, Tasks], RecordedPass(Facts))
        .tiers(EVERY_TIER).setting("every settle").flag("--allow-open-tasks").forced().judge(tasks::all_recorded),
    Row::new(Gate::BoundaryScan, &[Edit, Settle], &[Plan, Need::ChangedFiles], RecordedPass(Facts))
        .always().setting("boundaryEnforcement").flag("--allow-boundary-scan-failure").forced().judge(boundary::judge),
    Row::new(Gate::TaskVerifyRequired, &[Settle], &[Plan, Tasks], RecordedPass(Facts))
        .tiers([STANDARD; 3]).judge(tasks::verify_required),
    Row::new(Gate::BuildTestMustPass, &[Settle], &[Links, TestRun], RunAgain)
        .tiers(EVERY_TIER).setting("every settle").flag("--allow-failing-build").forced().judge(suite::judge),
    Row::new(Gate::TestCoverage, &[Settle], &[Plan, Links, TestRun], RunAgain)
        .tiers([STANDARD, QUICK_FIX, QUICK_FIX]).always().flag("--allow-missing-coverage").forced().by_hand().judge(coverage::judge),
    Row::new(Gate::InteractiveVerdict, &[Settle], &[Plan, Links, Need::Terminal, Need::Answers], RecordedPass(Facts))
        .tiers([None, None, QUICK_FIX]).flag("--no-interactive").forced().judge(verdicts::interview),
    Row::new(Gate::DeepVerify, &[Settle], &[Plan, Links, TestRun, Review(Kind::Deep)], RecordedPass(Ruling))
        .tiers([None, COMPLEX, None]).flag("--allow-verifier-failure").forced().by_hand().judge(review::deep_verify),
    Row::new(Gate::CodeReview, &[Settle], &[Plan, Review(Kind::Code)], RecordedPass(Ruling))
        .tiers([None, COMPLEX, STANDARD]).flag("--allow-code-review-failure").forced().judge(review::code),
    Row::new(Gate::SecurityAudit, &[Settle], &[Plan, Review(Kind::Security)], RecordedPass(Ruling))
        .tiers([None, None, COMPLEX]).flag("--allow-security-audit-failure").forced().judge(review::security),
    Row::new(Gate::AcVerdict, &[Settle], &[Plan, Links, Tasks], RecordedPass(Facts))
        .always().setting("every settle").forced().by_hand().judge(verdicts::judge),
    Row::new(Gate::SkillAudit, &[Settle], &[Plan, Need::Skills], RecordedPass(Facts))
        .always().setting("skillAudit.required, and the plan's requiredSkills").flag("--allow-skill-audit-miss").judge(skills::judge),
    Row::new(Gate::EvidenceFloor, &[Settle], &[Plan, Links, TestRun], RunAgain)
        .always().setting("gates.evidenceFloor").flag("--evidence-floor-bypass").judge(floor::judge),
    Row::new(Gate::Baseline, &[Settle], &[Plan, Links, TestRun, Need::Baseline], RunAgain)
        .always().setting("verification.baseline").flag("--allow-unproven").judge(baseline::judge),
    Row::new(Gate::WrongAnswer, &[Settle], &[Plan, Links, TestRun, Need::Baseline], RunAgain)
        .always().setting("verification.wrongAnswers").flag("--allow-unproven").judge(wrong_answer::judge),
    Row::new(Gate::SpecReview, &[Spec], &[], RecordedPass(RecordedIn::Steps(earlier_steps::spec_review)))
        .always().flag("--allow-spec-review-failure"),
    Row::new(Gate::UiSpecReview, &[Spec], &[], RecordedPass(RecordedIn::Steps(earlier_steps::ui_spec_review)))
        .always().flag("--allow-ui-spec-review-failure"),
    Row::new(Gate::Flow, &[Settle], &[Plan, Need::Flow], RunAgainApart)
        .setting("the plan's `flow:` line").hidden_when_skipped().judge(flow::judge),
    Row::new(Gate::LandedCriteria, &[Settle], &[Need::LandedCriteria, TestRun], RunAgainApart)
        .always().setting("the records of earlier slices").allow_gate().hidden_when_skipped().judge(landed::judge),
];

pub fn row(gate: Gate) -> &'static Row {
    &TABLE[gate as usize]
}

/// Whether a flag is the bypass of some gate.
pub fn has_flag(flag: &str) -> bool {
    TABLE.iter().any(|row| row.flag == Some(flag))
}

/// Returns the gates that a profile selects for a tier.
pub fn matrix(profile: Profile, tier: Tier) -> Vec<Gate> {
    TABLE.iter().filter(|row| row.is_in_matrix(profile, tier)).map(|row| row.gate).collect()
}
