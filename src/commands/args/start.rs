//! What `draft new` and `spec new` share: the number, the title and the recommendation behind it.

use super::slice;
use crate::backlog::ledger::Recommendation;
use crate::backlog::ledger::graph::DependencyGraph;
use crate::base::error::{Error, Result};
use crate::base::ids::{Phase, Slice};
use crate::base::redact::redact_prose;
use crate::base::report::list;
use crate::model::project::Project;
use crate::workflow::Context;
use crate::workflow::backlog::recommendations::convertible;
use crate::workflow::slice::SliceRequest;

#[derive(clap::Args, Debug, Default)]
pub struct StartArgs {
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

impl StartArgs {
    /// Looks up the recommendation of `--from-rec`. One that cannot be converted is refused here, before
    /// anything is written.
    pub fn recommendation(&self, cx: &Context, project: &Project) -> Result<Option<Recommendation>> {
        let find = |typed: &String| {
            cx.reading_in(project, |ledger| {
                let (found, all) = (convertible(ledger.find(typed)?)?, ledger.recommendations()?);
                let blockers = list(DependencyGraph::of(&all).blockers(&found.id));
                if !blockers.is_empty() {
                    cx.console.warn(&format!("{} still waits for {blockers}", found.id));
                }
                Ok(found)
            })
        };
        self.from_rec.as_ref().map(find).transpose().map_err(|error| error.within("--from-rec"))
    }

    pub fn title<'a>(&'a self, fallback: Option<&'a str>) -> &'a str {
        self.title.as_deref().or(fallback).unwrap_or("Untitled")
    }

    /// Returns the slice if both its phase and its number were given.
    pub fn named(&self) -> Result<Option<Slice>> {
        let both = self.phase.as_ref().zip(self.num.as_ref());
        both.map(|(phase, typed)| Ok(Slice::new(phase.clone(), slice::number(phase, typed)?))).transpose()
    }

    pub fn request(&self) -> Result<SliceRequest> {
        let Self { allow_phase_collision, reserve, .. } = *self;
        Ok(SliceRequest { phase: self.phase.clone(), named: self.named()?, allow_phase_collision, reserve })
    }
}
