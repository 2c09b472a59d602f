//! What was decided, and which decision replaced which.

use std::collections::BTreeSet;
use std::ops::Not;

use serde::Serialize;

use super::listing::{ListFilters, Listable, Listing, Sort, recommendation_meant};
use super::{EntryArgs, ShowEntryArgs, add_once, doubt_again, is_now, recommendation, tie};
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
        let tied = args.rec.as_ref().map(|typed| tie(revision, typed, &id, |each| &mut each.decision_ids));
        let decision = Decision {
            recommendation_id: tied.transpose()?,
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
        let Some(typed) = &args.by else { return Ok(is_now(old)) };
        let mut new: Decision = revision.find(typed)?;
        let later = successors(revision, &new)?;
        let chain: Vec<_> = [&old.id, &new.id].into_iter().chain(later.iter().map(Successor::id)).collect();
        if let Some(again) = chain[1..].iter().position(|id| **id == old.id) {
            return Err(Error::new(format!("that would make a cycle: {}", arrows(&chain[..again + 2]))));
        }
        add_once(&mut new.supersedes, old.id.clone());
        revision.put(&mut new)?;
        Ok(format!("is now superseded by {}.", old.superseded_by.insert(new.id)))
    })
}

pub fn rescind(cx: &Context, target: EntryArgs) -> Result<ChangedEntry<Decision>> {
    cx.amend_entry("rescind", &target.id, |revision, entry: &mut Decision| {
        entry.make(&Decision::RESCIND)?;
        doubt_again(revision, entry.recommendation_id.as_ref(), &entry.id).map(|()| is_now(entry))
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
        Ok(is_now(old))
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
        let tied = all.iter().filter_map(|each| each.recommendation_id.as_ref());
        let meant =
            args.filter_rec.as_ref().map(|typed| recommendation_meant(ledger, typed, tied)).transpose()?;
        all.retain(|each| {
            meant.is_none()
                || each.recommendation_id == meant
                || args.include_untied && each.recommendation_id.is_none()
        });
        args.filters.apply(all, meant.map(|id| format!("rec={id}")))
    })
}

impl Listable for Decision {
    const SORTS: &[Sort<Self>] = &[
        ("decided", |a, b| a.decided_at.cmp(&b.decided_at)),
        ("status", |a, b| a.status.cmp(&b.status)),
        ("title", |a, b| a.title.cmp(&b.title)),
        ("rec", |a, b| {
            let [a, b] = [a, b].map(|each| (each.recommendation_id.is_none(), &each.recommendation_id));
            a.cmp(&b)
        }),
    ];

    fn texts(&self) -> [&str; 2] {
        [&self.title, &self.rationale]
    }

    fn row(&self) -> String {
        let about = self.recommendation_id.as_ref().map_or("—", |id| &id.0);
        format!("{}  {}  {about}  {}", self.id, self.status, one_line(&self.title))
    }
}

#[derive(Serialize)]
pub struct DecisionDetails {
    decision: Decision,
    recommendation: Option<Recommendation>,
}

pub fn show(cx: &Context, args: ShowEntryArgs) -> Result<DecisionDetails> {
    cx.reading(|ledger| {
        let decision: Decision = ledger.find(&args.target.id)?;
        Ok(DecisionDetails {
            recommendation: recommendation::live(ledger, decision.recommendation_id.as_ref())?,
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
            out.field("recommendation", recommendation::cite(id, recommendation.as_ref()));
        }
        out.field("decided", &decision.decided_at);
        out.line(format!("\n{}", decision.rationale));
    }
}

#[derive(Serialize)]
pub struct Lineage {
    decision: Decision,
    ancestors: Vec<Ancestor>,
    descendants: Vec<Successor>,
}

#[derive(Serialize)]
struct Ancestor {
    decision: Decision,
    ancestors: Vec<Ancestor>,
    #[serde(skip_serializing_if = "<&bool>::not")]
    cycle: bool,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Successor {
    Found {
        decision: Box<Decision>,
        #[serde(skip_serializing_if = "<&bool>::not")]
        cycle: bool,
    },
    Missing {
        missing_id: EntryId,
    },
}

impl Successor {
    fn id(&self) -> &EntryId {
        match self {
            Self::Found { decision, .. } => &decision.id,
            Self::Missing { missing_id } => missing_id,
        }
    }
}

pub fn graph(cx: &Context, args: ShowEntryArgs) -> Result<Lineage> {
    cx.reading(|ledger| {
        let decision: Decision = ledger.find(&args.target.id)?;
        let ancestors = ancestors(&ledger.all()?, &decision.id, &decision.id);
        Ok(Lineage { ancestors, descendants: successors(ledger, &decision)?, decision })
    })
}

/// A decision has one successor, so a cycle can only lead back to `root`.
fn ancestors(all: &[Decision], of: &EntryId, root: &EntryId) -> Vec<Ancestor> {
    let ancestor = |decision: &Decision| {
        let cycle = decision.id == *root;
        let ancestors = if cycle { Vec::new() } else { ancestors(all, &decision.id, root) };
        Ancestor { decision: decision.clone(), ancestors, cycle }
    };
    all.iter().filter(|each| each.superseded_by.as_ref() == Some(of)).map(ancestor).collect()
}

fn successors(ledger: &Ledger, of: &Decision) -> Result<Vec<Successor>> {
    let (mut chain, mut seen, mut next) =
        (Vec::new(), BTreeSet::from([of.id.clone()]), of.superseded_by.clone());
    while let Some(id) = next.take() {
        chain.push(match ledger.get::<Decision>(&id)? {
            None => Successor::Missing { missing_id: id },
            Some(decision) => {
                let cycle = !seen.insert(id);
                if !cycle {
                    next.clone_from(&decision.superseded_by);
                }
                Successor::Found { decision: decision.into(), cycle }
            }
        });
    }
    Ok(chain)
}

fn node(decision: &Decision, cycle: bool) -> String {
    format!(
        "{} ({}) {}{}",
        decision.id,
        decision.status,
        one_line(&decision.title),
        if cycle { " [cycle]" } else { "" }
    )
}

fn tree(out: &mut Text, ancestors: &[Ancestor], depth: usize) {
    for each in ancestors {
        out.line(format!("{}supersedes {}", "  ".repeat(depth), node(&each.decision, each.cycle)));
        tree(out, &each.ancestors, depth + 1);
    }
}

impl Report for Lineage {
    fn text(&self, out: &mut Text) {
        out.line(node(&self.decision, false));
        tree(out, &self.ancestors, 1);
        for (depth, each) in (1..).zip(&self.descendants) {
            let shown = match each {
                Successor::Found { decision, cycle } => node(decision, *cycle),
                Successor::Missing { missing_id } => format!("{missing_id}, which does not exist"),
            };
            out.line(format!("{}superseded by {shown}", "  ".repeat(depth)));
        }
    }
}
