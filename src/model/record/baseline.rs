//! What became of a criterion's tests on the code before the work.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::choice::choice;
use crate::base::redact::redact;

choice! {
    /// The conclusion from running a criterion's tests on the base.
    BaselineFinding {
        /// The test ran on the base, and failed.
        Proven = "proven",
        /// The test cannot run on the base, which shows only that it needs something from the work.
        ProvenWeakly = "proven-weakly",
        /// The slice was reopened after it landed, and the criterion is the one that settled then.
        ProvenEarlier = "proven-earlier",
        Preserved = "preserved",
        PassesOnBase = "passes-on-base",
        NotPreserved = "not-preserved",
        NotChecked = "not-checked",
    }
}

/// The result of one criterion's tests on the base, with its explanation.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Baseline {
    pub finding: BaselineFinding,
    pub detail: String,
    /// The command or edit that would make a `NotChecked` criterion checkable.
    #[serde(skip)]
    pub remedy: Option<String>,
    #[serde(skip)]
    pub output: Option<String>,
}

impl BaselineFinding {
    pub fn words(self) -> &'static str {
        match self {
            Self::Proven => "proven",
            Self::ProvenWeakly => "weakly proven",
            Self::ProvenEarlier => "proven earlier",
            Self::Preserved => "preserved",
            Self::PassesOnBase => "not proven",
            Self::NotPreserved => "not preserved",
            Self::NotChecked => "not checked",
        }
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.finding.words(), self.detail)
    }
}

impl Baseline {
    pub fn new(finding: BaselineFinding, detail: impl AsRef<str>) -> Self {
        Self { finding, detail: redact(detail.as_ref()), remedy: None, output: None }
    }

    pub fn not_checked(why: impl AsRef<str>, remedy: &str) -> Self {
        Self { remedy: Some(remedy.to_owned()), ..Self::new(BaselineFinding::NotChecked, why) }
    }
}
