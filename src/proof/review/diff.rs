//! A slice's work as a reviewer sees it. It is made from the objects, so that no setting or attribute
//! of git can hide a file.

use std::time::Duration;

use crate::base::error::Result;
use crate::base::globs::Globs;
use crate::base::redact::redact_code;
use crate::base::report::escape_controls;
use crate::model::ecosystem::{is_lock_file, is_source};
use crate::model::review::DiffExtent;
use crate::proof::work::Work;
use crate::storage::git::{FileChange, Objects, TreeEntry};

/// The work as a patch that is safe to send to a reviewer.
pub struct Diff {
    /// The patch, redacted and cut to the size limit.
    pub(super) text: String,
    /// Every added line, uncut and unredacted. These never leave this process.
    pub(super) added: Vec<Added>,
    pub(super) files: Vec<String>,
    /// The ids of the changed files' contents.
    pub(super) identity: String,
    pub(super) extent: DiffExtent,
}

/// One line that the work added.
pub(super) struct Added {
    pub file: String,
    pub line: usize,
    pub text: String,
}

fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether `path` holds environment variables, all of whose values are treated as secrets.
fn is_dotenv(path: &str) -> bool {
    (path.ends_with(".env") || name(path) == ".envrc" || name(path).starts_with(".env.")) && !is_source(path)
}

impl Diff {
    /// Builds a patch of at most `cap` bytes. The files that `first` matches come first, so they are cut
    /// last.
    pub fn of(work: &Work, first: &Globs, cap: usize) -> Result<Self> {
        let mut changes: Vec<_> = work.changes.iter().collect();
        // Lock files go last, because one alone can fill the cap.
        changes.sort_by_key(|change| (is_lock_file(&change.path), !first.matches(&change.path)));
        let mut diff = Self {
            text: String::new(),
            added: Vec::new(),
            files: work.paths().map(str::to_owned).collect(),
            identity: format!("{:?}", work.blobs()),
            extent: DiffExtent { files: changes.len(), ..DiffExtent::default() },
        };
        for change in changes {
            let patch = diff.patch(work.snapshot.objects(), change)?;
            diff.extent.bytes += patch.len();
            let room = cap.saturating_sub(diff.text.len());
            if patch.len() <= room {
                diff.text += &patch;
                continue;
            }
            diff.extent.cut.push(change.path.clone());
            let fitting = &patch[..patch.floor_char_boundary(room)];
            diff.text += &fitting[..fitting.rfind('\n').map_or(0, |at| at + 1)];
        }
        Ok(diff)
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    fn patch(&mut self, objects: Objects, FileChange { path, old, new }: &FileChange) -> Result<String> {
        let shown = escape_controls(path).replace('\n', "\\n");
        let side = |entry: &Option<TreeEntry>, letter| {
            entry.map_or("/dev/null".into(), |_| format!("{letter}/{shown}"))
        };
        let mut patch = format!("--- {}\n+++ {}\n", side(old, 'a'), side(new, 'b'));
        if old.iter().chain(new).any(|entry| entry.is_submodule()) {
            return Ok(patch + "(a submodule)\n");
        }
        let sizes = old.iter().chain(new).map(|entry| objects.size(entry.id)).collect::<Result<Vec<_>>>()?;
        if sizes.iter().any(|size| *size > 32 << 20) {
            self.extent.cut.push(path.clone());
            return Ok(patch + "(a file that is too large to show)\n");
        }
        let content =
            |entry: &Option<TreeEntry>| entry.map_or(Ok(Vec::new()), |entry| objects.blob(entry.id));
        let (before, after) = (content(old)?, content(new)?);
        // Source code still runs with a NUL or a Latin-1 byte in a comment, so a file is binary only if
        // it has both.
        let is_binary = |bytes: &[u8]| bytes.contains(&0) && str::from_utf8(bytes).is_err();
        if is_binary(&after) || new.is_none() && is_binary(&before) {
            return Ok(patch + &format!("(a binary file, now of {} bytes)\n", after.len()));
        }
        if new.is_some_and(|entry| !entry.is_file()) {
            patch += "(a symbolic link)\n";
        }
        let (before, after) = (String::from_utf8_lossy(&before), String::from_utf8_lossy(&after));
        let lines =
            similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(&*before, &*after);
        let inserted = lines.iter_all_changes().filter(|change| change.old_index().is_none());
        self.added.extend(inserted.filter_map(|change| {
            Some(Added { file: path.clone(), line: change.new_index()? + 1, text: change.value().to_owned() })
        }));
        if is_dotenv(path) {
            return Ok(patch + "(a file of environment variables, whose content is withheld)\n");
        }
        let holds_a_key = [&before, &after].iter().any(|text| text.contains("PRIVATE KEY"));
        // In source code a secret must be quoted, so bare words there need no redaction.
        Ok(patch
            + &redact_code(&lines.unified_diff().context_radius(8).to_string(), is_source(path), holds_a_key))
    }
}
