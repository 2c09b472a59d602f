//! What one check found, and the repair that it offers.

use std::fmt::Display;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::DoctorEnv;
use crate::base::choice::choice;
use crate::base::error::{Error, Result};
use crate::base::report::{Text, Tone, one_line};

choice! {
    /// The result of a check. `Indeterminate` means that it could not run, which is neither a pass nor a
    /// failure.
    DoctorStatus { Ok = "ok", Warning = "warning", Error = "error", Indeterminate = "indeterminate" }
}

impl DoctorStatus {
    pub fn words(self) -> &'static str {
        match self {
            Self::Indeterminate => "not checked",
            status => status.as_str(),
        }
    }
}

/// How the text shows a finding. JSON has every finding with its status, since scripts match on that.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prominence {
    ByStatus,
    /// The finding describes a default, which is worth knowing and is no fault.
    Note,
    /// The finding is about something that the project does not use.
    Hidden,
}

/// A repair that needs no question, because it can lose nothing and publishes nothing.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Fix {
    #[serde(rename = "fixId")]
    pub id: &'static str,
    /// What the repair does, worded to follow "Would" and "Could not".
    pub action: String,
    #[serde(skip)]
    pub(super) apply: Rc<ApplyFix>,
}

type ApplyFix = dyn Fn(&DoctorEnv) -> Result<()>;

impl Fix {
    pub(super) fn new(
        id: &'static str,
        action: impl Into<String>,
        apply: impl Fn(&DoctorEnv) -> Result<()> + 'static,
    ) -> Self {
        Self { id, action: action.into(), apply: Rc::new(apply) }
    }
}

/// What one check found, and how to fix it.
#[derive(Serialize, JsonSchema)]
pub struct DoctorFinding {
    pub status: DoctorStatus,
    detail: String,
    /// The things that `detail` is about.
    pub items: Vec<String>,
    remediation: Option<String>,
    #[serde(rename = "fixId", serialize_with = "serialize_fix_id")]
    #[schemars(with = "Option<String>")]
    pub fix: Option<Fix>,
    #[serde(skip)]
    pub prominence: Prominence,
}

fn serialize_fix_id<S: Serializer>(fix: &Option<Fix>, serializer: S) -> Result<S::Ok, S::Error> {
    fix.as_ref().map(|fix| fix.id).serialize(serializer)
}

impl DoctorFinding {
    pub fn ok(detail: impl Into<String>) -> Self {
        Self {
            status: DoctorStatus::Ok,
            detail: detail.into(),
            items: Vec::new(),
            remediation: None,
            fix: None,
            prominence: Prominence::ByStatus,
        }
    }

    pub fn warning(detail: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { status: DoctorStatus::Warning, remediation: Some(remedy.into()), ..Self::ok(detail) }
    }

    pub fn error(detail: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { status: DoctorStatus::Error, ..Self::warning(detail, remedy) }
    }

    pub fn of_error(status: DoctorStatus, error: &Error) -> Self {
        let remediation = (!error.hints.is_empty()).then(|| error.hints.join("; "));
        Self { status, remediation, ..Self::ok(error.chain()) }
    }

    /// Returns this problem if there are any `items`, and otherwise a pass with `ok_detail`.
    pub fn if_any(self, items: impl IntoIterator<Item = impl Display>, ok_detail: impl Into<String>) -> Self {
        let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
        if items.is_empty() { Self::ok(ok_detail) } else { Self { items, ..self } }
    }

    pub fn fixed_by(self, fix: impl Into<Option<Fix>>) -> Self {
        Self { fix: fix.into(), ..self }
    }

    pub fn shown(self, prominence: Prominence) -> Self {
        Self { prominence, ..self }
    }

    pub fn text(&self, title: &str, out: &mut Text) {
        const SHOWN: usize = 8;
        let (label, tone) = match (self.prominence, self.status) {
            (Prominence::Hidden, _) => return,
            (Prominence::Note, _) => ("note", Tone::Plain),
            (_, DoctorStatus::Ok) => (self.status.words(), Tone::Faint),
            (_, DoctorStatus::Warning | DoctorStatus::Indeterminate) => (self.status.words(), Tone::Plain),
            (_, DoctorStatus::Error) => (self.status.words(), Tone::Bad),
        };
        out.toned(tone, format!("{label:<7} {title}: {}", one_line(&self.detail)));
        for item in self.items.iter().take(SHOWN) {
            out.line(format!("        - {}", one_line(item)));
        }
        if self.items.len() > SHOWN {
            out.line(format!("        - and {} more, which --json lists", self.items.len() - SHOWN));
        }
        if let Some(remedy) = &self.remediation {
            let purpose = if self.prominence == Prominence::Note { "to change that" } else { "to fix" };
            out.line(format!("        {purpose}: {}", one_line(remedy)));
        }
    }
}
