//! `recommendation evidence add`: attaches a note of evidence to a recommendation.

use crate::backlog::ledger::{EvidenceEntry, EvidenceKind, Recommendation};
use crate::base::error::Result;
use crate::commands::args::expiry::Expiry;
use crate::commands::args::text::non_blank;
use crate::workflow::Context;
use crate::workflow::backlog::access::ChangedEntry;
use crate::workflow::backlog::recommendations::attach;

#[derive(clap::Args, Debug)]
pub struct EvidenceAddArgs {
    /// The recommendation
    id: String,
    /// What was seen
    #[arg(long, value_parser = non_blank, allow_hyphen_values = true)]
    note: String,
    /// A date, or a number of days such as 90d
    #[arg(long, value_name = "WHEN")]
    expires: Option<Expiry>,
}

pub fn add(cx: &Context, args: EvidenceAddArgs) -> Result<ChangedEntry<EvidenceEntry>> {
    cx.revising("recommendation evidence add", |revision| {
        let mut recommendation = revision.find::<Recommendation>(&args.id)?.live()?;
        let evidence = attach(
            revision,
            &mut recommendation,
            EvidenceKind::Note,
            &args.note,
            args.expires.clone().and_then(|expiry| expiry.0),
        )?;
        revision.put(&mut recommendation)?;
        ChangedEntry::added(revision, evidence)
    })
}
