//! `resume --adopt`: continues a slice that was handed off, with its approval and its finished tasks.

use schemars::JsonSchema;
use serde::Serialize;

use crate::agents::handoff::CarriedSlice;
use crate::base::error::{Error, Result};
use crate::base::ids::{Slice, TaskId};
use crate::base::report::short_list;
use crate::model::plan::{self, Frontmatter};
use crate::model::project::Project;
use crate::model::record::{Proof, RecordOutcome};
use crate::model::state::{Blobs, Loop, LoopEvent, LoopPosition, OpenSlice};
use crate::proof::work::Snapshot;
use crate::team::numbers::drafted_at;

/// An adopted slice is one that this worktree took over from a handoff.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AdoptedSlice {
    #[serde(flatten)]
    pub slice: Slice,
    pub position: LoopPosition,
    pub done: Vec<TaskId>,
    pub notices: Vec<String>,
}

pub fn adopt(
    project: &Project,
    CarriedSlice { open: theirs, plan: text, .. }: CarriedSlice,
) -> Result<AdoptedSlice> {
    let (mut held, mut here) = Loop::lock(project)?;
    let (slice, path) = (theirs.slice.clone(), theirs.slice.plan_path());
    if here.active_slice() != Some(&slice) {
        here.refuse_busy()?;
    }
    let ours = project.read(&path)?;
    if ours.as_deref().is_some_and(|ours| Frontmatter::read(ours).is_closed())
        || was_closed_since(project, &theirs)?
    {
        return Err(Error::new(format!("{slice} has been closed since that handoff"))
            .hint(format!("pull its branch; `git cadence draft reopen {}` opens it again", slice.args())));
    }

    let mut open = OpenSlice::new(slice.clone(), theirs.opening, theirs.steps);
    if let Some(local) = here.state.find(&slice) {
        merge_local_steps(&mut open, local)?;
    }
    let mut notices = Vec::from_iter(missing_work_notice(project, &open)?);
    match ours {
        None => {
            project.write(&path, &text)?;
            notices.push(format!("{path} was not in this working tree, and is written from the handoff"));
        }
        Some(ours) if !plan::says_the_same(&ours, &text) => {
            notices.push(format!("{path} differs from the plan that was handed off, and stays as it is"));
        }
        Some(_) => {}
    }
    let done =
        open.progress().0.into_iter().filter(|(_, entry)| entry.status.is_done()).map(|(id, _)| id).collect();
    let position = open.position();
    here.state.put(open);
    held.save(&here.state, &format!("Adopt {slice}"))?;
    Ok(AdoptedSlice { slice, position, done, notices })
}

/// Returns whether some record continues from the handed-off steps and closes the slice.
fn was_closed_since(project: &Project, open: &OpenSlice) -> Result<bool> {
    for record in project.store().records_anywhere(&open.slice)? {
        if Proof::of(&record)?.is_some_and(|proof| {
            proof.outcome != RecordOutcome::Refused
                && !open.refers_to_record(record.id)
                && proof.steps.starts_with(&open.steps)
        }) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Adds the steps that were taken in this worktree in the meantime. If a task has two outcomes, the later one
/// wins.
fn merge_local_steps(open: &mut OpenSlice, local: &OpenSlice) -> Result<()> {
    if drafted_at(local).zip(drafted_at(open)).is_some_and(|(ours, theirs)| ours != theirs) {
        return Err(Error::new(format!(
            "the {} that is open here is another slice of that name",
            open.slice
        ))
        .hint("move it out of the way with `git cadence draft renumber`"));
    }
    if local.steps.starts_with(&open.steps) {
        open.clone_from(local);
        return Ok(());
    }
    let progress = open.progress();
    for step in local.steps_in_force() {
        let is_outdated = matches!(&step.event, LoopEvent::Task { id, .. } if progress.0.get(id).is_some_and(|theirs| theirs.updated_at > step.at));
        if !is_outdated && !open.steps.contains(step) {
            open.steps.push(step.clone());
        }
    }
    Ok(())
}

/// Warns of files that differ from what the tasks recorded. A handoff holds no code, so finished tasks may
/// depend on edits that never left the other clone.
fn missing_work_notice(project: &Project, open: &OpenSlice) -> Result<Option<String>> {
    let mut recorded = Blobs::new();
    for step in open.steps_in_force() {
        if let LoopEvent::Task { blobs, .. } = &step.event {
            recorded.extend(blobs.clone());
        }
    }
    let (snapshot, mut differing) = (Snapshot::take(project)?, Vec::new());
    for (path, blob) in recorded {
        if snapshot.blob(&path)? != blob {
            differing.push(path);
        }
    }
    Ok((!differing.is_empty()).then(|| {
        format!(
            "these files are not as the tasks left them, so some work may not have been pushed or pulled: {}",
            short_list(&differing)
        )
    }))
}
