//! Commands on the ledgers, and what they all share.

pub mod assumption;
pub mod backlog;
pub mod conflicts;
pub mod context;
pub mod decision;
pub mod history;
pub mod inspect;
pub mod intelligence;
pub mod knowledge;
pub mod listing;
pub mod milestone;
pub mod recommend;
pub mod recommendation;

use std::path::Path;

use crate::backlog::ledger::{EntryId, LedgerEntry, Lifecycle, Recommendation, Revision, Transition};
use crate::base::error::Result;
use crate::base::files;
use crate::base::time::VerbatimTime;
use crate::commands::args::expiry::Expiry;
use crate::commands::args::format::FormatArgs;
use crate::model::project::Project;
use crate::workflow::Context;
use crate::workflow::backlog::access::ChangedEntry;

#[derive(clap::Args, Debug)]
pub struct EntryArgs {
    /// The id, or any start of it that no other has
    pub id: String,
}

#[derive(clap::Args, Debug)]
pub struct ShowEntryArgs {
    #[command(flatten)]
    pub target: EntryArgs,
    #[command(flatten)]
    _format: FormatArgs,
}

/// Changes an entry's status, for a transition that affects no other entry.
pub fn transition<E: Lifecycle>(
    cx: &Context,
    target: EntryArgs,
    wanted: Transition<E::Status>,
) -> Result<ChangedEntry<E>> {
    cx.amend_entry(wanted.verb, &target.id, |_, entry: &mut E| {
        entry.make(&wanted).map(|()| status_message(entry))
    })
}

/// Forgets that the recommendation was revalidated against `reason`. An assumption or decision that is
/// rejected a second time then counts again, even though somebody marked the recommendation fresh.
fn clear_revalidation(
    revision: &mut Revision,
    recommendation_id: Option<&EntryId>,
    reason: &EntryId,
) -> Result<()> {
    let Some(mut recommendation) =
        recommendation_id.map(|id| revision.get::<Recommendation>(id)).transpose()?.flatten()
    else {
        return Ok(());
    };
    match recommendation.revalidated.extract_if(.., |id| id == reason).count() {
        0 => Ok(()),
        _ => revision.put_keeping_time(&mut recommendation),
    }
}

fn status_message(entry: &impl Lifecycle) -> String {
    format!("is now {}.", entry.status())
}

/// Adds a new entry's id to a list of its recommendation. This does not count as an update of the
/// recommendation.
fn link_to_recommendation(
    revision: &mut Revision,
    typed: &str,
    id: &EntryId,
    list: fn(&mut Recommendation) -> &mut Vec<EntryId>,
) -> Result<EntryId> {
    let mut recommendation = revision.find::<Recommendation>(typed)?.live()?;
    list(&mut recommendation).push(id.clone());
    revision.put_keeping_time(&mut recommendation).map(|()| recommendation.id)
}

/// Splits comma-separated flags into items, without duplicates. A comma inside braces belongs to a glob.
fn split_items(flags: &[String]) -> Vec<String> {
    let mut all = Vec::new();
    for flag in flags {
        let mut depth = 0;
        let separates = |c: char| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            c == ',' && depth <= 0
        };
        for item in flag.split(separates).map(str::trim).filter(|item| !item.is_empty()) {
            push_unique(&mut all, item.to_owned());
        }
    }
    all
}

/// Splits flags like [`split_items`], and makes each path inside the project relative to its root. A path
/// that exists only relative to `dir` is taken to be relative to `dir`.
fn project_paths(project: &Project, dir: &Path, flags: &[String]) -> Vec<String> {
    let relative_to_root = |typed: String| {
        let is_relative_to_dir = !project.root.join(&typed).exists() && dir.join(&typed).exists();
        let absolute = files::normalised(&if is_relative_to_dir { dir } else { &project.root }.join(&typed));
        match files::relative(&absolute, &project.root) {
            Some(relative) if relative.is_empty() => "**".into(),
            Some(relative) => format!("{relative}{}", if typed.ends_with('/') { "/" } else { "" }),
            None => typed,
        }
    };
    split_items(flags).into_iter().map(relative_to_root).collect()
}

fn push_unique<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

#[derive(clap::Args, Debug)]
pub struct RenewArgs {
    #[command(flatten)]
    target: EntryArgs,
    /// A date, a number of days such as 90d, or never
    #[arg(long, value_name = "WHEN")]
    expires: Expiry,
}

pub fn renew<E: LedgerEntry>(
    cx: &Context,
    args: RenewArgs,
    expiry: fn(&mut E) -> &mut Option<VerbatimTime>,
) -> Result<ChangedEntry<E>> {
    cx.amend_entry("renew", &args.target.id, |_, entry| {
        expiry(entry).clone_from(&args.expires.0);
        Ok(args
            .expires
            .0
            .as_ref()
            .map_or("never expires.".into(), |at| format!("expires on {}.", at.at.date())))
    })
}
