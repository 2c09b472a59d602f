//! Records the outcome of a task, if the gates of that moment let it through.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::anomaly::{Anomaly, AnomalyKind};
use super::assess::{Assessment, Change, Choices, Effort, Request, Subject, assess};
use super::{Context, next_step, reviews, ruling_text, signing};
use crate::base::error::{Error, Exit, Result};
use crate::base::globs::Globs;
use crate::base::ids::{Slice, TaskId};
use crate::base::redact::redact_prose;
use crate::base::report::{Report, Text, list};
use crate::base::time::Time;
use crate::model::plan::{Plan, PlanValidation, Task};
use crate::model::policy::{Gate, RedundancyMode, TaskClass};
use crate::model::project::Project;
use crate::model::review::{ReviewKind, ReviewRound, Reviews, TaskVerdict};
use crate::model::ruling::{ALLOW, GateStatus, GateVerdict, Problem, Ruling, any_refuses};
use crate::model::state::{
    ActiveSlice, Execution, Isolation, Loop, LoopEvent, LoopStep, OpenSlice, TaskEntry, TaskReview,
    TaskStatus,
};
use crate::proof::gates::{self, GateSet, Moment, Policy, Waivers};
use crate::proof::work::Work;
use crate::storage::git::Oid;

/// An outcome that is to be recorded for a task.
pub struct TaskUpdate {
    /// The task's id, as it was typed.
    pub task: String,
    pub status: TaskStatus,
    pub notes: String,
    pub execution: Option<Execution>,
    pub isolation: Option<Isolation>,
    pub model_class: Option<TaskClass>,
    pub waivers: Waivers,
}

impl TaskUpdate {
    pub fn new(task: String, status: TaskStatus, notes: String) -> Self {
        Self {
            task,
            status,
            notes,
            execution: None,
            isolation: None,
            model_class: None,
            waivers: Waivers::default(),
        }
    }

    /// Says that a job's worker did the task, in a worktree of its own.
    pub fn by_a_worker(self) -> Self {
        Self { execution: Some(Execution::Dispatch), isolation: Some(Isolation::Worktree), ..self }
    }

    fn request(&self, moment: Moment) -> Request<'_> {
        let choices = Choices { waivers: self.waivers.clone(), ..Choices::default() };
        Request { choices, ..Request::new(GateSet::At(moment), Effort::UntilRefused) }
    }
}

/// Work that is not in the working tree yet, and gets there only if it is recorded.
pub struct Delivery<'a> {
    /// The operation id of the slice that the work was done for.
    pub operation: &'a str,
    /// The working tree with the work.
    pub tree: Oid,
    /// The project's folder in a worktree that holds that tree.
    pub dir: &'a Path,
    pub paths: &'a [String],
    /// Puts the work into the working tree.
    pub bring: &'a dyn Fn() -> Result<()>,
}

/// Whether a task's outcome was recorded, and what its gates found.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskReport {
    ok: bool,
    #[serde(flatten)]
    slice: Slice,
    task: TaskId,
    status: TaskStatus,
    touched_files: Vec<String>,
    warnings: Vec<String>,
    pub gates: Vec<Ruling>,
    reviews: Vec<ReviewRound>,
    next: next_step::Suggestion,
}

