//! Holds a slice to the project's own gates and to its flow.

use super::recheck::Recheck;
use super::report::SliceResult;
use super::targets::{CheckedSlice, SliceRole};
use crate::base::actor::Approver;
use crate::base::error::Result;
use crate::base::globs::Globs;
use crate::base::name::Name;
use crate::base::report::list;
use crate::model::flow::{self, FlowProgress, StepOutcome, step_attempts};
use crate::model::policy::{AnyGate, Gate};
use crate::model::record::again;
use crate::model::ruling::{GateStatus, Problem, Ruling};
use crate::proof::gates::{Policy, Waivers};
use crate::proof::project_gates::GateEnv;
use crate::workflow::project_gates;

impl CheckedSlice {
    /// The record's last word on one of the project's gates.
    fn ruling_on(&self, gate: Name) -> Option<&Ruling> {
        self.record.proof.as_ref()?.own_gates().into_iter().find(|ruling| ruling.gate == AnyGate::from(gate))
    }

    fn passed(&self, gate: Name) -> bool {
        self.ruling_on(gate).is_some_and(|ruling| ruling.status == GateStatus::Passed)
    }
}

impl Recheck<'_> {
    /// Every one runs, whatever its moment, and no earlier pass counts.
    pub(super) fn project_gates(
        &self,
        target: &CheckedSlice,
        policy: &Policy,
        result: &mut SliceResult,
    ) -> Result<()> {
        let others = || self.proposed().filter(|other| other.slice != target.slice);
        // A record can leave a file out, so one that no other slice claims is this one's.
        let unclaimed = self.work.paths().filter(|path| !others().any(|other| other.changed(path)));
        let recorded = target.work().into_iter().flat_map(|work| work.changed.keys().map(String::as_str));
        let paths: Vec<_> = unclaimed.chain(recorded).collect();
        let touches = |patterns: &[String]| {
            Globs::new(patterns).map(|globs| paths.iter().any(|path| globs.matches(path)))
        };
        let mut runs = self
            .config
            .gates
            .custom
            .iter()
            .map(|gate| policy.select(gate, touches))
            .collect::<Result<Vec<_>>>()?;
        if self.run.is_none() {
            let unrun = runs.iter().filter(|run| run.is_pending());
            result.notices.extend(
                unrun.map(|run| format!("the gate {} was not checked: --no-test-run was given", run.name)),
            );
            return Ok(());
        }
        let limit_ms = self.config.verification.test_timeout_ms.get();
        project_gates::run(
            self.cx,
            &mut runs,
            &GateEnv { limit_ms, trusts_passes: false, ..GateEnv::new(&target.slice, self.work) },
        )?;
        for run in &runs {
            // A slice that passed is not to blame for what another one of the change has answered for.
            let answering = others().filter(|_| target.passed(run.name)).chain([target]);
            let bypasses = answering
                .filter_map(|each| each.ruling_on(run.name))
                .filter(|ruling| ruling.status == GateStatus::Bypassed);
            let mut waivers = Waivers::default();
            for waiver in
                bypasses.flat_map(|ruling| &ruling.problems).filter_map(|problem| problem.waiver.clone())
            {
                waivers.add(run.name, None, waiver);
            }
            let ruling = policy.rule_on(run, &waivers);
            result.problems.extend(ruling.obstacles().map(|problem| {
                let mut problem = problem.clone().at(&target.slice.plan_path(), None);
                if !policy.seals(run.name) {
                    problem.remedy +=
                        &format!(", or {} with `--allow-gate '{}:reason'`", again(&target.slice), run.name);
                }
                problem
            }));
            result.notices.extend(match ruling.status {
                GateStatus::Passed => Some(format!("the gate {} ran again, and passed", run.name)),
                GateStatus::Bypassed => Some(format!("{}, as a recorded bypass allows", ruling.detail())),
                GateStatus::Skipped => {
                    Some(format!("the gate {} was skipped: {}", run.name, ruling.detail()))
                }
                _ => None,
            });
            result.gates.push(ruling);
        }
        Ok(())
    }

    pub(super) fn flow(&self, target: &CheckedSlice, result: &mut SliceResult) -> Result<()> {
        let proof = target.record.proof.as_ref();
        let (kept, steps) = (
            proof.and_then(|proof| proof.opening.flow.as_ref()),
            proof.map_or(&[][..], |proof| &proof.steps),
        );
        let mut lapses = Vec::new();
        match (kept, target.plan.front.flow) {
            (kept, _)
                if target.role == SliceRole::Proposed
                    && let Some(objection) = self.config.objection_to(kept.map(|kept| kept.name)) =>
            {
                lapses.push(objection);
            }
            (None, None) if target.role == SliceRole::Proposed && self.config.seals(Gate::Flow) => {
                lapses.push("flow is sealed, and the slice has none".to_owned());
            }
            (kept, Some(named)) if proof.is_some() && kept.is_none_or(|kept| kept.name != named) => {
                lapses.push(format!("the plan names the flow {named}, and its record did not follow it"));
            }
            _ => {}
        }
        if let Some((kept, work)) = kept.zip(target.work()) {
            lapses.extend(
                FlowProgress::of(kept, steps)
                    .flow_position(|| Ok(work.tested_tree))?
                    .owed()
                    .map(|(what, _)| format!("in {what}")),
            );
            let approvals = step_attempts(steps).filter(|(step, each)| {
                each.outcome == StepOutcome::Approved && step.by.as_approver(true) != Approver::Person
            });
            lapses.extend(approvals.map(|(step, each)| {
                format!("the step {} was approved by {}, who is no person", each.id, step.by)
            }));
            let last = |id| step_attempts(steps).rfind(|(_, each)| each.id == id);
            for (step, attempt) in kept.steps.iter().filter_map(|step| last(step.id)) {
                let is_news = matches!(attempt.outcome, StepOutcome::Approved | StepOutcome::Unchecked);
                let is_early =
                    attempt.outcome == StepOutcome::Approved && attempt.tree != Some(work.tested_tree);
                let when = if is_early { ", before the code was final" } else { "" };
                let news = || format!("the flow {}, step {attempt} ({}){when}", kept.name, step.by);
                result.for_review.extend(is_news.then(news));
            }
            let bases = self.flow_on_the_base(kept.name)?;
            if target.role == SliceRole::Proposed
                && bases.as_ref().is_none_or(|flow| flow.steps != kept.steps)
            {
                let lacking = list(bases.iter().flat_map(|flow| kept.lacks(flow)));
                let differs = format!("it followed a flow {} that is not the base's", kept.name);
                match (lacking.is_empty(), self.config.seals(Gate::Flow)) {
                    (true, _) => result.for_review.push(differs),
                    (false, false) => result.for_review.push(format!("{differs}, and lacks {lacking}")),
                    (false, true) => result.problems.push(Problem::new(
                        format!("{differs}, and lacks {lacking}"),
                        format!(
                            "with the base's flow checked out, run `git cadence draft reopen {}` and `git cadence draft approve`, take the steps, and settle it again",
                            target.slice.args()
                        ),
                    ).at(&target.slice.plan_path(), None)),
                }
            }
        }
        let problem =
            |message| Problem::new(message, again(&target.slice)).at(&target.slice.plan_path(), None);
        result.problems.extend(lapses.into_iter().map(problem));
        Ok(())
    }

    fn flow_on_the_base(&self, name: Name) -> Result<Option<flow::Flow>> {
        let snapshot = &self.work.snapshot;
        let own =
            snapshot.objects().file(self.work.base.tree, &snapshot.project.in_repo(&flow::path_of(name)))?;
        let text = own.as_deref().or(flow::built_in(name));
        Ok(text.and_then(|text| flow::read(name, text, self.config).ok()))
    }
}
