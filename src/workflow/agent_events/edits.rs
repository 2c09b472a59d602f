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
use crate::model::config;
use crate::model::plan::{self, Plan};
use crate::model::policy::RedundancyMode;
use crate::model::project::{DIR, Project};
use crate::model::ruling::any_refuses;
use crate::model::state::{ActiveSlice, Loop, LoopPosition, OpenSlice};
use crate::proof::gates::{self, GateSet, Moment, Policy};
use crate::workflow::anomaly::{Anomaly, AnomalyKind, AnomalySeverity};
use crate::workflow::assess::{Assessment, Change, Effort, Request, Subject, assess};
use crate::workflow::{Context, outbox};

pub fn handle(
    cx: &Context,
    event: HookEvent,
    payload: &HookPayload,
    outcome: &mut HookOutcome,
) -> Result<()> {
    if event == HookEvent::PostToolEdit && payload.agent_id.is_none() && !payload.repeats_warnings {
        return Ok(());
    }
    let mut by_root: BTreeMap<PathBuf, Vec<String>> = BTreeMap::new();
    for file in payload.files.iter().map(|file| real_path(&cx.dir.join(file))) {
        let Some(root) = project_root(&file) else { continue };
        let within = files::relative(&file, root).unwrap_or_default();
        // The plan must stay open to edits, or no refusal could ever be cleared.
        if !within.starts_with(&format!("{DIR}/")) && !within.split('/').any(|segment| segment == ".git") {
            by_root.entry(root.to_owned()).or_default().push(within);
        }
    }
    for (dir, files) in by_root {
        let at = Context { dir, console: cx.console };
        outbox::take_in(&at);
        let Some(project) = at.project_if_any()? else { continue };
        let project = governing(cx, project)?;
        match (event, &payload.agent_id) {
            (HookEvent::PostToolEdit, Some(id)) => Subagent::new(&project, id).record_edits(&files)?,
            (HookEvent::PostToolEdit, None) => {
                // The anomalies were logged before the edit, and it is too late for a block.
                judge(cx, &project, &files, outcome)?;
                outcome.warnings.append(&mut outcome.blocks);
            }
            _ => {
                if let Some((policy, anomalies)) = judge(cx, &project, &files, outcome)? {
                    cx.log(&project, Some(&policy), anomalies);
                }
            }
        }
    }
    Ok(())
}

/// Returns the project whose plan an edit is held to: the outer one's, unless an inner worktree has a slice of its own.
fn governing(cx: &Context, project: Project) -> Result<Project> {
    Ok(match cx.outer_project(&project)? {
        Some((outer, _)) if Loop::read(&project)?.active.is_none() => outer,
        _ => project,
    })
}

/// Returns the folder of the project that a file belongs to, or else the top of its repository. A `.cadence`
/// folder with no config, such as a test's fixture, does not take files out of the project around it.
fn project_root(file: &Path) -> Option<&Path> {
    let mut unconfigured = None;
    for folder in file.ancestors().skip(1) {
        if folder.join(config::PATH).is_file() {
            return Some(folder);
        }
        if folder.join(DIR).is_dir() {
            unconfigured = Some(folder);
        }
        if folder.join(".git").exists() {
            return unconfigured.or(Some(folder));
        }
    }
    unconfigured
}

/// Returns the path with every link followed, although the file and its folders may not exist yet.
fn real_path(path: &Path) -> PathBuf {
    let existing =
        path.ancestors().find_map(|known| Some((known.canonicalize().ok()?, path.strip_prefix(known).ok()?)));
    existing.map_or(path.to_owned(), |(real, rest)| files::normalised(&real.join(rest)))
}

/// The anomalies that an edit causes, with the policy that says who is told of them.
type EditAnomalies = Option<(Policy, Vec<Anomaly>)>;

fn judge(
    cx: &Context,
    project: &Project,
    edited: &[String],
    outcome: &mut HookOutcome,
) -> Result<EditAnomalies> {
    let here = Loop::read(project)?;
    let is_too_early = here.position() != LoopPosition::Build && project.config.hooks.pre_tool_use_build_gate;
    if !is_too_early && here.active.is_none() {
        return Ok(None);
    }
    // An ignored file is no part of the work, so no gate will see it later either.
    let mut files = Vec::new();
    for file in edited {
        if !project.repo.ignores_quickly(&project.in_repo(file))? {
            files.push(file.clone());
        }
    }
    match &here.active {
        Some(active) if !is_too_early => hold_to_the_plan(cx, project, active, &files, outcome),
        _ => block_before_build(project, &here, &files, outcome).map(|()| None),
    }
}

