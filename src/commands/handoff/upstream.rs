//! Whether the branch has moved on elsewhere.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::files;
use crate::base::redact::redact;
use crate::base::report::one_line;
use crate::storage::git::Repo;

#[derive(Serialize, JsonSchema)]
pub struct Upstream {
    pub checked: bool,
    /// Why it was not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub branch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// How many of its commits HEAD lacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub behind: Option<usize>,
}

impl Upstream {
    /// A failed fetch is a reason, and no error.
    pub fn fetch(repo: &Repo) -> Result<Self> {
        let mut found =
            Self { checked: false, reason: None, branch: repo.branch()?, name: None, behind: None };
        found.reason = match repo.upstream()? {
            None if found.branch.is_none() => Some("detached".into()),
            None => Some("no-upstream".into()),
            Some(_) if files::refuse_if_read_only().is_err() => Some("read-only".into()),
            Some((remote, name)) => {
                let failure = repo.refresh(&remote)?.err();
                if failure.is_none() {
                    found.behind = repo.branch_status(&name)?.behind;
                }
                found.name = Some(name);
                failure.map(|said| format!("fetch-failed: {}", one_line(&redact(&said))))
            }
        };
        Ok(Self { checked: found.reason.is_none(), ..found })
    }
}
