//! The verdict of a gate, and the ruling that results once bypasses and seals are applied.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::choice::choice;
use crate::base::ids::AcId;
use crate::base::redact::redact;
use crate::model::policy::AnyGate;

/// The answer of a gate, before bypasses and seals are applied.
pub enum GateVerdict {
    Pass,
    Refuse(Vec<Problem>),
    /// The gate found problems, under a setting that only warns.
    Warn(Vec<Problem>),
    /// The gate should have run and could not. This is never a pass.
    Unchecked(String),
    /// The gate does not apply.
    Skipped(String),
    /// The gate needs facts that are slow to gather, and that have not been gathered yet.
    Waiting,
}

impl GateVerdict {
    /// Passes if there are no problems, and refuses otherwise.
    pub fn unless(problems: impl IntoIterator<Item = Problem>) -> Self {
        let problems: Vec<_> = problems.into_iter().collect();
        if problems.is_empty() { Self::Pass } else { Self::Refuse(problems) }
    }

    pub fn only_warning(self) -> Self {
        match self {
            Self::Refuse(problems) => Self::Warn(problems),
            other => other,
        }
    }
}

/// One thing that a gate found wrong, with the way to fix it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    pub criterion: Option<AcId>,
    /// What is wrong, and where.
    pub message: String,
    /// The command or edit that fixes the problem.
    pub remedy: String,
    /// The end of a command's output, or a diff.
    pub detail: Option<String>,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub waiver: Option<Waiver>,
    /// Whether a fact that has not been gathered yet may still clear the problem.
    #[serde(skip)]
    pub provisional: bool,
    /// A way to be rid of the problem without doing the work. It is added to the remedy, unless an agent asks.
    #[serde(skip)]
    pub way_around: Option<String>,
}

/// The flag with which a problem was bypassed, and the reason that was given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Waiver {
    pub flag: String,
    pub reason: Option<String>,
}

impl Problem {
    pub fn new(message: impl AsRef<str>, remedy: impl Into<String>) -> Self {
        Self {
            criterion: None,
            message: redact(message.as_ref()),
            remedy: remedy.into(),
            detail: None,
            file: None,
            line: None,
            waiver: None,
            provisional: false,
            way_around: None,
        }
    }

    pub fn of(criterion: AcId, message: impl AsRef<str>, remedy: impl Into<String>) -> Self {
        Self { criterion: Some(criterion), ..Self::new(format!("{criterion}: {}", message.as_ref()), remedy) }
    }

    pub fn at(self, file: &str, line: Option<usize>) -> Self {
        Self { file: Some(file.to_owned()).filter(|file| !file.is_empty()), line, ..self }
    }

    pub fn showing(self, detail: String) -> Self {
        Self { detail: Some(detail).filter(|detail| !detail.is_empty()), ..self }
    }

    pub fn or_else(self, way_around: impl Into<String>) -> Self {
        Self { way_around: Some(way_around.into()), ..self }
    }

    pub fn provisional(self, provisional: bool) -> Self {
        Self { provisional, ..self }
    }
}

choice! {
    /// The outcome of a gate, after bypasses and seals are applied.
    GateStatus {
        Passed = "passed",
        Refused = "refused",
        Bypassed = "bypassed",
        Warned = "warned",
        Unchecked = "unchecked",
        Skipped = "skipped",
    }
}

impl GateStatus {
    pub fn words(self) -> &'static str {
        if self == Self::Unchecked { "not checked" } else { self.as_str() }
    }
}

/// The outcome of one gate, with the problems that it found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ruling {
    pub gate: AnyGate,
    pub status: GateStatus,
    /// Why the gate was skipped or not checked, or what passed. For a refusal, it says how to bypass the
    /// gate.
    pub note: Option<String>,
    pub problems: Vec<Problem>,
    /// Whether the gate's facts had not been gathered yet.
    #[serde(skip)]
    pub waiting: bool,
}

impl Ruling {
    pub fn refuses(&self) -> bool {
        self.status == GateStatus::Refused
    }

    /// Returns the problems that cause a refusal, which excludes those that were waived.
    pub fn obstacles(&self) -> impl Iterator<Item = &Problem> {
        self.problems.iter().filter(|problem| self.refuses() && problem.waiver.is_none())
    }

    /// Whether the gate refuses regardless of the facts that have not been gathered yet.
    pub fn is_final_refusal(&self) -> bool {
        self.obstacles().any(|problem| !problem.provisional)
    }

    pub fn flags(&self) -> Vec<&str> {
        let mut flags: Vec<_> =
            self.problems.iter().filter_map(|problem| Some(problem.waiver.as_ref()?.flag.as_str())).collect();
        flags.sort_unstable();
        flags.dedup();
        flags
    }

    /// Returns the messages of the problems, joined by semicolons, or the note if there are none.
    pub fn detail(&self) -> String {
        let messages: Vec<_> = self.problems.iter().map(|problem| problem.message.as_str()).collect();
        if messages.is_empty() { self.note.clone().unwrap_or_default() } else { messages.join("; ") }
    }
}

pub fn any_refuses(rulings: &[Ruling]) -> bool {
    rulings.iter().any(Ruling::refuses)
}

/// The flag that bypasses every gate whose row in the gate table allows it.
pub const FORCE: &str = "--force";

/// The flag that bypasses any gate which has a bypass.
pub const ALLOW: &str = "--allow";

/// The older flag that bypasses one of the project's own gates.
pub const ALLOW_GATE: &str = "--allow-gate";

/// The name that is recorded as the flag when a person lets a slice past a step that is out of rounds.
pub const DECIDED: &str = "step approve";

/// The name that is recorded as the flag when a waived finding is bypassed.
pub const WAIVED: &str = "findings waive";
