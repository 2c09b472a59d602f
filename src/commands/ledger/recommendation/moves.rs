//! The commands that change a recommendation's status, or archive it.

use crate::backlog::ledger::{ArchiveReason, Lifecycle, Readiness, Recommendation, RecommendationStatus};
use crate::base::error::{Error, Result};
use crate::base::ids::Phase;
use crate::commands::args::text::non_blank;
use crate::commands::ledger::EntryArgs;
use crate::workflow::Context;
use crate::workflow::backlog::access::ChangedEntry;
use crate::workflow::backlog::recommendations::convert_to;

#[derive(clap::Args, Debug)]
pub struct PromoteArgs {
    #[command(flatten)]
    target: EntryArgs,
    /// candidate, accepted, deferred, rejected or shipped
    #[arg(long, hide_possible_values = true, required_unless_present = "readiness")]
    status: Option<RecommendationStatus>,
    /// How far it has been thought through
    #[arg(long)]
    readiness: Option<Readiness>,
    /// With --status shipped, where: a pull request, a tag or a commit
    #[arg(long = "ref", value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    reference: Option<String>,
}

pub fn promote(cx: &Context, args: PromoteArgs) -> Result<ChangedEntry<Recommendation>> {
    if args.reference.is_some() && args.status != Some(RecommendationStatus::Shipped) {
        return Err(Error::new("--ref goes only with --status shipped"));
    }
    cx.amend_entry("promote", &args.target.id, |revision, entry: &mut Recommendation| {
        let to = args.status.unwrap_or(entry.status);
        let mut promotions = Recommendation::MOVES.iter().filter(|each| each.verb.starts_with("promote"));
        let wanted = promotions.find(|each| each.to == to).ok_or_else(|| match args.status {
            Some(_) => {
                entry.refusal("promote").hint(format!("{to} comes from `recommendation convert` or a settle"))
            }
            None => entry.refusal("promote"),
        })?;
        entry.make(wanted)?;
        entry.clone().live()?;
        entry.readiness = args.readiness.unwrap_or(entry.readiness);
        entry.shipped_ref = args.reference.clone().or(entry.shipped_ref.take());
        if revision.project.config.recommendations.auto_archive {
            entry.archive_if_final(&revision.time());
        }
        Ok(format!("is now {}, and {}.", entry.status_text(), entry.readiness))
    })
}

#[derive(clap::Args, Debug)]
pub struct ConvertArgs {
    #[command(flatten)]
    target: EntryArgs,
    /// The phase that carries it out
    #[arg(long, value_name = "PHASE")]
    to_phase: Phase,
}

pub fn convert(cx: &Context, args: ConvertArgs) -> Result<ChangedEntry<Recommendation>> {
    convert_to(cx, &args.target.id, &args.to_phase)
}

pub fn archive(cx: &Context, target: EntryArgs) -> Result<ChangedEntry<Recommendation>> {
    cx.amend_entry("archive", &target.id, |revision, entry: &mut Recommendation| {
        entry.clone().live()?;
        entry.archive(ArchiveReason::Manual, &revision.time());
        Ok("is archived.".into())
    })
}

pub fn unarchive(cx: &Context, target: EntryArgs) -> Result<ChangedEntry<Recommendation>> {
    cx.amend_entry("unarchive", &target.id, |_, entry: &mut Recommendation| {
        if entry.is_live() {
            return Err(Error::new(format!("{} is not archived", entry.id)));
        }
        (entry.archived_at, entry.archive_reason) = (None, None);
        Ok(format!("is live again, and {}.", entry.status))
    })
}
