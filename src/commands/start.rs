//! What `draft new` and `spec new` share: the number, the title and the recommendation behind it.

use crate::backlog::ledger::graph::Graph;
use crate::backlog::ledger::{EntryId, Recommendation};
use crate::base::error::{Error, Result};
use crate::base::ids::{Phase, Slice};
use crate::base::redact::redact_prose;
use crate::base::report::list;
use crate::commands::args::slice;
use crate::commands::ledger::recommendation::moves::{convert_to, convertible};
use crate::model::project::Project;
use crate::model::state::LoopState;
use crate::storage::store::claims::Claim;
use crate::team::numbers::{self, ClaimRequest};
use crate::workflow::Context;

#[derive(clap::Args, Debug, Default)]
pub struct Start {
    /// The phase's folder, such as 12-retry [default: the next free number and the title]
    #[arg(value_parser = |text: &str| text.parse::<Phase>().map_err(|error| format!("{error}; a title goes after --title")))]
    pub phase: Option<Phase>,
    /// The slice's number in that phase [default: the next free one]
    pub num: Option<String>,
    /// What the slice delivers [default: the recommendation's title, else Untitled]
    #[arg(long, value_parser = |text: &str| Ok::<_, Error>(redact_prose(text)), allow_hyphen_values = true)]
    pub title: Option<String>,
    /// The recommendation that it carries out, which becomes converted
    #[arg(long, value_name = "ID")]
    pub from_rec: Option<String>,
    /// Use a phase number that another worktree, branch or claim has taken
    #[arg(long)]
    pub allow_phase_collision: bool,
    /// Publish the claim first, so that no other clone can take the number
    #[arg(long)]
    pub reserve: bool,
}

impl Start {
    /// Refuses, before anything is written, one that cannot be converted.
    pub fn recommendation(&self, cx: &Context, project: &Project) -> Result<Option<Recommendation>> {
        let find = |typed: &String| {
            cx.reading_in(project, |ledger| {
                let (found, all) = (convertible(ledger.find(typed)?)?, ledger.recommendations()?);
                let blockers = list(Graph::of(&all).blockers(&found.id));
                if !blockers.is_empty() {
                    cx.console.warn(&format!("{} still waits for {blockers}", found.id));
                }
                Ok(found)
            })
        };
        self.from_rec.as_ref().map(find).transpose().map_err(|error| error.within("--from-rec"))
    }

    pub fn title<'a>(&'a self, otherwise: Option<&'a str>) -> &'a str {
        self.title.as_deref().or(otherwise).unwrap_or("Untitled")
    }

    /// The slice, if both of its parts were given.
    pub fn named(&self) -> Result<Option<Slice>> {
        let both = self.phase.as_ref().zip(self.num.as_ref());
        both.map(|(phase, typed)| Ok(Slice::new(phase.clone(), slice::number(phase, typed)?))).transpose()
    }

    pub fn claim(&self, project: &Project, state: &LoopState, title: &str) -> Result<Claim> {
        let (phase, num) = (self.phase.as_ref(), self.named()?.map(|slice| slice.id.num));
        let take = if self.reserve { numbers::reserve } else { numbers::claim };
        take(project, state, &ClaimRequest { phase, num, title, allow_collision: self.allow_phase_collision })
    }
}

pub fn refuse_existing(project: &Project, path: &str) -> Result<()> {
    match project.root.join(path).exists() {
        true => {
            Err(Error::bad_input(format!("{path} exists already")).hint("edit it, or give another number"))
        }
        false => Ok(()),
    }
}

/// The last step, once the slice exists.
pub fn convert(
    cx: &Context,
    recommendation: Option<Recommendation>,
    slice: &Slice,
) -> Result<Option<EntryId>> {
    let Some(Recommendation { id, .. }) = recommendation else { return Ok(None) };
    convert_to(cx, &id.0, &slice.phase).map(|_| Some(id.clone())).map_err(|error| {
        error.hint(format!(
            "{slice} was started; finish with `git cadence recommendation convert {id} --to-phase {}`",
            slice.phase
        ))
    })
}
