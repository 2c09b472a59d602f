//! What is asked of one slice, and how seals and bypasses turn a verdict into a ruling.

use std::collections::BTreeMap;

use super::HandVerdict;
use super::table::{TABLE, in_matrix, row};
use crate::base::ids::AcId;
use crate::model::config::Config;
use crate::model::plan::Plan;
use crate::model::policy::{
    AnyGate, BaselineMode, BoundaryMode, CoverageMode, Evidence, Gate, Profile, Tier,
};
use crate::model::ruling::{ALLOW_GATE, DECIDED, FORCE, GateStatus, GateVerdict, Problem, Ruling, Waiver};
use crate::model::state::{Execution, TaskProgress};

/// The config, with what the plan overrides.
#[derive(Clone)]
pub struct Policy {
    pub profile: Profile,
    pub tier: Tier,
    pub boundary: BoundaryMode,
    pub mode: CoverageMode,
    pub floor: Evidence,
    pub baseline: BaselineMode,
    pub required_skills: Vec<String>,
    pub sees_skills: bool,
    pub sealed: Vec<AnyGate>,
    /// Why the plan's flow, or its lack of one, will not do.
    pub wrong_flow: Option<String>,
    /// Gates that a flag or a flow adds.
    pub requested: Vec<Gate>,
    pub max_attempts: usize,
    /// `approval.human`
    pub needs_a_person: bool,
    /// A person at a terminal gave the command.
    pub attended: bool,
}

/// The bypasses that somebody asked for: of a whole gate, or of a gate for one criterion.
#[derive(Default)]
pub struct Waivers(Vec<(AnyGate, Option<AcId>, Waiver)>);

impl Waivers {
    /// From the gates' own flags, each with whether it was given.
    pub fn of_flags(flags: impl IntoIterator<Item = (Gate, bool)>) -> Self {
        Self::default().with_flags(flags)
    }

    pub fn with_flags(mut self, flags: impl IntoIterator<Item = (Gate, bool)>) -> Self {
        flags.into_iter().filter(|(_, given)| *given).for_each(|(gate, _)| self.allow(gate, None));
        self
    }

    /// By the gate's own flag; `only` narrows it to a criterion, with the reason.
    pub fn allow(&mut self, gate: Gate, only: Option<(AcId, String)>) {
        let (criterion, reason) = only.unzip();
        self.0.extend(
            row(gate).flag.map(|flag| (gate.into(), criterion, Waiver { flag: flag.into(), reason })),
        );
    }

    pub fn add(&mut self, gate: impl Into<AnyGate>, criterion: Option<AcId>, waiver: Waiver) {
        self.0.push((gate.into(), criterion, waiver));
    }

    pub fn force(&mut self) {
        let forced = TABLE.iter().filter(|row| row.forced);
        self.0.extend(forced.map(|row| (row.gate.into(), None, Waiver { flag: FORCE.into(), reason: None })));
    }

    fn find(&self, gate: AnyGate, criterion: Option<AcId>) -> Option<Waiver> {
        let found = self.0.iter().find(|(each, only, waiver)| {
            *each == gate
                && (only.is_none() || *only == criterion)
                && ([FORCE, DECIDED].contains(&waiver.flag.as_str()) || !is_a_rejection(gate, criterion))
        });
        found.map(|(.., waiver)| waiver.clone())
    }
}

/// The flag of deep-verify is for a provider that fails, and not for a verdict that it gives.
fn is_a_rejection(gate: AnyGate, criterion: Option<AcId>) -> bool {
    gate == Gate::DeepVerify && criterion.is_some()
}

impl Policy {
    pub fn seals(&self, gate: impl Into<AnyGate>) -> bool {
        self.sealed.contains(&gate.into())
    }

    pub fn may_bypass(&self, gate: impl Into<AnyGate>) -> bool {
        !self.seals(gate) && (self.attended || !self.needs_a_person)
    }

    pub fn new(config: &Config, plan: &Plan, progress: &TaskProgress) -> Self {
        let dispatched = progress.0.values().any(|entry| entry.execution == Some(Execution::Dispatch));
        let boundary = match plan.front.boundary {
            _ if dispatched => BoundaryMode::Block,
            Some(own) if config.seals(Gate::BoundaryScan) => own.max(config.boundary_enforcement),
            own => own.unwrap_or(config.boundary_enforcement),
        };
        let mut required_skills = [&config.skill_audit.required[..], &plan.front.required_skills].concat();
        required_skills.sort();
        required_skills.dedup();
        Self {
            profile: plan.front.profile.unwrap_or(config.profile),
            tier: plan.tier,
            boundary,
            mode: config.verification.coverage_mode,
            floor: config.gates.evidence_floor,
            baseline: config.baseline(),
            required_skills,
            sees_skills: config.telemetry.skill_invocations,
            sealed: config.sealed(),
            wrong_flow: config.objection_to(plan.front.flow),
            requested: Vec::new(),
            max_attempts: config.convergence.max_attempts.get() as usize,
            needs_a_person: config.approval.human,
            attended: false,
        }
    }

    /// A plan cannot shed a sealed gate by naming a lighter profile or tier.
    pub fn has(&self, gate: Gate) -> bool {
        in_matrix(gate, self.profile, self.tier)
            || self.requested.contains(&gate)
            || self.seals(gate)
            || gate == Gate::DeepVerify && self.floor == Evidence::AiVerified
    }

