//! A local log of what went around the gates, for `status anomalies`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{Doing, Result};
use crate::files;
use crate::gates::{FORCE, Problem, Ruling, Standing};
use crate::ids::Slice;
use crate::policy::{Gate, choice};
use crate::project::Project;
use crate::time::Time;

choice! {
    Kind {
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
    }
}

choice! { Severity { Warn = "warn", Severe = "error" } }

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Anomaly {
    #[serde(rename = "type")]
    pub kind: Kind,
    pub severity: Severity,
    pub message: String,
    pub context: Value,
    pub ts: Time,
}

impl Anomaly {
    pub fn new(kind: Kind, message: impl Into<String>, context: Value) -> Self {
        let severe = matches!(kind, Kind::ForceUsed | Kind::LoopViolation | Kind::VerifierFailure);
        let severity = if severe { Severity::Severe } else { Severity::Warn };
        Self { kind, severity, message: message.into(), context, ts: Time::now() }
    }

    /// The bypasses and boundary breaches among a step's rulings.
    pub fn among(slice: &Slice, rulings: &[Ruling]) -> Vec<Self> {
        let problems =
            rulings.iter().flat_map(|ruling| ruling.problems.iter().map(move |problem| (ruling, problem)));
        problems.filter_map(|(ruling, problem)| Self::of(slice, ruling, problem)).collect()
    }

    fn of(slice: &Slice, ruling: &Ruling, problem: &Problem) -> Option<Self> {
        let flag = problem.waiver.as_ref().map(|waiver| waiver.flag.as_str());
        let kind = match (ruling.gate, flag) {
            (_, Some(FORCE)) => Kind::ForceUsed,
            (Gate::BoundaryScan, _) => Kind::FilesOutsideBoundary,
            (Gate::SkillAudit, _) => Kind::SkillAuditMiss,
            (_, None) => return None,
            (Gate::TestCoverage, _) => Kind::CoverageBypassed,
            (Gate::SoftCap, _) => Kind::AutoComplexOverride,
            _ => Kind::GateBypassed,
        };
        let context =
            json!({"slice": slice.to_string(), "gate": ruling.gate, "flag": flag, "file": problem.file});
        let mut anomaly = Self::new(kind, &problem.message, context);
        if ruling.refuses() || ruling.gate == Gate::BoundaryScan && ruling.standing != Standing::Warned {
            anomaly.severity = Severity::Severe;
        }
        Some(anomaly)
    }
}

pub fn log_path(project: &Project) -> PathBuf {
    project.repo.own_path(&project.in_repo("anomalies.log"))
}

pub fn append(project: &Project, anomalies: &[Anomaly]) -> Result<()> {
    let lines = anomalies.iter().map(|anomaly| serde_json::to_string(anomaly).map(|line| line + "\n"));
    match lines.collect::<Result<String, _>>().doing(|| "could not encode JSON")? {
        lines if lines.is_empty() => Ok(()),
        lines => files::append(&log_path(project), &lines),
    }
}
