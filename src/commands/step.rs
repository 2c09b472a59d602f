//! `step done`, `step approve` and `step reject`: take the steps of the active slice's flow.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::args::allow_gate::AllowGateArgs;
use super::args::text::stored_text;
use crate::backlog::ledger::each_text;
use crate::base::actor::Approver;
use crate::base::error::{Error, Exit, Result};
use crate::base::ids::Slice;
use crate::base::name::Name;
use crate::base::redact::redact_prose;
use crate::base::report::{Report, Text, count};
use crate::base::{files, limits};
use crate::model::flow;
use crate::model::flow::output_schema::OutputSchema;
use crate::model::flow::{FlowPosition, StepAttempt, StepKind, StepOutcome, step_attempts};
use crate::model::project::Project;
use crate::model::ruling::{DECIDED, Waiver};
use crate::model::state::{ActiveSlice, Loop, LoopEvent, LoopStep};
use crate::proof::gates::{GateSet, Need, Waivers};
use crate::proof::work::Snapshot;
use crate::workflow::anomaly::Anomaly;
use crate::workflow::assess::{ActiveWork, Assessment, Choices, Effort, Request, assess};
use crate::workflow::flow_guidance::FlowGuidance;
use crate::workflow::next_step::{NextSteps, Suggestion};
use crate::workflow::{Context, next_step, ruling_text, signing};

#[derive(clap::Args, Debug)]
pub struct StepDoneArgs {
    /// Refuse unless the slice is at this step
    step: Option<Name>,
    /// What the step asks for, as JSON
    #[arg(long, value_name = "JSON", allow_hyphen_values = true)]
    output: Option<String>,
    /// The same from a file, or with `-` from standard input
    #[arg(long, value_name = "PATH", conflicts_with = "output")]
    file: Option<PathBuf>,
    /// What the record should say about it
    #[arg(long, value_parser = stored_text, allow_hyphen_values = true)]
    notes: Option<String>,
    #[command(flatten)]
    allowed: AllowGateArgs,
}

#[derive(clap::Args, Debug)]
pub struct StepDecisionArgs {
    /// Refuse unless the slice is at this step
    step: Option<Name>,
    /// Why; it is needed to reject, and to go past a check or a review
    #[arg(long, value_parser = stored_text, allow_hyphen_values = true)]
    reason: Option<String>,
}

/// The report of a `step` command lists the steps that were taken, and says what comes next.
#[derive(Serialize, JsonSchema)]
pub struct StepReport {
    ok: bool,
    #[serde(flatten)]
    slice: Slice,
    /// The errors in the output that was given. If there are any, nothing was recorded.
    errors: Vec<String>,
    /// The steps that this command took, in order.
    taken: Vec<StepAttempt>,
    flow: Option<FlowGuidance>,
    next: Suggestion,
}

/// The step of its flow that the active slice has reached.
struct CurrentStep<'a> {
    cx: &'a Context<'a>,
    project: &'a Project,
    active: ActiveSlice,
    flow_position: FlowPosition,
    step: flow::FlowStep,
}

pub fn done(cx: &Context, args: StepDoneArgs) -> Result<StepReport> {
    let project = cx.project()?;
    let current = CurrentStep::require(cx, &project, args.step)?;
    let (slice, id) = (current.active.open.slice.clone(), current.step.id);
    args.allowed.waivers(&project.config)?;
    if current.flow_position.awaits_a_person() {
        return Err(current.position_error().hint(format!(
            "ask the user to run `git cadence step approve {id}` or `git cadence step reject {id} --reason \"...\"`"
        )));
    }
    let mut taken = Vec::new();
    if current.step.kind == StepKind::Agent {
        match parse_output(&current.step, args.read_output(cx, current.step.output.is_some())?)? {
            Ok(output) => taken.push(current.record(
                StepAttempt { output, ..StepAttempt::new(id, StepOutcome::Done, args.notes) },
                Vec::new(),
            )?),
            Err(errors) => return report(&project, slice, taken, errors),
        }
    } else if args.output.is_some() || args.file.is_some() {
        return Err(current.position_error().hint("it takes no output; run `git cadence step done` alone"));
    } else {
        taken.push(current.run_gates(args.allowed.waivers(&project.config)?, args.notes)?);
    }
    run_automatic_steps(cx, &project, &args.allowed, &mut taken)?;
    report(&project, slice, taken, Vec::new())
}

