//! `draft approve`: runs the gates on a plan and, if they pass, moves its slice to BUILD.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::base::actor::Approver;
use crate::base::console::Prompting;
use crate::base::error::{Error, Exit, Result};
use crate::base::globs;
use crate::base::ids::{AcId, Slice};
use crate::base::report::{Report, Text, list, short_list};
use crate::commands::args::allow_gate::AllowGateArgs;
use crate::commands::args::slice::SliceArgs;
use crate::commands::args::text::stored_text;
use crate::model::config::GateMoment;
use crate::model::flow::Flow;
use crate::model::plan::{Frontmatter, Plan, PlanSeverity, PlanStatus, PlanValidation, ProofKind};
use crate::model::policy::Gate;
use crate::model::project::{DIR, Project};
use crate::model::record::{changed_criteria, is_settled_by_import, plan_diff};
use crate::model::review::{ReviewKind, ReviewRound};
use crate::model::ruling::{GateStatus, GateVerdict, Problem, Ruling, any_refuses};
use crate::model::state::{Loop, LoopEvent, LoopStep, OpenSlice};
use crate::model::{flow, plan, retirement};
use crate::proof::checks::CheckState;
use crate::proof::gates::{Policy, Waivers};
use crate::proof::project_gates::GateEnv;
use crate::proof::review::ReviewSubject;
use crate::proof::run::RunEnv;
use crate::proof::work::Work;
use crate::proof::{checks, gates};
use crate::workflow::anomaly::{Anomaly, AnomalyKind};
use crate::workflow::promises::Reminders;
use crate::workflow::reviews::ReviewSession;
use crate::workflow::{Context, project_gates, reviews, ruling_text, signing, source_spec};

#[derive(clap::Args, Debug, Default)]
pub struct Args {
    #[command(flatten)]
    pub slice: SliceArgs,
    /// Why a criterion was dropped or changed since the last approval
    #[arg(long, value_parser = stored_text, allow_hyphen_values = true)]
    reason: Option<String>,
    /// Approve a complex slice under the auto profile
    #[arg(long, hide = true)]
    allow_auto_complex: bool,
    /// Do not ask for confirmation
    #[arg(long)]
    no_approve: bool,
    /// Go on if the plan review fails
    #[arg(long, hide = true)]
    allow_plan_review_failure: bool,
    #[command(flatten)]
    allowed: AllowGateArgs,
    /// Only sign a plan that is approved or settled already, with its bypasses
    #[arg(long, conflicts_with_all = ["reason", "allow_auto_complex", "no_approve", "allow_plan_review_failure", "allow", "allow_gate"])]
    pub sign: bool,
}

/// The report of `draft approve` gives the rulings on a plan, and what its tests must contain.
#[derive(Serialize, JsonSchema)]
pub struct ApproveReport {
    ok: bool,
    #[serde(flatten)]
    slice: Slice,
    /// The tokens to write in tests, one for each criterion that has no `check`.
    tokens: Vec<String>,
    checks: Vec<InitialCheckRun>,
    /// How the plan differs from the one approved before.
    diff: Option<String>,
    warnings: Vec<String>,
    gates: Vec<Ruling>,
    reviews: Vec<ReviewRound>,
    approver: Option<Approver>,
    /// What the work must keep in mind about the files that the tasks declare.
    reminders: Reminders,
    /// How a test can cite the spec that the plan was made from.
    #[serde(skip)]
    how_to_cite: Option<String>,
}

/// The result of running a criterion's `check` command at approval.
#[derive(Serialize, JsonSchema)]
struct InitialCheckRun {
    id: AcId,
    command: String,
    state: CheckState,
    #[serde(skip)]
    must_fail_first: bool,
    #[serde(skip)]
    runs_tests: bool,
}

impl InitialCheckRun {
    /// Under `proof: preserves` a check need never fail, so only a test in it can make it say anything.
    fn problem(&self, slice: &Slice) -> Option<Problem> {
        if self.must_fail_first || self.runs_tests || self.state != CheckState::AlreadyPassing {
            return None;
        }
        let message = format!(
            "its check `{}` passes already and runs no test, so under `proof: preserves` it proves nothing",
            self.command
        );
        let remedy = "link a test of the behaviour that must stay, or take `proof: preserves` out and use a check that fails until the work is done";
        Some(Problem::of(self.id, message, remedy).at(&slice.plan_path(), None))
    }
}

