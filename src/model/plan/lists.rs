//! The values that are lists: paths in `files`, and ids in `done` and `depends`.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::PlanFindings;
use super::fields::ItemField;
use super::scaffold::PLACEHOLDER;
use super::syntax::{self, DASHES, ItemId, code_span};
use crate::base::error::{Error, Result};
use crate::base::ids::{AcId, TaskId};

/// The longest range of ids. It keeps a typo such as `AC-1..AC-999999999` from filling the memory.
const RANGE_LIMIT: u32 = 1000;
/// The most ids that one list may name, with its ranges written out.
const LIST_LIMIT: usize = 20_000;
/// The longest remark in parentheses. Without a limit, each unclosed one would be searched to the list's end.
const REMARK_LIMIT: usize = 4000;

pub fn is_nothing(value: &str) -> bool {
    let word =
        value.split_whitespace().next().unwrap_or_default().trim_matches(|c: char| !c.is_alphanumeric());
    ["", "none", "n/a", "nothing", "no"].iter().any(|nothing| word.eq_ignore_ascii_case(nothing))
}

pub fn path(typed: &str) -> String {
    typed.trim().replace('\\', "/").trim_start_matches("./").to_owned()
}

pub fn looks_like_path(word: &str) -> bool {
    word.contains(['/', '\\', '.', '*']) && word.contains(char::is_alphanumeric) && !is_nothing(word)
}

/// The remark in parentheses that `text` starts with, and what follows it. A path such as `(shop)/page.tsx`
/// is not a remark.
fn remark(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix('(')?;
    let mut depth = 1;
    let end = inside[..inside.floor_char_boundary(REMARK_LIMIT)].find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    })?;
    Some((&inside[..end], &inside[end + 1..])).filter(|(_, rest)| !rest.starts_with('/'))
}

/// Splits off a path that has no backticks. It ends at a space, or at a comma outside a glob's braces.
fn word(text: &str) -> (&str, &str) {
    let mut depth = 0;
    let end = text.find(|c: char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c.is_whitespace() || c == '`' || depth <= 0 && matches!(c, ',' | ';')
    });
    text.split_at(end.unwrap_or(text.len()))
}

pub fn files(field: &ItemField, findings: &mut PlanFindings) -> Vec<String> {
    let value = field.joined(", ") + " " + &field.fenced().replace('\n', ", ");
    let value = value.trim();
    if value.contains(PLACEHOLDER) {
        return Vec::new();
    }
    let bracketed = value.strip_prefix('[').and_then(|list| list.strip_suffix(']'));
    let (mut rest, quoted) = (bracketed.unwrap_or(value), value.contains('`'));
    let (mut typed, mut skipped) = (Vec::new(), Vec::new());
    let mut first = true;
    while let Some(next) = rest.chars().next() {
        if let Some((span, after)) = code_span(rest) {
            typed.extend(span.split(", "));
            (rest, first) = (after, false);
        } else if let Some((inside, after)) = remark(rest) {
            typed.extend(inside.split('`').skip(1).step_by(2).filter(|span| span.contains('/')));
            rest = after;
        } else if next.is_whitespace() || matches!(next, ',' | ';' | '`') {
            first |= matches!(next, ',' | ';');
            rest = &rest[next.len_utf8()..];
        } else {
            let (word, after) = word(rest);
            let label = word.strip_prefix('[').and_then(|link| link.split_once("]("));
            let word = label.map_or(word, |(label, _)| label).trim_matches(['"', '\'']).trim_end_matches('.');
            let alone = first && after.trim_start().chars().next().is_none_or(|c| ",;(".contains(c));
            if looks_like_path(word) && !word.starts_with(']') || alone && !quoted && !is_nothing(word) {
                typed.push(word);
            } else if !quoted && word != "and" && !is_nothing(word) {
                skipped.push(word);
            }
            (rest, first) = (after, word == "and");
        }
    }

    let mut warn = |message: String| findings.warn(field.line.number, message);
    if !skipped.is_empty() && !typed.is_empty() {
        warn(format!("`{}` in `files` is not read as a path: put each path in backticks", skipped.join(" ")));
    }
    let files = distinct(typed.into_iter().map(path).filter(|file| !file.is_empty()));
    for file in &files {
        if file.ends_with('/') {
            warn(format!("`{file}` does not cover the folder's contents: write `{file}**`"));
        } else if file.starts_with('/') || file.contains(":/") {
            warn(format!("`{file}` is absolute and matches no change: write it relative to the project"));
        }
    }
    files
}

