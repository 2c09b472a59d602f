//! Which comments belong to a piece of code, and which are only code that was switched off.

use super::syntax::ByteSpan;
use super::words::{identifiers, is_one_of};

/// The comments of one file.
pub struct Comments<'a> {
    source: &'a str,
    /// Every comment, in source order.
    each: &'a [ByteSpan],
    /// Runs of comments that have their lines to themselves, with no blank line between.
    blocks: Vec<ByteSpan>,
}

impl<'a> Comments<'a> {
    pub fn new(source: &'a str, each: &'a [ByteSpan]) -> Self {
        let mut blocks: Vec<ByteSpan> = Vec::new();
        for comment in each {
            let before = source[..comment.start].trim_end_matches([' ', '\t', '\u{feff}']);
            match blocks.last_mut() {
                Some(block) if adjacent(source.get(block.end..comment.start)) => block.end = comment.end,
                _ if before.is_empty() || before.ends_with('\n') => blocks.push(comment.clone()),
                _ => {}
            }
        }
        Self { source, each, blocks }
    }

    /// The block directly above a piece of code, given the part of its line that comes before it.
    pub fn above(&self, before: ByteSpan) -> Option<ByteSpan> {
        let block = self.blocks[..self.blocks.partition_point(|block| block.end <= before.end)].last()?;
        adjacent(self.source.get(block.end..before.start.max(block.end))).then(|| block.clone())
    }

    /// The comment that starts in the rest of a line.
    pub fn trailing(&self, rest: ByteSpan) -> Option<ByteSpan> {
        let comment = self.each.get(self.each.partition_point(|comment| comment.start < rest.start))?;
        rest.contains(&comment.start).then(|| comment.clone())
    }

    /// Whether `offset` is in a commented-out test or assertion, or in the comment of such a test.
    pub fn is_disabled_code(&self, offset: usize) -> bool {
        let next = self.blocks.get(self.blocks.partition_point(|block| block.end <= offset));
        let Some(block) = next.filter(|block| block.contains(&offset)) else { return false };
        let (mut end, mut disabled_until, mut test_indent) = (block.start, 0, None);
        for line in self.source[block.clone()].split_inclusive('\n') {
            let is_asked = (end..end + line.len()).contains(&offset);
            end += line.len();
            let text = strip_marker(line);
            let code = text.trim();
            let indent = text.len() - text.trim_start().len();
            if opens_test(code) {
                test_indent.get_or_insert(indent);
                disabled_until = end;
            } else if test_indent.is_some_and(|outer| indent > outer && !code.is_empty() || closes_test(code))
            {
                disabled_until = end;
            } else if is_asked && is_assertion(code) {
                return true;
            }
        }
        offset < disabled_until
    }
}

/// Whether the text between two pieces of source is only spacing, with no blank line.
fn adjacent(gap: Option<&str>) -> bool {
    gap.is_some_and(|gap| gap.trim_start().is_empty() && gap.matches('\n').count() <= 1)
}

fn strip_marker(line: &str) -> &str {
    let text = line.trim_start();
    let markers = ["///", "//", "/**", "/*", "*", "#", "--"];
    if text.starts_with("#[") {
        return line;
    }
    markers.iter().find_map(|marker| text.strip_prefix(marker)).unwrap_or(line)
}

fn opens_test(code: &str) -> bool {
    const CALLS: &str = "it test describe context suite specify xit xtest xdescribe t s Deno";
    const KEYWORDS: &str = "def func fn function void async public pub";
    let code = code.trim_start_matches("await ");
    let first = identifiers(code).next().filter(|first| code.starts_with(first)).unwrap_or_default();
    let called = code.split_once('(').filter(|(callee, _)| !callee.contains(' '));
    let is_call = is_one_of(CALLS, first)
        && (called.is_some_and(|(callee, _)| {
            first.len() > 1 || callee.ends_with(".Run") || callee.ends_with(".test")
        }) && (code.contains(['\'', '"', '`']) || code.ends_with(['(', '[', '{']))
            || code.ends_with(" do") && code.contains(['\'', '"']));
    let is_definition = is_one_of(KEYWORDS, first)
        && (code.contains('(') && code.ends_with(['{', '}', ':', '(']) || code.starts_with("def test"));
    is_call || is_definition || is_one_of("#[test] #[tokio::test] @Test [Fact] [Test] [TestMethod]", code)
}

fn closes_test(code: &str) -> bool {
    code.starts_with(['}', ')']) || code == "end"
}

fn is_assertion(code: &str) -> bool {
    let callee = code.split_once('(').map_or("", |(callee, _)| callee);
    let is_call = !callee.contains(' ') && super::words::has_word(callee, "assert expect require");
    is_call || code.starts_with("assert ") && code.contains("==")
}
