use schemars::JsonSchema;
use serde::Serialize;

use crate::backlog::ledger::EntryId;
use crate::backlog::tickets::{Ticket, TicketAdapter, TicketKey};
use crate::base::error::{Error, Result};
use crate::base::hash::sha256;
use crate::base::ids::Slice;
use crate::base::name::Name;
use crate::base::redact::redact_prose;
use crate::base::report::{Report, Text};
use crate::base::time::Time;
use crate::commands::start::{self, Start};
use crate::model::flow;
use crate::model::plan::spec::Spec;
use crate::model::plan::{self, Frontmatter, PlanStatus, Template};
use crate::model::policy::Tier;
use crate::model::project::Project;
use crate::model::state::{Loop, LoopEvent, LoopStep, OpenSlice};
use crate::storage::store::claims::Claim;
use crate::team::numbers;
use crate::team::worktrees::SliceWorktree;
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct Args {
    #[command(flatten)]
    start: Start,
    /// How large it is, which selects its gates
    #[arg(long, default_value = "standard")]
    tier: Tier,
    /// Start from criteria and tasks that fit this kind of work, and not from a spec
    #[arg(long)]
    template: Option<Template>,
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

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Drafted {
    #[serde(flatten)]
    pub slice: Slice,
    /// Relative to the project.
    pub path: String,
    /// The spec that its objective and criteria come from.
    seeded_from: Option<String>,
    converted: Option<EntryId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    worktree: Option<SliceWorktree>,
}

pub fn run(
    cx: &Context,
    Args { mut start, tier, template, flow, ticket, worktree, branch }: Args,
) -> Result<Drafted> {
    let (project, here) = cx.open()?;
    let recommendation = start.recommendation(cx, &project)?;
    let extras = Extras::gather(&project, flow, ticket)?;
    let borrowed = extras
        .ticket
        .as_ref()
        .map(|(_, ticket)| &ticket.title)
        .or(recommendation.as_ref().map(|each| &each.title));
    if worktree {
        let title = start.title(borrowed.map(String::as_str));
        let write = |slice: &Slice| extras.add_to(plan::scaffold(slice, title, tier, template), true);
        let made = super::worktree::create(cx, (&project, &here), &start, title, branch, write)?;
        let slice = made.slice.clone();
        let converted =
            start::convert(&cx.at(Some(&made.dir.join(&project.prefix)))?, recommendation, &slice)?;
        return Ok(Drafted {
            path: slice.plan_path(),
            seeded_from: None,
            converted,
            slice,
            worktree: Some(made),
        });
    }
    // An approved spec is what comes next, unless something else was asked for.
    if let Some(waiting) = here.specified.map(|spec| spec.slice).filter(|_| start.num.is_none())
        && start
            .phase
            .as_ref()
            .map_or(start.title.is_none() && borrowed.is_none(), |phase| *phase == waiting.phase)
    {
        (start.num, start.phase) = (Some(waiting.id.to_string()), Some(waiting.phase));
    }
    let approved = |path: &String| {
        Ok::<_, Error>(
            project.read(path)?.filter(|text| Frontmatter::read(text).status == PlanStatus::Approved),
        )
    };
    let (mut spec, mut ui, mut seeded_from) = (None, None, None);
    if let Some([path, ui_path]) =
        start.named()?.map(|slice| slice.spec_paths()).filter(|_| template.is_none())
    {
        (spec, ui) = (approved(&path)?.map(|text| Spec::read(&text)), approved(&ui_path)?);
        seeded_from = spec.is_some().then_some(path);
        if let Some(slice) = start.named()?.filter(|_| spec.is_some()) {
            crate::commands::spec::hold_to_its_approval(cx, &project, &Loop::read(&project)?, &slice)?;
        }
    }
    let inherited = spec.as_ref().map(|spec| &spec.title).or(borrowed);
    let title = start.title(inherited.map(String::as_str));
    let slice = create(&project, &start, title, |slice| match &spec {
        Some(spec) => extras.add_to(plan::with_body(slice, title, tier, &spec.seed(ui.as_deref())), false),
        None => extras.add_to(plan::scaffold(slice, title, tier, template), true),
    })?;
    Ok(Drafted {
        path: slice.plan_path(),
        seeded_from,
        converted: start::convert(cx, recommendation, &slice)?,
        slice,
        worktree: None,
    })
}

/// What `--flow` and `--ticket` bring to a new plan.
struct Extras {
    flow: Option<Name>,
    ticket: Option<(TicketKey, Ticket)>,
}

impl Extras {
    /// Both are read before anything is written.
    fn gather(project: &Project, flow: Option<Name>, key: Option<TicketKey>) -> Result<Self> {
        flow.map(|name| flow::load(project, name)).transpose()?;
        let read = |key: TicketKey| {
            let shown = TicketAdapter::required(project)?.show(&key).map_err(|error| {
                error
                    .within("no slice was started")
                    .hint("to go on without the tracker, give --title in place of --ticket")
            })?;
            Ok::<_, Error>((key, Ticket { title: redact_prose(&shown.title), ..shown }))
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

/// Opens a new slice with the plan that `write` gives for it.
pub fn create(
    project: &Project,
    start: &Start,
    title: &str,
    write: impl FnOnce(&Slice) -> Result<String>,
) -> Result<Slice> {
    let ((mut held, mut here), named) = (Loop::lock(project)?, start.named()?);
    named.iter().try_for_each(|slice| start::refuse_existing(project, &slice.plan_path()))?;
    here.refuse_busy()?;
    let mut of_spec = None;
    if let Some(slice) = &named {
        refuse_in_use(project, &here, slice, start)?;
        if project.root.join(&slice.spec_paths()[0]).exists() {
            let drafted_at =
                here.state.specs.iter().find(|spec| spec.slice == *slice).and_then(|spec| spec.drafted_at);
            of_spec = numbers::own_claims(project, slice, drafted_at)?.pop();
        }
    }

    let is_new = of_spec.is_none();
    let claim = of_spec.map_or_else(|| start.claim(project, &here.state, title), Ok)?;
    let slice = claim.slice.clone();
    let begun = write(&slice).and_then(|text| begin(project, &claim, &text));
    if begun.is_err() && is_new {
        numbers::release(project, &slice, claim.drafted_at)?;
    }
    here.state.put(begun?);
    held.save(&here.state, &format!("Draft {slice}"))?;
    Ok(slice)
}

/// Writes the plan of a slice that has its number.
pub(super) fn begin(project: &Project, claim: &Claim, text: &str) -> Result<OpenSlice> {
    let mut open = super::open(project, &claim.slice)?;
    open.opening.flow = Frontmatter::read(text).flow.map(|name| flow::load(project, name)).transpose()?;
    let (at, event) =
        (claim.drafted_at.unwrap_or_else(Time::now), LoopEvent::Drafted { scaffold: sha256(text) });
    open.steps.push(LoopStep { at, by: project.actor()?, event });
    project.write(&claim.slice.plan_path(), text).map(|()| open)
}

/// What this worktree itself has against a slice that was asked for by name.
fn refuse_in_use(project: &Project, here: &Loop, slice: &Slice, args: &Start) -> Result<()> {
    if here.state.find(slice).is_some_and(|open| open.approved_plan().is_some()) {
        return Err(Error::bad_input(format!(
            "{slice} is open already, and parked because its plan is not in the working tree"
        ))
        .hint(format!(
            "check its plan out, or run `git cadence draft abandon {} --reason \"...\"`",
            slice.args()
        )));
    }
    match project.slices()?.iter().find(|other| other.id == slice.id && !args.allow_phase_collision) {
        Some(twin) => Err(Error::new(format!(
            "{twin} has the id {} already, so its tests would count for both",
            slice.id
        ))
        .hint("leave the phase out to get a free number, or give another slice number")),
        None => Ok(()),
    }
}

impl Report for Drafted {
    fn text(&self, out: &mut Text) {
        out.good(format!("Created {}", self.path));
        if let Some(SliceWorktree { dir, branch, .. }) = &self.worktree {
            out.line(format!("It is on the branch {branch}. Go on in its worktree: {}", dir.display()));
        }
        self.seeded_from
            .iter()
            .for_each(|spec| out.line(format!("Its objective and criteria are those of {spec}.")));
        self.converted.iter().for_each(|id| out.line(format!("{id} is now converted.")));
        out.line("Fill it in by hand, or with `draft set-objective`, `draft add-ac` and `draft add-task`.");
        out.next("draft approve");
    }
}
