//! Fits text to the width of the terminal. All that is drawn passes through here, and so is escaped.

use ratatui::text::Span;

use crate::base::report::escape_controls;

/// Breaks `text` into lines of at most `width` columns, at spaces where it can. A line keeps its indent when it is broken.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let columns = |text: &str| Span::raw(text).width();
    let mut lines = Vec::new();
    for source in escape_controls(text).replace('\t', "    ").split('\n') {
        let indent = (source.len() - source.trim_start_matches(' ').len() + 2).min(width / 2);
        let (mut line, mut used) = (String::new(), 0);
        for word in source.split_inclusive(' ') {
            let is_too_long = indent + columns(word.trim_end()) > width;
            let pieces = if is_too_long { word.split_inclusive(|_| true).collect() } else { vec![word] };
            for piece in pieces {
                let needed = columns(piece.trim_end());
                if needed > 0 && used + needed > width {
                    lines.push(line.trim_end().to_owned());
                    (line, used) = (" ".repeat(indent), indent);
                }
                line += piece;
                used += columns(piece);
            }
        }
        lines.push(line.trim_end().to_owned());
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_break_at_spaces_and_within_words_that_are_too_long() {
        assert_eq!(wrap("  one two three", 10), ["  one two", "    three"]);
        assert_eq!(wrap("abcdefghij\n\nk", 6), ["abcdef", "  ghij", "", "k"]);
        assert_eq!(wrap("価格の上限", 6), ["価格の", "  上限"]);
    }

    #[test]
    fn a_control_character_is_spelt_out() {
        assert_eq!(wrap("\u{1b}[2J\ra\tb", 40), ["\\u{1b}[2J\\ra    b"]);
    }
}
