//! The `spec` commands, which agree on the objective and the criteria before there is a plan.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::args::start::StartArgs;
use crate::backlog::ledger;
use crate::backlog::ledger::EntryId;
use crate::base::error::{Error, Exit, Result};
use crate::base::ids::Slice;
use crate::base::report::{Report, Text};
use crate::base::{files, limits};
use crate::commands::args::allow_gate::AllowGateArgs;
use crate::commands::args::slice::SliceArgs;
use crate::model::plan;
use crate::model::plan::spec::{Spec, SpecOutline};
use crate::model::plan::{PlanFinding, PlanSeverity, PlanStatus, spec};
use crate::model::policy::Gate;
use crate::model::project::Project;
use crate::model::review::{ReviewKind, ReviewRound, ReviewRounds};
use crate::model::ruling::{GateVerdict, Problem, Ruling, any_refuses};
use crate::model::state::{Loop, LoopEvent, LoopStep, OpenSpec, TaskProgress};
use crate::proof::review::ReviewSubject;
use crate::team::numbers;
use crate::workflow::anomaly::Anomaly;
use crate::workflow::backlog::recommendations;
use crate::workflow::reviews::ReviewSession;
use crate::workflow::spec::digest;
use crate::workflow::{Context, reviews, ruling_text, slice};

#[derive(clap::Args, Debug)]
pub struct SpecNewArgs {
    #[command(flatten)]
    start: StartArgs,
    /// Also start a UI-SPEC, for its components and their behaviour
    #[arg(long)]
    ui: bool,
}

/// The report of `spec new` names the slice and the files that were created.
#[derive(Serialize, JsonSchema)]
pub struct SpecStarted {
    #[serde(flatten)]
    slice: Slice,
    paths: Vec<String>,
    converted: Option<EntryId>,
}

pub fn new(cx: &Context, SpecNewArgs { start, ui }: SpecNewArgs) -> Result<SpecStarted> {
    let project = cx.project()?;
    cx.mention_set_aside(&project)?;
    let recommendation = start.recommendation(cx, &project)?;
    let (mut lock, mut here) = Loop::lock(&project)?;
    let named = start.named()?;
    if let Some(slice) = &named {
        for path in slice.spec_paths().into_iter().chain([slice.plan_path()]) {
            slice::refuse_existing(&project, &path)?;
        }
    }
    here.refuse_busy()?;

    let title = start.title(recommendation.as_ref().map(|each| each.title.as_str()));
    let claim = start.request()?.claim(&project, &here.state, title)?;
    let (slice, (phase, id)) =
        (claim.slice.clone(), (claim.slice.phase.to_string(), claim.slice.id.to_string()));
    let outline = SpecOutline {
        objective: recommendation.as_ref().map(|each| each.summary.clone()),
        ..SpecOutline::default()
    };
    let texts = [
        Some(spec::scaffold(&phase, &id, title, &outline)),
        ui.then(|| spec::ui_scaffold(&phase, &id, title)),
    ];
    let written = slice
        .spec_paths()
        .into_iter()
        .zip(texts.iter().flatten())
        .map(|(path, text)| project.write(&path, text).map(|()| path));
    let paths = written
        .collect::<Result<_>>()
        .or_else(|error| numbers::release(&project, &slice, claim.drafted_at).and(Err(error)))?;
    here.state.specs.push(OpenSpec { slice: slice.clone(), drafted_at: claim.drafted_at, steps: Vec::new() });
    lock.save(&here.state, &format!("Specify {slice}"))?;
    Ok(SpecStarted { converted: recommendations::convert(cx, recommendation, &slice)?, slice, paths })
}

impl Report for SpecStarted {
    fn text(&self, out: &mut Text) {
        for path in &self.paths {
            out.good(format!("Created {path}"));
        }
        if let Some(id) = &self.converted {
            out.line(format!("{id} is now converted."));
        }
        out.next("spec approve");
    }
}

#[derive(clap::Args, Debug)]
pub struct SpecCheckArgs {
    /// A spec file [default: the open spec]
    path: Option<PathBuf>,
}

