//! Reads the patches through which Codex edits files.

use std::path::PathBuf;

/// The files that a patch in the format of Codex names.
pub fn patched(patch: &str) -> Vec<PathBuf> {
    const HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
    // Within a hunk, an indented header is a line of the file. Elsewhere Codex trims it.
    let mut in_hunk = false;
    let named = patch.lines().filter_map(|line| {
        let line = if in_hunk { line } else { line.trim_start() };
        let (header, path) = HEADERS.iter().find_map(|header| Some((header, line.strip_prefix(header)?)))?;
        in_hunk = matches!(*header, "*** Update File:" | "*** Move to:");
        Some(PathBuf::from(path.trim()))
    });
    named.collect()
}
