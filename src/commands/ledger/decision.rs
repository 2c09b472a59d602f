//! Commands on decisions: what was decided, and which decision replaced which.

use std::collections::BTreeSet;
use std::ops::Not;

use serde::Serialize;

use super::listing::{ListFilters, Listable, Listing, SortKey, resolve_filter_rec};
use super::{
    EntryArgs, ShowEntryArgs, clear_revalidation, link_to_recommendation, push_unique, recommendation,
    status_message,
};
use crate::backlog::ledger::graph::arrows;
use crate::backlog::ledger::{Decision, EntryId, Ledger, LedgerKind, Lifecycle, Recommendation};
use crate::base::error::{Error, Result};
use crate::base::report;
use crate::base::report::{Report, Text, one_line};
use crate::commands::args::text::non_blank;
use crate::workflow::Context;
use crate::workflow::backlog::access::ChangedEntry;

#[derive(clap::Args, Debug)]
pub struct DecisionAddArgs {
    /// The recommendation that it is about, if any
    #[arg(long, value_name = "ID")]
    rec: Option<String>,
    /// What was decided
    #[arg(long, value_parser = non_blank, allow_hyphen_values = true)]
    title: String,
    /// Why
    #[arg(long, value_parser = non_blank, allow_hyphen_values = true)]
    rationale: String,
}

pub fn add(cx: &Context, args: DecisionAddArgs) -> Result<ChangedEntry<Decision>> {
    cx.revising("decision add", |revision| {
        let id = revision.new_id(LedgerKind::Decisions)?;
        let linked = args
            .rec
            .as_ref()
            .map(|typed| link_to_recommendation(revision, typed, &id, |each| &mut each.decision_ids));
        let decision = Decision {
            recommendation_id: linked.transpose()?,
            ..Decision::new(id, args.title.clone(), args.rationale.clone(), revision.time())
        };
        ChangedEntry::added(revision, decision)
    })
}

#[derive(clap::Args, Debug)]
pub struct SupersedeArgs {
    #[command(flatten)]
    target: EntryArgs,
    /// The decision that replaces it
    #[arg(long, value_name = "ID")]
    by: Option<String>,
}

pub fn supersede(cx: &Context, args: SupersedeArgs) -> Result<ChangedEntry<Decision>> {
    cx.amend_entry("supersede", &args.target.id, |revision, old: &mut Decision| {
        old.make(&Decision::SUPERSEDE)?;
        let Some(typed) = &args.by else { return Ok(status_message(old)) };
        let mut new: Decision = revision.find(typed)?;
        let later = successors(revision, &new)?;
        let chain: Vec<_> =
            [&old.id, &new.id].into_iter().chain(later.iter().map(DecisionSuccessor::id)).collect();
        if let Some(again) = chain[1..].iter().position(|id| **id == old.id) {
            return Err(Error::new(format!("that would make a cycle: {}", arrows(&chain[..again + 2]))));
        }
        push_unique(&mut new.supersedes, old.id.clone());
        revision.put(&mut new)?;
        Ok(format!("is now superseded by {}.", old.superseded_by.insert(new.id)))
    })
}

pub fn rescind(cx: &Context, target: EntryArgs) -> Result<ChangedEntry<Decision>> {
    cx.amend_entry("rescind", &target.id, |revision, entry: &mut Decision| {
        entry.make(&Decision::RESCIND)?;
        clear_revalidation(revision, entry.recommendation_id.as_ref(), &entry.id)
            .map(|()| status_message(entry))
    })
}

pub fn reactivate(cx: &Context, target: EntryArgs) -> Result<ChangedEntry<Decision>> {
    cx.amend_entry("reactivate", &target.id, |revision, old: &mut Decision| {
        old.make(&Decision::REACTIVATE)?;
        if let Some(mut new) =
            old.superseded_by.take().map(|id| revision.get::<Decision>(&id)).transpose()?.flatten()
        {
            new.supersedes.retain(|id| *id != old.id);
            revision.put(&mut new)?;
        }
        Ok(status_message(old))
    })
}

#[derive(clap::Args, Debug)]
pub struct DecisionListArgs {
    /// Only those about this recommendation
    #[arg(long, value_name = "ID")]
    filter_rec: Option<String>,
    /// With --filter-rec, also those about none
    #[arg(long)]
    include_untied: bool,
    #[command(flatten)]
    filters: ListFilters,
}

pub fn list(cx: &Context, args: DecisionListArgs) -> Result<Listing<Decision>> {
    cx.reading(|ledger| {
        let mut all = ledger.all::<Decision>()?;
        let linked = all.iter().filter_map(|each| each.recommendation_id.as_ref());
        let wanted =
            args.filter_rec.as_ref().map(|typed| resolve_filter_rec(ledger, typed, linked)).transpose()?;
        all.retain(|each| {
            wanted.is_none()
                || each.recommendation_id == wanted
                || args.include_untied && each.recommendation_id.is_none()
        });
        args.filters.apply(all, wanted.map(|id| format!("rec={id}")))
    })
}

impl Listable for Decision {
    const SORT_KEYS: &[SortKey<Self>] = &[
        ("decided", |a, b| a.decided_at.cmp(&b.decided_at)),
        ("status", |a, b| a.status.cmp(&b.status)),
        ("title", |a, b| a.title.cmp(&b.title)),
        ("rec", |a, b| {
            let [a, b] = [a, b].map(|each| (each.recommendation_id.is_none(), &each.recommendation_id));
            a.cmp(&b)
        }),
    ];

