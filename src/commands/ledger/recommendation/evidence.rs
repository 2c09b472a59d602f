use crate::backlog::ledger::{EvidenceEntry, EvidenceKind, Recommendation};
use crate::base::error::Result;
use crate::commands::args::expiry::Expiry;
use crate::commands::args::text::prose;
use crate::workflow::Context;
use crate::workflow::backlog::access::Changed;
use crate::workflow::backlog::recommendations::attach;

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
        let evidence = attach(
            revision,
            &mut recommendation,
            EvidenceKind::Note,
            &args.note,
            args.expires.clone().and_then(|expiry| expiry.0),
        )?;
        revision.put(&mut recommendation)?;
        Changed::added(revision, evidence)
    })
}
