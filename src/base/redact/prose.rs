//! Decides which matches of the secret patterns are really secrets when the text is prose.
//!
//! People write "key", "token" and "password" in ordinary sentences, so the name alone proves nothing.
//! A value is redacted if it looks random, or if it is assigned to a name that only secrets have.

use regex::Regex;

use super::{MARK, SecretKind};
use crate::base::pattern::pattern;

/// The words that make `key` mean an identifier, as in "primary key" and `cache_key`.
const IDENTIFIER_KEYS: &str = "cache composite config dedup dedupe foreign idempotency index issue lookup map \
    object partition primary public routing row shard sort ticket translation unique";

/// The words that make `key` mean a credential, as in "API key" and `signing_key`.
const CREDENTIAL_KEYS: &str =
    "access api app auth client encryption licence license master private secret signing";

/// The words that make a name the topic of a sentence, as in "Expired password: redirect".
const TOPICS: &str = "bad blank change changed confirm empty expired forgot forgotten hide incorrect invalid missing no \
    reset show update weak wrong";

/// The words that describe a secret where its value could stand, as in "password: optional".
const DESCRIPTIONS: &str = "argument bcrypt boolean default empty env environment false field flag hidden \
    mandatory none null option optional parameter pass password plaintext scrypt string support switch true \
    undefined unknown unset value vault";

/// The endings that mark a word as part of a sentence, as in "password: required".
const WORD_ENDINGS: [&str; 6] = ["able", "ed", "ing", "ly", "ment", "tion"];

/// A longer value without spaces is always redacted. This also bounds the text that is searched twice.
const MAX_VALUE_LENGTH: usize = 256;

/// How strongly the name before a value suggests that the value is a secret.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NameStrength {
    /// The name is that of an identifier, such as "primary key".
    Identifier,
    /// The name is `key` with nothing to say which kind.
    BareKey,
    /// The name is common in sentences too, such as "token", "secret" or "API key".
    Ambiguous,
    /// The name is that of a setting which holds a secret, such as `password` or `api_key`.
    Credential,
}

/// Redacts the matches of one pattern that are very likely secrets.
pub(super) fn redact_matches(text: &str, kind: SecretKind, pattern: &Regex) -> String {
    let (mut redacted, mut copied, mut next) = (String::new(), 0, 0);
    while let Some(found) = pattern.captures_at(text, next) {
        let whole = found.get_match();
        let start = found.name("keep").map_or(whole.start(), |name| name.end());
        let end = found.name("after").map_or(whole.end(), |after| after.start());
        next = whole.end();
        if is_secret(kind, &text[..start], &text[start..end], &text[end..]) {
            redacted.extend([&text[copied..start], MARK]);
            copied = end;
        } else if kind == SecretKind::NamedValue {
            // A harmless value can contain another name, as in `key=id&password=...`. The search resumes
            // at the separator, because the pattern needs the character before a name.
            next = start - 1;
        }
    }
    redacted + &text[copied..]
}

fn is_secret(kind: SecretKind, before: &str, value: &str, after: &str) -> bool {
    match kind {
        // A sentence can mention the header line without any key after it.
        SecretKind::PrivateKey => pattern!(r"-----[ \t]*(?:\r|\n|\\[rn])|[A-Za-z0-9+/]{40}").is_match(value),
        // Hyphenated words can start with `sk-` too, as in "sk-learn-compatible-estimators".
        SecretKind::ProviderToken => {
            value.starts_with("sk-ant-") || !pattern!("^sk(?:-[a-z]{1,14})+$").is_match(value)
        }
        SecretKind::LoginPassword => !is_placeholder(value) && !is_listed("pass password", value),
        SecretKind::Header => value.split_whitespace().last().is_some_and(is_opaque_value),
        SecretKind::Cookie => value
            .split([' ', ';'])
            .filter_map(|pair| pair.split_once('='))
            .any(|(_, value)| is_opaque_value(value)),
        SecretKind::NamedValue => is_secret_after_name(before, value, after),
    }
}

