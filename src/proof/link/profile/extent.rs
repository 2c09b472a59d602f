//! Finds the body of a test from its opener, in code that has been masked.

use crate::model::config::coverage_profile::{Keywords, ProfileSpec, Strategy};
use crate::proof::link::syntax::ByteSpan;
use crate::proof::link::words::is_one_of;

pub fn line_start(code: &str, at: usize) -> usize {
    code[..at].rfind('\n').map_or(0, |end| end + 1)
}

pub fn line_end(code: &str, at: usize) -> usize {
    code[at..].find('\n').map_or(code.len(), |length| at + length)
}

pub fn indent(code: &str, at: usize) -> usize {
    code[line_start(code, at)..].bytes().take_while(|byte| b" \t".contains(byte)).count()
}

/// The body of the test whose heading starts at `start`.
pub fn body(spec: &ProfileSpec, code: &str, start: usize) -> ByteSpan {
    let found = match (spec.strategy, &spec.keyword) {
        (Strategy::CallExpression, _) => code[start..].find('(').and_then(|open| group(code, start + open)),
        (Strategy::BraceDelimited, _) => braces(code, start),
        (Strategy::DoEndKeyword, Some(keywords)) => keyword_block(keywords, code, start),
        (Strategy::IndentationDelimited | Strategy::DoEndKeyword, _) => Some(indented(code, start)),
    };
    found.unwrap_or_else(|| line_end(code, start)..line_end(code, start))
}

/// Each byte from `start` on, with the number of brackets that are open after it.
fn depths(code: &str, start: usize) -> impl Iterator<Item = (usize, u8, isize)> {
    code.bytes().enumerate().skip(start).scan(0, |depth, (at, byte)| {
        *depth += isize::from(b"([{".contains(&byte)) - isize::from(b")]}".contains(&byte));
        Some((at, byte, *depth))
    })
}

pub fn group(code: &str, open: usize) -> Option<ByteSpan> {
    depths(code, open).find(|&(_, _, depth)| depth == 0).map(|(close, ..)| open..close + 1)
}

/// The first of `ends` outside any brackets, or else where the enclosing bracket closes.
pub fn statement_end(code: &str, start: usize, ends: &[u8]) -> usize {
    let end = depths(code, start).find(|(_, byte, depth)| *depth < 0 || *depth == 0 && ends.contains(byte));
    end.map_or(code.len(), |(at, ..)| at)
}

fn braces(code: &str, start: usize) -> Option<ByteSpan> {
    let (at, byte, _) =
        depths(code, start).find(|&(_, byte, depth)| matches!((byte, depth), (b'{', 1) | (b';', 0)))?;
    if byte == b'{' {
        return group(code, at);
    }
    // An expression after `=>` can stand for a block.
    Some(code[start..at].find("=>").map_or(at, |arrow| start + arrow)..at + 1)
}

fn indented(code: &str, start: usize) -> ByteSpan {
    let heading_end = statement_end(code, start, b"\n");
    let (mut end, mut at) = (heading_end, heading_end);
    for line in code[heading_end..].split_inclusive('\n') {
        if !line.trim().is_empty() {
            if at > heading_end && indent(code, at) <= indent(code, start) {
                break;
            }
            end = at + line.trim_end().len();
        }
        at += line.len();
    }
    heading_end..end
}

fn keyword_block(keywords: &Keywords, code: &str, start: usize) -> Option<ByteSpan> {
    let mut heading_end = statement_end(code, start, b"\n");
    while code[..heading_end].trim_end().ends_with(',') && code[heading_end..].starts_with('\n') {
        heading_end = statement_end(code, heading_end + 1, b"\n");
    }
    let (mut depth, mut at, mut opened) = (0_usize, start, None);
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    for piece in code[start..].split_inclusive(|c| !is_word(c)) {
        let (word, before) = (piece.trim_end_matches(|c| !is_word(c)), &code[..at]);
        let is_keyword = !before.ends_with(['.', ':', '@']) && !piece.ends_with([':', '?']);
        // After a statement, `if` is a modifier and has no `end`.
        let is_modifier = is_one_of("if unless while until", word)
            && !before.trim_end_matches([' ', '\t']).ends_with(['\n', '=', '(', ';']);
        if depth == 0 && at > heading_end {
            break;
        } else if is_keyword && word == keywords.end_keyword {
            depth = depth.checked_sub(1)?;
            if depth == 0 {
                return Some(opened?..at + word.len());
            }
        } else if is_keyword && !is_modifier && keywords.block_open_keywords.iter().any(|open| open == word) {
            opened.get_or_insert(if word == "do" { at } else { statement_end(code, at, b"\n;") });
            depth += 1;
        }
        at += piece.len();
    }
    code[start..heading_end].find('{').and_then(|open| group(code, start + open))
}