/// The report of `spec check` and `spec approve` gives the findings, and the outcome of any review.
#[derive(Serialize, JsonSchema)]
pub struct SpecReport {
    ok: bool,
    findings: Vec<SpecFinding>,
    /// The slice, once its spec is approved.
    approved: Option<Slice>,
    gates: Vec<Ruling>,
    reviews: Vec<ReviewRound>,
}

#[derive(Serialize, JsonSchema)]
struct SpecFinding {
    path: String,
    #[serde(flatten)]
    finding: PlanFinding,
}

impl SpecReport {
    /// Checks the files of a spec, each given as its path and its text.
    fn of(files: &[(String, String)]) -> Self {
        let mut findings = Vec::new();
        for (path, text) in files {
            let found = if path.ends_with("UI-SPEC.md") {
                spec::ui_findings(text)
            } else {
                Spec::read(text).findings
            };
            findings.extend(found.into_iter().map(|finding| SpecFinding { path: path.clone(), finding }));
        }
        Self {
            ok: findings.iter().all(|each| each.finding.severity != PlanSeverity::Error),
            findings,
            approved: None,
            gates: Vec::new(),
            reviews: Vec::new(),
        }
    }
}

/// Returns the slice that was named, or else the one with the current spec, and reads its spec files.
fn choose_spec(project: &Project, here: &Loop, args: &SliceArgs) -> Result<(Slice, Vec<(String, String)>)> {
    let current = || here.spec.as_ref().or(here.specified.as_ref()).map(|spec| spec.slice.clone());
    let slice = args.named(project, here)?.or_else(current);
    let slice = slice.ok_or_else(|| {
        Error::new("no spec is open")
            .hint("start one with `git cadence spec new`, or name one by its phase and number")
    })?;
    let files = crate::workflow::spec::files(project, &slice)?;
    Ok((slice, files))
}

pub fn check(cx: &Context, args: SpecCheckArgs) -> Result<SpecReport> {
    let Some(path) = args.path else {
        let (project, here) = cx.open()?;
        return Ok(SpecReport::of(&choose_spec(&project, &here, &SliceArgs::default())?.1));
    };
    let text = limits::DOCUMENT.named(&cx.dir.join(&path), path.display())?;
    Ok(SpecReport::of(&[(path.display().to_string(), text)]))
}

#[derive(clap::Args, Debug)]
pub struct SpecApproveArgs {
    #[command(flatten)]
    slice: SliceArgs,
    /// Go on if the spec's review fails
    #[arg(long, hide = true)]
    allow_spec_review_failure: bool,
    /// Go on if the UI-SPEC's review fails
    #[arg(long, hide = true)]
    allow_ui_spec_review_failure: bool,
    #[command(flatten)]
    allowed: AllowGateArgs,
}

