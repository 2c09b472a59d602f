//! The one table of gates: their order, the profiles and tiers that have them, and their bypasses.

use super::{Facts, baseline, boundary, coverage, floor, flow, plan, review, skills, suite, tasks, verdicts};
use crate::model::policy::{Gate, Profile, Tier};
use crate::model::review::ReviewKind;
use crate::model::ruling::{GateVerdict, Ruling};

/// It sees the rulings before its own, so that one cause need not be reported twice.
type Judge = fn(&Facts, &[Ruling]) -> GateVerdict;

pub struct Row {
    pub gate: Gate,
    /// The lowest tier that has the gate, under the profiles auto, standard and strict.
    from: [Option<Tier>; 3],
    /// It runs whatever the profile and tier, and decides for itself whether it applies.
    pub always: bool,
    pub flag: Option<&'static str>,
    /// `--force` goes past it too.
    pub forced: bool,
    /// A pass given by hand goes past it, for that criterion.
    pub by_hand: bool,
    /// `None` for a gate of another step than settle.
    pub judge: Option<Judge>,
}

const Q: Option<Tier> = Some(Tier::QuickFix);
const S: Option<Tier> = Some(Tier::Standard);
const C: Option<Tier> = Some(Tier::Complex);
const NO: Option<Tier> = None;

#[rustfmt::skip]
pub const TABLE: &[Row] = &[
    gate(Gate::CoherenceCheck, [Q, Q, Q]),
    gate(Gate::Approve, [NO, S, Q]).flag("--no-approve"),
    gate(Gate::PlanReview, [NO, NO, C]).flag("--allow-plan-review-failure"),
    gate(Gate::PerTaskVerify, [NO, NO, S]).flag("--allow-per-task-failure"),
    gate(Gate::AnomalyNotify, [Q, S, NO]),
    rule(Gate::PhaseCollision).flag("--allow-phase-collision").judge(plan::phase_collision),
    rule(Gate::SoftCap).flag("--allow-auto-complex").judge(|facts, _| plan::soft_cap(&facts.policy)),
    gate(Gate::DraftRead, [Q, Q, Q]).flag("--allow-stale-draft").judge(plan::draft_read),
    gate(Gate::StructuralVerifier, [Q, Q, Q]).flag("--allow-open-tasks").forced().judge(tasks::all_recorded),
    rule(Gate::BoundaryScan).flag("--allow-boundary-scan-failure").forced().judge(boundary::judge),
    gate(Gate::TaskVerifyRequired, [S, S, S]).judge(tasks::verify_required),
    gate(Gate::BuildTestMustPass, [Q, Q, Q]).flag("--allow-failing-build").forced().judge(suite::judge),
    gate(Gate::TestCoverage, [S, Q, Q]).always().flag("--allow-missing-coverage").forced().by_hand().judge(coverage::judge),
    gate(Gate::InteractiveVerdict, [NO, NO, Q]).flag("--no-interactive").forced().judge(verdicts::interview),
    gate(Gate::DeepVerify, [NO, C, NO]).flag("--allow-verifier-failure").forced().by_hand().judge(|facts, _| review::deep_verify(facts)),
    gate(Gate::CodeReview, [NO, C, S]).flag("--allow-code-review-failure").forced().judge(|facts, _| facts.reviews.verdict(ReviewKind::Code, &facts.policy)),
    gate(Gate::SecurityAudit, [NO, NO, C]).flag("--allow-security-audit-failure").forced().judge(|facts, _| facts.reviews.verdict(ReviewKind::Security, &facts.policy)),
    rule(Gate::AcVerdict).forced().by_hand().judge(verdicts::judge),
    rule(Gate::SkillAudit).flag("--allow-skill-audit-miss").judge(skills::judge),
    rule(Gate::EvidenceFloor).flag("--evidence-floor-bypass").judge(floor::judge),
    rule(Gate::Baseline).flag("--allow-unproven").judge(baseline::judge),
    rule(Gate::SpecReview).flag("--allow-spec-review-failure"),
    rule(Gate::UiSpecReview).flag("--allow-ui-spec-review-failure"),
    gate(Gate::Flow, [NO, NO, NO]).judge(flow::judge),
];

const fn gate(gate: Gate, from: [Option<Tier>; 3]) -> Row {
    Row { gate, from, always: false, flag: None, forced: false, by_hand: false, judge: None }
}

/// A gate that follows a setting of its own, and not the profile.
const fn rule(name: Gate) -> Row {
    gate(name, [NO; 3]).always()
}

impl Row {
    const fn always(self) -> Self {
        Self { always: true, ..self }
    }

    const fn flag(self, flag: &'static str) -> Self {
        Self { flag: Some(flag), ..self }
    }

    const fn forced(self) -> Self {
        Self { forced: true, ..self }
    }

    const fn by_hand(self) -> Self {
        Self { by_hand: true, ..self }
    }

    const fn judge(self, judge: Judge) -> Self {
        Self { judge: Some(judge), ..self }
    }
}

pub fn row(gate: Gate) -> &'static Row {
    &TABLE[gate as usize]
}

/// Whether a flag is the bypass of some gate.
pub fn has_flag(flag: &str) -> bool {
    TABLE.iter().any(|row| row.flag == Some(flag))
}

pub fn in_matrix(gate: Gate, profile: Profile, tier: Tier) -> bool {
    let [auto, standard, strict] = row(gate).from;
    let lowest = match profile {
        Profile::Auto => auto,
        Profile::Standard => standard,
        Profile::Strict => strict,
    };
    lowest.is_some_and(|lowest| tier >= lowest)
}

pub fn matrix(profile: Profile, tier: Tier) -> Vec<Gate> {
    Gate::ALL.iter().copied().filter(|gate| in_matrix(*gate, profile, tier)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_gate_has_its_row_in_its_place() {
        assert_eq!(TABLE.iter().map(|row| row.gate).collect::<Vec<_>>(), Gate::ALL);
    }
}
