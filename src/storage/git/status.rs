//! The status of the checkout: its branch, its changes, and its distance from another branch.

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use super::{Oid, Repo};
use crate::base::error::Result;
use crate::base::process::ProgramReply;

/// The state of the checked-out branch, compared with another branch.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BranchStatus {
    pub branch: Option<String>,
    pub head: Option<Oid>,
    pub dirty: bool,
    /// `ahead` and `behind` are `None` if there is no commit to compare with.
    pub ahead: Option<usize>,
    pub behind: Option<usize>,
    pub recent_commits: Vec<String>,
    #[serde(skip)]
    other: String,
}

impl Repo {
    pub fn branch_status(&self, other: &str) -> Result<BranchStatus> {
        let (head, theirs) = (self.read_ref("HEAD")?, self.resolve(other)?);
        let beyond = |ends: Option<(Oid, Oid)>| {
            ends.map(|(tip, known)| self.commits_beyond(tip, &[known]).map(|commits| commits.len()))
                .transpose()
        };
        let log = head.map(|head| {
            self.git(["log", "-5", "--no-show-signature", "--format=%h %s", &head.to_string(), "--"]).text()
        });
        Ok(BranchStatus {
            branch: self.branch()?,
            head,
            dirty: self.is_dirty()?,
            ahead: beyond(head.zip(theirs))?,
            behind: beyond(theirs.zip(head))?,
            recent_commits: log.transpose()?.unwrap_or_default().lines().map(str::to_owned).collect(),
            other: other.to_owned(),
        })
    }

    /// The remote of the checked-out branch's upstream, and that upstream's short name.
    pub fn upstream(&self) -> Result<Option<(String, String)>> {
        let Some(branch) = self.branch()? else { return Ok(None) };
        let format = "--format=%(refname)%00%(upstream:remotename)%00%(upstream:short)";
        let name = format!("refs/heads/{branch}");
        let listed = self.git(["for-each-ref", format, &name]).text()?;
        let found =
            listed.lines().find_map(|line| line.strip_prefix(&name)?.strip_prefix('\0')?.split_once('\0'));
        Ok(found
            .filter(|(_, upstream)| !upstream.is_empty())
            .map(|(remote, upstream)| (remote.into(), upstream.into())))
    }

    /// Runs a plain fetch with a time limit, without prompting for a password.
    pub fn refresh(&self, remote: &str) -> Result<ProgramReply<()>> {
        let fetch = self.git([
            "fetch",
            "--quiet",
            "--no-write-fetch-head",
            "--no-auto-gc",
            "--no-recurse-submodules",
            "--",
            remote,
        ]);
        Ok(fetch.env("GIT_TERMINAL_PROMPT", "0").reply_within(Duration::from_secs(10))?.map(drop))
    }

    /// The shell command that git would open a commit message with.
    pub fn editor(&self) -> Result<String> {
        self.git(["var", "GIT_EDITOR"]).text()
    }
}

impl fmt::Display for BranchStatus {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let state = if self.dirty { "with uncommitted changes" } else { "clean" };
        write!(f, "{}, {state}", self.branch.as_deref().unwrap_or("a detached HEAD"))?;
        self.ahead.zip(self.behind).map_or(Ok(()), |(ahead, behind)| {
            write!(f, ", {ahead} ahead of {} and {behind} behind", self.other)
        })
    }
}
