//! Applies a profile to one file.

use std::collections::HashSet;

use fancy_regex::Regex;

use super::RegexProfile;
use super::extent::{self, indent, line_end, line_start, statement_end};
use super::mask::MaskedSource;
use crate::base::error::{ErrorContext, Result};
use crate::model::config::coverage_profile::Strategy;
use crate::proof::link::Title;
use crate::proof::link::outline::{EntryRole, OutlineEntry};
use crate::proof::link::syntax::ByteSpan;
use crate::proof::link::words::{arity, has_word, identifiers, is_one_of};

/// A test, suite or helper.
struct MatchedBlock {
    title: Title,
    /// Its extent, starting at its first attribute.
    span: ByteSpan,
    body_start: usize,
}

impl MatchedBlock {
    fn is_named(&self, name: &str) -> bool {
        matches!(&self.title, Title::Fixed(own) if own.trim_end_matches(['?', '!']) == name)
    }
}

struct ProfileReader<'a> {
    profile: &'a RegexProfile,
    masked: MaskedSource,
}

type MatchResult<T> = std::result::Result<T, fancy_regex::Error>;

impl RegexProfile {
    /// The suites and tests of a file, and its comments.
    pub fn read(&self, file: &str, source: &str) -> Result<(Vec<OutlineEntry>, Vec<ByteSpan>)> {
        let reader = ProfileReader {
            profile: self,
            masked: MaskedSource::new(source, &self.spec.syntax, self.structure.is_some()),
        };
        let entries =
            reader.entries().doing(|| format!("cannot apply coverage profile `{}` to {file}", self.id()))?;
        Ok((entries, reader.masked.comments))
    }
}

