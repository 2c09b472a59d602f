//! How far a slice has come in its flow.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Flow, Kind, Step};
use crate::error::Result;
use crate::gates::{Ruling, Standing};
use crate::git::Oid;
use crate::name::Name;
use crate::policy::choice;
use crate::state::{self, Event};

choice! {
    /// `Unchecked` is a step with a gate that could not run. The flow goes on, and the record says so.
    Outcome {
        Done = "done",
        Passed = "passed",
        Unchecked = "unchecked",
        Bypassed = "bypassed",
        Approved = "approved",
        Failed = "failed",
        Rejected = "rejected",
    }
}

impl Outcome {
    pub fn goes_on(self) -> bool {
        !matches!(self, Self::Failed | Self::Rejected)
    }

    pub fn of(rulings: &[Ruling]) -> Self {
        let worst_first = [
            (Standing::Refused, Self::Failed),
            (Standing::Bypassed, Self::Bypassed),
            (Standing::Unchecked, Self::Unchecked),
        ];
        let found = worst_first
            .into_iter()
            .find(|(standing, _)| rulings.iter().any(|each| each.standing == *standing));
        found.map_or(Self::Passed, |(_, outcome)| outcome)
    }
}

/// One taking of a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Passage {
    pub id: Name,
    pub outcome: Outcome,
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

impl Passage {
    pub fn new(id: Name, outcome: Outcome, note: Option<String>) -> Self {
        Self { id, outcome, note, output: None, tree: None, tree_left: None, gates: Vec::new() }
    }
}

impl fmt::Display for Passage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let outcome =
            if self.outcome == Outcome::Unchecked { "not checked in full" } else { self.outcome.as_str() };
        write!(f, "{}: {outcome}", self.id)?;
        let refusals = self.gates.iter().filter(|ruling| ruling.refuses()).map(Ruling::detail);
        refusals.chain(self.note.clone()).try_for_each(|text| write!(f, "; {text}"))
    }
}

pub fn passages(steps: &[state::Step]) -> impl DoubleEndedIterator<Item = (&state::Step, &Passage)> {
    steps.iter().filter_map(|step| match &step.event {
        Event::Flow(passage) => Some((step, passage)),
        _ => None,
    })
}

pub struct Course<'a> {
    pub flow: &'a Flow,
    /// `None` once the last step is taken.
    cursor: Option<&'a Step>,
    /// The step at the cursor is out of rounds.
    is_held: bool,
    /// The last pass of each step that judged the code, with the tree that it holds for.
    passes: BTreeMap<Name, (&'a Passage, Oid)>,
    failures: BTreeMap<Name, u32>,
    /// The failures that have not been made good, the latest last.
    setbacks: Vec<&'a Passage>,
}

/// Where a slice stands, with the code as it now is.
#[derive(Clone, Copy)]
pub struct Bearing {
    pub flow: Name,
    /// `None` when only the settle is left.
    pub step: Option<(Name, Kind)>,
    /// The step is out of rounds.
    pub is_held: bool,
    /// The step had passed, and the code has changed since.
    pub is_outdated: bool,
}

impl<'a> Course<'a> {
    pub fn of(flow: &'a Flow, steps: &'a [state::Step]) -> Self {
        let (passes, failures, setbacks) = Default::default();
        let mut course =
            Self { flow, cursor: flow.steps.first(), is_held: false, passes, failures, setbacks };
        for (_, passage) in passages(steps) {
            flow.step(passage.id).into_iter().for_each(|step| course.take(step, passage));
        }
        course
    }