fn is_secret_after_name(before: &str, written: &str, after: &str) -> bool {
    if written.len() > MAX_VALUE_LENGTH && !written.contains(' ') {
        return true;
    }
    let (strength, value) = (name_strength(before), without_punctuation(written));
    if strength == NameStrength::Identifier || is_placeholder(written) {
        return false;
    }
    if looks_random(value) {
        return true;
    }
    if is_description(value) || is_reference(value) {
        return false;
    }
    let is_assigned = before.ends_with('=');
    let is_quoted = written.starts_with(['"', '\'', '\\']);
    let stands_alone = !sentence_continues(written, after);
    match strength {
        NameStrength::Identifier | NameStrength::BareKey => false,
        NameStrength::Ambiguous => is_assigned || looks_like_password(value) && (is_quoted || stands_alone),
        NameStrength::Credential => is_assigned || is_quoted || stands_alone || looks_like_password(value),
    }
}

/// Classifies the name at the end of `before`, which is the text up to a value.
fn name_strength(before: &str) -> NameStrength {
    let is_separator = |c: char| !c.is_ascii_alphanumeric();
    let before = before.trim_end_matches(is_separator);
    let (rest, name) = before.split_at(before.trim_end_matches(|c| !is_separator(c)).len());
    let is_compound = rest.ends_with(['_', '-']) && !rest.ends_with("--");
    let qualifier = rest.strip_suffix([' ', '_', '-']).and_then(|rest| rest.rsplit(is_separator).next());
    let is_qualified_by = |words| qualifier.is_some_and(|qualifier| is_listed(words, qualifier));
    match name.to_ascii_lowercase().as_str() {
        "key" if is_qualified_by(IDENTIFIER_KEYS) => NameStrength::Identifier,
        "key" if is_compound && (name == "KEY" || is_qualified_by(CREDENTIAL_KEYS)) => {
            NameStrength::Credential
        }
        "key" if is_qualified_by(CREDENTIAL_KEYS) => NameStrength::Ambiguous,
        "key" => NameStrength::BareKey,
        "token" | "secret" if !is_compound => NameStrength::Ambiguous,
        _ if !is_compound && is_qualified_by(TOPICS) => NameStrength::Ambiguous,
        _ => NameStrength::Credential,
    }
}