impl ProfileReader<'_> {
    fn entries(&self) -> MatchResult<Vec<OutlineEntry>> {
        let RegexProfile { spec, patterns, structure } = self.profile;
        let seen = if spec.opener_matches_strings { &self.masked.with_strings } else { &self.masked.code };
        let mut blocks: Vec<_> =
            self.blocks(&patterns.opener, seen)?.into_iter().map(|test| (EntryRole::Test, test)).collect();
        let mut helpers = Vec::new();
        if let Some(structure) = structure {
            blocks.extend(
                self.blocks(&structure.suite, seen)?.into_iter().map(|suite| (EntryRole::Suite, suite)),
            );
            helpers = self.blocks(&structure.helper, seen)?;
        }
        blocks.sort_by_key(|(_, block)| block.span.start);

        let mut entries: Vec<OutlineEntry> = Vec::new();
        for (role, block) in blocks {
            let mut entry = OutlineEntry::new(role, block.title.clone(), block.span.clone());
            entry.headings.push(block.span.start..block.body_start);
            entry.parent = entries.iter().rposition(|outer| outer.span.contains(&block.span.start));
            entry.skip = self.skip(&block, role)?;
            entry.asserts = role == EntryRole::Test && self.asserts(&block, &helpers)?;
            entries.push(entry);
        }
        Ok(entries)
    }

    fn blocks(&self, opener: &Regex, text: &str) -> MatchResult<Vec<MatchedBlock>> {
        let code = &self.masked.code;
        let mut blocks: Vec<MatchedBlock> = Vec::new();
        for captures in opener.captures_iter(text) {
            let captures = captures?;
            let Some(whole) = captures.get(0).filter(|whole| !whole.as_str().trim().is_empty()) else {
                continue;
            };
            let start = whole.end() - whole.as_str().trim_start().len();
            let body = extent::body(&self.profile.spec, code, start);
            // Several attributes can each open the same test.
            if blocks.last().is_some_and(|last| last.span.end == body.end && last.body_start == body.start) {
                continue;
            }
            let named = captures.name("title").map(|title| Title::Fixed(title.as_str().to_owned()));
            let title = named.unwrap_or_else(|| self.title(start, body.start));
            blocks.push(MatchedBlock {
                title,
                span: self.first_attribute(start)..body.end,
                body_start: body.start,
            });
        }
        Ok(blocks)
    }

    fn first_attribute(&self, opener: usize) -> usize {
        let code = &self.masked.code;
        let mut start = line_start(code, opener);
        if code[start..opener].contains(['{', '}', ';']) {
            return opener;
        }
        while let Some(above) = start.checked_sub(1).map(|end| line_start(code, end))
            && code[above..start].trim_start().starts_with(['@', '['])
            && self.profile.spec.strategy != Strategy::DoEndKeyword
            && !code[above..start].trim_end().ends_with(['{', '}', ';'])
        {
            start = above;
        }
        start + indent(code, start)
    }

    /// A method's name, or else the string that the opener is given, or else its last name.
    fn title(&self, start: usize, body_start: usize) -> Title {
        let MaskedSource { code, with_strings, strings, .. } = &self.masked;
        let heading = &code[start..body_start];
        let end = if self.profile.spec.strategy == Strategy::CallExpression {
            line_end(code, body_start)
        } else {
            body_start
        };
        let string = strings.iter().find(|string| (start..=end).contains(&string.start));
        if let Some(string) = string
            && !heading.starts_with(['@', '['])
        {
            let mut pieces = with_strings[string.clone()].split("#{");
            let first = pieces.next().map(|piece| piece.replace("\\'", "'").replace("\\\"", "\""));
            let rest = pieces.map(|piece| piece.split_once('}').map_or("", |(_, after)| after).to_owned());
            return Title::of(first.into_iter().chain(rest).collect());
        }
        let calls = heading.match_indices('(').map(|(at, _)| at);
        let parameters =
            calls.filter_map(|open| extent::group(code, start + open)).max_by_key(|group| group.end);
        let name = identifiers(&code[start..parameters.map_or(body_start, |group| group.start)]).next_back();
        let name = name.filter(|name| !is_one_of("it specify example", name));
        name.map_or_else(|| Title::Computed(vec![String::new(); 2]), |name| Title::Fixed(name.to_owned()))
    }

    fn matches(&self, pattern: &Regex, span: &ByteSpan) -> MatchResult<Vec<ByteSpan>> {
        let found = pattern.find_iter(&self.masked.code[span.clone()]);
        found.map(|found| found.map(|found| span.start + found.start()..span.start + found.end())).collect()
    }

    fn skip(&self, block: &MatchedBlock, role: EntryRole) -> MatchResult<Option<ByteSpan>> {
        let Some(pattern) = &self.profile.patterns.skip else { return Ok(None) };
        let span = block.span.start..if role == EntryRole::Test { block.span.end } else { block.body_start };
        let applies = |marker: &ByteSpan| {
            marker.start < block.body_start
                || !self.is_conditional(block, marker.start)
                    && !self.masked.code[marker.clone()].starts_with(',')
        };
        let marker = self.matches(pattern, &span)?.into_iter().find(applies);
        Ok(marker.map(|marker| marker.start..line_end(&self.masked.code, marker.end)))
    }

    /// Whether `at` shares its line with a condition, or is indented deeper than the body's start.
    fn is_conditional(&self, block: &MatchedBlock, at: usize) -> bool {
        let code = &self.masked.code;
        let rest = &code[line_end(code, block.body_start)..];
        let first_statement = code.len() - rest.trim_start().len();
        let line = &code[line_start(code, at)..line_end(code, at)];
        identifiers(line).any(|word| is_one_of("if unless catch", word))
            || at >= first_statement && indent(code, at) > indent(code, first_statement)
    }

    fn asserts(&self, test: &MatchedBlock, helpers: &[MatchedBlock]) -> MatchResult<bool> {
        let code = &self.masked.code;
        let (mut pending, mut seen) = (vec![(test, test.span.clone())], HashSet::new());
        while let Some((block, span)) = pending.pop() {
            let named = |name: &str| helpers.iter().find(|helper| helper.is_named(name));
            for found in self.matches(&self.profile.patterns.assertion, &span)? {
                let name = identifiers(&code[found.clone()]).next_back().unwrap_or_default();
                if self.profile.structure.is_none()
                    || named(name).is_none() && self.can_fail(block, &found, name)
                {
                    return Ok(true);
                }
            }
            for helper in identifiers(&code[block.body_start..block.span.end]).filter_map(named) {
                if seen.insert(helper.span.start) {
                    pending.push((helper, helper.body_start..helper.span.end));
                }
            }
        }
        Ok(false)
    }

    /// Whether the statement around an assertion names anything but constants and matchers.
    fn can_fail(&self, block: &MatchedBlock, assertion: &ByteSpan, name: &str) -> bool {
        const MATCHERS: &str = "expect should shouldbe assertions";
        let code = &self.masked.code;
        if assertion.start < block.body_start {
            return true;
        }
        if name == "fail" {
            return self.is_conditional(block, assertion.start);
        }
        let before = code[..assertion.start].rfind(['{', ';', '\n']);
        let start = before.map_or(0, |at| at + 1).max(block.body_start);
        let statement = &code[start..statement_end(code, assertion.start, b";\n").min(block.span.end)];
        let is_constant = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_digit())
                || is_one_of(MATCHERS, &word.to_lowercase())
                || is_one_of("true false null", word)
                || arity(word).is_some()
                    && (word.contains(char::is_uppercase) || has_word(word, "assert refute"))
        };
        statement.trim_end().ends_with(',') || !identifiers(statement).all(is_constant)
    }
}
