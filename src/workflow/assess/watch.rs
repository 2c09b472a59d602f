//! Makes sure that the facts still describe the working tree after slow commands have run.

use super::Subject;
use crate::base::error::{Error, Result};
use crate::base::globs::Globs;
use crate::base::report::short_list;
use crate::model::ecosystem;
use crate::proof::work::Work;
use crate::storage::git::FileChange;

/// Fails if code changed while the tests ran. Files that they merely left behind get a notice.
pub(super) fn require_unchanged_code(work: &Work, subject: Subject) -> Result<Option<String>> {
    let (project, objects) = (work.snapshot.project, work.snapshot.objects());
    let declared = Globs::new(
        subject.planned().into_iter().flat_map(|(_, plan)| &plan.tasks).flat_map(|task| &task.files),
    )?;
    let committed = objects.tree_of(project.repo.read_ref("HEAD")?)?;
    let (mut code, mut left_behind) = (Vec::new(), Vec::new());
    for FileChange { path, old, .. } in work.snapshot.drift()? {
        let is_source = ecosystem::is_source(&path) && !ecosystem::is_generated(&path);
        // A run of the tests may write a first lock file, or compiled files, even where the plan declares them.
        let is_output = old.is_none() && ecosystem::is_lock_file(&path) || ecosystem::is_generated(&path);
        let is_code = is_source
            || declared.matches(&path) && !is_output
            || objects.lookup(committed, &project.in_repo(&path))?.is_some();
        if is_code { &mut code } else { &mut left_behind }.push(path);
    }
    if !code.is_empty() {
        return Err(Error::new(format!("the code changed while the tests ran, so nothing was recorded: {}", short_list(&code)))
            .hint("settle again once nothing is editing the files; if the tests write these files, keep them out of git with .gitignore"));
    }
    Ok((!left_behind.is_empty()).then(|| {
        format!("while the tests ran, files changed that are not ignored: {}", short_list(&left_behind))
    }))
}
