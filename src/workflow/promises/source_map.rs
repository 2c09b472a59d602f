//! Which promises and tests rest on the files of a slice.

use std::collections::BTreeSet;

use serde::Serialize;

use super::subjects::ModuleIndex;
use super::{Promise, Promises, find_subjects};
use crate::base::error::{Error, Result};
use crate::base::globs::overlap;
use crate::base::ids::{CriterionRef, Slice};
use crate::model::plan;
use crate::model::project::Project;
use crate::model::state::ActiveSlice;
use crate::proof::sources::Sources;
use crate::proof::work::Work;

/// The files of a slice, each with what a change to it can break.
#[derive(Default)]
pub struct SourceMap {
    pub files: Vec<MappedFile>,
    /// The promises that rest on any of the files, newest first, with their tests as they are now.
    pub promises: Vec<Promise>,
    /// Why some landed slices are left out.
    pub unreadable: Vec<Error>,
    /// The settled slices that are left out because they have not landed.
    pub not_landed: Vec<Slice>,
}

/// One file or pattern of a slice.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MappedFile {
    pub path: String,
    pub promises: Vec<CriterionRef>,
    /// The files that hold the tests of those promises, that import this file, or that are named after it.
    pub test_files: BTreeSet<String>,
}

impl SourceMap {
    pub fn of(project: &Project, active: &ActiveSlice) -> Result<Self> {
        let paths = files_of(project, active)?;
        if paths.is_empty() {
            return Ok(Self::default());
        }
        let mut landed = Promises::landed(project)?;
        let sources =
            Sources::new(project, &project.config, &landed.test_globs(project))?.for_display(project);
        landed.locate(project, &sources, None)?;
        find_subjects(project, &mut landed.in_force)?;
        let mut promises = landed.in_force;
        promises.retain(|promise| paths.iter().any(|path| promise.rests_on(path)));
        promises.reverse();

        let (index, mut subjects) = (ModuleIndex::of(sources.files().cloned()), Vec::new());
        for test_file in sources.test_files() {
            let text = sources.read(test_file)?.unwrap_or_default();
            subjects.push((test_file, index.subjects_of(test_file, &text)));
        }
        let mut files = Vec::new();
        for path in paths {
            let resting = Vec::from_iter(promises.iter().filter(|promise| promise.rests_on(&path)));
            let of_promises = resting.iter().flat_map(|promise| &promise.tests).map(|test| &test.file);
            let importing = subjects.iter().filter(|(_, code)| code.iter().any(|file| overlap(&path, file)));
            let test_files = of_promises.chain(importing.map(|(test_file, _)| *test_file));
            files.push(MappedFile {
                promises: resting.iter().map(|promise| promise.full_name()).collect(),
                test_files: test_files.filter(|file| !file.is_empty() && **file != path).cloned().collect(),
                path,
            });
        }
        Ok(Self { files, promises, unreadable: landed.unreadable, not_landed: landed.not_landed })
    }
}

/// Returns the files that the plan declares. A plan may have no tasks, and then its files are those that have changed.
fn files_of(project: &Project, active: &ActiveSlice) -> Result<BTreeSet<String>> {
    let declared =
        BTreeSet::from_iter(plan::read(&active.text).plan.tasks.into_iter().flat_map(|task| task.files));
    if !declared.is_empty() {
        return Ok(declared);
    }
    Ok(Work::of(project, &active.open, None)?.paths().map(str::to_owned).collect())
}
