//! Finds the ignored folders for want of which a command has failed, since a scratch checkout has no copy of them.

use std::path::{Path, PathBuf};

use crate::base::files;
use crate::base::pattern::pattern;

/// Returns those of `folders`, which lie in `root`, that hold something which a line of `output` says is missing. A
/// folder's name alone shows nothing, because `build` and `dist` occur in most stack traces.
pub fn missed_in<'f>(output: &str, root: &Path, folders: &'f [PathBuf]) -> Vec<&'f PathBuf> {
    let says_missing = pattern!(
        r"(?i)no such file|not found|(cannot|can't|could not|couldn't|failed to) (find|load|open|read|resolve|import)|no module named|no required module|is not in (std|GOROOT)|does not exist|no matching files"
    );
    let lines = output.lines().filter(|line| says_missing.is_match(line));
    let words = lines.flat_map(|line| pattern!(r#"[^\s'"`:;,()\[\]]+"#).find_iter(line));
    let words = words
        .map(|word| word.as_str())
        .filter(|word| !pattern!(r"node_modules|site-packages").is_match(word));
    let paths: Vec<Vec<_>> = words
        .filter_map(|word| {
            if word.contains(['/', '\\']) {
                Some(word.split(['/', '\\']).collect())
            } else {
                // A bare word may be a tool's own prose, as in "build failed". Python quotes a module's dotted name.
                output.contains(&format!("'{word}'")).then(|| word.split('.').collect())
            }
        })
        .collect();
    folders.iter().filter(|folder| paths.iter().any(|path| leads_into(path, &root.join(folder)))).collect()
}

/// Whether the parts of a path name `folder`, or something in it. An import may leave out a file's extension.
fn leads_into(path: &[&str], folder: &Path) -> bool {
    let Some(at) = path.iter().rposition(|part| folder.file_name().is_some_and(|name| name == *part)) else {
        return false;
    };
    let is_meant = |name: &str, next: &str| name == next || name.starts_with(&format!("{next}."));
    path.get(at + 1).filter(|next| !next.is_empty()).is_none_or(|next| {
        files::names(folder).is_ok_and(|names| names.iter().any(|name| is_meant(name, next)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn missed(output: &str) -> Vec<String> {
        let root = tempfile::tempdir().unwrap();
        let folders = ["api/gen", "dist", "build", ".output"].map(PathBuf::from);
        for folder in &folders {
            std::fs::create_dir_all(root.path().join(folder)).unwrap();
            std::fs::write(root.path().join(folder).join("index.js"), "").unwrap();
        }
        missed_in(output, root.path(), &folders).iter().map(|folder| folder.display().to_string()).collect()
    }

    #[test]
    fn each_runners_words_for_a_missing_folder_are_known() {
        for (output, folder) in [
            ("a.go:3:8: no required module provides package example.com/shop/api/gen; to add it:", "api/gen"),
            ("a.go:3:8: package shop/api/gen is not in std (/go/src/shop/api/gen)", "api/gen"),
            ("E   ModuleNotFoundError: No module named 'api.gen'", "api/gen"),
            ("ModuleNotFoundError: No module named 'build'", "build"),
            ("Error: Cannot find module '../dist/index'", "dist"),
            ("error: couldn't read `src/../.output/index.js`: No such file or directory", ".output"),
        ] {
            assert_eq!(missed(output), [folder], "{output}");
        }
    }

    #[test]
    fn a_name_that_merely_occurs_is_no_cause() {
        for output in [
            "FAIL shop [build failed]\n    at run (/app/dist/index.js:3:1)",
            "the build could not find a linker",
            "Cannot find module 'left-pad' from node_modules/jest/build/index.js",
            "open testdata/gen/a: no such file or directory",
            "open dist/nope.txt: no such file or directory",
        ] {
            assert_eq!(missed(output), [""; 0], "{output}");
        }
    }
}
