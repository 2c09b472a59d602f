//! How far a slice has come in its flow.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Flow, FlowStep, StepKind};
use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::name::Name;
use crate::model::policy::AnyGate;
use crate::model::record::changed_criteria;
use crate::model::ruling::{GateStatus, Ruling};
use crate::model::state::{self, LoopEvent};
use crate::storage::git::Oid;

choice! {
    /// The result of one attempt at a step. `Unchecked` means that a gate could not run: the flow goes on,
    /// and the record says so.
    StepOutcome {
        Done = "done",
        Passed = "passed",
        Unchecked = "unchecked",
        Bypassed = "bypassed",
        Approved = "approved",
        Failed = "failed",
        Rejected = "rejected",
    }
}

impl StepOutcome {
    pub fn advances(self) -> bool {
        !matches!(self, Self::Failed | Self::Rejected)
    }

    pub fn of(rulings: &[Ruling]) -> Self {
        let worst_first = [
            (GateStatus::Refused, Self::Failed),
            (GateStatus::Bypassed, Self::Bypassed),
            (GateStatus::Unchecked, Self::Unchecked),
        ];
        let found =
            worst_first.into_iter().find(|(status, _)| rulings.iter().any(|each| each.status == *status));
        found.map_or(Self::Passed, |(_, outcome)| outcome)
    }
}

/// One attempt at a step of a flow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StepAttempt {
    pub id: Name,
    pub outcome: StepOutcome,
    /// An agent's notes, or a person's reason.
    pub note: Option<String>,
    /// What an agent handed in.
    pub output: Option<Value>,
    /// The tested tree that was judged.
    pub tree: Option<Oid>,
    /// The tested tree plus any files that the step's commands left behind.
    pub tree_left: Option<Oid>,
    pub gates: Vec<Ruling>,
}

impl StepAttempt {
    pub fn new(id: Name, outcome: StepOutcome, note: Option<String>) -> Self {
        Self { id, outcome, note, output: None, tree: None, tree_left: None, gates: Vec::new() }
    }

    /// Whether this attempt counts for the step as it is now defined. A slice that moves to a stricter
    /// version of its flow must not keep a pass of the weaker step.
    fn counts_for(&self, step: &FlowStep) -> bool {
        let ruled_on = |gate: &AnyGate| self.gates.iter().any(|ruling| ruling.gate == *gate);
        match step.kind {
            _ if !self.outcome.advances() => true,
            StepKind::Agent => self.outcome == StepOutcome::Done,
            StepKind::Approval => self.outcome == StepOutcome::Approved,
            StepKind::Check | StepKind::Review => step.gates.iter().all(ruled_on),
        }
    }
}

impl fmt::Display for StepAttempt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let outcome = if self.outcome == StepOutcome::Unchecked {
            "not checked in full"
        } else {
            self.outcome.as_str()
        };
        write!(f, "{}: {outcome}", self.id)?;
        let refusals = self.gates.iter().filter(|ruling| ruling.refuses()).map(Ruling::detail);
        let skipped = self.gates.iter().filter(|ruling| ruling.status == GateStatus::Skipped);
        let skipped = skipped.map(|ruling| format!("{} was skipped: {}", ruling.gate, ruling.detail()));
        for text in refusals.chain(skipped).chain(self.note.clone()) {
            write!(f, "; {text}")?;
        }
        Ok(())
    }
}

pub fn step_attempts(
    steps: &[state::LoopStep],
) -> impl DoubleEndedIterator<Item = (&state::LoopStep, &StepAttempt)> {
    steps.iter().filter_map(|step| match &step.event {
        LoopEvent::Flow(attempt) => Some((step, attempt)),
        _ => None,
    })
}

