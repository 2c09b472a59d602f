//! An agent's edits, each judged by the project and the worktree that its file is in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{HookEvent, HookOutcome, HookPayload};
use crate::agents::telemetry::Subagent;
use crate::base::error::Result;
use crate::base::files;
use crate::base::globs::any_matches;
use crate::base::ids::TaskId;
use crate::base::report::{count, short_list};
use crate::model::plan::{self, Plan};
use crate::model::policy::{BoundaryMode, RedundancyMode};
use crate::model::project::{DIR, Project};
use crate::model::state::{Loop, LoopPosition, OpenSlice, TaskProgress};
use crate::proof::gates::Policy;
use crate::workflow::Context;
use crate::workflow::anomaly::{Anomaly, AnomalyKind, AnomalySeverity};

pub fn handle(
    cx: &Context,
    event: HookEvent,
    payload: &HookPayload,
    outcome: &mut HookOutcome,
) -> Result<()> {
    if event == HookEvent::PostToolEdit && payload.agent_id.is_none() {
        return Ok(());
    }
    let mut by_root: BTreeMap<PathBuf, Vec<String>> = BTreeMap::new();
    for file in payload.files.iter().map(|file| real_path(&cx.dir.join(file))) {
        let Some(root) =
            file.ancestors().skip(1).find(|each| each.join(DIR).is_dir() || each.join(".git").exists())
        else {
            continue;
        };
        let within = files::relative(&file, root).unwrap_or_default();
        // The plan must stay open to edits, or no refusal could ever be cleared.
        if !within.split('/').any(|segment| segment == DIR || segment == ".git") {
            by_root.entry(root.to_owned()).or_default().push(within);
        }
    }
    for (dir, files) in by_root {
        let Some(project) = (Context { dir, console: cx.console }).project_if_any()? else { continue };
        match (event, &payload.agent_id) {
            (HookEvent::PostToolEdit, Some(id)) => Subagent::new(&project, id).touch(&files)?,
            _ => judge(cx, &project, &files, outcome)?,
        }
    }
    Ok(())
}

/// With every link followed, although the file and its folders may not exist yet.
fn real_path(path: &Path) -> PathBuf {
    let existing =
        path.ancestors().find_map(|known| Some((known.canonicalize().ok()?, path.strip_prefix(known).ok()?)));
    existing.map_or(path.to_owned(), |(real, rest)| files::normalised(&real.join(rest)))
}

fn judge(cx: &Context, project: &Project, files: &[String], outcome: &mut HookOutcome) -> Result<()> {
    let (config, here) = (&project.config, Loop::read(project)?);
    let is_code = |file: &str| project.repo.ignores_quickly(&project.in_repo(file)).map(|ignored| !ignored);
    if here.position() != LoopPosition::Build && config.hooks.pre_tool_use_build_gate {
        let mut early = Vec::new();
        for file in files {
            early.extend(
                (!any_matches(&config.verification.exempt_paths, file)? && is_code(file)?).then_some(file),
            );
        }
        let way = if here.active.is_some() { "draft approve" } else { "next" };
        outcome.blocks.extend((!early.is_empty()).then(|| {
            format!(
                "{} cannot be edited yet: the loop is in {}, and hooks.preToolUseBuildGate keeps code for BUILD, when a plan is approved. See `git cadence {way}`.",
                short_list(&early),
                here.position()
            )
        }));
        return Ok(());
    }
    let Some(active) = &here.active else { return Ok(()) };
    // A file that is merely written into the plan is not declared until the plan is approved again.
    let reading = plan::read(active.open.approved_plan().unwrap_or(&active.text));
    if reading.errors().next().is_some() {
        return Ok(());
    }
    let (plan, slice) = (&reading.plan, &active.open.slice);
    let policy = Policy::new(config, plan, &TaskProgress::default());
    let declared: Vec<_> = plan.tasks.iter().flat_map(|task| &task.files).cloned().collect();
    let (mut undeclared, mut anomalies) = (Vec::new(), Vec::new());
    for file in files.iter().filter(|_| !declared.is_empty()) {
        undeclared.extend((!any_matches(&declared, file)? && is_code(file)?).then_some(file));
    }
    if !undeclared.is_empty() {
        let blocks = policy.boundary == BoundaryMode::Block;
        if blocks { &mut outcome.blocks } else { &mut outcome.warnings }.push(format!(
            "No task of {slice} declares {}. The plan declares {}: {}. If the edit belongs to this slice, add the file to a task's `files` in {} and run `git cadence draft approve`.",
            short_list(&undeclared),
            count(declared.len(), "path"),
            short_list(&declared),
            slice.plan_path()
        ));
        anomalies.extend(undeclared.iter().map(|file| {
            let context = json!({"slice": slice.to_string(), "file": file, "source": "hook"});
            let anomaly =
                Anomaly::new(AnomalyKind::FilesOutsideBoundary, format!("no task declares {file}"), context);
            Anomaly {
                severity: if blocks { AnomalySeverity::Severe } else { AnomalySeverity::Warn },
                ..anomaly
            }
        }));
    }
    anomalies.extend(redundant(project, plan, &active.open, files.iter(), |_| true, outcome)?);
    cx.log(project, Some(&policy), anomalies);
    Ok(())
}

/// Objects to edits of files that belong to finished tasks alone. `counts` narrows those tasks.
pub fn redundant<'a>(
    project: &Project,
    plan: &Plan,
    open: &OpenSlice,
    files: impl Iterator<Item = &'a String>,
    counts: impl Fn(TaskId) -> bool,
    outcome: &mut HookOutcome,
) -> Result<Vec<Anomaly>> {
    let mode = plan.front.redundancy.unwrap_or(project.config.redundant_work_enforcement);
    if mode == RedundancyMode::Off || open.is_mending() {
        return Ok(Vec::new());
    }
    let (progress, mut anomalies) = (open.progress(), Vec::new());
    let (done, unfinished): (Vec<_>, Vec<_>) =
        plan.tasks.iter().partition(|task| progress.status(task.id).is_done() && counts(task.id));
    let awaited: Vec<_> = unfinished.iter().flat_map(|task| &task.files).cloned().collect();
    for file in files {
        let Some(owner) = done.iter().find(|task| task.files.contains(file)).map(|task| task.id) else {
            continue;
        };
        if any_matches(&awaited, file)? {
            continue;
        }
        let message =
            format!("redundant work: {file} belongs to {owner}, which is {}", progress.status(owner));
        if mode == RedundancyMode::Block { &mut outcome.blocks } else { &mut outcome.warnings }.push(format!(
            "{message}. If it needs more work, open the task again with `git cadence needs-context {owner} --notes \"why\"`."
        ));
        let context =
            json!({"file": file, "taskId": owner, "status": progress.status(owner), "source": "hook"});
        anomalies.push(Anomaly::new(AnomalyKind::RedundantTaskWork, message, context));
    }
    Ok(anomalies)
}