    /// The rule that puts a gate before this slice.
    pub fn source(&self, gate: AnyGate) -> String {
        let setting = match gate.built_in() {
            _ if self.seals(gate) => "gates.sealed",
            None => "gates.custom",
            Some(Gate::Flow) => "the plan's `flow:` line",
            Some(Gate::PhaseCollision) => "phaseGuard.enabled",
            Some(Gate::BoundaryScan) => "boundaryEnforcement",
            Some(Gate::SkillAudit) => "skillAudit.required, and the plan's requiredSkills",
            Some(Gate::Baseline) => "verification.baseline",
            Some(Gate::DraftRead | Gate::StructuralVerifier | Gate::BuildTestMustPass | Gate::AcVerdict) => {
                "every settle"
            }
            Some(gate) if gate == Gate::SoftCap || in_matrix(gate, self.profile, self.tier) => {
                return format!("the {} profile, for a {} slice", self.profile, self.tier);
            }
            Some(_) => "gates.evidenceFloor",
        };
        setting.to_owned()
    }

    pub fn not_selected(&self) -> GateVerdict {
        GateVerdict::Skipped(format!(
            "the {} profile does not have it for a {} slice",
            self.profile, self.tier
        ))
    }

    pub fn rule(&self, gate: impl Into<AnyGate>, verdict: GateVerdict, waivers: &Waivers) -> Ruling {
        self.rule_with(gate.into(), verdict, waivers, &BTreeMap::new())
    }

    pub(super) fn rule_with(
        &self,
        gate: AnyGate,
        verdict: GateVerdict,
        waivers: &Waivers,
        by_hand: &BTreeMap<AcId, HandVerdict>,
    ) -> Ruling {
        let sealed = self.seals(gate);
        let ruling = |status, note, problems| Ruling { gate, status, note, problems, waiting: false };
        let mut problems = match verdict {
            GateVerdict::Pass => return ruling(GateStatus::Passed, None, Vec::new()),
            GateVerdict::Warn(problems) => return ruling(GateStatus::Warned, None, problems),
            GateVerdict::Skipped(why) => return ruling(GateStatus::Skipped, Some(why), Vec::new()),
            GateVerdict::Waiting => {
                let note = Some("another gate refused first".into());
                return Ruling { waiting: true, ..ruling(GateStatus::Unchecked, note, Vec::new()) };
            }
            GateVerdict::Unchecked(why) if !sealed => {
                return ruling(GateStatus::Unchecked, Some(why), Vec::new());
            }
            GateVerdict::Unchecked(why) => {
                vec![Problem::new(
                    format!("it could not be checked: {why}"),
                    "give it what it needs, or take it out of gates.sealed",
                )]
            }
            GateVerdict::Refuse(problems) => problems,
        };
        if sealed {
            problems.iter_mut().for_each(|problem| problem.waiver = None);
            let note = format!(
                "{gate} is sealed in gates.sealed, so no flag, no waiver and no pass given by hand goes past it"
            );
            return ruling(GateStatus::Refused, Some(note), problems);
        }
        for problem in problems.iter_mut().filter(|problem| problem.waiver.is_none() && self.may_bypass(gate))
        {
            let hand = problem
                .criterion
                .and_then(|id| by_hand.get(&id))
                .filter(|hand| hand.pass && gate.built_in().is_some_and(|gate| row(gate).by_hand));
            let hand = hand.map(|hand| Waiver { flag: hand.flag.into(), reason: hand.note.clone() });
            problem.waiver = waivers.find(gate, problem.criterion).or(hand);
        }
        match problems.iter().find(|problem| problem.waiver.is_none()) {
            Some(problem) => ruling(GateStatus::Refused, self.way_past(gate, problem), problems),
            None => ruling(GateStatus::Bypassed, None, problems),
        }
    }

    fn way_past(&self, gate: AnyGate, problem: &Problem) -> Option<String> {
        let flag = match gate.built_in().map(row) {
            Some(row) => row
                .flag
                .filter(|_| !is_a_rejection(gate, problem.criterion))
                .or(row.forced.then_some(FORCE))?,
            None => ALLOW_GATE,
        };
        if !self.may_bypass(gate) {
            return Some(format!(
                "approval.human is on, so only a person at a terminal can go past this gate, with `{flag}`"
            ));
        }
        let id = problem.criterion.unwrap_or(AcId(1));
        let argument = match gate.built_in() {
            None => format!(" '{gate}:reason'"),
            Some(Gate::EvidenceFloor | Gate::Baseline) => format!(" '{id}:reason'"),
            _ => String::new(),
        };
        let below_the_floor =
            || format!("; the evidence floor then needs `--evidence-floor-bypass '{id}:reason'`");
        let sequel = match gate.built_in() {
            Some(Gate::BuildTestMustPass) if self.floor >= Evidence::Executed => below_the_floor(),
            Some(Gate::TestCoverage) if self.floor > Evidence::Unverified => below_the_floor(),
            Some(Gate::StructuralVerifier) => "; its criteria then need a verdict with `--ac`".into(),
            Some(Gate::AcVerdict) => "; the criterion is then recorded as failed".into(),
            _ => String::new(),
        };
        Some(format!("`{flag}{argument}` goes past this gate, and the record will say so{sequel}"))
    }
}
