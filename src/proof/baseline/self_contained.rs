//! Tells whether tests only compute, so that several runs of them can go side by side.
//!
//! Two runs can clash over a port, a file or a database, or slow each other past a deadline, and such a failure would
//! look like a proof. Go and Rust can reach none of those without naming a package or module for it. Whatever is not
//! known to be harmless counts as a possible clash, which costs only time.

use std::collections::BTreeSet;

use toml::{Table, Value};

use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::proof::code_lines::without_comments;
use crate::proof::shell::{Script, joined};
use crate::proof::sources::Sources;

/// Whether `command` does nothing but run tests, and the tests in `files` can reach nothing outside their process.
pub fn are_self_contained<'f>(
    command: &str,
    files: impl Iterator<Item = &'f str>,
    sources: &Sources,
) -> Result<bool> {
    let script = Script::read(command);
    let ([step], false) = (&script.steps[..], script.garbled) else { return Ok(false) };
    // These options have the runner write a file, or start another program.
    if pattern!(r"\s--?(\w*profile|trace|o|fuzz|(tool)?exec|logfile|config)\b").is_match(command) {
        return Ok(false);
    }
    let folders: BTreeSet<_> = files.map(|file| folder_of(file).to_owned()).collect();
    match (step.program(), step.words.get(1).map(String::as_str)) {
        ("go", Some("test")) => all_reached(folders, |folder| go_package(folder, sources)),
        ("cargo", Some("test")) => all_reached(folders, |folder| cargo_package(folder, sources)),
        _ => Ok(false),
    }
}

/// The folders of the project that a package uses, or `None` if the package may reach outside its process.
type UsedFolders = Option<Vec<String>>;

fn all_reached(mut seen: BTreeSet<String>, read: impl Fn(&str) -> Result<UsedFolders>) -> Result<bool> {
    let mut pending = Vec::from_iter(seen.iter().cloned());
    while let Some(folder) = pending.pop() {
        let Some(used) = read(&folder)? else { return Ok(false) };
        pending.extend(used.into_iter().filter(|folder| seen.insert(folder.clone())));
    }
    Ok(true)
}

/// Returns the nearest folder from `folder` upward that has a file called `name`, and that file's text.
fn nearest(mut folder: &str, name: &str, sources: &Sources) -> Result<Option<(String, String)>> {
    loop {
        if let Some(text) = sources.read(&within(folder, name))? {
            return Ok(Some((folder.to_owned(), text)));
        }
        if folder.is_empty() {
            return Ok(None);
        }
        folder = folder_of(folder);
    }
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn within(folder: &str, path: &str) -> String {
    joined(folder, path.trim_start_matches('/'))
}

fn go_package(folder: &str, sources: &Sources) -> Result<UsedFolders> {
    let Some((top, manifest)) = nearest(folder, "go.mod", sources)? else { return Ok(None) };
    let Some(module) = pattern!(r"(?m)^module\s+(\S+)").captures(&manifest) else { return Ok(None) };
    let only_computes = pattern!(
        r"(?x)^(?: bufio | bytes | cmp | compress/\w+ | container/\w+ | crypto/(?:md5|sha\d+|subtle) | database/sql(?:/driver)?
        | embed | encoding(?:/\w+)? | errors | flag | fmt | go/(?:ast|format|parser|printer|scanner|token) | hash(?:/\w+)?
        | html(?:/template)? | io | iter | log | maps | math(?:/\w+)? | net/(?:mail|netip|url) | path | reflect | regexp(?:/syntax)?
        | slices | sort | strconv | strings | sync(?:/atomic)? | testing(?:/\w+)? | text/\w+ | time | unicode(?:/\w+)?
        | github\.com/stretchr/testify/(?:assert|require) | github\.com/google/go-cmp/cmp(?:/cmpopts)? )$"
    );
    let reads_the_clock =
        pattern!(r"\btime\.(Now|Since|Until|Sleep|After|Tick|New)|\.(Eventually|Never)|testing\.Benchmark");
    let files = sources.files().filter(|file| folder_of(file) == folder && file.ends_with(".go"));
    let (mut used, mut has_files) = (Vec::new(), false);
    for file in files {
        let code = without_comments(file, &sources.read(file)?.unwrap_or_default()).into_owned();
        if reads_the_clock.is_match(&code) {
            return Ok(None);
        }
        for imports in pattern!(r"\bimport\s*(\([^)]*\)|[^\n]*)").find_iter(&code) {
            for found in pattern!(r#"["`]([^"`]+)["`]"#).captures_iter(imports.as_str()) {
                match found[1].strip_prefix(&module[1]) {
                    Some(rest) if rest.is_empty() || rest.starts_with('/') => used.push(within(&top, rest)),
                    _ if only_computes.is_match(&found[1]) => {}
                    _ => return Ok(None),
                }
            }
        }
        has_files = true;
    }
    Ok(has_files.then_some(used))
}

fn cargo_package(folder: &str, sources: &Sources) -> Result<UsedFolders> {
    let Some((top, manifest)) = nearest(folder, "Cargo.toml", sources)? else { return Ok(None) };
    // Cargo itself reports a manifest that cannot be read.
    let Ok(manifest) = manifest.parse::<Table>() else { return Ok(None) };
    let only_computes = pattern!(
        r"^(anyhow|bitflags|itertools|memchr|pretty_assertions|regex|serde(_json)?|smallvec|thiserror|unicode-[\w-]+)$"
    );
    let platforms = manifest.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
    let lists = platforms
        .filter_map(Value::as_table)
        .chain([&manifest])
        .flat_map(|table| table.iter().filter(|(key, _)| pattern!("^(dev.)?dependencies$").is_match(key)));
    let mut used = Vec::new();
    for (name, about) in lists.filter_map(|(_, list)| list.as_table()).flatten() {
        match about.get("path").and_then(Value::as_str).map(|path| within(&top, path)) {
            Some(path) if !path.starts_with("..") => used.push(path),
            None if only_computes.is_match(name) && about.get("package").is_none() => {}
            _ => return Ok(None),
        }
    }

    // Code that is included, or lies at a `#[path]`, may be anywhere.
    let reaches_outside = pattern!(
        r#"\b(fs|net|os|process|thread|time)\b\s*(::|[;,}]|as\b)|\bextern\s*("|\{)|\b(include|\w*asm)!|#\[path\b"#
    );
    let prefix = if top.is_empty() { top } else { top + "/" };
    let is_compiled = |path: &str| pattern!(r"^((src|tests)/.*|lib|main)\.rs$").is_match(path);
    let mut has_files = false;
    for file in sources.files().filter(|file| file.strip_prefix(&prefix).is_some_and(is_compiled)) {
        if reaches_outside.is_match(&without_comments(file, &sources.read(file)?.unwrap_or_default())) {
            return Ok(None);
        }
        has_files = true;
    }
    // A target with a path of its own may lie outside the files that were read.
    let targets = ["lib", "bin", "test"].into_iter().filter_map(|kind| manifest.get(kind));
    let targets =
        targets.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    let has_usual_paths = targets.filter_map(|target| target.get("path")?.as_str()).all(is_compiled);
    Ok((has_files && has_usual_paths).then_some(used))
}
