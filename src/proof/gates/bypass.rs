//! How seals and bypasses turn a gate's verdict into a ruling.

use std::collections::BTreeMap;

use super::{HandVerdict, Policy, TABLE, row};
use crate::base::ids::AcId;
use crate::model::policy::{AnyGate, Evidence, Gate};
use crate::model::ruling::{
    ALLOW, ALLOW_GATE, DECIDED, FORCE, GateStatus, GateVerdict, Problem, Ruling, Waiver,
};

/// The bypasses that somebody asked for: of a whole gate, or of a gate for one criterion.
#[derive(Clone, Default)]
pub struct Waivers(Vec<(AnyGate, Option<AcId>, Waiver)>);

impl Waivers {
    /// Takes the gates' own flags, each with whether it was given.
    pub fn with_flags(mut self, flags: impl IntoIterator<Item = (Gate, bool)>) -> Self {
        for (gate, is_given) in flags {
            if is_given {
                self.allow(gate, None);
            }
        }
        self
    }

    /// Goes past a gate with its own flag. `only` narrows that to one criterion, and gives the reason.
    pub fn allow(&mut self, gate: Gate, only: Option<(AcId, String)>) {
        let (criterion, reason) = only.unzip();
        if let Some(flag) = row(gate).flag {
            self.add(gate, criterion, Waiver { flag: flag.into(), reason });
        }
    }

    pub fn add(&mut self, gate: impl Into<AnyGate>, criterion: Option<AcId>, waiver: Waiver) {
        self.0.push((gate.into(), criterion, waiver));
    }

    /// Goes past every gate that `--force` goes past.
    pub fn force(&mut self) {
        for row in TABLE.iter().filter(|row| row.forced) {
            self.add(row.gate, None, Waiver { flag: FORCE.into(), reason: None });
        }
    }

    /// Whether one of these is for `gate`.
    pub fn names(&self, gate: impl Into<AnyGate>) -> bool {
        let gate = gate.into();
        self.0.iter().any(|(each, ..)| *each == gate)
    }

    /// Returns the criteria that these name.
    pub fn criteria(&self) -> impl Iterator<Item = AcId> {
        self.0.iter().filter_map(|(_, criterion, _)| *criterion)
    }

    pub fn find(&self, gate: AnyGate, criterion: Option<AcId>) -> Option<Waiver> {
        let found = self.0.iter().find(|(each, only, waiver)| {
            *each == gate
                && (only.is_none() || *only == criterion)
                && ([FORCE, DECIDED].contains(&waiver.flag.as_str()) || !is_a_rejection(gate, criterion))
        });
        found.map(|(.., waiver)| waiver.clone())
    }
}

/// Whether a bypass of a gate must say why.
pub fn needs_a_reason(gate: AnyGate) -> bool {
    let with_reason = [Gate::EvidenceFloor, Gate::Baseline, Gate::WrongAnswer, Gate::LandedCriteria];
    gate.built_in().is_none_or(|gate| with_reason.contains(&gate))
}

/// The flag of deep-verify is for a provider that fails, and not for a verdict that it gives.
fn is_a_rejection(gate: AnyGate, criterion: Option<AcId>) -> bool {
    gate == Gate::DeepVerify && criterion.is_some()
}

impl Policy {
    /// Applies the seals and bypasses to a gate's verdict.
    pub fn rule(&self, gate: impl Into<AnyGate>, verdict: GateVerdict, waivers: &Waivers) -> Ruling {
        self.rule_with(gate.into(), verdict, waivers, &BTreeMap::new())
    }

