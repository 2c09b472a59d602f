//! Importing and exporting handoffs. The store keeps each verbatim, under its name plus a hash of its
//! content.

use std::collections::BTreeMap;

use super::{ImportPlan, ImportRemark, LegacyFiles};
use crate::base::error::{Error, Result};
use crate::base::hash::sha256;
use crate::storage::git::remote::is_safe_name;
use crate::storage::store::StoreView;
use crate::storage::store::imports::FileContents;

pub const DIR: &str = ".cadence/handoff";
const NONCE: usize = 8;

/// The name of a handoff file, without its ending.
pub fn stem(path: &str) -> Option<&str> {
    let stem = path.strip_prefix(DIR)?.strip_prefix('/')?.strip_suffix(".md")?;
    (stem.starts_with("SESSION-") && !stem.contains('/')).then_some(stem)
}

/// Reads a handoff, and returns its path in the store and its text.
fn read(source: &LegacyFiles, path: &str) -> Result<(String, String)> {
    let stem = stem(path).filter(|stem| is_safe_name(stem));
    let (stem, text) =
        (stem.ok_or_else(|| Error::new("its name is not safe as a path"))?, source.text(path)?);
    Ok((format!("handoffs/{stem}-{}.md", &sha256(&text)[..NONCE]), text))
}

/// Returns the path of an empty file that outlasts the handoff, so that one which retention pruned is not
/// imported again.
fn receipt(stored: &str) -> String {
    format!("imports/{stored}")
}

pub fn receipt_of(source: &LegacyFiles, path: &str) -> Result<String> {
    read(source, path).map(|(stored, _)| receipt(&stored))
}

/// Adds the handoffs that were not imported before, and returns how many there are.
pub fn take(
    source: &LegacyFiles,
    view: StoreView,
    paths: &[String],
    import: &mut ImportPlan,
) -> Result<usize> {
    let mut new = 0;
    for path in paths.iter().filter(|path| stem(path).is_some()) {
        match read(source, path) {
            Err(error) => import.faults.push(ImportRemark::new(path, error.chain())),
            Ok((stored, text)) => {
                if view.blob_at(&receipt(&stored))?.is_none() {
                    import.batch.files.extend([(receipt(&stored), Vec::new()), (stored, text.into_bytes())]);
                    new += 1;
                }
                import.held.insert(path.clone());
            }
        }
    }
    Ok(new)
}

/// Returns every handoff by its path in 1.65. The hash stays in the name only where two would clash.
pub fn export(view: StoreView) -> Result<FileContents> {
    let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (path, blob) in view.files_under("handoffs")? {
        let Some(full) = path.strip_prefix("handoffs/").and_then(|name| name.strip_suffix(".md")) else {
            continue;
        };
        let name = full.rsplit_once('-').map_or(full, |(name, _)| name);
        // Names are compared in lower case, because some file systems ignore case.
        by_name.entry(name.to_lowercase()).or_default().push((name.to_owned(), full.to_owned(), blob));
    }
    let mut files = FileContents::new();
    for namesakes in by_name.values() {
        for (name, full, blob) in namesakes {
            let clashes = namesakes.len() > 1
                || by_name.values().flatten().any(|(_, other, _)| other.eq_ignore_ascii_case(name));
            let name = if clashes { full } else { name };
            files.insert(format!("{DIR}/{name}.md"), view.objects().blob(*blob)?);
        }
    }
    Ok(files)
}
