//! What many commits each changed, asked of git in one go. Git keeps the trees of one commit for the next, where
//! reading them one by one would rebuild a large folder from its deltas each time.

use gix::objs::tree::EntryMode;

use super::{Oid, Repo, TreeEntry};
use crate::base::error::{Error, Result};
use crate::base::file_names;

/// A path that a commit has in a version that none of its parents has.
pub struct OwnChange {
    pub path: String,
    /// What each parent has there. A commit without parents has one `None`.
    pub old: Vec<Option<TreeEntry>>,
    pub new: Option<TreeEntry>,
}

impl Repo {
    /// Returns the commits that change something below `folder`, in their order, each with those changes.
    pub fn own_changes(&self, commits: &[Oid], folder: &str) -> Result<Vec<(Oid, Vec<OwnChange>)>> {
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let ids: String = commits.iter().map(|id| format!("{id}\n")).collect();
        let call = self.git([
            "diff-tree",
            "--stdin",
            "--root",
            "-r",
            "-c",
            "--raw",
            "--no-abbrev",
            "--no-renames",
            "-z",
        ]);
        let within = (!folder.is_empty()).then(|| format!(":(top,literal){folder}"));
        let listed = call.args(["--"]).args(within).input(ids)?.bytes()?;
        let mut fields = listed.split(|byte| *byte == 0).filter(|field| !field.is_empty());
        let mut all: Vec<(Oid, Vec<OwnChange>)> = Vec::new();
        while let Some(field) = fields.next().map(String::from_utf8_lossy) {
            if !field.starts_with(':') {
                all.push((field.trim().parse()?, Vec::new()));
                continue;
            }
            let change = fields.next().and_then(|path| parse_change(&field, path)).zip(all.last_mut());
            let (change, (_, changes)) =
                change.ok_or_else(|| Error::new(format!("git diff-tree printed `{field}`")))?;
            changes.push(change);
        }
        Ok(all)
    }
}

/// Parses a line of raw output: a colon for each parent, the modes, the ids, and a status.
fn parse_change(line: &str, path: &[u8]) -> Option<OwnChange> {
    let words: Vec<_> = line.trim_start_matches(':').split(' ').collect();
    let (modes, ids) = words.split_at(words.len() / 2);
    let mut entries = Vec::new();
    for (mode, id) in modes.iter().zip(ids) {
        entries.push(match u32::from_str_radix(mode, 8).ok()? {
            0 => None,
            mode => Some(TreeEntry { id: id.parse().ok()?, mode: EntryMode::try_from(mode).ok()? }),
        });
    }
    let new = entries.pop()?;
    Some(OwnChange { path: file_names::to_text(path), old: entries, new })
}
