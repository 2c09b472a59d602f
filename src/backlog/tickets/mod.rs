//! The project's issue tracker, reached through the adapter command that its config names.

pub mod github;
pub mod landing;
mod sharing;

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files;
use crate::base::ids::serde_as_text;
use crate::base::pattern::pattern;
use crate::base::process::TrustedCommand;
use crate::base::report::abridged;
use crate::model::project::Project;
use crate::proof::checks;
use crate::proof::run::tail;

/// The status of a ticket whose slice has landed.
pub const DONE: &str = "done";

/// A ticket's key, which cannot be mistaken for a command-line option and needs no escaping in a plan's
/// frontmatter.
#[derive(Clone, Debug)]
pub struct TicketKey(String);

impl TicketKey {
    /// Whether two keys name one ticket, as `12` and `#12` do, or `shop-12` and `SHOP-12`.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.0.trim_start_matches('#').eq_ignore_ascii_case(other.0.trim_start_matches('#'))
    }
}

impl FromStr for TicketKey {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let text = typed.trim();
        let is_plain = text.chars().all(|c| c.is_alphanumeric() || "#-_./:".contains(c));
        if is_plain && text.len() <= 200 && text.starts_with(|c: char| c.is_alphanumeric() || c == '#') {
            Ok(Self(text.to_owned()))
        } else {
            Err(Error::bad_input(format!("`{typed}` is not a ticket's key, such as SHOP-12 or #12")))
        }
    }
}

impl fmt::Display for TicketKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

serde_as_text!(TicketKey);

/// A ticket, as an adapter prints it for `show`.
#[derive(Serialize, Deserialize)]
#[serde(expecting = "an object with a title")]
pub struct Ticket {
    pub title: String,
    pub body: Option<String>,
    pub url: Option<String>,
}

impl Ticket {
    /// Returns the ticket's text as a plan's objective, without the HTML comments that an issue template
    /// leaves in it.
    pub fn objective(&self) -> String {
        let body = pattern!(r"(?s)<!--.*?-->").replace_all(self.body.as_deref().unwrap_or_default(), "");
        let source = self.url.iter().map(|url| format!(" ({url})")).collect::<String>();
        abridged(if body.trim().is_empty() { &self.title } else { &body }, 20_000) + &source
    }
}

/// The configured command through which the issue tracker is reached.
pub struct TicketAdapter<'a> {
    project: &'a Project,
    pub command: &'a str,
}

impl<'a> TicketAdapter<'a> {
    pub fn of(project: &'a Project) -> Option<Self> {
        let command =
            project.config.tickets.command.as_deref().filter(|command| !command.trim().is_empty())?;
        Some(Self { project, command })
    }

    pub fn required(project: &'a Project) -> Result<Self> {
        Self::of(project).ok_or_else(|| {
            Error::new("tickets.command is not set")
                .hint("for GitHub issues, run `git cadence config set tickets.command \"git cadence tickets github\"`")
        })
    }

    /// Returns the key under which this command is approved. The config can arrive by a pull, so a sync runs
    /// only a command that somebody has already used in this clone.
    fn approval_key(&self) -> String {
        format!("tickets.command\0{}", self.command)
    }

    fn is_approved(&self) -> Result<bool> {
        Ok(checks::approved(self.project)?(&self.approval_key()))
    }

    fn call(&self, args: &[&str]) -> Result<String> {
        let words = shlex::split(self.command).filter(|words| !words.is_empty());
        let words = words.ok_or_else(|| Error::new("tickets.command has a quote that is not closed"))?;
        checks::approve(self.project, [self.approval_key().as_str()])?;
        let words: Vec<_> = words.iter().map(String::as_str).chain(args.iter().copied()).collect();
        run(&words, &self.project.root)
            .map_err(|error| error.within(&format!("`{} {}`", self.command, args[..2].join(" "))))
    }

    pub fn show(&self, key: &TicketKey) -> Result<Ticket> {
        let output = self.call(&["show", &key.0])?;
        let ticket: Ticket =
            files::from_json(&output).doing(|| format!("what the adapter says of {key} is no ticket"))?;
        match ticket.title.trim() {
            "" => Err(Error::new(format!("the adapter gives {key} a blank title"))),
            _ => Ok(ticket),
        }
    }

    pub fn link(&self, key: &TicketKey, text: &str) -> Result<()> {
        self.call(&["link", &key.0, text]).map(drop)
    }

    fn close(&self, key: &TicketKey) -> Result<()> {
        self.call(&["set-status", &key.0, DONE]).map(drop)
    }
}

/// Runs a program without a shell, for a minute at most, and returns its standard output.
fn run(words: &[&str], dir: &Path) -> Result<String> {
    let reply = TrustedCommand::new(words[0], dir).args(&words[1..]).exchange("", 60_000)?;
    if reply.ending.passed() {
        return Ok(reply.stdout);
    }
    let output =
        abridged(&tail(if reply.stderr.trim().is_empty() { &reply.stdout } else { &reply.stderr }), 400);
    Err(Error::new(format!("{} {}: {output}", words[0], reply.ending).trim_end_matches([':', ' '])))
}
