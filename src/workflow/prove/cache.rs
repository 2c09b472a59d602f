//! Keeps the last answer, so that a change which has not moved is not proved again.

use std::path::PathBuf;

use serde_json::json;

use super::{ProofOutcome, ProofTarget};
use crate::base::error::Result;
use crate::model::config::Config;
use crate::model::ecosystem;
use crate::proof::run_cache::RunCache;
use crate::proof::scratch::ScratchCheckouts;

/// The cache of the last answer.
pub struct CacheEntry(RunCache);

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
        Ok(Self(RunCache::new(project, "proof", &json!([code, config.verification, preserves, installed]))))
    }

    /// Returns the last answer, if it still holds. What the scratch checkout copies is slow to list, so it is
    /// compared last.
    pub fn read(&self, target: &ProofTarget, config: &Config) -> Result<Option<ProofOutcome>> {
        let Some(outcome) = self.0.read::<ProofOutcome>() else { return Ok(None) };
        let Some(tested) = outcome.checkout_digest else { return Ok(Some(outcome)) };
        let mut settings = config.verification.clone();
        settings.test_command.clone_from(&outcome.proof.test_command);
        let now = ScratchCheckouts::new(&target.work, &settings, &[])?.digest(target.work.snapshot.whole)?;
        Ok((now == tested).then_some(outcome))
    }

    pub fn write(&self, outcome: &ProofOutcome) {
        self.0.write(outcome);
    }
}
