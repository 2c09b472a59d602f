//! `build task`, and its short forms `done`, `block` and `needs-context`.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::args::allow_gate::AllowGateArgs;
use crate::base::error::{Error, Exit, Result};
use crate::base::globs::Globs;
use crate::base::ids::{Slice, TaskId};
use crate::base::redact::redact;
use crate::base::report::{Report, Text, list};
use crate::base::time::Time;
use crate::model::config::GateMoment;
use crate::model::plan::{Plan, PlanValidation, Task};
use crate::model::policy::{Gate, RedundancyMode, TaskClass};
use crate::model::review::{ReviewKind, ReviewRound, TaskVerdict};
use crate::model::ruling::{ALLOW_GATE, GateStatus, GateVerdict, Problem, Ruling, Waiver, any_refuses};
use crate::model::state::{
    Execution, Isolation, Loop, LoopEvent, TaskEntry, TaskProgress, TaskReview, TaskStatus, Todo,
};
use crate::proof::gates;
use crate::proof::gates::{Policy, Waivers};
use crate::proof::project_gates::GateEnv;
use crate::proof::review::ReviewSubject;
use crate::proof::work::Work;
use crate::storage::git::Oid;
use crate::workflow::anomaly::{Anomaly, AnomalyKind};
use crate::workflow::reviews::ReviewSession;
use crate::workflow::{Context, next_step, project_gates, reviews, ruling_text};

#[derive(clap::Args, Debug, Default)]
pub struct ShortArgs {
    /// The task, such as T1
    pub id: String,
    /// What the record should say about it
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    pub notes: String,
}

#[derive(clap::Args, Debug, Default)]
pub struct Args {
    #[command(flatten)]
    task: ShortArgs,
    /// DONE, DONE_WITH_CONCERNS, NEEDS_CONTEXT or BLOCKED
    #[arg(long, default_value = "DONE")]
    status: String,
    /// Record it even if the task's review refuses
    #[arg(long)]
    allow_per_task_failure: bool,
    /// Record it even if undeclared files changed, under `boundaryEnforcement: block`
    #[arg(long)]
    allow_boundary_breach: bool,
    /// Record it even if its checklist has open items
    #[arg(long)]
    allow_open_todos: bool,
    #[command(flatten)]
    allowed: AllowGateArgs,
    /// Whether a subagent did the work; `dispatch` makes boundaries block for the whole slice
    #[arg(long)]
    execution: Option<Execution>,
    /// Whether the work had a worktree of its own
    #[arg(long)]
    isolation: Option<Isolation>,
    /// The class of model that did the work
    #[arg(long)]
    model_class: Option<TaskClass>,
}

impl ShortArgs {
    pub fn with(self, status: TaskStatus) -> Args {
        Args { task: self, status: status.to_string(), ..Args::default() }
    }
}

impl Args {
    pub fn by_a_worker(self) -> Self {
        Self { execution: Some(Execution::Dispatch), isolation: Some(Isolation::Worktree), ..self }
    }
}

/// Work that is not in the working tree yet, and gets there only if it is recorded.
pub struct Delivery<'a> {
    /// That of the slice that it was done for.
    pub operation: &'a str,
    /// The working tree with the work.
    pub tree: Oid,
    /// The project's folder in a worktree that holds that tree.
    pub dir: &'a Path,
    pub paths: &'a [String],
    pub bring: &'a dyn Fn() -> Result<()>,
}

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

pub fn run(cx: &Context, args: Args) -> Result<TaskReport> {
    record(cx, args, None)
}

