//! Blanks out comments and strings, so that patterns see only code. Offsets do not move.

use crate::model::config::coverage_profile::{StringSyntax, Syntax};
use crate::proof::link::syntax::ByteSpan;

/// A file's source with comments and strings blanked out, at unchanged offsets.
pub struct MaskedSource {
    /// The source without comments and without the contents of strings.
    pub code: String,
    /// The source without comments, but with its strings.
    pub with_strings: String,
    pub comments: Vec<ByteSpan>,
    /// The contents of each string.
    pub strings: Vec<ByteSpan>,
}

impl MaskedSource {
    /// With `short_quotes`, a `'` that is not closed on its line opens nothing: it is usually in a
    /// heredoc or a regex literal.
    pub fn new(source: &str, syntax: &Syntax, short_quotes: bool) -> Self {
        let (mut comments, mut strings) = (Vec::new(), Vec::new());
        let mut at = 0;
        while let Some(c) = source[at..].chars().next() {
            let rest = &source[at..];
            let line = || rest.lines().next().unwrap_or_default();
            let quotes = syntax.strings.iter().filter(|string| rest.starts_with(&string.open));
            let block = syntax.comments.block.iter().find(|(open, _)| rest.starts_with(open));
            let length = if let Some((open, close)) = block {
                let length =
                    rest[open.len()..].find(close).map_or(rest.len(), |end| open.len() + end + close.len());
                comments.push(at..at + length);
                length
            } else if syntax.comments.line.iter().any(|marker| rest.starts_with(marker)) {
                comments.push(at..at + line().len());
                line().len()
            } else if let Some(string) = quotes.max_by_key(|string| string.open.len())
                && let Some((contents, length)) =
                    string.measure(if short_quotes && c == '\'' { line() } else { rest })
            {
                strings.push(at + contents.start..at + contents.end);
                length
            } else {
                0
            };
            at += length.max(c.len_utf8());
        }
        let with_strings = blank(source, &comments).replace('\r', " ").replace('\u{feff}', "   ");
        Self { code: blank(&with_strings, &strings), with_strings, comments, strings }
    }
}

impl StringSyntax {
    /// The contents and whole length of the string that `text` starts with, if it is closed.
    fn measure(&self, text: &str) -> Option<(ByteSpan, usize)> {
        let close = self.close.as_ref().unwrap_or(&self.open);
        let mut chars = text.char_indices().skip_while(|&(at, _)| at < self.open.len());
        while let Some((at, c)) = chars.next() {
            if text[at..].starts_with(close) {
                return Some((self.open.len()..at, at + close.len()));
            }
            if Some(c) == self.escape {
                chars.next();
            }
        }
        None
    }
}

fn blank(text: &str, spans: &[ByteSpan]) -> String {
    let mut blanked = String::with_capacity(text.len());
    for span in spans {
        blanked.push_str(&text[blanked.len()..span.start]);
        blanked.extend(text[span.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
    }
    blanked.push_str(&text[blanked.len()..]);
    blanked
}
