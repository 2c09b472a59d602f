//! `explain settle`: what a settle would still ask for, as far as that is known without running anything.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::base::report::{count, one_line};
use crate::model::config::Config;
use crate::model::policy::{AnyGate, Gate};
use crate::model::ruling::{GateStatus, Ruling};
use crate::model::state::LoopPosition;
use crate::proof::gates::{Facts, GateSet, Moment};
use crate::workflow::Context;
use crate::workflow::assess::{ActiveWork, Assessment, Effort, Request, assess};
use crate::workflow::next_step::NextSteps;

choice! {
    /// `Owed` refuses now. `ToRun` is decided by a command, a model or a person, at the settle.
    RequirementState { Owed = "owed", ToRun = "to-run", Warning = "warning", Unchecked = "unchecked" }
}

/// One thing that a settle would ask for.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Requirement {
    gate: Option<AnyGate>,
    state: RequirementState,
    what: String,
    /// The rule that asks for it.
    rule: String,
    cleared_by: Option<String>,
    /// The way past it, or why there is none.
    bypass: Option<String>,
}

/// What a settle would ask for, as far as that is known without running anything.
#[derive(Serialize, JsonSchema)]
pub struct SettlePreview {
    /// The active slice, if there is one.
    slice: Option<Slice>,
    /// Whether nothing refuses yet.
    ready: bool,
    #[serde(skip)]
    was_refused: bool,
    owed: Vec<Requirement>,
}

pub fn find(cx: &Context) -> Result<SettlePreview> {
    let (project, here) = cx.open()?;
    let of_the_loop = |what: String, command: String| Requirement {
        gate: None,
        state: RequirementState::Owed,
        what,
        rule: "the loop".into(),
        cleared_by: Some(format!("run `git {command}`")),
        bypass: None,
    };
    let mut owed = Vec::new();
    if here.position() != LoopPosition::Build
        || here.active.as_ref().is_some_and(|active| active.open.open_question().is_some())
    {
        let next = NextSteps::of(&project, &here)?.first();
        let what = if here.position() == LoopPosition::Build { "an answer" } else { "an approved plan" };
        owed.push(of_the_loop(format!("{what}. {}", next.reason), next.command));
    }
    if let Ok(active) = here.building() {
        let settling = ActiveWork::load(&project, active, None)?;
        let (change, request) =
            (settling.change(), Request::new(GateSet::At(Moment::Settle), Effort::ReadOnly));
        let Assessment { facts, rulings, .. } = assess(cx, &change, settling.subject(), &request)?;
        owed.extend(rulings.iter().flat_map(|ruling| requirements(ruling, &facts, &project.config)));
    }
    owed.sort_by_key(|requirement| requirement.state);
    let ready = owed.iter().all(|requirement| requirement.state != RequirementState::Owed);
    let was_refused = here.active.as_ref().is_some_and(|active| active.open.was_refused());
    Ok(SettlePreview { slice: here.active_slice().cloned(), ready, was_refused, owed })
}

fn requirements(ruling: &Ruling, facts: &Facts, config: &Config) -> Vec<Requirement> {
    let (gate, rule) = (Some(ruling.gate), facts.policy.source(ruling.gate));
    let requirement = |state, what, cleared_by| Requirement {
        gate,
        state,
        what,
        rule: rule.clone(),
        cleared_by,
        bypass: None,
    };
    match ruling.status {
        GateStatus::Unchecked if ruling.waiting => {
            vec![requirement(RequirementState::ToRun, demand(ruling.gate, facts, config), None)]
        }
        GateStatus::Unchecked => vec![requirement(RequirementState::Unchecked, ruling.detail(), None)],
        GateStatus::Refused => Vec::from_iter(ruling.obstacles().map(|problem| Requirement {
            bypass: ruling.note.clone(),
            ..requirement(RequirementState::Owed, problem.message.clone(), Some(problem.remedy.clone()))
        })),
        GateStatus::Warned => Vec::from_iter(ruling.problems.iter().map(|problem| {
            requirement(RequirementState::Warning, problem.message.clone(), Some(problem.remedy.clone()))
        })),
        GateStatus::Passed | GateStatus::Bypassed | GateStatus::Skipped => Vec::new(),
    }
}

/// Says what a gate that has yet to run will ask.
fn demand(gate: AnyGate, facts: &Facts, config: &Config) -> String {
    let own = facts.project_gates.iter().find(|run| gate == AnyGate::from(run.name));
    match (gate.built_in(), config.verification.command()) {
        (None, _) => format!("`{}` must exit 0", own.map_or("", |run| &run.command)),
        (Some(Gate::BuildTestMustPass), Some(command)) => {
            format!("`{command}` and each criterion's check must pass")
        }
        (Some(Gate::BuildTestMustPass), None) => {
            "each criterion's check must pass; no test command is set".into()
        }
        (Some(Gate::TestCoverage), _) => "each criterion's linked tests must be seen to run".into(),
        (Some(Gate::EvidenceFloor), _) => {
            format!("each criterion's evidence must reach {}", facts.policy.floor)
        }
        (Some(Gate::Baseline), _) => "each criterion's tests must fail without the work".into(),
        (Some(Gate::WrongAnswer), _) => {
            "each criterion's tests must notice a wrong answer from a changed function".into()
        }
        (Some(Gate::LandedCriteria), _) => "the tests of earlier slices must still be seen to run".into(),
        (Some(Gate::InteractiveVerdict), _) => "a person must pass each criterion".into(),
        (Some(Gate::DeepVerify | Gate::CodeReview | Gate::SecurityAudit), _) => {
            "its reviewer must pass the work".into()
        }
        (Some(_), _) => "it is decided once the tests have run".into(),
    }
}

impl SettlePreview {
    pub fn has_a_slice(&self) -> bool {
        self.slice.is_some()
    }

    pub fn text(&self) -> String {
        let refusals =
            self.owed.iter().filter(|requirement| requirement.state == RequirementState::Owed).count();
        let mut lines = vec![match &self.slice {
            None => "No slice is active.".into(),
            Some(slice) if self.ready && self.was_refused => {
                format!("The last settle of {slice} was refused, and `git cadence show` says why.")
            }
            Some(slice) if self.ready => {
                format!("Nothing stops {slice} from settling, as far as is known without running the tests.")
            }
            Some(slice) => format!("{slice} still needs {}.", count(refusals, "thing")),
        }];
        for group in self.owed.chunk_by(|a, b| a.state == b.state) {
            lines.push(String::from(match group[0].state {
                RequirementState::Owed => "\nStill needed",
                RequirementState::ToRun => "\nDecided at the settle",
                RequirementState::Warning => "\nWarnings",
                RequirementState::Unchecked => "\nCannot be checked",
            }));
            for of_one_gate in group.chunk_by(|a, b| a.gate == b.gate) {
                let Requirement { gate, rule, bypass, .. } = &of_one_gate[0];
                lines.push(gate.map_or(format!("  asked for by {rule}"), |gate| {
                    format!("  {gate}, asked for by {rule}")
                }));
                for Requirement { what, cleared_by, .. } in of_one_gate {
                    lines.push(format!("    {}", one_line(what)));
                    lines.extend(cleared_by.iter().map(|way| format!("      fix: {way}")));
                }
                lines.extend(bypass.iter().map(|way| format!("    {way}")));
            }
        }
        lines.join("\n")
    }
}
