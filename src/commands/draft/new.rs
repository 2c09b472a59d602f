use serde::Serialize;

use crate::commands::{Context, select};
use crate::error::{Error, Result};
use crate::ids::{Phase, Slice};
use crate::numbers::{self, Wanted};
use crate::plan::{self, Template};
use crate::policy::Tier;
use crate::project::Project;
use crate::record::sha256;
use crate::report::{Report, Text};
use crate::state::{Event, Loop, Step};
use crate::time::Time;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// The phase's folder, such as 12-retry [default: the next free number and the title]
    pub phase: Option<Phase>,
    /// The slice's number in that phase [default: the next free one]
    pub num: Option<String>,
    /// What the slice delivers
    #[arg(long, default_value = "Untitled")]
    pub title: String,
    /// How large it is, which selects its gates
    #[arg(long, default_value = "standard")]
    pub tier: Tier,
    /// Start from criteria and tasks that fit this kind of work
    #[arg(long)]
    pub template: Option<Template>,
    /// Use a phase number that another worktree, branch or claim has taken
    #[arg(long)]
    pub allow_phase_collision: bool,
    /// Publish the claim first, so that no other clone can take the number
    #[arg(long)]
    pub reserve: bool,
}

#[derive(Serialize)]
pub struct Drafted {
    #[serde(flatten)]
    pub slice: Slice,
    /// Relative to the project.
    pub path: String,
}

pub fn run(cx: &Context, args: Args) -> Result<Drafted> {
    create(&cx.project()?, &args, |slice| plan::scaffold(slice, &args.title, args.tier, args.template))
}

/// Opens a new slice with the plan that `write` gives for it.
pub fn create(project: &Project, args: &Args, write: impl FnOnce(&Slice) -> String) -> Result<Drafted> {
    let (mut held, mut here) = Loop::lock(project)?;
    let num = args.phase.as_ref().zip(args.num.as_ref()).map(|(phase, typed)| select::number(phase, typed));
    let wanted = Wanted {
        phase: args.phase.as_ref(),
        num: num.transpose()?,
        title: &args.title,
        allow_collision: args.allow_phase_collision,
    };
    let named = args.phase.clone().zip(wanted.num).map(|(phase, num)| Slice::new(phase, num));
    if let Some(path) = named.as_ref().map(Slice::plan_path).filter(|path| project.root.join(path).exists()) {
        return Err(
            Error::bad_input(format!("{path} exists already")).hint("edit it, or give another number")
        );
    }
    if let Some(active) = here.active_slice() {
        return Err(Error::new(format!("{active} is still open, in {}", here.position())).hint(
            "finish it (`git cadence next` shows how), or close it with `git cadence draft abandon --reason \"...\"`",
        ));
    }
    if let Some(slice) = &named {
        refuse_in_use(project, &here, slice, args)?;
    }

    let take = if args.reserve { numbers::reserve } else { numbers::claim };
    let claim = take(project, &here.state, &wanted)?;
    let (slice, path) = (claim.slice.clone(), claim.slice.plan_path());
    let text = write(&slice);
    let start = || {
        let mut open = super::open(project, &slice)?;
        let (at, event) =
            (claim.drafted_at.unwrap_or_else(Time::now), Event::Drafted { scaffold: sha256(&text) });
        open.steps.push(Step { at, by: claim.by.clone(), event });
        project.write(&path, &text).map(|()| open)
    };
    let open =
        start().or_else(|error| numbers::release(project, &slice, claim.drafted_at).and(Err(error)))?;
    here.state.put(open);
    held.save(&here.state, &format!("Draft {slice}"))?;
    Ok(Drafted { slice, path })
}

/// What this worktree itself has against a slice that was asked for by name.
fn refuse_in_use(project: &Project, here: &Loop, slice: &Slice, args: &Args) -> Result<()> {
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
        out.line("Fill it in by hand, or with `draft set-objective`, `draft add-ac` and `draft add-task`.");
        out.next("draft approve");
    }
}
