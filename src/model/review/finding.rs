//! A reviewer's findings, and the parts of the plan that they relate to.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::globs::Globs;
use crate::base::hash::sha256;
use crate::base::ids::AcId;
use crate::base::redact::redact_prose;
use crate::base::report::one_line;
use crate::model::plan::{Criterion, Plan};
use crate::model::stored::Open;

choice! {
    /// The severity of a reviewer's finding, from least to most.
    FindingSeverity { Low = "low", Medium = "medium", High = "high", Critical = "critical" }
}
choice! {
    /// The kind of plan element that a finding relates to.
    AnchorKind { Criterion = "ac", Boundary = "boundary", Nothing = "none" }
}

choice! {
    /// How precisely the plan covers a finding's file, from least to most.
    AnchorTier {
        Undeclared = "undeclared",
        Declared = "declared",
        Structured = "structured",
        Executable = "executable",
    }
}

/// A finding's id: a digest of its file and message, so that it stays the same when the line moves.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct FindingId(pub String);

impl FindingId {
    pub fn short(&self) -> &str {
        self.0.get(..12).unwrap_or(&self.0)
    }
}

/// One problem that a reviewer found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReviewFinding {
    pub id: FindingId,
    pub severity: FindingSeverity,
    pub message: String,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub suggested_edit: Option<String>,
    pub anchor: Option<FindingAnchor>,
}

/// The criterion or boundary that a finding relates to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FindingAnchor {
    pub kind: Open<AnchorKind>,
    pub r#ref: Option<String>,
    pub tier: Open<AnchorTier>,
}

impl ReviewFinding {
    pub fn new(severity: FindingSeverity, file: Option<String>, message: &str) -> Self {
        let message = one_line(&redact_prose(message));
        let id = FindingId(sha256(&json!([file.as_deref().unwrap_or_default(), message]).to_string()));
        Self { id, severity, message, file, line: None, suggested_edit: None, anchor: None }
    }
}

impl fmt::Display for ReviewFinding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.id.short(), self.severity)?;
        if let Some(file) = &self.file {
            write!(f, " {file}")?;
            if let Some(line) = self.line {
                write!(f, ":{line}")?;
            }
        }
        write!(f, ": {}", self.message)
    }
}

impl FindingAnchor {
    /// Finds the criterion or boundary that covers `file` with the highest tier. Of equal ones, the first
    /// wins.
    pub fn of(plan: &Plan, file: &str, tests_passed: bool) -> Result<Self> {
        let mut named: Vec<AcId> = Vec::new();
        for task in &plan.tasks {
            if Globs::new(&task.files)?.matches(file) {
                named.extend(&task.done);
            }
        }
        let tier = |criterion: &Criterion| {
            let mut tasks = plan.tasks.iter().filter(|task| task.done.contains(&criterion.id));
            match [&criterion.given, &criterion.when, &criterion.then] {
                _ if tests_passed && tasks.any(|task| !task.verify.is_empty()) => AnchorTier::Executable,
                clauses if clauses.iter().all(|clause| !clause.is_empty()) => AnchorTier::Structured,
                _ => AnchorTier::Declared,
            }
        };
        let criteria = plan.criteria.iter().filter(|criterion| named.contains(&criterion.id));
        let criteria = criteria.map(|each| (AnchorKind::Criterion, each.id.to_string(), tier(each)));
        let boundaries = plan.boundaries.iter().filter(|line| line.contains(file));
        let boundaries = boundaries.map(|line| (AnchorKind::Boundary, line.clone(), AnchorTier::Declared));
        Ok(match criteria.chain(boundaries).min_by_key(|(.., tier)| std::cmp::Reverse(*tier)) {
            Some((kind, name, tier)) => Self { kind: kind.into(), r#ref: Some(name), tier: tier.into() },
            None => {
                Self { kind: AnchorKind::Nothing.into(), r#ref: None, tier: AnchorTier::Undeclared.into() }
            }
        })
    }
}
