//! What the check tells a reviewer about a slice, beyond whether its tests hold.

use crate::base::error::Result;
use crate::model::policy::Provider;
use crate::model::record::{ReviewFlag, ReviewFlagKind as Kind, criterion_flags};
use crate::model::retirement;
use crate::workflow::assess::settled::{Recheck, SettledSlice, SliceResult};

pub fn add(recheck: &Recheck, target: &SettledSlice, result: &mut SliceResult) -> Result<()> {
    let (plan_path, mut flags) = (target.slice.plan_path(), Vec::new());
    let restating = retirement::restating(recheck.change.project, &target.slice, &target.plan)?;
    for (criterion, found) in target.plan.criteria.iter().zip(&result.per_ac) {
        let id = criterion.id;
        if found.drift || !found.recorded_pass || target.retirement(id).is_some() {
            continue;
        }
        flags.extend(criterion_flags(
            criterion,
            &plan_path,
            &restating,
            found.baseline.as_ref(),
            found.wrong_answer.as_ref(),
        ));
        if recheck.baseline && !found.baseline_run_again {
            let flag = ReviewFlag::new(Kind::NotChecked, format!("{id} could not be proven again"));
            flags.push(flag.about(id).at(&plan_path, Some(criterion.line)));
        }
    }
    match &target.record.proof {
        Some(proof) => flags.extend(proof.slice_flags()),
        None => {
            flags = target.record.flags();
            result
                .for_review
                .extend(target.record.bypasses().iter().map(|bypass| format!("bypass: {bypass}")));
        }
    }
    for flag in flags {
        result.flag(flag);
    }
    let Some(proof) = &target.record.proof else { return Ok(()) };
    result.bypasses.clone_from(&proof.bypasses);
    result.approved_by = proof
        .approval
        .as_ref()
        .map(|approval| format!("{} ({})", approval.approver.description(), approval.by));
    let mut reviewers =
        target.record.summary.assurance.iter().flat_map(|assurance| &assurance.verifier_rollup);
    result.had_a_model_review = reviewers.any(|reviewer| reviewer.provider != Provider::Mock.as_str());
    result.for_review.extend(proof.traces.iter().filter(|trace| trace.is_note).map(ToString::to_string));

    let Some(work) = &proof.work else { return Ok(()) };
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
