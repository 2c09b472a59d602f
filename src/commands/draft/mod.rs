//! Commands on a plan.

pub mod abandon;
pub mod approve;
pub mod check;
pub mod edit;
pub mod new;
pub mod reopen;
pub mod retire;

use crate::error::{Error, Result};
use crate::evidence::traces;
use crate::ids::Slice;
use crate::plan::Frontmatter;
use crate::project::Project;
use crate::redact::redact;
use crate::state::{OpenSlice, Opening};

/// A slice that this worktree's loop has not seen before.
fn open(project: &Project, slice: &Slice) -> Result<OpenSlice> {
    let (branch, head) = (project.repo.branch()?, project.repo.read_ref("HEAD")?);
    Ok(OpenSlice::new(
        slice.clone(),
        Opening { branch, head, settings: traces::settings(&project.config)? },
        Vec::new(),
    ))
}

fn refuse_closed(slice: &Slice, text: &str) -> Result<()> {
    let front = Frontmatter::read(text);
    if front.is_closed() {
        return Err(Error::new(format!("{slice} is {}", front.status))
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
