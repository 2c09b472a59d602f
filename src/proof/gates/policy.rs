//! What is asked of one change: the config, with what its plan overrides.

use super::row;
use crate::model::config::{Config, VerifyWhen};
use crate::model::plan::Plan;
use crate::model::policy::{
    AnyGate, BaselineMode, BoundaryMode, CoverageMode, Evidence, Gate, Profile, Tier,
};
use crate::model::ruling::GateVerdict;
use crate::model::state::{Execution, TaskProgress};

/// The settings that the gates go by for one change.
#[derive(Clone)]
pub struct Policy {
    pub profile: Profile,
    pub tier: Tier,
    pub boundary: BoundaryMode,
    pub mode: CoverageMode,
    pub floor: Evidence,
    pub baseline: BaselineMode,
    pub wrong_answers: BaselineMode,
    pub required_skills: Vec<String>,
    /// Whether the use of skills is logged, without which none can be required.
    pub sees_skills: bool,
    pub sealed: Vec<AnyGate>,
    /// Why the config does not accept the plan's flow, or its lack of one.
    pub wrong_flow: Option<String>,
    /// The gates that a flag or a flow adds to the profile's.
    pub requested: Vec<Gate>,
    pub max_attempts: usize,
    /// Whether `approval.human` is on.
    pub needs_a_person: bool,
    /// Whether a person at a terminal gave the command.
    pub attended: bool,
    /// Whether an agent gave the command. It is then shown no way around a gate.
    pub is_for_an_agent: bool,
}

impl Policy {
    /// Returns the policy for a change that has no plan.
    pub fn of_config(config: &Config) -> Self {
        Self {
            profile: config.profile,
            tier: Tier::Standard,
            boundary: config.boundary_enforcement,
            mode: config.verification.coverage_mode,
            floor: config.gates.evidence_floor,
            baseline: config.baseline(),
            wrong_answers: config.wrong_answers(),
            required_skills: config.skill_audit.required.clone(),
            sees_skills: config.telemetry.skill_invocations,
            sealed: config.sealed(),
            wrong_flow: None,
            requested: Vec::from_iter(
                (config.verifier.when == VerifyWhen::Always).then_some(Gate::DeepVerify),
            ),
            max_attempts: config.convergence.max_attempts.get() as usize,
            needs_a_person: config.approval.human,
            attended: false,
            is_for_an_agent: false,
        }
    }

    /// Returns the policy for a slice. Once a subagent has done one of its tasks, its boundary blocks.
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
            required_skills,
            wrong_flow: config.flow_choice_error(plan.front.flow),
            ..Self::of_config(config)
        }
    }

    pub fn seals(&self, gate: impl Into<AnyGate>) -> bool {
        self.sealed.contains(&gate.into())
    }

    pub fn may_bypass(&self, gate: impl Into<AnyGate>) -> bool {
        !self.seals(gate) && (self.attended || !self.needs_a_person)
    }

    /// Whether the change must meet a gate. A plan cannot shed a sealed one by naming a lighter profile or tier.
    pub fn has(&self, gate: Gate) -> bool {
        row(gate).is_in_matrix(self.profile, self.tier)
            || self.requested.contains(&gate)
            || self.seals(gate)
            || gate == Gate::DeepVerify && self.floor == Evidence::AiVerified
    }

    /// Names the rule that asks for a gate.
    pub fn source(&self, gate: AnyGate) -> String {
        let setting = match gate.built_in().map(row) {
            _ if self.seals(gate) => "gates.sealed",
            None => "gates.custom",
            Some(row) if let Some(setting) = row.setting => setting,
            Some(row) if row.gate == Gate::SoftCap || row.is_in_matrix(self.profile, self.tier) => {
                return format!("the {} profile, for a {} slice", self.profile, self.tier);
            }
            Some(row) if row.gate == Gate::DeepVerify && self.floor != Evidence::AiVerified => {
                "verifier.when"
            }
            Some(_) => "gates.evidenceFloor",
        };
        setting.to_owned()
    }

    pub fn not_selected(&self) -> GateVerdict {
        GateVerdict::Skipped(format!(
            "the {} profile does not ask for it in a {} slice",
            self.profile, self.tier
        ))
    }
}
