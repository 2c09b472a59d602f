//! The project's file list, and the path arithmetic with which imports are resolved.

use crate::base::error::Result;

/// A function that gives the text of a project's file, or `None` if there is no such file.
pub type ReadFile<'a> = &'a (dyn Fn(&str) -> Result<Option<String>> + Sync);

/// The sorted paths of a project's files.
#[derive(Clone, Copy)]
pub struct FileList<'a>(pub &'a [String]);

impl<'a> FileList<'a> {
    pub fn get(self, path: &str) -> Option<&'a str> {
        self.0.binary_search_by(|file| file.as_str().cmp(path)).ok().map(|index| self.0[index].as_str())
    }

    pub fn starting_with(self, prefix: &str) -> impl Iterator<Item = &'a str> {
        let rest = &self.0[self.0.partition_point(|file| file.as_str() < prefix)..];
        rest.iter().map(String::as_str).take_while(move |file| file.starts_with(prefix))
    }

    /// The files whose path ends in the whole segments of `tail`.
    pub fn ending_in(self, tail: &str) -> Vec<&'a str> {
        let fits =
            |file: &&str| file.strip_suffix(tail).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
        self.starting_with("").filter(fits).collect()
    }
}

/// The folder of `path` with its closing `/`; empty at the top.
pub fn folder(path: &str) -> &str {
    path.trim_end_matches(|c| c != '/')
}

/// The folders that hold `path`, innermost first.
pub fn folders(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder(path)), |inner| inner.strip_suffix('/').map(folder))
}

/// Resolves `relative` against the folder of the file `from`.
pub fn join(from: &str, relative: &str) -> String {
    let mut segments = Vec::new();
    for segment in folder(from).split('/').chain(relative.split('/')) {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop(),
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}
