//! Checks whether the upstream branch has commits that this clone lacks.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::files;
use crate::base::redact::redact;
use crate::base::report::one_line;
use crate::storage::git::Repo;

/// An upstream status says how far HEAD is behind its upstream branch, if that could be checked.
#[derive(Serialize, JsonSchema)]
pub struct UpstreamStatus {
    pub checked: bool,
    /// Why the upstream branch was not checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub branch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// How many commits of the upstream branch HEAD lacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub behind: Option<usize>,
}

impl UpstreamStatus {
    /// Fetches the upstream branch. A failed fetch is reported in `reason`, and is not an error.
    pub fn fetch(repo: &Repo) -> Result<Self> {
        let mut status =
            Self { checked: false, reason: None, branch: repo.branch()?, name: None, behind: None };
        status.reason = match repo.upstream()? {
            None if status.branch.is_none() => Some("detached".into()),
            None => Some("no-upstream".into()),
            Some(_) if files::refuse_if_read_only().is_err() => Some("read-only".into()),
            Some((remote, name)) => {
                let failure = repo.refresh(&remote)?.err();
                if failure.is_none() {
                    status.behind = repo.branch_status(&name)?.behind;
                }
                status.name = Some(name);
                failure.map(|stderr| format!("fetch-failed: {}", one_line(&redact(&stderr))))
            }
        };
        Ok(Self { checked: status.reason.is_none(), ..status })
    }
}
