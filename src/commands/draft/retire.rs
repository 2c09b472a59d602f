//! `draft retire`: marks a settled criterion as no longer needing its tests.

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::ids::{AcId, Slice};
use crate::base::report::{Report, Text};
use crate::commands::args::slice::SliceArgs;
use crate::commands::args::text::stored_text;
use crate::model::plan::{self, Frontmatter};
use crate::model::record::is_settled_by_import;
use crate::model::state::Loop;
use crate::workflow::Context;
use crate::workflow::assess::settled::has_landed;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// The slice, as a phase and number or as an id, and then the criterion: 12-retry 01 AC-2
    #[arg(required = true, num_args = 1..=3, value_name = "[PHASE] [NUM] CRITERION")]
    words: Vec<String>,
    /// Why its tests are no longer needed
    #[arg(long, value_parser = stored_text, allow_hyphen_values = true)]
    reason: String,
}

/// The report of `draft retire` names the criterion that was retired, and why.
#[derive(Serialize)]
pub struct RetireReport {
    #[serde(flatten)]
    slice: Slice,
    criterion: AcId,
    reason: String,
    /// Whether the retirement counts already, as it does once the slice has landed.
    #[serde(skip)]
    counts: bool,
}

pub fn run(cx: &Context, mut args: Args) -> Result<RetireReport> {
    let project = cx.project()?;
    let (_held, here) = Loop::lock(&project)?;
    let criterion: AcId = args.words.pop().unwrap_or_default().parse()?;
    let mut words = args.words.into_iter();
    let slice = SliceArgs { phase: words.next(), num: words.next() }.or_last(&project, &here)?;
    let text = project.plan_text(&slice)?;
    if Frontmatter::read(&text).record.is_none()
        && !is_settled_by_import(&project, &here.state, &slice, &text)?
    {
        return Err(Error::new(format!("{slice} is not settled, so no record rests on {criterion}"))
            .hint("take the criterion out of the plan, and approve that with `--reason`"));
    }
    project.write(&slice.plan_path(), &plan::edit::retire(&text, criterion, &args.reason)?)?;
    let counts = Frontmatter::read(&text).record.is_none() || has_landed(&project, &slice)?;
    if !counts {
        cx.console.warn(&format!(
            "{slice} has not landed on {}, and until it has, a settle and the pull-request check refuse this retirement",
            project.integration_branch()
        ));
    }
    Ok(RetireReport { slice, criterion, reason: args.reason, counts })
}

impl Report for RetireReport {
    fn text(&self, out: &mut Text) {
        if !self.counts {
            return out.line(format!("Marked {} of {} as retired.", self.criterion, self.slice));
        }
        out.good(format!("Retired {} of {}. Its tests may now be removed.", self.criterion, self.slice));
        out.line(format!(
            "Commit {} with that change, so that the reviewer sees why.",
            self.slice.plan_path()
        ));
    }
}