    fn searchable_texts(&self) -> [&str; 2] {
        [&self.title, &self.rationale]
    }

    fn row(&self) -> String {
        let about = self.recommendation_id.as_ref().map_or("—", |id| &id.0);
        format!("{}  {}  {about}  {}", self.id, self.status, one_line(&self.title))
    }
}

/// The report of `decision show` gives a decision and its recommendation.
#[derive(Serialize)]
pub struct DecisionDetails {
    decision: Decision,
    recommendation: Option<Recommendation>,
}

pub fn show(cx: &Context, args: ShowEntryArgs) -> Result<DecisionDetails> {
    cx.reading(|ledger| {
        let decision: Decision = ledger.find(&args.target.id)?;
        Ok(DecisionDetails {
            recommendation: recommendation::find_live(ledger, decision.recommendation_id.as_ref())?,
            decision,
        })
    })
}

impl Report for DecisionDetails {
    fn text(&self, out: &mut Text) {
        let Self { decision, recommendation } = self;
        out.line(format!("# {}: {}\n", decision.id, one_line(&decision.title)));
        out.field("status", decision.status);
        out.field("superseded-by", report::list(&decision.superseded_by));
        out.field("supersedes", report::list(&decision.supersedes));
        if let Some(id) = &decision.recommendation_id {
            out.field("recommendation", recommendation::reference(id, recommendation.as_ref()));
        }
        out.field("decided", &decision.decided_at);
        out.line(format!("\n{}", decision.rationale));
    }
}

/// The report of `decision graph` gives the decisions that one supersedes and those that supersede it.
#[derive(Serialize)]
pub struct DecisionLineage {
    decision: Decision,
    ancestors: Vec<DecisionAncestor>,
    descendants: Vec<DecisionSuccessor>,
}

#[derive(Serialize)]
struct DecisionAncestor {
    decision: Decision,
    ancestors: Vec<DecisionAncestor>,
    #[serde(skip_serializing_if = "<&bool>::not")]
    cycle: bool,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum DecisionSuccessor {
    Found {
        decision: Box<Decision>,
        #[serde(skip_serializing_if = "<&bool>::not")]
        cycle: bool,
    },
    Missing {
        missing_id: EntryId,
    },
}

impl DecisionSuccessor {
    fn id(&self) -> &EntryId {
        match self {
            Self::Found { decision, .. } => &decision.id,
            Self::Missing { missing_id } => missing_id,
        }
    }
}

pub fn graph(cx: &Context, args: ShowEntryArgs) -> Result<DecisionLineage> {
    cx.reading(|ledger| {
        let decision: Decision = ledger.find(&args.target.id)?;
        let ancestors = ancestors(&ledger.all()?, &decision.id, &decision.id);
        Ok(DecisionLineage { ancestors, descendants: successors(ledger, &decision)?, decision })
    })
}

/// Returns the decisions that `of` supersedes, recursively. A decision has only one successor, so a cycle can
/// only lead back to `root`.
fn ancestors(all: &[Decision], of: &EntryId, root: &EntryId) -> Vec<DecisionAncestor> {
    let ancestor = |decision: &Decision| {
        let cycle = decision.id == *root;
        let ancestors = if cycle { Vec::new() } else { ancestors(all, &decision.id, root) };
        DecisionAncestor { decision: decision.clone(), ancestors, cycle }
    };
    all.iter().filter(|each| each.superseded_by.as_ref() == Some(of)).map(ancestor).collect()
}

fn successors(ledger: &Ledger, of: &Decision) -> Result<Vec<DecisionSuccessor>> {
    let (mut chain, mut seen, mut next) =
        (Vec::new(), BTreeSet::from([of.id.clone()]), of.superseded_by.clone());
    while let Some(id) = next.take() {
        chain.push(match ledger.get::<Decision>(&id)? {
            None => DecisionSuccessor::Missing { missing_id: id },
            Some(decision) => {
                let cycle = !seen.insert(id);
                if !cycle {
                    next.clone_from(&decision.superseded_by);
                }
                DecisionSuccessor::Found { decision: decision.into(), cycle }
            }
        });
    }
    Ok(chain)
}

fn node_label(decision: &Decision, cycle: bool) -> String {
    format!(
        "{} ({}) {}{}",
        decision.id,
        decision.status,
        one_line(&decision.title),
        if cycle { " [cycle]" } else { "" }
    )
}

fn write_ancestors(out: &mut Text, ancestors: &[DecisionAncestor], depth: usize) {
    for each in ancestors {
        out.line(format!("{}supersedes {}", "  ".repeat(depth), node_label(&each.decision, each.cycle)));
        write_ancestors(out, &each.ancestors, depth + 1);
    }
}

impl Report for DecisionLineage {
    fn text(&self, out: &mut Text) {
        out.line(node_label(&self.decision, false));
        write_ancestors(out, &self.ancestors, 1);
        for (depth, each) in (1..).zip(&self.descendants) {
            let shown = match each {
                DecisionSuccessor::Found { decision, cycle } => node_label(decision, *cycle),
                DecisionSuccessor::Missing { missing_id } => format!("{missing_id}, which does not exist"),
            };
            out.line(format!("{}superseded by {shown}", "  ".repeat(depth)));
        }
    }
}
