//! Commands on knowledge: long-lived notes about paths, which `context` shows when a plan touches them.

use serde::Serialize;

use super::listing::{ListFilters, Listable, Listing, SortKey};
use super::{ShowEntryArgs, project_paths};
use crate::backlog::ledger::{EntryFields, Knowledge, KnowledgeStatus, LedgerKind};
use crate::base::error::{Error, Result};
use crate::base::globs::overlap;
use crate::base::report;
use crate::base::report::{Report, Text, abridged, one_line};
use crate::commands::args::expiry::Expiry;
use crate::commands::args::text::non_blank;
use crate::workflow::Context;
use crate::workflow::backlog::access::ChangedEntry;

#[derive(clap::Args, Debug)]
pub struct KnowledgeAddArgs {
    /// What somebody who changes those paths should know
    #[arg(long, value_parser = non_blank, allow_hyphen_values = true)]
    text: String,
    /// Files, folders or globs in the project, with commas between them; `**` is all of it
    #[arg(long, aliases = ["paths", "file", "files"], required = true)]
    path: Vec<String>,
    /// [default: the start of the text]
    #[arg(long, value_parser = non_blank, allow_hyphen_values = true)]
    title: Option<String>,
    /// A date, or a number of days such as 90d
    #[arg(long, value_name = "WHEN")]
    expires: Option<Expiry>,
}

pub fn add(cx: &Context, args: KnowledgeAddArgs) -> Result<ChangedEntry<Knowledge>> {
    let project = cx.project()?;
    let paths = project_paths(&project, &cx.dir, &args.path);
    if let Some(outside) =
        paths.iter().find(|path| path.starts_with('/') || path.split('/').any(|part| part == ".."))
    {
        return Err(Error::new(format!("{outside} is not a path within the project"))
            .hint("give it from the project's top"));
    }
    if paths.is_empty() {
        return Err(Error::new("--path names no path"));
    }
    cx.revising_in(&project, "knowledge add", |revision| {
        // The text is redacted before it is shortened into a title, because half of a secret would not be
        // recognized.
        let text = revision.redacted(&args.text);
        let note = Knowledge {
            id: revision.new_id(LedgerKind::Knowledge)?,
            title: args.title.clone().unwrap_or_else(|| abridged(&text, 60)),
            text,
            paths: paths.clone(),
            status: KnowledgeStatus::Active,
            created_at: revision.time(),
            updated_at: revision.time(),
            expires_at: args.expires.clone().and_then(|expiry| expiry.0),
            unknown: EntryFields::new(),
        };
        ChangedEntry::added(revision, note)
    })
}

#[derive(clap::Args, Debug)]
pub struct KnowledgeListArgs {
    /// Only notes about this file, folder or glob
    #[arg(long, alias = "filter-path")]
    path: Option<String>,
    #[command(flatten)]
    filters: ListFilters,
}

pub fn list(cx: &Context, args: KnowledgeListArgs) -> Result<Listing<Knowledge>> {
    cx.reading(|ledger| {
        let mut all = ledger.all::<Knowledge>()?;
        all.retain(|note| {
            args.path.as_ref().is_none_or(|path| note.paths.iter().any(|own| overlap(own, path)))
        });
        args.filters.apply(all, args.path.as_ref().map(|path| format!("path={path}")))
    })
}

impl Listable for Knowledge {
    const SORT_KEYS: &[SortKey<Self>] = &[
        ("created", |a, b| a.created_at.cmp(&b.created_at)),
        ("updated", |a, b| a.updated_at.cmp(&b.updated_at)),
        ("status", |a, b| a.status.cmp(&b.status)),
        ("title", |a, b| a.title.cmp(&b.title)),
    ];

    fn searchable_texts(&self) -> [&str; 2] {
        [&self.title, &self.text]
    }

    fn row(&self) -> String {
        format!(
            "{}  {}  {}  {}",
            self.id,
            self.status,
            one_line(&self.paths.join(",")),
            one_line(&self.title)
        )
    }
}

/// The report of `knowledge show` gives one note.
#[derive(Serialize)]
pub struct KnowledgeDetails {
    knowledge: Knowledge,
}

pub fn show(cx: &Context, args: ShowEntryArgs) -> Result<KnowledgeDetails> {
    cx.reading(|ledger| Ok(KnowledgeDetails { knowledge: ledger.find(&args.target.id)? }))
}

impl Report for KnowledgeDetails {
    fn text(&self, out: &mut Text) {
        let note = &self.knowledge;
        out.line(format!("# {}: {}\n", note.id, one_line(&note.title)));
        out.field("status", note.status);
        out.field("paths", report::list(&note.paths));
        out.field("created", &note.created_at);
        out.field("expires", report::list(&note.expires_at));
        out.line(format!("\n{}", note.text));
    }
}
