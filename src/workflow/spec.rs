//! Reads a slice's spec, and checks that it is the one that was approved.

use crate::base::error::{Error, Result};
use crate::base::hash::sha256;
use crate::base::ids::Slice;
use crate::model::plan;
use crate::model::policy::Gate;
use crate::model::project::Project;
use crate::model::state::{Loop, LoopEvent};
use crate::storage::store::claims::Claim;
use crate::team::numbers;
use crate::workflow::Context;

/// Hashes the content of a spec's files, to detect a change after approval.
pub fn digest(files: &[(String, String)]) -> String {
    sha256(&files.iter().map(|(_, text)| plan::content(text)).collect::<String>())
}

/// Checks the approval of a spec that a plan starts from, because anybody can type the status APPROVED. A
/// spec that arrived by a pull was approved elsewhere, and is trusted.
pub fn check_approval(cx: &Context, project: &Project, here: &Loop, slice: &Slice) -> Result<()> {
    let Some(spec) = here.state.specs.iter().find(|spec| spec.slice == *slice) else { return Ok(()) };
    let current_digest = digest(&files(project, slice)?);
    let (problem, was_refused) = match spec.steps.last().map(|step| &step.event) {
        Some(LoopEvent::SpecApproved { digest, .. }) if *digest == current_digest => return Ok(()),
        Some(LoopEvent::SpecApproved { .. }) => ("changed after it was approved", false),
        Some(_) => ("says APPROVED, but its last review refused it", true),
        None => ("says APPROVED, but `spec approve` never ran", false),
    };
    let message = format!("the spec of {slice} {problem}");
    if was_refused || project.config.approval.human || project.config.seals(Gate::SpecReview) {
        return Err(Error::new(message).hint(format!("run `git cadence spec approve {}`", slice.args())));
    }
    cx.console.warn(&message);
    Ok(())
}

/// Reads one file of a spec, if it exists and says that it is approved.
pub fn approved(project: &Project, path: &str) -> Result<Option<String>> {
    Ok(project.read(path)?.filter(|text| plan::Frontmatter::read(text).status == plan::PlanStatus::Approved))
}

/// Returns the claim that a slice's spec took, which its plan goes on with.
pub fn claim(project: &Project, here: &Loop, slice: &Slice) -> Result<Option<Claim>> {
    if !project.root.join(&slice.spec_paths()[0]).exists() {
        return Ok(None);
    }
    let drafted_at =
        here.state.specs.iter().find(|spec| spec.slice == *slice).and_then(|spec| spec.drafted_at);
    Ok(numbers::own_claims(project, slice, drafted_at)?.pop())
}

/// Returns the path and text of the SPEC, and then those of the UI-SPEC if there is one.
pub fn files(project: &Project, slice: &Slice) -> Result<Vec<(String, String)>> {
    let [path, ui_path] = slice.spec_paths();
    let text = project.read(&path)?.ok_or_else(|| Error::new(format!("there is no spec at {path}")))?;
    let ui = project.read(&ui_path)?.map(|text| (ui_path, text));
    Ok([(path, text)].into_iter().chain(ui).collect())
}
