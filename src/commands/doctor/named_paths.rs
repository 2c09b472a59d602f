//! Finds the paths that a Markdown text names, in its code spans and its links.

use pulldown_cmark::{Event, Parser, Tag};

use crate::base::pattern::pattern;

/// A path or a glob, and the line that names it.
pub struct NamedPath {
    pub path: String,
    pub line: usize,
}

/// Much else is written with slashes, such as `origin/main` and `text/html`. So a code span counts only if it ends as a
/// file or a folder does, or begins with something that `is_a_folder` accepts.
pub fn named_paths(text: &str, is_a_folder: &dyn Fn(&str) -> bool) -> Vec<NamedPath> {
    let (text, mut found) = (text.trim_start_matches('\u{feff}'), Vec::new());
    for (event, range) in Parser::new(text).into_offset_iter() {
        let (written, is_a_link) = match event {
            Event::Code(code) => (code, false),
            Event::Start(Tag::Link { dest_url, .. }) => (dest_url, true),
            _ => continue,
        };
        let path = pattern!(r"(#.*|::.*|:\d+([-:]\d+)?)$").replace(&written, "").into_owned();
        let is_plain = pattern!(r"^[\w.*][\w.*/{},\[\]-]*$").is_match(&path) && !path.contains("...");
        let looks_like_a_path = path.split_once('/').is_some_and(|(first, _)| {
            let is_a_host = pattern!(r"^\w[\w.-]*\.\w+$").is_match(first);
            is_a_folder(first) || !is_a_host && pattern!(r"(/|[^/]\.[A-Za-z]\w*)$").is_match(&path)
        });
        if is_plain && (is_a_link || looks_like_a_path) {
            found.push(NamedPath { path, line: text[..range.start].matches('\n').count() + 1 });
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(text: &str) -> Vec<String> {
        named_paths(text, &|folder| folder == "src").into_iter().map(|named| named.path).collect()
    }

    #[test]
    fn a_path_is_found_without_its_line_or_anchor() {
        assert_eq!(
            paths(
                "`lib/a.rs:12`, `src/old`, `docs/`, `tests/a.py::test_b`, `web/**/*.ts` and [this](guide.md#top)"
            ),
            ["lib/a.rs", "src/old", "docs/", "tests/a.py", "web/**/*.ts", "guide.md"]
        );
    }

    #[test]
    fn other_text_with_a_slash_is_no_path() {
        let text = "`origin/main` `text/html` `12-01/AC-2` `@scope/a.js` `/api/v1/` `src/<name>.rs` `cat a/b.txt` `v1/1.2` \
            `example.org/a/b.js` `console.log` `~/a.txt` `./...` [a](https://example.org/a.md) [b](#top) <a@example.org>\n\n\
            ```\nlib/a.rs\n```";
        assert_eq!(paths(text), [""; 0]);
    }
}
