//! `sync`: exchanges the store with a remote.

use serde::Serialize;

use crate::base::error::Result;
use crate::base::report::{Report, Text, count, list};
use crate::commands::args::remote::choose_remote;
use crate::team::numbers::Collision;
use crate::team::sharing::{Fingerprint, SyncCounts, SyncMode, SyncOutcome};
use crate::team::{numbers, sharing};
use crate::workflow::Context;
use crate::workflow::backlog::tickets;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// The remote [default: git's cadence.remote, else origin, else the only one]
    remote: Option<String>,
    /// Fetch and merge, and push nothing
    #[arg(long)]
    fetch_only: bool,
    /// Say what would move, and change no ref here or there
    #[arg(long, conflicts_with = "fetch_only")]
    dry_run: bool,
    /// Publish what looks like a secret, by the id that sync gave it; the store notes who allowed it
    #[arg(long, value_name = "ID", value_delimiter = ',', conflicts_with = "fetch_only")]
    allow_secret: Vec<Fingerprint>,
}

/// The report of `sync` says what was received and sent.
#[derive(Serialize)]
pub struct SyncReport {
    #[serde(flatten)]
    synced: SyncOutcome,
    /// Slices that were given one number in different clones.
    collisions: Vec<Collision>,
}

pub fn run(cx: &Context, args: Args) -> Result<SyncReport> {
    let project = cx.project()?;
    let remote = choose_remote(&project, args.remote.as_deref())?;
    let _working = cx.console.working(&format!("Syncing with {remote}"));
    let mode = match (args.fetch_only, args.dry_run) {
        (true, _) => SyncMode::FetchOnly,
        (_, true) => SyncMode::DryRun,
        _ => SyncMode::Full,
    };
    let mut synced = sharing::sync_allowing(&project, &remote, mode, &args.allow_secret)?;
    let checked = project.config.phase_guard.enabled.then(|| numbers::collisions(&project));
    // The sync has already happened, so it is reported even if a broken plan makes this check fail.
    let collisions = checked.transpose().unwrap_or_else(|error| {
        synced.notices.push(format!("phase numbers were not checked: {}", error.chain()));
        None
    });
    Ok(SyncReport { synced, collisions: collisions.unwrap_or_default() })
}

/// Lists what moved, or returns `None` if nothing did.
fn describe(moved: SyncCounts) -> Option<String> {
    let kinds = [
        (moved.records, "record"),
        (moved.ledger_entries, "ledger entry"),
        (moved.other_files, "other file"),
    ];
    let parts: Vec<_> = kinds
        .into_iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, noun)| count(number, noun))
        .collect();
    (!parts.is_empty()).then(|| list(parts))
}

impl Report for SyncReport {
    fn text(&self, out: &mut Text) {
        let SyncOutcome { remote, mode, found, pushed, .. } = &self.synced;
        for notice in &self.synced.notices {
            out.warn(notice);
        }
        let [receive, adopt, ship, send] = match mode {
            SyncMode::DryRun => ["Would receive", "Would adopt", "Would ship", "Would send"],
            SyncMode::Full | SyncMode::FetchOnly => ["Received", "Adopted", "Shipped", "Sent"],
        };
        let received = describe(self.synced.received);
        if let Some(what) = &received {
            out.good(format!("{receive} {what} from {remote}."));
        }
        for each in &self.synced.adopted {
            out.line(format!("{adopt} the attached record {} of {}.", each.record.short(), each.slice));
        }
        for each in &self.synced.shipped {
            out.line(format!("{ship} {}, which landed in {}.", each.id, each.commit.short()));
        }
        tickets::write_closed(out, &self.synced.tickets);
        match (pushed, found, mode) {
            (true, ..) => {
                let what = describe(self.synced.sent).unwrap_or_else(|| "the store's history".into());
                out.good(format!("{send} {what} to {remote}."));
            }
            (_, false, _) => out.line(format!("{remote} has no store at {}.", self.synced.remote_ref)),
            _ if received.is_some() => {}
            (.., SyncMode::FetchOnly) => out.line(format!("{remote} has nothing new.")),
            _ => out.line(format!("The store is up to date with {remote}.")),
        }
        for conflict in &self.synced.conflicts {
            out.warn(match &conflict.rival {
                Some(rival) => format!("both sides wrote {}; one version is kept as {rival}", conflict.path),
                None => format!(
                    "both sides changed {} in {}; the later write counts, and `git cadence conflicts` shows the other",
                    list(&conflict.fields),
                    conflict.path
                ),
            });
        }
        for collision in &self.collisions {
            out.warn(format!("{collision}; {}", collision.remedy()));
        }
    }
}
