//! Commands on a plan.

pub mod abandon;
mod apart;
pub mod approve;
pub mod check;
pub mod edit;
pub mod new;
pub mod renumber;
pub mod reopen;
pub mod retire;

use crate::error::{Error, Result};
use crate::evidence::traces;
use crate::ids::Slice;
use crate::plan::{Frontmatter, Status};
use crate::project::Project;
use crate::record::is_settled_by_import;
use crate::redact::redact;
use crate::state::{OpenSlice, Opening, State};

/// A slice that this worktree's loop has not seen before.
fn open(project: &Project, slice: &Slice) -> Result<OpenSlice> {
    let (branch, head) = (project.repo.branch()?, project.repo.read_ref("HEAD")?);
    Ok(OpenSlice::new(
        slice.clone(),
        Opening { branch, head, settings: traces::settings(&project.config)?, flow: None },
        Vec::new(),
    ))
}

fn refuse_closed(project: &Project, state: &State, slice: &Slice, text: &str) -> Result<()> {
    let front = Frontmatter::read(text);
    if front.is_closed() || is_settled_by_import(project, state, slice, text)? {
        let status = if front.is_closed() { front.status } else { Status::Settled };
        return Err(Error::new(format!("{slice} is {status}"))
            .hint(format!("to work on it again, run `git cadence draft reopen {}`", slice.args())));
    }
    Ok(())
}

/// Parses a `--reason`, which goes into the store.
fn reason(text: &str) -> Result<String> {
    match text.trim() {
        "" => Err(Error::new("a reason cannot be blank")),
        text => Ok(redact(text)),
    }
}
