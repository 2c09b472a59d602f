//! Finds one phrase in the ledgers, plans, records and handoffs.

use std::num::NonZeroUsize;

use serde::Serialize;
use serde_json::Value;

use crate::agents::handoff::Handoff;
use crate::backlog::ledger::{Ledger, LedgerKind, each_text};
use crate::base::choice::choice;
use crate::base::error::{ErrorContext, Result};
use crate::base::ids::Slice;
use crate::base::report::{Report, Text, Tone, abridged};
use crate::model::project::Project;
use crate::model::record::{PLAN, Renumberings, SUMMARY};
use crate::team::legacy;

choice! {
    /// A search source is a value of `search --in`.
    SearchSource { Ledgers = "ledgers", Plans = "plans", Records = "records", Handoffs = "handoffs" }
}

/// The report of `search` lists the matches.
#[derive(Serialize)]
pub struct SearchReport {
    total: usize,
    /// There is at most one hit for each entry or file.
    hits: Vec<SearchHit>,
}

#[derive(Serialize)]
struct SearchHit {
    source: SearchSource,
    kind: &'static str,
    id: String,
    /// Where the match is: a field's name, a path and a line, or an address that `git show` takes.
    place: String,
    excerpt: String,
}

/// A phrase, and where to look for it.
pub struct SearchQuery {
    phrase: regex::Regex,
    /// The sources to look in. With none, all are searched.
    within: Vec<SearchSource>,
    limit: Option<NonZeroUsize>,
}

impl SearchQuery {
    pub fn new(text: &str, within: Vec<SearchSource>, limit: Option<NonZeroUsize>) -> Result<Self> {
        let words: Vec<_> = text.split_whitespace().map(regex::escape).collect();
        let phrase =
            regex::Regex::new(&format!("(?i){}", words.join(r"\s+"))).doing(|| "the text is too long")?;
        Ok(Self { phrase, within, limit })
    }

    pub fn run(&self, ledger: &Ledger) -> Result<SearchReport> {
        let mut search = Searcher { phrase: &self.phrase, hits: Vec::new() };
        for source in SearchSource::ALL {
            if !self.within.is_empty() && !self.within.contains(source) {
                continue;
            }
            match source {
                SearchSource::Ledgers => search.ledgers(ledger)?,
                SearchSource::Plans => search.plans(ledger.project)?,
                SearchSource::Records => search.records(ledger)?,
                SearchSource::Handoffs => search.handoffs(ledger)?,
            }
        }
        let total = search.hits.len();
        search.hits.truncate(self.limit.map_or(total, NonZeroUsize::get));
        Ok(SearchReport { total, hits: search.hits })
    }
}

struct Searcher<'a> {
    phrase: &'a regex::Regex,
    hits: Vec<SearchHit>,
}

impl Searcher<'_> {
    /// Returns the line number of the first match, and an excerpt around it.
    fn find(&self, text: &str) -> Option<(usize, String)> {
        const LEADING_CONTEXT: usize = 40;
        let at = self.phrase.find(text)?.start();
        let line_start = text[..at].rfind('\n').map_or(0, |end| end + 1);
        let start = text.floor_char_boundary(at.saturating_sub(LEADING_CONTEXT)).max(line_start);
        let end = text.floor_char_boundary(at + 600);
        let excerpt =
            format!("{}{}", if start > line_start { "…" } else { "" }, abridged(&text[start..end], 140));
        Some((1 + text[..at].matches('\n').count(), excerpt))
    }

    /// Returns the name of the first field that matches, and an excerpt around the match.
    fn find_in_json(&self, json: &mut Value) -> Option<(String, String)> {
        json.as_object_mut()?.iter_mut().find_map(|(name, value)| {
            let mut found = None;
            each_text(value, &mut |text| found = found.take().or_else(|| self.find(text)));
            Some((name.clone(), found?.1))
        })
    }

    fn add_file(&mut self, (source, kind): (SearchSource, &'static str), id: &str, place: &str, text: &str) {
        if let Some((line, excerpt)) = self.find(text) {
            self.hits.push(SearchHit {
                source,
                kind,
                id: id.into(),
                place: format!("{place}:{line}"),
                excerpt,
            });
        }
    }

    fn ledgers(&mut self, ledger: &Ledger) -> Result<()> {
        for &kind in LedgerKind::ALL {
            for mut entry in ledger.read::<Value>(kind)? {
                if let Some((place, excerpt)) = self.find_in_json(&mut entry) {
                    let id = entry["id"].as_str().unwrap_or_default().into();
                    self.hits.push(SearchHit {
                        source: SearchSource::Ledgers,
                        kind: kind.noun(),
                        id,
                        place,
                        excerpt,
                    });
                }
            }
        }
        Ok(())
    }

    fn plans(&mut self, project: &Project) -> Result<()> {
        for path in legacy::walk(&project.root, Slice::PHASES)? {
            let name = &path[Slice::PHASES.len() + 1..];
            if let Some(id) =
                ["-DRAFT.md", "-UI-SPEC.md", "-SPEC.md"].iter().find_map(|ending| name.strip_suffix(ending))
            {
                self.add_file(
                    (SearchSource::Plans, "plan"),
                    id,
                    &path,
                    &Project::read_source(&project.root, &path)?.unwrap_or_default(),
                );
            }
        }
        Ok(())
    }

    fn records(&mut self, ledger: &Ledger) -> Result<()> {
        for (slice, record) in Renumberings::read(ledger.project)?.rename(ledger.view.all_records()?)? {
            let before = self.hits.len();
            // An imported record may have no Markdown summary, so the JSON is searched too. The record's copy
            // of the plan is searched only if the working tree lacks the plan, which is otherwise searched as
            // a plan.
            let mut names = vec!["SUMMARY.md", SUMMARY];
            if !ledger.project.root.join(slice.plan_path()).exists() {
                names.push(PLAN);
            }
            for name in names {
                if self.hits.len() == before
                    && let Some(text) = record.file(name)?
                {
                    self.add_file(
                        (SearchSource::Records, "record"),
                        &slice.to_string(),
                        &format!("{}:{name}", record.id.short()),
                        &text,
                    );
                }
            }
        }
        Ok(())
    }

    fn handoffs(&mut self, ledger: &Ledger) -> Result<()> {
        for each in Handoff::all(ledger.view)? {
            self.add_file(
                (SearchSource::Handoffs, "handoff"),
                each.name(),
                &ledger.project.store().address(&each.path),
                &each.text,
            );
        }
        Ok(())
    }
}

impl Report for SearchReport {
    fn text(&self, out: &mut Text) {
        for hit in &self.hits {
            out.line(format!("{} {}  {}", hit.kind, hit.id, hit.place));
            out.toned(Tone::Faint, format!("    {}", hit.excerpt));
        }
        match self.total - self.hits.len() {
            _ if self.total == 0 => out.line("Nothing was found."),
            0 => {}
            more => out.line(format!("and {more} more")),
        }
    }
}
