//! Glob patterns: matching paths, and telling whether two patterns can match the same file.

use globset::{GlobBuilder, GlobSet};

use crate::base::error::{ErrorContext, Result};

/// A compiled set of path patterns, as plans and the config write them. `*` stays within a segment and `**`
/// spans any number. Brackets and `?` are plain characters, since routes such as `app/[id]/page.tsx` are file
/// names. Braces offer alternatives, and also match themselves.
#[derive(Clone)]
pub struct Globs(GlobSet);

impl Globs {
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut set = GlobSet::builder();
        for pattern in patterns {
            Self::add(&mut set, pattern.as_ref())?;
        }
        set.build().map(Self).doing(|| "could not combine the path patterns")
    }

    fn add(set: &mut globset::GlobSetBuilder, pattern: &str) -> Result<()> {
        let build = |literals: &[char]| {
            let mut escaped = String::new();
            for c in pattern.trim_start_matches("./").chars() {
                if literals.contains(&c) {
                    escaped.push('\\');
                }
                escaped.push(c);
            }
            GlobBuilder::new(&escaped).literal_separator(true).backslash_escape(true).build()
        };
        set.add(
            build(&['\\', '?', '[', ']', '{', '}'])
                .doing(|| format!("`{pattern}` is not a valid pattern"))?,
        );
        // Unbalanced braces fail to compile as alternatives, and can only be meant literally.
        if pattern.contains('{')
            && let Ok(alternatives) = build(&['\\', '?', '[', ']'])
        {
            set.add(alternatives);
        }
        Ok(())
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}

/// Whether any pattern matches one path. Only patterns that could match are compiled, which keeps hooks fast.
pub fn any_matches(patterns: &[String], path: &str) -> Result<bool> {
    let patterns = patterns.iter().map(|pattern| pattern.trim_start_matches("./"));
    if patterns.clone().any(|pattern| pattern == path) {
        return Ok(true);
    }
    let could_match = |pattern: &&str| {
        let (start, end) = (pattern.find(['*', '{']), pattern.rfind(['*', '}', '/']));
        start.is_some_and(|start| path.starts_with(&pattern[..start]))
            && end.is_none_or(|end| path.ends_with(&pattern[end + 1..]))
    };
    let candidates: Vec<_> = patterns.filter(could_match).collect();
    Ok(!candidates.is_empty() && Globs::new(candidates)?.matches(path))
}

/// Whether some file could match both patterns. In doubt the answer is yes.
pub fn overlap(a: &str, b: &str) -> bool {
    GlobSegments::of(a).meets(&GlobSegments::of(b))
}

/// A pattern split into segments, for comparing it with many others. A last segment with no `.` is taken to
/// be a possible folder.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct GlobSegments<'a>(Vec<&'a str>);

impl<'a> GlobSegments<'a> {
    pub fn of(pattern: &'a str) -> Self {
        let mut all: Vec<_> = pattern.split('/').filter(|segment| !matches!(*segment, "" | ".")).collect();
        let is_folder = pattern.ends_with('/')
            || all.last().is_none_or(|last| !last.trim_start_matches('.').contains(['.', '*']));
        // Alternatives that contain a `/` can have different depths, so they count as `**`.
        if let Some(open) = all.iter().position(|each| each.matches('{').count() > each.matches('}').count())
        {
            all.truncate(open);
            all.push("**");
        } else if is_folder {
            all.push("**");
        }
        all.dedup_by(|a, b| *a == "**" && *b == "**");
        Self(all)
    }

    pub fn meets(&self, other: &Self) -> bool {
        segments_overlap(&self.0, &other.0)
    }
}

fn segments_overlap(a: &[&str], b: &[&str]) -> bool {
    match (a, b) {
        (["**", rest @ ..], other) | (other, ["**", rest @ ..]) => {
            rest.is_empty()
                || other.last() == Some(&"**")
                || (0..=other.len()).any(|taken| segments_overlap(rest, &other[taken..]))
        }
        ([a, rest_a @ ..], [b, rest_b @ ..]) => {
            (a == b || names_overlap(a, b)) && segments_overlap(rest_a, rest_b)
        }
        _ => a.is_empty() && b.is_empty(),
    }
}

/// Whether one name could match both segments, judging by the text before the first wildcard and after the
/// last.
fn names_overlap(a: &str, b: &str) -> bool {
    fn ends(name: &str) -> Option<(&str, &str)> {
        Some((name.split_once(['*', '{'])?.0, name.rsplit_once(['*', '}'])?.1))
    }
    match (ends(a), ends(b)) {
        (None, None) => a == b,
        (Some((start, end)), None) => b.starts_with(start) && b.ends_with(end),
        (None, Some(_)) => names_overlap(b, a),
        (Some(a), Some(b)) => {
            (a.0.starts_with(b.0) || b.0.starts_with(a.0)) && (a.1.ends_with(b.1) || b.1.ends_with(a.1))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Globs, overlap};

    #[test]
    fn patterns_overlap_if_one_file_could_match_both() {
        for (a, b, expected) in [
            ("./src/a.rs", "src/a.rs", true),
            ("src/a.rs", "src/b.rs", false),
            ("src", "src/deep/a.rs", true),
            ("src/", "src2/a.rs", false),
            ("src/*.rs", "src/deep/a.rs", false),
            ("src/**", "**/*.md", true),
            ("**/*.md", "src/a.rs", false),
            ("src/**/*.ts", "src/api/*", true),
            ("src/a*.rs", "src/*b.rs", true),
            ("src/*.rs", "src/*.py", false),
            ("{a/b,c}/d.rs", "c/d.rs", true),
            ("é/ü", "é/ü/x.rs", true),
        ] {
            assert_eq!([overlap(a, b), overlap(b, a)], [expected; 2], "{a} and {b}");
        }
    }

    #[test]
    fn patterns_match_whole_relative_paths() {
        for (pattern, path, expected) in [
            ("**/*.test.ts", "a.test.ts", true),
            ("**/*.test.ts", "src/deep/a.test.ts", true),
            ("src/*.rs", "src/deep/a.rs", false),
            ("src", "src/a.rs", false),
            ("./src/a.rs", "src/a.rs", true),
            ("app/[id]/page.tsx", "app/[id]/page.tsx", true),
            ("app/[id]/page.tsx", "app/i/page.tsx", false),
            ("*.{js,ts}", "a.ts", true),
            ("{{name}}/a.py", "{{name}}/a.py", true),
            ("a{b", "a{b", true),
        ] {
            assert_eq!(Globs::new([pattern]).unwrap().matches(path), expected, "{pattern} on {path}");
        }
    }
}
