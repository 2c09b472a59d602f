//! Gates judge facts that were gathered for them. They read nothing and run nothing.
//!
//! [`table`] has a row for each built-in gate, and the files beside it hold the judges by topic.

mod baseline;
mod boundary;
mod bypass;
mod coverage;
mod earlier_steps;
mod facts;
mod floor;
mod flow;
mod landed;
mod need;
mod plan;
mod policy;
mod project;
mod review;
mod row;
mod skills;
mod suite;
mod table;
mod tasks;
#[cfg(test)]
mod tests;
mod verdicts;
mod wrong_answer;

pub use boundary::{declared_files, redundant_files, undeclared_files};
pub use bypass::{Waivers, needs_a_reason};
pub use facts::*;
pub use need::Need;
pub use plan::soft_cap;
pub use policy::Policy;
pub use row::{InCheck, Moment, RecordedIn};
pub use suite::failure as suite_failure;
pub use table::{TABLE, has_flag, matrix, row};
pub use tasks::unmet;
pub use verdicts::{UnfinishedTask, ac_results};

use self::row::Row;
use crate::model::policy::{AnyGate, Gate};
use crate::model::ruling::{GateStatus, GateVerdict, Ruling};

/// A set of gates that judge a change together.
#[derive(Clone, Copy)]
pub enum GateSet<'a> {
    /// The gates that run at one moment of the loop.
    At(Moment),
    /// These gates, whatever the profile and the tier select.
    Only(&'a [AnyGate]),
    /// The gates that the pull-request check runs again for each slice.
    RunAgain,
    /// The sealed gates whose pass the pull-request check can work out from a record.
    Sealed,
}

/// How a set of gates asks for one of them.
enum Demand {
    /// The gate judges its facts.
    Judge,
    /// The gate ran at an earlier step, and the slice's steps must show its pass.
    EarlierPass(row::StepsJudge),
}

impl GateSet<'_> {
    fn demand(self, row: &Row, policy: &Policy) -> Option<Demand> {
        let is_sealed = policy.seals(row.gate);
        match (self, row.in_check) {
            (Self::At(moment), _) if row.at.contains(&moment) => Some(Demand::Judge),
            (Self::Only(gates), _) if gates.contains(&row.gate.into()) => Some(Demand::Judge),
            (Self::RunAgain, InCheck::RunAgain) => Some(Demand::Judge),
            (Self::Sealed, InCheck::RecordedPass(RecordedIn::Facts)) if is_sealed => Some(Demand::Judge),
            (Self::Sealed, InCheck::RecordedPass(RecordedIn::Steps(judge))) if is_sealed => {
                Some(Demand::EarlierPass(judge))
            }
            // A settle demands what the check will. A spec cannot be approved again once its plan is.
            (Self::At(Moment::Settle), InCheck::RecordedPass(RecordedIn::Steps(judge)))
                if is_sealed && !row.at.contains(&Moment::Spec) =>
            {
                Some(Demand::EarlierPass(judge))
            }
            _ => None,
        }
    }

    /// Whether a gate is among these, and applies.
    pub fn judges(self, gate: Gate, facts: &Facts) -> bool {
        matches!(self.demand(row(gate), &facts.policy), Some(Demand::Judge))
            && !matches!(verdict(row(gate), facts, &[]), GateVerdict::Skipped(_))
    }

    /// Whether one of these gates still waits for a fact.
    pub fn needs(self, need: Need, facts: &Facts) -> bool {
        if need == Need::ProjectGates {
            return facts.project_gates.iter().any(|run| run.is_pending());
        }
        TABLE.iter().any(|row| match self.demand(row, &facts.policy) {
            // A gate that is skipped needs nothing slow, and quick facts are not worth the question.
            Some(Demand::Judge) if need.is_slow() => {
                row.needs.contains(&need) && !matches!(verdict(row, facts, &[]), GateVerdict::Skipped(_))
            }
            Some(Demand::Judge) => row.needs.contains(&need) && row.is_selected(&facts.policy),
            Some(Demand::EarlierPass(_)) => need == Need::Steps,
            None => false,
        })
    }
}

/// Returns the rulings of the built-in gates in the table's order, and then those of the project's own.
pub fn judge(gates: GateSet, facts: &Facts, waivers: &Waivers) -> Vec<Ruling> {
    let mut rulings = Vec::new();
    for row in TABLE {
        let (verdict, is_shown): (_, fn(&Ruling) -> bool) = match gates.demand(row, &facts.policy) {
            Some(Demand::Judge) if row.hidden_when_skipped => {
                (verdict(row, facts, &rulings), |ruling| ruling.status != GateStatus::Skipped)
            }
            Some(Demand::Judge) if row.judge.is_some() => (verdict(row, facts, &rulings), |_| true),
            Some(Demand::EarlierPass(judge)) => {
                let verdict = facts.steps.get().map_or(GateVerdict::Waiting, |active| judge(&active.open));
                // The record has the pass already, in the step at which the gate ran.
                let at_settle = matches!(gates, GateSet::At(_));
                (verdict, if at_settle { Ruling::refuses } else { |_| true })
            }
            Some(Demand::Judge) | None => continue,
        };
        let ruling = facts.policy.rule_with(row.gate.into(), verdict, waivers, &facts.by_hand);
        if is_shown(&ruling) {
            rulings.push(ruling);
        }
    }
    rulings.extend(facts.project_gates.iter().map(|run| facts.policy.rule_on(run, waivers)));
    rulings
}

/// A gate may refuse on a part of its facts, which saves a slow run. It can pass only on all of them.
fn verdict(row: &Row, facts: &Facts, earlier: &[Ruling]) -> GateVerdict {
    if !row.is_selected(&facts.policy) {
        return facts.policy.not_selected();
    }
    if row.needs.contains(&Need::Plan) && !facts.has(Need::Plan) {
        return GateVerdict::Skipped("the change has no plan".into());
    }
    match row.judge.map(|judge| judge(facts, earlier)) {
        Some(Ok(GateVerdict::Pass)) if !row.needs.iter().all(|need| facts.has(*need)) => GateVerdict::Waiting,
        Some(Ok(verdict)) => verdict,
        Some(Err(NotGathered)) | None => GateVerdict::Waiting,
    }
}
