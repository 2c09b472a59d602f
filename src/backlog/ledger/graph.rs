//! What waits for what, among recommendations.

use std::collections::{BTreeSet, HashMap};

use petgraph::algo::{astar, kosaraju_scc};
use petgraph::graphmap::DiGraphMap;

use super::{EntryId, Recommendation, RecommendationStatus};
use crate::base::choice::choice;

choice! { Relation { DependsOn = "depends-on", Blocks = "blocks", PartOf = "part-of", Duplicates = "duplicates" } }

impl Recommendation {
    /// `blocks` is stored on the other entry, as `depends-on`.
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

/// An entry waits for what it depends on, for what its wholes depend on, and for its own parts. A
/// duplicate waits for its original.
pub struct Graph<'a> {
    by_id: HashMap<&'a EntryId, &'a Recommendation>,
    waits: DiGraphMap<&'a EntryId, Relation>,
    /// The whole from which a part has one of those edges.
    through: HashMap<(&'a EntryId, &'a EntryId), &'a EntryId>,
}

impl<'a> Graph<'a> {
    pub fn of(all: &'a [Recommendation]) -> Self {
        let mut graph = Self {
            by_id: all.iter().map(|each| (&each.id, each)).collect(),
            waits: DiGraphMap::new(),
            through: HashMap::new(),
        };
        for each in all {
            for (relation, other) in each.relations() {
                let (from, to) =
                    if relation == Relation::PartOf { (other, &each.id) } else { (&each.id, other) };
                // A part can be a dependency too, which is the stronger tie.
                if relation != Relation::PartOf || !graph.waits.contains_edge(from, to) {
                    graph.waits.add_edge(from, to, relation);
                }
            }
            for whole in graph.reached(each, |each| &each.part_of) {
                for first in whole.depends_on.iter().filter(|first| **first != each.id) {
                    if graph.waits.add_edge(&each.id, first, Relation::DependsOn).is_none() {
                        graph.through.insert((&each.id, first), &whole.id);
                    }
                }
            }
        }
        graph
    }

    pub fn get(&self, id: &EntryId) -> Option<&'a Recommendation> {
        self.by_id.get(id).copied()
    }

    /// All that one relation leads to, at any distance.
    fn reached(
        &self,
        from: &'a Recommendation,
        next: fn(&Recommendation) -> &Vec<EntryId>,
    ) -> Vec<&'a Recommendation> {
        let (mut found, mut seen, mut pending) = (Vec::new(), BTreeSet::new(), Vec::from_iter(next(from)));
        while let Some(id) = pending.pop() {
            if let Some(each) = self.get(id).filter(|_| seen.insert(id)) {
                found.push(each);
                pending.extend(next(each));
            }
        }
        found
    }

    /// What still stands in an entry's way. A part that was dropped does not. A dependency that was
    /// dropped does, until somebody decides that it is not needed.
    pub fn blockers(&self, id: &'a EntryId) -> Vec<&'a EntryId> {
        let stands = |(_, other, relation): &(&EntryId, &EntryId, &Relation)| {
            let Some(other) = self.get(other) else { return true };
            let is_done = other.is_done()
                || self.reached(other, |each| &each.duplicates).iter().any(|each| each.is_done());
            let is_dropped = !other.is_live() || other.status == RecommendationStatus::Rejected;
            !(is_done || is_dropped && **relation == Relation::PartOf)
        };
        self.waits.edges(id).filter(stands).map(|(_, other, _)| other).collect()
    }

    /// The edges that lie on a cycle.
    pub fn tangled(&self) -> BTreeSet<(&'a EntryId, &'a EntryId)> {
        let groups = kosaraju_scc(&self.waits).into_iter().enumerate();
        let group: HashMap<_, _> =
            groups.flat_map(|(number, ids)| ids.into_iter().map(move |id| (id, number))).collect();
        self.waits
            .all_edges()
            .map(|(from, to, _)| (from, to))
            .filter(|(from, to)| group[from] == group[to])
            .collect()
    }

    /// The shortest cycle through such an edge. It ends with its first id.
    pub fn cycle(&self, (from, to): (&'a EntryId, &'a EntryId)) -> Vec<&'a EntryId> {
        let back = astar(&self.waits, to, |id| id == from, |_| 1, |_| 0).map(|(_, path)| path);
        let mut cycle = vec![from];
        for next in back.unwrap_or_default() {
            cycle.extend(
                cycle
                    .last()
                    .and_then(|last| self.through.get(&(*last, next)).copied())
                    .into_iter()
                    .chain([next]),
            );
        }
        cycle
    }
}

pub fn arrows(cycle: &[&EntryId]) -> String {
    cycle.iter().map(|id| id.0.as_str()).collect::<Vec<_>>().join(" -> ")
}