pub fn run(cx: &Context, args: Args) -> Result<ApproveReport> {
    let (project, here) = cx.open()?;
    let slice = choose_slice(&project, &here, &args.slice)?;
    let as_written = project.plan_text(&slice)?;
    super::refuse_closed(&project, &here.state, &slice, &as_written)?;
    let approver = cx.entitled(&project, "approving a plan")?;
    let copied = source_spec::copy_again(&project, &as_written)?;
    let mut checked =
        PlanValidation::of_slice(&project, &slice, copied.as_ref().unwrap_or(&as_written))?.valid()?;
    retirement::resolve_ended(&project, &slice, &checked.plan)?;
    let text = plan::without_blanks(copied.as_ref().unwrap_or(&as_written), false);
    if text != as_written {
        project.write(&slice.plan_path(), &text)?;
        checked = PlanValidation::of_slice(&project, &slice, &text)?;
    }
    let (plan, content) = (&checked.plan, plan::content(&text));

    let open = here.state.find(&slice);
    let flow = flow_of(&project, open, plan)?;
    let before = open
        .and_then(|open| open.steps.iter().rev().find_map(LoopStep::approved_plan))
        .filter(|before| !plan::says_the_same(before, &content));
    let diff = before.map(|before| plan_diff(before, &content));
    cx.console.tell(|out| out.aside(|out| preview(out, plan, diff.as_deref())));
    let moved = before.map(|before| changed_criteria(before, &content)).unwrap_or_default();
    if !moved.is_empty() && args.reason.is_none() {
        return Err(Error::new(format!("since the last approval, {}", list(&moved)))
            .hint("say why with `--reason \"...\"`; the record keeps it with the diff"));
    }

    let policy = cx.policy(&project, plan, &open.map(OpenSlice::progress).unwrap_or_default())?;
    let mut session = ReviewSession::new(cx, &project, open.map(OpenSlice::rounds).unwrap_or_default());
    let mut gates =
        run_gates(&mut session, &args, (&slice, open), &policy, &ReviewSubject::new(&text, plan))?;
    let (mut check_runs, mut anomalies) =
        (Vec::new(), Anomaly::of_reviews(&slice, &session.reviews, policy.max_attempts));
    if !any_refuses(&gates) {
        check_runs = try_checks(cx, &project, plan)?;
        // A plan that declares only files of its own folder, as the one of `init --demo` does, claims nothing about any.
        let mut declared = plan.tasks.iter().flat_map(|task| &task.files).peekable();
        let declares_code = declared.peek().is_none() || declared.any(|file| !file.starts_with(DIR));
        let problems = check_runs.iter().filter_map(|run| run.problem(&slice));
        let verdict = if declares_code { GateVerdict::unless(problems) } else { GateVerdict::Pass };
        gates.extend(
            Some(policy.rule(Gate::CoherenceCheck, verdict, &Waivers::default())).filter(Ruling::refuses),
        );
    }
    let ok = !any_refuses(&gates);
    if ok {
        checks::trust(&project, plan)?;
        let warned = checked
            .shown(PlanSeverity::Warning)
            .map(|line| Anomaly::new(AnomalyKind::CoherenceWarn, line, json!({"source": "draft.approve"})));
        anomalies.extend(warned.chain(Anomaly::among(&slice, &gates)));
    }
    let approval = LoopEvent::Approved {
        plan: content,
        reason: args.reason,
        gates: gates.clone(),
        approver: Some(approver),
    };
    save(&project, &slice, session.steps()?, ok.then_some((approval, flow)))?;
    cx.log(&project, Some(&policy), anomalies);
    if ok {
        signing::sign_approval(cx, &project, &slice, &text, &gates)?;
    }
    let tested =
        plan.criteria.iter().filter(|criterion| criterion.check.is_none() && criterion.tests.is_empty());
    let tokens = tested.map(|each| project.config.verification.token(slice.id, each.id)).collect();
    Ok(ApproveReport {
        ok,
        slice,
        tokens,
        checks: check_runs,
        diff,
        warnings: checked.shown(PlanSeverity::Warning).collect(),
        gates,
        reviews: session.rounds(),
        approver: ok.then_some(approver),
        reminders: Reminders::for_tasks(&project, plan, &plan.tasks)?,
        how_to_cite: source_spec::how_to_cite(&project, plan),
    })
}

/// Returns the named or active slice. Without either, it returns the only open plan, which may have arrived
/// without loop state.
fn choose_slice(project: &Project, here: &Loop, args: &SliceArgs) -> Result<Slice> {
    if args.phase.is_some() || here.active.is_some() {
        return args.or_active(project, here);
    }
    let mut open = Vec::new();
    for slice in project.slices()? {
        let text = project.plan_text(&slice)?;
        let closed = matches!(
            Frontmatter::read(&text).status,
            PlanStatus::Settled | PlanStatus::Abandoned | PlanStatus::Done
        ) || is_settled_by_import(project, &here.state, &slice, &text)?;
        if !closed {
            open.push(slice);
        }
    }
    match &open[..] {
        [] => Err(here.nothing_active()),
        [only] => Ok(only.clone()),
        [first, ..] => Err(Error::new(format!("several plans are open: {}", short_list(&open)))
            .hint(format!("name one, as in `git cadence draft approve {}`", first.args()))),
    }
}