/// Whether `value` is a UUID or a hexadecimal id, after a name such as "idempotency key".
pub(super) fn is_record_id(before: &str, value: &str) -> bool {
    name_strength(before) == NameStrength::Identifier
        && without_punctuation(value).chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

/// Whether a word with digits is the name of a standard or an algorithm, such as `sha256`.
pub(super) fn is_standard_name(word: &str) -> bool {
    pattern!("(?i-u)^(?:aes|argon|base|ed|es|hs|oauth|pbkdf|rfc|rs|rsa|sha|utf|uuidv?)[0-9]{1,5}(?:id)?$")
        .is_match(without_punctuation(word))
}

fn is_listed(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

fn without_punctuation(value: &str) -> &str {
    value.trim_matches(|c| "\"'`\\*()[].,;:!?".contains(c))
}

/// Splits a value into its runs of ASCII letters and digits.
fn parts(value: &str) -> impl Iterator<Item = &str> {
    value.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty())
}

fn mixes_letters_and_digits(part: &str) -> bool {
    part.contains(|c: char| c.is_ascii_digit()) && part.contains(|c: char| c.is_ascii_alphabetic())
}

/// Whether more words follow a value on its line, other than the next `name: value` pair.
fn sentence_continues(value: &str, after: &str) -> bool {
    let next_word =
        after.trim_start_matches([' ', '\t']).split(char::is_whitespace).next().unwrap_or_default();
    !value.ends_with('.') && next_word.contains(char::is_alphanumeric) && !next_word.contains([':', '='])
}

/// Whether a value only marks where a secret would go, as `<token>`, `$TOKEN` and `********` do.
fn is_placeholder(value: &str) -> bool {
    pattern!(r#"^["'`\\]*(?:<[A-Za-z _-]+(?:>|$)|\$?\{\{|\$?\{[A-Za-z_][A-Za-z0-9_.]*\}|\$\(|(?:\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|%[A-Z_]+%|\[REDACTED\]|[*xX.]+)["'`\\.,;:)]*$)"#)
        .is_match(value)
}

fn is_description(value: &str) -> bool {
    let is_word = value.chars().skip(1).all(|c| c.is_ascii_lowercase() || c == '-');
    is_listed(DESCRIPTIONS, value)
        || is_standard_name(value)
        || pattern!("^[A-Z][A-Za-z]*(?:Error|Exception)$").is_match(value)
        || is_word && WORD_ENDINGS.iter().any(|ending| value.ends_with(ending))
}

/// Whether a value says where a secret comes from: a path, a URL, an expression or a variable's name.
fn is_reference(value: &str) -> bool {
    let is_location = ["/", "~/", "http://", "https://"].iter().any(|start| value.starts_with(start));
    let is_variable =
        value.contains('_') && parts(value).any(|part| is_listed("key password secret token", part));
    is_location
        || !looks_like_password(value)
            && (is_variable || value.contains(['.', '/', '(', '[']) && !value.contains(' '))
}

fn is_opaque_value(written: &str) -> bool {
    let value = without_punctuation(written);
    !is_placeholder(written) && (looks_random(value) || looks_like_password(value))
}

/// Whether a value looks like a password that a person made up, such as `hunter2`, `p@ssword` or `904411`.
fn looks_like_password(value: &str) -> bool {
    let is_number = value.len() >= 6 && value.chars().all(|c| c.is_ascii_digit());
    is_number
        || pattern!("[A-Za-z]_[0-9]{2,}$").is_match(value)
        || value.contains(['!', '@', '#', '$', '%', '^', '&', '*'])
        || parts(value)
            .any(|part| part.len() >= 6 && mixes_letters_and_digits(part) && !is_standard_name(part))
}

/// Whether a value looks generated, unlike words, identifiers, dates and ids such as `order-2024-id`.
fn looks_random(value: &str) -> bool {
    // Licence keys and UUIDs consist of groups that are each too short to judge.
    let has_mixed_groups = |word| parts(word).filter(|part| mixes_letters_and_digits(part)).count() >= 3;
    parts(value).any(is_random_part) || value.split(' ').any(has_mixed_groups)
}

fn is_random_part(part: &str) -> bool {
    if part.len() < 6 || is_standard_name(part) {
        return false;
    }
    // An identifier splits into a few pronounceable words, and random text into many short pieces.
    let pieces: Vec<_> =
        pattern!("[A-Z]?[a-z]+|[A-Z]+|[0-9]+").find_iter(part).map(|it| it.as_str()).collect();
    let is_unpronounceable =
        |piece: &str| !piece.contains(|c: char| c.is_ascii_digit() || "aeiouyAEIOUY".contains(c));
    let unpronounceable = pieces.iter().filter(|piece| is_unpronounceable(piece)).count();
    part.len() >= 32
        || part.len() >= 24 && pieces.len() == 1
        || part.len() >= 20 && mixes_letters_and_digits(part)
        || pieces.len() >= 4 && (part.len() * 2 < pieces.len() * 5 || unpronounceable >= 2)
        || pattern!("[A-Za-z][0-9]+[a-z]|[b-df-hj-np-tv-xz]{7}").is_match(part)
}

#[cfg(test)]
mod tests {
    use crate::base::redact::{redact_prose, secrets};

    const UUID: &str = "550e8400-e29b-41d4-a716-446655440000";
    const COMMIT: &str = "df07bdbb47d4a67cc1913a209fbcda14935aeee7";

    #[test]
    fn ordinary_sentences_stay_and_do_not_stop_a_push() {
        for text in [
            "Use the primary key: customer_id",
            "token: refresh it hourly",
            "password = required field",
            "the cache key=user_id",
            "secret: nobody knows",
            "api_key: os.environ lookup",
            "sort key: createdAt",
            "idempotency key: order-2024-id",
            "token: 12-01/AC-2",
            "token=12-01/AC-2",
            "key: rec-20261225-003-x7k2",
            "key: getUserById, key: (tenant_id, id), key=user:{id}:profile, key: s3Bucket",
            "Key: internationalisation, or key: größenänderung",
            r#"{"key": "customer_id", "token": "opaque string"}"#,
            "Password: required.",
            "Reset password: validation",
            "password: minimum 12 characters",
            "password: argon2id hashes",
            "API key: rotate",
            "Missing api_key: ValueError",
            "Login with no password: TypeError",
            "Expired password: redirect",
            "Change password: Safari",
            "curl -u user:password and PGPASSWORD=$SECRET",
            "access_token: short-lived, refresh_token: long-lived",
            "token: base64 encoded",
            "api_key = os.environ[\"API_KEY\"]",
            "api_key=process.env.API_KEY and token=read_token(path)",
            "password: DB_PASSWORD",
            "API_KEY=your_api_key",
            "password=${DB_PASSWORD} token=$GITHUB_TOKEN secret=<your-secret> passwd: ********",
            "client_secret: /run/secrets/client",
            "Add a --password option",
            "Add --api-key support",
            "pass --sort-key created_at, or --key user_id",
            "Bearer authentication",
            "use bearer token-based-authentication, see Bearer RFC6750",
            "Authorization: Bearer <token>",
            "Authorization: Basic auth is off",
            "authorization: token based",
            "cookie: SameSite=Lax is required, and so is Secure",
            "a `-----BEGIN PRIVATE KEY-----` line starts one, and the rest stays",
            "postgres://user:password@host and redis://:${PASSWORD}@cache",
            "https://example.com:8443/a?key=user_id and ssh://git@example.com/a.git",
            "prefer sk-learn-compatible-estimators",
            &format!("reverts {COMMIT}, see request {UUID}"),
            &format!("idempotency key: {UUID}, cache key: {COMMIT}"),
        ] {
            assert_eq!(redact_prose(text), text);
            assert_eq!(secrets(text), [], "{text}");
        }
    }

    #[test]
    fn likely_secrets_go_and_the_words_around_them_stay() {
        let random = "a1B2".repeat(9);
        for (before, secret, after) in [
            ("log in with password=", "hunter2!x9", " for now"),
            ("password: ", "hunter2", " on staging"),
            ("password = ", "904411", " on staging"),
            ("password: ", "p@ssword", " on staging"),
            ("password=", "$ecr3t!x", ""),
            ("DB_PASSWORD=", "swordfish", " make test"),
            ("password: ", "swordfish", "\nuser: admin"),
            ("password: ", "\"correct horse battery\"", " works"),
            ("run db --password ", "hunter2", " first"),
            ("secret: ", "hunter2", ""),
            ("secret: ", "my_super_secret_2024", ""),
            ("WEBHOOK_SECRET=", "my_super_secret_2024", ""),
            ("ENCRYPTION_KEY=", "prod_key_2024", ""),
            ("password: ", "Summer_2024", " for admin"),
            ("Reset password: ", "hunter2", ""),
            ("PGPASSWORD=", "Zx9kQ2mP7v", " psql"),
            ("DB_PASS=", "Winter2024", ""),
            ("**password:** ", "Zx9kQ2mP7v", ""),
            ("curl -u admin:", "S3cr3tPw9", " localhost"),
            ("mysql -u root -p", "S3cr3tPw", " db"),
            ("the token: ", &random, " expires"),
            ("the key = ", &random, " expires"),
            ("API key: ", UUID, " from the portal"),
            ("token: ", COMMIT, " from the portal"),
            ("licence key: ", "A1B2-C3D4-E5F6", " works"),
            ("aws_secret_access_key = ", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", " works"),
            ("?sort_key=id&password=", "hunter2!x9", ""),
            ("primary key: ", &format!("ghp_{random}"), " by mistake"),
            ("use ", &format!("sk-{random}"), "."),
            ("use ", &format!("AKIA{}", "A1".repeat(8)), "."),
            ("got ", "eyJhbGc.eyJzdWI.c2ln", "."),
            ("postgres://app:", "swordfish", "@db/x"),
            ("Authorization: ", "Basic dXNlcjpwYXNz", " fails"),
            ("Authorization: ", "Bearer abcdef123456", " fails"),
            ("sent Bearer ", "s3cr3tvalue", " twice"),
            ("Cookie: ", &format!("theme=dark; session={random}"), "\nfails"),
            ("a\n", "-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----", "\nb"),
            ("pasted ", &format!("-----BEGIN PRIVATE KEY----- {random}{random}"), ""),
        ] {
            let expected = format!("{before}[REDACTED]{after}");
            assert_eq!(redact_prose(&format!("{before}{secret}{after}")), expected);
            assert_eq!(redact_prose(&expected), expected, "redacting twice changes nothing");
        }
    }

    #[test]
    fn generated_values_go_even_after_the_weakest_name() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let base62: String = (0..24).map(|_| random.alphanumeric()).collect();
            let hex: String = (0..16).map(|_| random.digit(16)).collect();
            for value in [base62, format!("{hex}{hex}")] {
                assert_eq!(redact_prose(&format!("key: {value} works")), "key: [REDACTED] works");
            }
        }
    }

    #[test]
    fn no_input_is_a_panic() {
        for text in
            crate::base::mutants::of(&["é key: user_id&token=a1b2c3d4 --password 'a b' é cookie: a=b"])
        {
            redact_prose(&text);
            secrets(&text);
        }
    }
}
