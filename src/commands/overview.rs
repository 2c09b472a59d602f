//! `status --all`: every worktree's loop.

use std::path::PathBuf;

use serde::Serialize;

use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::base::report::{Report, Text, one_line};
use crate::model::plan;
use crate::model::state::{LoopPosition, OpenSlice};
use crate::workflow::Context;
use crate::workflow::history::needs::{self, NeedKind, PersonNeed};
use crate::workflow::history::stage::SliceStage;
use crate::workflow::history::worktree_loops::{WorktreeLoop, WorktreeLoops};
use crate::workflow::jobs::{Job, JobFolder, JobState};
use crate::workflow::settle::running;

/// The report of `status --all` lists every worktree, with those that need a person first.
#[derive(Serialize)]
pub struct AllWorktreesReport {
    pub worktrees: Vec<WorktreeOverview>,
}

/// A worktree's overview gives its open slices, its running work and what it is waiting for.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WorktreeOverview {
    pub path: PathBuf,
    pub branch: Option<String>,
    pub current: bool,
    /// The loop's position, or `None` if the loop cannot be read.
    pub loop_position: Option<LoopPosition>,
    pub slices: Vec<OpenSliceOverview>,
    /// The slice whose spec is open, and has no plan yet.
    pub spec: Option<Slice>,
    pub settling: bool,
    pub job: Option<String>,
    #[serde(skip)]
    pub unfinished: Option<Job>,
    /// The text of each of `need_details`.
    needs: Vec<String>,
    /// What waits for a person.
    pub need_details: Vec<PersonNeed>,
}

/// An open slice's overview gives its position and how many of its tasks are done.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OpenSliceOverview {
    #[serde(flatten)]
    pub slice: Slice,
    pub title: Option<String>,
    pub position: LoopPosition,
    pub stage: SliceStage,
    pub parked: bool,
    pub tasks_done: usize,
    pub tasks: usize,
}

pub fn run(cx: &Context) -> Result<AllWorktreesReport> {
    AllWorktreesReport::of(&WorktreeLoops::read(&cx.project()?)?)
}

impl AllWorktreesReport {
    pub fn of(loops: &WorktreeLoops) -> Result<Self> {
        let (mut worktrees, arrivals) = (Vec::new(), needs::outside_loops(loops)?);
        for each in loops.iter() {
            let mut worktree = WorktreeOverview {
                path: each.project.root.clone(),
                current: each.is_current,
                branch: each.project.repo.branch()?,
                ..WorktreeOverview::default()
            };
            let failure = each.why_unreadable.clone().or_else(|| Some(worktree.read(each).err()?.chain()));
            worktree.need_details.extend(failure.map(|why| PersonNeed::new(NeedKind::Upkeep, why, "doctor")));
            let own = arrivals.iter().filter(|(home, _)| home.project.root == worktree.path);
            worktree.need_details.extend(own.map(|(_, need)| need.clone()));
            worktree.needs = worktree.need_details.iter().map(|need| need.text.clone()).collect();
            worktrees.push(worktree);
        }
        worktrees.sort_by_key(|each| (each.needs.is_empty(), each.slices.is_empty(), each.path.clone()));
        Ok(Self { worktrees })
    }
}

impl WorktreeOverview {
    fn read(&mut self, worktree: &WorktreeLoop) -> Result<()> {
        let WorktreeLoop { project, here, .. } = worktree;
        (self.loop_position, self.settling) = (Some(here.position()), running::is_under_way(project)?);
        if let Some(active) = &here.active {
            self.add(&active.open, Some(&active.text), false);
        }
        for open in here.parked() {
            self.add(open, open.approved_plan(), true);
        }
        self.spec = here.spec.as_ref().or(here.specified.as_ref()).map(|spec| spec.slice.clone());
        self.unfinished = JobFolder::unfinished(project)?;
        self.job = self.unfinished.as_ref().filter(|job| job.state == JobState::Running).map(Job::notice);
        self.need_details = needs::in_worktree(worktree)?;
        Ok(())
    }

    fn add(&mut self, open: &OpenSlice, text: Option<&str>, parked: bool) {
        let (slice, progress, plan) = (&open.slice, open.progress(), text.map(|text| plan::read(text).plan));
        let tasks = plan.as_ref().map_or(&[][..], |plan| &plan.tasks);
        self.slices.push(OpenSliceOverview {
            slice: slice.clone(),
            position: open.position(),
            stage: SliceStage::of_open(open),
            parked,
            tasks_done: tasks.iter().filter(|task| progress.status(task.id).is_done()).count(),
            tasks: tasks.len(),
            title: plan.map(|plan| plan.title),
        });
    }
}

impl Report for AllWorktreesReport {
    fn text(&self, out: &mut Text) {
        for worktree in &self.worktrees {
            let branch = worktree.branch.as_deref().unwrap_or("detached");
            let position = worktree.loop_position.map_or("unknown", LoopPosition::as_str);
            let mark = if worktree.current { '*' } else { ' ' };
            out.line(format!("{mark} {} ({branch}): {position}", worktree.path.display()));
            for need in &worktree.need_details {
                out.bad(format!("    Needs you: {}", one_line(&need.text)));
                out.line(format!("        {}", need.command));
            }
            for OpenSliceOverview { slice, title, position, parked, tasks_done, tasks, .. } in
                &worktree.slices
            {
                let title = title.as_ref().map(|title| format!(" {title}")).unwrap_or_default();
                let parked = if *parked { "parked in " } else { "" };
                out.line(format!(
                    "    {slice}{title}: {parked}{position}, {tasks_done} of {tasks} tasks done"
                ));
            }
            if let Some(slice) = &worktree.spec {
                out.line(format!("    {slice}: {}", SliceStage::Spec));
            }
            if worktree.settling {
                out.line("    a settle is running");
            }
            if let Some(job) = &worktree.job {
                out.line(format!("    {job}"));
            }
        }
    }
}
