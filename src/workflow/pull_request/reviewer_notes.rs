//! What the check tells a reviewer about a slice, beyond whether its tests hold.

use crate::base::error::Result;
use crate::model::plan::ProofKind;
use crate::model::record::{BaseSource, BaselineFinding};
use crate::model::ruling::GateStatus;
use crate::workflow::assess::settled::{Recheck, SettledSlice, SliceResult};

pub fn add(recheck: &Recheck, target: &SettledSlice, result: &mut SliceResult) -> Result<()> {
    let notes = &mut result.for_review;
    for criterion in &target.plan.criteria {
        if let Some(check) = &criterion.check {
            notes.push(format!("{} is proved by the check `{check}`", criterion.id));
        }
        if criterion.proof == ProofKind::Preserves {
            notes.push(format!(
                "{} says `proof: preserves`, so it need not fail without the work",
                criterion.id
            ));
        }
    }
    let Some(proof) = &target.record.proof else {
        notes.push("its record is imported from CADENCE 1.65, and holds no proof".into());
        for bypass in target.record.summary.gate_bypasses.iter().flatten() {
            notes.push(format!("bypass: {} bypassed with {}: {}", bypass.gate, bypass.flag, bypass.reason));
        }
        return Ok(());
    };
    result.bypasses.clone_from(&proof.bypasses);

    for ruling in &proof.gates {
        if matches!(ruling.status, GateStatus::Unchecked | GateStatus::Warned) {
            notes.push(format!(
                "at the settle, {} {}: {}",
                ruling.gate,
                ruling.status.words(),
                ruling.detail()
            ));
        }
    }
    for criterion in &proof.criteria {
        if let Some(baseline) = &criterion.baseline
            && baseline.finding == BaselineFinding::ProvenWeakly
            && !recheck.baseline
        {
            notes.push(format!("{} is {baseline}", criterion.id));
        }
    }
    notes.extend(proof.traces.iter().map(|flag| flag.message.clone()));
    for amendment in proof.amendments.iter().filter(|each| !each.moved.is_empty()) {
        let reason = amendment.reason.as_deref().unwrap_or("none");
        notes.push(format!("after the first approval, {} (reason: {reason})", amendment.moved.join(", ")));
    }

    let Some(work) = &proof.work else { return Ok(()) };
    if work.base.source == BaseSource::Given {
        notes.push(format!("its base was chosen by hand: {}", work.base));
    }
    let snapshot = &recheck.change.work()?.snapshot;
    result.tested_tree_checked_out = Some(work.tested_tree == snapshot.tested);
    for (path, blob) in &work.changed {
        if snapshot.blob(path)? != *blob {
            result.changed_since_settle.push(path.clone());
        }
    }
    result.reviews_stale = !result.changed_since_settle.is_empty();
    Ok(())
}