pub fn distinct<T: Clone + Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = BTreeSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

/// An id that is a prefix and a number, so that lists and ranges of it can be parsed.
pub trait NumberedId: Copy + Ord + Display {
    fn new(number: u32) -> Self;
    fn number_of(id: ItemId) -> Option<u32>;
}

impl NumberedId for AcId {
    fn new(number: u32) -> Self {
        Self(number)
    }

    fn number_of(id: ItemId) -> Option<u32> {
        if let ItemId::Criterion(Self(number)) = id { Some(number) } else { None }
    }
}

impl NumberedId for TaskId {
    fn new(number: u32) -> Self {
        Self(number)
    }

    fn number_of(id: ItemId) -> Option<u32> {
        if let ItemId::Task(Self(number)) = id { Some(number) } else { None }
    }
}

fn id_number<I: NumberedId>(text: &str) -> Option<(u32, &str)> {
    ItemId::leading(text).and_then(|(id, rest)| Some((I::number_of(id)?, rest)))
}

/// The last number of the range that `text` continues.
fn range_end<I: NumberedId>(text: &str) -> Option<(u32, &str)> {
    let padding = [' ', '`', '*'];
    let text = text.trim_start_matches(padding);
    let words = ["...", "..=", "..", "…", "--", "to ", "through ", "thru "];
    let end = words.iter().find_map(|word| text.strip_prefix(word)).or_else(|| text.strip_prefix(DASHES))?;
    let end = end.trim_start_matches(padding);
    id_number::<I>(end).or_else(|| lone_number(end))
}

/// A number that stands for an id, unlike the one in `AC-1, 3 cases`.
fn lone_number(text: &str) -> Option<(u32, &str)> {
    syntax::number(text)
        .filter(|(_, rest)| rest.trim_start().chars().next().is_none_or(|c| ",/&(]".contains(c)))
}

/// Parses a list of ids and ranges, leaving out those that are in parentheses or struck through.
pub fn ids<I: NumberedId>(value: &str) -> Result<Vec<I>> {
    let mut numbers = Vec::new();
    let (mut rest, mut in_list) = (value, true);
    while let Some(next) = rest.chars().next() {
        let struck = rest.strip_prefix("~~").and_then(|text| text.split_once("~~"));
        if let Some((_, after)) = remark(rest).or(struck) {
            rest = after;
        } else if let Some((first, after)) =
            id_number::<I>(rest).or_else(|| if in_list { lone_number(rest) } else { None })
        {
            let (last, after) = range_end::<I>(after).unwrap_or((first, after));
            let (from, to, suffix) = (I::new(first), I::new(last), syntax::suffix(after));
            if !suffix.is_empty() {
                return Err(Error::new(format!("`{to}{suffix}` is not an id such as {to}")));
            }
            if last < first || last - first > RANGE_LIMIT {
                return Err(Error::new(format!("the range from {from} to {to} is backwards or too long")));
            }
            numbers.extend(first..=last);
            if numbers.len() > LIST_LIMIT {
                return Err(Error::new(format!("it names over {LIST_LIMIT} ids")));
            }
            (rest, in_list) = (after, true);
        } else {
            let length = rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len());
            let (token, after) = rest.split_at(length.max(next.len_utf8()));
            in_list = token == "," || in_list && [" ", "and", "&", "/", "["].contains(&token);
            rest = after;
        }
    }
    Ok(distinct(numbers).into_iter().map(I::new).collect())
}
