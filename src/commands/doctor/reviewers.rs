//! Checks that a model can review the work, and does.

use super::{DoctorEnv, DoctorFinding, Prominence};
use crate::base::error::Result;
use crate::model::policy::Provider;
use crate::model::project::Project;
use crate::model::record::streak;
use crate::model::review::ReviewKind;
use crate::workflow::config::reviewers::{is_selected, unready};

fn is_mock(project: &Project, kind: ReviewKind) -> bool {
    kind.provider_in(&project.config).0 == Provider::Mock
}

fn has_no_model(project: &Project) -> bool {
    ReviewKind::ALL.iter().all(|kind| is_mock(project, *kind))
}

/// Where no model is set up, `readiness` says so, and the other checks have nothing to add for a person.
fn unless_said_already(project: &Project, finding: DoctorFinding) -> DoctorFinding {
    if has_no_model(project) { finding.shown(Prominence::Hidden) } else { finding }
}

pub fn readiness(env: &DoctorEnv) -> Result<DoctorFinding> {
    let project = env.project()?;
    if has_no_model(project) {
        let finding = DoctorFinding::warning(
            "no model is set up, which is the default, so the tests alone judge the work",
            "run `git cadence activate`",
        );
        return Ok(finding.shown(Prominence::Note));
    }
    Ok(DoctorFinding::warning(
        "some providers lack what they need",
        "give it to them, or choose others with `git cadence activate`",
    )
    .if_any(unready(project), "every provider that is set has what it needs"))
}

pub fn reachability(env: &DoctorEnv) -> Result<DoctorFinding> {
    let project = env.project()?;
    let mut obstacles = Vec::new();
    for kind in [ReviewKind::Code, ReviewKind::Security] {
        if !is_selected(&project.config, kind) {
            obstacles.push(format!("{kind}: the {} profile never asks for it", project.config.profile));
        }
        if is_mock(project, kind) {
            obstacles.push(format!("{kind}: {}.provider names no model", kind.key()));
        }
    }
    let finding = DoctorFinding::warning(
        "no model is asked for these reviews",
        "choose a model for them with `git cadence activate --all`, and set a stricter profile or add them to gates.sealed",
    );
    Ok(unless_said_already(
        project,
        finding.if_any(obstacles, "a model can be asked for code-review and security-audit"),
    ))
}

pub fn drift_streak(env: &DoctorEnv) -> Result<DoctorFinding> {
    const TOLERATED: usize = 2;
    let project = env.project()?;
    let streak = streak::without_a_model(project)?;
    let detail = format!("settles in a row that no model reviewed: {streak}");
    let finding = if streak > TOLERATED {
        DoctorFinding::warning(
            detail,
            "have one review the next slice with `git cadence settle --deep`; `git cadence activate` chooses it",
        )
    } else {
        DoctorFinding::ok(detail)
    };
    Ok(unless_said_already(project, finding))
}
