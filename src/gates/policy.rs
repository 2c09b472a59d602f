//! What is asked of one slice, and how seals and bypasses turn a verdict into a ruling.

use std::collections::BTreeMap;

use super::table::{TABLE, in_matrix, row};
use super::{FORCE, HandVerdict, Problem, Ruling, Standing, Verdict, Waiver};
use crate::config::Config;
use crate::ids::AcId;
use crate::plan::Plan;
use crate::policy::{BaselineMode, BoundaryMode, CoverageMode, Evidence, Gate, Profile, Tier};
use crate::state::{Execution, Progress};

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
    pub sealed: Vec<Gate>,
    /// Gates that a flag adds.
    pub requested: Vec<Gate>,
    pub max_attempts: usize,
    /// `approval.human`
    pub needs_a_person: bool,
    /// A person at a terminal gave the command.
    pub attended: bool,
}

/// The bypasses that somebody asked for: of a whole gate, or of a gate for one criterion.
#[derive(Default)]
pub struct Waivers(Vec<(Gate, Option<AcId>, Waiver)>);

impl Waivers {
    /// From the gates' own flags, each with whether it was given.
    pub fn of_flags(flags: impl IntoIterator<Item = (Gate, bool)>) -> Self {
        let mut waivers = Self::default();
        flags.into_iter().filter(|(_, given)| *given).for_each(|(gate, _)| waivers.allow(gate, None));
        waivers
    }

    /// By the gate's own flag; `only` narrows it to a criterion, with the reason.
    pub fn allow(&mut self, gate: Gate, only: Option<(AcId, String)>) {
        let (criterion, reason) = only.unzip();
        self.0.extend(row(gate).flag.map(|flag| (gate, criterion, Waiver { flag: flag.into(), reason })));
    }

    pub fn add(&mut self, gate: Gate, criterion: Option<AcId>, waiver: Waiver) {
        self.0.push((gate, criterion, waiver));
    }

    pub fn force(&mut self) {
        let forced = TABLE.iter().filter(|row| row.forced);
        self.0.extend(forced.map(|row| (row.gate, None, Waiver { flag: FORCE.into(), reason: None })));
    }

    fn find(&self, gate: Gate, criterion: Option<AcId>) -> Option<Waiver> {
        let found = self.0.iter().find(|(each, only, waiver)| {
            *each == gate
                && (only.is_none() || *only == criterion)
                && (waiver.flag == FORCE || !is_a_rejection(gate, criterion))
        });
        found.map(|(.., waiver)| waiver.clone())
    }
}

/// The flag of deep-verify is for a provider that fails, and not for a verdict that it gives.
fn is_a_rejection(gate: Gate, criterion: Option<AcId>) -> bool {
    gate == Gate::DeepVerify && criterion.is_some()
}

impl Policy {
    pub fn may_bypass(&self, gate: Gate) -> bool {
        !self.sealed.contains(&gate) && (self.attended || !self.needs_a_person)
    }

    pub fn new(config: &Config, plan: &Plan, progress: &Progress) -> Self {
        let sealed = config.sealed();
        let dispatched = progress.0.values().any(|entry| entry.execution == Some(Execution::Dispatch));
        let boundary = match plan.front.boundary {
            _ if dispatched => BoundaryMode::Block,
            Some(own) if sealed.contains(&Gate::BoundaryScan) => own.max(config.boundary_enforcement),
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
            sealed,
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
            || self.sealed.contains(&gate)
            || gate == Gate::DeepVerify && self.floor == Evidence::AiVerified
    }

    pub fn not_selected(&self) -> Verdict {
        Verdict::Skipped(format!("the {} profile does not have it for a {} slice", self.profile, self.tier))
    }

    pub fn rule(&self, gate: Gate, verdict: Verdict, waivers: &Waivers) -> Ruling {
        self.rule_with(gate, verdict, waivers, &BTreeMap::new())
    }

    pub(super) fn rule_with(
        &self,
        gate: Gate,
        verdict: Verdict,
        waivers: &Waivers,
        by_hand: &BTreeMap<AcId, HandVerdict>,
    ) -> Ruling {
        let sealed = self.sealed.contains(&gate);
        let ruling = |standing, note, problems| Ruling { gate, standing, note, problems, waiting: false };
        let mut problems = match verdict {
            Verdict::Pass => return ruling(Standing::Passed, None, Vec::new()),
            Verdict::Warn(problems) => return ruling(Standing::Warned, None, problems),
            Verdict::Skipped(why) => return ruling(Standing::Skipped, Some(why), Vec::new()),
            Verdict::Waiting => {
                let note = Some("another gate refused first".into());
                return Ruling { waiting: true, ..ruling(Standing::Unchecked, note, Vec::new()) };
            }
            Verdict::Unchecked(why) if !sealed => return ruling(Standing::Unchecked, Some(why), Vec::new()),
            Verdict::Unchecked(why) => {
                vec![Problem::new(
                    format!("it could not be checked: {why}"),
                    "give it what it needs, or take it out of gates.sealed",
                )]
            }
            Verdict::Refuse(problems) => problems,
        };
        if sealed {
            problems.iter_mut().for_each(|problem| problem.waiver = None);
            let note = format!(
                "{gate} is sealed in gates.sealed, so no flag, no waiver and no pass given by hand goes past it"
            );
            return ruling(Standing::Refused, Some(note), problems);
        }
        for problem in problems.iter_mut().filter(|problem| problem.waiver.is_none() && self.may_bypass(gate))
        {
            let hand = problem
                .criterion
                .and_then(|id| by_hand.get(&id))
                .filter(|hand| hand.pass && row(gate).by_hand);
            let hand = hand.map(|hand| Waiver { flag: hand.flag.into(), reason: hand.note.clone() });
            problem.waiver = waivers.find(gate, problem.criterion).or(hand);
        }
        match problems.iter().find(|problem| problem.waiver.is_none()) {
            Some(problem) => ruling(Standing::Refused, self.way_past(gate, problem), problems),
            None => ruling(Standing::Bypassed, None, problems),
        }
    }

    fn way_past(&self, gate: Gate, problem: &Problem) -> Option<String> {
        let own = row(gate).flag.filter(|_| !is_a_rejection(gate, problem.criterion));
        let flag = own.or(row(gate).forced.then_some(FORCE))?;
        if !self.may_bypass(gate) {
            return Some(format!(
                "approval.human is on, so only a person at a terminal can go past this gate, with `{flag}`"
            ));
        }
        let id = problem.criterion.unwrap_or(AcId(1));
        let argument = match gate {
            Gate::EvidenceFloor | Gate::Baseline => format!(" '{id}:reason'"),
            _ => String::new(),
        };
        let below_the_floor =
            || format!("; the evidence floor then needs `--evidence-floor-bypass '{id}:reason'`");
        let sequel = match gate {
            Gate::BuildTestMustPass if self.floor >= Evidence::Executed => below_the_floor(),
            Gate::TestCoverage if self.floor > Evidence::Unverified => below_the_floor(),
            Gate::StructuralVerifier => "; its criteria then need a verdict with `--ac`".into(),
            Gate::AcVerdict => "; the criterion is then recorded as failed".into(),
            _ => String::new(),
        };
        Some(format!("`{flag}{argument}` goes past this gate, and the record will say so{sequel}"))
    }
}
