//! Importing and exporting the loop state of 1.65: `state.json`, and the PROGRESS.json of the slice that it
//! names.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::records::{self, PROGRESS};
use super::{ImportRemark, LegacyFiles};
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files;
use crate::base::ids::{Slice, TaskId};
use crate::base::redact::redact_prose;
use crate::base::time::Time;
use crate::model::plan::{self, Frontmatter, PlanStatus};
use crate::model::project::Project;
use crate::model::record::{Record, RecordOutcome, SUMMARY, Summary, without_nulls};
use crate::model::state::{Blobs, Loop, LoopEvent, LoopStep, OpenSlice, SliceStart, TaskEntry};
use crate::proof::flags;
use crate::storage::git::Oid;
use crate::storage::store::imports::FileContents;

pub const STATE: &str = ".cadence/state.json";

/// The fields of `state.json` that an import needs.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LegacyState {
    loop_position: String,
    active_phase: Option<String>,
    active_draft: Option<String>,
    draft_read_at: Option<Time>,
}

/// The slice that 1.65 has open in this worktree.
pub struct LegacyOpenSlice {
    pub slice: Slice,
    plan: String,
    /// The time of approval, or `None` while the slice is a draft.
    approved_at: Option<Time>,
}

impl LegacyOpenSlice {
    /// Finds the open slice, or returns `None` if there is none or it has since been closed. Errors are
    /// worded to follow the path of `state.json`.
    pub fn find(project: &Project) -> Result<Option<Self>> {
        let Some(text) = project.read(STATE)? else { return Ok(None) };
        let stored: LegacyState = files::from_json(&text).doing(|| "it is not valid")?;
        let (Some(phase), Some(id)) = (stored.active_phase, stored.active_draft) else { return Ok(None) };
        let approved_at = match stored.loop_position.as_str() {
            "IDLE" | "SPEC" => return Ok(None),
            "DRAFT" => None,
            "BUILD" | "SETTLE" => Some(stored.draft_read_at.unwrap_or_else(Time::now)),
            other => return Err(Error::new(format!("{other:?} is not a position of the loop"))),
        };
        let slice = Slice { phase: phase.parse()?, id: id.parse()? };
        // The file is not tracked, so it can name a plan of another branch.
        let Some(plan) = project.read(&slice.plan_path())? else { return Ok(None) };
        let summary = project.read(&records::path(&slice, SUMMARY))?;
        let mut closed =
            matches!(Frontmatter::read(&plan).status, PlanStatus::Settled | PlanStatus::Abandoned)
                || summary.is_some_and(|text| Summary::parse(&text, SUMMARY).is_ok_and(|it| it.is_settled()));
        for stored in project.store().records_anywhere(&slice)? {
            closed |= Record::read(&stored)?.outcome() != RecordOutcome::Refused;
        }
        Ok((!closed).then_some(Self { slice, plan, approved_at }))
    }

    /// Converts the slice to loop state, with its approval and task outcomes. No gate is recorded as having
    /// run.
    pub fn open(&self, source: &LegacyFiles, faults: &mut Vec<ImportRemark>) -> Result<OpenSlice> {
        let (project, mut steps) = (source.project, Vec::new());
        let by = project.actor()?;
        if let Some(at) = self.approved_at {
            let reason = Some("approved with CADENCE 1.65, and imported".to_owned());
            let event = LoopEvent::Approved {
                plan: plan::content(&self.plan),
                reason,
                gates: Vec::new(),
                approver: None,
            };
            steps.push(LoopStep { at, by: by.clone(), event });
        }
        let mut tasks = self.tasks(source, faults);
        tasks.sort_by_key(|(_, entry)| entry.updated_at);
        for (id, entry) in tasks {
            let (at, entry) = (entry.updated_at, TaskEntry { notes: redact_prose(&entry.notes), ..entry });
            let event = LoopEvent::Task { id, entry, blobs: Blobs::new(), gates: Vec::new() };
            steps.push(LoopStep { at, by: by.clone(), event });
        }
        let (branch, head) = (project.repo.branch()?, self.start(project)?);
        let opening = SliceStart { branch, head, settings: flags::settings(&project.config)?, flow: None };
        Ok(OpenSlice::new(self.slice.clone(), opening, steps))
    }