/// A slice's progress through its flow, derived by replaying its attempts.
pub struct FlowProgress<'a> {
    pub flow: &'a Flow,
    /// The next step to take, or `None` once the last one has been taken.
    cursor: Option<&'a FlowStep>,
    /// Whether the step at the cursor is out of rounds.
    is_held: bool,
    /// Whether a person tried to approve the step when it was out of rounds, and a sealed gate refused.
    is_override_refused: bool,
    /// The approvals that were given for other criteria than the plan now has.
    stale_approvals: BTreeSet<Name>,
    /// The last pass of each step that judged the code, with the tree that it holds for.
    passes: BTreeMap<Name, (&'a StepAttempt, Oid)>,
    failures: BTreeMap<Name, u32>,
    /// The failed attempts that no later attempt has replaced, oldest first.
    open_failures: Vec<&'a StepAttempt>,
}

/// A slice's position in its flow, given the code as it is now.
#[derive(Clone, Copy)]
pub struct FlowPosition {
    pub flow: Name,
    /// The current step, or `None` when only the settle is left.
    pub step: Option<(Name, StepKind)>,
    /// Whether the step is out of rounds.
    pub is_held: bool,
    is_override_refused: bool,
    /// Whether the step had passed, and the code or a criterion has changed since.
    pub is_outdated: bool,
}

impl<'a> FlowProgress<'a> {
    pub fn of(flow: &'a Flow, steps: &'a [state::LoopStep]) -> Self {
        let (is_held, is_override_refused, stale_approvals, passes, failures, open_failures) =
            Default::default();
        let cursor = flow.steps.first();
        let mut progress = Self {
            flow,
            cursor,
            is_held,
            is_override_refused,
            stale_approvals,
            passes,
            failures,
            open_failures,
        };
        let mut plan = None;
        for step in steps {
            if let LoopEvent::Flow(attempt) = &step.event {
                if let Some(step) = flow.step(attempt.id).filter(|step| attempt.counts_for(step)) {
                    progress.apply(step, attempt);
                }
            } else if let Some(new) = step.approved_plan()
                && let Some(old) = plan.replace(new)
                && !progress.passes.is_empty()
                && !changed_criteria(old, new).is_empty()
            {
                let approvals =
                    progress.passes.iter().filter(|(_, (it, _))| it.outcome == StepOutcome::Approved);
                progress.stale_approvals.extend(approvals.map(|(id, _)| *id));
            }
        }
        progress
    }

    fn apply(&mut self, step: &'a FlowStep, attempt: &'a StepAttempt) {
        if let Some((tree, left)) = attempt.tree.zip(attempt.tree_left) {
            // Files that a step's own commands leave behind must not make the earlier passes outdated.
            for (_, known) in self.passes.values_mut() {
                if *known == tree {
                    *known = left;
                }
            }
        }
        let was_held = std::mem::take(&mut self.is_held);
        self.is_override_refused = was_held && attempt.outcome == StepOutcome::Failed;
        self.stale_approvals.remove(&step.id);
        self.open_failures
            .retain(|earlier| earlier.id != step.id || was_held && attempt.outcome == StepOutcome::Rejected);
        if attempt.outcome.advances() {
            self.passes.extend(attempt.tree_left.or(attempt.tree).map(|tree| (step.id, (attempt, tree))));
            self.failures.remove(&step.id);
            // A step that was only repeated for changed code does not move the cursor, so later steps keep
            // their results.
            if self.cursor.is_some_and(|cursor| cursor.id == step.id) {
                self.cursor = self.flow.after(step);
            }
            return;
        }
        self.passes.remove(&step.id);
        self.open_failures.push(attempt);
        let (failures, route) = (self.failures.entry(step.id).or_default(), self.flow.failure_route(step));
        *failures = if was_held && attempt.outcome == StepOutcome::Rejected {
            0
        } else {
            *failures + u32::from(!was_held)
        };
        self.is_held = route.and_then(|route| route.max_rounds).is_some_and(|limit| *failures >= limit.get());
        let back = route.and_then(|route| self.flow.step(route.goto));
        self.cursor = if self.is_held { Some(step) } else { back.or(Some(step)) };
    }

