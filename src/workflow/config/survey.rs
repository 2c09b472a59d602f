//! Gives detection a view of the project's files.

use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::base::{files, process};
use crate::model::config::ExistingFailures;
use crate::model::policy::BaselineMode;
use crate::model::project::{DIR, Project};
use crate::proof::detect;
use crate::proof::detect::ProjectFiles;
use crate::storage::git::Repo;
use crate::workflow::Context;

pub fn with_project_files<T>(project: &Project, with: impl FnOnce(&ProjectFiles) -> Result<T>) -> Result<T> {
    let root = &project.root;
    let works =
        |command: &str| process::shell(command, root, &[], 20_000).is_ok_and(|run| run.ending.passed());
    let files = project.repo.files(&project.prefix)?;
    with(&ProjectFiles { files: &files, read: &|path| Project::read_source(root, path), works: &works })
}

/// Returns the nearest folder at or above `dir` that is the top of a project, or else the top of the repository.
pub fn nearest_project_root(repo: &Repo, dir: &Path) -> Result<PathBuf> {
    for each in dir.ancestors().take_while(|each| each.starts_with(&repo.root)) {
        if files::names(each)?.iter().any(|name| name == DIR || detect::is_marker(name)) {
            return Ok(each.to_owned());
        }
    }
    Ok(repo.root.clone())
}

/// Returns the nearest project. Where nobody has run `init`, it has the strict settings that `init` would write, apart
/// from those for the tests, which take a moment to detect.
pub fn project_or_bare(cx: &Context) -> Result<(Project, bool)> {
    if let Some(project) = cx.project_if_any()? {
        return Ok((project, true));
    }
    let repo = Repo::open(&cx.dir)?;
    let (root, branch) = (nearest_project_root(&repo, &cx.dir)?, repo.likely_integration_branch()?);
    let mut project = Project::at(repo, &root);
    project.config.phase_guard.integration_ref = branch;
    let settings = &mut project.config.verification;
    (settings.baseline, settings.wrong_answers) = (BaselineMode::Require, BaselineMode::Require);
    settings.existing_failures = ExistingFailures::Flag;
    Ok((project, false))
}
