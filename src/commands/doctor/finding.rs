//! What one check found, and the repair that it offers.

use std::fmt::Display;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::DoctorEnv;
use crate::base::choice::choice;
use crate::base::error::{Error, Result};
use crate::base::report::{Text, Tone, one_line};

choice! {
    /// `Indeterminate` is a check that could not run. It is no pass, and no failure.
    DoctorStatus { Ok = "ok", Warning = "warning", Error = "error", Indeterminate = "indeterminate" }
}

/// A repair that needs no question, because it can lose nothing and publishes nothing.
#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Fix {
    #[serde(rename = "fixId")]
    pub id: &'static str,
    /// Follows "Would" and "Could not".
    pub action: &'static str,
    #[serde(skip)]
    pub(super) apply: fn(&DoctorEnv) -> Result<()>,
}

#[derive(Serialize, JsonSchema)]
pub struct DoctorFinding {
    pub status: DoctorStatus,
    detail: String,
    /// Each thing that `detail` is about.
    items: Vec<String>,
    remediation: Option<String>,
    #[serde(rename = "fixId", serialize_with = "id_of")]
    #[schemars(with = "Option<String>")]
    pub fix: Option<Fix>,
}

fn id_of<S: Serializer>(fix: &Option<Fix>, serializer: S) -> Result<S::Ok, S::Error> {
    fix.map(|fix| fix.id).serialize(serializer)
}

impl DoctorFinding {
    pub fn ok(detail: impl Into<String>) -> Self {
        Self {
            status: DoctorStatus::Ok,
            detail: detail.into(),
            items: Vec::new(),
            remediation: None,
            fix: None,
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

    /// This problem if there are any `items`, and otherwise a pass that says `fine`.
    pub fn if_any(self, items: impl IntoIterator<Item = impl Display>, fine: impl Into<String>) -> Self {
        let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
        if items.is_empty() { Self::ok(fine) } else { Self { items, ..self } }
    }

    pub fn fixed_by(self, fix: impl Into<Option<Fix>>) -> Self {
        Self { fix: fix.into(), ..self }
    }

    pub fn text(&self, name: &str, out: &mut Text) {
        const SHOWN: usize = 8;
        let tone = match self.status {
            DoctorStatus::Ok => Tone::Faint,
            DoctorStatus::Warning | DoctorStatus::Indeterminate => Tone::Plain,
            DoctorStatus::Error => Tone::Bad,
        };
        out.toned(tone, format!("{:<7} {name}: {}", self.status, one_line(&self.detail)));
        self.items.iter().take(SHOWN).for_each(|item| out.line(format!("        - {}", one_line(item))));
        if self.items.len() > SHOWN {
            out.line(format!("        - and {} more, which --json lists", self.items.len() - SHOWN));
        }
        self.remediation.iter().for_each(|remedy| out.line(format!("        to mend: {}", one_line(remedy))));
    }
}
