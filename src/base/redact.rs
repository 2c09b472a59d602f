//! Removes secrets from text before it is stored, since a pushed store cannot be unsaid.

use std::sync::{LazyLock, OnceLock};

use regex::{Captures, Regex};

use crate::base::pattern::pattern;

pub const MARK: &str = "[REDACTED]";

/// Each shape, after the lower-case cues of which every match holds one. What a `keep` or `after`
/// group matched stays; the rest of each match goes.
const SHAPES: &[(&str, &str)] = &[
    (
        "-----begin",
        r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|\z)",
    ),
    ("authorization", r#"(?i)(?<keep>authorization["']?\s*[:=]\s*["']?)(?:bearer|basic|token)\s+[^\s"']+"#),
    ("bearer ", r"(?i)(?<keep>\bbearer )(?:[a-z0-9._~+/=-]{20,}|[a-z._~+/=-]*[0-9][a-z0-9._~+/=-]{3,})"),
    ("cookie", r#"(?i)(?<keep>\bcookie["']?[ \t]*:[ \t]*["']?)[\w.-]+=[^\r\n"']+"#),
    (
        "--",
        r#"(?i)(?<keep>--(?:[a-z]+-)*(?:password|passwd|token|secret|key)[ =])(?:"[^"\n]+"|'[^'\n]+'|[^\s-]\S{3,})"#,
    ),
    ("eyj", r"\beyJ[\w-]+\.[\w-]+\.[\w-]+"),
    ("akia|asia", r"\b(?:AKIA|ASIA)[A-Z0-9]{16}"),
    ("ghp_|gho_|ghu_|ghs_|ghr_|npm_|hf_", r"\b(?:gh[pousr]_|npm_|hf_)[A-Za-z0-9]{20,}"),
    ("github_pat_|glpat-|sk-|aiza", r"\b(?:github_pat_|glpat-|sk-|AIza)[\w-]{20,}"),
    ("sk-ant-|xox|k_live_|k_test_", r"\b(?:sk-ant-|xox[abprs]-|[sr]k_(?:live|test)_)[\w-]{10,}"),
    ("://", r"(?<keep>://[^\s/:@]*:)[^\s/@]+(?<after>@)"),
    (
        "key|token|secret|passw",
        r#"(?i)(?<keep>(?:^|[^a-z0-9])(?:(?:api|access|auth|client|secret)?(?:key|token|secret)|passw(?:or)?d)\\?["'`*]{0,2}[ \t]*[:=][ \t]*)(?:\[REDACTED\](?<after>[,;)}\]])|"[^"\n]{6,}"|'[^'\n]{6,}'|\\"[^"\n]{6,}"|[^\s"':=][^\s"']{5,})"#,
    ),
];

/// The shapes that a text could hold. Compiling them all would take longer than a ledger write.
fn patterns(text: &str) -> impl Iterator<Item = &'static Regex> + use<> {
    static COMPILED: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];
    // ASCII classes compile many times faster than Unicode ones.
    let ascii = |shape: &str| shape.replace(r"\w", "A-Za-z0-9_").replace(r"\b", r"(?-u:\b)");
    let lower = text.to_lowercase();
    let cued = SHAPES
        .iter()
        .zip(&COMPILED)
        .filter(move |((cues, _), _)| cues.split('|').any(|cue| lower.contains(cue)));
    cued.map(move |((_, shape), slot)| {
        slot.get_or_init(|| Regex::new(&ascii(shape)).expect("the shapes are tested"))
    })
}

/// The values of variables that are named like secrets, which have no shape to know them by.
static ENVIRONMENT: LazyLock<Vec<String>> = LazyLock::new(|| {
    let secret =
        |name: &str| name.split('_').any(|word| ["KEY", "TOKEN", "SECRET", "PASSWORD"].contains(&word));
    let opaque = |value: &str| value.len() >= 12 && !value.starts_with('/') && !value.contains(' ');
    let variables =
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    variables
        .filter(|(name, value)| secret(name) && !name.starts_with("GIT_CONFIG_") && opaque(value))
        .map(|(_, value)| value)
        .collect()
});

