//! The loops of all the worktrees of a clone, and which of them knows a slice best.

use std::collections::BTreeSet;

use crate::base::error::Result;
use crate::base::files;
use crate::base::ids::Slice;
use crate::model::plan::{Frontmatter, PlanStatus};
use crate::model::project::Project;
use crate::model::state::{Loop, LoopPosition, LoopState};

/// The project in one worktree, with its loop.
pub struct WorktreeLoop {
    pub project: Project,
    /// The loop, which is empty if it cannot be read.
    pub here: Loop,
    pub why_unreadable: Option<String>,
    pub is_current: bool,
}

/// Every worktree of the clone, starting with the current one.
pub struct WorktreeLoops(Vec<WorktreeLoop>);

/// What a worktree has of a slice, from the most telling to the least.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SliceTrace {
    Active,
    Parked,
    ClosedPlan,
    OpenPlan,
    Spec,
    Nothing,
}

impl WorktreeLoop {
    fn read(project: Project, is_current: bool) -> Result<Self> {
        let (here, why_unreadable) = match Loop::read(&project) {
            Ok(here) => (here, None),
            Err(error) => (Loop::of(&project, LoopState::default())?, Some(error.chain())),
        };
        Ok(Self { project, here, why_unreadable, is_current })
    }

    /// The sort key by which the best worktree for a slice comes first. A plan that nobody has taken up is best
    /// taken up where the loop is idle.
    fn rank_for(&self, slice: &Slice) -> Result<(SliceTrace, bool, bool)> {
        let trace = self.trace_of(slice)?;
        let is_in_the_way = trace == SliceTrace::OpenPlan && self.here.position() != LoopPosition::Idle;
        Ok((trace, !self.here.concerns(slice), is_in_the_way))
    }

    fn trace_of(&self, slice: &Slice) -> Result<SliceTrace> {
        if self.here.active_slice() == Some(slice) {
            return Ok(SliceTrace::Active);
        }
        if self.here.state.find(slice).is_some() {
            return Ok(SliceTrace::Parked);
        }
        Ok(match self.project.read(&slice.plan_path())? {
            Some(text) if Frontmatter::read(&text).is_closed() => SliceTrace::ClosedPlan,
            Some(_) => SliceTrace::OpenPlan,
            None if self.project.root.join(&slice.spec_paths()[0]).exists() => SliceTrace::Spec,
            None => SliceTrace::Nothing,
        })
    }

    /// Lists the slices that are open here, have a plan here, or have a spec here that is still being worked on.
    fn slices(&self) -> Result<Vec<Slice>> {
        let mut all: Vec<_> = self.here.state.slices().cloned().collect();
        for phase in Project::phases_at(&self.project.root)? {
            let dir = format!("{}/{phase}", Slice::PHASES);
            let names = files::names(&self.project.root.join(&dir))?;
            for name in &names {
                all.extend(Slice::of_plan_path(&format!("{dir}/{name}")));
                let plan_name = name.strip_suffix("-SPEC.md").map(|id| format!("{id}-DRAFT.md"));
                if let Some(plan_name) = plan_name.filter(|plan_name| !names.contains(plan_name))
                    && let Some(slice) = Slice::of_plan_path(&format!("{dir}/{plan_name}"))
                    && (self.here.concerns(&slice) || self.has_a_pending_spec(&slice)?)
                {
                    all.push(slice);
                }
            }
        }
        Ok(all)
    }

    fn has_a_pending_spec(&self, slice: &Slice) -> Result<bool> {
        let text = Project::read_source(&self.project.root, &slice.spec_paths()[0])?;
        Ok(text.is_some_and(|text| Frontmatter::read(&text).status == PlanStatus::Pending))
    }
}

impl WorktreeLoops {
    pub fn read(project: &Project) -> Result<Self> {
        let current = Project { root: project.root.clone(), ..project.in_worktree(&project.root)? };
        let mut all = vec![WorktreeLoop::read(current, true)?];
        for sibling in project.siblings()? {
            all.push(WorktreeLoop::read(sibling, false)?);
        }
        Ok(Self(all))
    }

    pub fn current(&self) -> &WorktreeLoop {
        &self.0[0]
    }

    pub fn iter(&self) -> impl Iterator<Item = &WorktreeLoop> {
        self.0.iter()
    }

    pub fn slices(&self) -> Result<BTreeSet<Slice>> {
        let mut all = BTreeSet::new();
        for worktree in self.iter() {
            all.extend(worktree.slices()?);
        }
        Ok(all)
    }

    pub fn is_open(&self, slice: &Slice) -> bool {
        self.iter().any(|worktree| worktree.here.state.find(slice).is_some())
    }

    /// Returns the worktree that has come furthest with a slice. Among equals it is the current one.
    pub fn home_of(&self, slice: &Slice) -> Result<&WorktreeLoop> {
        let (mut home, others) = (self.current(), &self.0[1..]);
        if others.is_empty() {
            return Ok(home);
        }
        let mut best = home.rank_for(slice)?;
        // Most slices closed long ago, and reading their plans in every worktree would be slow.
        if best.0 == SliceTrace::ClosedPlan && !self.is_open(slice) {
            return Ok(home);
        }
        for other in others {
            let found = other.rank_for(slice)?;
            if found < best {
                (home, best) = (other, found);
            }
        }
        Ok(home)
    }
}
