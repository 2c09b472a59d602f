//! `recommendation list`: the live or the archived recommendations.

use crate::backlog::ledger::{Recommendation, RecommendationStatus};
use crate::base::error::Result;
use crate::base::report::{self, one_line};
use crate::commands::ledger::listing::{ListFilters, Listable, Listing, SortKey};
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// The archived ones, and not the live ones
    #[arg(long)]
    archived: bool,
    /// Only those converted to this phase
    #[arg(long, value_name = "PHASE")]
    filter_converted_to: Option<String>,
    /// Only those tied to this item of a tracker
    #[arg(long, value_name = "PROVIDER:KEY", value_parser = super::edit::parse_link)]
    filter_link: Option<String>,
    #[command(flatten)]
    filters: ListFilters,
}

pub fn run(cx: &Context, args: Args) -> Result<Listing<Recommendation>> {
    cx.reading(|ledger| {
        let mut all = ledger.recommendations()?;
        let archived = all.iter().filter(|each| !each.is_live()).count();
        all.retain(|each| {
            each.is_live() != args.archived
                && (args.filter_converted_to.is_none()
                    || each.converted_to_phase_id == args.filter_converted_to)
                && args.filter_link.as_ref().is_none_or(|link| each.links.contains(link))
        });
        if args.archived {
            all.sort_by_cached_key(|each| each.archived_at.as_ref().map(|at| at.at));
        }
        let given = [("converted-to", &args.filter_converted_to), ("link", &args.filter_link)];
        let applied_filter = report::list(
            given.iter().filter_map(|(name, value)| Some(format!("{name}={:?}", value.as_ref()?))),
        );
        let mut listing = args.filters.apply(all, Some(applied_filter).filter(|text| !text.is_empty()))?;
        listing.footer =
            (archived > 0 && !args.archived).then(|| format!("({archived} archived; --archived lists them)"));
        Ok(listing)
    })
}

impl Listable for Recommendation {
    const SORT_KEYS: &[SortKey<Self>] = &[
        ("created", |a, b| a.created_at.cmp(&b.created_at)),
        ("updated", |a, b| a.updated_at.cmp(&b.updated_at)),
        ("priority", |a, b| a.priority.cmp(&b.priority)),
        ("status", |a, b| a.status.cmp(&b.status)),
        ("title", |a, b| a.title.cmp(&b.title)),
        ("leverage", |a, b| a.leverage_score.value().total_cmp(&b.leverage_score.value())),
        ("risk", |a, b| a.risk_score.value().total_cmp(&b.risk_score.value())),
        ("confidence", |a, b| a.confidence.value().total_cmp(&b.confidence.value())),
        ("decay", |a, b| a.decay_state.cmp(&b.decay_state)),
    ];

    fn searchable_texts(&self) -> [&str; 2] {
        [&self.title, &self.summary]
    }

    fn row(&self) -> String {
        let is_notable = !self.is_live() || self.status == RecommendationStatus::SettlePending;
        let mark = if is_notable { format!("  [{}]", self.status_text()) } else { String::new() };
        format!("{}  {}  {}  {}{mark}", self.id, self.priority, self.readiness, one_line(&self.title))
    }
}
