//! Rewrites the copy of a `.env` file, so that no path in it leads to the user's own files.

use std::collections::HashMap;
use std::path::Path;

use regex::Captures;

use super::relocate::Relocation;
use crate::base::pattern::pattern;

pub fn is_dotenv(file: &Path) -> bool {
    pattern!(r"^\.env|\.env($|\.)").is_match(&file.file_name().unwrap_or_default().to_string_lossy())
}

/// A value is written out in full only if it leads into a copied folder. The rest stay as they are, since the
/// libraries that read these files differ in what they expand.
pub fn relocated(text: &str, relocation: &Relocation) -> String {
    let mut assigned = HashMap::new();
    let assignments = pattern!(r"(?m)^([ \t]*(?:export[ \t]+)?(\w+)[ \t]*=)([^\r\n]*)");
    let text = assignments.replace_all(text, |line: &Captures| {
        let value = expanded(&line[3], &assigned);
        let moved = relocation.through_links(&relocation.in_text(&value));
        assigned.insert(line[2].to_owned(), value.trim().trim_matches(['"', '\'']).to_owned());
        if moved == value { line[0].to_owned() } else { format!("{}{moved}", &line[1]) }
    });
    // A quoted value can go on over several lines.
    relocation.in_text(&text)
}

/// Fills in `~`, and the variables that the file's earlier lines or the environment set.
fn expanded(value: &str, assigned: &HashMap<String, String>) -> String {
    let value = pattern!(r#"(^|[\s"':,])~/"#).replace_all(value, "$1$$HOME/");
    let references = pattern!(r"\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\})");
    let filled = references.replace_all(&value, |found: &Captures| {
        let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
        let fallback = found.get(3).map_or(&found[0], |fallback| fallback.as_str());
        assigned
            .get(name)
            .cloned()
            .or_else(|| std::env::var(name).ok())
            .unwrap_or_else(|| fallback.to_owned())
    });
    filled.into_owned()
}
