//! What waits for a person. `status`, `show` and the board all take it from here.

use schemars::JsonSchema;
use serde::Serialize;

use super::stage::SliceStage;
use super::worktree_loops::{WorktreeLoop, WorktreeLoops};
use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::model::flow::FlowPosition;
use crate::model::plan::spec::Spec;
use crate::model::plan::{self, Frontmatter, PlanSeverity, PlanStatus};
use crate::model::project::Project;
use crate::model::record::{Record, RecordOutcome, SUMMARY};
use crate::model::state::{ActiveSlice, Loop, LoopPosition, OpenSlice};
use crate::team::legacy;
use crate::workflow::jobs::{JobFolder, JobState};
use crate::workflow::next_step::flow_position;
use crate::workflow::settle::running;
use crate::workflow::source_spec;

choice! {
    /// The kind of thing that waits for a person.
    NeedKind {
        /// A plan or a spec is ready to be approved.
        Approval = "approval",
        /// An approved spec has no plan yet.
        Plan = "plan",
        Refusal = "refusal",
        Question = "question",
        /// A task is blocked, or needs more context.
        Task = "task",
        /// A flow waits at a step that only a person can take.
        Step = "step",
        /// Something is broken or out of date, such as a lost job or a conflict in a ledger.
        Upkeep = "upkeep",
        Backlog = "backlog",
    }
}

/// One thing that waits for a person.
#[derive(Clone, Serialize, JsonSchema)]
pub struct PersonNeed {
    pub kind: NeedKind,
    #[serde(flatten)]
    pub slice: Option<Slice>,
    pub text: String,
    /// The command that deals with it, to be run in the slice's worktree.
    pub command: String,
}

impl PersonNeed {
    /// `command` is what follows `git cadence`.
    pub fn new(kind: NeedKind, text: String, command: &str) -> Self {
        Self { kind, slice: None, text, command: format!("git cadence {command}") }
    }

    fn of(slice: &Slice, kind: NeedKind, text: String, command: &str) -> Self {
        Self { slice: Some(slice.clone()), ..Self::new(kind, text, command) }
    }

    fn approval(slice: &Slice, why: &str) -> Self {
        let command = format!("draft approve {}", slice.args());
        Self::of(slice, NeedKind::Approval, format!("{slice} waits for approval{why}"), &command)
    }
}

/// Lists what one worktree's loop waits for. It reads no record. `place` is the active slice's position in its flow.
pub fn in_loop(project: &Project, here: &Loop, place: Option<FlowPosition>) -> Result<Vec<PersonNeed>> {
    let mut all = Vec::new();
    if let Some(active) = &here.active {
        let slice = &active.open.slice;
        all.extend(of_steps(&active.open));
        if all.iter().any(|need| need.kind == NeedKind::Refusal) && running::is_under_way(project)? {
            all.retain(|need| need.kind != NeedKind::Refusal);
        }
        all.extend(approval_of_active(project, active));
        let action = place.filter(|place| place.awaits_a_person()).and_then(FlowPosition::required_action);
        if let Some((what, command)) = action {
            all.push(PersonNeed::of(slice, NeedKind::Step, format!("{slice}: in {what}"), &command));
        }
    }
    for open in here.parked() {
        for mut need in of_steps(open) {
            if let Some(branch) = open.opening.branch.as_deref().and_then(|name| shlex::try_quote(name).ok())
            {
                need.command = format!("git switch {branch} && {}", need.command);
            }
            all.push(need);
        }
    }
    for spec in &here.state.specs {
        all.extend(of_spec(project, &spec.slice)?);
    }
    if let Some((slice, text)) = here.unstamped.as_ref().zip(here.lost_stamp()) {
        all.push(PersonNeed::of(slice, NeedKind::Upkeep, text, &format!("draft reopen {}", slice.args())));
    }
    if let Some(job) = JobFolder::unfinished(project)?.filter(|job| job.state == JobState::Lost) {
        all.push(PersonNeed::of(&job.slice, NeedKind::Upkeep, job.notice(), "jobs retry"));
    }
    Ok(all)
}

/// Like [`in_loop`], for a caller that does not know the position in the flow yet.
pub fn in_worktree(worktree: &WorktreeLoop) -> Result<Vec<PersonNeed>> {
    let WorktreeLoop { project, here, .. } = worktree;
    let place = here.active.as_ref().map(|active| flow_position(project, &active.open)).transpose()?;
    in_loop(project, here, place.flatten())
}