    /// The steps before the cursor, each with whether its pass holds only for the code that it saw.
    fn completed_steps(&self) -> Vec<(&'a FlowStep, bool)> {
        let line: Vec<_> = self.flow.main_path().collect();
        let completed = self
            .cursor
            .map_or(line.len(), |cursor| line.iter().position(|each| each.id == cursor.id).unwrap_or(0));
        let is_work = |step: &&FlowStep| step.kind == StepKind::Agent;
        // An approval that comes before the last agent step is about something other than the code, such as a
        // design. The exception is one that follows a check and has only agent steps after it, because it is
        // the last judgement of the code.
        let is_of_code = |at: usize| {
            let (before, after) = (&line[..at], &line[at + 1..]);
            line[at].kind.is_run_by_gates()
                || !after.iter().any(is_work)
                || after.iter().all(is_work) && before.iter().any(|step| step.kind.is_run_by_gates())
        };
        (0..completed).map(|at| (line[at], is_of_code(at))).collect()
    }

    /// The passes that hold only for the code that they saw.
    pub fn passes_in_force(&self) -> Vec<(&'a FlowStep, &'a StepAttempt, Oid)> {
        let of_code = self.completed_steps().into_iter().filter(|(_, is_of_code)| *is_of_code);
        of_code
            .filter_map(|(step, _)| self.passes.get(&step.id).map(|(attempt, tree)| (step, *attempt, *tree)))
            .collect()
    }

    /// Works out the current position. `tested` gives the working tree's id, which is slow, so it is called
    /// only when a pass depends on it. An agent step in progress is never interrupted: the slice goes back to
    /// an outdated step only after the agent has handed its own in.
    pub fn flow_position(&self, tested: impl FnOnce() -> Result<Oid>) -> Result<FlowPosition> {
        let is_busy = self.is_held || self.cursor.is_some_and(|step| step.kind == StepKind::Agent);
        let passes_in_force = if is_busy { Vec::new() } else { self.passes_in_force() };
        let now = (!passes_in_force.is_empty()).then(tested).transpose()?;
        let is_outdated = |step: &&FlowStep| {
            self.stale_approvals.contains(&step.id)
                || passes_in_force.iter().any(|(passed, _, tree)| passed.id == step.id && Some(*tree) != now)
        };
        let outdated = if is_busy {
            None
        } else {
            self.completed_steps().into_iter().map(|(step, _)| step).find(is_outdated)
        };
        Ok(FlowPosition {
            flow: self.flow.name,
            step: outdated.or(self.cursor).map(|step| (step.id, step.kind)),
            is_held: self.is_held,
            is_override_refused: self.is_override_refused,
            is_outdated: outdated.is_some(),
        })
    }

    pub fn open_failures(&self) -> &[&'a StepAttempt] {
        &self.open_failures
    }

    /// How often a step has failed in a row.
    pub fn failures(&self, step: Name) -> u32 {
        self.failures.get(&step).copied().unwrap_or_default()
    }
}

impl FlowPosition {
    pub fn awaits_a_person(self) -> bool {
        self.is_held || self.step.is_some_and(|(_, kind)| kind == StepKind::Approval)
    }

    /// What the flow still asks for, and the command that gives it.
    pub fn required_action(self) -> Option<(String, String)> {
        let ((id, kind), flow) = (self.step?, self.flow);
        let state = match kind {
            _ if self.is_override_refused => {
                "has failed too often, and waits for a person, who sends it back"
            }
            _ if self.is_held => "has failed too often, and waits for a person, who approves or rejects it",
            StepKind::Approval if self.is_outdated => {
                "waits for a person again, since the code or a criterion changed after it was approved"
            }
            StepKind::Approval => "waits for a person, who approves or rejects it",
            StepKind::Agent => "is to be done and handed in",
            _ if self.is_outdated => "has to run again, since the code changed after it passed",
            _ => "has to run",
        };
        let (verb, flag) = if self.is_override_refused {
            ("reject", " --reason \"...\"")
        } else if self.awaits_a_person() {
            ("approve", "")
        } else {
            ("done", "")
        };
        Some((format!("the flow {flow}, the step {id} {state}"), format!("step {verb} {id}{flag}")))
    }
}
