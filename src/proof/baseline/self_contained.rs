//! Tells whether tests only compute, so that several runs of them can go side by side.
//!
//! Two runs can clash over a port, a file or a database, or slow each other past a deadline, and such a failure would
//! look like a proof. Go and Rust can reach none of those without naming a package or module for it. Whatever is not
//! known to be harmless counts as a possible clash, which costs only time.

use std::collections::BTreeSet;

use toml::{Table, Value};

use crate::base::error::Result;
use crate::base::files;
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

/// Returns the code of each file in `folder` that `is_wanted` accepts, without comments, and with `is_deep` also of those
/// below it. Ignored files are compiled too, so they count. There is no answer if a link hides one.
fn code_in(
    folder: &str,
    is_deep: bool,
    is_wanted: fn(&str) -> bool,
    sources: &Sources,
) -> Result<Option<Vec<String>>> {
    let is_inside =
        |file: &&String| folder_of(file) == folder || is_deep && file.starts_with(&format!("{folder}/"));
    let mut found: BTreeSet<_> = sources.files().filter(is_inside).cloned().collect();
    let mut pending = vec![folder.to_owned()];
    while let Some(folder) = pending.pop() {
        for path in files::names(&sources.root().join(&folder))?.iter().map(|name| within(&folder, name)) {
            let on_disk = sources.root().join(&path);
            if on_disk.is_symlink() && (is_deep || is_wanted(&path)) {
                return Ok(None);
            } else if !on_disk.is_dir() {
                found.insert(path);
            } else if is_deep {
                pending.push(path);
            }
        }
    }
    let code_of =
        |file: &String| Ok(sources.read(file)?.map(|text| without_comments(file, &text).into_owned()));
    found.iter().filter(|file| is_wanted(file)).map(code_of).collect()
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
    let is_assembly = |file: &str| pattern!(r"\.(s|S|syso)$").is_match(file);
    if code_in(folder, false, is_assembly, sources)?.is_none_or(|files| !files.is_empty()) {
        return Ok(None);
    }
    let Some(files) = code_in(folder, false, |file| file.ends_with(".go"), sources)? else { return Ok(None) };
    let mut used = Vec::new();
    for code in &files {
        if reads_the_clock.is_match(code) {
            return Ok(None);
        }
        for imports in pattern!(r"\bimport\s*(\([^)]*\)|[^\n]*)").find_iter(code) {
            for found in pattern!(r#"["`]([^"`]+)["`]"#).captures_iter(imports.as_str()) {
                match found[1].strip_prefix(&module[1]) {
                    Some(rest) if rest.is_empty() || rest.starts_with('/') => used.push(within(&top, rest)),
                    _ if only_computes.is_match(&found[1]) => {}
                    _ => return Ok(None),
                }
            }
        }
    }
    Ok((!files.is_empty()).then_some(used))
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
    let mut has_files = false;
    for folder in ["src", "tests"].map(|name| within(&top, name)) {
        match code_in(&folder, true, |file| file.ends_with(".rs"), sources)? {
            Some(files) if !files.iter().any(|code| reaches_outside.is_match(code)) => {
                has_files |= !files.is_empty()
            }
            _ => return Ok(None),
        }
    }
    // A target with a path of its own may lie outside the files that were read.
    let targets = ["lib", "bin", "test"].into_iter().filter_map(|kind| manifest.get(kind));
    let targets =
        targets.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    let has_usual_paths = targets
        .filter_map(|target| target.get("path")?.as_str())
        .all(|path| pattern!(r"^(src|tests)/[\w/-]+\.rs$").is_match(path));
    Ok((has_files && has_usual_paths).then_some(used))
}
