//! Removes secrets from text before it is stored, because a pushed store cannot be taken back.
//!
//! Use [`redact`] for a program's output, [`redact_prose`] for what a person or an agent wrote, and
//! [`redact_code`] for a diff.

mod prose;

use std::sync::{LazyLock, OnceLock};

use regex::{Captures, Regex};

use crate::base::pattern::pattern;

pub const MARK: &str = "[REDACTED]";

/// The kind of text that a pattern in [`SHAPES`] finds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum SecretKind {
    PrivateKey,
    /// A value after `Authorization:` or `Bearer`.
    Header,
    Cookie,
    /// A token with a well-known prefix, or a JWT.
    ProviderToken,
    /// The password beside a user's name, in a URL or among a client's flags.
    LoginPassword,
    /// A value after a name such as `password=` or `--token`.
    NamedValue,
}

/// The patterns that find secrets. Each comes after its cues: lower-case words of which every match
/// contains one. The `keep` and `after` groups of a match stay, and the rest is redacted.
const SHAPES: &[(SecretKind, &str, &str)] = &[
    (
        SecretKind::PrivateKey,
        "-----begin",
        r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|\z)",
    ),
    (
        SecretKind::Header,
        "authorization",
        r#"(?i)(?<keep>authorization["']?\s*[:=]\s*["']?)(?:bearer|basic|token)\s+[^\s"']+"#,
    ),
    (
        SecretKind::Header,
        "bearer ",
        r"(?i)(?<keep>\bbearer )(?:[a-z0-9._~+/=-]{20,}|[a-z._~+/=-]*[0-9][a-z0-9._~+/=-]{3,})",
    ),
    (SecretKind::Cookie, "cookie", r#"(?i)(?<keep>\bcookie["']?[ \t]*:[ \t]*["']?)[\w.-]+=[^\r\n"']+"#),
    (
        SecretKind::NamedValue,
        "--",
        r#"(?i)(?<keep>--(?:[a-z]+-)*(?:password|passwd|token|secret|key)[ =])(?:"[^"\n]+"|'[^'\n]+'|[^\s-]\S{3,})"#,
    ),
    (SecretKind::ProviderToken, "eyj", r"\beyJ[\w-]+\.[\w-]+\.[\w-]+"),
    (SecretKind::ProviderToken, "akia|asia", r"\b(?:AKIA|ASIA)[A-Z0-9]{16}"),
    (
        SecretKind::ProviderToken,
        "ghp_|gho_|ghu_|ghs_|ghr_|npm_|hf_",
        r"\b(?:gh[pousr]_|npm_|hf_)[A-Za-z0-9]{20,}",
    ),
    (
        SecretKind::ProviderToken,
        "github_pat_|glpat-|sk-|aiza",
        r"\b(?:github_pat_|glpat-|sk-|AIza)[\w-]{20,}",
    ),
    (
        SecretKind::ProviderToken,
        "sk-ant-|xox|k_live_|k_test_",
        r"\b(?:sk-ant-|xox[abprs]-|[sr]k_(?:live|test)_)[\w-]{10,}",
    ),
    (SecretKind::LoginPassword, "://", r"(?<keep>://[^\s/:@]*:)[^\s/@]+(?<after>@)"),
    (
        SecretKind::LoginPassword,
        "curl",
        r#"(?<keep>\bcurl [^\n]*?(?:-[a-zA-Z]*u ?|--user[ =])["']?[\w.@-]+:)[^\s"'/][^\s"']*"#,
    ),
    (
        SecretKind::LoginPassword,
        "mysql",
        r#"(?<keep>\bmysql[a-z]* (?:[^\n]* )?(?:-u|-h|--user|--host)[^\n]* -p)[^\s-]\S{5,}"#,
    ),
    // In the name of an environment variable, these words run together with others.
    (
        SecretKind::NamedValue,
        "password=|_pass=|_pwd=",
        r#"(?<keep>(?:[A-Z0-9]PASSWORD|_PWD|(?:ADMIN|AUTH|DB|FTP|MAIL|MYSQL|PG|PROXY|REDIS|ROOT|SMTP|USER)_PASS)=)(?:"[^"\n]{6,}"|'[^'\n]{6,}'|[^\s"']{6,})"#,
    ),
    (
        SecretKind::NamedValue,
        "key|token|secret|passw",
        r#"(?i)(?<keep>(?:^|[^a-z0-9])(?:(?:api|access|auth|client|secret)?(?:key|token|secret)|passw(?:or)?d)\\?["'`*]{0,2}[ \t]*[:=](?:\*\* )?[ \t]*)(?:\[REDACTED\](?<after>[,;)}\]])|"[^"\n]{6,}"|'[^'\n]{6,}'|\\"[^"\n]{6,}"|[^\s"':=][^\s"']{5,})"#,
    ),
];

