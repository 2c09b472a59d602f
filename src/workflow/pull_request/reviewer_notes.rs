//! What the check tells a reviewer about a slice, beyond whether its tests hold.

use super::recheck::Recheck;
use super::report::{CriterionResult, SliceResult};
use super::targets::{CheckedSlice, SliceRole};
use crate::base::actor::Approver;
use crate::base::error::Result;
use crate::model::plan::{Criterion, ProofKind};
use crate::model::policy::{CoverageMode, Gate};
use crate::model::record::{BaseSource, BaselineFinding, Proof, TestResult, again};
use crate::model::review::{ReviewKind, ReviewRounds};
use crate::model::ruling::{GateStatus, Problem, WAIVED};
use crate::proof::coverage::Links;
use crate::proof::gates::Facts;
use crate::proof::run::CommandRun;

impl Recheck<'_> {
    /// What the reviewer should know, and the bypasses that the base forbids.
    pub(super) fn review(&self, target: &CheckedSlice, result: &mut SliceResult) -> Result<()> {
        for criterion in &target.plan.criteria {
            result.for_review.extend(
                criterion
                    .check
                    .iter()
                    .map(|check| format!("{} is proved by the check `{check}`", criterion.id)),
            );
            if criterion.proof == ProofKind::Preserves {
                result.for_review.push(format!(
                    "{} says `proof: preserves`, so it need not fail without the work",
                    criterion.id
                ));
            }
        }
        let Some(proof) = &target.record.proof else {
            self.review_imported(target, result);
            return Ok(());
        };
        let sealed = proof
            .bypasses
            .iter()
            .filter(|bypass| target.role == SliceRole::Proposed && self.config.seals(bypass.gate));
        result.problems.extend(sealed.map(|bypass| {
            let message =
                format!("{} is sealed, and the record bypasses it with {}", bypass.gate, bypass.flag);
            Problem::new(message, format!("meet the gate, then {}", again(&target.slice)))
                .at(&target.slice.plan_path(), None)
        }));
        let was_proved = proof.gates.iter().any(|ruling| {
            ruling.gate == Gate::Baseline
                && matches!(ruling.status, GateStatus::Passed | GateStatus::Bypassed)
        });
        if target.role == SliceRole::Proposed
            && self.config.seals(Gate::Baseline)
            && !was_proved
            && !self.baseline
        {
            let problem = Problem::new(
                "baseline is sealed, and the settle did not hold the slice to it",
                again(&target.slice),
            );
            result.problems.push(problem.at(&target.slice.plan_path(), None));
        }
        if target.role == SliceRole::Proposed {
            let lapses =
                self.lapses(proof).into_iter().map(|message| Problem::new(message, again(&target.slice)));
            result.problems.extend(lapses.map(|problem| problem.at(&target.slice.plan_path(), None)));
        }
        result.bypasses.clone_from(&proof.bypasses);

        let unchecked = proof
            .gates
            .iter()
            .filter(|ruling| matches!(ruling.status, GateStatus::Unchecked | GateStatus::Warned));
        result.for_review.extend(unchecked.map(|ruling| {
            format!("at the settle, {} {}: {}", ruling.gate, ruling.status.words(), ruling.detail())
        }));
        let weak = proof.criteria.iter().filter_map(|each| Some((each.id, each.baseline.as_ref()?)));
        let weak =
            weak.filter(|(_, baseline)| baseline.finding == BaselineFinding::ProvenWeakly && !self.baseline);
        result.for_review.extend(weak.map(|(id, baseline)| format!("{id} is {baseline}")));
        result.for_review.extend(proof.traces.iter().map(|trace| trace.message.clone()));
        result.for_review.extend(proof.amendments.iter().filter(|each| !each.moved.is_empty()).map(|each| {
            format!(
                "after the first approval, {} (reason: {})",
                each.moved.join(", "),
                each.reason.as_deref().unwrap_or("none")
            )
        }));
        if let Some(work) = &proof.work {
            result.for_review.extend(
                (work.base.source == BaseSource::Given)
                    .then(|| format!("its base was chosen by hand: {}", work.base)),
            );
            result.tested_tree_checked_out = Some(work.tested_tree == self.work.snapshot.tested);
            for (path, blob) in &work.changed {
                result
                    .changed_since_settle
                    .extend((self.work.snapshot.blob(path)? != *blob).then(|| path.clone()));
            }
            result.reviews_stale = !result.changed_since_settle.is_empty();
        }
        Ok(())
    }

    /// Where the settle did without a person or a model that the base's config insists on.
    fn lapses(&self, proof: &Proof) -> Vec<String> {
        let rounds = ReviewRounds::among(&proof.steps);
        let unreviewed =
            ReviewKind::ALL.iter().filter(|kind| self.config.seals(kind.gate())).filter(|&&kind| {
                let last = rounds.0.iter().rfind(|(_, round)| round.kind == kind);
                // A slice need not have a spec.
                last.map_or(!matches!(kind, ReviewKind::Spec | ReviewKind::UiSpec), |(_, round)| {
                    !round.counts()
                })
            });
        let mut lapses: Vec<_> =
            unreviewed.map(|kind| format!("{kind} is sealed, and no model reviewed the slice")).collect();
        if self.config.approval.human {
            let approver = proof.approval.as_ref().map(|approval| approval.approver);
            lapses.extend((approver != Some(Approver::Person)).then(|| {
                format!(
                    "approval.human is on, and the plan was approved by {}",
                    approver.map_or("nobody known", Approver::words)
                )
            }));
            let unattended = proof
                .bypasses
                .iter()
                .filter(|each| each.flag != WAIVED && each.by.as_approver(true) != Approver::Person);
            lapses.extend(
                unattended
                    .map(|each| format!("approval.human is on, and {} bypassed {}", each.by, each.gate)),
            );
        }
        lapses
    }

    fn review_imported(&self, target: &CheckedSlice, result: &mut SliceResult) {
        result.for_review.push("its record is imported from CADENCE 1.65, and holds no proof".into());
        for bypass in target.record.summary.gate_bypasses.iter().flatten() {
            let told = format!("{} bypassed with {}: {}", bypass.gate, bypass.flag, bypass.reason);
            let gate = bypass.gate.split(':').next().and_then(|gate| gate.parse::<Gate>().ok());
            if target.role == SliceRole::Proposed && gate.is_some_and(|gate| self.config.seals(gate)) {
                let remedy = format!("meet the gate, then {}", again(&target.slice));
                result.problems.push(Problem::new(format!("the gate is sealed: {told}"), remedy));
            }
            result.for_review.push(format!("bypass: {told}"));
        }
    }
}

