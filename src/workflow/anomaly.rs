//! What went around the gates or against them, and the local log of it for `status anomalies`.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::choice::choice;
use crate::base::error::{ErrorContext, Result};
use crate::base::files;
use crate::base::ids::Slice;
use crate::base::time::Time;
use crate::model::policy::Gate;
use crate::model::review::{ReviewConclusion, ReviewKind, Reviews, TaskVerdict};
use crate::model::ruling::{FORCE, GateStatus, Problem, Ruling};

choice! {
    AnomalyKind {
        AcBlocked = "ac-blocked",
        AcNeedsContext = "ac-needs-context",
        CoverageBypassed = "coverage-bypassed",
        AutoComplexOverride = "auto-complex-override",
        FilesOutsideBoundary = "files-outside-boundary",
        RedundantTaskWork = "redundant-task-work",
        ForceUsed = "force-used",
        SkillAuditMiss = "skill-audit-miss",
        GateBypassed = "gate-bypassed",
        CoherenceWarn = "coherence-warn",
        LoopViolation = "loop-violation",
        VerifierFailure = "verifier-failure",
        PerTaskFail = "per-task-fail",
        CodeReviewHigh = "code-review-high",
        PlanReviewUnconverged = "plan-review-unconverged",
        SpecReviewUnconverged = "spec-review-unconverged",
        UiSpecReviewUnconverged = "ui-spec-review-unconverged",
        CodeReviewUnconverged = "code-review-unconverged",
    }
}

impl AnomalyKind {
    /// A reviewer and the work are at odds.
    fn is_dispute(self) -> bool {
        (Self::PerTaskFail..=Self::CodeReviewUnconverged).contains(&self)
    }
}

choice! { AnomalySeverity { Warn = "warn", Severe = "error" } }

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Anomaly {
    #[serde(rename = "type")]
    pub kind: AnomalyKind,
    pub severity: AnomalySeverity,
    pub message: String,
    pub context: Value,
    pub ts: Time,
}

impl Anomaly {
    pub fn new(kind: AnomalyKind, message: impl Into<String>, context: Value) -> Self {
        let severe = matches!(
            kind,
            AnomalyKind::ForceUsed | AnomalyKind::LoopViolation | AnomalyKind::VerifierFailure
        ) || kind.is_dispute();
        let severity = if severe { AnomalySeverity::Severe } else { AnomalySeverity::Warn };
        Self { kind, severity, message: message.into(), context, ts: Time::now() }
    }

    /// It is sent whether or not the slice has the anomaly-notify gate.
    pub fn is_urgent(&self) -> bool {
        match self.kind {
            AnomalyKind::FilesOutsideBoundary => self.context["flag"].is_string(),
            AnomalyKind::CodeReviewHigh => false,
            kind => kind.is_dispute() || kind == AnomalyKind::SkillAuditMiss,
        }
    }

    pub fn of_reviews(slice: &Slice, reviews: &Reviews, max_attempts: usize) -> Vec<Self> {
        let mut found = Vec::new();
        for (&kind, round) in &reviews.rounds {
            let mut add = |kind, message: String, mut context: Value| {
                context["slice"] = json!(slice.to_string());
                (context["provider"], context["bypassed"]) = (json!(round.provider), json!(round.bypassed));
                found.push(Self::new(kind, message, context));
            };
            if let ReviewConclusion::Failed { message, .. } = &round.conclusion {
                add(AnomalyKind::VerifierFailure, format!("{kind}: {message}"), json!({"message": message}));
            }
            if let Some((task, (TaskVerdict::Refuse, reason))) =
                round.task.zip(round.answer().and_then(|answer| answer.task.as_ref()))
            {
                add(
                    AnomalyKind::PerTaskFail,
                    format!("{task}: {reason}"),
                    json!({"taskId": task, "reason": reason}),
                );
            }
            for each in round
                .findings()
                .iter()
                .filter(|each| kind == ReviewKind::Code && each.severity >= kind.threshold())
            {
                let context = json!({"file": each.file, "line": each.line, "message": each.message});
                add(AnomalyKind::CodeReviewHigh, each.to_string(), context);
            }
            if let Some(attempts) = reviews.attempts(kind).filter(|attempts| *attempts >= max_attempts) {
                let (kind, name) = match kind {
                    ReviewKind::Spec => (AnomalyKind::SpecReviewUnconverged, "specId"),
                    ReviewKind::UiSpec => (AnomalyKind::UiSpecReviewUnconverged, "specId"),
                    ReviewKind::Plan => (AnomalyKind::PlanReviewUnconverged, "draftId"),
                    _ => (AnomalyKind::CodeReviewUnconverged, "draftId"),
                };
                let findings = round.findings().len();
                let context = json!({name: slice.id, "attempts": attempts, "maxAttempts": max_attempts, "findings": findings});
                add(kind, format!("{kind} of {slice} has not converged in {attempts} rounds"), context);
            }
        }
        found
    }

    /// The bypasses and boundary breaches among a step's rulings.
    pub fn among(slice: &Slice, rulings: &[Ruling]) -> Vec<Self> {
        let problems =
            rulings.iter().flat_map(|ruling| ruling.problems.iter().map(move |problem| (ruling, problem)));
        problems.filter_map(|(ruling, problem)| Self::of(slice, ruling, problem)).collect()
    }

    fn of(slice: &Slice, ruling: &Ruling, problem: &Problem) -> Option<Self> {
        let flag = problem.waiver.as_ref().map(|waiver| waiver.flag.as_str());
        let kind = match (ruling.gate.built_in(), flag) {
            (_, Some(FORCE)) => AnomalyKind::ForceUsed,
            (Some(Gate::BoundaryScan), _) => AnomalyKind::FilesOutsideBoundary,
            (Some(Gate::SkillAudit), _) => AnomalyKind::SkillAuditMiss,
            (_, None) => return None,
            (Some(Gate::TestCoverage), _) => AnomalyKind::CoverageBypassed,
            (Some(Gate::SoftCap), _) => AnomalyKind::AutoComplexOverride,
            _ => AnomalyKind::GateBypassed,
        };
        let context =
            json!({"slice": slice.to_string(), "gate": ruling.gate, "flag": flag, "file": problem.file});
        let mut anomaly = Self::new(kind, &problem.message, context);
        if ruling.refuses() || ruling.gate == Gate::BoundaryScan && ruling.status != GateStatus::Warned {
            anomaly.severity = AnomalySeverity::Severe;
        }
        Some(anomaly)
    }
}

pub fn append(path: &Path, anomalies: &[Anomaly]) -> Result<()> {
    let lines = anomalies.iter().map(|anomaly| serde_json::to_string(anomaly).map(|line| line + "\n"));
    match lines.collect::<Result<String, _>>().doing(|| "could not encode JSON")? {
        lines if lines.is_empty() => Ok(()),
        lines => files::append(path, &lines),
    }
}