pub fn record(cx: &Context, args: Args, delivery: Option<&Delivery>) -> Result<TaskReport> {
    let status =
        args.status.parse().ok().filter(|status: &TaskStatus| status.is_outcome()).ok_or_else(|| {
            Error::bad_input(format!("`{}` is not a task status", args.status))
                .hint("use DONE, DONE_WITH_CONCERNS, NEEDS_CONTEXT or BLOCKED")
        })?;
    crate::base::files::refuse_if_read_only()?;
    let (project, before) = cx.open()?;
    let active = cx.building(&project, &before, "build.task")?;
    let slice = active.open.slice.clone();
    let plan = PlanValidation::of_slice(&project, &slice, &active.text)?.valid()?.plan;
    let task = plan.find_task(&slice, &args.task.id)?;
    // Hashing the working tree, running gates and asking a reviewer are slow, so they come before the lock is taken.
    let work = status.is_done().then(|| match delivery {
        Some(delivery) => Work::proposed(&project, &active.open, delivery.tree),
        None => Work::of(&project, &active.open, None),
    });
    let work = work.transpose()?;
    let changed = work.as_ref().map(Work::blobs).unwrap_or_default();
    let mut session = ReviewSession::new(cx, &project, active.open.rounds());
    let subject = ReviewSubject { task: Some(task), ..ReviewSubject::new(&active.text, &plan) };
    let (waivers, mut examined) = (args.allowed.waivers(&project.config)?, Vec::new());
    if let Some(work) = &work {
        let policy = cx.policy(&project, &plan, &TaskProgress::default())?;
        let mut runs =
            project_gates::at(GateMoment::Task, &project.config, &policy, |patterns| work.touches(patterns))?;
        let dir = delivery.map_or(project.root.as_path(), |delivery| delivery.dir);
        project_gates::run(cx, &mut runs, &GateEnv { dir, ..GateEnv::new(&slice, work) })?;
        examined.extend(runs.iter().map(|run| {
            with_way_past(
                policy.rule_on(run, &waivers),
                &policy,
                &args,
                &format!("{} '{}:reason'", ALLOW_GATE, run.name),
            )
        }));
        if policy.has(Gate::PerTaskVerify) && !any_refuses(&examined) {
            examined.push(review(&mut session, &args, &policy, subject, work)?);
        }
    }

    let (mut held, mut here) = Loop::lock(&project)?;
    let mut open = here.building()?.open.clone();
    if open.operation != delivery.map_or(active.open.operation.as_str(), |delivery| delivery.operation) {
        return Err(Error::new(format!("{slice} was closed while {} was being recorded", task.id)));
    }
    let mut blobs = changed.clone();
    blobs.retain(|path, blob| match delivery {
        Some(delivery) => delivery.paths.contains(path),
        None => !open.recorded_by_another(task.id)(path, *blob),
    });
    let mut progress = open.progress();
    let earlier = progress.0.get(&task.id);
    let entry = TaskEntry {
        status,
        notes: redact(&args.task.notes),
        touched_files: blobs.keys().cloned().collect(),
        updated_at: Time::now(),
        execution: args.execution.or(earlier.and_then(|entry| entry.execution)),
        isolation: args.isolation.map(Into::into).or(earlier.and_then(|entry| entry.isolation.clone())),
        model_class: args.model_class.map(Into::into).or(earlier.and_then(|entry| entry.model_class.clone())),
        per_task_verify: session.reviews.rounds.get(&ReviewKind::Task).map(task_review),
    };
    progress.0.insert(task.id, entry.clone());

    let policy = cx.policy(&project, &plan, &progress)?;
    let unticked = checklist(&args, open.todos(task.id), &policy).filter(|_| status.is_done());
    let gates: Vec<_> =
        boundary(&args, &plan, &policy, &entry)?.into_iter().chain(unticked).chain(examined).collect();
    let mut anomalies = stalled(task, &entry).into_iter().collect::<Vec<_>>();
    let mut warnings = Vec::new();
    if plan.front.redundancy.unwrap_or(project.config.redundant_work_enforcement) != RedundancyMode::Off {
        let redundant = redundant(&plan, task, &progress, &entry.touched_files)?;
        warnings.extend(redundant.iter().map(|anomaly| anomaly.message.clone()));
        anomalies.extend(redundant);
    }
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

    let (ok, touched_files) = (!any_refuses(&gates), entry.touched_files.clone());
    let rounds = session.steps()?;
    if ok || !rounds.is_empty() {
        open.steps.extend(rounds);
        let mut subject = format!("Note a review of {} of {slice}", task.id);
        if ok {
            delivery.map_or(Ok(()), |delivery| (delivery.bring)())?;
            open.push(&project.actor()?, LoopEvent::Task { id: task.id, entry, blobs, gates: gates.clone() });
            subject = format!("Record {} of {slice} as {status}", task.id);
        }
        here.state.put(open);
        held.save(&here.state, &subject)?;
    }
    drop(held);
    anomalies.extend(Anomaly::among(&slice, &gates));
    anomalies.extend(Anomaly::of_reviews(&slice, &session.reviews, policy.max_attempts));
    cx.log(&project, Some(&policy), anomalies);
    let next = next_step::NextSteps::of(&project, &Loop::of(&project, here.state)?)?.first();
    Ok(TaskReport {
        ok,
        slice,
        task: task.id,
        status,
        touched_files,
        warnings,
        gates,
        reviews: session.rounds(),
        next,
    })
}

