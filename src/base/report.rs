//! What a command returns. Front ends render it as JSON through serde, or as lines of text.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Exit};

/// The result of a command, which can be rendered as JSON or as text.
pub trait Report: Serialize {
    fn text(&self, out: &mut Text);

    fn exit(&self) -> Exit {
        Exit::Success
    }
}

/// The style in which a line of text is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tone {
    Plain,
    Good,
    Bad,
    Faint,
    /// A command that we give to a CI runner. Lines of any other tone are escaped so that they cannot be one.
    Annotation,
}

/// One line of a command's text output.
#[derive(Clone, Serialize, Deserialize)]
pub struct TextLine {
    pub text: String,
    pub tone: Tone,
    /// Whether the line goes to standard error, where it is shown with `--json` too.
    pub aside: bool,
}

/// A command's text output, collected for a front end to print.
#[derive(Default)]
pub struct Text {
    pub lines: Vec<TextLine>,
    aside: bool,
}

impl Text {
    pub fn toned(&mut self, tone: Tone, text: impl Display) {
        self.push(tone, &text);
    }

    fn push(&mut self, tone: Tone, text: &dyn Display) {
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
        for line in text.lines() {
            self.toned(Tone::Faint, format!("    | {line}").trim_end());
        }
    }

    pub fn next(&mut self, command: impl Display) {
        self.line(format!("Next: git cadence {command}"));
    }

    /// Marks the lines that `write` adds as going to standard error.
    pub fn aside(&mut self, write: impl FnOnce(&mut Self)) {
        let was = std::mem::replace(&mut self.aside, true);
        write(self);
        self.aside = was;
    }

    pub fn warn(&mut self, text: impl Display) {
        self.push_warning(&text);
    }

    fn push_warning(&mut self, text: &dyn Display) {
        self.aside(|out| out.line(format!("warning: {text}")));
    }

    pub fn of(report: &impl Report) -> Self {
        let mut text = Self::default();
        report.text(&mut text);
        text
    }

    /// Joins all the lines, without colour.
    pub fn plain(&self) -> String {
        escape_controls(&self.lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n"))
    }

    pub fn error(&mut self, error: &Error) {
        self.aside(|out| {
            out.bad(format!("error: {}", error.chain()));
            for hint in &error.hints {
                out.line(format!("hint: {hint}"));
            }
        });
    }

    /// Adds a `name: value` bullet, unless the value is empty.
    pub fn field(&mut self, name: &str, value: impl ToString) {
        self.push_field(name, &value.to_string());
    }

    fn push_field(&mut self, name: &str, value: &str) {
        let value = one_line(value);
        if !value.is_empty() {
            self.line(format!("- {name}: {value}"));
        }
    }

    /// Adds a table whose columns are as wide as their widest cells.
    pub fn table(&mut self, headings: &[&str], rows: Vec<Vec<String>>) {
        let mut all = vec![Vec::from_iter(headings.iter().map(ToString::to_string))];
        all.extend(rows.iter().map(|row| row.iter().map(|cell| escape_controls(&one_line(cell))).collect()));
        let width = |column: usize| {
            all.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max()
        };
        let widths = Vec::from_iter((0..headings.len()).filter_map(width));
        for row in &all {
            let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:<width$}  "));
            self.line(String::from_iter(cells).trim_end());
        }
    }

    /// Adds a heading and its bullets, unless there are no bullets.
    pub fn section(&mut self, heading: &str, bullets: impl IntoIterator<Item = impl ToString>) {
        let mut texts = Vec::new();
        for bullet in bullets {
            texts.push(bullet.to_string());
        }
        self.push_section(heading, &texts);
    }

    fn push_section(&mut self, heading: &str, bullets: &[String]) {
        if !bullets.is_empty() {
            self.line(format!("\n## {heading}\n"));
        }
        for bullet in bullets {
            self.line(format!("- {}", one_line(bullet)));
        }
    }
}

/// What `--json` prints for an error.
pub fn json_error(message: &str, hints: &[String]) -> serde_json::Value {
    serde_json::json!({"ok": false, "error": {"message": message, "hints": hints}})
}

/// Escapes control characters, so that users' text cannot move the cursor or reorder the line.
pub fn escape_controls(text: &str) -> String {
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

/// Escapes CI commands: a runner obeys a log line that starts with `::`, or contains `##[` or `##vso[`.
pub fn escape_ci_commands(text: String) -> String {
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

/// Collapses all white space, so that a line end in users' text cannot break a row of a list.
pub fn one_line(text: &str) -> String {
    // Most text is one line already, and that is far quicker to see than to split it.
    let is_tidy = text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) && !text.contains("  ");
    if is_tidy { text.trim().to_owned() } else { text.split_whitespace().collect::<Vec<_>>().join(" ") }
}

/// Like [`one_line`], but cut to at most `limit` characters.
pub fn abridged(text: &str, limit: usize) -> String {
    let line = one_line(text);
    if line.chars().count() > limit { line.chars().take(limit - 1).chain(['…']).collect() } else { line }
}

/// Formats a number with its noun, as in `1 test`, `2 tests` and `2 entries`.
pub fn count(number: usize, noun: &str) -> String {
    match noun.strip_suffix("entry") {
        _ if number == 1 => format!("1 {noun}"),
        _ if noun == "criterion" => format!("{number} criteria"),
        Some(kind) => format!("{number} {kind}entries"),
        None => format!("{number} {noun}s"),
    }
}

/// Joins items with commas.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    // A plain loop generates far less code for each of the many callers than `map` and `collect` do.
    let mut texts = Vec::new();
    for item in items {
        texts.push(item.to_string());
    }
    texts.join(", ")
}

/// Like [`list`], but names only the first few items of what may be thousands.
pub fn short_list(items: &[impl Display]) -> String {
    const NAMED: usize = 8;
    match items.split_at_checked(NAMED) {
        Some((named, rest @ [_, ..])) => format!("{} and {} more", list(named), rest.len()),
        _ => list(items),
    }
}
