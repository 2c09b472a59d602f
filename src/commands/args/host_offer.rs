//! The offer of `init` and `onboard` to wire a coding agent's host.

use serde::Serialize;

use crate::agents::hosts::{Host, HostChanges, HostSetup};
use crate::base::console::Prompting;
use crate::base::error::{Error, Exit, Result};
use crate::base::report::{Report, Text};
use crate::model::project::Project;
use crate::workflow::Context;

// The flags with which `init` and `onboard` choose a host to wire.
#[derive(clap::Args, Debug, Default, PartialEq)]
#[group(skip)]
pub struct HostOffer {
    #[arg(long, help = format!("Set up a coding agent: {}", Host::alternatives(Host::as_str)))]
    host: Option<String>,
    #[arg(long, help = format!(
        "Set up {} without asking, if there is a {} folder",
        describe_offered(|host, _| host.adapter().title().into()),
        describe_offered(|_, folder| format!("{folder}/"))
    ))]
    pub wire_host: bool,
    /// Leave every coding agent's settings alone
    #[arg(long)]
    skip_host_wire: bool,
}

/// The outcome of the offer to wire a host.
#[derive(Serialize)]
pub struct HostOfferResult {
    pub wired: bool,
    /// Whether the user was asked.
    offered: bool,
    #[serde(flatten)]
    done: Option<HostChanges>,
    /// The reason why no host was wired.
    reason: Option<String>,
}

/// Returns the hosts that are offered without being named, each with the folder that prompts the offer.
fn offered_hosts() -> impl Iterator<Item = (Host, &'static str)> {
    Host::ALL.iter().filter_map(|&host| Some((host, host.adapter().offer_folder()?)))
}

fn describe_offered(describe: fn(Host, &str) -> String) -> String {
    offered_hosts().map(|(host, folder)| describe(host, folder)).collect::<Vec<_>>().join(" or ")
}

impl HostOffer {
    pub fn named(&self) -> Result<Option<Host>> {
        let host = self.host.as_deref().map(str::parse).transpose();
        host.map_err(|error: Error| error.within("--host").exit(Exit::BadInput))
    }

    /// Plans the install. With no flag, the user is asked about the first host whose folder the project has.
    pub fn plan(&self, cx: &Context, project: &Project, dry_run: bool) -> Result<HostOfferResult> {
        let skipped =
            |offered, reason| Ok(HostOfferResult { wired: false, offered, done: None, reason: Some(reason) });
        let plan = |host| HostChanges::plan(project, &HostSetup::defaults(host), dry_run);
        let accepted = |host, offered| {
            Ok(HostOfferResult { wired: !dry_run, offered, done: Some(plan(host)?), reason: None })
        };
        let named = self.named()?;
        if self.skip_host_wire {
            return skipped(false, "--skip-host-wire was given".into());
        }
        if let Some(host) = named {
            return accepted(host, false);
        }
        let Some((host, _)) = offered_hosts().find(|(_, folder)| project.root.join(folder).is_dir()) else {
            let folders = describe_offered(|_, folder| format!("{folder}/"));
            let names = Host::alternatives(Host::as_str);
            return skipped(
                false,
                format!("there is no {folders}; `git cadence host install NAME` sets up {names}"),
            );
        };
        // There is nothing to ask about when the host's files are already current.
        if self.wire_host || plan(host).is_ok_and(|changes| !changes.changes_anything()) {
            return accepted(host, false);
        }
        let title = host.adapter().title();
        let how = format!("`git cadence host install {host}` sets up {title}");
        if dry_run || cx.console.prompting() != Prompting::Available {
            return skipped(false, how);
        }
        let answer = cx.optional(|| cx.console.confirm(&format!("Add hooks and commands for {title}?")))?;
        if answer == Some(true) { accepted(host, true) } else { skipped(true, how) }
    }
}

impl HostOfferResult {
    pub fn apply(mut self, project: &Project) -> Result<Self> {
        self.done = self.done.map(|changes| changes.apply(project)).transpose()?;
        Ok(self)
    }

    pub fn in_brief(&self) -> String {
        match &self.done {
            Some(changes) => {
                format!(
                    "{}{}",
                    changes.host.adapter().title(),
                    if self.wired { " is set up" } else { " would be set up" }
                )
            }
            None => format!("not set up: {}", self.reason.as_deref().unwrap_or_default()),
        }
    }

    pub fn details(&self, out: &mut Text) {
        if let Some(changes) = &self.done {
            changes.text(out);
        }
    }
}
