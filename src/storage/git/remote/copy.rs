//! A copy of another repository, for reading its plans. Nothing of it is run, and only `.cadence/` is checked out.

use std::path::Path;

use crate::base::error::Result;
use crate::base::process::ProgramReply;
use crate::storage::git::{Oid, Repo, git_in};

impl Repo {
    /// Clones `url`, which as a relative path starts from `from`, and checks nothing out.
    pub fn clone_for_reading(from: &Path, url: &str, dir: &Path) -> Result<ProgramReply<()>> {
        let clone = git_in(from, ["clone", "--quiet", "--no-checkout", "--no-local", "--no-tags"])
            .args(["--no-recurse-submodules", "--template=", "--origin=origin"])
            .args(["--config=core.hooksPath=/dev/null", "--config=core.symlinks=false"])
            .args(["--config=cadence.remote=origin", "--", url])
            .args([dir]);
        Ok(clone.reply()?.map(drop))
    }

    /// Fetches every branch of a copy's `origin`.
    pub fn fetch_branches(&self) -> Result<ProgramReply<()>> {
        let fetch =
            self.git(["fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "origin"]);
        Ok(fetch.reply()?.map(drop))
    }

    /// Puts a copy's `.cadence/` folders at `commit`, whatever they held. It deletes the copy's own branches, which no
    /// fetch moves and which would pass for the integration branch.
    pub fn check_out_plans(&self, commit: Oid) -> Result<()> {
        self.git(["sparse-checkout", "set", "--no-cone", ".cadence/"]).bytes()?;
        self.git(["checkout", "--quiet", "--force", "--detach", &commit.to_string()]).bytes()?;
        for (name, tip) in self.refs_under("refs/heads/")? {
            self.delete_ref(&name, tip)?;
        }
        Ok(())
    }
}
