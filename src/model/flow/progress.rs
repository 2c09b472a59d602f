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
use crate::model::record::moved_goalposts;
use crate::model::ruling::{GateStatus, Ruling};
use crate::model::state::{self, LoopEvent};
use crate::storage::git::Oid;

choice! {
    /// `Unchecked` is a step with a gate that could not run. The flow goes on, and the record says so.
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
    pub fn goes_on(self) -> bool {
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

/// One taking of a step.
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
    /// That tree with the files that the step's commands left behind, if they left any.
    pub tree_left: Option<Oid>,
    pub gates: Vec<Ruling>,
}

impl StepAttempt {
    pub fn new(id: Name, outcome: StepOutcome, note: Option<String>) -> Self {
        Self { id, outcome, note, output: None, tree: None, tree_left: None, gates: Vec::new() }
    }

    /// A slice that takes up a stricter version of its flow cannot bring along a pass of something less.
    fn answers(&self, step: &FlowStep) -> bool {
        let ruled_on = |gate: &AnyGate| self.gates.iter().any(|ruling| ruling.gate == *gate);
        match step.kind {
            _ if !self.outcome.goes_on() => true,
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
        refusals.chain(skipped).chain(self.note.clone()).try_for_each(|text| write!(f, "; {text}"))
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

pub struct FlowProgress<'a> {
    pub flow: &'a Flow,
    /// `None` once the last step is taken.
    cursor: Option<&'a FlowStep>,
    /// The step at the cursor is out of rounds.
    is_held: bool,
    /// A person tried to go past it, and a seal stood in the way.
    is_barred: bool,
    /// The approvals that were given for other criteria than the plan now has.
    overtaken: BTreeSet<Name>,
    /// The last pass of each step that judged the code, with the tree that it holds for.
    passes: BTreeMap<Name, (&'a StepAttempt, Oid)>,
    failures: BTreeMap<Name, u32>,
    /// The failures that have not been made good, the latest last.
    setbacks: Vec<&'a StepAttempt>,
}

/// Where a slice stands, with the code as it now is.
#[derive(Clone, Copy)]
pub struct FlowPosition {
    pub flow: Name,
    /// `None` when only the settle is left.
    pub step: Option<(Name, StepKind)>,
    /// The step is out of rounds.
    pub is_held: bool,
    is_barred: bool,
    /// The step had passed, and the code has changed since.
    pub is_outdated: bool,
}

impl<'a> FlowProgress<'a> {
    pub fn of(flow: &'a Flow, steps: &'a [state::LoopStep]) -> Self {
        let (is_held, is_barred, overtaken, passes, failures, setbacks) = Default::default();
        let cursor = flow.steps.first();
        let mut flow_progress =
            Self { flow, cursor, is_held, is_barred, overtaken, passes, failures, setbacks };
        let mut plan = None;
        for step in steps {
            if let LoopEvent::Flow(attempt) = &step.event {
                let taken = flow.step(attempt.id).filter(|step| attempt.answers(step));
                taken.into_iter().for_each(|step| flow_progress.take(step, attempt));
            } else if let Some(new) = step.approved_plan()
                && let Some(old) = plan.replace(new)
                && !flow_progress.passes.is_empty()
                && !moved_goalposts(old, new).is_empty()
            {
                let approvals =
                    flow_progress.passes.iter().filter(|(_, (it, _))| it.outcome == StepOutcome::Approved);
                flow_progress.overtaken.extend(approvals.map(|(id, _)| *id));
            }
        }
        flow_progress
    }

    fn take(&mut self, step: &'a FlowStep, attempt: &'a StepAttempt) {
        if let Some((tree, left)) = attempt.tree.zip(attempt.tree_left) {
            self.passes.values_mut().filter(|(_, known)| *known == tree).for_each(|(_, known)| *known = left);
        }
        let was_held = std::mem::take(&mut self.is_held);
        self.is_barred = was_held && attempt.outcome == StepOutcome::Failed;
        self.overtaken.remove(&step.id);
        self.setbacks
            .retain(|earlier| earlier.id != step.id || was_held && attempt.outcome == StepOutcome::Rejected);
        if attempt.outcome.goes_on() {
            self.passes.extend(attempt.tree_left.or(attempt.tree).map(|tree| (step.id, (attempt, tree))));
            self.failures.remove(&step.id);
            // A step that was only taken again, for changed code, leaves the later ones as they were.
            if self.cursor.is_some_and(|cursor| cursor.id == step.id) {
                self.cursor = self.flow.after(step);
            }
            return;
        }
        self.passes.remove(&step.id);
        self.setbacks.push(attempt);
        let (failures, retreat) = (self.failures.entry(step.id).or_default(), self.flow.retreat(step));
        *failures = if was_held && attempt.outcome == StepOutcome::Rejected {
            0
        } else {
            *failures + u32::from(!was_held)
        };
        self.is_held =
            retreat.and_then(|retreat| retreat.max_rounds).is_some_and(|most| *failures >= most.get());
        let back = retreat.filter(|_| !self.is_held).and_then(|retreat| self.flow.step(retreat.goto));
        self.cursor = back.or(Some(step));
    }

    /// The steps behind the cursor, each with whether its pass holds only for the code that it saw.
    fn behind(&self) -> Vec<(&'a FlowStep, bool)> {
        let line: Vec<_> = self.flow.main_line().collect();
        let behind = self
            .cursor
            .map_or(line.len(), |cursor| line.iter().position(|each| each.id == cursor.id).unwrap_or(0));
        let is_work = |step: &&FlowStep| step.kind == StepKind::Agent;
        // An approval before the last work is of something else, such as a design, unless it comes after a
        // check and is the last word on the code.
        let is_of_code = |at: usize| {
            let (before, after) = (&line[..at], &line[at + 1..]);
            line[at].kind.runs()
                || !after.iter().any(is_work)
                || after.iter().all(is_work) && before.iter().any(|step| step.kind.runs())
        };
        (0..behind).map(|at| (line[at], is_of_code(at))).collect()
    }

    /// The passes that hold only for the code that they saw.
    pub fn passes_in_force(&self) -> Vec<(&'a FlowStep, &'a StepAttempt, Oid)> {
        let of_code = self.behind().into_iter().filter(|(_, is_of_code)| *is_of_code);
        of_code
            .filter_map(|(step, _)| self.passes.get(&step.id).map(|(attempt, tree)| (step, *attempt, *tree)))
            .collect()
    }

    /// `tested` gives the working tree's id, which is slow, and is called only when a pass rests on it.
    /// An agent hands its own step in before the slice goes back.
    pub fn flow_position(&self, tested: impl FnOnce() -> Result<Oid>) -> Result<FlowPosition> {
        let is_busy = self.is_held || self.cursor.is_some_and(|step| step.kind == StepKind::Agent);
        let passes_in_force = if is_busy { Vec::new() } else { self.passes_in_force() };
        let now = (!passes_in_force.is_empty()).then(tested).transpose()?;
        let is_outdated = |step: &&FlowStep| {
            self.overtaken.contains(&step.id)
                || passes_in_force.iter().any(|(passed, _, tree)| passed.id == step.id && Some(*tree) != now)
        };
        let outdated = self.behind().into_iter().map(|(step, _)| step).find(is_outdated).filter(|_| !is_busy);
        Ok(FlowPosition {
            flow: self.flow.name,
            step: outdated.or(self.cursor).map(|step| (step.id, step.kind)),
            is_held: self.is_held,
            is_barred: self.is_barred,
            is_outdated: outdated.is_some(),
        })
    }

    pub fn setbacks(&self) -> &[&'a StepAttempt] {
        &self.setbacks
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
    pub fn owed(self) -> Option<(String, String)> {
        let ((id, kind), flow) = (self.step?, self.flow);
        let state = match kind {
            _ if self.is_barred => "is out of rounds, and waits for a person, who sends it back",
            _ if self.is_held => "is out of rounds, and waits for a person, who approves or rejects it",
            StepKind::Approval if self.is_outdated => {
                "waits for a person again, since the code or a criterion changed after it was approved"
            }
            StepKind::Approval => "waits for a person, who approves or rejects it",
            StepKind::Agent => "is to be done and handed in",
            _ if self.is_outdated => "has to run again, since the code changed after it passed",
            _ => "has to run",
        };
        let (verb, flag) = match self.awaits_a_person() {
            _ if self.is_barred => ("reject", " --reason \"...\""),
            true => ("approve", ""),
            false => ("done", ""),
        };
        Some((format!("the flow {flow}, the step {id} {state}"), format!("step {verb} {id}{flag}")))
    }
}
