//! Questions about ancestry, which git answers because it knows about shallow and partial clones.

use super::{Oid, Repo};
use crate::base::error::Result;
use crate::base::files;

impl Repo {
    /// The commit that a user's revision names.
    pub fn resolve(&self, revision: &str) -> Result<Option<Oid>> {
        let peeled = format!("{revision}^{{commit}}");
        let answer = self.git(["rev-parse", "--verify", "--quiet", "--end-of-options", &peeled]).answer()?;
        answer.map(|id| id.parse()).transpose()
    }

    /// The newest commit that `commit` shares with any of `others`.
    pub fn merge_base(&self, commit: Oid, others: &[Oid]) -> Result<Option<Oid>> {
        if others.contains(&commit) {
            return Ok(Some(commit));
        }
        if others.is_empty() {
            return Ok(None);
        }
        let ids = std::iter::once(&commit).chain(others).map(Oid::to_string);
        self.git(["merge-base"]).args(ids).answer()?.map(|id| id.parse()).transpose()
    }

    pub fn is_shallow(&self) -> bool {
        self.common_dir.join("shallow").exists()
    }

    /// Whether a shallow clone lacks a commit's parents, which makes the commit seem to have added every
    /// file.
    pub fn is_cut_off(&self, commit: Oid) -> Result<bool> {
        let listed = files::read(&self.common_dir.join("shallow"))?.unwrap_or_default();
        Ok(listed.contains(&commit.to_string())
            && self.objects().commit(commit)?.is_some_and(|commit| !commit.parents.is_empty()))
    }

    /// The commits after `since` up to `until` that change something under `path`, newest first.
    /// Merges are left out.
    pub fn commits_touching(&self, since: Option<Oid>, until: Oid, path: &str) -> Result<Vec<Oid>> {
        self.touching("--topo-order", since, until, path)
    }

    /// Like [`Repo::commits_touching`], but includes commits whose change a merge discarded.
    pub fn commits_ever_touching(&self, since: Option<Oid>, until: Oid, path: &str) -> Result<Vec<Oid>> {
        self.touching("--full-history", since, until, path)
    }

    fn touching(&self, walk: &str, since: Option<Oid>, until: Oid, path: &str) -> Result<Vec<Oid>> {
        if since == Some(until) {
            return Ok(Vec::new());
        }
        let listed = self
            .git(["rev-list", walk, "--no-merges", &until.to_string()])
            .args(since.map(|since| format!("^{since}")))
            .args(["--", &format!(":(top,literal){path}")])
            .text()?;
        listed.lines().map(str::parse).collect()
    }

    /// Whether there are commits after `since` up to `until`, and the configured git author wrote none of
    /// them.
    pub fn are_all_by_others(&self, since: Oid, until: Oid) -> Result<bool> {
        let authors = self
            .git(["rev-list", "--no-commit-header", "--format=%ae", &format!("{since}..{until}"), "--"])
            .text()?;
        let own = self.author().email;
        Ok(!authors.is_empty() && !authors.lines().any(|email| email.eq_ignore_ascii_case(&own)))
    }

    /// Describes the commits after `since` up to `until` that change something under `folder`, and that the configured
    /// git author did not write. Merges are left out.
    pub fn commits_by_others(&self, since: Oid, until: Oid, folder: &str) -> Result<Vec<String>> {
        if since == until {
            return Ok(Vec::new());
        }
        let range = [format!("{since}..{until}"), "--".into(), format!(":(top,literal){folder}")];
        let listed = self
            .git(["rev-list", "--no-merges", "--no-commit-header", "--format=%ae%x00%an%x00%h"])
            .args(range)
            .text()?;
        let own = self.author();
        let commits = listed.lines().filter_map(|line| match line.split('\0').collect::<Vec<_>>()[..] {
            // People commit under one name from several addresses.
            [email, name, id] if !email.eq_ignore_ascii_case(&own.email) && name != own.name => {
                Some(format!("{id} by {name}"))
            }
            _ => None,
        });
        Ok(commits.collect())
    }

    /// Returns the local and remote branches that pass a filter of `git for-each-ref`, by their full names.
    pub fn branches(&self, filter: &[&str]) -> Result<Vec<(String, Oid)>> {
        let list = self.git(["for-each-ref", "--format=%(objectname) %(refname)"]).args(filter);
        let listed = list.args(["refs/heads", "refs/remotes"]).text()?;
        let branches = listed
            .lines()
            .filter_map(|line| line.split_once(' '))
            .filter(|(_, name)| !name.ends_with("/HEAD"));
        branches.map(|(id, name)| Ok((name.to_owned(), id.parse()?))).collect()
    }

    /// How many commits HEAD has, counting no further than `limit`.
    pub fn count_commits(&self, limit: usize) -> Result<usize> {
        let Some(head) = self.read_ref("HEAD")? else { return Ok(0) };
        Ok(self.git(["rev-list", &format!("--max-count={limit}"), &head.to_string()]).text()?.lines().count())
    }

    /// Returns the branch that work is most likely merged into.
    pub fn likely_integration_branch(&self) -> Result<String> {
        if let Some(branch) = self.default_branch()? {
            return Ok(branch);
        }
        for name in ["main", "master", "trunk", "develop"] {
            if self
                .read_ref(&format!("refs/heads/{name}"))?
                .or(self.read_ref(&format!("refs/remotes/origin/{name}"))?)
                .is_some()
            {
                return Ok(name.to_owned());
            }
        }
        Ok(self.branch()?.unwrap_or_else(|| "main".into()))
    }

    /// Returns the message of each commit after `since` up to `until`, apart from merges.
    pub fn messages(&self, since: Option<Oid>, until: Oid) -> Result<Vec<String>> {
        let list = self.git([
            "rev-list",
            "--no-merges",
            "--no-commit-header",
            "--format=%B%x00",
            &until.to_string(),
        ]);
        let listed = list.args(since.map(|since| format!("^{since}"))).args(["--"]).text()?;
        Ok(listed
            .split('\0')
            .map(str::trim)
            .filter(|message| !message.is_empty())
            .map(str::to_owned)
            .collect())
    }

    /// The branch that `origin` calls its default.
    pub fn default_branch(&self) -> Result<Option<String>> {
        let target = self.git(["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]).answer()?;
        Ok(target.and_then(|name| name.strip_prefix("refs/remotes/origin/").map(str::to_owned)))
    }
}
