//! Puts the work before the gates: all of them for a settle, and some for a step of a flow.

use super::{interview, review, write_record};
use crate::agents::telemetry;
use crate::base::error::Result;
use crate::commands::settle::Args;
use crate::model::config;
use crate::model::policy::{AnyGate, BaselineMode, Gate, Provider};
use crate::model::review::Reviews;
use crate::model::ruling::{GateStatus, Ruling, WAIVED};
use crate::proof::gates;
use crate::proof::gates::{Facts, Policy, UnfinishedTask, Waivers};
use crate::proof::project_gates::{GateEnv, GateRun, GateRunState};
use crate::proof::run::CommandRun;
use crate::team::numbers;
use crate::workflow::gather::Site;
use crate::workflow::{Context, project_gates};

pub struct Examination<'a> {
    pub cx: &'a Context<'a>,
    pub site: &'a Site<'a>,
    pub args: &'a Args,
    pub waivers: Waivers,
    /// The gates of one step. `None` is a settle.
    pub only: Option<&'a [AnyGate]>,
}

impl<'a> Examination<'a> {
    /// A bypass at a step that still stands need not be asked for again.
    pub fn of_a_settle(cx: &'a Context<'a>, site: &'a Site<'a>, args: &'a Args) -> Result<Self> {
        let mut waivers = args.waivers(&site.plan, &site.project.config)?;
        let passes_in_force = site
            .active
            .open
            .flow_progress()
            .map(|flow_progress| flow_progress.passes_in_force())
            .unwrap_or_default();
        for ruling in passes_in_force.into_iter().flat_map(|(_, attempt, _)| &attempt.gates) {
            for problem in &ruling.problems {
                let lasting = problem.waiver.clone().filter(|waiver| waiver.flag != WAIVED);
                lasting.into_iter().for_each(|waiver| waivers.add(ruling.gate, problem.criterion, waiver));
            }
        }
        Ok(Self { cx, site, args, waivers, only: None })
    }

    pub fn wants(&self, gate: impl Into<AnyGate>) -> bool {
        self.only.is_none_or(|gates| gates.contains(&gate.into()))
    }

    pub fn judge(&self, facts: &Facts) -> Vec<Ruling> {
        gates::judge(facts, &self.waivers, |gate| self.wants(gate))
    }

    /// Each slow step is taken only while no gate has refused for good.
    pub fn goes_on(&self, facts: &Facts) -> bool {
        !self.judge(facts).iter().any(Ruling::is_final_refusal)
    }

    /// All that is known without running a command or asking anybody.
    pub fn cheap_facts(&self) -> Result<Facts<'a>> {
        let Self { cx, site, args, .. } = *self;
        let (project, open) = (site.project, &site.active.open);
        let mut facts = site.facts()?;
        facts.flow = open
            .flow_progress()
            .map(|flow_progress| flow_progress.flow_position(|| Ok(site.work.snapshot.tested)))
            .transpose()?;
        let mut requested = args.requested();
        requested.extend(self.only.into_iter().flatten().filter_map(|gate| gate.built_in()));
        requested.extend((facts.flow.is_some() || site.plan.front.flow.is_some()).then_some(Gate::Flow));
        facts.policy = Policy { requested, ..cx.policy(project, &site.plan, &facts.progress)? };
        let configured = project.config.verifier.provider;
        let provider = args.verifier.unwrap_or(configured);
        facts.reviews = Reviews {
            earlier: open.rounds(),
            awaits_a_model: facts.policy.has(Gate::DeepVerify) && provider != Provider::Mock,
            passed_over: Some(configured).filter(|_| provider == Provider::Mock && provider != configured),
            ..Reviews::default()
        };
        facts.approver = open.approver();
        facts.by_hand = args.verdicts(&site.plan)?;
        facts.unbuilt = UnfinishedTask::all(&site.plan, &facts.progress);
        facts.collision = numbers::collision(project, &open.slice.phase)?;
        facts.unapproved_changes = site.active.unapproved_changes();
        facts.undeclared =
            site.work.paths().filter(|path| !site.declared.matches(path)).map(str::to_owned).collect();
        facts.skills = telemetry::skills(project, open)?;
        if facts.policy.has(Gate::InteractiveVerdict) {
            facts.interview = interview::prospect(cx.console.prompting(), args.no_interactive);
        }
        facts.project_gates = self.project_gates(&facts.policy)?;
        Ok(facts)
    }

    /// A task's gate must still hold for the finished work, unless it was bypassed. Naming a gate of an
    /// earlier moment brings it to the settle too, where its bypass can be recorded.
    fn project_gates(&self, policy: &Policy) -> Result<Vec<GateRun>> {
        let config = &self.site.project.config;
        let was_bypassed = |gate: AnyGate| {
            let rulings = self.site.active.open.rulings().map(|(_, ruling)| ruling);
            let ruled = rulings.filter(|ruling| ruling.gate == gate && ruling.status != GateStatus::Skipped);
            ruled.last().is_some_and(|ruling| ruling.status == GateStatus::Bypassed)
        };
        let is_due = |gate: &&config::ProjectGate| match self.only {
            Some(gates) => gates.contains(&gate.name.into()),
            None if self.args.allowed.names(gate.name) => true,
            None if gate.at == config::GateMoment::Task => {
                policy.seals(gate.name) || !was_bypassed(gate.name.into())
            }
            None => gate.at == config::GateMoment::Settle,
        };
        let due = config.gates.custom.iter().filter(is_due);
        let undeclared = self.only.into_iter().flatten().filter_map(|gate| match *gate {
            AnyGate::Project(name) if config.project_gate(name).is_none() => {
                Some(Ok(GateRun { name, command: String::new(), progress: GateRunState::Undeclared }))
            }
            _ => None,
        });
        due.map(|gate| policy.select(gate, |patterns| self.site.work.touches(patterns)))
            .chain(undeclared)
            .collect()
    }

    /// Runs the commands and asks the reviewers. It gives a notice if they left files behind.
    pub fn gather<'f>(
        &self,
        facts: &mut Facts<'f>,
        suite: &'f mut Option<CommandRun>,
    ) -> Result<Option<String>> {
        const ON_A_RUN: [Gate; 5] = [
            Gate::BuildTestMustPass,
            Gate::TestCoverage,
            Gate::EvidenceFloor,
            Gate::Baseline,
            Gate::DeepVerify,
        ];
        let Self { cx, site, .. } = *self;
        if !self.goes_on(facts) {
            return Ok(None);
        }
        project_gates::run(cx, &mut facts.project_gates, &GateEnv::new(facts.slice, &site.work))?;
        if ON_A_RUN.iter().any(|gate| self.wants(*gate)) && self.goes_on(facts) {
            *suite = site.run_suite(cx)?;
            site.observe(cx, facts, suite.as_ref())?;
        }
        if facts.policy.baseline != BaselineMode::Off && self.wants(Gate::Baseline) && self.goes_on(facts) {
            facts.baselines = Some(site.try_base(cx, facts)?);
        }
        if self.goes_on(facts) {
            review::hold(self, facts)?;
        }
        write_record::check_drift(site)
    }
}
