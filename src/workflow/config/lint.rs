//! Finds settings that contradict each other or the project.

use crate::base::error::Result;
use crate::base::report::list;
use crate::model::config::Config;
use crate::model::policy::{BaselineMode, BoundaryMode, CoverageMode, Evidence, Gate, Provider};
use crate::model::project::Project;
use crate::model::review::ReviewKind;
use crate::proof::sources::Sources;

/// Describes the settings under which no criterion with a test could ever pass.
pub fn conflicts(config: &Config) -> Vec<String> {
    let (settings, floor) = (&config.verification, config.gates.evidence_floor);
    let no_command = settings.command().is_none();
    let is_mock = |kind: &ReviewKind| kind.provider_in(config).0 == Provider::Mock;
    let rules = [
        (
            floor == Evidence::AiVerified && is_mock(&ReviewKind::Deep),
            "gates.evidenceFloor is ai-verified, which needs a model, and verifier.provider names none; run `git cadence activate`, or lower it",
        ),
        (
            floor > Evidence::Mention && settings.coverage_mode == CoverageMode::Mention,
            "verification.coverageMode is mention, which cannot reach gates.evidenceFloor; set the mode to assertion",
        ),
        (
            floor == Evidence::Executed && no_command,
            "gates.evidenceFloor is executed, and there is no verification.testCommand; set one, or run `git cadence config detect`",
        ),
        (
            config.baseline() == BaselineMode::Require && no_command,
            "verification.baseline is require, and there is no verification.testCommand; set one, or run `git cadence config detect`",
        ),
        (
            config.seals(Gate::BuildTestMustPass) && no_command,
            "build-test-must-pass is sealed, and there is no verification.testCommand; set one, or run `git cadence config detect`",
        ),
        (
            ReviewKind::ALL.iter().any(|kind| config.seals(kind.gate()) && is_mock(kind)),
            "gates.sealed names a gate that needs a model, and no model is set up for it; run `git cadence activate --all`, or unseal it",
        ),
    ];
    rules.into_iter().filter(|(holds, _)| *holds).map(|(_, message)| message.to_owned()).collect()
}

/// Describes the settings that are valid but probably not what the project wants.
pub fn warnings(project: &Project) -> Result<Vec<String>> {
    let (config, settings) = (&project.config, &project.config.verification);
    let no_tests = Sources::new(project, config, &settings.test_globs)?.test_files().next().is_none();
    let no_branch = project.integration_tips()?.is_empty() && project.repo.read_ref("HEAD")?.is_some();
    let rules = [
        (settings.command().is_none(), "verification.testCommand is not set, so no test is run".to_owned()),
        (no_tests, format!("no file matches verification.testGlobs ({})", list(&settings.test_globs))),
        (
            no_branch,
            format!(
                "phaseGuard.integrationRef is {}, and there is no such branch here; fetch it, if the clone is of one branch",
                project.integration_branch()
            ),
        ),
        (
            config.seals(Gate::BoundaryScan) && config.boundary_enforcement == BoundaryMode::Warn,
            "boundary-scan is sealed, but only warns; set boundaryEnforcement to block".to_owned(),
        ),
    ];
    Ok(rules.into_iter().filter(|(holds, _)| *holds).map(|(_, message)| message).collect())
}
