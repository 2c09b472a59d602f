//! `activate`: replaces the mock review provider with a real one, and says whether it is ready.

use serde::Serialize;

use crate::base::console::Prompting;
use crate::base::error::{Error, Exit, Result};
use crate::base::report::{Report, Text, list};
use crate::model::config::keys;
use crate::model::policy::Provider;
use crate::model::review::ReviewKind;
use crate::workflow::config::edit;
use crate::workflow::config::reviewers::{ReviewerStatus, ask_for_a_provider, is_selected};
use crate::workflow::{Context, reviews};

#[derive(clap::Args, Debug)]
pub struct Args {
    /// Who is to review; it is asked for on a terminal
    #[arg(long)]
    provider: Option<Provider>,
    /// The model, as that provider names it
    #[arg(long)]
    model: Option<String>,
    /// Set it for all seven reviews, and not for deep-verify alone
    #[arg(long)]
    all: bool,
    /// Do not try the key on Anthropic's service
    #[arg(long)]
    no_check: bool,
    /// Show what would be set, and write nothing
    #[arg(long)]
    print: bool,
}

/// The report of `activate` gives the provider that was set and whether it works.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ActivateReport {
    ok: bool,
    #[serde(flatten)]
    reviewer: ReviewerStatus,
    seams: Vec<&'static str>,
    written: bool,
    /// Whether the service accepted the API key, or `None` if the key was not tried.
    checked: Option<bool>,
    error: Option<String>,
    /// The reviews that no tier runs under the project's profile.
    unselected: Vec<ReviewKind>,
}

pub fn run(cx: &Context, args: Args) -> Result<ActivateReport> {
    let mut project = cx.project()?;
    let provider = match args.provider {
        Some(provider) => provider,
        None if cx.console.prompting() == Prompting::Available => ask_for_a_provider(cx)?,
        None => {
            return Err(Error::new("there is no terminal (TTY) at which to ask for a provider")
                .hint(format!("give --provider one of {}", list(Provider::ALL))));
        }
    };
    let kinds = if args.all { ReviewKind::ALL } else { &[ReviewKind::Deep] };
    let mut changes = Vec::new();
    for kind in kinds {
        changes.push((keys::find(&format!("{}.provider", kind.key()))?, serde_json::json!(provider)));
        // A model name belongs to one provider, so changing the provider also resets the model.
        if args.model.is_some() || kind.provider_in(&project.config).0 != provider {
            changes.push((keys::find(&format!("{}.model", kind.key()))?, serde_json::json!(args.model)));
        }
    }
    project.config = edit::set_values(&project, &changes, !args.print)?;

    let reviewer = ReviewerStatus::of(&project, ReviewKind::Deep);
    let should_try_key = provider == Provider::Anthropic && reviewer.ready && !args.no_check && !args.print;
    let key_check = should_try_key.then(|| {
        let _working = cx.console.working("Trying the key");
        reviews::client(&project, ReviewKind::Deep).check_api_key()
    });
    Ok(ActivateReport {
        ok: key_check.as_ref().is_none_or(Result::is_ok),
        reviewer,
        seams: kinds.iter().map(|kind| kind.key()).collect(),
        written: !args.print,
        checked: key_check.as_ref().map(Result::is_ok),
        error: key_check.and_then(Result::err).map(|error| error.chain()),
        unselected: kinds.iter().copied().filter(|kind| !is_selected(&project.config, *kind)).collect(),
    })
}

impl Report for ActivateReport {
    fn text(&self, out: &mut Text) {
        let ReviewerStatus { provider, ready, reason, .. } = &self.reviewer;
        out.good(format!(
            "{} the provider of {} to {provider}.",
            if self.written { "Set" } else { "Would set" },
            list(&self.seams)
        ));
        if *provider == Provider::Mock {
            return out.line("No model is asked, so those gates are recorded as not checked.");
        }
        match (&self.error, self.checked) {
            (Some(error), _) => {
                out.aside(|out| out.bad(format!("error: the key was tried, and failed: {error}")))
            }
            (_, Some(_)) => out.line("Anthropic accepted the key. It is stored nowhere."),
            _ if *ready => out.line("It has what it needs. Nothing was sent to try it."),
            _ => out.line(format!("It is not ready, and its gates refuse until it is: {reason}")),
        }
        if !self.unselected.is_empty() {
            out.line(format!(
                "This profile never asks for {}. `git cadence settle --deep` adds deep-verify to one settle, and gates.sealed adds any gate to all.",
                list(&self.unselected)
            ));
        }
    }

    fn exit(&self) -> Exit {
        if self.ok { Exit::Success } else { Exit::Failure }
    }
}
