//! `draft set-objective`, `add-ac` and `add-task`. Each leaves the rest of the plan byte for byte.

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::ids::{AcId, Slice, TaskId};
use crate::base::report::{Report, Text};
use crate::commands::args::slice::SliceArgs;
use crate::model::plan::edit::{self, NewCriterion, NewTask};
use crate::model::plan::{Frontmatter, NamedTest, PlanStatus, ProofKind};
use crate::model::state::Loop;
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct ObjectiveArgs {
    #[command(flatten)]
    slice: SliceArgs,
    /// The new objective
    #[arg(long, allow_hyphen_values = true)]
    text: String,
}

#[derive(clap::Args, Debug)]
pub struct CriterionArgs {
    #[command(flatten)]
    slice: SliceArgs,
    /// The state before
    #[arg(long, allow_hyphen_values = true)]
    given: Option<String>,
    /// What happens
    #[arg(long, allow_hyphen_values = true)]
    when: Option<String>,
    /// What must hold afterwards, which alone is enough
    #[arg(long, allow_hyphen_values = true)]
    then: String,
    /// A short name
    #[arg(long)]
    name: Option<String>,
    /// Whether its tests fail without the work, or pass on both sides
    #[arg(long, default_value = "changes")]
    proof: ProofKind,
    /// A shell command that proves it by its exit code, in place of a test
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
    /// A test that proves it, which then needs no token
    #[arg(long = "test", value_name = "FILE::NAME")]
    tests: Vec<NamedTest>,
}

#[derive(clap::Args, Debug)]
pub struct TaskArgs {
    #[command(flatten)]
    slice: SliceArgs,
    /// The paths or globs that it changes, from the project's folder, with commas between
    #[arg(long, alias = "file", required = true)]
    files: Vec<String>,
    /// The work
    #[arg(long, allow_hyphen_values = true)]
    action: String,
    /// How to see that it is done
    #[arg(long, allow_hyphen_values = true)]
    verify: String,
    /// The criteria that it serves, such as AC-1,AC-2
    #[arg(long, required = true, value_delimiter = ',')]
    done: Vec<AcId>,
    /// A short name
    #[arg(long)]
    name: Option<String>,
    /// The tasks that come first, such as T1,T2
    #[arg(long, value_delimiter = ',')]
    depends: Vec<TaskId>,
    /// When to stop and ask
    #[arg(long)]
    stop: Option<String>,
}

/// The report of a plan edit says what was written and whether the plan needs approval again.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanEditReport {
    #[serde(flatten)]
    slice: Slice,
    /// The word `objective`, or the id of the criterion or task that was added.
    wrote: String,
    needs_approval_again: bool,
}

pub fn set_objective(cx: &Context, args: ObjectiveArgs) -> Result<PlanEditReport> {
    apply(cx, &args.slice, |text| Ok((edit::set_objective(text, &args.text)?, "objective")))
}

pub fn add_criterion(cx: &Context, args: CriterionArgs) -> Result<PlanEditReport> {
    let CriterionArgs { slice, given, when, then, name, proof, check, tests } = args;
    apply(cx, &slice, |text| {
        edit::add_criterion(text, &NewCriterion { name, given, when, then, proof, check, tests })
    })
}

pub fn add_task(cx: &Context, args: TaskArgs) -> Result<PlanEditReport> {
    let TaskArgs { slice, files, action, verify, done, name, depends, stop } = args;
    let files = files.iter().flat_map(|list| split_files(list)).collect();
    apply(cx, &slice, |text| {
        edit::add_task(text, &NewTask { name, files, action, verify, done, depends, stop })
    })
}

/// Splits a list of paths at commas, except for those inside a glob's braces.
fn split_files(list: &str) -> Vec<String> {
    let mut depth = 0_usize;
    let parts = list.split(|c| {
        depth = (depth + usize::from(c == '{')).saturating_sub(usize::from(c == '}'));
        c == ',' && depth == 0
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).map(str::to_owned).collect()
}

fn apply<T: ToString>(
    cx: &Context,
    args: &SliceArgs,
    change: impl FnOnce(&str) -> Result<(String, T)>,
) -> Result<PlanEditReport> {
    let project = cx.project()?;
    // The lock is held so that concurrent edits do not overwrite each other.
    let (_held, here) = Loop::lock(&project)?;
    let slice = args.or_active(&project, &here)?;
    let text = project.plan_text(&slice)?;
    super::refuse_closed(&project, &here.state, &slice, &text)?;
    match Frontmatter::read(&text).status {
        PlanStatus::Pending => {}
        status => {
            return Err(Error::new(format!(
                "{slice} is {status}, and only a PENDING plan is edited this way"
            ))
            .hint("edit the file by hand"));
        }
    }
    let (edited, wrote) = change(&text)?;
    project.write(&slice.plan_path(), &edited)?;
    let needs_approval_again = here.state.find(&slice).is_some_and(|open| open.approved_plan().is_some());
    Ok(PlanEditReport { slice, wrote: wrote.to_string(), needs_approval_again })
}

impl Report for PlanEditReport {
    fn text(&self, out: &mut Text) {
        out.good(format!("Wrote {} in {}", self.wrote, self.slice.plan_path()));
        if self.needs_approval_again {
            out.next("draft approve");
        }
    }
}
