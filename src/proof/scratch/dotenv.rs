//! Rewrites the copy of a `.env` file, so that no path in it leads to the user's own files.

use std::collections::HashMap;
use std::path::Path;

use regex::Captures;

use super::relocate::Relocation;
use crate::base::limits;
use crate::base::pattern::pattern;

pub fn is_dotenv(file: &Path) -> bool {
    pattern!(r"^\.env|\.env($|\.)").is_match(&file.file_name().unwrap_or_default().to_string_lossy())
}

/// Returns the text for the copy of `file`. A value is written out in full only if it leads into a copied folder. The
/// rest stay as they are, since the libraries that read these files differ in what they expand.
pub fn relocated(file: &Path, text: &str, relocation: &Relocation) -> String {
    let assignments = pattern!(r"(?m)^([ \t]*(?:export[ \t]+)?(\w+)[ \t]*=)([^\r\n]*)");
    let mut assigned = HashMap::new();
    let mut assign = |line: &Captures| {
        let value = expanded(&line[3], &assigned);
        assigned.insert(line[2].to_owned(), value.trim().trim_matches(['"', '\'']).to_owned());
        value
    };
    // A file such as `.env.test` is read after the `.env` beside it. One that cannot be read sets nothing.
    let shared = limits::DOCUMENT.read(&file.with_file_name(".env")).ok().flatten().unwrap_or_default();
    for line in assignments.captures_iter(&shared) {
        assign(&line);
    }
    let text = assignments.replace_all(text, |line: &Captures| {
        let value = assign(line);
        let moved = relocation.through_links(&relocation.in_text(&value));
        if moved == value { line[0].to_owned() } else { format!("{}{moved}", &line[1]) }
    });
    // A quoted value can go on over several lines.
    relocation.in_text(&text)
}

/// Fills in `~`, and the variables that earlier lines or the environment set.
fn expanded(value: &str, assigned: &HashMap<String, String>) -> String {
    const MOST_NESTED: usize = 3;
    let is_literal = value.trim_start().starts_with('\'');
    let mut value = pattern!(r#"(^|[\s"':,]|:-)~/"#).replace_all(value, "$1$${HOME}/").into_owned();
    let references = pattern!(r"\$(?:(\w+)|\{(\w+)(?::?-([^{}]*))?\})");
    for _ in 0..MOST_NESTED {
        let filled = references.replace_all(&value, |found: &Captures| {
            let bare = if is_literal { None } else { found.get(1) };
            let name = bare.or(found.get(2)).map_or("", |name| name.as_str());
            let fallback = found.get(3).map_or(&found[0], |fallback| fallback.as_str());
            let known = assigned.get(name).cloned().or_else(|| std::env::var(name).ok());
            known.unwrap_or_else(|| fallback.to_owned())
        });
        value = filled.into_owned();
    }
    value
}
