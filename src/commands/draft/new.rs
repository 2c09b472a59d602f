use serde::Serialize;

use crate::commands::{Context, select};
use crate::error::{Error, Result};
use crate::ids::{Phase, Slice};
use crate::numbers;
use crate::plan::{self, Template};
use crate::policy::Tier;
use crate::project::Project;
use crate::record::sha256;
use crate::report::{Report, Text};
use crate::state::{Event, Loop};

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
    /// Use a phase number that another worktree or the integration branch has taken
    #[arg(long)]
    pub allow_phase_collision: bool,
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
    let phase = match &args.phase {
        Some(phase) => phase.clone(),
        None => Phase::derive(numbers::next_free(project, &here.state)?, &args.title),
    };
    let num = match &args.num {
        Some(typed) => select::number(&phase, typed)?,
        None => {
            project.slices_in(&phase)?.iter().map(|slice| slice.id.num).max().unwrap_or(0).saturating_add(1)
        }
    };
    let slice = Slice::new(phase, num);
    let path = slice.plan_path();

    if project.root.join(&path).exists() {
        return Err(
            Error::bad_input(format!("{path} exists already")).hint("edit it, or give another number")
        );
    }
    if let Some(active) = here.active_slice() {
        return Err(Error::new(format!("{active} is still open, in {}", here.position())).hint(
            "finish it (`git cadence next` shows how), or close it with `git cadence draft abandon --reason \"...\"`",
        ));
    }
    if here.state.find(&slice).is_some_and(|open| open.approved_plan().is_some()) {
        return Err(Error::bad_input(format!(
            "{slice} is open already, and parked because its plan is not in the working tree"
        ))
        .hint(format!(
            "check its plan out, or run `git cadence draft abandon {} --reason \"...\"`",
            slice.args()
        )));
    }
    if let Some(twin) = project
        .slices()?
        .into_iter()
        .find(|other| other.id == slice.id)
        .filter(|_| !args.allow_phase_collision)
    {
        return Err(Error::new(format!(
            "{twin} has the id {} already, so its tests would count for both",
            slice.id
        ))
        .hint("leave the phase out to get a free number, or give another slice number"));
    }
    if let Some(collision) =
        numbers::collision(project, &slice.phase)?.filter(|_| !args.allow_phase_collision)
    {
        let free = numbers::next_free(project, &here.state)?;
        return Err(Error::new(collision)
            .hint(format!("the next free number is {free}; `--allow-phase-collision` keeps this one")));
    }

    let text = write(&slice);
    let mut open = super::open(project, &slice)?;
    open.push(&project.actor()?, Event::Drafted { scaffold: sha256(&text) });
    project.write(&path, &text)?;
    here.state.put(open);
    held.save(&here.state, &format!("Draft {slice}"))?;
    Ok(Drafted { slice, path })
}

impl Report for Drafted {
    fn text(&self, out: &mut Text) {
        out.good(format!("Created {}", self.path));
        out.line("Fill it in by hand, or with `draft set-objective`, `draft add-ac` and `draft add-task`.");
        out.next("draft approve");
    }
}
