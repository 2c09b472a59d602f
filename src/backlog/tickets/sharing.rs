//! Several slices can name one ticket, and it is done only when none of them is left to land.

use std::collections::BTreeSet;

use super::TicketKey;
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::model::plan::{Frontmatter, PlanStatus};
use crate::model::plan_set::PlanSet;
use crate::model::project::Project;
use crate::storage::git::{FileChange, Oid};
use crate::storage::store::claims::is_released;

/// The plans that name a ticket, as far as this clone can see them: in its worktrees and on its branches.
pub(super) struct TicketPlans {
    named: Vec<(Slice, TicketKey)>,
    /// The slices that are closed on the integration branch, whatever older copies of their plans say.
    closed: BTreeSet<Slice>,
}

impl TicketPlans {
    /// `shared` is the tip of the integration branch.
    pub fn read(project: &Project, shared: Option<Oid>) -> Result<Self> {
        let (objects, mut plans) =
            (project.repo.objects(), Self { named: Vec::new(), closed: BTreeSet::new() });
        for (slice, text) in PlanSet::at(project, shared)?.texts {
            if Frontmatter::read(&text).is_closed() {
                plans.closed.insert(slice);
            } else {
                plans.add(slice, &text);
            }
        }
        for worktree in std::iter::once(project).chain(&project.siblings()?) {
            for (slice, text) in PlanSet::on_disk(worktree)?.texts {
                plans.add(slice, &text);
            }
        }
        let phases_at = |commit| objects.folder(objects.tree_of(commit)?, &project.in_repo(Slice::PHASES));
        let mut trees = BTreeSet::new();
        for prefix in ["refs/heads/", "refs/remotes/"] {
            for (_, tip) in project.repo.refs_under(prefix)? {
                trees.insert(phases_at(Some(tip))?);
            }
        }
        for tree in trees {
            for FileChange { path, new, .. } in objects.diff(phases_at(shared)?, tree)? {
                if let Some(slice) = Slice::of_plan_path(&format!("{}/{path}", Slice::PHASES))
                    && let Some(file) = new.filter(|file| file.is_file())
                    && !plans.closed.contains(&slice)
                {
                    plans.add(slice, &objects.text(file.id)?);
                }
            }
        }
        Ok(plans)
    }

    fn add(&mut self, slice: Slice, text: &str) {
        let front = Frontmatter::read(text);
        if front.status != PlanStatus::Abandoned
            && let Some(Ok(ticket)) = front.ticket.map(|ticket| ticket.parse())
        {
            self.named.push((slice, ticket));
        }
    }

    /// Returns the slices that a ticket still waits for. `settled` are those of its slices that the store knows of.
    pub fn unfinished<'s>(
        &'s self,
        project: &Project,
        ticket: &TicketKey,
        settled: impl Iterator<Item = &'s Slice>,
    ) -> Result<BTreeSet<&'s Slice>> {
        let (store, mut unfinished) = (project.store(), BTreeSet::new());
        let claims = store.claims()?;
        let planned = self.named.iter().filter(|(_, named)| named.is_same_as(ticket)).map(|(slice, _)| slice);
        for slice in planned.chain(settled).filter(|slice| !self.closed.contains(slice)) {
            // A slice that was abandoned, undone or renumbered will never land under this name.
            if !is_released(&claims.of(slice.phase.number())?, slice) {
                unfinished.insert(slice);
            }
        }
        Ok(unfinished)
    }
}
