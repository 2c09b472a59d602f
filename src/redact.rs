//! Removes secrets from text before it is stored, since a pushed store cannot be unsaid.

use std::sync::LazyLock;

use regex::Regex;

const MARK: &str = "[REDACTED]";

/// What a `keep` or `after` group matched stays; the rest of each match goes.
const SHAPES: &[&str] = &[
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|\z)",
    r#"(?i)(?<keep>authorization["']?\s*[:=]\s*["']?)(?:bearer|basic|token)\s+[^\s"']+"#,
    r"(?i)(?<keep>\bbearer )(?:[a-z0-9._~+/=-]{20,}|[a-z._~+/=-]*[0-9][a-z0-9._~+/=-]{3,})",
    r#"(?i)(?<keep>\bcookie["']?[ \t]*:[ \t]*["']?)[\w.-]+=[^\r\n"']+"#,
    r#"(?i)(?<keep>--(?:[a-z]+-)*(?:password|passwd|token|secret|key)[ =])(?:"[^"\n]+"|'[^'\n]+'|[^\s-]\S{3,})"#,
    r"\beyJ[\w-]+\.[\w-]+\.[\w-]+",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"\b(?:gh[pousr]_|npm_|hf_)[A-Za-z0-9]{20,}",
    r"\b(?:github_pat_|glpat-|sk-|AIza)[\w-]{20,}",
    r"\b(?:sk-ant-|xox[abprs]-|[sr]k_(?:live|test)_)[\w-]{10,}",
    r"(?<keep>://[^\s/:@]*:)[^\s/@]+(?<after>@)",
    r#"(?i)(?<keep>(?:^|[^a-z0-9])(?:(?:api|access|auth|client|secret)?(?:key|token|secret)|passw(?:or)?d)\\?["']?[ \t]*[:=][ \t]*)(?:\[REDACTED\](?<after>[,;)}\]])|"[^"\n]{6,}"|'[^'\n]{6,}'|\\"[^"\n]{6,}"|[^\s"':=][^\s"']{5,})"#,
];

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    // ASCII classes compile many times faster than Unicode ones.
    let ascii = |shape: &str| shape.replace(r"\w", "A-Za-z0-9_").replace(r"\b", r"(?-u:\b)");
    SHAPES.iter().map(|shape| Regex::new(&ascii(shape)).expect("the shapes are tested")).collect()
});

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
    if text.is_empty() {
        return String::new();
    }
    let replacement = format!("${{keep}}{MARK}${{after}}");
    let text = ENVIRONMENT.iter().fold(text.to_owned(), |text, value| text.replace(value, MARK));
    PATTERNS.iter().fold(text, |text, pattern| pattern.replace_all(&text, &replacement).into_owned())
}

#[cfg(test)]
mod tests {
    use super::redact;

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
