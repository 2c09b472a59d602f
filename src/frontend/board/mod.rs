//! The board: read-only pages, served on the loopback address written out as a static site, or shown in the terminal.

mod backlog;
mod decisions;
mod export;
mod graph;
mod layout;
mod now;
mod now_summary;
mod promises;
mod record_cache;
mod server;
mod site;
mod slice;
mod slices;
mod trends;
pub mod tui;

use std::path::PathBuf;

use serde::Serialize;

pub use self::server::BoardServer;
use crate::base::error::Result;
use crate::base::report::{Report, Text, count};
use crate::workflow::Context;

// The arguments of `board`.
#[derive(clap::Args, Debug)]
pub struct Args {
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Print the address, and start no browser
    #[arg(long)]
    no_open: bool,
    /// Write the pages to this folder, and serve nothing
    #[arg(long, value_name = "DIR", conflicts_with = "port")]
    out: Option<PathBuf>,
    /// Show the Now page in this terminal, with each job's log and each slice's proof a key away
    #[arg(long, conflicts_with_all = ["port", "no_open", "out"])]
    pub tui: bool,
}

/// The report of `board`: where the pages are served, or where they were written.
#[derive(Serialize)]
#[serde(untagged)]
pub enum BoardLocation {
    Served { url: String, port: u16 },
    Written { index: PathBuf, pages: usize },
}

/// Returns the report and the server, which the caller must run once it has printed the address.
pub fn open(cx: &Context, args: Args) -> Result<(BoardLocation, Option<BoardServer>)> {
    let project = cx.project()?;
    cx.mention_set_aside(&project)?;
    if let Some(dir) = args.out {
        let pages = export::write(&project, &cx.dir.join(&dir))?;
        return Ok((BoardLocation::Written { index: dir.join(site::BoardPage::Now.file()), pages }, None));
    }
    let server = BoardServer::bind(args.port.unwrap_or(0))?;
    if !args.no_open && cx.console.has_terminal() {
        cx.best_effort(crate::base::process::browse(&server.url(), &cx.dir));
    }
    Ok((BoardLocation::Served { url: server.url(), port: server.port }, Some(server)))
}

impl Report for BoardLocation {
    fn text(&self, out: &mut Text) {
        match self {
            Self::Served { url, .. } => {
                out.line(url);
                out.aside(|out| out.line("The board is at that address until you press Ctrl-C."));
            }
            Self::Written { index, pages } => {
                out.good(format!("Wrote {}. Start at {}", count(*pages, "page"), index.display()));
            }
        }
    }
}
