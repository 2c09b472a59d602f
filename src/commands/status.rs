//! `status`: shows the position of the loop, and the tasks and criteria of the active slice.

use schemars::JsonSchema;
use serde::Serialize;

use crate::backlog::periodic;
use crate::base::error::Result;
use crate::base::ids::{AcId, Phase, Slice, SliceId, TaskId};
use crate::base::report::{Report, Text, abridged, one_line};
use crate::model::plan::{self, Frontmatter, Plan};
use crate::model::policy::{Profile, Tier};
use crate::model::project::Project;
use crate::model::record::{stamp_in, streak};
use crate::model::state::{LoopPosition, OpenSlice, TaskProgress, TaskStatus, Todo};
use crate::proof::gates::UnfinishedTask;
use crate::team::legacy;
use crate::workflow::flow_guidance::FlowGuidance;
use crate::workflow::history::needs::{self, NeedKind, PersonNeed};
use crate::workflow::history::stage::{SliceHeadline, SliceStage};
use crate::workflow::jobs::JobFolder;
use crate::workflow::next_step::{NextSteps, Suggestion};
use crate::workflow::{Context, source_spec};

/// The report of `status` describes the loop, the active slice and the next step.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StatusReport {
    schema_version: u32,
    project: String,
    loop_position: LoopPosition,
    active_phase: Option<Phase>,
    active_spec: Option<SliceId>,
    active_draft: Option<SliceId>,
    /// The stage of the active slice.
    stage: Option<SliceStage>,
    tier: Option<Tier>,
    draft_title: Option<String>,
    profile: Profile,
    tasks: Vec<TaskStatusRow>,
    acs: Vec<CriterionStatusRow>,
    conduction_drift_streak: UnreviewedStreak,
    next: Suggestion,
    parked: Vec<ParkedSlice>,
    /// The question that the active slice waits on.
    waiting: Option<String>,
    /// What this worktree's loop waits for from a person.
    needs: Vec<PersonNeed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    flow: Option<FlowGuidance>,
    notices: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct TaskStatusRow {
    id: TaskId,
    name: String,
    status: TaskStatus,
    acs: Vec<AcId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    todos: Vec<Todo>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CriterionStatusRow {
    id: AcId,
    name: String,
    /// Its name, or its words if it has no name.
    #[serde(skip)]
    label: String,
    /// The state is never `pass`, because only a settle decides that.
    state: &'static str,
    tasks_done: bool,
}

#[derive(Serialize, JsonSchema)]
struct ParkedSlice {
    #[serde(flatten)]
    slice: Slice,
    branch: Option<String>,
}

/// The number of settles in a row that no model reviewed.
#[derive(Serialize, JsonSchema)]
struct UnreviewedStreak {
    severity: &'static str,
    streak: Option<usize>,
    detail: String,
}

pub fn run(cx: &Context) -> Result<StatusReport> {
    let (project, here) = cx.open()?;
    let active = here.active.as_ref();
    if active.is_none()
        && let Some(notice) = cx.outer_slice(&project)?
    {
        cx.console.warn(&notice);
    }
    let reading = active.map(|active| plan::read(&active.text));
    let plan = reading.as_ref().map(|reading| &reading.plan);
    let progress = active.map(|active| active.open.progress()).unwrap_or_default();
    let conduction_drift_streak = match streak::without_a_model(&project) {
        Ok(streak) => UnreviewedStreak {
            severity: "ok",
            streak: Some(streak),
            detail: format!("settles in a row that no model reviewed: {streak}"),
        },
        Err(error) => UnreviewedStreak { severity: "indeterminate", streak: None, detail: error.chain() },
    };
    let moved = active.map(|active| active.moved(&project)).transpose()?.flatten();
    let job = JobFolder::unfinished(&project)?.map(|job| job.notice());
    let source_edit = plan.and_then(|plan| source_spec::edit_since(&project, plan));
    let steps = match active.zip(reading.as_ref()) {
        Some((active, reading)) => NextSteps::for_plan(&project, active, reading)?,
        None => NextSteps::planless(&project, &here)?,
    };
    let mut needs = needs::in_loop(&project, &here, steps.flow_position)?;
    needs.extend(needs::lately_outside_the_loop(&project, &here)?);
    let closed = here.state.last.as_ref().filter(|slice| !here.concerns(slice));
    let uncommitted = closed.map(|slice| uncommitted_stamp(&project, slice)).transpose()?.flatten();
    Ok(StatusReport {
        schema_version: 1,
        project: project.name(),
        loop_position: here.position(),
        active_phase: here.phase().cloned(),
        active_spec: here.spec.as_ref().map(|spec| spec.slice.id),
        active_draft: here.active_slice().map(|slice| slice.id),
        stage: active.map(|active| SliceStage::of_open(&active.open)),
        tier: plan.map(|plan| plan.tier),
        draft_title: plan.map(|plan| plan.title.clone()),
        profile: plan.and_then(|plan| plan.front.profile).unwrap_or(project.config.profile),
        tasks: plan
            .zip(active)
            .map(|(plan, active)| tasks(plan, &active.open, &progress))
            .unwrap_or_default(),
        acs: plan.map(|plan| criteria(plan, &progress)).unwrap_or_default(),
        conduction_drift_streak,
        needs,
        flow: FlowGuidance::of(&project, &here, &steps)?,
        next: steps.first(),
        parked: here
            .parked()
            .map(|open| ParkedSlice { slice: open.slice.clone(), branch: open.opening.branch.clone() })
            .collect(),
        waiting: active.and_then(|active| active.open.open_question()).map(str::to_owned),
        notices: moved
            .into_iter()
            .chain(here.lost_stamp())
            .chain(uncommitted)
            .chain(source_edit.map(|edit| format!("{}; {}", edit.message, edit.remedy)))
            .chain(job)
            .chain(periodic::notice(&project))
            .chain(legacy::quick_notice(&project)?)
            .collect(),
    })
}

/// Returns a notice if the plan has a stamp that `HEAD` lacks. Until that is committed, `log` and CI know no such slice.
fn uncommitted_stamp(project: &Project, slice: &Slice) -> Result<Option<String>> {
    let (path, objects) = (slice.plan_path(), project.repo.objects());
    let Some(stamp) = project.read(&path)?.and_then(|text| Frontmatter::read(&text).record) else {
        return Ok(None);
    };
    let committed =
        objects.lookup(objects.tree_of(project.repo.read_ref("HEAD")?)?, &project.in_repo(&path))?;
    // Somebody who has git ignore the plans does not mean to commit them.
    if stamp_in(objects, committed)? == Some(stamp)
        || project.repo.ignores_quickly(&project.in_repo(&path))?
    {
        return Ok(None);
    }
    Ok(Some(format!("{slice} is closed, and its plan is not committed yet; commit {path} with the code")))
}

fn tasks(plan: &Plan, open: &OpenSlice, progress: &TaskProgress) -> Vec<TaskStatusRow> {
    let row = |task: &plan::Task| TaskStatusRow {
        id: task.id,
        name: task.name.clone(),
        status: progress.status(task.id),
        acs: task.done.clone(),
        todos: open.todos(task.id).to_vec(),
    };
    plan.tasks.iter().map(row).collect()
}

fn criteria(plan: &Plan, progress: &TaskProgress) -> Vec<CriterionStatusRow> {
    let unfinished = UnfinishedTask::all(plan, progress);
    let states = plan.criteria.iter().map(|criterion| {
        let unfinished = unfinished.get(&criterion.id);
        let state = unfinished.map_or("pending", |unfinished| unfinished.state());
        CriterionStatusRow {
            id: criterion.id,
            name: criterion.name.clone(),
            label: abridged(if criterion.name.is_empty() { &criterion.then } else { &criterion.name }, 100),
            state,
            tasks_done: unfinished.is_none(),
        }
    });
    states.collect()
}

impl StatusReport {
    /// Whether the stage, a note or the next step tells of a need already.
    fn says_elsewhere(&self, need: &PersonNeed) -> bool {
        let is_active = need.slice.as_ref().is_some_and(|slice| Some(slice.id) == self.active_draft);
        need.kind == NeedKind::Refusal && is_active
            || self.notices.contains(&need.text)
            || need.command.strip_prefix("git ") == Some(&self.next.command)
    }
}

impl Report for StatusReport {
    fn text(&self, out: &mut Text) {
        out.line(format!("{}: {} (profile {})", self.project, self.loop_position, self.profile));
        if let (Some(phase), Some(id), Some(title), Some(tier)) =
            (&self.active_phase, self.active_draft, &self.draft_title, self.tier)
        {
            out.line(format!("{phase}/{id}: {title} (tier {tier})"));
            if let Some(stage @ SliceStage::Refused) = self.stage {
                let headline = SliceHeadline::of_stage(stage);
                out.bad(format!("Stage: {headline}. `git cadence show` lists what the gates found."));
            }
            if !self.tasks.is_empty() {
                out.line("\nTasks");
            }
            for task in &self.tasks {
                out.line(format!("  {:<5} {:<19} {}", task.id, task.status, task.name).trim_end());
                for todo in task.todos.iter().filter(|todo| !todo.done || !task.status.is_done()) {
                    out.line(format!("        {todo}"));
                }
            }
            out.line("\nCriteria");
            for criterion in &self.acs {
                let state = if criterion.tasks_done { "not proved" } else { criterion.state };
                out.line(format!("  {:<5} {state:<19} {}", criterion.id, criterion.label).trim_end());
            }
        }
        for parked in &self.parked {
            let branch =
                parked.branch.as_ref().map(|branch| format!(", started on {branch}")).unwrap_or_default();
            out.line(format!("Parked: {}{branch}", parked.slice));
        }
        for need in self.needs.iter().filter(|need| !self.says_elsewhere(need)) {
            out.line(format!("Needs a person: {} (`{}`)", one_line(&need.text), need.command));
        }
        for notice in &self.notices {
            out.line(format!("Note: {notice}"));
        }
        out.line("");
        self.next.text(out);
        if let Some(flow) = &self.flow {
            flow.text(out);
        }
    }
}
