use globset::{GlobBuilder, GlobSet};

use crate::error::{Doing, Result};

/// Path patterns as plans and the config write them. `*` stays within a segment and `**` spans any
/// number. Brackets and `?` are plain characters, since routes such as `app/[id]/page.tsx` are file
/// names. Braces offer alternatives, and also match themselves.
#[derive(Clone)]
pub struct Globs(GlobSet);

impl Globs {
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut set = GlobSet::builder();
        for pattern in patterns {
            let pattern = pattern.as_ref();
            let build = |plain: &[char]| {
                let mut escaped = String::new();
                for c in pattern.trim_start_matches("./").chars() {
                    escaped.extend(plain.contains(&c).then_some('\\').into_iter().chain([c]));
                }
                GlobBuilder::new(&escaped).literal_separator(true).backslash_escape(true).build()
            };
            set.add(
                build(&['\\', '?', '[', ']', '{', '}'])
                    .doing(|| format!("`{pattern}` is not a valid pattern"))?,
            );
            // Braces that do not pair up can only be meant as themselves.
            if pattern.contains('{')
                && let Ok(alternatives) = build(&['\\', '?', '[', ']'])
            {
                set.add(alternatives);
            }
        }
        set.build().map(Self).doing(|| "could not combine the path patterns")
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}

#[cfg(test)]
mod tests {
    use super::Globs;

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
