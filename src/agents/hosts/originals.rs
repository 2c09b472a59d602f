//! Remembers a user's files as they were before an install, so that an uninstall can put them back byte for byte.
//! Taking our entries out cannot tell that a list was there already and empty, or that a file lacked its last line end.

use std::path::{Path, PathBuf};

use super::FileEdit;
use crate::base::error::Result;
use crate::base::files;
use crate::base::hash::sha256;
use crate::model::project::Project;

/// The place of the original that an install turned into `text`. An edit of the user's since gives another place.
fn place(project: &Project, path: &Path, text: &str) -> PathBuf {
    project
        .repo
        .shared_path("before-install")
        .join(sha256(&format!("{}\0{text}", project.prefix.clone() + &path.to_string_lossy())))
}

/// Call this before an install's edit is applied. `is_untouched` says that the file holds nothing of ours.
pub fn remember(project: &Project, edit: &FileEdit, is_untouched: bool) -> Result<()> {
    let (Some(before), Some(after)) = (&edit.before, &edit.content) else { return Ok(()) };
    let original =
        if is_untouched { Some(before.clone()) } else { files::read(&place(project, &edit.path, before))? };
    original.map_or(Ok(()), |original| files::write(&place(project, &edit.path, after), original))
}

/// Turns an uninstall's edit into one that restores the original, if the file is still as the install left it.
pub fn restore(project: &Project, edit: FileEdit) -> Result<FileEdit> {
    let (Some(before), true) = (&edit.before, edit.changes_anything()) else { return Ok(edit) };
    Ok(match files::read(&place(project, &edit.path, before))? {
        Some(original) => FileEdit::new(&edit.path, Some(before), Some(original)),
        None => edit,
    })
}
