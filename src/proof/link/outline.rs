//! The suites and tests of one file, however they were found, and the tokens that link them.

use super::comments::Comments;
use super::syntax::Span;
use super::{Language, Occurrence, TestCase, Title, Token, tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Suite,
    Test,
}

pub struct Entry {
    pub role: Role,
    pub title: Title,
    /// A suite that the runner reports around it, but that does not enclose it in the source.
    pub implied_suite: Option<Title>,
    pub span: Span,
    /// Where else a token counts for it: a suite's title or docstring, a body defined elsewhere.
    pub headings: Vec<Span>,
    /// An earlier entry.
    pub parent: Option<usize>,
    /// The marker that skips it.
    pub skip: Option<Span>,
    pub asserts: bool,
}

impl Entry {
    pub fn new(role: Role, title: Title, span: Span) -> Self {
        let headings = Vec::new();
        Self { role, title, implied_suite: None, span, headings, parent: None, skip: None, asserts: false }
    }
}

pub struct Outline<'a> {
    source: &'a str,
    entries: Vec<Entry>,
    comments: Comments<'a>,
    line_ends: Vec<usize>,
}

impl<'a> Outline<'a> {
    pub fn new(source: &'a str, mut entries: Vec<Entry>, comments: &'a [Span]) -> Self {
        for index in 0..entries.len() {
            let inherited = entries[index].parent.and_then(|parent| entries[parent].skip.clone());
            entries[index].skip = entries[index].skip.take().or(inherited);
        }
        for index in (0..entries.len()).rev() {
            if let Entry { parent: Some(parent), asserts: true, skip: None, .. } = entries[index] {
                entries[parent].asserts = true;
            }
        }
        let line_ends = memchr::memchr_iter(b'\n', source.as_bytes()).collect();
        Self { source, entries, comments: Comments::new(source, comments), line_ends }
    }

    pub fn tests(&self, file: &str, language: Option<&'static dyn Language>) -> Vec<TestCase> {
        let case = |(index, entry): (usize, &Entry)| {
            let mut suites: Vec<_> = self
                .lineage(index)
                .flat_map(|index| {
                    [Some(&self.entries[index].title), self.entries[index].implied_suite.as_ref()]
                })
                .skip(1)
                .flatten()
                .cloned()
                .collect();
            suites.reverse();
            TestCase {
                file: file.to_owned(),
                language,
                suites,
                title: entry.title.clone(),
                start_line: self.line(entry.span.start),
                end_line: self.line(entry.span.end.saturating_sub(1)),
                bytes: entry.span.clone(),
                asserts: entry.asserts,
                skipped: entry.skip.as_ref().map(|marker| self.describe(marker)),
            }
        };
        self.test_entries().map(case).collect()
    }

    pub fn occurrences(&self, wanted: &dyn Fn(Token) -> bool) -> Vec<Occurrence> {
        let regions = self.regions();
        let occurrence = |(offset, token)| {
            let holders = regions.iter().filter(|(span, _)| span.contains(&offset));
            let holder = holders.min_by_key(|(span, _)| span.len()).map(|&(_, index)| index);
            let holder = holder.filter(|_| !self.comments.is_disabled_code(offset));
            let line = self.line(offset);
            let start = line.checked_sub(2).map_or(0, |above| self.line_ends[above] + 1);
            let end = self.line_ends.get(line - 1).copied().unwrap_or(self.source.len());
            let snippet = self.source[start..end].trim_start_matches('\u{feff}').trim().to_owned();
            Occurrence {
                token,
                line,
                offset,
                snippet,
                tests: holder.map_or_else(Vec::new, |i| self.linked(i)),
            }
        };
        tokens(self.source).filter(|&(_, token)| wanted(token)).map(occurrence).collect()
    }

    /// Every stretch of source in which a token counts, and the entry that it counts for.
    fn regions(&self) -> Vec<(Span, usize)> {
        let mut regions = Vec::new();
        for (index, entry) in self.entries.iter().enumerate() {
            let own = entry.headings.iter().chain((entry.role == Role::Test).then_some(&entry.span));
            let trailing = own.clone().filter_map(|span| self.comments.trailing(span.end));
            let spans = own.cloned().chain(trailing).chain(self.comments.above(entry.span.start));
            regions.extend(spans.map(|span| (span, index)));
        }
        regions
    }

    fn linked(&self, holder: usize) -> Vec<usize> {
        let links = |index| match self.entries[holder].role {
            Role::Test => index == holder,
            Role::Suite => self.lineage(index).any(|ancestor| ancestor == holder),
        };
        self.test_entries()
            .enumerate()
            .filter(|&(_, (index, _))| links(index))
            .map(|(test, _)| test)
            .collect()
    }

    fn test_entries(&self) -> impl Iterator<Item = (usize, &Entry)> {
        self.entries.iter().enumerate().filter(|(_, entry)| entry.role == Role::Test)
    }

    /// An entry, then its ancestors.
    fn lineage(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&index| self.entries[index].parent)
    }

    fn line(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset) + 1
    }

    fn describe(&self, marker: &Span) -> String {
        const MAX_CHARS: usize = 60;
        let text = self.source.get(marker.clone()).unwrap_or_default().lines().next().unwrap_or_default();
        let text: String = text.trim().chars().take(MAX_CHARS).collect();
        format!("{text} on line {}", self.line(marker.start))
    }
}
