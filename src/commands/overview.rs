//! `status --all`: every worktree's loop.

use std::path::PathBuf;

use serde::Serialize;

use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::base::report::{Report, Text, abridged, one_line};
use crate::model::flow::FlowPosition;
use crate::model::plan;
use crate::model::project::Project;
use crate::model::state::{Loop, LoopPosition, OpenSlice};
use crate::workflow::Context;
use crate::workflow::jobs::{Job, JobFolder, JobState};
use crate::workflow::next_step::flow_position;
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
    pub settling: bool,
    pub job: Option<String>,
    #[serde(skip)]
    pub unfinished: Option<Job>,
    /// The things that only a person can resolve.
    pub needs: Vec<String>,
}

/// An open slice's overview gives its position and how many of its tasks are done.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OpenSliceOverview {
    #[serde(flatten)]
    pub slice: Slice,
    pub title: Option<String>,
    pub position: LoopPosition,
    pub parked: bool,
    pub tasks_done: usize,
    pub tasks: usize,
}

pub fn run(cx: &Context) -> Result<AllWorktreesReport> {
    AllWorktreesReport::of(&cx.project()?)
}

impl AllWorktreesReport {
    pub fn of(project: &Project) -> Result<Self> {
        let mut worktrees = Vec::new();
        for each in std::iter::once(project).chain(&project.siblings()?) {
            let (path, current) = (each.root.clone(), each.root == project.root);
            let mut worktree = WorktreeOverview {
                path,
                current,
                branch: each.repo.branch()?,
                ..WorktreeOverview::default()
            };
            if let Err(error) = worktree.read(each) {
                worktree.needs.push(error.chain());
            }
            worktrees.push(worktree);
        }
        worktrees.sort_by_key(|each| (each.needs.is_empty(), each.slices.is_empty(), each.path.clone()));
        Ok(Self { worktrees })
    }
}

impl WorktreeOverview {
    fn read(&mut self, project: &Project) -> Result<()> {
        let here = Loop::read(project)?;
        (self.loop_position, self.settling) = (Some(here.position()), running::is_under_way(project)?);
        if let Some(active) = &here.active {
            self.add(&active.open, Some(&active.text), false);
            let is_ready = active.open.position() == LoopPosition::Draft
                && plan::read(&active.text).errors().count() == 0;
            if is_ready || active.unapproved_changes().is_some() {
                self.needs.push(format!("{} waits for approval", active.open.slice));
            }
            let owed = flow_position(project, &active.open)?
                .filter(|place| place.awaits_a_person())
                .and_then(FlowPosition::required_action);
            self.needs.extend(owed.map(|(what, _)| format!("{}: in {what}", active.open.slice)));
        }
        for open in here.parked() {
            self.add(open, open.approved_plan(), true);
        }
        self.needs.extend(here.lost_stamp());
        if let Some(job) = JobFolder::unfinished(project)? {
            match job.state {
                JobState::Lost => self.needs.push(job.notice()),
                JobState::Running => self.job = Some(job.notice()),
                _ => {}
            }
            self.unfinished = Some(job);
        }
        Ok(())
    }

    fn add(&mut self, open: &OpenSlice, text: Option<&str>, parked: bool) {
        let (slice, progress, plan) = (&open.slice, open.progress(), text.map(|text| plan::read(text).plan));
        self.needs.extend(open.open_question().map(|question| format!("{slice} asks: {question}")));
        for (id, entry) in progress.0.iter().filter(|(_, entry)| !entry.status.is_done()) {
            let stalled = format!("{id} of {slice} is {}: {}", entry.status, entry.notes);
            self.needs.push(stalled.trim_end_matches([':', ' ']).to_owned());
        }
        let tasks = plan.as_ref().map_or(&[][..], |plan| &plan.tasks);
        self.slices.push(OpenSliceOverview {
            slice: slice.clone(),
            position: open.position(),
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
            for need in &worktree.needs {
                out.bad(format!("    Needs you: {}", abridged(&one_line(need), 300)));
            }
            for OpenSliceOverview { slice, title, position, parked, tasks_done, tasks } in &worktree.slices {
                let title = title.as_ref().map(|title| format!(" {title}")).unwrap_or_default();
                let parked = if *parked { "parked in " } else { "" };
                out.line(format!(
                    "    {slice}{title}: {parked}{position}, {tasks_done} of {tasks} tasks done"
                ));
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