/// Returns the patterns whose cues occur in `text`. Compiling them all would take longer than a ledger write.
fn patterns(text: &str) -> impl Iterator<Item = (SecretKind, &'static Regex)> + use<> {
    static COMPILED: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];
    // ASCII classes compile many times faster than Unicode ones.
    let ascii = |shape: &str| shape.replace(r"\w", "A-Za-z0-9_").replace(r"\b", r"(?-u:\b)");
    let lower = text.to_lowercase();
    let cued = SHAPES
        .iter()
        .zip(&COMPILED)
        .filter(move |((_, cues, _), _)| cues.split('|').any(|cue| lower.contains(cue)));
    cued.map(move |((kind, _, shape), slot)| {
        (*kind, slot.get_or_init(|| Regex::new(&ascii(shape)).expect("the shapes are tested")))
    })
}

/// The values of the environment variables that are named like secrets. No pattern would recognise them.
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

fn without_environment_secrets(text: &str) -> String {
    ENVIRONMENT.iter().fold(text.to_owned(), |text, value| text.replace(value, MARK))
}

/// Redacts everything that might be a secret. It is meant for a program's output, where losing a word
/// costs little.
pub fn redact(text: &str) -> String {
    redact_unless(text, &|_, _| false)
}

/// Redacts only what is very likely a secret. It is meant for what people and agents write, such as
/// "Use the primary key: customer_id", where a lost word is lost for good.
pub fn redact_prose(text: &str) -> String {
    let text = without_environment_secrets(text);
    patterns(&text).fold(text, |text, (kind, pattern)| prose::redact_matches(&text, kind, pattern))
}

/// Redacts a diff for a reviewer. It works line by line, so that no match can swallow the code after it. In
/// source files, an expression such as `token = read(x)` is not a literal, and stays.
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
        // A hunk can begin in the middle of a key, so every long base64 run in such a file is redacted.
        let runs = if within_a_key {
            pattern!("[A-Za-z0-9+/]{40,}=*|^.[A-Za-z0-9+/]+=*$")
        } else {
            pattern!("[A-Za-z0-9+/]{40,}=*")
        };
        let masked = if holds_a_key { runs.replace_all(line, MARK) } else { line.into() };
        within_a_key = line.contains("-----BEGIN") || masked != line;
        shown += &redact_unless(&masked, &is_expression);
        shown.push('\n');
    }
    shown
}

/// Redacts each match unless `is_harmless` accepts it, given the name before the value and the value.
fn redact_unless(text: &str, is_harmless: &dyn Fn(&str, &str) -> bool) -> String {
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
    let text = without_environment_secrets(text);
    patterns(&text).fold(text, |text, (_, pattern)| pattern.replace_all(&text, replace).into_owned())
}

/// Finds the likely secrets in text that is stored verbatim, each with its line number.
///
/// Each result stops a push, so placeholders, and prose that merely follows the word `key` or `token`, do not
/// count.
pub fn secrets(text: &str) -> Vec<(usize, &str)> {
    let mut found: Vec<_> = ENVIRONMENT.iter().flat_map(|value| text.match_indices(value.as_str())).collect();
    let matches =
        patterns(text).flat_map(|(kind, pattern)| pattern.captures_iter(text).map(move |it| (kind, it)));
    for (kind, shape) in matches {
        let (whole, name) = (shape.get_match(), shape.name("keep"));
        let start = name.map_or(whole.start(), |name| name.end());
        let end = shape.name("after").map_or(whole.end(), |after| after.start());
        // After a word such as `token`, ids and paths are far more common than secrets.
        let is_vague = name.is_some_and(|name| {
            let name = name.as_str().to_lowercase();
            !["://", "passw", "_pass=", "_pwd=", "authorization", "curl ", "mysql"]
                .iter()
                .any(|word| name.contains(word))
        });
        let min_length = if whole.as_str().starts_with("-----") {
            40
        } else if is_vague {
            20
        } else {
            8
        };
        let words = text[start..end].split(|c: char| c.is_whitespace() || "\"'`\\,;()[]".contains(c));
        let mut words = words
            .filter(|word| word.len() >= min_length && is_opaque(word) && !prose::is_standard_name(word));
        // Prose keeps the id in "idempotency key: <UUID>", so that id must not stop a push.
        let is_id = |word| kind == SecretKind::NamedValue && prose::is_record_id(&text[..start], word);
        if let Some(word) = words.find(|word| !is_id(word)) {
            found.push((start, word));
        }
    }
    found.sort_unstable();
    found.into_iter().map(|(at, secret)| (1 + text[..at].matches('\n').count(), secret)).collect()
}

/// Whether letters and digits run together, as they do in no word, date or placeholder.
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
            (
                "PGPASSWORD=hunter22 DB_PASS='a b c d' ok".to_owned(),
                "PGPASSWORD=[REDACTED] DB_PASS=[REDACTED] ok",
            ),
            ("curl -s -u admin:hunter2 host".to_owned(), "curl -s -u admin:[REDACTED] host"),
            ("curl -su bob:hunter2x host".to_owned(), "curl -su bob:[REDACTED] host"),
            ("mysql -u root -phunter2 db".to_owned(), "mysql -u root -p[REDACTED] db"),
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
            "curl -u https://example.com/a",
            "mysql -u root -p shop_database",
            "OLDPWD=/home/ada SECOND_PASS=optimize",
            "docker run --name mysql -p3306:3306 image",
        ] {
            assert_eq!(redact(text), text);
        }
    }
}
