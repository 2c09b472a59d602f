//! The entries that stand around recommendations: evidence, assumptions, decisions, knowledge and waivers.

use super::moves::lifecycle;
use super::{Id, entry, stored};
use crate::base::actor::Actor;
use crate::base::choice::choice;
use crate::base::time::{Time, Written};

choice! { EvidenceKind { File = "file", Command = "command", Artifact = "cadence-artifact", Note = "note" } }
choice! { AssumptionStatus { Open = "open", Validated = "validated", Rejected = "rejected" } }
choice! { DecisionStatus { Active = "active", Superseded = "superseded", Rescinded = "rescinded" } }
choice! { KnowledgeStatus { Active = "active", Retired = "retired" } }

stored! {
    Evidence {
        id: Id,
        recommendation_id: Id,
        kind: EvidenceKind,
        summary: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        path: Option<String>,
        created_at: Written,
        #[serde(skip_serializing_if = "Option::is_none")]
        expires_at: Option<Written>,
    }

    Assumption {
        id: Id,
        recommendation_id: Id,
        text: String,
        status: AssumptionStatus,
        created_at: Written,
    }

    Decision {
        id: Id,
        #[serde(skip_serializing_if = "Option::is_none")]
        recommendation_id: Option<Id>,
        title: String,
        rationale: String,
        #[serde(default = "active")]
        status: DecisionStatus,
        decided_at: Written,
        #[serde(skip_serializing_if = "Option::is_none")]
        superseded_by: Option<Id>,
        /// Derived: the decisions whose `superseded_by` names this one.
        #[serde(default)]
        supersedes: Vec<Id>,
    }

    /// A lasting note about some paths.
    Knowledge {
        id: Id,
        title: String,
        text: String,
        paths: Vec<String>,
        status: KnowledgeStatus,
        created_at: Written,
        updated_at: Written,
        #[serde(skip_serializing_if = "Option::is_none")]
        expires_at: Option<Written>,
    }

    /// Lets a reviewer's finding stand for a time. It has the finding's id.
    Waiver {
        id: Id,
        finding: String,
        reason: String,
        by: Actor,
        created_at: Written,
        updated_at: Written,
        expires_at: Written,
    }
}

fn active() -> DecisionStatus {
    DecisionStatus::Active
}

entry!(Evidence in Evidence, titled summary, created created_at);
entry!(Assumption in Assumptions, titled text, created created_at);
entry!(Decision in Decisions, titled title, created decided_at);
entry!(Knowledge in Knowledge, titled title, created created_at, updated updated_at);
entry!(Waiver in Waivers, titled finding, created created_at, updated updated_at);

lifecycle!(Assumption, AssumptionStatus {
    VALIDATE "validate": Open => Validated,
    REJECT "reject": Open => Rejected,
    REOPEN "reopen": Validated | Rejected => Open,
});

lifecycle!(Decision, DecisionStatus {
    SUPERSEDE "supersede": Active => Superseded,
    RESCIND "rescind": Active => Rescinded,
    REACTIVATE "reactivate": Superseded | Rescinded => Active,
});

lifecycle!(Knowledge, KnowledgeStatus {
    RETIRE "retire": Active => Retired,
    RESTORE "restore": Retired => Active,
});

/// The expiry, if its day has come.
pub fn lapsed(expiry: &Option<Written>, now: Time) -> Option<&Written> {
    expiry.as_ref().filter(|expiry| expiry.at.day() <= now.day())
}

impl Decision {
    pub fn new(id: Id, title: String, rationale: String, decided_at: Written) -> Self {
        let (recommendation_id, superseded_by, supersedes, unknown) = Default::default();
        Self {
            id,
            recommendation_id,
            title,
            rationale,
            status: active(),
            decided_at,
            superseded_by,
            supersedes,
            unknown,
        }
    }
}

impl Evidence {
    /// How the summary of evidence from `retro feedback` starts.
    pub const FRICTION: &str = "[retro-friction:";
}
