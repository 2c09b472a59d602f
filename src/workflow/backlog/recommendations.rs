//! Converts a recommendation into a phase, and adds evidence to one.

use super::access::ChangedEntry;
use crate::backlog::ledger::audit::knows_phase;
use crate::backlog::ledger::{
    EntryFields, EntryId, EvidenceEntry, EvidenceKind, LedgerKind, Lifecycle, Recommendation, Revision,
};
use crate::base::error::{Error, Result};
use crate::base::ids::{Phase, Slice};
use crate::base::time::VerbatimTime;
use crate::workflow::Context;

pub fn convert_to(cx: &Context, typed: &str, phase: &Phase) -> Result<ChangedEntry<Recommendation>> {
    let phase = phase.to_string();
    cx.amend_entry("convert", typed, |revision, entry: &mut Recommendation| {
        if !knows_phase(revision.project, &phase)? {
            return Err(Error::new(format!("phase {phase} not found in {}", Slice::PHASES))
                .hint(format!("`git cadence draft new --from-rec {}` starts one for it", entry.id)));
        }
        *entry = convertible(entry.clone())?;
        Ok(format!("is now converted, to {}.", entry.converted_to_phase_id.insert(phase.clone())))
    })
}

/// Returns the recommendation with the status `converted`, or an error if it cannot be converted.
pub fn convertible(mut entry: Recommendation) -> Result<Recommendation> {
    entry.make(&Recommendation::CONVERT)?;
    entry.live()
}

/// Stages new evidence and links it from the recommendation. The caller must stage the recommendation.
pub fn attach(
    revision: &mut Revision,
    to: &mut Recommendation,
    kind: EvidenceKind,
    summary: &str,
    expires_at: Option<VerbatimTime>,
) -> Result<EvidenceEntry> {
    let mut evidence = EvidenceEntry {
        id: revision.new_id(LedgerKind::Evidence)?,
        recommendation_id: to.id.clone(),
        kind: kind.into(),
        summary: summary.to_owned(),
        path: None,
        created_at: revision.time(),
        expires_at,
        unknown: EntryFields::new(),
    };
    to.evidence_ids.push(evidence.id.clone());
    revision.put(&mut evidence).map(|()| evidence)
}

/// Converts the recommendation that a new slice was started from. It must run last, once the slice exists.
pub fn convert(
    cx: &Context,
    recommendation: Option<Recommendation>,
    slice: &Slice,
) -> Result<Option<EntryId>> {
    let Some(Recommendation { id, .. }) = recommendation else { return Ok(None) };
    convert_to(cx, &id.0, &slice.phase).map(|_| Some(id.clone())).map_err(|error| {
        error.hint(format!(
            "{slice} was started; finish with `git cadence recommendation convert {id} --to-phase {}`",
            slice.phase
        ))
    })
}
