//! A planned change to one of a host's files. All edits are planned before any is applied, so that a file
//! that cannot be understood stops an install before it has written anything.

use std::path::{Path, PathBuf};

use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::files;
use crate::base::report::{Text, count};

choice! {
    /// What an edit does to its file. `Kept` means that the user's own file is where ours would go.
    EditAction { Create = "create", Update = "update", Remove = "remove", Unchanged = "unchanged", Kept = "kept" }
}

/// A planned change to one file.
#[derive(Serialize)]
pub struct FileEdit {
    /// The path is absolute, or relative to the project's folder.
    pub path: PathBuf,
    pub action: EditAction,
    /// The reason why the file is kept as it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip)]
    pub(super) before: Option<String>,
    #[serde(skip)]
    pub(super) content: Option<String>,
}

impl FileEdit {
    /// In `before` and `after`, `None` means that the file does not exist.
    pub(super) fn new(path: &Path, before: Option<&str>, after: Option<String>) -> Self {
        let action = match (before, after.as_deref()) {
            (before, after) if before == after => EditAction::Unchanged,
            (None, _) => EditAction::Create,
            (_, None) => EditAction::Remove,
            _ => EditAction::Update,
        };
        Self { path: path.to_owned(), action, note: None, before: before.map(str::to_owned), content: after }
    }

    pub(super) fn kept(path: &Path, note: String) -> Self {
        Self {
            path: path.to_owned(),
            action: EditAction::Kept,
            note: Some(note),
            before: None,
            content: None,
        }
    }

    pub fn changes_anything(&self) -> bool {
        !matches!(self.action, EditAction::Unchanged | EditAction::Kept)
    }

    /// Whether the file held anything but white space.
    pub fn had_text(&self) -> bool {
        self.before.as_ref().is_some_and(|text| !text.trim_start_matches('\u{feff}').trim().is_empty())
    }

    /// Lists the lines that the edit drops and adds, marked as in a diff. Blank ones are left out.
    pub fn changed_lines(&self) -> Vec<String> {
        let [old, new] = [&self.before, &self.content].map(|text| text.as_deref().unwrap_or_default());
        let diff = TextDiff::from_lines(old, new);
        let changes = diff
            .iter_all_changes()
            .filter(|each| each.tag() != ChangeTag::Equal && !each.value().trim().is_empty());
        changes.map(|each| format!("{} {}", each.tag(), each.value().trim_end())).collect()
    }

    pub fn apply(&self, root: &Path) -> Result<()> {
        if !self.changes_anything() {
            return Ok(());
        }
        files::refuse_if_read_only()?;
        let path = root.join(&self.path);
        if let Some(content) = &self.content {
            return files::write(&path, content);
        }
        files::delete(&path)?;
        // Folders that are now empty go too. `remove_dir` fails on the first one that still holds something.
        for dir in path.ancestors().skip(1).take_while(|dir| dir.starts_with(root) && *dir != root) {
            if std::fs::remove_dir(dir).is_err() {
                break;
            }
        }
        Ok(())
    }
}

/// Gives `text` the line ends of the file that it replaces.
pub fn with_line_ends_of(existing: Option<&str>, text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    if existing.is_some_and(|existing| existing.contains("\r\n")) { text.replace('\n', "\r\n") } else { text }
}

/// Lists the edits. The command files of one folder share a line, because there are many.
pub fn show_edits(out: &mut Text, edits: &[FileEdit], dry_run: bool) {
    let folder = |edit: &FileEdit| {
        let mut parts = edit.path.ancestors();
        let command = parts
            .find(|part| part.file_name().is_some_and(|name| name.to_string_lossy().starts_with("cadence-")));
        command.and_then(Path::parent).map(Path::to_owned)
    };
    let changes: Vec<_> = edits.iter().filter(|edit| edit.changes_anything()).collect();
    for group in
        changes.chunk_by(|a, b| a.action == b.action && folder(a).is_some() && folder(a) == folder(b))
    {
        let what = match (group, folder(group[0])) {
            ([_, _, ..], Some(dir)) => format!("{} in {}", count(group.len(), "command"), dir.display()),
            _ => group[0].path.display().to_string(),
        };
        let action = group[0].action;
        out.line(if dry_run { format!("  would {action} {what}") } else { format!("  {action}d {what}") });
    }
    for edit in edits {
        if let Some(note) = &edit.note {
            out.warn(format!("{} is left as it is: {note}", edit.path.display()));
        }
    }
}
