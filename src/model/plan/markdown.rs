//! Markdown as classified lines. Values are taken from the source and not from the parser's events,
//! which would turn `__init__.py` into bold text.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::PlanFindings;
use super::syntax::{self, ItemHeader};

/// A line as it is in the file.
pub struct SourceLine<'a> {
    /// The line number, counted from 1.
    pub number: usize,
    pub text: &'a str,
    /// The line's byte range, including its line end.
    pub span: Range<usize>,
}

/// Splits at LF, CRLF and CR, and leaves out a byte order mark.
pub fn source(text: &str) -> Vec<SourceLine<'_>> {
    let mut lines = Vec::new();
    let mut start = text.len() - text.trim_start_matches('\u{feff}').len();
    while start < text.len() {
        let rest = &text[start..];
        let length = memchr::memchr2(b'\r', b'\n', rest.as_bytes()).unwrap_or(rest.len());
        let ending = if rest[length..].starts_with("\r\n") { 2 } else { usize::from(length < rest.len()) };
        let end = start + length + ending;
        lines.push(SourceLine { number: lines.len() + 1, text: &rest[..length], span: start..end });
        start = end;
    }
    lines
}

/// The role that Markdown gives a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    /// Nothing to read: white space, a comment, a rule, or the edge of a fenced block.
    Blank,
    Text,
    Heading(usize),
    Code,
}

/// A line of the body, classified and stripped of markup.
pub struct MarkdownLine {
    pub number: usize,
    pub kind: LineKind,
    pub indent: usize,
    /// The text without comments, indentation or a heading's `#`s. Code keeps its indentation within its
    /// block.
    pub text: String,
    /// This is false where the line continues the paragraph above it.
    pub starts_block: bool,
}

impl MarkdownLine {
    pub fn is_content(&self) -> bool {
        matches!(self.kind, LineKind::Text | LineKind::Heading(_))
    }

    fn new(number: usize, raw: &str) -> Self {
        let text = raw.trim();
        let indent =
            raw.chars().take_while(|c| c.is_whitespace()).map(|c| if c == '\t' { 4 } else { 1 }).sum();
        let name = text.trim_start_matches('#');
        let level = text.len() - name.len();
        // This rule is looser than Markdown's, so that a stray indent or a missing space cannot hide a
        // criterion.
        let heading = level > 0
            && (name.starts_with([' ', '\t']) && indent < 4 || ItemHeader::of(name).is_some())
            || level > 1 && name.trim_start().starts_with(char::is_alphabetic);
        let (kind, text) = if heading {
            let open = name.trim_end_matches('#');
            (LineKind::Heading(level), if open.ends_with(' ') { open } else { name }.trim())
        } else if text.chars().all(|c| "-=*_> ".contains(c)) {
            (LineKind::Blank, "")
        } else {
            (LineKind::Text, text)
        };
        Self {
            number,
            kind,
            indent,
            text: text.to_owned(),
            starts_block: heading || syntax::is_list_item(text),
        }
    }
}

pub fn lines(source: &[SourceLine], findings: &mut PlanFindings) -> Vec<MarkdownLine> {
    let mut body = String::new();
    let mut starts = Vec::with_capacity(source.len());
    for line in source {
        starts.push(body.len());
        body.push_str(&line.text.replace('\u{a0}', " "));
        body.push('\n');
    }
    let index = |offset: usize| starts.partition_point(|&start| start <= offset).saturating_sub(1);
    let rows = |range: &Range<usize>| index(range.start)..index(range.end.saturating_sub(1)) + 1;

    let (mut comments, mut fences, mut underlined, mut opening) = (vec![], vec![], vec![], vec![]);
    for (event, range) in Parser::new(&body).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => fences.push(range),
            Event::Start(Tag::Heading { level, .. }) if rows(&range).len() == 2 => {
                underlined.push((index(range.start), level as usize));
            }
            Event::Start(Tag::Paragraph | Tag::CodeBlock(_)) => opening.push(index(range.start)),
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                let mut at = range.start;
                while let Some(start) = body[at..range.end].find("<!--").map(|found| at + found) {
                    let line = source[index(start)].number;
                    let Some(length) = body[start..range.end].find("-->") else {
                        findings.error(line, "this comment is never closed: end it with `-->`");
                        comments.push(start..range.end);
                        break;
                    };
                    at = start + length + "-->".len();
                    if swallows_item(&body[start..at], |line| line.contains("<!--")) {
                        findings.error(line, "this comment runs into the next one: end it with `-->`");
                    }
                    comments.push(start..at);
                }
            }
            _ => {}
        }
    }

    let visible = remove_ranges(&body, &comments);
    let mut lines: Vec<_> = source
        .iter()
        .zip(visible.split('\n'))
        .map(|(line, text)| MarkdownLine::new(line.number, text))
        .collect();
    for row in opening {
        lines[row].starts_block = true;
    }
    for (row, level) in underlined {
        // A rule typed directly under a clause or a field is not meant as an underline.
        let line = &mut lines[row];
        if line.kind == LineKind::Text && !syntax::is_clause_or_field(&line.text) {
            (line.kind, line.starts_block) = (LineKind::Heading(level), true);
        }
    }
    for range in fences {
        let rows = rows(&range);
        mark_fenced_block(&body[range], &source[rows.clone()], &mut lines[rows], findings);
    }
    lines
}

/// Drops the ranges, which are in order, but keeps their line ends.
fn remove_ranges(text: &str, ranges: &[Range<usize>]) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut at = 0;
    for range in ranges {
        kept.push_str(text.get(at..range.start).unwrap_or_default());
        kept.extend(text[range.clone()].matches('\n'));
        at = range.end;
    }
    kept + &text[at..]
}

/// Whether a comment or a fence was left unclosed, and so swallows a criterion or task before the next
/// block's end closes it.
fn swallows_item(block: &str, reopens: impl Fn(&str) -> bool) -> bool {
    let inside = block.lines().skip(1).map(str::trim);
    inside.skip_while(|line| !(line.starts_with('#') && ItemHeader::of(line).is_some())).any(reopens)
}

fn mark_fenced_block(
    block: &str,
    source: &[SourceLine],
    lines: &mut [MarkdownLine],
    findings: &mut PlanFindings,
) {
    let Some((opener, rest)) = lines.split_first_mut() else { return };
    let block = block.trim();
    let mark = if block.starts_with('~') { '~' } else { '`' };
    let edge = &block[..block.len() - block.trim_start_matches(mark).len()];
    let is_closer = |line: &str| line.starts_with(edge) && line.chars().all(|c| c == mark);
    let closed = rest.last().is_some_and(|line| is_closer(line.text.trim_start_matches(['>', ' '])));
    if !closed {
        findings
            .error(opener.number, format!("this code fence is never closed: end it with a line of {edge}"));
    } else if swallows_item(block, |line| line.starts_with(edge) && !is_closer(line)) {
        let message = format!("this code fence runs into the next one: end it with a line of {edge}");
        findings.error(opener.number, message);
    }
    opener.kind = LineKind::Blank;
    for (line, source) in rest.iter_mut().zip(&source[1..]) {
        let margin = source.text.bytes().take(opener.indent).take_while(u8::is_ascii_whitespace).count();
        (line.kind, line.text) = (LineKind::Code, source.text[margin..].to_owned());
    }
    if closed && let Some(closer) = rest.last_mut() {
        closer.kind = LineKind::Blank;
    }
}