pub fn redact(text: &str) -> String {
    redact_unless(text, |_, _| false)
}

/// For what people write. In "the cache key: locale" or "add a --token flag", a short plain word is
/// the sentence going on.
pub fn redact_prose(text: &str) -> String {
    redact_unless(text, |name, value| {
        let word = value.trim_end_matches(['.', ',', ';', ':', ')', '?']);
        let is_plain = word.len() <= 12 && word.bytes().all(|byte| byte.is_ascii_alphabetic());
        let is_vague = !name.to_lowercase().contains("passw") && !name.contains(['=', '"', '\'', '_']);
        is_plain && is_vague && name.ends_with(' ')
    })
}

/// For a diff that a reviewer reads. It goes line by line, so that no shape can swallow the code after
/// it. In a program's source, `token = read(x)` is code and no literal.
pub fn redact_code(text: &str, is_source: bool, holds_a_key: bool) -> String {
    let is_expression = |name: &str, value: &str| {
        let is_bare = !value.starts_with(['"', '\'', '`', '\\']) && name.trim_end().ends_with([':', '=']);
        let is_word = !value.contains(|c: char| c.is_ascii_digit());
        is_source
            && is_bare
            && !name.contains("://")
            && (is_word || pattern!(r"^[\w.:&*$!-]+[(\[]").is_match(value))
    };
    let (mut shown, mut within_a_key) = (String::new(), false);
    for line in text.lines() {
        // A hunk can begin in the middle of a key, so long runs go wherever they stand in such a file.
        let runs = if within_a_key {
            pattern!("[A-Za-z0-9+/]{40,}=*|^.[A-Za-z0-9+/]+=*$")
        } else {
            pattern!("[A-Za-z0-9+/]{40,}=*")
        };
        let masked = if holds_a_key { runs.replace_all(line, MARK) } else { line.into() };
        within_a_key = line.contains("-----BEGIN") || masked != line;
        shown += &redact_unless(&masked, is_expression);
        shown.push('\n');
    }
    shown
}

/// `is_harmless` gets the name before a value, and the value.
fn redact_unless(text: &str, is_harmless: impl Fn(&str, &str) -> bool) -> String {
    if text.is_empty() {
        return String::new();
    }
    let replace = |found: &Captures| {
        let [name, after] = ["keep", "after"].map(|group| found.name(group).map_or("", |part| part.as_str()));
        if is_harmless(name, &found[0][name.len()..]) {
            found[0].to_owned()
        } else {
            format!("{name}{MARK}{after}")
        }
    };
    let text = ENVIRONMENT.iter().fold(text.to_owned(), |text, value| text.replace(value, MARK));
    patterns(&text).fold(text, |text, pattern| pattern.replace_all(&text, replace).into_owned())
}

/// What looks like a real secret in text that is stored verbatim, each with its line.
///
/// Redacting too much costs little, but each of these stops a push. So placeholders, and prose that
/// merely follows the word `key` or `token`, do not count.
pub fn secrets(text: &str) -> Vec<(usize, &str)> {
    let mut found: Vec<_> = ENVIRONMENT.iter().flat_map(|value| text.match_indices(value.as_str())).collect();
    for shape in patterns(text).flat_map(|pattern| pattern.captures_iter(text)) {
        let (whole, name) = (shape.get_match(), shape.name("keep"));
        let start = name.map_or(whole.start(), |name| name.end());
        let end = shape.name("after").map_or(whole.end(), |after| after.start());
        // After a word such as `token`, ids and paths are far more common than secrets.
        let is_vague = name.is_some_and(|name| {
            let name = name.as_str().to_lowercase();
            !["://", "passw", "authorization"].iter().any(|word| name.contains(word))
        });
        let least = if whole.as_str().starts_with("-----") {
            40
        } else if is_vague {
            20
        } else {
            8
        };
        let words = text[start..end].split(|c: char| c.is_whitespace() || "\"'`\\,;()[]".contains(c));
        let mut words = words.filter(|word| word.len() >= least && is_opaque(word));
        found.extend(words.next().map(|word| (start, word)));
    }
    found.sort_unstable();
    found.into_iter().map(|(at, secret)| (1 + text[..at].matches('\n').count(), secret)).collect()
}