/// Returns the flow that the slice began with. Until its first approval, the plan can still name another.
fn flow_of(project: &Project, open: Option<&OpenSlice>, plan: &Plan) -> Result<Option<Flow>> {
    let config = &project.config;
    if let Some(objection) = config.flow_choice_error(plan.front.flow) {
        return Err(Error::new(objection).hint("name one in the plan's frontmatter, in a `flow:` line"));
    }
    let was_approved = open.is_some_and(|open| open.steps.iter().any(|step| step.approved_plan().is_some()));
    let recorded = open.and_then(|open| open.opening.flow.as_ref());
    match recorded.filter(|recorded| config.flow_choice_error(Some(recorded.name)).is_none()) {
        Some(recorded) if Some(recorded.name) == plan.front.flow => {
            // The pull-request check compares a required flow with its current definition, so a slice whose
            // copy lacks a step takes the current one.
            let current = config.seals(Gate::Flow).then(|| flow::load(project, recorded.name)).transpose()?;
            Ok(current
                .filter(|current| !recorded.missing_steps(current).is_empty())
                .or(Some(recorded.clone())))
        }
        Some(recorded) if was_approved => {
            Err(Error::new(format!("the slice was approved with the flow {}, and keeps it", recorded.name))
                .hint(format!(
                    "put `flow: {}` back into the plan's frontmatter, or abandon the slice",
                    recorded.name
                )))
        }
        _ => plan.front.flow.map(|name| flow::load(project, name)).transpose(),
    }
}

/// Shows what an approver must see before agreeing: the changes to the plan, and the commands that will run.
fn preview(out: &mut Text, plan: &Plan, diff: Option<&str>) {
    if let Some(diff) = diff {
        out.line("The plan changed since it was approved:");
        out.quote(diff);
    }
    for (id, command) in checks::commands(plan) {
        out.line(format!("{id} is checked by this command, which approving runs:"));
        out.quote(command);
    }
}

fn show_criteria(out: &mut Text, plan: &Plan) {
    for criterion in &plan.criteria {
        let parts = [criterion.name.clone(), criterion.words()].into_iter().filter(|part| !part.is_empty());
        let preserves = if criterion.proof == ProofKind::Preserves { " (preserves)" } else { "" };
        out.line(format!("  {}{preserves}: {}", criterion.id, Vec::from_iter(parts).join(". ")));
    }
}

fn run_gates(
    session: &mut ReviewSession,
    args: &Args,
    (slice, open): (&Slice, Option<&OpenSlice>),
    policy: &Policy,
    subject: &ReviewSubject,
) -> Result<Vec<Ruling>> {
    let (cx, project) = (session.cx, session.project);
    let waivers = args.allowed.waivers(&project.config)?.with_flags([
        (Gate::SoftCap, args.allow_auto_complex),
        (Gate::Approve, args.no_approve),
        (Gate::PlanReview, args.allow_plan_review_failure),
    ]);
    let mut rulings = vec![policy.rule(Gate::SoftCap, gates::soft_cap(policy), &waivers)];
    // Nothing has been changed yet, so the files that the plan declares stand in for the changed files.
    let declared = || subject.plan.tasks.iter().flat_map(|task| &task.files);
    let touches = |patterns: &[String]| Ok(patterns.iter().any(|a| declared().any(|b| globs::overlap(a, b))));
    let mut runs = project_gates::at(GateMoment::Approve, &project.config, policy, touches)?;
    if runs.iter().any(|run| run.is_pending()) && !any_refuses(&rulings) {
        let work = Work::of(
            project,
            &open.cloned().map_or_else(|| crate::workflow::slice::open(project, slice), Ok)?,
            None,
        )?;
        project_gates::run(cx, &mut runs, &GateEnv::new(Some(slice), &work))?;
        rulings.extend(runs.iter().map(|run| policy.rule_on(run, &waivers)));
    }
    if policy.has(Gate::Approve) && !any_refuses(&rulings) {
        let refuse = |message: &str, remedy: &str| GateVerdict::unless([Problem::new(message, remedy)]);
        let verdict = match cx.console.prompting() {
            Prompting::Unavailable => {
                GateVerdict::Unchecked("there is no terminal to confirm at, so nobody was asked".into())
            }
            Prompting::Available if !args.no_approve => {
                cx.console.tell(|out| out.aside(|out| show_criteria(out, subject.plan)));
                if cx.console.confirm(&format!("Approve {slice}?"))? {
                    GateVerdict::Pass
                } else {
                    refuse("the plan was not confirmed", "change it, and approve again")
                }
            }
            Prompting::Available | Prompting::Missing => {
                refuse("nobody was asked to confirm the plan", "approve from a terminal (TTY)")
            }
        };
        rulings.push(policy.rule(Gate::Approve, verdict, &waivers));
    }
    if policy.has(Gate::PlanReview) && !any_refuses(&rulings) {
        rulings.push(session.hold(ReviewKind::Plan, subject, policy, &waivers)?);
    }
    rulings.retain(|ruling| ruling.status != GateStatus::Skipped);
    Ok(rulings)
}