pub fn approve(cx: &Context, StepDecisionArgs { step, reason }: StepDecisionArgs) -> Result<StepReport> {
    let project = cx.project()?;
    let current = CurrentStep::awaiting_a_person(cx, &project, step)?;
    let attempt = if current.step.kind == StepKind::Approval {
        let tree = Some(Snapshot::take(&project)?.tested);
        current.record(
            StepAttempt { tree, ..StepAttempt::new(current.step.id, StepOutcome::Approved, reason) },
            Vec::new(),
        )?
    } else {
        // The gates run once more, so that the record lists the problems that the person accepted.
        let waiver = Waiver {
            flag: DECIDED.into(),
            reason: Some(require_reason(reason, "going past a step that fails")?),
        };
        let mut waivers = Waivers::default();
        for gate in &current.step.gates {
            waivers.add(*gate, None, waiver.clone());
        }
        current.run_gates(waivers, waiver.reason)?
    };
    let mut taken = vec![attempt];
    run_automatic_steps(cx, &project, &AllowGateArgs::default(), &mut taken)?;
    report(&project, current.active.open.slice, taken, Vec::new())
}

pub fn reject(cx: &Context, StepDecisionArgs { step, reason }: StepDecisionArgs) -> Result<StepReport> {
    let project = cx.project()?;
    let current = CurrentStep::awaiting_a_person(cx, &project, step)?;
    let attempt = StepAttempt::new(
        current.step.id,
        StepOutcome::Rejected,
        Some(require_reason(reason, "sending the work back")?),
    );
    let taken = vec![current.record(attempt, Vec::new())?];
    report(&project, current.active.open.slice, taken, Vec::new())
}

fn require_reason(reason: Option<String>, what: &str) -> Result<String> {
    reason.ok_or_else(|| Error::new(format!("{what} needs a reason")).hint("give it with `--reason \"...\"`"))
}

/// Runs the checks and reviews that come next, until one fails or the flow needs an agent or a person.
fn run_automatic_steps(
    cx: &Context,
    project: &Project,
    allowed: &AllowGateArgs,
    taken: &mut Vec<StepAttempt>,
) -> Result<()> {
    while let Some(last) = taken.last().filter(|last| last.outcome.advances()).map(|last| last.id) {
        let Some(current) = CurrentStep::find(cx, project)?
            .filter(|current| current.step.kind.is_run_by_gates() && !current.flow_position.is_held)
        else {
            break;
        };
        if taken.iter().any(|earlier| earlier.id == current.step.id) {
            break;
        }
        let with_resume_hint = |error: Error| {
            error.hint(format!("{last} is recorded; `git cadence step done` runs {} again", current.step.id))
        };
        taken.push(current.run_gates(allowed.waivers(&project.config)?, None).map_err(with_resume_hint)?);
    }
    Ok(())
}

impl StepDoneArgs {
    /// Reads the step's output. Standard input may be a pipe that nobody closes, so it is read by default
    /// only when the step needs an output.
    fn read_output(&self, cx: &Context, is_needed: bool) -> Result<Option<String>> {
        let piped =
            || cx.console.input().map(|input| limits::DOCUMENT.text(input, "standard input")).transpose();
        let text = match (&self.output, &self.file) {
            (Some(text), _) => Some(text.clone()),
            (_, Some(path)) if path.as_os_str() == "-" => piped()?,
            (_, Some(path)) => Some(limits::DOCUMENT.named(&cx.dir.join(path), path.display())?),
            _ if is_needed => piped()?,
            _ => None,
        };
        Ok(text.filter(|text| !text.trim().is_empty()))
    }
}