pub fn approve(cx: &Context, args: SpecApproveArgs) -> Result<SpecReport> {
    files::refuse_if_read_only()?;
    let (project, here) = cx.open()?;
    let (slice, texts) = choose_spec(&project, &here, &args.slice)?;
    let approver = cx.entitled(&project, "approving a spec")?;
    let checked = SpecReport::of(&texts);
    if !checked.ok {
        return Ok(checked);
    }
    let waivers = args.allowed.waivers(&project.config)?.with_flags([
        (Gate::SpecReview, args.allow_spec_review_failure),
        (Gate::UiSpecReview, args.allow_ui_spec_review_failure),
    ]);
    let outline = plan::read(&texts[0].1).plan;
    let policy = cx.policy(&project, &outline, &TaskProgress::default())?;
    let (mut session, mut gates) =
        (ReviewSession::new(cx, &project, ReviewRounds::among(here.state.steps_of(&slice))), Vec::new());
    for (kind, (_, text)) in [ReviewKind::Spec, ReviewKind::UiSpec].into_iter().zip(&texts) {
        gates.push(session.hold(kind, &ReviewSubject::new(text, &outline), &policy, &waivers)?);
    }

    if texts.len() == 1
        && session.reviews.earlier.last_answer(ReviewKind::UiSpec).is_some_and(|answer| !answer.pass)
    {
        let problem = Problem::new("the UI-SPEC was refused, and is gone", "restore it, and fix it");
        gates.push(policy.rule(Gate::UiSpecReview, GateVerdict::unless([problem]), &waivers));
    }

    let (ok, mut steps) = (!any_refuses(&gates), session.steps()?);
    let (mut lock, mut here) = Loop::lock(&project)?;
    if choose_spec(&project, &here, &args.slice)?.1 != texts {
        return Err(
            Error::new(format!("the spec of {slice} changed while it was reviewed")).hint("approve it again")
        );
    }
    let mut anomalies = Anomaly::of_reviews(&slice, &session.reviews, policy.max_attempts);
    if ok {
        steps.push(LoopStep::now(
            &project.actor()?,
            LoopEvent::SpecApproved { gates: gates.clone(), approver, digest: digest(&texts) },
        ));
        anomalies.extend(Anomaly::among(&slice, &gates));
    }
    here.state.add_steps(&slice, steps);
    lock.save(&here.state, &format!("Note a review of the spec of {slice}"))?;
    if ok {
        set_status(&project, &texts, PlanStatus::Approved)?;
    }
    drop(lock);
    cx.log(&project, Some(&policy), anomalies);
    Ok(SpecReport { ok, approved: ok.then_some(slice), gates, reviews: session.rounds(), ..checked })
}

/// Sets the status in each file. The SPEC is written last, because its status is what advances the loop.
fn set_status(project: &Project, files: &[(String, String)], status: PlanStatus) -> Result<()> {
    for (path, text) in files.iter().rev() {
        project.write(path, &plan::edit::stamp(text, status, None)?)?;
    }
    Ok(())
}

impl Report for SpecReport {
    fn text(&self, out: &mut Text) {
        for SpecFinding { path, finding: PlanFinding { severity, line, message, .. } } in &self.findings {
            out.aside(|out| out.line(format!("{severity}: {path}:{line}: {message}")));
        }
        match &self.approved {
            Some(slice) => {
                ruling_text::caveats(out, &self.gates);
                out.good(format!("Approved the spec of {slice}."));
                reviews::passes(out, &self.reviews);
                out.next(format!("draft new {}", slice.args()));
            }
            None if self.ok => out.good("spec: OK"),
            None if self.gates.is_empty() => {}
            None => out.aside(|out| {
                out.bad("The spec was not approved.");
                ruling_text::refusals(out, &self.gates);
            }),
        }
    }

    fn exit(&self) -> Exit {
        if self.ok {
            Exit::Success
        } else if self.gates.is_empty() {
            Exit::BadInput
        } else {
            Exit::Failure
        }
    }
}

/// The report of `spec abandon` names the slice.
#[derive(Serialize)]
pub struct SpecAbandoned {
    #[serde(flatten)]
    slice: Slice,
}

pub fn abandon(cx: &Context, args: SliceArgs) -> Result<SpecAbandoned> {
    let project = cx.project()?;
    let (mut lock, mut here) = Loop::lock(&project)?;
    let (slice, files) = choose_spec(&project, &here, &args)?;
    if project.root.join(slice.plan_path()).exists() {
        return Err(Error::new(format!("{slice} has a plan already"))
            .hint("close that with `git cadence draft abandon`"));
    }
    let drafted_at =
        here.state.specs.extract_if(.., |spec| spec.slice == slice).last().and_then(|spec| spec.drafted_at);
    numbers::release(&project, &slice, drafted_at)?;
    ledger::revise(&project, |revision| {
        revision.subject = format!("Abandon the spec of {slice}");
        revision.abandon(&slice)
    })?;
    set_status(&project, &files, PlanStatus::Abandoned)?;
    lock.save(&here.state, &format!("Abandon the spec of {slice}"))?;
    Ok(SpecAbandoned { slice })
}

impl Report for SpecAbandoned {
    fn text(&self, out: &mut Text) {
        out.good(format!("Abandoned the spec of {}. Its file stays, for you to keep or delete.", self.slice));
    }
}
