//! Commands on assumptions, which are what a recommendation takes for granted.

use serde::Serialize;

use super::listing::{ListFilters, Listable, Listing, SortKey, resolve_filter_rec};
use super::{
    EntryArgs, ShowEntryArgs, clear_revalidation, link_to_recommendation, recommendation, status_message,
};
use crate::backlog::ledger::{
    Assumption, AssumptionStatus, EntryFields, LedgerKind, Lifecycle, Recommendation,
};
use crate::base::error::Result;
use crate::base::report::{Report, Text, one_line};
use crate::commands::args::text::non_blank;
use crate::workflow::Context;
use crate::workflow::backlog::access::ChangedEntry;

#[derive(clap::Args, Debug)]
pub struct AssumptionAddArgs {
    /// The recommendation that rests on it
    #[arg(long, value_name = "ID")]
    rec: String,
    /// What is assumed
    #[arg(long, value_parser = non_blank, allow_hyphen_values = true)]
    text: String,
}

pub fn add(cx: &Context, args: AssumptionAddArgs) -> Result<ChangedEntry<Assumption>> {
    cx.revising("assumption add", |revision| {
        let id = revision.new_id(LedgerKind::Assumptions)?;
        let assumption = Assumption {
            recommendation_id: link_to_recommendation(revision, &args.rec, &id, |rec| {
                &mut rec.assumption_ids
            })?,
            id,
            text: args.text.clone(),
            status: AssumptionStatus::Open,
            created_at: revision.time(),
            unknown: EntryFields::new(),
        };
        ChangedEntry::added(revision, assumption)
    })
}

pub fn reject(cx: &Context, target: EntryArgs) -> Result<ChangedEntry<Assumption>> {
    cx.amend_entry("reject", &target.id, |revision, entry: &mut Assumption| {
        entry.make(&Assumption::REJECT)?;
        clear_revalidation(revision, Some(&entry.recommendation_id), &entry.id)
            .map(|()| status_message(entry))
    })
}

#[derive(clap::Args, Debug)]
pub struct AssumptionListArgs {
    /// Only those of this recommendation
    #[arg(long, value_name = "ID")]
    filter_rec: Option<String>,
    #[command(flatten)]
    filters: ListFilters,
}

pub fn list(cx: &Context, args: AssumptionListArgs) -> Result<Listing<Assumption>> {
    cx.reading(|ledger| {
        let mut all = ledger.all::<Assumption>()?;
        let linked = all.iter().map(|entry| &entry.recommendation_id);
        let wanted =
            args.filter_rec.as_ref().map(|typed| resolve_filter_rec(ledger, typed, linked)).transpose()?;
        all.retain(|entry| wanted.as_ref().is_none_or(|id| entry.recommendation_id == *id));
        args.filters.apply(all, wanted.map(|id| format!("rec={id}")))
    })
}

impl Listable for Assumption {
    const SORT_KEYS: &[SortKey<Self>] = &[
        ("created", |a, b| a.created_at.cmp(&b.created_at)),
        ("status", |a, b| a.status.cmp(&b.status)),
        ("text", |a, b| a.text.cmp(&b.text)),
        ("rec", |a, b| a.recommendation_id.cmp(&b.recommendation_id)),
    ];

    fn searchable_texts(&self) -> [&str; 2] {
        [&self.text; 2]
    }

    fn row(&self) -> String {
        format!("{}  {}  {}  {}", self.id, self.status, self.recommendation_id, one_line(&self.text))
    }
}

/// The report of `assumption show` gives an assumption and its recommendation.
#[derive(Serialize)]
pub struct AssumptionDetails {
    assumption: Assumption,
    recommendation: Option<Recommendation>,
}

pub fn show(cx: &Context, args: ShowEntryArgs) -> Result<AssumptionDetails> {
    cx.reading(|ledger| {
        let assumption: Assumption = ledger.find(&args.target.id)?;
        Ok(AssumptionDetails {
            recommendation: recommendation::find_live(ledger, Some(&assumption.recommendation_id))?,
            assumption,
        })
    })
}

impl Report for AssumptionDetails {
    fn text(&self, out: &mut Text) {
        let Assumption { id, recommendation_id, text, status, created_at, .. } = &self.assumption;
        out.line(format!("# {id}\n"));
        out.field("status", status);
        out.field(
            "recommendation",
            recommendation::reference(recommendation_id, self.recommendation.as_ref()),
        );
        out.field("created", created_at);
        out.line(format!("\n{text}"));
    }
}