/// Letters and digits run together, as no word, date or placeholder has them.
fn is_opaque(word: &str) -> bool {
    let is_mixed = |run: &str| {
        run.len() >= 6
            && run.contains(|c: char| c.is_ascii_digit())
            && run.contains(|c: char| c.is_ascii_alphabetic())
    };
    !word.starts_with(['$', '<', '{', '%']) && word.split(['-', '_', '.', '/', ':']).any(is_mixed)
}

#[cfg(test)]
mod tests {
    use super::{redact, redact_prose, secrets};

    #[test]
    fn prose_keeps_its_words_and_loses_its_secrets() {
        for text in ["add a --token flag", "Cache key: userId, then locale", "secret: rotation policy"] {
            assert_eq!(redact_prose(text), text);
        }
        for text in [
            "password: swordfish",
            "token=abcdefg",
            "api_key: abcdefg",
            "**token**: `MDx1abc`",
            "key: abc123def",
        ] {
            assert!(redact_prose(text).ends_with("[REDACTED]"), "{text}");
        }
    }

    #[test]
    fn secrets_go_and_their_names_stay() {
        let long = "a1B2".repeat(6);
        for (text, expected) in [
            (
                "a\n-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----\nb".to_owned(),
                "a\n[REDACTED]\nb",
            ),
            ("-----BEGIN PRIVATE KEY-----\ncut short".to_owned(), "[REDACTED]"),
            ("Authorization: Bearer abc.def next".to_owned(), "Authorization: [REDACTED] next"),
            ("got eyJhbGc.eyJzdWI.c2ln.".to_owned(), "got [REDACTED]."),
            (format!("AKIA{}", "A1".repeat(8)), "[REDACTED]"),
            (format!("ghp_{long} github_pat_{long} sk-ant-{long}"), "[REDACTED] [REDACTED] [REDACTED]"),
            ("postgres://app:hunter2@db/x".to_owned(), "postgres://app:[REDACTED]@db/x"),
            ("sent Bearer s3cr3tvalue".to_owned(), "sent Bearer [REDACTED]"),
            ("Set-Cookie: session=abc; Path=/\nok".to_owned(), "Set-Cookie: [REDACTED]\nok"),
            (
                "db --password hunter2 --api-key 'a b' -v".to_owned(),
                "db --password [REDACTED] --api-key [REDACTED] -v",
            ),
            ("DB_PASSWORD=hunter22 ok".to_owned(), "DB_PASSWORD=[REDACTED] ok"),
            (r#"{"apiKey": "two words", "n": 1}"#.to_owned(), r#"{"apiKey": [REDACTED], "n": 1}"#),
        ] {
            assert_eq!(redact(&text), expected);
            assert_eq!(redact(expected), expected, "redacting twice changes nothing");
        }
    }

    #[test]
    fn verbatim_text_is_searched_for_real_secrets_only() {
        let long = "a1B2".repeat(10);
        for (before, secret, after) in [
            ("use `", format!("ghp_{long}"), "`."),
            (r#"{"apiKey": ""#, long.clone(), r#""}"#),
            ("-----BEGIN PRIVATE KEY-----\n", long.clone(), "\n-----END PRIVATE KEY-----"),
            ("postgres://app:", "hunter22".into(), "@db/x"),
            ("DB_PASSWORD=", "hunter22".into(), ""),
        ] {
            assert_eq!(secrets(&format!("# Plan\n{before}{secret}{after}")), [(2, secret.as_str())]);
        }
        for text in [
            "token: 12-01/AC-2, key: rec-20261225-003-x7k2",
            "Authorization: Bearer <token> and password=${DB_PASSWORD1}",
            "postgres://user:password@host and password: [REDACTED]",
            "a `-----BEGIN PRIVATE KEY-----` line starts one",
        ] {
            assert_eq!(secrets(text), []);
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "monkey: bananas",
            "key: short",
            "task-management-and-scheduling",
            "token::parses_words",
            "a bearer token",
            "--key --verbose",
        ] {
            assert_eq!(redact(text), text);
        }
    }
}
