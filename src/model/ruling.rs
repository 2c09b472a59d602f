//! What a gate found, and what came of it once bypasses and seals are applied.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::choice::choice;
use crate::base::ids::AcId;
use crate::base::redact::redact;
use crate::model::policy::AnyGate;

/// A gate's own answer.
pub enum GateVerdict {
    Pass,
    Refuse(Vec<Problem>),
    /// Problems under a setting that only warns.
    Warn(Vec<Problem>),
    /// It should have run and could not. This is never a pass.
    Unchecked(String),
    /// It was not asked for.
    Skipped(String),
    /// Its facts are slow to get, and have not been gathered.
    Waiting,
}

impl GateVerdict {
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    pub criterion: Option<AcId>,
    /// The cause and the place.
    pub message: String,
    /// The command or edit that clears it.
    pub remedy: String,
    /// The end of a command's output, or a diff.
    pub detail: Option<String>,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub waiver: Option<Waiver>,
    /// A later, slower fact may yet clear it.
    #[serde(skip)]
    pub provisional: bool,
}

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

    pub fn provisional(self, provisional: bool) -> Self {
        Self { provisional, ..self }
    }
}

choice! {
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ruling {
    pub gate: AnyGate,
    pub status: GateStatus,
    /// Why it was skipped or not checked, or what passed; for a refusal, how it can be bypassed.
    pub note: Option<String>,
    pub problems: Vec<Problem>,
    /// It had no facts yet.
    #[serde(skip)]
    pub waiting: bool,
}

impl Ruling {
    pub fn refuses(&self) -> bool {
        self.status == GateStatus::Refused
    }

    /// The problems that refuse.
    pub fn obstacles(&self) -> impl Iterator<Item = &Problem> {
        self.problems.iter().filter(|problem| self.refuses() && problem.waiver.is_none())
    }

    /// Whether it refuses whatever the facts still to come may be.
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

    /// Its problems, or else its note, on one line.
    pub fn detail(&self) -> String {
        let messages: Vec<_> = self.problems.iter().map(|problem| problem.message.as_str()).collect();
        if messages.is_empty() { self.note.clone().unwrap_or_default() } else { messages.join("; ") }
    }
}

pub fn any_refuses(rulings: &[Ruling]) -> bool {
    rulings.iter().any(Ruling::refuses)
}

/// Goes past every gate whose row allows it.
pub const FORCE: &str = "--force";

/// Goes past one of the project's own gates.
pub const ALLOW_GATE: &str = "--allow-gate";

/// What stands for the flag where a person lets a slice go past a step that is out of rounds.
pub const DECIDED: &str = "step approve";

/// What stands for the flag in the bypass of a waived finding.
pub const WAIVED: &str = "findings waive";
