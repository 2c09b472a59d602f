//! Holds a proposed slice to the gates that the base seals, and to its `approval.human`. A branch can lift
//! either while it settles and put the config back afterwards, so a record that settled shows neither.

use crate::base::actor::Approver;
use crate::base::error::Result;
use crate::model::config::Config;
use crate::model::policy::{Gate, Provider};
use crate::model::record::summary::SummaryGateStatus;
use crate::model::record::{Proof, Record, resettle_hint};
use crate::model::review::ReviewKind;
use crate::model::ruling::{GateStatus, Problem, WAIVED};
use crate::proof::gates::{GateSet, InCheck, TABLE};
use crate::proof::run::CommandRun;
use crate::workflow::assess::settled::{Recheck, SettledSlice, SliceResult};
use crate::workflow::assess::{Assessment, Effort, Request};

/// `run_again` is the assessment of the gates that the check has just run again.
pub fn enforce<'a>(
    recheck: &Recheck<'a>,
    target: &'a SettledSlice,
    run_again: &Assessment,
    result: &mut SliceResult,
) -> Result<()> {
    let (config, path) = (recheck.change.config, target.slice.plan_path());
    let mut fail = |message: String| {
        let remedy = format!("meet the gate, then {}", resettle_hint(&target.slice));
        result.problems.push(Problem::new(message, remedy).at(&path, None));
    };

    let bypassed = sealed_bypasses(&target.record, config);
    for (_, message) in &bypassed {
        fail(message.clone());
    }
    let from_record = recheck.assess(target, &Request::new(GateSet::Sealed, Effort::ReadOnly))?;
    let suite_failed = run_again.facts.suite().is_some_and(CommandRun::failed);
    for row in TABLE.iter().filter(|row| config.seals(row.gate)) {
        let gate = row.gate;
        if matches!(row.in_check, InCheck::RunAgainApart | InCheck::Nothing)
            || bypassed.iter().any(|(each, _)| *each == Some(gate))
        {
            continue;
        }
        let rulings =
            if matches!(row.in_check, InCheck::RunAgain) { &run_again.rulings } else { &from_record.rulings };
        match (rulings.iter().find(|ruling| ruling.gate == gate && !ruling.waiting), row.in_check) {
            (Some(ruling), InCheck::RecordedPass(_)) => {
                for problem in ruling.obstacles() {
                    fail(format!("{gate} is sealed, and {}", problem.message));
                }
            }
            // A criterion's problem is reported as its drift, and a failing suite once for the whole change.
            (Some(ruling), _) if ruling.status != GateStatus::Skipped => {
                for problem in
                    ruling.obstacles().filter(|problem| problem.criterion.is_none() && !suite_failed)
                {
                    fail(format!("{gate} is sealed, and {}", problem.message));
                }
            }
            _ if has_passing_ruling(&target.record, gate) => {}
            _ if ReviewKind::ALL.iter().any(|kind| kind.gate() == gate) => {
                fail(format!("{gate} is sealed, and no model reviewed the slice"));
            }
            _ => fail(format!("{gate} is sealed, and the settle did not hold the slice to it")),
        }
    }

    if config.approval.human
        && let Some(proof) = &target.record.proof
    {
        for message in without_a_person(proof) {
            result.problems.push(Problem::new(message, resettle_hint(&target.slice)).at(&path, None));
        }
    }
    Ok(())
}

/// Returns a message for each recorded bypass of a sealed gate, with the gate if it is a built-in one.
fn sealed_bypasses(record: &Record, config: &Config) -> Vec<(Option<Gate>, String)> {
    if let Some(proof) = &record.proof {
        let sealed = proof.bypasses.iter().filter(|bypass| config.seals(bypass.gate));
        return sealed
            .map(|bypass| {
                (
                    bypass.gate.built_in(),
                    format!("{} is sealed, and the record bypasses it with {}", bypass.gate, bypass.flag),
                )
            })
            .collect();
    }
    let imported = record.bypasses().into_iter().filter_map(|bypass| {
        let gate = bypass.gate_name().parse::<Gate>().ok().filter(|gate| config.seals(*gate))?;
        Some((Some(gate), format!("the gate is sealed: {bypass}")))
    });
    imported.collect()
}

/// Whether the settle itself passed a gate. An imported summary says only that the gate ran.
fn has_passing_ruling(record: &Record, gate: Gate) -> bool {
    match &record.proof {
        Some(proof) => {
            proof.gates.iter().any(|ruling| ruling.gate == gate && ruling.status == GateStatus::Passed)
        }
        None => record.summary.gates.iter().flatten().any(|each| {
            each.gate == gate
                && each.status == SummaryGateStatus::Ran
                && each.provider.as_deref() != Some(Provider::Mock.as_str())
        }),
    }
}

/// Returns a message for each step that `approval.human` keeps for a person, and that no person took.
fn without_a_person(proof: &Proof) -> Vec<String> {
    let mut lapses = Vec::new();
    let approver = proof.approval.as_ref().map(|approval| approval.approver);
    if approver != Some(Approver::Person) {
        let who = approver.map_or("nobody known", Approver::description);
        lapses.push(format!("approval.human is on, and the plan was approved by {who}"));
    }
    for bypass in &proof.bypasses {
        if bypass.flag != WAIVED && bypass.by.as_approver(true) != Approver::Person {
            lapses.push(format!("approval.human is on, and {} bypassed {}", bypass.by, bypass.gate));
        }
    }
    lapses
}
