//! `draft new`: starts a slice and writes its plan.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::from::PlanOrigin;
use crate::backlog::ledger::EntryId;
use crate::backlog::tickets::{Ticket, TicketAdapter, TicketKey};
use crate::base::error::{Error, Result};
use crate::base::ids::Slice;
use crate::base::name::Name;
use crate::base::redact::redact_prose;
use crate::base::report::{Report, Text};
use crate::commands::args::start::StartArgs;
use crate::model::plan::spec::Spec;
use crate::model::plan::{PlanTemplate, PlanValidation};
use crate::model::policy::Tier;
use crate::model::project::Project;
use crate::model::state::Loop;
use crate::model::{flow, plan};
use crate::team::worktrees::SliceWorktree;
use crate::workflow::backlog::recommendations;
use crate::workflow::slice::create;
use crate::workflow::{Context, spec};

#[derive(clap::Args, Debug)]
pub struct Args {
    #[command(flatten)]
    start: StartArgs,
    /// How large it is, which selects its gates
    #[arg(long, default_value = "standard")]
    tier: Tier,
    /// Start from criteria and tasks that fit this kind of work. With --from, `refactor` says that the code does what the
    /// spec asks already
    #[arg(long)]
    template: Option<PlanTemplate>,
    /// Make the plan of a Markdown file, or of standard input with `-`; of a Spec Kit, OpenSpec, Kiro, Gherkin or OpenAPI spec, or
    /// of its part after `#`; or of existing tests, to adopt them as promises
    #[arg(long, value_name = "PATH")]
    from: Option<PathBuf>,
    /// The steps that it takes between approve and settle; `flow list` names them
    #[arg(long, value_name = "NAME")]
    flow: Option<Name>,
    /// Take the title and the objective from this ticket, which is set done when the slice lands
    #[arg(long, value_name = "KEY")]
    ticket: Option<TicketKey>,
    /// Give it a branch from the integration branch, and a worktree
    #[arg(long)]
    worktree: bool,
    /// That branch's name [default: the phase's]
    #[arg(long, requires = "worktree")]
    branch: Option<String>,
}

/// The report of `draft new` names the new slice and its plan file.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DraftNewReport {
    #[serde(flatten)]
    pub slice: Slice,
    /// The plan's path, relative to the project.
    pub path: String,
    /// The spec from which the plan's objective and criteria were copied.
    seeded_from: Option<String>,
    converted: Option<EntryId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    worktree: Option<SliceWorktree>,
    /// Whether the plan was given, and has nothing to fill in.
    #[serde(skip)]
    is_whole: bool,
}

pub fn run(
    cx: &Context,
    Args { mut start, tier, template, from, flow, ticket, worktree, branch }: Args,
) -> Result<DraftNewReport> {
    let (project, here) = cx.open()?;
    cx.mention_set_aside(&project)?;
    let recommendation = start.recommendation(cx, &project)?;
    let extras = PlanExtras::gather(&project, flow, ticket)?;
    let suggested_title = extras
        .ticket
        .as_ref()
        .map(|(_, ticket)| &ticket.title)
        .or(recommendation.as_ref().map(|each| &each.title));
    let origin = from.map(|path| PlanOrigin::read(cx, &project, &path, template.is_some())).transpose()?;
    if let (Some(origin), Some(template)) = (&origin, template)
        && (template != PlanTemplate::Refactor || matches!(origin, PlanOrigin::Text(_)))
    {
        return Err(Error::bad_input(
            "--from gives the whole plan, so it takes no --template but `refactor` with a spec",
        ));
    }
    // If an approved spec is waiting, the plan is for that spec, unless the arguments ask for something else.
    if origin.is_none()
        && start.num.is_none()
        && let Some(waiting) = here.specified.as_ref().map(|spec| &spec.slice)
        && start
            .phase
            .as_ref()
            .map_or(start.title.is_none() && suggested_title.is_none(), |phase| *phase == waiting.phase)
    {
        (start.num, start.phase) = (Some(waiting.id.to_string()), Some(waiting.phase.clone()));
    }
    let seed = match start.named()? {
        Some(slice) if origin.is_none() && template.is_none() => SpecSeed::read(cx, &project, &here, &slice)?,
        _ => None,
    };
    let own_title =
        origin.as_ref().and_then(PlanOrigin::title).or(seed.as_ref().map(|seed| seed.title.clone()));
    let title = start.title(own_title.as_ref().or(suggested_title).map(String::as_str));

    // `inside` is the project in the worktree where the slice starts.
    let write = |inside: &Project, slice: &Slice| match (&origin, &seed) {
        (Some(origin), _) => {
            let there = origin.reread(cx, &project, inside, template.is_some())?;
            let whole =
                extras.add_to(there.as_ref().unwrap_or(origin).plan_text(slice, title, tier), false)?;
            validate(inside, slice, &whole).map(|()| whole)
        }
        (_, Some(seed)) => extras.add_to(plan::with_body(slice, title, tier, &seed.body), false),
        _ => extras.add_to(plan::scaffold(slice, title, tier, template), true),
    };
    let (slice, worktree) = if worktree {
        let created = super::worktree::create(cx, (&project, &here), &start, title, branch, &write)?;
        (created.slice.clone(), Some(created))
    } else {
        let write_here =
            |slice: &Slice| write(&project, slice).map_err(|error| error.within("no slice was started"));
        (create(&project, &start.request()?, title, write_here)?, None)
    };
    let dir = worktree.as_ref().map(|created| created.dir.join(&project.prefix));
    Ok(DraftNewReport {
        path: slice.plan_path(),
        is_whole: origin.is_some(),
        seeded_from: match origin {
            Some(PlanOrigin::Spec { source, .. }) => Some(source),
            _ => seed.map(|seed| seed.path),
        },
        converted: recommendations::convert(&cx.at(dir.as_deref())?, recommendation, &slice)?,
        slice,
        worktree,
    })
}

