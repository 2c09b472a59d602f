//! Finds the ignored folders for want of which a command has failed, since a scratch checkout has no copy of them.

use std::path::PathBuf;

use crate::base::pattern::pattern;

/// Returns those of `folders` whose name stands in a line of `output` that says that something is missing. A name
/// alone shows nothing, because `build` and `dist` occur in most stack traces.
pub fn missed_in<'f>(output: &str, folders: &'f [PathBuf]) -> Vec<&'f PathBuf> {
    let says_missing = pattern!(
        r"(?i)no such file|not found|(cannot|can't|could not|couldn't|failed to) (find|load|open|read|resolve|import)|no module named|no required module|is not in (std|GOROOT)|does not exist|no matching files"
    );
    let lines = output.lines().filter(|line| says_missing.is_match(line));
    let words = lines.flat_map(|line| pattern!(r#"[^\s'"`:;,()\[\]]+"#).find_iter(line));
    // A bare word may be a tool's own prose, as in "build failed", so it counts only as a part of a path or in quotes.
    let names: Vec<_> = words
        .map(|word| word.as_str())
        .filter(|word| !pattern!(r"node_modules|site-packages").is_match(word))
        .filter(|word| word.contains(['/', '\\']) || output.contains(&format!("'{word}'")))
        .flat_map(|word| word.split(['/', '\\']).flat_map(|part| part.split('.').chain([part])))
        .collect();
    let is_named =
        |folder: &&PathBuf| folder.file_name().is_some_and(|own| names.iter().any(|name| own == *name));
    folders.iter().filter(is_named).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn missed(output: &str) -> Vec<String> {
        let folders = ["api/gen", "dist", "build", ".output"].map(PathBuf::from);
        missed_in(output, &folders).iter().map(|folder| folder.display().to_string()).collect()
    }

    #[test]
    fn each_runners_words_for_a_missing_folder_are_known() {
        for (output, folder) in [
            ("a.go:3:8: no required module provides package example.com/shop/api/gen; to add it:", "api/gen"),
            ("a.go:3:8: package shop/api/gen is not in std (/go/src/shop/api/gen)", "api/gen"),
            ("E   ModuleNotFoundError: No module named 'api.gen'", "api/gen"),
            ("ModuleNotFoundError: No module named 'build'", "build"),
            ("Error: Cannot find module '../dist/index.js'", "dist"),
            ("error: couldn't read `src/../.output/table.rs`: No such file or directory", ".output"),
        ] {
            assert_eq!(missed(output), [folder], "{output}");
        }
    }

    #[test]
    fn a_name_that_merely_occurs_is_no_cause() {
        for output in [
            "FAIL shop [build failed]\n    at run (/app/dist/main.js:3:1)",
            "the build could not find a linker",
            "Cannot find module 'left-pad' from node_modules/jest/build/index.js",
        ] {
            assert_eq!(missed(output), [""; 0], "{output}");
        }
    }
}
