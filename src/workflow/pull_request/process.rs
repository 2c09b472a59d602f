//! Holds a slice to the project's own gates and to its flow.

use crate::base::actor::Approver;
use crate::base::error::Result;
use crate::base::name::Name;
use crate::base::report::list;
use crate::model::flow::{self, FlowProgress, StepOutcome, step_attempts};
use crate::model::policy::{AnyGate, Gate};
use crate::model::record::resettle_hint;
use crate::model::ruling::{GateStatus, Problem, Ruling};
use crate::proof::gates::{GateSet, Waivers};
use crate::workflow::assess::settled::{Recheck, SettledSlice, SliceResult, SliceRole};
use crate::workflow::assess::{Change, Choices, Effort, Request};

/// Runs every one of the project's gates again, whatever its moment.
pub fn project_gates<'a>(
    recheck: &Recheck<'a>,
    target: &'a SettledSlice,
    result: &mut SliceResult,
) -> Result<()> {
    let gates: Vec<_> =
        recheck.change.config.gates.custom.iter().map(|gate| AnyGate::from(gate.name)).collect();
    let choices = Choices { waivers: recorded_waivers(recheck, target, &gates), ..Choices::default() };
    let assessment = recheck
        .assess(target, &Request { choices, ..Request::new(GateSet::Only(&gates), recheck.effort) })?;
    for ruling in assessment.rulings {
        let gate = ruling.gate;
        if recheck.effort == Effort::ReadOnly {
            if ruling.waiting {
                result.notices.push(format!("the gate {gate} was not checked: --no-test-run was given"));
            }
            continue;
        }
        for problem in ruling.obstacles() {
            let mut problem = problem.clone().at(&target.slice.plan_path(), None);
            if !assessment.facts.policy.seals(gate) {
                problem.remedy +=
                    &format!(", or {} with `--allow '{gate}:reason'`", resettle_hint(&target.slice));
            }
            result.problems.push(problem);
        }
        result.notices.extend(match ruling.status {
            GateStatus::Passed => Some(format!("the gate {gate} ran again, and passed")),
            GateStatus::Bypassed => Some(format!("{}, as a recorded bypass allows", ruling.detail())),
            GateStatus::Skipped => Some(format!("the gate {gate} was skipped: {}", ruling.detail())),
            _ => None,
        });
        result.gates.push(ruling);
    }
    Ok(())
}

/// Returns the bypasses of the project's gates that count for a slice. One that passed a gate is not to
/// blame for a failure that another slice of the change has bypassed.
fn recorded_waivers(recheck: &Recheck, target: &SettledSlice, gates: &[AnyGate]) -> Waivers {
    let mut waivers = Waivers::default();
    for &gate in gates {
        let has_passed = last_ruling(target, gate).is_some_and(|ruling| ruling.status == GateStatus::Passed);
        let answering: Vec<_> = if has_passed { recheck.slices.proposed().collect() } else { vec![target] };
        for ruling in answering.into_iter().filter_map(|each| last_ruling(each, gate)) {
            if ruling.status == GateStatus::Bypassed {
                for waiver in ruling.problems.iter().filter_map(|problem| problem.waiver.clone()) {
                    waivers.add(gate, None, waiver);
                }
            }
        }
    }
    waivers
}

fn last_ruling(target: &SettledSlice, gate: AnyGate) -> Option<&Ruling> {
    target.record.proof.as_ref()?.own_gates().into_iter().find(|ruling| ruling.gate == gate)
}

/// Checks that the slice came to the end of a flow that the base accepts.
pub fn flow(change: &Change, target: &SettledSlice, result: &mut SliceResult) -> Result<()> {
    let proof = target.record.proof.as_ref();
    let (kept, steps) =
        (proof.and_then(|proof| proof.opening.flow.as_ref()), proof.map_or(&[][..], |proof| &proof.steps));
    let mut lapses = Vec::new();
    match (kept, target.plan.front.flow) {
        (kept, _)
            if target.role == SliceRole::Proposed
                && let Some(objection) = change.config.flow_choice_error(kept.map(|kept| kept.name)) =>
        {
            lapses.push(objection);
        }
        (None, None) if target.role == SliceRole::Proposed && change.config.seals(Gate::Flow) => {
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
                .required_action()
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
            let is_early = attempt.outcome == StepOutcome::Approved && attempt.tree != Some(work.tested_tree);
            let when = if is_early { ", before the code was final" } else { "" };
            if is_news {
                result.for_review.push(format!("the flow {}, step {attempt} ({}){when}", kept.name, step.by));
            }
        }
        let bases = flow_on_the_base(change, kept.name)?;
        if target.role == SliceRole::Proposed && bases.as_ref().is_none_or(|flow| flow.steps != kept.steps) {
            let lacking = list(bases.iter().flat_map(|flow| kept.missing_steps(flow)));
            let differs = format!("it followed a flow {} that is not the base's", kept.name);
            match (lacking.is_empty(), change.config.seals(Gate::Flow)) {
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
        |message| Problem::new(message, resettle_hint(&target.slice)).at(&target.slice.plan_path(), None);
    result.problems.extend(lapses.into_iter().map(problem));
    Ok(())
}

fn flow_on_the_base(change: &Change, name: Name) -> Result<Option<flow::Flow>> {
    let work = change.work()?;
    let snapshot = &work.snapshot;
    let own = snapshot.objects().file(work.base.tree, &snapshot.project.in_repo(&flow::path_of(name)))?;
    let text = own.as_deref().or(flow::built_in(name));
    Ok(text.and_then(|text| flow::read(name, text, change.config).ok()))
}
