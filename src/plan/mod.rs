//! Plans: reading, checking and editing a DRAFT.md. Text in, values out.

use serde::Serialize;

use crate::ids::{AcId, SliceId, TaskId};
use crate::policy::{BoundaryMode, Profile, RedundancyMode, TaskClass, Tier, choice};

choice! {
    /// The frontmatter's `status`. Only `SETTLED` and `ABANDONED` are acted on.
    Status {
        Pending = "PENDING",
        Approved = "APPROVED",
        InProgress = "IN_PROGRESS",
        Done = "DONE",
        Settled = "SETTLED",
        Abandoned = "ABANDONED",
    }
}

choice! {
    /// What a criterion's tests must do on the code before the work.
    ProofKind { Changes = "changes", Preserves = "preserves" }
}

choice! {
    Template { Bugfix = "bugfix", Feature = "feature", Refactor = "refactor" }
}

choice! {
    Severity { Warning = "warning", Error = "error" }
}

/// Serialises as the `plan` of `draft check --json`, which holds content and no positions.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub id: Option<SliceId>,
    pub title: String,
    pub tier: Tier,
    pub objective: String,
    #[serde(rename = "acceptanceCriteria")]
    pub criteria: Vec<Criterion>,
    pub tasks: Vec<Task>,
    pub boundaries: Vec<String>,
    #[serde(skip)]
    pub front: Frontmatter,
}

/// The frontmatter, apart from `id` and `tier`.
#[derive(Clone, Debug)]
pub struct Frontmatter {
    pub phase: Option<String>,
    pub status: Status,
    /// The stamp: a full commit id in lower-case hex.
    pub record: Option<String>,
    pub retired: Vec<Retired>,
    pub profile: Option<Profile>,
    pub boundary: Option<BoundaryMode>,
    pub redundancy: Option<RedundancyMode>,
    pub required_skills: Vec<String>,
    pub id_line: usize,
    pub phase_line: usize,
}

/// A `retired: AC-2 <reason>` line: the criterion's tests may go.
#[derive(Clone, Debug, Serialize)]
pub struct Retired {
    pub id: AcId,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Criterion {
    pub id: AcId,
    pub name: String,
    pub given: String,
    pub when: String,
    pub then: String,
    #[serde(skip_serializing_if = "ProofKind::is_default")]
    pub proof: ProofKind,
    /// A shell command that proves the criterion by its exit code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    #[serde(skip)]
    pub line: usize,
}

impl ProofKind {
    fn is_default(&self) -> bool {
        *self == Self::Changes
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Task {
    pub id: TaskId,
    pub name: String,
    /// Paths or globs relative to the project, with `/` between segments.
    pub files: Vec<String>,
    pub action: String,
    pub verify: String,
    pub done: Vec<AcId>,
    pub depends: Vec<TaskId>,
    #[serde(skip)]
    pub stop: Option<String>,
    #[serde(skip)]
    pub class: Option<TaskClass>,
    #[serde(skip)]
    pub line: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub severity: Severity,
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

/// All that could be read from a plan, and all that is wrong with it, in line order.
#[derive(Clone, Debug)]
pub struct Reading {
    pub plan: Plan,
    pub findings: Vec<Finding>,
}

impl Reading {
    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity == Severity::Error)
    }
}
