//! Filtering, sorting and paging, for every kind that has a `list`.

use std::cmp::Ordering;
use std::num::NonZeroUsize;

use serde::Serialize;

use crate::backlog::ledger::{EntryId, Ledger, LedgerKind, Lifecycle, Recommendation};
use crate::base::choice::position;
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::report::{Report, Text, list};
use crate::commands::args::format::FormatArgs;

/// A sort key is a name for `--sort-by` and the comparison that it stands for.
pub type SortKey<E> = (&'static str, fn(&E, &E) -> Ordering);

/// A listable entry is a kind of ledger entry that has a `list` command.
pub trait Listable: Lifecycle + 'static {
    const SORT_KEYS: &[SortKey<Self>];

    /// Returns the fields that the text filters search.
    fn searchable_texts(&self) -> [&str; 2];

    /// Formats the entry as one line, with two spaces between columns.
    fn row(&self) -> String;
}

#[derive(clap::Args, Debug)]
pub struct ListFilters {
    #[command(flatten)]
    _format: FormatArgs,
    /// Only entries with this status
    #[arg(long, value_name = "STATUS")]
    filter_status: Option<String>,
    /// Only entries whose text holds this, in any letter case
    #[arg(long, value_name = "TEXT", group = "words")]
    filter_text: Option<String>,
    /// Only entries with a text field that is exactly this, in any letter case
    #[arg(long, value_name = "TEXT", group = "words", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    filter_text_exact: Option<String>,
    /// Only entries whose text matches this regular expression
    #[arg(long, value_name = "PATTERN", group = "words")]
    filter_regex: Option<String>,
    /// Any of i, m, s and u, as in JavaScript
    #[arg(long, value_name = "FLAGS", value_parser = regex_flags)]
    filter_regex_flags: Option<String>,
    /// A key such as created, status or title; add :desc for the highest first
    #[arg(long, value_name = "KEY")]
    sort_by: Option<String>,
    /// Turn the order around
    #[arg(long)]
    reverse: bool,
    /// Skip this many
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: usize,
    /// Show this many at most
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
}

/// Turns the letters into a prefix for a pattern, such as `(?i)`. The flag `u` is always on.
fn regex_flags(letters: &str) -> Result<String> {
    for (at, letter) in letters.char_indices() {
        if !"imsu".contains(letter) || letters[..at].contains(letter) {
            return Err(Error::new(format!("`{letter}` is repeated, or is not one of i, m, s and u")));
        }
    }
    if letters.is_empty() { Err(Error::new("give at least one letter")) } else { Ok(format!("(?{letters})")) }
}

type TextMatcher = Box<dyn Fn(&str) -> Result<bool>>;

impl ListFilters {
    fn matcher(&self) -> Result<Option<TextMatcher>> {
        let lower = |text: &Option<String>| text.as_deref().map(str::to_lowercase);
        Ok(Some(match (&self.filter_regex, lower(&self.filter_text), lower(&self.filter_text_exact)) {
            (Some(pattern), ..) => {
                let flagged = format!("{}{pattern}", self.filter_regex_flags.as_deref().unwrap_or_default());
                let regex = fancy_regex::Regex::new(&flagged).doing(|| "--filter-regex is not valid")?;
                Box::new(move |text| regex.is_match(text).doing(|| "--filter-regex gave up"))
            }
            _ if self.filter_regex_flags.is_some() => {
                return Err(Error::new("--filter-regex-flags needs --filter-regex"));
            }
            (_, Some(part), _) => Box::new(move |text| Ok(text.to_lowercase().contains(&part))),
            (.., Some(whole)) => Box::new(move |text| Ok(text.to_lowercase() == whole)),
            _ => return Ok(None),
        }))
    }

    /// Filters, sorts and pages the entries. `applied_filter` describes the filters specific to this kind,
    /// which the caller has applied already.
    pub fn apply<E: Listable>(
        &self,
        mut entries: Vec<E>,
        applied_filter: Option<String>,
    ) -> Result<Listing<E>> {
        let mut filters = Vec::from_iter(applied_filter);
        if let Some(typed) = &self.filter_status {
            let status: E::Status = typed.parse().map_err(|error: Error| error.within("--filter-status"))?;
            entries.retain(|entry| entry.status() == status);
            filters.push(format!("status={status}"));
        }
        if let Some(matches) = self.matcher()? {
            let keep = |entry: E| {
                Ok((matches(entry.searchable_texts()[0])? || matches(entry.searchable_texts()[1])?)
                    .then_some(entry))
            };
            entries = entries.into_iter().map(keep).filter_map(Result::transpose).collect::<Result<_>>()?;
            let given = [
                ("text", &self.filter_text),
                ("text-exact", &self.filter_text_exact),
                ("regex", &self.filter_regex),
            ];
            filters
                .extend(given.iter().filter_map(|(name, text)| Some(format!("{name}={:?}", text.as_ref()?))));
        }
        if let Some(typed) = &self.sort_by {
            let (key, direction) = typed.split_once(':').unwrap_or((typed, "asc"));
            const DIRECTIONS: [&str; 2] = ["asc", "desc"];
            let chosen = position(key, &Vec::from_iter(E::SORT_KEYS.iter().map(|(name, _)| *name)))
                .and_then(|index| Ok((E::SORT_KEYS[index].1, DIRECTIONS[position(direction, &DIRECTIONS)?])));
            let (order, direction) = chosen.map_err(|error| error.within("--sort-by"))?;
            entries.sort_by(|a, b| if direction == "desc" { order(b, a) } else { order(a, b) });
        }
        if self.reverse {
            entries.reverse();
        }
        if self.offset > 0 {
            filters.push(format!("offset={}", self.offset));
        }
        entries.drain(..self.offset.min(entries.len()));
        entries.truncate(self.limit.map_or(usize::MAX, NonZeroUsize::get));
        Ok(Listing { entries, filters, footer: None })
    }
}

/// Resolves the id of `--filter-rec`. An id that matches no recommendation is kept as it was typed, because
/// an entry may link to one that does not exist.
pub fn resolve_filter_rec<'a>(
    ledger: &Ledger,
    typed: &str,
    mut linked: impl Iterator<Item = &'a EntryId>,
) -> Result<EntryId> {
    let exact = EntryId(typed.trim().to_owned());
    if linked.any(|id| *id == exact)
        || ledger.starting_with(&[LedgerKind::Recommendations], typed)?.is_empty()
    {
        return Ok(exact);
    }
    ledger.find::<Recommendation>(typed).map(|found| found.id)
}

/// A listing is the report of a ledger's `list` command.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Listing<E> {
    entries: Vec<E>,
    #[serde(skip)]
    filters: Vec<String>,
    #[serde(skip)]
    pub footer: Option<String>,
}

impl<E: Listable> Report for Listing<E> {
    fn text(&self, out: &mut Text) {
        for entry in &self.entries {
            out.line(entry.row());
        }
        match (&self.entries[..], &self.filters[..]) {
            ([], []) => out.line(format!("No {} recorded.", E::KIND)),
            ([], filters) => out.line(format!("No {} matching {}.", E::KIND, list(filters))),
            _ => {}
        }
        if let Some(footer) = &self.footer {
            out.line(footer);
        }
    }
}
