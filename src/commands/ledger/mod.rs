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

/// A move that has no consequences.
pub fn transition<E: Lifecycle>(
    cx: &Context,
    target: EntryArgs,
    wanted: Transition<E::Status>,
) -> Result<ChangedEntry<E>> {
    cx.amend_entry(wanted.verb, &target.id, |_, entry: &mut E| entry.make(&wanted).map(|()| is_now(entry)))
}

/// A reason that falls a second time counts again, though somebody called its recommendation fresh.
fn doubt_again(revision: &mut Revision, under: Option<&EntryId>, reason: &EntryId) -> Result<()> {
    let Some(mut recommendation) = under.map(|id| revision.get::<Recommendation>(id)).transpose()?.flatten()
    else {
        return Ok(());
    };
    match recommendation.revalidated.extract_if(.., |id| id == reason).count() {
        0 => Ok(()),
        _ => revision.put_untouched(&mut recommendation),
    }
}

fn is_now(entry: &impl Lifecycle) -> String {
    format!("is now {}.", entry.status())
}

/// Lists a new entry in its recommendation, which is no change of the recommendation's own.
fn tie(
    revision: &mut Revision,
    typed: &str,
    id: &EntryId,
    list: fn(&mut Recommendation) -> &mut Vec<EntryId>,
) -> Result<EntryId> {
    let mut recommendation = revision.find::<Recommendation>(typed)?.live()?;
    list(&mut recommendation).push(id.clone());
    revision.put_untouched(&mut recommendation).map(|()| recommendation.id)
}

/// The items of comma-separated flags, each once. A comma inside braces belongs to a glob.
fn items(flags: &[String]) -> Vec<String> {
    let mut all = Vec::new();
    for flag in flags {
        let mut depth = 0;
        let separates = |c: char| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            c == ',' && depth <= 0
        };
        for item in flag.split(separates).map(str::trim).filter(|item| !item.is_empty()) {
            add_once(&mut all, item.to_owned());
        }
    }
    all
}

/// Like [`items`], each as a path from the project's top if it leads into the project. One that exists
/// only as seen from `dir` was typed there.
fn paths(project: &Project, dir: &Path, flags: &[String]) -> Vec<String> {
    let from_the_top = |typed: String| {
        let is_from_here = !project.root.join(&typed).exists() && dir.join(&typed).exists();
        let whole = files::normalised(&if is_from_here { dir } else { &project.root }.join(&typed));
        match files::relative(&whole, &project.root) {
            Some(within) if within.is_empty() => "**".into(),
            Some(within) => format!("{within}{}", if typed.ends_with('/') { "/" } else { "" }),
            None => typed,
        }
    };
    items(flags).into_iter().map(from_the_top).collect()
}

fn add_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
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
