//! Finds a cycle of dependencies that runs through several members.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Workspace;
use super::dependency::MemberReference;
use crate::backlog::ledger::graph::DependencyGraph;
use crate::backlog::ledger::{EntryId, Ledger, Recommendation};
use crate::base::error::Result;
use crate::model::project::Project;
use crate::model::workspace;

/// A search, through the members that are present, for what a recommendation waits for.
struct CycleSearch {
    goal: (PathBuf, EntryId),
    seen: BTreeSet<(PathBuf, EntryId)>,
}

impl Ledger<'_> {
    /// Returns the cycle that would arise if `source` waited for `target`, from `source` back to it. Each id is written
    /// as the entry before it names it.
    pub fn cycle_through_members(&self, source: &EntryId, target: &EntryId) -> Result<Option<Vec<EntryId>>> {
        if !self.project.root.join(workspace::PATH).exists() {
            return Ok(None);
        }
        let mut search =
            CycleSearch { goal: (self.project.identity(), source.clone()), seen: BTreeSet::new() };
        let all = self.all::<Recommendation>()?;
        let path = search.follow(self, &DependencyGraph::of(&all), target)?;
        Ok(path.map(|path| [vec![source.clone()], path].concat()))
    }
}

impl CycleSearch {
    /// Returns the ids that lead from `id` to the goal, both included.
    fn follow<'a>(
        &mut self,
        ledger: &Ledger,
        graph: &DependencyGraph<'a>,
        id: &'a EntryId,
    ) -> Result<Option<Vec<EntryId>>> {
        let place = (ledger.project.identity(), id.clone());
        if place == self.goal {
            return Ok(Some(vec![id.clone()]));
        }
        if !self.seen.insert(place) {
            return Ok(None);
        }
        if let Some(reference) = ledger.member_reference(id)? {
            let path = self.cross(ledger.project, id, &reference)?;
            return Ok(path.map(|path| [std::slice::from_ref(id), &path[1..]].concat()));
        }
        for next in graph.blockers(id) {
            if let Some(path) = self.follow(ledger, graph, next)? {
                return Ok(Some([vec![id.clone()], path].concat()));
            }
        }
        Ok(None)
    }

    /// Goes on in another member. A slice waits for nothing, and a reference that does not resolve is reported by the
    /// lists that show it.
    fn cross(
        &mut self,
        from: &Project,
        id: &EntryId,
        reference: &MemberReference,
    ) -> Result<Option<Vec<EntryId>>> {
        let Ok(workspace) = Workspace::of(from) else { return Ok(None) };
        let found = workspace.resolve(id, reference).full_id.and_then(|id| MemberReference::parse(&id.0));
        let Some(found) = found else { return Ok(None) };
        let Ok(checkout) = workspace.member(found.member)?.open() else { return Ok(None) };
        let (ledger, target) = (Ledger::open(&checkout.project)?, EntryId(found.target));
        let all = ledger.all::<Recommendation>()?;
        self.follow(&ledger, &DependencyGraph::of(&all), &target)
    }
}
