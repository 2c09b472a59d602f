//! Checks that a model can review the work, and does.

use super::{DoctorEnv, DoctorFinding};
use crate::base::error::Result;
use crate::model::policy::Provider;
use crate::model::project::Project;
use crate::model::record::streak;
use crate::model::review::ReviewKind;
use crate::workflow::config::reviewers::{is_selected, unready};

fn is_mock(project: &Project, kind: ReviewKind) -> bool {
    kind.provider_in(&project.config).0 == Provider::Mock
}

pub fn readiness(env: &DoctorEnv) -> Result<DoctorFinding> {
    let project = env.project()?;
    if ReviewKind::ALL.iter().all(|kind| is_mock(project, *kind)) {
        return Ok(DoctorFinding::warning(
            "every provider is mock, so no model reviews the work",
            "run `git cadence activate`",
        ));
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
            obstacles.push(format!("{kind}: no tier has it under the {} profile", project.config.profile));
        }
        if is_mock(project, kind) {
            obstacles.push(format!("{kind}: {}.provider is mock", kind.key()));
        }
    }
    Ok(DoctorFinding::warning(
        "no model reads the code of a slice in these gates",
        "run `git cadence activate --all`, and set a stricter profile or seal them",
    )
    .if_any(obstacles, "a model can be asked for code-review and security-audit"))
}

pub fn drift_streak(env: &DoctorEnv) -> Result<DoctorFinding> {
    const TOLERATED: usize = 2;
    let streak = streak::without_a_model(env.project()?)?;
    let detail = format!("settles in a row that no model reviewed: {streak}");
    Ok(if streak > TOLERATED {
        DoctorFinding::warning(detail, "run `git cadence activate`, and settle with --deep")
    } else {
        DoctorFinding::ok(detail)
    })
}
