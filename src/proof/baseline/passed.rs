//! Keeps the last trial that proved all its criteria, so that the same runs on the same files are not made again.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::probe::Probe;
use super::{BaselineCheck, ProofFindings};
use crate::base::error::Result;
use crate::base::files;
use crate::base::hash::sha256;
use crate::model::plan::Criterion;
use crate::model::record::{BaselineFinding, WrongAnswerFinding};
use crate::proof::run;
use crate::proof::scratch::ScratchCheckouts;

/// The digest does not cover what is installed for the whole machine, so a trial is soon forgotten.
const LONGEST_KEPT: Duration = Duration::from_secs(60 * 60);

/// The place of the last such trial, and a digest of everything that this one depends on.
pub struct PassedTrial {
    path: PathBuf,
    key: String,
}

impl PassedTrial {
    pub fn of(
        check: &BaselineCheck,
        checkouts: &mut ScratchCheckouts,
        probes: &[(&Criterion, Probe)],
    ) -> Result<Self> {
        let (work, project) = (check.work, check.work.snapshot.project);
        let claims = Vec::from_iter(probes.iter().map(|(criterion, probe)| {
            let tests = probe.tests().iter().map(|linked| (linked.test.to_string(), linked.name()));
            json!([criterion.id, criterion.proof, criterion.check, Vec::from_iter(tests)])
        }));
        let code = (checkouts.digest(work.snapshot.whole)?, &work.base, project.repo.read_ref("HEAD")?);
        let settings = (&check.config.verification, check.tries_wrong_answers);
        Ok(Self {
            path: project.repo.own_path(&format!("cache/{}", project.in_repo("trial"))),
            key: sha256(&json!([run::conditions(), code, settings, check.slice, claims]).to_string()),
        })
    }

    pub fn read(&self) -> Option<ProofFindings> {
        let (key, at, found): (String, SystemTime, _) =
            serde_json::from_slice(&files::read_cache(&self.path)?).ok()?;
        (key == self.key && at.elapsed().is_ok_and(|age| age < LONGEST_KEPT)).then_some(found)
    }

    /// Anything short of a full proof may have come from a busy machine or a service that was down, and so is
    /// tried again.
    pub fn keep(&self, found: &ProofFindings) {
        use WrongAnswerFinding::{CrashOnly, NoParser, NotApplicable, Noticed};
        let (mut baselines, mut answers) = (found.baselines.values(), found.wrong_answers.values());
        if baselines.all(|each| matches!(each.finding, BaselineFinding::Proven | BaselineFinding::Preserved))
            && answers.all(|each| matches!(each.finding, Noticed | CrashOnly | NotApplicable | NoParser))
            && let Ok(json) = serde_json::to_vec(&(&self.key, SystemTime::now(), found))
        {
            files::write_cache(&self.path, json);
        }
    }
}
