//! What a command returns. Front ends render it as JSON through serde, or as lines of text.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Exit};

pub trait Report: Serialize {
    fn text(&self, out: &mut Text);

    fn exit(&self) -> Exit {
        Exit::Success
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tone {
    Plain,
    Good,
    Bad,
    Faint,
    /// A command of ours to a CI runner. No other line can be one.
    Annotation,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct TextLine {
    pub text: String,
    pub tone: Tone,
    /// It goes to standard error, and is shown beside JSON too.
    pub aside: bool,
}

#[derive(Default)]
pub struct Text {
    pub lines: Vec<TextLine>,
    aside: bool,
}

impl Text {
    pub fn toned(&mut self, tone: Tone, text: impl Display) {
        self.lines.push(TextLine { text: text.to_string(), tone, aside: self.aside });
    }

    pub fn line(&mut self, text: impl Display) {
        self.toned(Tone::Plain, text);
    }

    pub fn good(&mut self, text: impl Display) {
        self.toned(Tone::Good, text);
    }

    pub fn bad(&mut self, text: impl Display) {
        self.toned(Tone::Bad, text);
    }

    /// Quotes a program's output or a diff. The bar keeps a CI log from reading a line as a command.
    pub fn quote(&mut self, text: &str) {
        text.lines().for_each(|line| self.toned(Tone::Faint, format!("    | {line}").trim_end()));
    }

    pub fn next(&mut self, command: impl Display) {
        self.line(format!("Next: git cadence {command}"));
    }

    /// Writes to standard error.
    pub fn aside(&mut self, write: impl FnOnce(&mut Self)) {
        let was = std::mem::replace(&mut self.aside, true);
        write(self);
        self.aside = was;
    }

    pub fn warn(&mut self, text: impl Display) {
        self.aside(|out| out.line(format!("warning: {text}")));
    }

    pub fn of(report: &impl Report) -> Self {
        let mut text = Self::default();
        report.text(&mut text);
        text
    }

    /// Every line, without colour.
    pub fn plain(&self) -> String {
        inert(&self.lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n"))
    }

    pub fn error(&mut self, error: &Error) {
        self.aside(|out| {
            out.bad(format!("error: {}", error.chain()));
            error.hints.iter().for_each(|hint| out.line(format!("hint: {hint}")));
        });
    }

    /// A bullet, unless the value is empty.
    pub fn field(&mut self, name: &str, value: impl ToString) {
        let value = one_line(&value.to_string());
        if !value.is_empty() {
            self.line(format!("- {name}: {value}"));
        }
    }

    /// A heading and its bullets, unless there are none.
    pub fn section(&mut self, heading: &str, bullets: impl IntoIterator<Item = impl ToString>) {
        let mut bullets = bullets.into_iter().peekable();
        if bullets.peek().is_some() {
            self.line(format!("\n## {heading}\n"));
            bullets.for_each(|bullet| self.line(format!("- {}", one_line(&bullet.to_string()))));
        }
    }
}

/// What `--json` prints for an error.
pub fn json_error(message: &str, hints: &[String]) -> serde_json::Value {
    serde_json::json!({"ok": false, "error": {"message": message, "hints": hints}})
}

/// Users' text stays text: nothing in it can move the cursor or reorder the line.
pub fn inert(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\t' => shown.push(c),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => shown.extend(c.escape_unicode()),
            _ if c.is_control() => shown.extend(c.escape_default()),
            _ => shown.push(c),
        }
    }
    shown
}

/// A CI runner obeys a line of its log that starts with `::`, or holds `##[` or `##vso[`.
pub fn without_commands(text: String) -> String {
    if !text.contains("::") && !text.contains("##") {
        return text;
    }
    let line = |line: &str| {
        if line.trim_start().starts_with("::") { line.replacen("::", ": :", 1) } else { line.to_owned() }
    };
    text.split_inclusive('\n')
        .map(line)
        .collect::<String>()
        .replace("##[", "## [")
        .replace("##vso[", "## vso[")
}

/// For a row of a list, which a line end in users' text must not break.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// [`one_line`], of at most `limit` characters.
pub fn abridged(text: &str, limit: usize) -> String {
    let line = one_line(text);
    match line.chars().count() > limit {
        true => line.chars().take(limit - 1).chain(['…']).collect(),
        false => line,
    }
}

/// `1 test`, `2 tests`, `2 entries`.
pub fn count(number: usize, noun: &str) -> String {
    match noun.strip_suffix("entry") {
        _ if number == 1 => format!("1 {noun}"),
        _ if noun == "criterion" => format!("{number} criteria"),
        Some(kind) => format!("{number} {kind}entries"),
        None => format!("{number} {noun}s"),
    }
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Like [`list`], for what may run to thousands.
pub fn short_list(items: &[impl Display]) -> String {
    const NAMED: usize = 8;
    match items.split_at_checked(NAMED) {
        Some((named, rest @ [_, ..])) => format!("{} and {} more", list(named), rest.len()),
        _ => list(items),
    }
}
