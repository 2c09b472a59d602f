//! Checks of the ledgers and the handoffs.

use std::collections::BTreeMap;

use super::{DoctorEnv, DoctorFinding};
use crate::agents::handoff::Handoff;
use crate::backlog::ledger::audit::AuditFlaw;
use crate::backlog::ledger::{Ledger, Recommendation, RecommendationStatus};
use crate::base::error::Result;
use crate::base::report::list;

fn live_recommendations(env: &DoctorEnv, statuses: &[RecommendationStatus]) -> Result<Vec<Recommendation>> {
    let mut all = Ledger::open(env.project()?)?.recommendations()?;
    all.retain(|each| each.is_live() && statuses.contains(&each.status));
    Ok(all)
}

pub fn shipped_drift(env: &DoctorEnv) -> Result<DoctorFinding> {
    let pending = live_recommendations(env, &[RecommendationStatus::SettlePending])?;
    let described = pending.iter().map(|each| {
        format!(
            "{} is {} in {}: {}",
            each.id,
            each.status_text(),
            list(&each.converted_to_phase_id),
            each.title
        )
    });
    let remedy = "once its slice has landed, run `git cadence sync`, or `git cadence recommendation promote ID --status shipped`";
    Ok(DoctorFinding::warning("recommendations are settled and not shipped", remedy)
        .if_any(described, "no recommendation waits to be shipped"))
}

pub fn archive_currency(env: &DoctorEnv) -> Result<DoctorFinding> {
    if !env.project()?.config.recommendations.auto_archive {
        return Ok(DoctorFinding::ok("recommendations.autoArchive is off"));
    }
    let closed = live_recommendations(env, &[RecommendationStatus::Shipped, RecommendationStatus::Rejected])?;
    Ok(DoctorFinding::warning(
        "closed recommendations are not archived",
        "run `git cadence recommendation archive ID`",
    )
    .if_any(
        closed.iter().map(|each| format!("{} is {}", each.id, each.status)),
        "every closed recommendation is archived",
    ))
}

pub fn orphaned_evidence(env: &DoctorEnv) -> Result<DoctorFinding> {
    let ledger = Ledger::open(env.project()?)?;
    let findings = ledger.everything()?.map(|all| ledger.audit(&all)).transpose()?.unwrap_or_default();
    let orphans =
        findings.iter().filter(|each| each.kind == AuditFlaw::OrphanEvidence).map(|each| &each.message);
    Ok(DoctorFinding::warning(
        "evidence is for recommendations that do not exist",
        "if another clone has them, sync with it",
    )
    .if_any(orphans, "all evidence has its recommendation"))
}

pub fn handoff_retention(env: &DoctorEnv) -> Result<DoctorFinding> {
    let project = env.project()?;
    let Some(retain) = project.config.handoff.retain else {
        return Ok(DoctorFinding::ok("every handoff is kept"));
    };
    let (all, mut counts) = (Handoff::all(project.store().view()?)?, BTreeMap::new());
    for branch in all.iter().filter_map(Handoff::branch) {
        *counts.entry(branch).or_insert(0) += 1;
    }
    let over = counts
        .iter()
        .filter(|(_, count)| **count > retain.get())
        .map(|(branch, count)| format!("{branch} has {count}"));
    Ok(DoctorFinding::warning(
        format!("branches have more than {retain} handoffs"),
        "the next `git cadence handoff` on each prunes them",
    )
    .if_any(over, "no branch has more handoffs than handoff.retain"))
}
