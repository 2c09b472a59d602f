//! Finds settings that are mistyped, do nothing, or stand in each other's way.

use serde::Serialize;
use serde_json::json;

use crate::base::error::{Exit, Result};
use crate::base::report::{Report, Text, count, list};
use crate::model::config::{self, Config, keys};
use crate::model::policy::{BaselineMode, BoundaryMode, CoverageMode, Evidence, Gate, Provider};
use crate::model::project::Project;
use crate::model::review::ReviewKind;
use crate::proof::sources::Sources;
use crate::workflow::Context;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    ok: bool,
    conflicts: Vec<String>,
    warnings: Vec<String>,
    /// Keys that the file sets and nothing reads.
    no_effect: Vec<String>,
}

pub fn run(cx: &Context) -> Result<Diagnosis> {
    let mut project = Project::locate(&cx.dir)?;
    let mistakes = project.load_config()?;
    let file = project.read(config::PATH)?.as_deref().map_or(Ok(json!({})), config::parse_json)?;
    let inert = keys::all()
        .into_iter()
        .filter(|key| !key.is_section && !key.has_effect() && key.value_in(&file).is_some());
    let conflicts = [mistakes, conflicts(&project.config)].concat();
    Ok(Diagnosis {
        ok: conflicts.is_empty(),
        conflicts,
        warnings: warnings(&project)?,
        no_effect: inert.map(|key| key.name).collect(),
    })
}

/// Settings under which no criterion with a test could ever pass.
pub fn conflicts(config: &Config) -> Vec<String> {
    let (settings, floor) = (&config.verification, config.gates.evidence_floor);
    let no_command = settings.command().is_none();
    let is_mock = |kind: &ReviewKind| kind.provider_in(config).0 == Provider::Mock;
    let rules = [
        (
            floor == Evidence::AiVerified && is_mock(&ReviewKind::Deep),
            "gates.evidenceFloor is ai-verified, which needs a model, and verifier.provider is mock; run `git cadence activate`, or lower it",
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
            "gates.sealed names a gate that needs a model, and its provider is mock; run `git cadence activate --all`, or unseal it",
        ),
    ];
    rules.into_iter().filter(|(holds, _)| *holds).map(|(_, message)| message.to_owned()).collect()
}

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

impl Report for Diagnosis {
    fn text(&self, out: &mut Text) {
        self.conflicts.iter().for_each(|conflict| out.bad(format!("conflict: {conflict}")));
        self.warnings.iter().for_each(|warning| out.line(format!("warning: {warning}")));
        if !self.no_effect.is_empty() {
            out.line(format!(
                "{} set with no effect in this version: {}",
                count(self.no_effect.len(), "key"),
                list(&self.no_effect)
            ));
        }
        if self.ok {
            out.good("The config has no conflicts.");
        }
    }

    fn exit(&self) -> Exit {
        if self.ok { Exit::Success } else { Exit::Failure }
    }
}
