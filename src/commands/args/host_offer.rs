//! The offer of `init` and `onboard` to wire a coding agent's host.

use serde::Serialize;

use crate::agents::hosts::setup::HostChanges;
use crate::agents::hosts::{FileEdit, Host, HostSetup};
use crate::base::console::Prompting;
use crate::base::error::{Error, Exit, Result};
use crate::base::report::{Report, Text};
use crate::model::project::Project;
use crate::workflow::Context;

#[derive(clap::Args, Debug, Default, PartialEq)]
#[group(skip)]
pub struct HostOffer {
    /// Wire a coding agent: claude or codex
    #[arg(long)]
    host: Option<String>,
    /// Wire Claude Code without asking, if there is a .claude/ folder
    #[arg(long)]
    pub wire_host: bool,
    /// Leave every coding agent's settings alone
    #[arg(long)]
    skip_host_wire: bool,
}

#[derive(Serialize)]
pub struct HostOfferResult {
    wired: bool,
    /// The user was asked.
    offered: bool,
    #[serde(flatten)]
    done: Option<HostChanges>,
    /// Why it was not wired.
    reason: Option<&'static str>,
}

impl HostOffer {
    pub fn named(&self) -> Result<Option<Host>> {
        let host = self.host.as_deref().map(str::parse).transpose();
        host.map_err(|error: Error| error.within("--host").exit(Exit::BadInput))
    }

    /// With no flag, the user is asked where a `.claude/` folder shows that they use it.
    pub fn plan(&self, cx: &Context, project: &Project, dry_run: bool) -> Result<HostOfferResult> {
        let skipped =
            |offered, reason| Ok(HostOfferResult { wired: false, offered, done: None, reason: Some(reason) });
        let plan = |host| HostChanges::plan(project, &HostSetup::usual(host), dry_run);
        let (host, offered) = match self.named()? {
            _ if self.skip_host_wire => return skipped(false, "--skip-host-wire was given"),
            Some(host) => (host, false),
            None if !project.root.join(".claude").is_dir() => {
                return skipped(
                    false,
                    "there is no .claude/; `git cadence host install claude` or `codex` wires one",
                );
            }
            None if self.wire_host => (Host::Claude, false),
            None if plan(Host::Claude)
                .is_ok_and(|wired| !wired.files.iter().any(FileEdit::changes_anything)) =>
            {
                (Host::Claude, false)
            }
            None if dry_run || cx.console.prompting() != Prompting::Available => {
                return skipped(false, "`git cadence host install claude` wires Claude Code");
            }
            None => match cx.optional(|| cx.console.confirm("Add hooks and commands for Claude Code?"))? {
                Some(true) => (Host::Claude, true),
                _ => return skipped(true, "`git cadence host install claude` wires Claude Code"),
            },
        };
        Ok(HostOfferResult { wired: !dry_run, offered, done: Some(plan(host)?), reason: None })
    }
}

impl HostOfferResult {
    pub fn apply(mut self, project: &Project) -> Result<Self> {
        self.done = self.done.map(|wired| wired.apply(project)).transpose()?;
        Ok(self)
    }

    pub fn in_brief(&self) -> String {
        match &self.done {
            Some(wired) => {
                format!("{}{}", wired.host.title(), if self.wired { " is wired" } else { " would be wired" })
            }
            None => format!("not wired: {}", self.reason.unwrap_or_default()),
        }
    }

    pub fn details(&self, out: &mut Text) {
        self.done.iter().for_each(|wired| wired.text(out));
    }
}
