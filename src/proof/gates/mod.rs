//! Gates judge facts that were gathered for them. They read nothing and run nothing.
//!
//! To add one, write its judge in a file here and give it a row in [`table`].

mod baseline;
mod boundary;
mod coverage;
mod facts;
mod floor;
mod flow;
mod plan;
mod policy;
mod project;
mod review;
mod skills;
mod suite;
mod table;
mod tasks;
mod verdicts;

pub use boundary::{declared_files, within_boundary};
pub use facts::*;
pub use plan::soft_cap;
pub use policy::{Policy, Waivers};
pub use suite::failure as suite_failure;
pub use table::{has_flag, matrix};
pub use tasks::unmet;
pub use verdicts::{UnfinishedTask, ac_results};

use crate::model::policy::{AnyGate, Gate};
use crate::model::ruling::Ruling;

/// The rulings of the settle gates that `wanted` picks, in order, and then those of the project's own.
pub fn judge(facts: &Facts, waivers: &Waivers, wanted: impl Fn(AnyGate) -> bool) -> Vec<Ruling> {
    let mut rulings = Vec::new();
    // A slice with no flow has no ruling on one.
    let is_there = |gate| gate != Gate::Flow || facts.policy.has(gate);
    for row in table::TABLE.iter().filter(|row| wanted(row.gate.into()) && is_there(row.gate)) {
        let Some(judge) = row.judge else { continue };
        let selected = row.always || facts.policy.has(row.gate);
        let verdict = if selected { judge(facts, &rulings) } else { facts.policy.not_selected() };
        rulings.push(facts.policy.rule_with(row.gate.into(), verdict, waivers, &facts.by_hand));
    }
    rulings.extend(facts.project_gates.iter().map(|run| facts.policy.rule_on(run, waivers)));
    rulings
}
