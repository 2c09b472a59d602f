//! What waits for a person. `status`, `show` and the board all take it from here.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::stage::SliceStage;
use super::worktree_loops::{WorktreeLoop, WorktreeLoops};
use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::ids::{AcId, Slice};
use crate::base::report::list;
use crate::model::flow::FlowPosition;
use crate::model::plan::spec::Spec;
use crate::model::plan::{self, Frontmatter, PlanSeverity, PlanStatus};
use crate::model::project::Project;
use crate::model::record::{Record, RecordOutcome, SUMMARY, Summary, index};
use crate::model::retirement::Retirements;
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
        /// A slice was settled with a criterion that somebody marked as failed.
        FailedCriterion = "failed-criterion",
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
    if !home.here.concerns(slice) {
        return Ok(Vec::from_iter(
            of_arrival(home, slice)?.or_else(|| of_closed(&home.project, &home.here, slice)),
        ));
    }
    Ok(in_worktree(home)?.into_iter().filter(|need| need.slice.as_ref() == Some(slice)).collect())
}

/// Lists what the slices that are in no loop wait for: an approval, as a teammate's plan does after a pull, or a
/// decision on a failed criterion. Each comes with the worktree that has it.
pub fn outside_loops(loops: &WorktreeLoops) -> Result<Vec<(&WorktreeLoop, PersonNeed)>> {
    let project = &loops.current().project;
    let (mut all, mut with_a_failure) = (Vec::new(), BTreeSet::new());
    if let Some((own, others)) = project.store().views()?.split_first() {
        let records = index::of(project, *own, others)?.into_iter();
        let failed = records.filter(|(.., brief)| brief.as_ref().is_ok_and(|it| it.has_a_failed_criterion));
        with_a_failure.extend(failed.map(|(slice, ..)| slice));
    }
    for slice in loops.slices()? {
        let found = loops.home_of(&slice).and_then(|home| {
            if home.here.concerns(&slice) {
                return Ok(None);
            }
            let need = match of_arrival(home, &slice)? {
                None if with_a_failure.contains(&slice) => of_closed(&home.project, &home.here, &slice),
                need => need,
            };
            Ok(need.map(|need| (home, need)))
        });
        // One plan that cannot be read must not hide what the others wait for.
        all.extend(found.unwrap_or_else(|error| {
            let need = PersonNeed::of(&slice, NeedKind::Upkeep, error.chain(), "doctor");
            Some((loops.current(), need))
        }));
    }
    let mut is_news = one_sync_is_enough();
    all.retain(|(_, need)| is_news(need));
    Ok(all)
}

/// Like [`outside_loops`], for a command that cannot afford to read every plan. It looks at the slice that this
/// worktree closed last, and at the latest phases, where a teammate's new plan is.
pub fn lately_outside_the_loop(project: &Project, here: &Loop) -> Result<Vec<PersonNeed>> {
    let mut slices = BTreeSet::from_iter(here.state.last.clone());
    // While a slice is active, no other can be taken up here.
    if here.active.is_none() {
        for phase in project.outer_phases()? {
            slices.extend(project.slices_in(&phase)?);
        }
    }
    let need_of = |slice: &Slice| {
        unless_broken(slice, of_plan_in_no_loop(project, slice)).or_else(|| of_closed(project, here, slice))
    };
    Ok(slices
        .iter()
        .filter(|slice| !here.concerns(slice))
        .filter_map(need_of)
        .filter(one_sync_is_enough())
        .collect())
}

/// Returns a filter that lets only the first need for a sync through. A fresh clone lacks every record.
fn one_sync_is_enough() -> impl FnMut(&PersonNeed) -> bool {
    let mut has_one = false;
    move |need| need.command != "git cadence sync" || !std::mem::replace(&mut has_one, true)
}

/// Another worktree may have taken the plan up. They are read only if that matters, which is seldom.
fn of_plan_in_no_loop(project: &Project, slice: &Slice) -> Result<Option<PersonNeed>> {
    if of_unknown_plan(project, slice)?.is_none() {
        return Ok(None);
    }
    let loops = WorktreeLoops::read(project)?;
    let home = loops.home_of(slice)?;
    if home.here.concerns(slice) { Ok(None) } else { of_arrival(home, slice) }
}

/// One plan or record that cannot be read must not hide what the others wait for.
fn unless_broken(slice: &Slice, need: Result<Option<PersonNeed>>) -> Option<PersonNeed> {
    need.unwrap_or_else(|error| Some(PersonNeed::of(slice, NeedKind::Upkeep, error.chain(), "doctor")))
}

/// Returns what a slice that is no longer open waits for.
fn of_closed(project: &Project, here: &Loop, slice: &Slice) -> Option<PersonNeed> {
    unless_broken(slice, of_failed_criteria(project, here, slice))
}

/// Returns the need of a slice whose stamped record holds a failed criterion that is still in force. The pull-request
/// check fails such a record.
fn of_failed_criteria(project: &Project, here: &Loop, slice: &Slice) -> Result<Option<PersonNeed>> {
    let stamp = project.read(&slice.plan_path())?.and_then(|text| Frontmatter::read(&text).record);
    let Some(stamp) = stamp else { return Ok(None) };
    let Some(stored) = project.store().record(slice, stamp.parse()?)? else { return Ok(None) };
    let summary = Summary::of(&stored)?;
    let failed = summary.ac_results.iter().filter(|result| !result.pass);
    let mut failed: Vec<AcId> = failed.filter_map(|result| result.id.parse().ok()).collect();
    if failed.is_empty() || !summary.is_settled() {
        return Ok(None);
    }
    let retirements = Retirements::on_disk(project)?;
    failed.retain(|id| retirements.of(slice, *id).is_none());
    let when = here.active_slice().map(|active| format!(", once {active} is closed")).unwrap_or_default();
    let text =
        format!("{slice} was settled although {} failed: reopen it and finish the work{when}", list(&failed));
    let command = format!("draft reopen {}", slice.args());
    Ok((!failed.is_empty()).then(|| PersonNeed::of(slice, NeedKind::FailedCriterion, text, &command)))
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

fn of_arrival(home: &WorktreeLoop, slice: &Slice) -> Result<Option<PersonNeed>> {
    if home.why_unreadable.is_some() { Ok(None) } else { of_unknown_plan(&home.project, slice) }
}

/// Returns what a plan or a spec waits for that the worktree's loop does not know.
fn of_unknown_plan(project: &Project, slice: &Slice) -> Result<Option<PersonNeed>> {
    let need = match project.read(&slice.plan_path())? {
        Some(text) => {
            let front = Frontmatter::read(&text);
            if let Some(stamp) = &front.record {
                let is_missing = project.store().record(slice, stamp.parse()?)?.is_none();
                let text = format!("{slice} was settled in another clone, and its record is not fetched yet");
                return Ok(is_missing.then(|| PersonNeed::of(slice, NeedKind::Upkeep, text, "sync")));
            }
            // CADENCE 1.65 left the status of a settled plan as it was.
            let is_ready = front.status == PlanStatus::Pending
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