    pub(super) fn rule_with(
        &self,
        gate: AnyGate,
        mut verdict: GateVerdict,
        waivers: &Waivers,
        by_hand: &BTreeMap<AcId, HandVerdict>,
    ) -> Ruling {
        let sealed = self.seals(gate);
        if let GateVerdict::Refuse(problems) | GateVerdict::Warn(problems) = &mut verdict {
            for problem in problems {
                if let Some(way_around) = problem.way_around.take()
                    && !self.is_for_an_agent
                {
                    problem.remedy += &way_around;
                }
            }
        }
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
                let unseal = if self.is_for_an_agent { "" } else { ", or take it out of gates.sealed" };
                vec![Problem::new(
                    format!("it could not be checked: {why}"),
                    format!("give it what it needs{unseal}"),
                )]
            }
            GateVerdict::Refuse(problems) => problems,
        };
        if sealed {
            for problem in &mut problems {
                problem.waiver = None;
            }
            let note = format!(
                "{gate} is sealed in gates.sealed, so no flag, no waiver and no pass given by hand goes past it"
            );
            return ruling(GateStatus::Refused, Some(note), problems);
        }
        if self.may_bypass(gate) {
            let yields_to_a_person = gate.built_in().is_some_and(|gate| row(gate).by_hand);
            for problem in problems.iter_mut().filter(|problem| problem.waiver.is_none()) {
                let hand = problem
                    .criterion
                    .and_then(|id| by_hand.get(&id))
                    .filter(|hand| hand.pass && yields_to_a_person);
                let hand = hand.map(|hand| Waiver { flag: hand.flag.into(), reason: hand.note.clone() });
                problem.waiver = waivers.find(gate, problem.criterion).or(hand);
            }
        }
        match problems.iter().find(|problem| problem.waiver.is_none()) {
            Some(problem) => ruling(GateStatus::Refused, self.bypass_advice(gate, problem), problems),
            None => ruling(GateStatus::Bypassed, None, problems),
        }
    }

    /// Says which flag goes past a refusal, and what follows from using it.
    fn bypass_advice(&self, gate: AnyGate, problem: &Problem) -> Option<String> {
        let flag = match gate.built_in().map(row) {
            Some(row)
                if let Some(flag) = row.flag
                    && !is_a_rejection(gate, problem.criterion) =>
            {
                flag
            }
            Some(row) if row.forced => FORCE,
            Some(_) => return None,
            None => ALLOW_GATE,
        };
        if self.is_for_an_agent {
            let why = "approval.human is on, so only a person at a terminal can go past this gate";
            return (!self.may_bypass(gate)).then(|| why.to_owned());
        }
        let id = problem.criterion.unwrap_or(AcId(1));
        // The other flags do more than bypass a gate: they also keep a question from being asked.
        let flag = match gate.built_in() {
            _ if !flag.starts_with(ALLOW) && gate != Gate::EvidenceFloor => flag.to_owned(),
            Some(Gate::EvidenceFloor | Gate::Baseline | Gate::WrongAnswer) => {
                format!("{ALLOW} '{gate}:{id}:reason'")
            }
            _ if needs_a_reason(gate) => format!("{ALLOW} '{gate}:reason'"),
            _ => format!("{ALLOW} {gate}"),
        };
        if !self.may_bypass(gate) {
            return Some(format!(
                "approval.human is on, so only a person at a terminal can go past this gate, with `{flag}`"
            ));
        }
        let below_the_floor =
            || format!("; the evidence floor then needs `--allow 'evidence-floor:{id}:reason'`");
        let consequence = match gate.built_in() {
            Some(Gate::BuildTestMustPass) if self.floor >= Evidence::Executed => below_the_floor(),
            Some(Gate::TestCoverage) if self.floor > Evidence::Unverified => below_the_floor(),
            Some(Gate::StructuralVerifier) => "; its criteria then need a verdict with `--ac`".into(),
            Some(Gate::LandedCriteria) => "; the pull-request check does not honour this bypass".into(),
            Some(Gate::AcVerdict) => "; the criterion is then recorded as failed".into(),
            _ => String::new(),
        };
        Some(format!("`{flag}` goes past this gate, and the record will say so{consequence}"))
    }
}
