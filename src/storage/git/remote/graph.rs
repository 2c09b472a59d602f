//! How the histories of two clones relate.

use crate::base::error::{ErrorContext, Result};
use crate::base::process::TrustedCommand;
use crate::base::time::Time;
use crate::storage::git::{Oid, Repo};

fn listed_ids(call: TrustedCommand) -> Result<Vec<Oid>> {
    call.answer()?.unwrap_or_default().lines().map(str::parse).collect()
}

fn id_args(ids: &[Oid]) -> impl Iterator<Item = String> {
    ids.iter().map(Oid::to_string)
}

impl Repo {
    /// Returns all the best common ancestors of `commit` and a merge of `others`.
    pub fn merge_bases(&self, commit: Oid, others: &[Oid]) -> Result<Vec<Oid>> {
        listed_ids(self.git(["merge-base", "--all", &commit.to_string()]).args(id_args(others)))
    }

    /// The commits that `tip` reaches and `known` do not.
    pub fn commits_beyond(&self, tip: Oid, known: &[Oid]) -> Result<Vec<Oid>> {
        if known.contains(&tip) {
            return Ok(Vec::new());
        }
        listed_ids(self.git(["rev-list", &tip.to_string(), "--not"]).args(id_args(known)).args(["--"]))
    }

    /// The commits without a parent that `tip` reaches.
    pub fn roots(&self, tip: Oid) -> Result<Vec<Oid>> {
        listed_ids(self.git(["rev-list", "--max-parents=0", &tip.to_string(), "--"]))
    }

    /// The files that `tips` reach and `known` do not, in any commit, each with one of its paths.
    pub fn blobs_beyond(&self, tips: &[Oid], known: &[Oid]) -> Result<Vec<(Oid, String)>> {
        // Git does not exclude the files of a commit from an unrelated history unless its tree is named too.
        let trees = known.iter().map(|commit| format!("{commit}^{{tree}}"));
        let listed = self
            .git(["rev-list", "--objects", "--topo-order", "--filter=object:type=blob"])
            .args(id_args(tips))
            .args(["--not"])
            .args(id_args(known).chain(trees))
            .args(["--"])
            .text()?;
        let named = listed.lines().filter_map(|line| line.split_once(' '));
        named.map(|(id, path)| Ok((id.parse()?, path.to_owned()))).collect()
    }

    /// Returns when a path was last written in the history of `tips`, in seconds, or zero if it never was.
    pub fn written_at(&self, tips: &[Oid], path: &str) -> Result<i64> {
        let last = listed_ids(
            self.git(["rev-list", "--max-count=1"])
                .args(id_args(tips))
                .args(["--", &format!(":(top,literal){path}")]),
        )?;
        last.first().map_or(Ok(0), |commit| self.commit_seconds(*commit))
    }

    pub fn commit_time(&self, id: Oid) -> Result<Time> {
        Time::at_second(self.commit_seconds(id)?)
    }

    fn commit_seconds(&self, id: Oid) -> Result<i64> {
        let failed = || format!("could not read the commit {id}");
        Ok(self.gix.find_commit(id.0).doing(failed)?.time().doing(failed)?.seconds)
    }
}
