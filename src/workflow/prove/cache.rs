//! Keeps the last answer, so that a change which has not moved is not proved again.

use std::path::PathBuf;

use serde_json::json;

use super::{ProofOutcome, ProofTarget};
use crate::base::error::Result;
use crate::base::files;
use crate::base::hash::sha256;
use crate::model::config::Config;
use crate::model::ecosystem;
use crate::proof::run;

/// The place of the last answer, and a digest of everything that this one depends on.
pub struct CacheEntry {
    path: PathBuf,
    key: String,
}

impl CacheEntry {
    pub fn of(target: &ProofTarget, config: &Config, preserves: bool) -> Result<Self> {
        let (snapshot, project) = (&target.work.snapshot, target.work.snapshot.project);
        let modified = |path: PathBuf| path.metadata().and_then(|about| about.modified()).ok();
        // An install, a new `.env` or another interpreter can change what the tests do.
        let ignored = project
            .repo
            .ignored_entries()?
            .into_iter()
            .filter(|path| !ecosystem::is_build_output(&path.to_string_lossy()));
        let ignored = ignored.map(|path| project.repo.root.join(path));
        let installed: Vec<_> =
            ignored.map(|path| (path.to_string_lossy().into_owned(), modified(path))).collect();
        let code = (snapshot.whole, &target.work.base, project.repo.read_ref("HEAD")?);
        let key =
            sha256(&json!([run::conditions(), code, config.verification, preserves, installed]).to_string());
        Ok(Self { path: project.repo.own_path(&format!("cache/{}", project.in_repo("proof"))), key })
    }

    pub fn read(&self) -> Option<ProofOutcome> {
        let (key, outcome): (String, _) = serde_json::from_slice(&files::read_cache(&self.path)?).ok()?;
        (key == self.key).then_some(outcome)
    }

    pub fn write(&self, outcome: &ProofOutcome) {
        if let Ok(json) = serde_json::to_vec(&(&self.key, outcome)) {
            files::write_cache(&self.path, json);
        }
    }
}
