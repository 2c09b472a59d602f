//! `onboard` makes a fresh clone ready. It pushes nothing, and changes no tracked file except a host's files
//! when asked to.

use serde::Serialize;

use super::args::hooks_offer::summary;
use super::args::host_offer::HostOfferResult;
use crate::base::error::{Error, Exit, Result};
use crate::base::report::{Report, Text, count, list};
use crate::commands::args::{hooks_offer, host_offer};
use crate::model::policy::Profile;
use crate::model::project::Project;
use crate::model::review::ReviewKind;
use crate::storage::store::REMOTES;
use crate::team::githooks::HookSetup;
use crate::team::notes::NotesRebuilt;
use crate::team::sharing;
use crate::team::sharing::{SyncMode, SyncOutcome};
use crate::workflow::Context;
use crate::workflow::config::reviewers::ReviewerStatus;

// The arguments of `onboard`.
#[derive(clap::Args, Debug)]
pub struct Args {
    #[command(flatten)]
    hooks: hooks_offer::HooksOffer,
    #[command(flatten)]
    host: host_offer::HostOffer,
}

/// The report of `onboard`: the outcome of each of its steps.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OnboardReport {
    ok: bool,
    project: String,
    gate_profile: Profile,
    /// The store's refspec. It and `store` are absent in a clone with no remote.
    refspec: Option<String>,
    store: Option<SyncOutcome>,
    /// The reason why the store was not fetched.
    error: Option<String>,
    hints: Vec<String>,
    hooks: HookSetup,
    notes: NotesRebuilt,
    host_wire: HostOfferResult,
    verifier: ReviewerStatus,
}

pub fn run(cx: &Context, args: Args) -> Result<OnboardReport> {
    Project::locate(&cx.dir).map_err(|error| error.exit(Exit::BadInput))?;
    let project = cx.project()?;
    args.host.named()?;
    let mut refspec = None;
    // The other steps need no network, so they run even if the fetch fails.
    let (store, failure) = match fetch(&project, &mut refspec) {
        Ok(store) => (store, None),
        Err(error) => (None, Some(error)),
    };
    Ok(OnboardReport {
        ok: failure.is_none(),
        project: project.name(),
        gate_profile: project.config.profile,
        refspec,
        store,
        error: failure.as_ref().map(Error::chain),
        hints: failure.map(|error| error.hints).unwrap_or_default(),
        hooks: hooks_offer::install_if_accepted(&project.repo, args.hooks.is_accepted(cx, &project.repo)?)?,
        notes: NotesRebuilt::of(&project.repo)?,
        host_wire: args.host.plan(cx, &project, false)?.apply(&project)?,
        verifier: ReviewerStatus::of(&project, ReviewKind::Deep),
    })
}

fn fetch(project: &Project, refspec: &mut Option<String>) -> Result<Option<SyncOutcome>> {
    let remotes = project.repo.remotes();
    let remote = match sharing::home(project)? {
        Some(remote) => remote,
        None if remotes.is_empty() => return Ok(None),
        None => {
            return Err(Error::new(format!("any of {} may hold the store", list(remotes))).hint(
                "choose one with `git config cadence.remote NAME`, and run `git cadence onboard` again",
            ));
        }
    };
    project.repo.set_refspec(remote.name(), &remote.refspec(), REMOTES)?;
    *refspec = Some(remote.refspec());
    sharing::sync(project, &remote, SyncMode::FetchOnly).map(Some)
}

impl Report for OnboardReport {
    fn text(&self, out: &mut Text) {
        for notice in self.store.iter().flat_map(|store| &store.notices) {
            out.warn(notice);
        }
        self.notes.warn(out);
        if self.ok {
            out.good(format!(
                "This clone of {} is ready, with the {} profile.",
                self.project, self.gate_profile
            ))
        } else {
            out.bad(format!("This clone of {} is ready, except that it has no store.", self.project))
        }
        let store = match &self.store {
            Some(SyncOutcome { found: true, remote, received, .. }) => {
                format!("{} from {remote}", count(received.records, "new record"))
            }
            Some(SyncOutcome { remote, .. }) => format!("{remote} has no store yet"),
            None if self.ok => "this clone has no remote; run `git cadence onboard` again once it has".into(),
            None => "not fetched".into(),
        };
        if let Some(refspec) = &self.refspec {
            out.line(format!("  refspec    {refspec}"));
        }
        out.line(format!("  store      {store}"));
        out.line(format!("  git hooks  {}", summary(&self.hooks)));
        out.line(format!("  notes      {}", self.notes.summary()));
        out.line(format!("  reviewer   {}", self.verifier.reason));
        out.line(format!("  agent      {}", self.host_wire.in_brief()));
        self.host_wire.details(out);
        match &self.error {
            Some(error) => out.aside(|out| {
                out.bad(format!("error: {error}"));
                for hint in &self.hints {
                    out.line(format!("hint: {hint}"));
                }
            }),
            None => out.next("status"),
        }
    }

    fn exit(&self) -> Exit {
        if self.ok { Exit::Success } else { Exit::Failure }
    }
}
