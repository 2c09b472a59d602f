//! Gives detection a view of the project's files.

use crate::base::error::Result;
use crate::base::process;
use crate::model::project::Project;
use crate::proof::detect::ProjectFiles;

pub fn with_project_files<T>(project: &Project, with: impl FnOnce(&ProjectFiles) -> Result<T>) -> Result<T> {
    let root = &project.root;
    let works =
        |command: &str| process::shell(command, root, &[], 20_000).is_ok_and(|run| run.ending.passed());
    let files = project.repo.files(&project.prefix)?;
    with(&ProjectFiles { files: &files, read: &|path| Project::read_source(root, path), works: &works })
}