/// The short forms take no flags, so a refusal spells the long one out.
fn with_way_past(mut ruling: Ruling, policy: &Policy, args: &Args, flag: &str) -> Ruling {
    if ruling.refuses() && policy.may_bypass(ruling.gate) {
        let task = &args.task.id;
        ruling.note = Some(format!(
            "`git cadence build task {task} {flag}` records it anyway, and the record will say so"
        ));
    }
    ruling
}

/// For a gate whose flag here is not the one that it has at a settle. Nothing, if it passes.
fn rule(
    gate: Gate,
    verdict: GateVerdict,
    (flag, is_given): (&str, bool),
    policy: &Policy,
    args: &Args,
) -> Option<Ruling> {
    let mut waivers = Waivers::default();
    if is_given {
        waivers.add(gate, None, Waiver { flag: flag.into(), reason: None });
    }
    let ruling = policy.rule(gate, verdict, &waivers);
    (ruling.status != GateStatus::Passed).then(|| with_way_past(ruling, policy, args, flag))
}

fn boundary(args: &Args, plan: &Plan, policy: &Policy, entry: &TaskEntry) -> Result<Option<Ruling>> {
    let declared = gates::declared_files(plan)?;
    let undeclared: Vec<_> =
        entry.touched_files.iter().filter(|path| !declared.matches(path)).cloned().collect();
    let verdict = gates::within_boundary(plan, policy.boundary, &undeclared);
    let flag = ("--allow-boundary-breach", args.allow_boundary_breach);
    Ok(rule(Gate::BoundaryScan, verdict, flag, policy, args).filter(|_| entry.status.is_done()))
}

fn checklist(args: &Args, todos: &[Todo], policy: &Policy) -> Option<Ruling> {
    let open = todos.iter().filter(|todo| !todo.done).map(|todo| {
        Problem::new(
            format!("its checklist has an open item: {}", todo.text),
            "do it, and tick it with `git cadence todo set`",
        )
    });
    rule(
        Gate::StructuralVerifier,
        GateVerdict::unless(open),
        ("--allow-open-todos", args.allow_open_todos),
        policy,
        args,
    )
}

fn review(
    session: &mut ReviewSession,
    args: &Args,
    policy: &Policy,
    subject: ReviewSubject,
    work: &Work,
) -> Result<Ruling> {
    let diff = reviews::diff(work, &Globs::new(subject.task.iter().flat_map(|task| &task.files))?)?;
    let waivers = Waivers::of_flags([(Gate::PerTaskVerify, args.allow_per_task_failure)]);
    let ruling =
        session.hold(ReviewKind::Task, &ReviewSubject { diff: Some(&diff), ..subject }, policy, &waivers)?;
    Ok(with_way_past(ruling, policy, args, "--allow-per-task-failure"))
}

fn task_review(round: &ReviewRound) -> TaskReview {
    let said = round.answer().and_then(|answer| answer.task.clone());
    let (verdict, reason) = said.unwrap_or((TaskVerdict::Refuse, "the provider failed".into()));
    let (provider, model, bypassed) =
        (round.provider.clone(), round.model.clone(), round.bypassed.then_some(true));
    TaskReview { verdict, reason, provider, model, bypassed }
}

/// Files that only a finished task declares, and that changed again after it was recorded.
fn redundant(plan: &Plan, task: &Task, progress: &TaskProgress, touched: &[String]) -> Result<Vec<Anomaly>> {
    let own = Globs::new(&task.files)?;
    let finished =
        || plan.tasks.iter().filter(|other| other.id != task.id && progress.status(other.id).is_done());
    let found = touched.iter().filter(|file| !own.matches(file)).filter_map(|file| {
        let owner = finished().find(|other| other.files.contains(file))?.id;
        let message =
            format!("redundant work: {file} belongs to {owner}, which is done, and has changed again");
        Some(Anomaly::new(
            AnomalyKind::RedundantTaskWork,
            message,
            json!({"file": file, "taskId": owner, "status": progress.status(owner)}),
        ))
    });
    Ok(found.collect())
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
        self.warnings.iter().for_each(|warning| out.warn(warning));
        if !self.ok {
            return out.aside(|out| {
                out.bad(format!("{} was not recorded.", self.task));
                ruling_text::refusals(out, &self.gates);
            });
        }
        ruling_text::caveats(out, &self.gates);
        out.good(format!("Recorded {}: {}", self.task, self.status));
        reviews::passes(out, &self.reviews);
        match self.status.is_done() {
            true => out.line(format!("Next: git {}", self.next.command)),
            false => {
                out.line(format!("Once it can go on, finish it and run `git cadence done {}`.", self.task))
            }
        }
    }

    fn exit(&self) -> Exit {
        if self.ok { Exit::Success } else { Exit::Failure }
    }
}
