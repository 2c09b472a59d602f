//! Keeps the last trial that proved all its criteria, so that the same runs on the same files are not made again.

use serde_json::json;

use super::probe::Probe;
use super::{BaselineCheck, ProofFindings};
use crate::base::error::Result;
use crate::model::plan::Criterion;
use crate::model::record::{BaselineFinding, WrongAnswerFinding};
use crate::proof::run_cache::RunCache;
use crate::proof::scratch::ScratchCheckouts;

/// The cache of the last such trial.
pub struct PassedTrial(RunCache);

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
        Ok(Self(RunCache::new(project, "trial", &json!([code, settings, check.slice, claims]))))
    }

    pub fn read(&self) -> Option<ProofFindings> {
        self.0.read()
    }

    /// Anything short of a full proof may have come from a busy machine or a service that was down, and so is
    /// tried again.
    pub fn keep(&self, found: &ProofFindings) {
        use WrongAnswerFinding::{CrashOnly, NoParser, NotApplicable, Noticed};
        let (mut baselines, mut answers) = (found.baselines.values(), found.wrong_answers.values());
        if baselines.all(|each| matches!(each.finding, BaselineFinding::Proven | BaselineFinding::Preserved))
            && answers.all(|each| matches!(each.finding, Noticed | CrashOnly | NotApplicable | NoParser))
        {
            self.0.write(found);
        }
    }
}
