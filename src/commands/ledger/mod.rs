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
mod situation;

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use crate::backlog::ledger::{
    self, EntryId, Ledger, LedgerEntry, Lifecycle, Recommendation, Revision, Transition,
};
use crate::base::choice::choice;
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::report::{Report, Text, abridged, one_line};
use crate::base::time::{Time, VerbatimTime};
use crate::model::project::Project;
use crate::team::legacy;
use crate::workflow::Context;

choice! { Style { Terminal = "terminal", Json = "json" } }

#[derive(clap::Args, Debug)]
pub struct Format {
    /// JSON is indented, unlike that of --json [default: terminal]
    // The front end reads it.
    #[arg(long = "format", id = "format", value_name = "FORMAT")]
    _style: Option<Style>,
}

#[derive(clap::Args, Debug)]
pub struct Target {
    /// The id, or any start of it that no other has
    pub id: String,
}

#[derive(clap::Args, Debug)]
pub struct Shown {
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    _format: Format,
}

impl Context<'_> {
    pub fn reading<T>(&self, read: impl FnOnce(&Ledger) -> Result<T>) -> Result<T> {
        self.reading_in(&self.project()?, read)
    }

    /// Says what the answer leaves out.
    pub fn reading_in<T>(&self, project: &Project, read: impl FnOnce(&Ledger) -> Result<T>) -> Result<T> {
        let ledger = Ledger::open(project)?;
        self.mention_old_ledgers(project)?;
        let answer = read(&ledger)?;
        ledger.damage().values().for_each(|why| self.console.warn(&format!("an entry is left out: {why}")));
        if ledger.is_empty()? {
            project.store().unfetched()?.iter().for_each(|notice| self.console.warn(notice));
        }
        Ok(answer)
    }

    /// One commit. `command` opens any refusal.
    pub fn revising<T>(&self, command: &str, change: impl FnMut(&mut Revision) -> Result<T>) -> Result<T> {
        self.revising_in(&self.project()?, command, change)
    }

    pub fn revising_in<T>(
        &self,
        project: &Project,
        command: &str,
        mut change: impl FnMut(&mut Revision) -> Result<T>,
    ) -> Result<T> {
        self.mention_old_ledgers(project)?;
        let revised = ledger::revise(project, |revision| Ok((change(revision)?, revision.has_redacted)));
        let (outcome, has_redacted) = revised.map_err(|error| error.within(&format!("{command} refused")))?;
        if has_redacted {
            self.console.warn("what looks like a secret was stored as [REDACTED]");
        }
        Ok(outcome)
    }

    fn mention_old_ledgers(&self, project: &Project) -> Result<()> {
        if [legacy::ledgers::DIR, legacy::handoffs::DIR].iter().any(|dir| project.root.join(dir).exists()) {
            self.mention_unimported(project)?;
        }
        Ok(())
    }

    /// Changes one entry. `change` says what became of it, in words that follow its id.
    fn amending<E: LedgerEntry>(
        &self,
        verb: &str,
        typed: &str,
        change: impl Fn(&mut Revision, &mut E) -> Result<String>,
    ) -> Result<Changed<E>> {
        self.revising(&format!("{} {verb}", E::KIND.command()), |revision| {
            let mut entry: E = revision.find(typed)?;
            let outcome = change(revision, &mut entry)?;
            revision.put(&mut entry)?;
            revision.subject = format!("{} {verb} {}", E::KIND.command(), one_line(&entry.id().0));
            Ok(Changed { lines: vec![format!("{} {}", entry.id(), revision.redacted(&outcome))], entry })
        })
    }
}

/// An entry as it is after a command.
#[derive(Serialize, JsonSchema)]
pub struct Changed<E> {
    #[serde(flatten)]
    entry: E,
    #[serde(skip)]
    lines: Vec<String>,
}

impl<E: LedgerEntry> Changed<E> {
    fn added(revision: &mut Revision, mut entry: E) -> Result<Self> {
        revision.put(&mut entry)?;
        revision.subject =
            format!("{} add {}: {}", E::KIND.command(), entry.id(), abridged(entry.title(), 50));
        Ok(Self { lines: vec![format!("Added {}: {}", entry.id(), one_line(entry.title()))], entry })
    }
}

impl<E: Serialize> Report for Changed<E> {
    fn text(&self, out: &mut Text) {
        self.lines.iter().take(1).for_each(|line| out.good(line));
        self.lines.iter().skip(1).for_each(|line| out.line(line));
    }
}

/// A move that has no consequences.
pub fn transition<E: Lifecycle>(
    cx: &Context,
    target: Target,
    wanted: Transition<E::Status>,
) -> Result<Changed<E>> {
    cx.amending(wanted.verb, &target.id, |_, entry: &mut E| entry.make(&wanted).map(|()| is_now(entry)))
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

/// Parses free text that must say something.
pub fn prose(text: &str) -> Result<String> {
    match text.trim() {
        "" => Err(Error::new("it cannot be blank")),
        text => Ok(text.replace("\r\n", "\n")),
    }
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
        flag.split(separates)
            .map(str::trim)
            .filter(|item| !item.is_empty())
            .for_each(|item| add_once(&mut all, item.to_owned()));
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

/// When something expires, if it ever does.
#[derive(Clone, Debug)]
pub struct Expiry(pub Option<VerbatimTime>);

impl std::str::FromStr for Expiry {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.trim().to_lowercase();
        let at = match lower.strip_suffix('d').and_then(|days| days.parse().ok()) {
            _ if lower == "never" => return Ok(Self(None)),
            Some(days) => Time::by_the_project_clock()?.days_later(days),
            None => text.trim().parse(),
        };
        let at = at.map_err(|_| {
            Error::new("give a date such as 2027-01-31, a number of days such as 90d, or never")
        })?;
        Ok(Self(Some(at.into())))
    }
}

#[derive(clap::Args, Debug)]
pub struct Renewal {
    #[command(flatten)]
    target: Target,
    /// A date, a number of days such as 90d, or never
    #[arg(long, value_name = "WHEN")]
    expires: Expiry,
}

pub fn renew<E: LedgerEntry>(
    cx: &Context,
    args: Renewal,
    expiry: fn(&mut E) -> &mut Option<VerbatimTime>,
) -> Result<Changed<E>> {
    cx.amending("renew", &args.target.id, |_, entry| {
        expiry(entry).clone_from(&args.expires.0);
        Ok(args
            .expires
            .0
            .as_ref()
            .map_or("never expires.".into(), |at| format!("expires on {}.", at.at.date())))
    })
}