    fn tasks(&self, source: &LegacyFiles, faults: &mut Vec<ImportRemark>) -> Vec<(TaskId, TaskEntry)> {
        #[derive(Deserialize)]
        struct LegacyProgress {
            tasks: Map<String, Value>,
        }
        let path = records::path(&self.slice, PROGRESS);
        if !source.project.root.join(&path).exists() {
            return Vec::new();
        }
        let mut fault = |error: Error| {
            faults.push(ImportRemark::new(
                &path,
                format!("{}; record it again with `git cadence done`", error.chain()),
            ));
        };
        let progress =
            source.text(&path).and_then(|text| files::from_json(&text).doing(|| "it is not valid"));
        let tasks = progress.map(|LegacyProgress { tasks }| tasks).map_err(&mut fault).unwrap_or_default();
        let read = |(key, entry): (String, Value)| {
            let id = key.strip_prefix(&format!("{}/", self.slice.id)).unwrap_or(&key).parse()?;
            Ok((id, serde_json::from_value(entry).doing(|| format!("the outcome of {key} is not valid"))?))
        };
        tasks.into_iter().map(read).filter_map(|task| task.map_err(&mut fault).ok()).collect()
    }

    /// Returns the commit before the plan was first committed, as a guess at where the slice began. 1.65 did
    /// not record that.
    fn start(&self, project: &Project) -> Result<Option<Oid>> {
        let (repo, path) = (&project.repo, project.in_repo(&self.slice.plan_path()));
        let Some(head) = repo.read_ref("HEAD")? else { return Ok(None) };
        let Some(first) = repo.commits_touching(None, head, &path)?.pop() else { return Ok(Some(head)) };
        let parent = repo.objects().commit(first)?.and_then(|commit| commit.parents.first().copied());
        Ok(parent.filter(|parent| repo.objects().has(*parent)).or(Some(first)))
    }
}

/// Returns this worktree's loop state as the files that 1.65 uses.
pub fn export(project: &Project, here: &Loop) -> Result<FileContents> {
    let (open, now) = (here.active.as_ref().map(|active| &active.open), Time::now());
    let approval =
        open.and_then(|open| open.steps_in_force().into_iter().rfind(|step| step.approved_plan().is_some()));
    let since = |open: &OpenSlice| open.steps.first().map_or(now, |step| step.at);
    let state = json!({
        "schemaVersion": 1,
        "revision": 0,
        "project": {"name": project.name(), "createdAt": now},
        "loopPosition": here.position(),
        "activePhase": here.phase(),
        "activeSpec": here.spec.as_ref().map(|spec| spec.slice.id),
        "activeDraft": here.active_slice().map(|slice| slice.id),
        "tier": approval.and_then(LoopStep::approved_plan).map(|plan| plan::read(plan).plan.tier),
        "draftReadAt": approval.map(|step| step.at),
        "openDrafts": Vec::from_iter(open.map(|open| json!({"id": open.slice.id, "since": since(open)}))),
        "activeTask": null,
        "decisions": [],
        "deferred": [],
        "session": {"tokenUtilization": 0, "lastHandoff": null, "subagentSpawns": 0},
        "skillAudit": {"required": [], "invoked": []},
    });
    let mut out = FileContents::from([(STATE.to_owned(), files::json(&state)?.into_bytes())]);
    for open in here.active.iter().map(|active| &active.open).filter(|open| !open.progress().0.is_empty()) {
        let progress = without_nulls(&json!({"draftId": open.slice.id, "tasks": open.progress()}))?;
        out.insert(records::path(&open.slice, PROGRESS), files::json(&progress)?.into_bytes());
    }
    Ok(out)
}