fn block_before_build(
    project: &Project,
    here: &Loop,
    files: &[String],
    outcome: &mut HookOutcome,
) -> Result<()> {
    let mut early = Vec::new();
    for file in files {
        if !any_matches(&project.config.verification.exempt_paths, file)? {
            early.push(file);
        }
    }
    if !early.is_empty() {
        let command = if here.active.is_some() { "draft approve" } else { "status" };
        outcome.blocks.push(format!(
            "{} cannot be edited yet: the loop is in {}, and hooks.preToolUseBuildGate keeps code for BUILD, when a plan is approved. See `git cadence {command}`.",
            short_list(&early),
            here.position()
        ));
    }
    Ok(())
}

fn hold_to_the_plan(
    cx: &Context,
    project: &Project,
    active: &ActiveSlice,
    files: &[String],
    outcome: &mut HookOutcome,
) -> Result<EditAnomalies> {
    // A file that is merely written into the plan is not declared until the plan is approved again.
    let parsed = plan::read(active.open.approved_plan().unwrap_or(&active.text));
    if parsed.errors().next().is_some() {
        return Ok(None);
    }
    let (plan, slice, change) = (&parsed.plan, &active.open.slice, Change::of_paths(project, files));
    let request = Request::new(GateSet::At(Moment::Edit), Effort::ReadOnly);
    let Assessment { facts, rulings, .. } = assess(cx, &change, Subject::Open(active, plan), &request)?;

    let (undeclared, mut anomalies) = (facts.undeclared.get()?, Vec::new());
    let declared: Vec<_> = plan.tasks.iter().flat_map(|task| &task.files).collect();
    // A plan that declares nothing yet has no boundary to cross.
    let blocks = any_refuses(&rulings);
    if !undeclared.is_empty() && !declared.is_empty() && (blocks || plan.front.source_spec.is_none()) {
        outcome.object(blocks, format!(
            "No task of {slice} declares {}. The plan declares {}: {}. If the edit belongs to this slice, add the file to a task's `files` in {} and run `git cadence draft approve`.",
            short_list(undeclared),
            count(declared.len(), "path"),
            short_list(&declared),
            slice.plan_path()
        ));
        let severity = if blocks { AnomalySeverity::Severe } else { AnomalySeverity::Warn };
        for file in undeclared {
            let context = json!({"slice": slice.to_string(), "file": file, "source": "hook"});
            let anomaly =
                Anomaly::new(AnomalyKind::FilesOutsideBoundary, format!("no task declares {file}"), context);
            anomalies.push(Anomaly { severity, ..anomaly });
        }
    }
    anomalies.extend(redundant(project, plan, &active.open, files, &|_| true, outcome)?);
    Ok(Some((facts.policy.clone(), anomalies)))
}

/// Objects to edits of files that belong to finished tasks alone. `counts` narrows those tasks.
pub fn redundant(
    project: &Project,
    plan: &Plan,
    open: &OpenSlice,
    files: &[String],
    counts: &dyn Fn(TaskId) -> bool,
    outcome: &mut HookOutcome,
) -> Result<Vec<Anomaly>> {
    let mode = plan.front.redundancy.unwrap_or(project.config.redundant_work_enforcement);
    if mode == RedundancyMode::Off || open.was_sent_back() {
        return Ok(Vec::new());
    }
    let (progress, mut anomalies) = (open.progress(), Vec::new());
    for (file, owner) in
        gates::redundant_files(plan, files, &|task| progress.status(task).is_done() && counts(task))?
    {
        let status = progress.status(owner);
        let message = format!("redundant work: {file} belongs to {owner}, which is {status}");
        outcome.object(mode == RedundancyMode::Block, format!(
            "{message}. If it needs more work, open the task again with `git cadence needs-context {owner} --notes \"why\"`."
        ));
        let context = json!({"file": file, "taskId": owner, "status": status, "source": "hook"});
        anomalies.push(Anomaly::new(AnomalyKind::RedundantTaskWork, message, context));
    }
    Ok(anomalies)
}
