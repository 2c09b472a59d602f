//! `tickets show`, `tickets land`, and the adapter for GitHub.

use serde::Serialize;

use crate::backlog::tickets::landing::{PendingTicket, TicketUpdates};
use crate::backlog::tickets::{Ticket, TicketAdapter, TicketKey, github, landing};
use crate::base::error::{Exit, Result};
use crate::base::files;
use crate::base::report::{Report, Text, one_line};
use crate::workflow::Context;
use crate::workflow::backlog::tickets::write_closed;

#[derive(clap::Args, Debug)]
pub struct TicketArgs {
    /// The ticket
    key: TicketKey,
}

#[derive(clap::Subcommand, Debug)]
pub enum GithubAdapterCommand {
    /// Print an issue as JSON
    Show(TicketArgs),
    /// Close an issue
    SetStatus {
        #[command(flatten)]
        issue: TicketArgs,
        /// done
        status: String,
    },
    /// Comment on an issue
    Link {
        #[command(flatten)]
        issue: TicketArgs,
        /// The comment
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
}

pub fn show(cx: &Context, TicketArgs { key }: TicketArgs) -> Result<Ticket> {
    TicketAdapter::required(&cx.project()?)?.show(&key)
}

pub fn land(cx: &Context) -> Result<TicketUpdates> {
    files::refuse_if_read_only()?;
    let project = cx.project()?;
    TicketAdapter::required(&project).and_then(|_| landing::land(&project, true))
}

/// An adapter's answer is read by another program, so it is only ever printed as JSON.
#[derive(Serialize)]
pub struct AdapterAnswer(Option<Ticket>);

pub fn github(cx: &Context, command: GithubAdapterCommand) -> Result<AdapterAnswer> {
    match command {
        GithubAdapterCommand::Show(TicketArgs { key }) => github::show(&cx.dir, &key).map(Some),
        GithubAdapterCommand::SetStatus { issue, status } => {
            github::set_status(&cx.dir, &issue.key, &status).map(|()| None)
        }
        GithubAdapterCommand::Link { issue, text } => github::link(&cx.dir, &issue.key, &text).map(|()| None),
    }
    .map(AdapterAnswer)
}

impl Report for AdapterAnswer {
    fn text(&self, _: &mut Text) {}
}

impl Report for Ticket {
    fn text(&self, out: &mut Text) {
        out.line(one_line(&self.title));
        if let Some(url) = &self.url {
            out.line(one_line(url));
        }
        if let Some(body) = &self.body {
            out.quote(body);
        }
    }
}

impl Report for TicketUpdates {
    fn text(&self, out: &mut Text) {
        write_closed(out, &self.done);
        for PendingTicket { slice, ticket } in &self.waiting {
            out.line(format!("{ticket} waits for {slice} to land."));
        }
        for failure in &self.failures {
            out.warn(failure);
        }
        if self.done.is_empty() && self.waiting.is_empty() && self.failures.is_empty() {
            out.line("No ticket waits for a slice.");
        }
    }

    fn exit(&self) -> Exit {
        if self.failures.is_empty() { Exit::Success } else { Exit::Failure }
    }
}
