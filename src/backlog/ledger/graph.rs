//! The dependency graph of recommendations.

use std::collections::{BTreeSet, HashMap};

use petgraph::algo::{astar, kosaraju_scc};
use petgraph::graphmap::DiGraphMap;

use super::{EntryId, Recommendation, RecommendationStatus};
use crate::backlog::workspace::{DependencyState, MemberDependency};
use crate::base::choice::choice;

choice! {
    /// A way in which one recommendation relates to another.
    Relation { DependsOn = "depends-on", Blocks = "blocks", PartOf = "part-of", Duplicates = "duplicates" }
}

impl Recommendation {
    /// Lists the stored relations. `blocks` is not among them: it is stored on the other entry, as
    /// `depends-on`.
    pub fn relations(&self) -> impl Iterator<Item = (Relation, &EntryId)> {
        [
            (Relation::DependsOn, &self.depends_on),
            (Relation::PartOf, &self.part_of),
            (Relation::Duplicates, &self.duplicates),
        ]
        .into_iter()
        .flat_map(|(relation, ids)| ids.iter().map(move |id| (relation, id)))
    }

    pub fn related(&mut self, relation: Relation) -> &mut Vec<EntryId> {
        match relation {
            Relation::DependsOn | Relation::Blocks => &mut self.depends_on,
            Relation::PartOf => &mut self.part_of,
            Relation::Duplicates => &mut self.duplicates,
        }
    }
}

/// The graph of which recommendation waits for which. An entry waits for its dependencies, for those of any
/// entry that it is part of, and for its own parts. A duplicate waits for its original.
pub struct DependencyGraph<'a> {
    by_id: HashMap<&'a EntryId, &'a Recommendation>,
    in_members: HashMap<&'a EntryId, &'a MemberDependency>,
    waits: DiGraphMap<&'a EntryId, Relation>,
    /// For each dependency that a part inherits, the entry that it inherits it from.
    inherited_from: HashMap<(&'a EntryId, &'a EntryId), &'a EntryId>,
}

impl<'a> DependencyGraph<'a> {
    pub fn of(all: &'a [Recommendation]) -> Self {
        let mut graph = Self {
            by_id: all.iter().map(|each| (&each.id, each)).collect(),
            in_members: all
                .iter()
                .flat_map(|each| &each.member_dependencies)
                .map(|each| (&each.id, each))
                .collect(),
            waits: DiGraphMap::new(),
            inherited_from: HashMap::new(),
        };
        for each in all {
            for (relation, other) in each.relations() {
                let (from, to) =
                    if relation == Relation::PartOf { (other, &each.id) } else { (&each.id, other) };
                // A part can also be a dependency. That is the stronger relation, so it is not overwritten.
                if relation != Relation::PartOf || !graph.waits.contains_edge(from, to) {
                    graph.waits.add_edge(from, to, relation);
                }
            }
            for whole in graph.reachable(each, |each| &each.part_of) {
                for first in whole.depends_on.iter().filter(|first| **first != each.id) {
                    if graph.waits.add_edge(&each.id, first, Relation::DependsOn).is_none() {
                        graph.inherited_from.insert((&each.id, first), &whole.id);
                    }
                }
            }
        }
        graph
    }

    pub fn get(&self, id: &EntryId) -> Option<&'a Recommendation> {
        self.by_id.get(id).copied()
    }

    /// Returns what is known of an id that belongs to another member of the workspace.
    pub fn member_dependency(&self, id: &EntryId) -> Option<&'a MemberDependency> {
        self.in_members.get(id).copied()
    }

    /// Whether a recommendation is done, or is the duplicate of one that is.
    pub fn is_done(&self, each: &'a Recommendation) -> bool {
        each.is_done() || self.reachable(each, |each| &each.duplicates).iter().any(|each| each.is_done())
    }

    /// Returns every entry that can be reached by following one relation repeatedly.
    fn reachable(
        &self,
        from: &'a Recommendation,
        next: fn(&Recommendation) -> &Vec<EntryId>,
    ) -> Vec<&'a Recommendation> {
        let (mut found, mut seen, mut pending) = (Vec::new(), BTreeSet::new(), Vec::from_iter(next(from)));
        while let Some(id) = pending.pop() {
            if let Some(each) = self.get(id)
                && seen.insert(id)
            {
                found.push(each);
                pending.extend(next(each));
            }
        }
        found
    }

    /// Returns the entries that still block this one. A dropped part does not block it. A dropped dependency
    /// does, until somebody decides that it is not needed.
    pub fn blockers(&self, id: &'a EntryId) -> Vec<&'a EntryId> {
        let still_blocks = |(_, other, relation): &(&EntryId, &EntryId, &Relation)| {
            let Some(other) = self.get(other) else {
                return self
                    .member_dependency(other)
                    .is_none_or(|each| each.state != DependencyState::Landed);
            };
            let is_dropped = !other.is_live() || other.status == RecommendationStatus::Rejected;
            !(self.is_done(other) || is_dropped && **relation == Relation::PartOf)
        };
        self.waits.edges(id).filter(still_blocks).map(|(_, other, _)| other).collect()
    }

    /// Returns the entry from which `part` inherits its dependency on `first`, unless that is its own.
    pub fn inherited_from(&self, part: &'a EntryId, first: &'a EntryId) -> Option<&'a EntryId> {
        self.inherited_from.get(&(part, first)).copied()
    }

    /// The edges that lie on a cycle.
    pub fn cyclic_edges(&self) -> BTreeSet<(&'a EntryId, &'a EntryId)> {
        let groups = kosaraju_scc(&self.waits).into_iter().enumerate();
        let group: HashMap<_, _> =
            groups.flat_map(|(number, ids)| ids.into_iter().map(move |id| (id, number))).collect();
        self.waits
            .all_edges()
            .map(|(from, to, _)| (from, to))
            .filter(|(from, to)| group[from] == group[to])
            .collect()
    }

    /// Returns the shortest cycle through an edge from [`DependencyGraph::tangled`]. The cycle ends with its first id.
    pub fn cycle(&self, (from, to): (&'a EntryId, &'a EntryId)) -> Vec<&'a EntryId> {
        let back = astar(&self.waits, to, |id| id == from, |_| 1, |_| 0).map(|(_, path)| path);
        let mut cycle = vec![from];
        for next in back.unwrap_or_default() {
            if let Some(&whole) = cycle.last().and_then(|last| self.inherited_from.get(&(*last, next))) {
                cycle.push(whole);
            }
            cycle.push(next);
        }
        cycle
    }
}

pub fn arrows(cycle: &[&EntryId]) -> String {
    cycle.iter().map(|id| id.0.as_str()).collect::<Vec<_>>().join(" -> ")
}
