//! The named choices that the config, plans, flags and records share.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, TypedValueParser};

use crate::base::error::{Error, Result};
use crate::base::name::Name;

/// Declares an enum with one spelling for each value, used in JSON, flags, plans and messages.
/// Text is read without regard to case, and `-`, `_` and a space are alike.
macro_rules! choice {
    ($(#[$meta:meta])* $name:ident { $($(#[$each:meta])* $variant:ident = $text:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, schemars::JsonSchema)]
        pub enum $name {
            $($(#[$each])* #[schemars(rename = $text)] $variant),+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text),+
                }
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::base::error::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                $crate::model::policy::pick(text, Self::ALL, Self::as_str)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl clap::builder::ValueParserFactory for $name {
            type Parser = $crate::model::policy::ChoiceParser<Self>;

            fn value_parser() -> Self::Parser {
                $crate::model::policy::ChoiceParser(Self::ALL, Self::as_str)
            }
        }

        $crate::base::ids::serde_as_text!($name, with its own schema);
    };
}
pub(crate) use choice;

pub fn pick<T: Copy>(text: &str, all: &[T], name: fn(T) -> &'static str) -> Result<T> {
    let fold = |c: u8| if matches!(c, b'_' | b' ') { b'-' } else { c.to_ascii_lowercase() };
    let same = |value: &T| name(*value).bytes().map(fold).eq(text.trim().bytes().map(fold));
    all.iter().copied().find(same).ok_or_else(|| {
        let names: Vec<_> = all.iter().copied().map(name).collect();
        Error::new(format!("`{text}` is not one of {}", names.join(", ")))
    })
}

/// Reads a choice from a flag, and lists its values in the help.
#[derive(Clone)]
pub struct ChoiceParser<T: 'static>(pub &'static [T], pub fn(T) -> &'static str);

impl<T: Copy + Send + Sync> TypedValueParser for ChoiceParser<T> {
    type Value = T;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<T, clap::Error> {
        let Self(all, name) = *self;
        // The plain `--format` has two names: 1.65's, and the usual one.
        let synonym = |text: &str| match text {
            "text" => Some("terminal"),
            "terminal" => Some("text"),
            _ => None,
        };
        let read = move |text: &str| {
            pick(text, all, name)
                .or_else(|error| synonym(text).and_then(|it| pick(it, all, name).ok()).ok_or(error))
        };
        read.parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.0.iter().map(|value| PossibleValue::new(self.1(*value)))))
    }
}

/// The candidate that `typed` most likely meant, if any is close.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let scored =
        candidates.into_iter().map(|name| (strsim::damerau_levenshtein(&typed, &name.to_lowercase()), name));
    scored.min().filter(|(distance, name)| *distance <= (name.len() / 4).clamp(1, 3)).map(|(_, name)| name)
}

/// The end of a message about a name that is unknown. It is empty unless a candidate is close.
pub fn did_you_mean<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(typed, candidates).map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}

choice! {
    /// How many gates a project wants.
    Profile { Strict = "strict", Standard = "standard", Auto = "auto" }
}

choice! {
    /// How large a slice is. With the profile, it selects the gates.
    Tier { QuickFix = "quick-fix", Standard = "standard", Complex = "complex" }
}

choice! {
    BoundaryMode { Warn = "warn", Block = "block" }
}

choice! {
    RedundancyMode { Off = "off", Warn = "warn", Block = "block" }
}

choice! {
    /// How demanding a task is.
    TaskClass { Mechanical = "mechanical", Standard = "standard", Complex = "complex" }
}

choice! {
    CoverageMode { Mention = "mention", Assertion = "assertion" }
}

choice! {
    CoverageScheme { Bare = "bare", PhaseQualified = "phase-qualified" }
}

choice! {
    /// How much shows that a criterion is met, from least to most.
    Evidence {
        Unverified = "unverified",
        Mention = "mention",
        Assertion = "assertion",
        Executed = "executed",
        AiVerified = "ai-verified",
    }
}

choice! {
    /// What happens when a criterion's tests are not seen to fail without the work.
    BaselineMode { Off = "off", Warn = "warn", Require = "require" }
}

choice! {
    Provider { Mock = "mock", Anthropic = "anthropic", Local = "local", HostCli = "host-cli" }
}

choice! {
    /// Everything that can refuse a step, and so everything that can be bypassed or sealed.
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
        SpecReview = "spec-review",
        UiSpecReview = "ui-spec-review",
        Flow = "flow",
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
