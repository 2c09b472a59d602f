//! A task's failures. They are kept by slice, so that a new job does not start the count again.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::files;
use crate::base::ids::TaskId;
use crate::model::project::Project;

/// Of the source of each test or check script, by its name.
pub type Digests = BTreeMap<String, String>;

#[derive(Default, Serialize, Deserialize)]
pub struct Attempts {
    pub failures: u32,
    /// Why the last one failed.
    pub reason: Option<String>,
    /// What one of them conflicted with.
    pub conflict: Option<String>,
    /// The tests that have failed, as they first stood then.
    failed_tests: Digests,
}

impl Attempts {
    fn path(project: &Project, operation: &str, task: TaskId) -> PathBuf {
        project.repo.own_path(&format!("attempts/{operation}-{task}.json"))
    }

    pub fn read(project: &Project, operation: &str, task: TaskId) -> Result<Self> {
        Ok(files::load(&Self::path(project, operation, task))?.unwrap_or_default())
    }

    pub fn change(
        project: &Project,
        operation: &str,
        task: TaskId,
        edit: impl FnOnce(&mut Self),
    ) -> Result<Self> {
        let mut attempts = Self::read(project, operation, task)?;
        edit(&mut attempts);
        files::save(&Self::path(project, operation, task), &attempts).map(|()| attempts)
    }

    pub fn saw_fail(&mut self, tests: Digests) {
        for (name, digest) in tests {
            self.failed_tests.entry(name).or_insert(digest);
        }
    }

    /// The tests that failed, and are now different or gone.
    pub fn edited<'a>(&'a self, now: &'a Digests) -> impl Iterator<Item = &'a String> {
        self.failed_tests.iter().filter(|(name, then)| now.get(*name) != Some(then)).map(|(name, _)| name)
    }
}
