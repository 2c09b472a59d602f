//! `recommendation relate` and `unrelate`: add or remove a relation between two recommendations.

use serde::Serialize;

use crate::backlog::ledger::graph::{DependencyGraph, Relation, arrows};
use crate::backlog::ledger::{EntryId, Recommendation, Revision};
use crate::base::error::{Error, Result};
use crate::base::report::{Report, Text};
use crate::commands::ledger::push_unique;
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// A recommendation
    id: String,
    /// How it stands to the other
    relation: Relation,
    /// The other recommendation
    other: String,
}

/// The report of `relate` and `unrelate` gives the relation and whether it now exists.
#[derive(Serialize)]
pub struct RelationReport {
    id: EntryId,
    relation: Relation,
    other: EntryId,
    related: bool,
}

impl Args {
    /// Returns the recommendation that stores the relation, and then the one that it points to.
    fn ends(&self) -> (&str, &str) {
        if self.relation == Relation::Blocks { (&self.other, &self.id) } else { (&self.id, &self.other) }
    }

    fn store(
        &self,
        revision: &mut Revision,
        mut source: Recommendation,
        target: EntryId,
        related: bool,
    ) -> Result<RelationReport> {
        revision.put(&mut source)?;
        let (id, other) =
            if self.relation == Relation::Blocks { (target, source.id) } else { (source.id, target) };
        let verb = if related { "relate" } else { "unrelate" };
        revision.subject = format!("recommendation {verb} {id} {} {other}", self.relation);
        Ok(RelationReport { id, relation: self.relation, other, related })
    }
}

pub fn relate(cx: &Context, args: Args) -> Result<RelationReport> {
    cx.revising("recommendation relate", |revision| {
        let mut source = revision.find::<Recommendation>(args.ends().0)?.live()?;
        let target = revision.find::<Recommendation>(args.ends().1)?.id;
        push_unique(source.related(args.relation), target.clone());

        let before = revision.all::<Recommendation>()?;
        let after: Vec<_> =
            before.iter().map(|each| if each.id == source.id { &source } else { each }).cloned().collect();
        // Only a new cycle is refused. One that came from a merge is reported by `intelligence audit`, and
        // must not block other work.
        let (known, graph) = (DependencyGraph::of(&before).cyclic_edges(), DependencyGraph::of(&after));
        let new_edges = graph.cyclic_edges().into_iter().filter(|edge| !known.contains(edge));
        if let Some(edge) = new_edges.min_by_key(|(from, _)| **from != source.id) {
            return Err(Error::new(format!("that would make a cycle: {}", arrows(&graph.cycle(edge))))
                .hint("take one of those relations away with `git cadence recommendation unrelate`"));
        }
        args.store(revision, source, target, true)
    })
}

pub fn unrelate(cx: &Context, args: Args) -> Result<RelationReport> {
    cx.revising("recommendation unrelate", |revision| {
        let mut source: Recommendation = revision.find(args.ends().0)?;
        let (ids, typed) = (source.related(args.relation), EntryId(args.ends().1.to_owned()));
        // The other recommendation may no longer exist, so an exact id is not looked up.
        let target = if ids.contains(&typed) { typed } else { revision.find::<Recommendation>(&typed.0)?.id };
        if ids.extract_if(.., |id| *id == target).count() == 0 {
            return Err(Error::new(format!(
                "there is no relation `{} {} {}`",
                args.id, args.relation, args.other
            ))
            .hint(format!("`git cadence recommendation show {}` lists its relations", args.id)));
        }
        args.store(revision, source, target, false)
    })
}

impl Report for RelationReport {
    fn text(&self, out: &mut Text) {
        let verb = if self.related { "Related" } else { "Unrelated" };
        out.good(format!("{verb}: {} {} {}", self.id, self.relation, self.other));
    }
}
