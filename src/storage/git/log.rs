//! What the commits of the code did: which lines they wrote, and which files they changed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use serde::Serialize;

use super::{Oid, Repo};
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::time::Time;

/// A commit's id, and the details of it that survive a rebase.
#[derive(Clone, Debug, Serialize)]
pub struct CommitInfo {
    pub id: Oid,
    pub author: String,
    #[serde(skip)]
    pub email: String,
    pub at: Time,
    pub subject: String,
}

/// The last change to a line, with the file's name and the line's number at that time.
pub struct BlamedLine {
    /// The commit that last changed the line, or `None` if the line is not committed yet.
    pub commit: Option<Oid>,
    pub path: String,
    pub line: usize,
}

/// The amount by which one commit changed one file.
pub struct Churn {
    pub commit: Oid,
    pub path: String,
    /// The number of lines added plus those removed, which is zero for a binary file.
    pub lines: u64,
}

impl Repo {
    /// Blames a range of lines, counted from 1, of a file in the working tree.
    pub fn blame(&self, path: &str, lines: &RangeInclusive<usize>) -> Result<Vec<BlamedLine>> {
        let range = format!("-L{},{}", lines.start(), lines.end());
        let listed = self.git(["blame", "--incremental", &range, "--", path]).text()?;
        let (mut lines, mut run) = (BTreeMap::new(), None);
        for row in listed.split('\n') {
            // Each group of lines starts with a header of line numbers, and ends with a `filename` row.
            let Some((commit, then, now, length)) = run else {
                run = parse_blame_header(row);
                continue;
            };
            if let Some(quoted) = row.strip_prefix("filename ") {
                let (path, _) =
                    gix::quote::ansi_c::undo(quoted.into()).doing(|| "git blame named no file")?;
                let commit = Some(commit).filter(|commit: &Oid| !commit.0.is_null());
                let blamed = |at| (now + at, BlamedLine { commit, path: path.to_string(), line: then + at });
                lines.extend((0..length).map(blamed));
                run = None;
            }
        }
        Ok(lines.into_values().collect())
    }

    /// Lists the commits that `tip` has and `since` lacks, newest first. `flags` go to `git rev-list`.
    pub fn commit_infos(&self, since: Option<Oid>, tip: Oid, flags: &[String]) -> Result<Vec<CommitInfo>> {
        let listed = self
            .git(["rev-list", "--topo-order", "--no-commit-header", "--format=%H%x00%aN%x00%aE%x00%at%x00%s"])
            .args(flags)
            .args([tip.to_string()].into_iter().chain(since.map(|since| format!("^{since}"))))
            .args(["--"])
            .text()?;
        let read = |row: &str| {
            let [id, author, email, second, subject] = row.splitn(5, '\0').collect::<Vec<_>>()[..] else {
                return Err(Error::new(format!("git rev-list printed `{row}`")));
            };
            let at = Time::at_second(second.parse().doing(|| format!("the commit {id} has no time"))?)?;
            let email = email.to_lowercase();
            Ok(CommitInfo { id: id.parse()?, author: author.into(), email, at, subject: subject.into() })
        };
        listed.split('\n').filter(|row| !row.is_empty()).map(read).collect()
    }

    pub fn describe(&self, commit: Oid) -> Result<CommitInfo> {
        let found = self.commit_infos(None, commit, &["--max-count=1".into()])?.pop();
        found.ok_or_else(|| Error::new(format!("this clone lacks the commit {commit}")))
    }

    /// The commits after `since` that may change something under `path`, merges among them, oldest first.
    pub fn commits_under(&self, since: Option<Oid>, tip: Oid, path: &str) -> Result<Vec<Oid>> {
        let walk = self.git(["rev-list", "--full-history", "--topo-order", "--reverse", &tip.to_string()]);
        let walk = walk.args(since.map(|since| format!("^{since}")));
        walk.args(["--", &format!(":(top,literal){path}")]).text()?.lines().map(str::parse).collect()
    }

    /// Every name that a file has had up to `tip`.
    pub fn names_of(&self, tip: Oid, path: &str) -> Result<BTreeSet<String>> {
        let walk =
            ["log", "--follow", "--no-show-signature", "--no-relative", "--format=", "--name-only", "-z"];
        let listed =
            self.git(walk).args([tip.to_string(), "--".into(), format!(":(top,literal){path}")]).text()?;
        Ok(listed.split_terminator('\0').map(str::to_owned).collect())
    }

    /// How much each of these commits changed each file. A file that moved has its new name.
    pub fn churn(&self, commits: &[Oid]) -> Result<Vec<Churn>> {
        let ids: String = commits.iter().map(|id| format!("{id}\n")).collect();
        let call =
            self.git(["diff-tree", "--stdin", "--root", "-r", "-M", "--numstat", "-z", "--no-textconv"]);
        let listed = call.input(&ids)?.text()?;
        let (mut fields, mut all, mut current) = (listed.split_terminator('\0'), Vec::new(), None);
        while let Some(field) = fields.next() {
            let (Some(commit), &[added, removed, path]) =
                (current, &field.splitn(3, '\t').collect::<Vec<_>>()[..])
            else {
                current = Some(field.parse()?);
                continue;
            };
            let path = if path.is_empty() { fields.nth(1).unwrap_or_default() } else { path };
            let lines = [added, removed].iter().filter_map(|number| number.parse::<u64>().ok()).sum();
            all.push(Churn { commit, path: path.into(), lines });
        }
        Ok(all)
    }
}

/// Parses a header of `git blame --incremental`: the commit, the line number then and now, and the length.
fn parse_blame_header(row: &str) -> Option<(Oid, usize, usize, usize)> {
    let [commit, then, now, length] = row.split(' ').collect::<Vec<_>>()[..] else { return None };
    Some((commit.parse().ok()?, then.parse().ok()?, now.parse().ok()?, length.parse().ok()?))
}

impl std::fmt::Display for CommitInfo {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} {} ({}, {})", self.id.short(), self.subject, self.author, self.at.date())
    }
}