/// Parses, validates and redacts a step's output. The inner error lists everything that is wrong with it.
fn parse_output(step: &flow::FlowStep, text: Option<String>) -> Result<Result<Option<Value>, Vec<String>>> {
    let mut value = match text.as_deref().map(files::from_json::<Value>) {
        Some(Ok(value)) => value,
        Some(Err(error)) => return Ok(Err(vec![format!("the output is not valid JSON: {error}")])),
        None if step.output.is_none() => return Ok(Ok(None)),
        None => {
            return Ok(Err(vec![
                "the step asks for an output; give it with --output, --file or on standard input".into(),
            ]));
        }
    };
    let errors = step
        .output
        .as_ref()
        .map(OutputSchema::new)
        .transpose()?
        .map(|schema| schema.errors(&value))
        .unwrap_or_default();
    each_text(&mut value, &mut |text| *text = redact_prose(text));
    Ok(if errors.is_empty() { Ok(Some(value)) } else { Err(errors) })
}

impl<'a> CurrentStep<'a> {
    /// Finds the current step, or returns `None` if only the settle is left.
    fn find(cx: &'a Context<'a>, project: &'a Project) -> Result<Option<Self>> {
        let here = Loop::read(project)?;
        let ActiveSlice { open, text } = cx.building(project, &here, "step")?;
        let (Some(flow), Some(flow_position)) =
            (&open.opening.flow, next_step::flow_position(project, open)?)
        else {
            return Err(Error::new(format!("{} has no flow, and so no steps", open.slice))
                .hint("record its tasks with `git cadence done`; `draft new --flow NAME` starts a slice with a flow"));
        };
        let step = flow_position.step.and_then(|(id, _)| flow.step(id)).cloned();
        Ok(step.map(|step| Self {
            cx,
            project,
            active: ActiveSlice { open: open.clone(), text: text.clone() },
            flow_position,
            step,
        }))
    }

    /// Finds the current step, and fails if it cannot be taken now or is not the one that was `named`.
    fn require(cx: &'a Context<'a>, project: &'a Project, named: Option<Name>) -> Result<Self> {
        files::refuse_if_read_only()?;
        let finished =
            || Error::new("every step of the flow is done").hint("`git cadence status` shows what is left");
        let current = Self::find(cx, project)?.ok_or_else(finished)?;
        current.active.open.refuse_waiting()?;
        if current.active.unapproved_changes().is_some() {
            return Err(Error::new("the plan changed after it was approved")
                .hint("run `git cadence draft approve` first"));
        }
        match named.filter(|named| *named != current.step.id) {
            Some(named) => Err(current.position_error().within(&format!("the slice is not at {named}"))),
            None => Ok(current),
        }
    }

    fn awaiting_a_person(cx: &'a Context<'a>, project: &'a Project, named: Option<Name>) -> Result<Self> {
        let current = Self::require(cx, project, named)?;
        if !current.flow_position.awaits_a_person() {
            return Err(current
                .position_error()
                .within("nothing waits for a person")
                .hint("`git cadence step done` takes it"));
        }
        match cx.approver(project)? {
            Approver::Person => Ok(current),
            _ => Err(cx.not_a_person(project, "approving or rejecting a step")?),
        }
    }

    fn position_error(&self) -> Error {
        Error::new(format!("in {}", self.flow_position.required_action().unwrap_or_default().0))
    }

