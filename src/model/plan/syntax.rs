//! The small forms within one line: list markers, ids, keys and code spans.

use std::fmt;

use crate::base::ids::{AcId, TaskId};
use crate::base::report::one_line;

pub const CLAUSES: [&str; 3] = ["Given", "When", "Then"];
pub const DASHES: [char; 4] = ['-', '‑', '–', '—'];
const EMPHASIS: [char; 2] = ['*', '_'];

/// Markdown shows this as `<!--`, but does not start a comment at it.
const QUOTED_COMMENT: &str = r"<\!--";

/// A user's text, made safe to follow a key on one line.
pub fn encode(text: &str) -> String {
    one_line(text).replace("<!--", QUOTED_COMMENT)
}

pub fn decode(text: &str) -> String {
    one_line(text).replace(QUOTED_COMMENT, "<!--")
}

/// Keeps a line of text from opening a heading, list, fence or any other block.
pub fn escape_start(line: &str) -> String {
    let (digits, rest) = split_digits(line);
    let starts_block = match digits {
        "" => rest.starts_with(|c: char| c.is_ascii_punctuation() && c != '`') || rest.starts_with("```"),
        _ => is_list_item(line) || rest.starts_with('\\'),
    };
    format!("{digits}{}{rest}", if starts_block { "\\" } else { "" })
}

pub fn unescape_start(line: &str) -> String {
    let (digits, rest) = split_digits(line);
    let escaped = rest.strip_prefix('\\').filter(|rest| rest.starts_with(|c: char| c.is_ascii_punctuation()));
    format!("{digits}{}", escaped.unwrap_or(rest))
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn strip_prefix_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}

fn after_bullet(text: &str) -> Option<&str> {
    let (digits, unnumbered) = split_digits(text);
    let rest = match digits.len() {
        0 => text.strip_prefix(['-', '*', '+', '•', '◦', '‣', '–']),
        1 | 2 => unnumbered.strip_prefix(['.', ')']),
        _ => None,
    };
    rest.filter(|rest| rest.starts_with(char::is_whitespace))
}

pub fn is_list_item(text: &str) -> bool {
    after_bullet(text).is_some()
}

/// The text after any quote marks, bullet and checkbox.
pub fn without_markers(text: &str) -> &str {
    let text = text.trim_start_matches(['>', ' ']);
    let text = after_bullet(text).unwrap_or(text).trim_start();
    ["[ ]", "[x]", "[X]"].iter().find_map(|mark| text.strip_prefix(mark)).unwrap_or(text).trim_start()
}

/// The content of the code span that `text` starts with, and what follows it.
pub fn code_span(text: &str) -> Option<(&str, &str)> {
    let ticks = |text: &str| text.bytes().take_while(|&byte| byte == b'`').count();
    let width = Some(ticks(text)).filter(|&width| width > 0)?;
    let mut at = width;
    loop {
        at += text[at..].find('`')?;
        let run = ticks(&text[at..]);
        if run == width {
            return Some((text[width..at].trim(), &text[at + run..]));
        }
        at += run;
    }
}

pub fn outside_code(mut text: &str) -> String {
    let mut prose = String::new();
    while let Some(at) = text.find('`') {
        prose.push_str(&text[..at]);
        text = code_span(&text[at..]).map_or(text[at..].trim_start_matches('`'), |(_, rest)| rest);
    }
    prose + text
}

/// A one-word value without the quotes, emphasis or full stop that people put around it.
pub fn bare(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || "`*_\"'.".contains(c))
}

/// A line's first word, in any emphasis, and the text after it.
pub struct KeyedLine<'a> {
    pub key: &'a str,
    pub colon: bool,
    pub value: &'a str,
}

impl<'a> KeyedLine<'a> {
    pub fn of(line: &'a str) -> Option<Self> {
        let is_mark = |c: char| EMPHASIS.contains(&c) || c == '`';
        let marked = without_markers(line);
        let text = marked.trim_start_matches(is_mark);
        let opener = &marked[..marked.len() - text.len()];
        let after = strip_prefix_any_case(text, "depends on").unwrap_or_else(|| {
            text.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '-' || c == '_')
        });
        let key = text[..text.len() - after.len()].trim_end_matches('_');
        let mut rest = &text[key.len()..];
        let mut open = !opener.is_empty();
        let mut close = |rest: &mut &str| {
            if open && let Some(after) = rest.strip_prefix(opener) {
                (*rest, open) = (after, false);
            }
        };
        close(&mut rest);
        let after_colon = rest.strip_prefix([':', '：']).or_else(|| rest.strip_prefix(" : "));
        rest = after_colon.unwrap_or(rest);
        close(&mut rest);
        let colon = after_colon.is_some();
        let ended = colon || rest.is_empty() || rest.starts_with(char::is_whitespace);
        let value = if open { rest.strip_suffix(opener)? } else { rest }.trim();
        (ended && key.starts_with(char::is_alphabetic)).then_some(Self { key, colon, value })
    }

    /// The key's position in [`CLAUSES`].
    pub fn clause(&self) -> Option<usize> {
        CLAUSES.iter().position(|clause| clause.eq_ignore_ascii_case(self.key))
    }
}

