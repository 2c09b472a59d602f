//! The things about a change that a person should look at, although no gate refuses them.

use std::fmt;
use std::ops::Not;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::choice::choice;
use crate::base::ids::AcId;
use crate::base::redact::redact;
use crate::model::stored::Open;

choice! {
    /// A kind of thing that a person should look at. `git cadence explain flags` describes each.
    ReviewFlagKind {
        WeakProof = "weak-proof",
        Unproven = "unproven",
        CrashOnly = "crash-only",
        Preserves = "preserves",
        Check = "check",
        NotChecked = "not-checked",
        Bypass = "bypass",
        Warning = "warning",
        Flaky = "flaky-test",
        ExistingFailure = "fails-on-base-too",
        OlderTestChanged = "older-test-changed",
        TestDeleted = "test-deleted",
        TestSkipped = "test-skipped",
        TestEmptied = "test-no-longer-asserts",
        TestEdited = "test-edited-after-refusal",
        TestsReplaced = "tests-replaced",
        TestsReleased = "tests-released",
        SettingChanged = "setting-changed",
        RunnerChanged = "test-command-changed",
        ReviewRepeated = "review-repeated",
        CriterionChanged = "criterion-changed",
        DetectsTests = "detects-test-run",
        AlwaysEqual = "always-equal",
        SpecialCase = "special-cased-input",
        IgnoresArguments = "ignores-arguments",
        SwallowsError = "swallows-error",
        Stub = "stub",
        ReadsSource = "test-reads-source",
        TaskUntouched = "task-files-unchanged",
        BaseGiven = "base-given",
        OthersCommits = "other-peoples-commits",
        Unplanned = "unplanned",
        Untested = "untested",
    }
}

/// One thing that a person should look at.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReviewFlag {
    pub kind: Open<ReviewFlagKind>,
    pub message: String,
    pub criterion: Option<AcId>,
    pub file: Option<String>,
    pub line: Option<usize>,
    /// The lines that show it, such as an assertion before and after.
    pub detail: Option<String>,
    /// Whether it is only noted among a record's traces, and leaves the verdict as it is.
    #[serde(default, rename = "isNote", skip_serializing_if = "<&bool>::not")]
    pub is_note: bool,
}

impl ReviewFlag {
    pub fn new(kind: ReviewFlagKind, message: impl AsRef<str>) -> Self {
        let message = redact(message.as_ref());
        Self {
            kind: kind.into(),
            message,
            criterion: None,
            file: None,
            line: None,
            detail: None,
            is_note: false,
        }
    }

    pub fn at(self, file: &str, line: Option<usize>) -> Self {
        Self { file: Some(file.to_owned()).filter(|file| !file.is_empty()), line, ..self }
    }

    pub fn about(self, criterion: impl Into<Option<AcId>>) -> Self {
        Self { criterion: criterion.into(), ..self }
    }

    pub fn showing(self, detail: &str) -> Self {
        Self { detail: Some(redact(detail)).filter(|detail| !detail.is_empty()), ..self }
    }

    /// Whether two flags report one thing, which may have moved to another line between them.
    pub fn repeats(&self, other: &Self) -> bool {
        let words = |flag: &Self| flag.message.replace(|c: char| c.is_ascii_digit(), "");
        (&self.kind, self.criterion, &self.file) == (&other.kind, other.criterion, &other.file)
            && words(self) == words(other)
    }
}

impl fmt::Display for ReviewFlag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}