    fn run_gates(&self, waivers: Waivers, note: Option<String>) -> Result<StepAttempt> {
        let Self { cx, project, active, step, .. } = self;
        let work = ActiveWork::load(project, active, None)?;
        let request = Request {
            also_gather: &[Need::Tasks],
            watches_tree: true,
            choices: Choices { waivers, ..Choices::default() },
            ..Request::new(GateSet::Only(&step.gates), Effort::UntilRefused)
        };
        let change = work.change();
        let Assessment { facts, rulings: gates, notices } = assess(cx, &change, work.subject(), &request)?;
        let mut attempt = StepAttempt::new(step.id, StepOutcome::of(&gates), note);
        attempt.tree = Some(work.work.snapshot.tested);
        // A notice means that the run left files behind. The resulting tree is recorded too, so that those
        // files do not make this pass look outdated.
        for notice in &notices {
            cx.console.warn(notice);
            attempt.tree_left = Some(Snapshot::take(project)?.tested);
        }
        attempt.gates = gates;

        let by = project.actor()?;
        let attempt = self.record(
            attempt,
            facts.reviews.rounds.values().map(|round| LoopStep::reviewed(&by, round)).collect(),
        )?;
        let mut anomalies =
            Anomaly::of_reviews(&active.open.slice, &facts.reviews, facts.policy.max_attempts);
        if attempt.outcome.advances() {
            anomalies.extend(Anomaly::among(&active.open.slice, &attempt.gates));
        }
        cx.log(project, Some(&facts.policy), anomalies);
        if attempt.outcome.advances() {
            signing::sign_bypasses(cx, project, active, &attempt.gates, &request.choices.waivers)?;
        }
        Ok(attempt)
    }

    /// Stores an attempt, unless another process has advanced the slice since it was read.
    fn record(&self, attempt: StepAttempt, reviews: Vec<LoopStep>) -> Result<StepAttempt> {
        let ((mut lock, mut here), before) = (Loop::lock(self.project)?, &self.active.open);
        let mut open = here.building()?.open.clone();
        if open.operation != before.operation
            || step_attempts(&open.steps).count() != step_attempts(&before.steps).count()
        {
            return Err(Error::new(format!(
                "{} changed in the meantime, so {} was not recorded",
                before.slice, attempt.id
            ))
            .hint("`git cadence status` shows where it stands"));
        }
        open.steps.extend(reviews);
        open.push(&self.project.actor()?, LoopEvent::Flow(attempt.clone()));
        here.state.put(open);
        lock.save(
            &here.state,
            &format!("Take the step {} of {}: {}", attempt.id, before.slice, attempt.outcome),
        )?;
        Ok(attempt)
    }
}

fn report(
    project: &Project,
    slice: Slice,
    taken: Vec<StepAttempt>,
    errors: Vec<String>,
) -> Result<StepReport> {
    let here = Loop::read(project)?;
    let next_steps = NextSteps::of(project, &here)?;
    let ok = errors.is_empty() && taken.iter().all(|each| each.outcome != StepOutcome::Failed);
    Ok(StepReport {
        ok,
        slice,
        errors,
        taken,
        flow: FlowGuidance::of(project, &here, &next_steps)?,
        next: next_steps.first(),
    })
}

impl Report for StepReport {
    fn text(&self, out: &mut Text) {
        if !self.errors.is_empty() {
            out.aside(|out| {
                out.bad(format!("The step was not taken: {}.", count(self.errors.len(), "error")));
                for error in &self.errors {
                    out.line(format!("  {error}"));
                }
            });
        }
        for attempt in &self.taken {
            if attempt.outcome == StepOutcome::Failed {
                out.aside(|out| {
                    out.bad(format!("{}: failed", attempt.id));
                    ruling_text::refusals(out, &attempt.gates);
                });
            } else {
                ruling_text::caveats(out, &attempt.gates);
                out.good(attempt);
            }
        }
        if let Some(flow) = &self.flow {
            flow.step_text(out);
        }
        out.line("");
        self.next.text(out);
    }

    fn exit(&self) -> Exit {
        if self.ok { Exit::Success } else { Exit::Failure }
    }
}
