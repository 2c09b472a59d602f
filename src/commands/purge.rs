//! `store purge`: removes a secret from the store. No other command rewrites its history or force-pushes.

use std::path::PathBuf;

use serde::Serialize;

use crate::base::console::Prompting;
use crate::base::error::{Error, Exit, Result};
use crate::base::report::{Report, Text, count, short_list};
use crate::base::{files, limits};
use crate::commands::args::remote::choose_remote;
use crate::team::sharing::Fingerprint;
use crate::team::sharing::purge::{Purge, PurgeRequest, purge};
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// The remote whose store is replaced too [default: the one that sync uses]
    remote: Option<String>,
    /// A file with one secret a line [default: standard input, or you are asked]
    #[arg(long, value_name = "PATH")]
    secret_file: Option<PathBuf>,
    /// A secret by the id that sync gave it
    #[arg(long, value_delimiter = ',')]
    id: Vec<Fingerprint>,
    /// Say what would be affected, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

/// The report of `store purge` says where the secret was, and whether it was removed.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PurgeReport {
    purged: bool,
    dry_run: bool,
    #[serde(flatten)]
    purge: Purge,
    #[serde(skip)]
    was_shown: bool,
}

pub fn run(cx: &Context, args: Args) -> Result<PurgeReport> {
    let project = cx.project()?;
    if !args.dry_run {
        files::refuse_if_read_only()?;
        cx.entitled(&project, "purging the store")?;
    }
    let remote = match &args.remote {
        None if project.repo.remotes().is_empty() => None,
        name => Some(choose_remote(&project, name.as_deref())?),
    };
    let request = PurgeRequest { texts: read_secrets(cx, &args)?, ids: args.id, is_rehearsal: args.dry_run };
    let mut was_shown = false;
    let confirm =
        |purge: &Purge| {
            if args.dry_run || args.yes {
                return Ok(!args.dry_run);
            }
            cx.console.tell(|out| out.aside(|out| describe(out, purge)));
            was_shown = true;
            match cx.console.prompting() {
                Prompting::Available => cx.console.confirm("This cannot be undone. Go on?"),
                _ => Err(Error::new("a purge asks first, and there is no terminal (TTY)")
                    .hint("add --yes to go on")),
            }
        };
    let (purge, purged) = purge(&project, remote.as_ref(), &request, confirm)?;
    Ok(PurgeReport { purged, dry_run: args.dry_run, purge, was_shown })
}

/// Reads the secrets. They never come from an argument, which the shell's history and the process list would
/// show.
fn read_secrets(cx: &Context, args: &Args) -> Result<Vec<String>> {
    const MIN_LENGTH: usize = 6;
    let text = match (&args.secret_file, cx.console.input()) {
        (Some(path), _) => limits::DOCUMENT.named(&cx.dir.join(path), path.display())?,
        _ if !args.id.is_empty() => String::new(),
        (_, Some(input)) => limits::DOCUMENT.text(input, "standard input")?,
        (_, None) => cx.console.ask("The secret, or nothing for those that were purged before:")?,
    };
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| !line.is_empty());
    let long_enough = |line: &str| {
        if line.len() < MIN_LENGTH {
            Err(Error::new(format!("a secret of under {MIN_LENGTH} characters would match too much else")))
        } else {
            Ok(line.to_owned())
        }
    };
    lines.map(long_enough).collect()
}

fn describe(out: &mut Text, purge: &Purge) {
    out.line(format!(
        "A new history, of epoch {}, holds the store as it is now. The list of who wrote what is lost.",
        purge.epoch
    ));
    if let Some(remote) = &purge.remote {
        out.line(format!("It replaces the store on {remote}, by a forced push."));
    }
    out.line(format!(
        "The secret is in {} and {}.",
        count(purge.records.len(), "record"),
        count(purge.files.len(), "other file")
    ));
    for record in &purge.records {
        out.line(format!("  {}: {} becomes {}", record.folder, record.old.short(), record.new.short()));
    }
    for path in &purge.files {
        out.line(format!("  {path}"));
    }
    if !purge.names.is_empty() {
        out.bad(format!(
            "It stays, in other letter case, in names that a purge cannot change: {}",
            short_list(&purge.names)
        ));
    }
    for path in &purge.stamps {
        out.line(format!("The stamp in {path} changes with its record."));
    }
}

impl Report for PurgeReport {
    fn text(&self, out: &mut Text) {
        if !self.was_shown {
            describe(out, &self.purge);
        }
        if !self.purged {
            return out.line("Nothing was changed.");
        }
        out.good("Purged. Other clones follow at their next sync.");
        if !self.purge.stamps.is_empty() {
            out.line("Commit the plans with their new stamps.");
        }
        out.line("Revoke the secret all the same: clones and the host keep old objects for a time, and the code's history is untouched.");
    }

    fn exit(&self) -> Exit {
        if self.purged || self.dry_run { Exit::Success } else { Exit::Failure }
    }
}
