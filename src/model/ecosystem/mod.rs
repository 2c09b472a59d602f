//! What the tool knows about each language's files.

/// A package manager writes these, and one alone can fill the cap.
pub fn is_lock_file(path: &str) -> bool {
    path.ends_with(".lock")
        || ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "go.sum"]
            .contains(&path.rsplit('/').next().unwrap_or(path))
}
