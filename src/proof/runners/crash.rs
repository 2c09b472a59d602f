//! Where a test crashed, as opposed to failing an assertion.

use super::tree::RunFolder;
use crate::base::pattern::pattern;

/// One call that was under way when a test crashed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StackFrame {
    /// The file, relative to the project.
    pub file: String,
    pub line: usize,
}

/// Returns the frames of a stack trace that lie in the project. Every runner writes one as `file:line`.
pub(super) fn frames(trace: &str, tree: &RunFolder) -> Vec<StackFrame> {
    const MOST: usize = 200;
    let places =
        pattern!(r"(?m)(?:file://|^|[\s(])((?:/[^:\n()]+|[\w.@][^:\s()]*)\.\w+):(\d+)").captures_iter(trace);
    let frames = places.take(MOST).filter_map(|place| {
        let file = tree.relative(place[1].replace("%20", " "));
        (!file.starts_with('/') && tree.root.join(&file).is_file())
            .then_some(StackFrame { file, line: place[2].parse().ok()? })
    });
    frames.collect()
}
