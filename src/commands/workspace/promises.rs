//! `workspace promises`: what each member guarantees. No member's tests are read or run.

use serde::Serialize;

use super::{MemberText, WorkspaceArgs, WorkspaceReport};
use crate::base::error::{Error, Result};
use crate::base::report::{Text, Tone, count, one_line};
use crate::model::project::Project;
use crate::storage::store::FETCH;
use crate::workflow::Context;
use crate::workflow::promises::{Promise, PromiseFilter, Promises};
use crate::workflow::workspace::MemberSummary;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// Only the promises that have these words
    text: Vec<String>,
    #[command(flatten)]
    workspace: WorkspaceArgs,
}

/// One member's promises, each with the tests that its record names.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MemberPromises {
    promises: Vec<Promise>,
    /// Why each landed slice whose promises are left out could not be read.
    left_out: Vec<String>,
}

pub fn run(cx: &Context, args: Args) -> Result<WorkspaceReport<MemberPromises>> {
    let filter = PromiseFilter::words(&args.text.join(" "));
    args.workspace.ask(cx, |member| {
        let mut found = promised_by(member.ledger.project)?;
        found.in_force.retain(|each| filter.matches(each));
        Ok(MemberPromises {
            left_out: found.unreadable.iter().map(Error::chain).collect(),
            promises: found.in_force,
        })
    })
}

/// A member's checkout may be on any branch, and one that is behind must not hide what has landed.
fn promised_by(project: &Project) -> Result<Promises> {
    let mut newest = project.landed_commit()?;
    let in_the_checkout = newest;
    for tip in project.integration_tips()? {
        if !project.repo.commits_beyond(tip, newest.as_slice())?.is_empty() {
            newest = Some(tip);
        }
    }
    if newest == in_the_checkout { Promises::landed(project) } else { Promises::at(project, newest) }
}

impl MemberText for MemberPromises {
    fn text(&self, member: &MemberSummary, out: &mut Text) {
        for each in &self.promises {
            out.line(one_line(&each.statement()));
            out.toned(Tone::Faint, format!("  {}, {}", each.full_name(), each.proof.words()));
            for test in &each.tests {
                out.toned(Tone::Faint, format!("  test: {}", one_line(&test.to_string())));
            }
        }
        if let Some(first) = self.left_out.first() {
            let slices = count(self.left_out.len(), "slice");
            let remedy = if member.fetched_at.is_some() {
                "whoever settled it has to run `git cadence sync`".to_owned()
            } else {
                format!("try `{FETCH}` there")
            };
            out.bad(format!("The promises of {slices} are left out: {}; {remedy}", one_line(first)));
        } else if self.promises.is_empty() {
            out.line("No promise was found.");
        }
    }

    fn is_whole(&self) -> bool {
        self.left_out.is_empty()
    }
}
