//! Says which reviews the config selects, and whether their providers are ready.

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::report::list;
use crate::model::config::{Config, VerifyWhen};
use crate::model::policy::{Evidence, Provider, Tier};
use crate::model::project::Project;
use crate::model::review::ReviewKind;
use crate::proof::gates;
use crate::workflow::{Context, reviews};

/// A reviewer's status says whether a review's provider has what it needs, judged without sending it
/// anything.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReviewerStatus {
    pub provider: Provider,
    key_present: bool,
    pub ready: bool,
    pub reason: String,
}

impl ReviewerStatus {
    pub fn of(project: &Project, kind: ReviewKind) -> Self {
        let client = reviews::client(project, kind);
        let (key_present, ready, reason) = match client.ready() {
            _ if client.provider == Provider::Mock => {
                (false, false, "no model is set up; `git cadence activate` chooses one".into())
            }
            Ok(()) => (true, true, format!("{} is ready", client.provider)),
            Err(error) => (false, false, format!("{}; {}", error.chain(), error.hints.join("; "))),
        };
        Self { provider: client.provider, key_present, ready, reason }
    }
}

/// Returns a warning for each review whose provider is not the mock and is not ready.
pub fn unready(project: &Project) -> Vec<String> {
    let all = ReviewKind::ALL.iter().map(|&kind| (kind, ReviewerStatus::of(project, kind)));
    let failing = all.filter(|(_, state)| state.provider != Provider::Mock && !state.ready);
    failing
        .map(|(kind, state)| format!("{kind} uses {}, and will refuse: {}", state.provider, state.reason))
        .collect()
}

pub fn ask_for_a_provider(cx: &Context) -> Result<Provider> {
    let question = "Who should review finished work: mock (no model), anthropic, local or host-cli (your claude or codex)? [mock]";
    let chosen = cx.console.choose(question, |answer| {
        if answer.is_empty() { Some(Provider::Mock) } else { answer.parse().ok() }
    })?;
    chosen.ok_or_else(|| Error::new(format!("the answer was none of {}", list(Provider::ALL))))
}

/// Returns whether some slice of the project would get this review without a flag.
pub fn is_selected(config: &Config, kind: ReviewKind) -> bool {
    matches!(kind, ReviewKind::Spec | ReviewKind::UiSpec)
        || gates::matrix(config.profile, Tier::Complex).contains(&kind.gate())
        || config.seals(kind.gate())
        || kind == ReviewKind::Deep && config.verifier.when != VerifyWhen::Profile
        || kind == ReviewKind::Deep && config.gates.evidence_floor == Evidence::AiVerified
}