pub fn record(
    cx: &Context,
    project: &Project,
    update: &TaskUpdate,
    delivery: Option<&Delivery>,
) -> Result<TaskReport> {
    let (before, status) = (Loop::read(project)?, update.status);
    let active = cx.building(project, &before, "build.task")?;
    let slice = active.open.slice.clone();
    let plan = PlanValidation::of_slice(project, &slice, &active.text)?.valid()?.plan;
    let task = plan.find_task(&slice, &update.task)?;

    // Hashing the working tree, running gates and asking a reviewer are slow, so they come before the lock is taken.
    let work = match delivery {
        _ if !status.is_done() => None,
        Some(delivery) => Some(Work::proposed(project, &active.open, delivery.tree)?),
        None => Some(Work::of(project, &active.open, None)?),
    };
    let changed = work.as_ref().map(Work::blobs).unwrap_or_default();
    let (mut slow_rulings, mut reviews) = (Vec::new(), Reviews::default());
    if let Some(work) = &work {
        let change =
            Change::of_work(work).checked_out_in(delivery.map_or(&project.root, |delivery| delivery.dir));
        let request = Request { task: Some(task), ..update.request(Moment::Task) };
        let Assessment { facts, rulings, .. } = assess(cx, &change, Subject::Open(active, &plan), &request)?;
        (slow_rulings, reviews) = (rulings, facts.reviews);
        slow_rulings.retain(|ruling| !ruling.waiting);
        // They are listed in the order in which they ran: the project's own gates, and then the review.
        slow_rulings.sort_by_key(|ruling| ruling.gate.built_in().is_some());
    }

    let (mut held, mut here) = Loop::lock(project)?;
    let mut open = here.building()?.open.clone();
    if open.operation != delivery.map_or(active.open.operation.as_str(), |delivery| delivery.operation) {
        return Err(Error::new(format!("{slice} was closed while {} was being recorded", task.id)));
    }
    let mut blobs = changed.clone();
    blobs.retain(|path, blob| match delivery {
        Some(delivery) => delivery.paths.contains(path),
        None => !open.recorded_by_another(task.id)(path, *blob),
    });
    let earlier = open.progress().0.remove(&task.id);
    let earlier = earlier.as_ref();
    let entry = TaskEntry {
        status,
        notes: redact_prose(&update.notes),
        touched_files: blobs.keys().cloned().collect(),
        updated_at: Time::now(),
        execution: update.execution.or(earlier.and_then(|entry| entry.execution)),
        isolation: update.isolation.map(Into::into).or(earlier.and_then(|entry| entry.isolation.clone())),
        model_class: update
            .model_class
            .map(Into::into)
            .or(earlier.and_then(|entry| entry.model_class.clone())),
        per_task_verify: reviews.rounds.get(&ReviewKind::Task).map(task_review),
    };
    let by = project.actor()?;
    let event = |gates| LoopEvent::Task { id: task.id, entry: entry.clone(), blobs: blobs.clone(), gates };

    // The task's own files are judged as if it were recorded, since `--execution dispatch` counts for it too.
    let mut recorded = ActiveSlice { open: open.clone(), text: active.text.clone() };
    recorded.open.push(&by, event(Vec::new()));
    let touched = Change::of_paths(project, &entry.touched_files);
    let on_files = assess(cx, &touched, Subject::Open(&recorded, &plan), &update.request(Moment::Edit))?;
    let (policy, mut gates) = (on_files.facts.policy, on_files.rulings);
    gates.push(checklist(&open, task, &policy, &update.waivers));
    gates.retain(|ruling| status.is_done() && ruling.status != GateStatus::Passed);
    gates.extend(slow_rulings);
    for ruling in &mut gates {
        spell_out_bypass(ruling, &policy, &update.task);
    }

    let redundant = redundant(project, &plan, &open, task, &entry.touched_files)?;
    let mut warnings: Vec<_> = redundant.iter().map(|anomaly| anomaly.message.clone()).collect();
    let own = Globs::new(&task.files)?;
    if status.is_done() && !task.files.is_empty() && !changed.keys().any(|path| own.matches(path)) {
        warnings.push(format!(
            "none of the files that {} declares has changed: {}",
            task.id,
            list(&task.files)
        ));
    }
    if active.unapproved_changes().is_some() {
        warnings.push(
            "the plan changed after it was approved; settle will ask for `git cadence draft approve`".into(),
        );
    }

    let ok = !any_refuses(&gates);
    if ok || !reviews.rounds.is_empty() {
        open.steps.extend(reviews.rounds.values().map(|round| LoopStep::reviewed(&by, round)));
        let mut subject = format!("Note a review of {} of {slice}", task.id);
        if ok {
            delivery.map_or(Ok(()), |delivery| (delivery.bring)())?;
            open.push(&by, event(gates.clone()));
            subject = format!("Record {} of {slice} as {status}", task.id);
        }
        here.state.put(open);
        held.save(&here.state, &subject)?;
    }
    drop(held);

    let mut anomalies: Vec<_> = stalled(task, &entry).into_iter().chain(redundant).collect();
    anomalies.extend(Anomaly::among(&slice, &gates));
    anomalies.extend(Anomaly::of_reviews(&slice, &reviews, policy.max_attempts));
    cx.log(project, Some(&policy), anomalies);
    if ok {
        signing::sign_bypasses(cx, project, active, &gates, &update.waivers)?;
    }
    let next = next_step::NextSteps::of(project, &Loop::of(project, here.state)?)?.first();
    let reviews = reviews.rounds.into_values().collect();
    Ok(TaskReport {
        ok,
        slice,
        task: task.id,
        status,
        touched_files: entry.touched_files,
        warnings,
        gates,
        reviews,
        next,
    })
}