/// Whether a line is written like a Given, When or Then clause, or like a field.
pub fn is_clause_or_field(line: &str) -> bool {
    KeyedLine::of(line).is_some_and(|keyed| {
        CLAUSES.contains(&keyed.key) || keyed.colon && super::fields::FieldKey::named(keyed.key).is_some()
    })
}

/// The id of a criterion or a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ItemId {
    Criterion(AcId),
    Task(TaskId),
}

impl ItemId {
    /// The id that `text` starts with, and what follows its digits.
    pub fn leading(text: &str) -> Option<(Self, &str)> {
        ["Acceptance Criterion", "Criterion", "AC", "Task T", "Task", "T"].iter().find_map(|word| {
            let rest = strip_prefix_any_case(text, word)?;
            let (number, rest) =
                number(rest.trim_start_matches(|c| DASHES.contains(&c) || " _#.".contains(c)))?;
            let task = word.starts_with('T');
            Some((if task { Self::Task(TaskId(number)) } else { Self::Criterion(AcId(number)) }, rest))
        })
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Criterion(_) => "criterion",
            Self::Task(_) => "task",
        }
    }
}

impl fmt::Display for ItemId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Criterion(id) => id.fmt(f),
            Self::Task(id) => id.fmt(f),
        }
    }
}

/// Parses the leading digits. Digits that would overflow are left in the rest, where they count as a suffix.
pub fn number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take(9).take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}

/// The characters after an id's digits that make it invalid, as in `AC-1a` and `T2.1`.
pub fn suffix(rest: &str) -> &str {
    let tail = rest.strip_prefix('.').filter(|tail| tail.starts_with(|c: char| c.is_ascii_digit()));
    let after = tail.unwrap_or(rest).trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    &rest[..rest.len() - after.len()]
}

/// A line that starts with an id, in any list, heading or emphasis markup.
pub struct ItemHeader<'a> {
    pub id: ItemId,
    pub suffix: &'a str,
    pub name: &'a str,
    /// Whether punctuation or emphasis separates the id from the name, which it would not in a sentence about
    /// the id.
    pub is_separated: bool,
}

impl<'a> ItemHeader<'a> {
    pub fn of(line: &'a str) -> Option<Self> {
        let line = without_markers(line);
        let line = ["<summary>", "<h3>", "<b>"].iter().fold(line, |line, tag| line.trim_start_matches(tag));
        let text = line.trim_start_matches(|c: char| !c.is_alphabetic());
        let markup = &line[..line.len() - text.len()];
        // A token such as `12-01/AC-2` is a mention, and so is anything quoted.
        if markup.ends_with(['/', '\\', '"']) {
            return None;
        }
        let (id, rest) = ItemId::leading(text)?;
        let suffix = suffix(rest);
        let rest = &rest[suffix.len()..];
        // `t1.py` and `ac2/main.rs` are paths.
        if rest.strip_prefix(['.', '/', '_']).is_some_and(|rest| rest.starts_with(char::is_lowercase)) {
            return None;
        }
        let unwrapped = rest.trim_start_matches(['*', '_', '`', ']', ')']);
        let spaced = unwrapped.trim_start();
        let after_separator = spaced.strip_prefix([':', '：', '.', '|', '·']).or_else(|| {
            let dashes = spaced.strip_prefix("-- ").or_else(|| spaced.strip_prefix(DASHES));
            dashes.filter(|name| !name.starts_with('-'))
        });
        let mut name = after_separator.unwrap_or(spaced);
        let opener = &markup[markup.trim_end_matches(EMPHASIS).len()..];
        if !opener.is_empty() && !rest.starts_with(opener) {
            name = name.strip_prefix(opener).or_else(|| name.strip_suffix(opener)).unwrap_or(name);
        }
        // A sentence can wrap just before `t1` in backticks.
        let is_separated =
            after_separator.is_some() || rest.starts_with(['*', '_', ']']) || !opener.is_empty();
        Some(Self { id, suffix, name: name.trim(), is_separated })
    }
}
