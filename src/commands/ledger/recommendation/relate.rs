//! `recommendation relate` and `unrelate`: add or remove a relation between two recommendations.

use serde::Serialize;

use crate::backlog::ledger::graph::{DependencyGraph, Relation, arrows};
use crate::backlog::ledger::{EntryId, Ledger, LedgerKind, Recommendation, Revision};
use crate::backlog::workspace::{
    DependencyState, FETCH_MEMBERS, MemberDependency, MemberReference, Workspace,
};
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
    /// The other recommendation, or MEMBER:ID for a recommendation or a slice of another member of the workspace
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

    fn is_a_dependency(&self) -> bool {
        matches!(self.relation, Relation::DependsOn | Relation::Blocks)
    }

    fn source(&self, ledger: &Ledger) -> Result<Recommendation> {
        let typed = self.ends().0;
        ledger.find(typed).map_err(|error| match MemberReference::parse(typed) {
            Some(reference) => {
                error.hint(format!("an entry of {0} is changed in {0} itself", reference.member))
            }
            None => error,
        })
    }

    /// Looks the target up in the workspace, if it is written as `MEMBER:ID`.
    fn in_another_member(&self, ledger: &Ledger) -> Result<Option<MemberDependency>> {
        let typed = self.ends().1;
        let Some(reference) = MemberReference::parse(typed) else { return Ok(None) };
        // An imported id can have a colon too.
        if !ledger.starting_with(&[LedgerKind::Recommendations], typed)?.is_empty() {
            return Ok(None);
        }
        if !self.is_a_dependency() {
            return Err(Error::new(format!(
                "only depends-on and blocks can lead to another member, such as {typed}"
            )));
        }
        Ok(Some(Workspace::of(ledger.project)?.resolve(&reference.id(), &reference)))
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
    let mut unchecked = None;
    let report = cx.revising("recommendation relate", |revision| {
        let mut source = args.source(revision)?.live()?;
        let target = match args.in_another_member(revision)? {
            Some(MemberDependency { full_id: Some(id), .. }) => id,
            Some(dependency) if dependency.state == DependencyState::Broken => {
                return Err(Error::new(dependency.detail)
                    .hint(format!("`{FETCH_MEMBERS}` lists and fetches the members")));
            }
            Some(dependency) => unchecked.insert(dependency).id.clone(),
            None => revision.find::<Recommendation>(args.ends().1)?.id,
        };
        push_unique(source.related(args.relation), target.clone());

        let before = revision.all::<Recommendation>()?;
        let after: Vec<_> =
            before.iter().map(|each| if each.id == source.id { &source } else { each }).cloned().collect();
        // Only a new cycle is refused. One that came from a merge is reported by `intelligence audit`, and
        // must not block other work.
        let (known, graph) = (DependencyGraph::of(&before).cyclic_edges(), DependencyGraph::of(&after));
        let new_edges = graph.cyclic_edges().into_iter().filter(|edge| !known.contains(edge));
        if let Some(edge) = new_edges.min_by_key(|(from, _)| **from != source.id) {
            return Err(cycle_error(&graph.cycle(edge)));
        }
        if args.is_a_dependency()
            && let Some(cycle) = revision.cycle_through_members(&source.id, &target)?
            && cycle.iter().any(|id| graph.get(id).is_none())
        {
            return Err(cycle_error(&Vec::from_iter(&cycle)));
        }
        args.store(revision, source, target, true)
    })?;
    if let Some(MemberDependency { id, detail, .. }) = unchecked {
        cx.console.warn(&format!("{id} could not be checked, since {detail}"));
    }
    Ok(report)
}

fn cycle_error(cycle: &[&EntryId]) -> Error {
    Error::new(format!("that would make a cycle: {}", arrows(cycle)))
        .hint("take one of those relations away with `git cadence recommendation unrelate`")
}

pub fn unrelate(cx: &Context, args: Args) -> Result<RelationReport> {
    cx.revising("recommendation unrelate", |revision| {
        let mut source = args.source(revision)?;
        let (ids, typed) = (source.related(args.relation), EntryId(args.ends().1.to_owned()));
        // The other recommendation may no longer exist, so an exact id is not looked up.
        let target = if ids.contains(&typed) {
            typed
        } else if let Some(dependency) = args.in_another_member(revision)? {
            // It was stored as it was typed if its member was absent then, and otherwise in full.
            dependency.full_id.filter(|id| ids.contains(id)).unwrap_or(dependency.id)
        } else {
            revision.find::<Recommendation>(&typed.0)?.id
        };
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
