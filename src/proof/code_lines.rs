//! Reduces a test's source to the lines that do something, so that two versions of it can be compared.

use std::borrow::Cow;

use crate::base::pattern::pattern;
use crate::model::ecosystem;

/// Returns a text from `file` without its comments.
pub fn without_comments<'t>(file: &str, text: &'t str) -> Cow<'t, str> {
    // `//` divides in Python, and `#` starts an attribute in Rust.
    let comments = if ecosystem::has_extension(file, &["py", "rb", "sh", "bash", "ex", "exs", "feature"]) {
        pattern!(r#"(?m)("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|(?:^|[ \t])#.*"#)
    } else {
        pattern!(
            r#"(?m)("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|(?:^|[ \t])//.*|^[ \t]*(?:# .*|(?s:/\*.*?\*/))"#
        )
    };
    comments.replace_all(text, "$1")
}

/// Returns the trimmed lines of a text from `file`, without comments, docstrings and imports.
pub fn code_lines(file: &str, text: &str) -> Vec<String> {
    let text = without_comments(file, text);
    let text = pattern!(r#"(?s)(\A|:)\s*(?:\A|\n)[ \t]*""".*?""""#).replace_all(&text, "$1");
    // A statement after an import's semicolon stays.
    let imports = pattern!(
        r"(?m)^[ \t]*(?:(?:import|from|use) [^;({\n]*(?:\([^()]*\)|\{[^;]*?\}[^;\n]*)?|(?:const|let|var) [^=;]+= require\([^()]*\)[\w.]*|require(?:_relative)? [^;\n]*);?"
    );
    let text = imports.replace_all(&text, "");
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

/// Finds the string literals of a source in any of the usual languages. A comment may hold a lone quote, and is skipped.
pub fn string_literals(source: &str) -> impl Iterator<Item = regex::Match<'_>> {
    let comment_or_literal = pattern!(
        r####"(?mx)
        (?:^|\s) (?: (?://[/!]?|\#) \x20 [^\n]* | /\* (?s:.*?) \*/ )
        | (?-u:\b)b?r\#\#\#" (?s:.*?) "\#\#\# | (?-u:\b)b?r\#\#" (?s:.*?) "\#\# | (?-u:\b)b?r\#" (?s:.*?) "\#
        | """ (?s:.*?) """ | \x27{3} (?s:.*?) \x27{3}
        | " (?: \\(?s:.) | [^"\\] )* " | ' (?: \\. | [^'\\\n] )* ' | ` [^`]* ` "####
    );
    // A capture group could tell them apart too, but makes the search several times slower.
    comment_or_literal.find_iter(source).filter(|found| !found.as_str().trim_start().starts_with(['/', '#']))
}

/// Returns a source without the characters that a formatter may add or remove. Within a string they are data.
pub fn without_layout(source: &str, is_layout: fn(char) -> bool) -> String {
    let (mut kept, mut done, mut has_a_lone_quote) = (String::new(), 0, false);
    let literals = string_literals(source).map(|found| found.range());
    for literal in literals.chain(std::iter::once(source.len()..source.len())) {
        let code = &source[done..literal.start];
        has_a_lone_quote |=
            code.contains('"') && pattern!(r"(//|#).*|/\*(?s:.*?)\*/").replace_all(code, "").contains('"');
        kept += &code.replace(is_layout, "");
        kept += &source[literal.clone()].replace('\r', "");
        done = literal.end;
    }
    // After a quote that starts no string, as in a regular expression, code and strings may have changed places.
    if has_a_lone_quote { source.lines().map(str::trim).collect() } else { kept }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_runs_is_left() {
        let python = "from a import (\n    b,\n)\ndef t():  # why\n    \"\"\"Says\n    more.\"\"\"\n    import m; m.X = 1\n    assert b('x # y') == 4 // 2\n";
        assert_eq!(code_lines("t.py", python), ["def t():", "m.X = 1", "assert b('x # y') == 4 // 2"]);
        let script = "import {\n  a,\n} from './a';\nconst { b } = require('b');\n/* why */\nis(a('x // y'), b); // why\n";
        assert_eq!(code_lines("t.js", script), ["is(a('x // y'), b);"]);
    }

    #[test]
    fn spacing_is_layout_everywhere_but_in_a_string() {
        let plain = |source| without_layout(source, char::is_whitespace);
        assert_eq!(plain("is( f( 'a b' ),\r\n  `c\r\n d` ) // it's \"so"), "is(f('a b'),`c\n d`)//it's\"so");
        assert_eq!(plain(r##"eq( r#"a b"#, "\" c" )"##), r##"eq(r#"a b"#,"\" c")"##);
        for odd in [r##"r#"""#"##, "'''a \" b'''", "/* \" */", "/\"/", "'\"'"] {
            let [spaced, tight] = [" a", "a"].map(|text| format!("f( {odd} );\ng(\"{text}\");"));
            assert_ne!(
                without_layout(&spaced, char::is_whitespace),
                without_layout(&tight, char::is_whitespace)
            );
        }
    }
}