    fn take(&mut self, step: &'a Step, passage: &'a Passage) {
        if let Some((tree, left)) = passage.tree.zip(passage.tree_left) {
            self.passes.values_mut().filter(|(_, known)| *known == tree).for_each(|(_, known)| *known = left);
        }
        let was_held = std::mem::take(&mut self.is_held);
        self.setbacks
            .retain(|earlier| earlier.id != step.id || was_held && passage.outcome == Outcome::Rejected);
        if passage.outcome.goes_on() {
            self.passes.extend(passage.tree_left.or(passage.tree).map(|tree| (step.id, (passage, tree))));
            self.failures.remove(&step.id);
            // A step that was only taken again, for changed code, leaves the later ones as they were.
            if self.cursor.is_some_and(|cursor| cursor.id == step.id) {
                self.cursor = self.flow.after(step);
            }
            return;
        }
        self.passes.remove(&step.id);
        self.setbacks.push(passage);
        let (failures, retreat) = (self.failures.entry(step.id).or_default(), self.flow.retreat(step));
        *failures = if was_held && passage.outcome == Outcome::Rejected { 0 } else { *failures + 1 };
        self.is_held =
            retreat.and_then(|retreat| retreat.max_rounds).is_some_and(|most| *failures >= most.get());
        let back = retreat.filter(|_| !self.is_held).and_then(|retreat| self.flow.step(retreat.goto));
        self.cursor = back.or(Some(step));
    }

    /// The passes behind the cursor that hold only for the code that they saw. An approval with an
    /// agent's step after it is of something else, such as a design.
    pub fn standing(&self) -> Vec<(&'a Step, &'a Passage, Oid)> {
        let line: Vec<_> = self.flow.main_line().collect();
        let behind = self
            .cursor
            .map_or(line.len(), |cursor| line.iter().position(|each| each.id == cursor.id).unwrap_or(0));
        let last_work = line.iter().rposition(|step| step.kind == Kind::Agent);
        let of_code =
            (0..behind).filter(|&at| line[at].kind.runs() || last_work < Some(at)).map(|at| line[at]);
        of_code
            .filter_map(|step| self.passes.get(&step.id).map(|(passage, tree)| (step, *passage, *tree)))
            .collect()
    }

    /// `tested` gives the working tree's id, which is slow, and is called only when a pass rests on it.
    /// An agent hands its own step in before the slice goes back.
    pub fn bearing(&self, tested: impl FnOnce() -> Result<Oid>) -> Result<Bearing> {
        let is_busy = self.is_held || self.cursor.is_some_and(|step| step.kind == Kind::Agent);
        let standing = if is_busy { Vec::new() } else { self.standing() };
        let now = (!standing.is_empty()).then(tested).transpose()?;
        let outdated = standing.into_iter().find(|(.., tree)| Some(*tree) != now).map(|(step, ..)| step);
        Ok(Bearing {
            flow: self.flow.name,
            step: outdated.or(self.cursor).map(|step| (step.id, step.kind)),
            is_held: self.is_held,
            is_outdated: outdated.is_some(),
        })
    }

    pub fn setbacks(&self) -> &[&'a Passage] {
        &self.setbacks
    }

    /// How often a step has failed in a row.
    pub fn failures(&self, step: Name) -> u32 {
        self.failures.get(&step).copied().unwrap_or_default()
    }
}

impl Bearing {
    pub fn awaits_a_person(self) -> bool {
        self.is_held || self.step.is_some_and(|(_, kind)| kind == Kind::Approval)
    }

    /// What the flow still asks for, and the command that gives it.
    pub fn owed(self) -> Option<(String, String)> {
        let ((id, kind), flow) = (self.step?, self.flow);
        let state = match kind {
            _ if self.is_held => "is out of rounds, and waits for a person, who approves or rejects it",
            Kind::Approval if self.is_outdated => {
                "waits for a person again, since the code changed after it was approved"
            }
            Kind::Approval => "waits for a person, who approves or rejects it",
            Kind::Agent => "is to be done and handed in",
            _ if self.is_outdated => "has to run again, since the code changed after it passed",
            _ => "has to run",
        };
        let verb = if self.awaits_a_person() { "approve" } else { "done" };
        Some((format!("the flow {flow}, the step {id} {state}"), format!("step {verb} {id}")))
    }
}
