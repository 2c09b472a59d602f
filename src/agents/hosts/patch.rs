//! Reads the `apply_patch` format, in which some agents edit files.

use std::path::PathBuf;

/// Returns the files that a patch adds, updates, deletes or moves to.
pub fn patched_files(patch: &str) -> Vec<PathBuf> {
    const HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
    // Within a hunk, an indented header is a context line of the file. Elsewhere `apply_patch` trims the
    // indentation and obeys the header.
    let mut in_hunk = false;
    let paths = patch.lines().filter_map(|line| {
        let line = if in_hunk { line } else { line.trim_start() };
        let (header, path) = HEADERS.iter().find_map(|header| Some((header, line.strip_prefix(header)?)))?;
        in_hunk = matches!(*header, "*** Update File:" | "*** Move to:");
        Some(PathBuf::from(path.trim()))
    });
    paths.collect()
}
