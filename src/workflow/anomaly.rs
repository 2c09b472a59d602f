//! Anomalies are bypasses, boundary breaches and failed reviews. They go to a local log that `status
//! anomalies` reads.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::choice::choice;
use crate::base::error::{ErrorContext, Result};
use crate::base::files;
use crate::base::ids::Slice;
use crate::base::json::{self, JsonLayout};
use crate::base::report::count;
use crate::base::time::Time;
use crate::model::policy::Gate;
use crate::model::review::{ReviewConclusion, ReviewKind, Reviews, TaskVerdict};
use crate::model::ruling::{FORCE, GateStatus, Problem, Ruling};
use crate::model::stored::Open;

choice! {
    /// The type of an anomaly.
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
    /// Whether the anomaly is a reviewer's objection to the work. This relies on those variants being
    /// declared together.
    fn is_review_objection(self) -> bool {
        (Self::PerTaskFail..=Self::CodeReviewUnconverged).contains(&self)
    }
}

choice! {
    /// The weight of an anomaly.
    AnomalySeverity { Warn = "warn", Severe = "error" }
}

/// One event that this process logs, and may send.
#[derive(Clone, Debug, Serialize)]
pub struct Anomaly {
    #[serde(rename = "type")]
    pub kind: AnomalyKind,
    pub severity: AnomalySeverity,
    pub message: String,
    pub context: Value,
    pub ts: Time,
}

/// An anomaly as it is read from the log, where a later version may have written a new type or severity.
#[derive(Debug, Serialize, Deserialize)]
pub struct LoggedAnomaly {
    #[serde(rename = "type")]
    pub kind: Open<AnomalyKind>,
    pub severity: Open<AnomalySeverity>,
    pub message: String,
    pub context: Value,
    pub ts: Time,
}

impl Anomaly {
    pub fn new(kind: AnomalyKind, message: impl Into<String>, context: Value) -> Self {
        let severe = matches!(
            kind,
            AnomalyKind::ForceUsed | AnomalyKind::LoopViolation | AnomalyKind::VerifierFailure
        ) || kind.is_review_objection();
        let severity = if severe { AnomalySeverity::Severe } else { AnomalySeverity::Warn };
        Self { kind, severity, message: message.into(), context, ts: Time::now() }
    }

    /// Whether the anomaly is sent even if the slice does not have the anomaly-notify gate.
    pub fn is_urgent(&self) -> bool {
        match self.kind {
            AnomalyKind::FilesOutsideBoundary => self.context["flag"].is_string(),
            AnomalyKind::CodeReviewHigh => false,
            kind => kind.is_review_objection() || kind == AnomalyKind::SkillAuditMiss,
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
                let (unconverged, name) = match kind {
                    ReviewKind::Spec => (AnomalyKind::SpecReviewUnconverged, "specId"),
                    ReviewKind::UiSpec => (AnomalyKind::UiSpecReviewUnconverged, "specId"),
                    ReviewKind::Plan => (AnomalyKind::PlanReviewUnconverged, "draftId"),
                    _ => (AnomalyKind::CodeReviewUnconverged, "draftId"),
                };
                let findings = round.findings().len();
                let context = json!({name: slice.id, "attempts": attempts, "maxAttempts": max_attempts, "findings": findings});
                add(
                    unconverged,
                    format!("{kind} of {slice} still refuses after {}", count(attempts, "round")),
                    context,
                );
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
    let lines =
        anomalies.iter().map(|anomaly| json::to_string(anomaly, JsonLayout::OneLine).map(|line| line + "\n"));
    match lines.collect::<Result<String, _>>().doing(|| "could not encode JSON")? {
        lines if lines.is_empty() => Ok(()),
        lines => files::append(path, &lines),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::test_values::{round, slice};

    #[test]
    fn a_review_that_does_not_converge_is_named_by_its_gate() {
        let rounds = [(ReviewKind::Plan, round(ReviewKind::Plan, false))].into();
        let anomalies = Anomaly::of_reviews(&slice(1), &Reviews { rounds, ..Reviews::default() }, 1);
        let [anomaly] = &anomalies[..] else { panic!("{anomalies:?}") };
        assert_eq!(anomaly.kind, AnomalyKind::PlanReviewUnconverged);
        assert_eq!(anomaly.message, "plan-review of 01-cart/01-01 still refuses after 1 round");
    }

    #[test]
    fn an_anomaly_is_read_back_as_it_was_logged() {
        let line = json!(Anomaly::new(AnomalyKind::ForceUsed, "forced", json!({"flag": FORCE}))).to_string();
        let logged: LoggedAnomaly = serde_json::from_str(&line).unwrap();
        assert_eq!(logged.kind, AnomalyKind::ForceUsed);
        assert_eq!(serde_json::to_string(&logged).unwrap(), line);
    }

    #[test]
    fn a_line_from_a_later_version_keeps_its_type_and_severity() {
        let line = json!({
            "type": "test-flaky", "severity": "info", "message": "m", "context": {}, "ts": "2026-01-31T09:00:00.000Z",
        });
        let logged: LoggedAnomaly = serde_json::from_value(line.clone()).unwrap();
        assert_eq!(json!(logged), line);
    }
}