pub(super) fn describe(
    target: &CheckedSlice,
    facts: &Facts,
    criterion: &Criterion,
    drift: &[Problem],
) -> CriterionResult {
    let (id, links) = (criterion.id, facts.links.get(&criterion.id));
    let drifted = drift.iter().any(|problem| problem.criterion == Some(id));
    let tests = links.into_iter().flat_map(|links| &links.tests).map(|linked| {
        match TestResult::from(&linked.outcome) {
            TestResult::Unknown => format!("{}: {}", linked.test.file, linked.name()),
            seen => format!("{}: {} ({seen})", linked.test.file, linked.name()),
        }
    });
    let is_covered = |links: &Links| {
        links.counting().next().is_some()
            || facts.policy.mode == CoverageMode::Mention && links.is_mentioned()
    };
    let recorded = target.record.proof.as_ref().and_then(|proof| proof.criterion(id)?.baseline.clone());
    let again = facts.baselines.as_ref().and_then(|all| all.get(&id)).cloned();
    CriterionResult {
        id,
        name: criterion.name.clone(),
        recorded_pass: target.result(id).is_some_and(|result| result.pass),
        recorded_evidence: target.result(id).and_then(|result| result.evidence),
        currently_covered: !drifted
            && (links.is_some_and(is_covered) || facts.check(id).is_some_and(CommandRun::succeeded)),
        drift: drifted,
        indeterminate: links.is_none(),
        proved_by: tests.chain(criterion.check.iter().map(|check| format!("check: {check}"))).collect(),
        baseline_run_again: again.is_some(),
        baseline: again.or(recorded),
    }
}
