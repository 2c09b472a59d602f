//! The commits that changed one file of the store.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Store;
use crate::base::error::Result;
use crate::base::time::Time;
use crate::storage::git::Oid;

/// A commit that changed one file of the store.
#[derive(Serialize)]
pub struct StoreWrite {
    pub commit: Oid,
    pub at: Time,
    /// The commit's git author.
    pub author: String,
    pub actor: Option<String>,
    pub subject: String,
    /// The file's blob in the commit's first parent, and in the commit itself.
    #[serde(skip)]
    pub versions: [Option<Oid>; 2],
}

impl Store<'_> {
    /// Lists the writes to a file, each after those that it builds on. A merge is listed only if its version
    /// differs from every parent's.
    pub fn history(&self, path: &str) -> Result<Vec<StoreWrite>> {
        let (objects, path) = (self.repo.objects(), self.whole_path(path));
        let version = |commit| Ok(objects.lookup(objects.tree_of(Some(commit))?, &path)?.map(|file| file.id));
        let Some(tip) = self.tip()? else { return Ok(Vec::new()) };
        let (mut writes, mut seen) = (Vec::new(), BTreeSet::new());
        // A write waits on the stack until its parents are done.
        let mut pending = vec![HistoryVisit::Commit(tip, version(tip)?)];
        while let Some(visit) = pending.pop() {
            match visit {
                HistoryVisit::Write(commit, versions) => writes.push(self.describe(commit, versions)?),
                HistoryVisit::Commit(commit, now) if seen.insert(commit) => {
                    let parents = objects.commit(commit)?.map(|found| found.parents).unwrap_or_default();
                    let before = parents.iter().map(|parent| version(*parent)).collect::<Result<Vec<_>>>()?;
                    let first = before.first().copied().flatten();
                    if now != first && !(now.is_some() && before.contains(&now)) {
                        pending.push(HistoryVisit::Write(commit, [first, now]));
                    }
                    let earlier = parents.into_iter().zip(before).rev();
                    // A parent that lacks the file is followed only if this commit lacks it too; otherwise
                    // the file began here.
                    let earlier = earlier.filter(|(_, then)| then.is_some() || now.is_none());
                    pending.extend(earlier.map(|(parent, then)| HistoryVisit::Commit(parent, then)));
                }
                HistoryVisit::Commit(..) => {}
            }
        }
        Ok(writes)
    }

    fn describe(&self, commit: Oid, versions: [Option<Oid>; 2]) -> Result<StoreWrite> {
        let (author, at, message) = self.repo.objects().authorship(commit)?;
        let actor = message.lines().rev().find_map(|line| line.strip_prefix("Actor: ")).map(str::to_owned);
        Ok(StoreWrite {
            commit,
            at,
            author,
            actor,
            subject: message.lines().next().unwrap_or_default().into(),
            versions,
        })
    }
}

/// An item on the stack of [`Store::history`]: a commit to examine, or a write to report.
enum HistoryVisit {
    Commit(Oid, Option<Oid>),
    Write(Oid, [Option<Oid>; 2]),
}