/// Lists what one slice waits for. `home` is the worktree that has come furthest with it.
pub fn of_slice(home: &WorktreeLoop, slice: &Slice) -> Result<Vec<PersonNeed>> {
    if !home.concerns(slice) {
        return Ok(Vec::from_iter(of_arrival(home, slice)?));
    }
    Ok(in_worktree(home)?.into_iter().filter(|need| need.slice.as_ref() == Some(slice)).collect())
}

/// Lists the plans and specs that wait for approval and are in no loop, as a teammate's are after a pull. Each comes
/// with the worktree that has it.
pub fn outside_loops(loops: &WorktreeLoops) -> Result<Vec<(&WorktreeLoop, PersonNeed)>> {
    let mut all = Vec::new();
    for slice in loops.slices()? {
        let found = loops.home_of(&slice).and_then(|home| {
            let need = if home.concerns(&slice) { None } else { of_arrival(home, &slice)? };
            Ok(need.map(|need| (home, need)))
        });
        // One plan that cannot be read must not hide what the others wait for.
        all.extend(found.unwrap_or_else(|error| {
            let need = PersonNeed::of(&slice, NeedKind::Upkeep, error.chain(), "doctor");
            Some((loops.current(), need))
        }));
    }
    Ok(all)
}

fn of_steps(open: &OpenSlice) -> Vec<PersonNeed> {
    let (slice, mut all) = (&open.slice, Vec::new());
    if let Some(question) = open.open_question() {
        all.push(PersonNeed::of(
            slice,
            NeedKind::Question,
            format!("{slice} asks: {question}"),
            "answer \"...\"",
        ));
    }
    for (id, entry) in &open.progress().0 {
        if entry.status.is_outcome() && !entry.status.is_done() {
            let notes = if entry.notes.is_empty() { String::new() } else { format!(": {}", entry.notes) };
            let text = format!("{id} of {slice} is {}{notes}", entry.status);
            all.push(PersonNeed::of(slice, NeedKind::Task, text, &format!("done {id}")));
        }
    }
    if SliceStage::of_open(open) == SliceStage::Refused {
        let text = format!("{slice} was refused: fix what the gates found, and settle it again");
        all.push(PersonNeed::of(slice, NeedKind::Refusal, text, "settle"));
    }
    all
}

fn approval_of_active(project: &Project, active: &ActiveSlice) -> Option<PersonNeed> {
    let why = if active.open.position() == LoopPosition::Draft {
        (plan::errors_to_fix(&active.text) == 0).then_some("")?
    } else if active.unapproved_changes().is_some() {
        ", since its plan changed after it was approved"
    } else {
        source_spec::edit_since(project, &plan::read(&active.text).plan)?;
        ", since its spec changed after it was approved"
    };
    Some(PersonNeed::approval(&active.open.slice, why))
}

/// A spec waits for approval once it has no errors, and after that for its plan.
fn of_spec(project: &Project, slice: &Slice) -> Result<Option<PersonNeed>> {
    let Some(text) = project.read(&slice.spec_paths()[0])? else { return Ok(None) };
    let (kind, what, command) = match Frontmatter::read(&text).status {
        _ if project.root.join(slice.plan_path()).exists() => return Ok(None),
        PlanStatus::Abandoned => return Ok(None),
        PlanStatus::Approved => (NeedKind::Plan, "is approved, and waits for its plan", "draft new"),
        _ if Spec::read(&text).findings.iter().any(|each| each.severity == PlanSeverity::Error) => {
            return Ok(None);
        }
        _ => (NeedKind::Approval, "waits for approval", "spec approve"),
    };
    let (text, command) = (format!("the spec of {slice} {what}"), format!("{command} {}", slice.args()));
    Ok(Some(PersonNeed::of(slice, kind, text, &command)))
}

/// Returns what a plan or a spec waits for that the worktree's loop does not know.
fn of_arrival(home: &WorktreeLoop, slice: &Slice) -> Result<Option<PersonNeed>> {
    let project = &home.project;
    let need = match project.read(&slice.plan_path())? {
        _ if home.why_unreadable.is_some() => None,
        Some(text) => {
            let front = Frontmatter::read(&text);
            // CADENCE 1.65 left the status of a settled plan as it was.
            let is_ready = front.status == PlanStatus::Pending
                && front.record.is_none()
                && !project.root.join(legacy::records::path(slice, SUMMARY)).exists()
                && plan::errors_to_fix(&text) == 0;
            is_ready
                .then(|| PersonNeed::approval(slice, ", since nobody has taken its plan up in this clone"))
        }
        None => of_spec(project, slice)?.filter(|need| need.kind == NeedKind::Approval),
    };
    let closes = |record: &Record| record.outcome() != RecordOutcome::Refused;
    if need.is_some() && Record::attempts_of(project, slice)?.iter().any(closes) {
        return Ok(None);
    }
    Ok(need)
}
