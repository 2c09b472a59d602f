//! `search`: one phrase, in the ledgers, plans, records and handoffs.

use super::args::format::FormatArgs;
use super::args::search::SearchArgs;
use crate::base::error::Result;
use crate::workflow::Context;
use crate::workflow::search::SearchReport;

#[derive(clap::Args, Debug)]
pub struct Args {
    #[command(flatten)]
    search: SearchArgs,
    #[command(flatten)]
    _format: FormatArgs,
}

pub fn run(cx: &Context, args: Args) -> Result<SearchReport> {
    let query = args.search.query()?;
    cx.reading(|ledger| query.run(ledger))
}
