//! `tickets show`, `tickets land`, and the adapter for GitHub.

use serde::Serialize;

use crate::backlog::tickets::landing::{self, PendingTicket, TicketUpdates};
use crate::backlog::tickets::{Ticket, TicketAdapter, TicketKey, github};
use crate::base::error::{Exit, Result};
use crate::base::files;
use crate::base::ids::Slice;
use crate::base::report::{Report, Text, one_line};
use crate::model::plan::Plan;
use crate::model::project::Project;
use crate::model::record::Record;
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct Named {
    /// The ticket
    key: TicketKey,
}

#[derive(clap::Subcommand, Debug)]
pub enum Github {
    /// Print an issue as JSON
    Show(Named),
    /// Close an issue
    SetStatus {
        #[command(flatten)]
        issue: Named,
        /// done
        status: String,
    },
    /// Comment on an issue
    Link {
        #[command(flatten)]
        issue: Named,
        /// The comment
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
}

pub fn show(cx: &Context, Named { key }: Named) -> Result<Ticket> {
    TicketAdapter::required(&cx.project()?)?.show(&key)
}

pub fn land(cx: &Context) -> Result<TicketUpdates> {
    files::refuse_if_read_only()?;
    let project = cx.project()?;
    TicketAdapter::required(&project).and_then(|_| landing::land(&project, true))
}

/// Tells a ticket of its slice's settle, which stands whatever comes of that. It gives any warning.
pub fn link(project: &Project, key: &str, plan: &Plan, slice: &Slice, record: &Record) -> Option<String> {
    let results = &record.summary.ac_results;
    let passed = results.iter().filter(|result| result.pass).count();
    let text = format!(
        "Settled as {slice}, with {passed} of {} criteria passing. Record {}.",
        plan.criteria.len(),
        record.id
    );
    let adapter = TicketAdapter::of(project)?;
    let error = key.parse().and_then(|key| adapter.link(&key, &text)).err()?;
    Some(format!("the slice is settled, and its ticket {key} was not told: {}", error.chain()))
}

pub fn closed(out: &mut Text, done: &[PendingTicket]) {
    done.iter().for_each(|PendingTicket { slice, ticket }| {
        out.line(format!("Set {ticket} done, since {slice} has landed."))
    });
}

/// It is for another program, so it has no form but JSON.
#[derive(Serialize)]
pub struct Answer(Option<Ticket>);

pub fn github(cx: &Context, command: Github) -> Result<Answer> {
    match command {
        Github::Show(Named { key }) => github::show(&cx.dir, &key).map(Some),
        Github::SetStatus { issue, status } => {
            github::set_status(&cx.dir, &issue.key, &status).map(|()| None)
        }
        Github::Link { issue, text } => github::link(&cx.dir, &issue.key, &text).map(|()| None),
    }
    .map(Answer)
}

impl Report for Answer {
    fn text(&self, _: &mut Text) {}
}

impl Report for Ticket {
    fn text(&self, out: &mut Text) {
        out.line(one_line(&self.title));
        self.url.iter().for_each(|url| out.line(one_line(url)));
        self.body.iter().for_each(|body| out.quote(body));
    }
}

impl Report for TicketUpdates {
    fn text(&self, out: &mut Text) {
        closed(out, &self.done);
        self.waiting.iter().for_each(|PendingTicket { slice, ticket }| {
            out.line(format!("{ticket} waits for {slice} to land."))
        });
        self.failures.iter().for_each(|failure| out.warn(failure));
        if self.done.is_empty() && self.waiting.is_empty() && self.failures.is_empty() {
            out.line("No ticket waits for a slice.");
        }
    }

    fn exit(&self) -> Exit {
        if self.failures.is_empty() { Exit::Success } else { Exit::Failure }
    }
}
