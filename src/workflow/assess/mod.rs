//! The one engine: [`assess`] gathers the facts that some gates need about a change, and has them judged.
//!
//! A settle, its preview, a step of a flow, a task, a job, the edit hook, `verify baseline` and the
//! pull-request check differ only in the [`Change`], the [`Subject`] and the [`Request`] that they pass.

mod change;
mod gather;
mod interview;
mod project_gates;
mod reviewers;
pub mod settled;
mod subject;
mod watch;

use std::collections::BTreeMap;

pub use change::Change;
pub use subject::{ActiveWork, Subject};

use self::gather::Gatherer;
use crate::base::error::Result;
use crate::base::ids::AcId;
use crate::model::plan::Task;
use crate::model::policy::{BaselineMode, Gate, Provider};
use crate::model::record::ReviewFlag;
use crate::model::ruling::{GateStatus, Problem, Ruling, any_refuses};
use crate::proof::gates::{self, Facts, GateSet, HandVerdict, Need, Waivers};
use crate::workflow::{Context, reviews};

/// How much time an assessment may spend.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Files and objects are read. No command is run, and nobody is asked.
    ReadOnly,
    /// Each slow fact is gathered only while no gate has refused for good.
    UntilRefused,
    /// Every fact that the gates need is gathered, whatever they have found so far.
    Complete,
}

/// What an assessment is asked for.
pub struct Request<'a> {
    pub gates: GateSet<'a>,
    pub effort: Effort,
    /// The facts that the caller wants, whether or not a gate needs them.
    pub also_gather: &'a [Need],
    /// The criteria to judge, where not all of the plan's are meant.
    pub criteria: Option<&'a [AcId]>,
    /// The task that a reviewer is asked about.
    pub task: Option<&'a Task>,
    /// Whether it is an error for the code to change while commands run, as it is where the result is stored.
    pub watches_tree: bool,
    pub choices: Choices,
}

/// What the user chose for one assessment, in the place of the config.
#[derive(Clone, Default)]
pub struct Choices {
    pub waivers: Waivers,
    pub by_hand: BTreeMap<AcId, HandVerdict>,
    /// The gates to add to those that the profile selects.
    pub extra_gates: Vec<Gate>,
    pub baseline: Option<BaselineMode>,
    /// The provider for deep-verify.
    pub verifier: Option<Provider>,
    pub declines_interview: bool,
    /// The flags with which the model is asked again about a settled slice. Without them, its record answers.
    pub asks_again_with: Option<Vec<ReviewFlag>>,
}

impl<'a> Request<'a> {
    pub fn new(gates: GateSet<'a>, effort: Effort) -> Self {
        Self {
            gates,
            effort,
            also_gather: &[],
            criteria: None,
            task: None,
            watches_tree: false,
            choices: Choices::default(),
        }
    }
}

/// The facts about a change, and what the gates made of them.
pub struct Assessment<'a> {
    pub facts: Facts<'a>,
    pub rulings: Vec<Ruling>,
    /// What the user should know about the gathering, such as files that the tests left behind.
    pub notices: Vec<String>,
}

/// Assesses a change: gathers the facts that the requested gates need, cheapest first, and judges them.
pub fn assess<'a>(
    cx: &Context,
    change: &'a Change<'a>,
    subject: Subject<'a>,
    request: &Request,
) -> Result<Assessment<'a>> {
    let (policy, waivers) = subject.rules(cx, change, request)?;
    let mut facts = Facts::new(policy, subject.planned(), &change.config.verification);
    facts.by_hand.clone_from(&request.choices.by_hand);
    facts.reviews = reviewers::before_asking(change, subject, request, &facts.policy);
    facts.project_gates = project_gates::select(change, subject, request, &facts.policy)?;

    let mut gatherer = Gatherer::new(cx, change, subject, request);
    for need in Need::QUICK {
        if request.also_gather.contains(&need) || request.gates.needs(need, &facts) {
            gatherer.gather(need, &mut facts)?;
        }
    }

    let judge = |facts: &Facts| gates::judge(request.gates, facts, &waivers);
    let is_worth_gathering = |need, facts: &Facts| {
        let may_go_on = match request.effort {
            Effort::ReadOnly => false,
            Effort::UntilRefused => !judge(facts).iter().any(Ruling::is_final_refusal),
            Effort::Complete => true,
        };
        may_go_on && (request.gates.needs(need, facts) || request.also_gather.contains(&need))
    };
    let mut took_time = false;
    for need in Need::SLOW {
        if is_worth_gathering(need, &facts) {
            gatherer.gather(need, &mut facts)?;
            took_time = true;
        }
    }
    if request.also_gather.contains(&Need::Flags) && !facts.has(Need::Flags) {
        gatherer.find_flags(&mut facts, false)?;
    }
    let mut notices = std::mem::take(&mut gatherer.notices);
    // This comes before the interview, so that nobody types answers which cannot be recorded.
    if took_time && request.watches_tree {
        notices.extend(watch::require_unchanged_code(change.work()?, subject)?);
    }
    if !facts.has(Need::Answers) && is_worth_gathering(Need::Answers, &facts) {
        gatherer.gather(Need::Answers, &mut facts)?;
    }

    let mut rulings = judge(&facts);
    if request.effort == Effort::UntilRefused {
        refuse_unjudged(&mut rulings);
    }
    reviews::note_bypasses(&mut facts.reviews, &rulings);
    Ok(Assessment { facts, rulings, notices })
}

/// A gate may be left waiting only because another one refused. If none did, its row asks for too little,
/// and the change must not get through on that.
fn refuse_unjudged(rulings: &mut [Ruling]) {
    if any_refuses(rulings) {
        return;
    }
    for ruling in rulings.iter_mut().filter(|ruling| ruling.waiting) {
        let problem = Problem::new("its facts were not gathered", "this is a bug in git cadence");
        *ruling = Ruling {
            status: GateStatus::Refused,
            note: None,
            problems: vec![problem],
            waiting: false,
            ..*ruling
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ruling(status: GateStatus, waiting: bool) -> Ruling {
        Ruling { gate: Gate::Baseline.into(), status, note: None, problems: Vec::new(), waiting }
    }

    #[test]
    fn a_gate_that_was_never_judged_refuses_unless_another_one_did() {
        let mut alone = [ruling(GateStatus::Passed, false), ruling(GateStatus::Unchecked, true)];
        refuse_unjudged(&mut alone);
        assert_eq!(alone.map(|ruling| ruling.status), [GateStatus::Passed, GateStatus::Refused]);

        let mut after_a_refusal = [ruling(GateStatus::Refused, false), ruling(GateStatus::Unchecked, true)];
        refuse_unjudged(&mut after_a_refusal);
        assert_eq!(after_a_refusal[1].status, GateStatus::Unchecked);
    }
}
