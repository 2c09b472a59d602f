//! The named choices that the config, plans, flags and records share.

use crate::base::choice::choice;
use crate::base::error::{Error, Result};
use crate::base::name::Name;

choice! {
    /// How many gates a project wants.
    Profile { Strict = "strict", Standard = "standard", Auto = "auto" }
}

choice! {
    /// How large a slice is. With the profile, it selects the gates.
    Tier { QuickFix = "quick-fix", Standard = "standard", Complex = "complex" }
}

choice! {
    /// The response to an edit outside the files that the plan declares.
    BoundaryMode { Warn = "warn", Block = "block" }
}

choice! {
    /// The response to an edit of the files of a task that is already done.
    RedundancyMode { Off = "off", Warn = "warn", Block = "block" }
}

choice! {
    /// How demanding a task is.
    TaskClass { Mechanical = "mechanical", Standard = "standard", Complex = "complex" }
}

choice! {
    /// The rule for whether a token must be in a test that asserts, or only be mentioned in a test file.
    CoverageMode { Mention = "mention", Assertion = "assertion" }
}

choice! {
    /// The form of a criterion's token, which is either bare or qualified by its slice's id.
    CoverageScheme { Bare = "bare", PhaseQualified = "phase-qualified" }
}

choice! {
    /// The strength of the evidence that a criterion is met, from weakest to strongest.
    Evidence {
        Unverified = "unverified",
        Mention = "mention",
        Assertion = "assertion",
        Executed = "executed",
        AiVerified = "ai-verified",
    }
}

choice! {
    /// What happens when a criterion's tests are not seen to fail where they should.
    BaselineMode { Off = "off", Warn = "warn", Require = "require" }
}

choice! {
    /// The service that answers a review.
    Provider { Mock = "mock", Anthropic = "anthropic", Local = "local", HostCli = "host-cli" }
}

choice! {
    /// A built-in gate, which can refuse a step and so can be bypassed or sealed.
    Gate {
        CoherenceCheck = "coherence-check",
        Approve = "approve",
        PlanReview = "plan-review",
        PerTaskVerify = "per-task-verify",
        AnomalyNotify = "anomaly-notify",
        PhaseCollision = "phase-collision",
        SoftCap = "soft-cap",
        DraftRead = "draft-read",
        StructuralVerifier = "structural-verifier",
        BoundaryScan = "boundary-scan",
        TaskVerifyRequired = "task-verify-required",
        BuildTestMustPass = "build-test-must-pass",
        TestCoverage = "test-coverage",
        InteractiveVerdict = "interactive-verdict",
        DeepVerify = "deep-verify",
        CodeReview = "code-review",
        SecurityAudit = "security-audit",
        AcVerdict = "ac-verdict",
        SkillAudit = "skill-audit",
        EvidenceFloor = "evidence-floor",
        Baseline = "baseline",
        WrongAnswer = "wrong-answer",
        SpecReview = "spec-review",
        UiSpecReview = "ui-spec-review",
        Flow = "flow",
        LandedCriteria = "landed-criteria",
    }
}

impl Gate {
    /// Says in ordinary words what the gate demands, since its name alone may not.
    pub fn demand(self) -> &'static str {
        match self {
            Self::CoherenceCheck => "the plan must be valid, and keep to the rules of PROJECT.md",
            Self::Approve => "a person must confirm the plan",
            Self::PlanReview => "a model's review of the plan must pass",
            Self::PerTaskVerify => "a model's review of each task must pass",
            Self::AnomalyNotify => "anomalies are sent to notify.transport; this gate never refuses",
            Self::PhaseCollision => "no other slice may have this number",
            Self::SoftCap => "a complex slice needs a stricter profile than auto",
            Self::DraftRead => "the plan must be the one that was approved",
            Self::StructuralVerifier => "no task, and no item of its checklist, may be left open",
            Self::BoundaryScan => "only files that the plan declares may change",
            Self::TaskVerifyRequired => "each finished task must say how it is verified",
            Self::BuildTestMustPass => "the tests and checks must pass",
            Self::TestCoverage => "each criterion needs a linked test that runs",
            Self::InteractiveVerdict => "a person must give a verdict on each criterion",
            Self::DeepVerify => "a model must agree that each criterion is met",
            Self::CodeReview => "a model's review of the code must pass",
            Self::SecurityAudit => "a model's security audit must pass",
            Self::AcVerdict => "each criterion's tasks must be done",
            Self::SkillAudit => "the agent must have used the required skills",
            Self::EvidenceFloor => {
                "each criterion needs evidence at least as strong as the level in gates.evidenceFloor"
            }
            Self::Baseline => "each criterion's tests must fail without the work",
            Self::WrongAnswer => "each criterion's tests must notice a wrong answer from the changed code",
            Self::SpecReview => "the spec must pass a review, which with no model checks only its form",
            Self::UiSpecReview => "the UI spec must pass a review, which with no model checks only its form",
            Self::Flow => "every step of the slice's flow must be taken",
            Self::LandedCriteria => "the work must keep the promises of earlier slices",
        }
    }
}

/// A built-in gate, or one of `gates.custom`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnyGate {
    BuiltIn(Gate),
    Project(Name),
}

impl AnyGate {
    pub fn built_in(self) -> Option<Gate> {
        match self {
            Self::BuiltIn(gate) => Some(gate),
            Self::Project(_) => None,
        }
    }

    /// Returns the gate's name, followed by what it demands if it is built in.
    pub fn heading(self) -> String {
        match self {
            Self::BuiltIn(gate) => format!("{gate} ({})", gate.demand()),
            Self::Project(name) => name.to_string(),
        }
    }

    pub fn is_among(self, gates: &[Gate]) -> bool {
        self.built_in().is_some_and(|gate| gates.contains(&gate))
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::BuiltIn(gate) => gate.as_str(),
            Self::Project(name) => name.as_str(),
        }
    }
}

impl From<Gate> for AnyGate {
    fn from(gate: Gate) -> Self {
        Self::BuiltIn(gate)
    }
}

impl From<Name> for AnyGate {
    fn from(name: Name) -> Self {
        Self::Project(name)
    }
}

impl PartialEq<Gate> for AnyGate {
    fn eq(&self, gate: &Gate) -> bool {
        self.built_in() == Some(*gate)
    }
}

impl std::str::FromStr for AnyGate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse().map(Self::BuiltIn).or_else(|_| text.parse().map(Self::Project))
    }
}

impl std::fmt::Display for AnyGate {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(self.as_str())
    }
}

crate::base::ids::serde_as_text!(AnyGate);