/// Checks a plan that was given whole. There is no file yet to point the user to.
fn validate(project: &Project, slice: &Slice, text: &str) -> Result<()> {
    PlanValidation::of_slice(project, slice, text)?.valid().map(drop).map_err(|mut error| {
        error.hints.clear();
        error.hint("fix them, and give the plan again")
    })
}

/// What a slice's approved spec gives its plan.
struct SpecSeed {
    path: String,
    title: String,
    body: String,
}

impl SpecSeed {
    fn read(cx: &Context, project: &Project, here: &Loop, slice: &Slice) -> Result<Option<Self>> {
        let [path, ui_path] = slice.spec_paths();
        let Some(text) = spec::approved(project, &path)? else { return Ok(None) };
        spec::check_approval(cx, project, here, slice)?;
        let read = Spec::read(&text);
        Ok(Some(Self {
            path,
            body: read.seed(spec::approved(project, &ui_path)?.as_deref()),
            title: read.title,
        }))
    }
}

/// Plan extras are what `--flow` and `--ticket` add to a new plan.
struct PlanExtras {
    flow: Option<Name>,
    ticket: Option<(TicketKey, Ticket)>,
}

impl PlanExtras {
    /// Loads the flow and the ticket, so that a failure of either comes before anything is written.
    fn gather(project: &Project, flow: Option<Name>, key: Option<TicketKey>) -> Result<Self> {
        flow.map(|name| flow::load(project, name)).transpose()?;
        let read = |key: TicketKey| {
            let ticket = TicketAdapter::required(project)?.show(&key).map_err(|error| {
                error
                    .within("no slice was started")
                    .hint("to go on without the tracker, give --title in place of --ticket")
            })?;
            Ok::<_, Error>((key, Ticket { title: redact_prose(&ticket.title), ..ticket }))
        };
        Ok(Self { flow, ticket: key.map(read).transpose()? })
    }

    fn add_to(&self, mut text: String, lacks_an_objective: bool) -> Result<String> {
        if let Some(name) = self.flow {
            text = plan::edit::add_key(&text, "flow", name.as_str());
        }
        let Some((key, ticket)) = &self.ticket else { return Ok(text) };
        text = plan::edit::add_key(&text, "ticket", &format!("\"{key}\""));
        if lacks_an_objective {
            plan::edit::set_objective(&text, &redact_prose(&ticket.objective()))
        } else {
            Ok(text)
        }
    }
}

impl Report for DraftNewReport {
    fn text(&self, out: &mut Text) {
        out.good(format!("Created {}", self.path));
        if let Some(SliceWorktree { dir, branch, .. }) = &self.worktree {
            out.line(format!("It is on the branch {branch}. Go on in its worktree: {}", dir.display()));
        }
        if let Some(spec) = &self.seeded_from {
            out.line(format!("Its criteria are those of {spec}."));
        }
        if let Some(id) = &self.converted {
            out.line(format!("{id} is now converted."));
        }
        if !self.is_whole {
            out.line("Fill in its criteria. Its objective and tasks are optional.");
        }
        out.next("draft approve");
    }
}