/// Gives a refusal the whole command that goes past it, since the advice for a settle does not fit a task.
fn spell_out_bypass(ruling: &mut Ruling, policy: &Policy, task: &str) {
    if !ruling.refuses() || !policy.may_bypass(ruling.gate) {
        return;
    }
    let gate = ruling.gate;
    let value = if gates::needs_a_reason(gate) { format!("'{gate}:reason'") } else { gate.to_string() };
    ruling.note = Some(format!(
        "`git cadence done {task} {ALLOW} {value}` records it anyway, and the record will say so"
    ));
}

fn checklist(open: &OpenSlice, task: &Task, policy: &Policy, waivers: &Waivers) -> Ruling {
    let unticked = open.todos(task.id).iter().filter(|todo| !todo.done).map(|todo| {
        Problem::new(
            format!("its checklist has an open item: {}", todo.text),
            "do it, and tick it with `git cadence todo set`",
        )
    });
    policy.rule(Gate::StructuralVerifier, GateVerdict::unless(unticked), waivers)
}

/// Returns an anomaly for each file that only other, finished tasks declare, and that has changed again.
fn redundant(
    project: &Project,
    plan: &Plan,
    open: &OpenSlice,
    task: &Task,
    touched: &[String],
) -> Result<Vec<Anomaly>> {
    if plan.front.redundancy.unwrap_or(project.config.redundant_work_enforcement) == RedundancyMode::Off {
        return Ok(Vec::new());
    }
    let progress = open.progress();
    let found =
        gates::redundant_files(plan, touched, &|other| other != task.id && progress.status(other).is_done())?;
    let anomalies = found.into_iter().map(|(file, owner)| {
        let message =
            format!("redundant work: {file} belongs to {owner}, which is done, and has changed again");
        let context = json!({"file": file, "taskId": owner, "status": progress.status(owner)});
        Anomaly::new(AnomalyKind::RedundantTaskWork, message, context)
    });
    Ok(anomalies.collect())
}

fn task_review(round: &ReviewRound) -> TaskReview {
    let said = round.answer().and_then(|answer| answer.task.clone());
    let (verdict, reason) = said.unwrap_or((TaskVerdict::Refuse, "the provider failed".into()));
    let (provider, model, bypassed) =
        (round.provider.clone(), round.model.clone(), round.bypassed.then_some(true));
    TaskReview { verdict, reason, provider, model, bypassed }
}

fn stalled(task: &Task, entry: &TaskEntry) -> Option<Anomaly> {
    let kind = match entry.status {
        TaskStatus::Blocked => AnomalyKind::AcBlocked,
        TaskStatus::NeedsContext => AnomalyKind::AcNeedsContext,
        _ => return None,
    };
    let context = json!({"taskId": task.id, "taskName": task.name, "acs": task.done});
    Some(Anomaly::new(kind, format!("{} is {} {}", task.id, entry.status, entry.notes).trim_end(), context))
}

impl Report for TaskReport {
    fn text(&self, out: &mut Text) {
        for warning in &self.warnings {
            out.warn(warning);
        }
        if !self.ok {
            return out.aside(|out| {
                out.bad(format!("{} was not recorded.", self.task));
                ruling_text::refusals(out, &self.gates);
            });
        }
        ruling_text::caveats(out, &self.gates);
        out.good(format!("Recorded {}: {}", self.task, self.status));
        reviews::passes(out, &self.reviews);
        if self.status.is_done() {
            out.line(format!("Next: git {}", self.next.command));
        } else {
            out.line(format!("Once it can go on, finish it and run `git cadence done {}`.", self.task));
        }
    }

    fn exit(&self) -> Exit {
        if self.ok { Exit::Success } else { Exit::Failure }
    }
}