fn try_checks(cx: &Context, project: &Project, plan: &Plan) -> Result<Vec<InitialCheckRun>> {
    let env = RunEnv::new(&project.root, &project.config.verification);
    let declared = gates::declared_files(plan)?;
    let check_runs = checks::commands(plan).map(|(id, command)| {
        let _working = cx.console.working(&format!("Trying the check of {id}"));
        let run = env.run(command, None)?;
        let state = CheckState::of(&env, command, &run, &declared);
        let runs_tests = !run.results.tests.is_empty()
            || project.config.verification.command().is_some_and(|tests| command.starts_with(tests));
        let must_fail_first =
            plan.criteria.iter().any(|each| each.id == id && each.proof == ProofKind::Changes);
        Ok(InitialCheckRun { id, command: command.to_owned(), state, must_fail_first, runs_tests })
    });
    check_runs.collect()
}

/// Stores the reviews and any approval. A review counts as a round even when no approval follows it.
fn save(
    project: &Project,
    slice: &Slice,
    reviews: Vec<LoopStep>,
    approval: Option<(LoopEvent, Option<Flow>)>,
) -> Result<()> {
    if reviews.is_empty() && approval.is_none() {
        return Ok(());
    }
    let (mut lock, mut here) = Loop::lock(project)?;
    let mut open =
        here.state.find(slice).cloned().map_or_else(|| crate::workflow::slice::open(project, slice), Ok)?;
    open.steps.extend(reviews);
    let Some((approval, flow)) = approval else {
        here.state.update(open);
        return lock.save(&here.state, &format!("Note a review of {slice}"));
    };
    open.opening.flow = flow;
    // A repeated approval of the same plan is stored only if it is the first by a person, or the first that
    // was confirmed.
    let is_confirmed = |gates: &[Ruling]| {
        gates.iter().any(|each| each.gate == Gate::Approve && each.status == GateStatus::Passed)
    };
    let was_confirmed = open.approval().is_some_and(|(step, _)| is_confirmed(step.gates()));
    let adds_something = match &approval {
        LoopEvent::Approved { plan, approver, gates, .. } => {
            !open.approved_plan().is_some_and(|approved| plan::says_the_same(approved, plan))
                || *approver == Some(Approver::Person) && open.approver() != *approver
                || is_confirmed(gates) && !was_confirmed
        }
        _ => false,
    };
    if adds_something {
        open.push(&project.actor()?, approval);
    } else if here.active.as_ref().is_some_and(|active| active.open == open) {
        return Ok(());
    }
    here.state.put(open);
    lock.save(&here.state, &format!("Approve {slice}"))
}

impl Report for ApproveReport {
    fn text(&self, out: &mut Text) {
        for warning in &self.warnings {
            out.warn(warning);
        }
        if !self.ok {
            return out.aside(|out| {
                out.bad(format!("{} was not approved.", self.slice));
                ruling_text::refusals(out, &self.gates);
            });
        }
        ruling_text::caveats(out, &self.gates);
        out.good(format!("Approved {}. The loop is in BUILD.", self.slice));
        reviews::passes(out, &self.reviews);
        for check in &self.checks {
            out.line(format!("  {} check `{}`: {}", check.id, check.command, check.state.words()));
        }
        for check in self
            .checks
            .iter()
            .filter(|check| check.state == CheckState::AlreadyPassing && check.must_fail_first)
        {
            out.warn(format!("unless its work is done already, the check of {} proves nothing", check.id));
        }
        if !self.tokens.is_empty() {
            out.line(format!("Write each token in a test that checks its criterion: {}", list(&self.tokens)));
            out.line("Write those tests first, and see them fail.");
            if let Some(how) = &self.how_to_cite {
                out.line(format!("A test may cite the spec instead: {how}."));
            }
        }
        for line in self.reminders.lines(2000) {
            out.line(line);
        }
        out.next("status");
    }

    fn exit(&self) -> Exit {
        if self.ok { Exit::Success } else { Exit::Failure }
    }
}
