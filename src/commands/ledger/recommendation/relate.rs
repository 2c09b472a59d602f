use serde::Serialize;

use crate::backlog::ledger::graph::{Graph, Relation, arrows};
use crate::backlog::ledger::{EntryId, Recommendation, Revision};
use crate::base::error::{Error, Result};
use crate::base::report::{Report, Text};
use crate::commands::ledger::add_once;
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

#[derive(Serialize)]
pub struct Related {
    id: EntryId,
    relation: Relation,
    other: EntryId,
    related: bool,
}

impl Args {
    /// The one that stores the relation, and the other.
    fn ends(&self) -> (&str, &str) {
        if self.relation == Relation::Blocks { (&self.other, &self.id) } else { (&self.id, &self.other) }
    }

    fn store(
        &self,
        revision: &mut Revision,
        mut holder: Recommendation,
        named: EntryId,
        related: bool,
    ) -> Result<Related> {
        revision.put(&mut holder)?;
        let (id, other) =
            if self.relation == Relation::Blocks { (named, holder.id) } else { (holder.id, named) };
        let verb = if related { "relate" } else { "unrelate" };
        revision.subject = format!("recommendation {verb} {id} {} {other}", self.relation);
        Ok(Related { id, relation: self.relation, other, related })
    }
}

pub fn relate(cx: &Context, args: Args) -> Result<Related> {
    cx.revising("recommendation relate", |revision| {
        let mut holder = revision.find::<Recommendation>(args.ends().0)?.live()?;
        let named = revision.find::<Recommendation>(args.ends().1)?.id;
        add_once(holder.related(args.relation), named.clone());

        let before = revision.all::<Recommendation>()?;
        let after: Vec<_> =
            before.iter().map(|each| if each.id == holder.id { &holder } else { each }).cloned().collect();
        // A cycle that a merge brought is `intelligence audit`'s to report, and stops no other work.
        let (known, graph) = (Graph::of(&before).tangled(), Graph::of(&after));
        let fresh = graph.tangled().into_iter().filter(|edge| !known.contains(edge));
        if let Some(edge) = fresh.min_by_key(|(from, _)| **from != holder.id) {
            return Err(Error::new(format!("that would make a cycle: {}", arrows(&graph.cycle(edge))))
                .hint("take one of those relations away with `git cadence recommendation unrelate`"));
        }
        args.store(revision, holder, named, true)
    })
}

pub fn unrelate(cx: &Context, args: Args) -> Result<Related> {
    cx.revising("recommendation unrelate", |revision| {
        let mut holder: Recommendation = revision.find(args.ends().0)?;
        let (ids, typed) = (holder.related(args.relation), EntryId(args.ends().1.to_owned()));
        // The other end may exist no more.
        let named = if ids.contains(&typed) { typed } else { revision.find::<Recommendation>(&typed.0)?.id };
        if ids.extract_if(.., |id| *id == named).count() == 0 {
            return Err(Error::new(format!(
                "there is no relation `{} {} {}`",
                args.id, args.relation, args.other
            ))
            .hint(format!("`git cadence recommendation show {}` lists its relations", args.id)));
        }
        args.store(revision, holder, named, false)
    })
}

impl Report for Related {
    fn text(&self, out: &mut Text) {
        let verb = if self.related { "Related" } else { "Unrelated" };
        out.good(format!("{verb}: {} {} {}", self.id, self.relation, self.other));
    }
}
