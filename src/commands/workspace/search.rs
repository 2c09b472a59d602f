//! `workspace search`: one phrase, in every member's ledgers, plans, records and handoffs.

use super::{MemberText, WorkspaceArgs, WorkspaceReport};
use crate::base::error::Result;
use crate::base::report::{Report, Text};
use crate::commands::args::search::SearchArgs;
use crate::workflow::Context;
use crate::workflow::search::SearchReport;
use crate::workflow::workspace::MemberSummary;

#[derive(clap::Args, Debug)]
pub struct Args {
    #[command(flatten)]
    search: SearchArgs,
    #[command(flatten)]
    workspace: WorkspaceArgs,
}

pub fn run(cx: &Context, args: Args) -> Result<WorkspaceReport<SearchReport>> {
    let query = args.search.query()?;
    args.workspace.ask(cx, |member| query.run(member.ledger))
}

impl MemberText for SearchReport {
    fn text(&self, _: &MemberSummary, out: &mut Text) {
        Report::text(self, out);
    }
}
