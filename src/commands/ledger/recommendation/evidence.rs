use crate::backlog::ledger::{EvidenceEntry, EvidenceKind, Fields, LedgerKind, Recommendation, Revision};
use crate::base::error::Result;
use crate::commands::ledger::{Changed, Expiry, prose};
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct Add {
    /// The recommendation
    id: String,
    /// What was seen
    #[arg(long, value_parser = prose, allow_hyphen_values = true)]
    note: String,
    /// A date, or a number of days such as 90d
    #[arg(long, value_name = "WHEN")]
    expires: Option<Expiry>,
}

pub fn add(cx: &Context, args: Add) -> Result<Changed<EvidenceEntry>> {
    cx.revising("recommendation evidence add", |revision| {
        let mut recommendation = revision.find::<Recommendation>(&args.id)?.live()?;
        let evidence =
            attach(revision, &mut recommendation, EvidenceKind::Note, &args.note, args.expires.clone())?;
        revision.put(&mut recommendation)?;
        Changed::added(revision, evidence)
    })
}

/// Stages the evidence. The recommendation is the caller's to stage.
pub fn attach(
    revision: &mut Revision,
    to: &mut Recommendation,
    kind: EvidenceKind,
    summary: &str,
    expiry: Option<Expiry>,
) -> Result<EvidenceEntry> {
    let mut evidence = EvidenceEntry {
        id: revision.new_id(LedgerKind::Evidence)?,
        recommendation_id: to.id.clone(),
        kind,
        summary: summary.to_owned(),
        path: None,
        created_at: revision.time(),
        expires_at: expiry.and_then(|expiry| expiry.0),
        unknown: Fields::new(),
    };
    to.evidence_ids.push(evidence.id.clone());
    revision.put(&mut evidence).map(|()| evidence)
}
