//! A task's failures. They are kept by slice, so that a new job does not start the count again.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::files;
use crate::base::ids::TaskId;
use crate::model::project::Project;
use crate::model::stored;

/// A digest of the source of each test or check script, by its name.
pub type Digests = BTreeMap<String, String>;

/// The failed attempts at one task.
#[derive(Default, Serialize, Deserialize)]
pub struct Attempts {
    pub failures: u32,
    /// The reason that the last attempt failed.
    pub reason: Option<String>,
    /// The description of the conflict with other changes, if an attempt ran into one.
    pub conflict: Option<String>,
    /// The tests that have failed, each with its digest at its first failure.
    failed_tests: Digests,
}

impl Attempts {
    fn path(project: &Project, operation: &str, task: TaskId) -> PathBuf {
        project.repo.own_path(&format!("attempts/{operation}-{task}.json"))
    }

    pub fn read(project: &Project, operation: &str, task: TaskId) -> Result<Self> {
        Ok(stored::load(&Self::path(project, operation, task))?.unwrap_or_default())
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
