//! Finds the tests that a token such as `12-01/AC-2` links to a criterion, by reading their source.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::ids::{AcId, SliceId};
use crate::policy::choice;

choice! {
    /// The languages that have a real parser. Others are read through regex profiles.
    Language { JavaScript = "js-ts", Python = "python", Go = "go", Rust = "rust", Php = "php" }
}

/// A token as written. It is bare when no slice id stands before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub slice: Option<SliceId>,
    pub criterion: AcId,
}

/// One test, as its source shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TestCase {
    /// Relative to the project, with `/` between segments.
    pub file: String,
    /// `None` for a test that a regex profile found.
    pub language: Option<Language>,
    /// Outermost first: `describe` titles, classes, inline modules, and the parents of a subtest.
    pub suites: Vec<Title>,
    pub title: Title,
    /// Counted from 1, inclusive, with attributes and decorators but not the comment above.
    pub start_line: usize,
    pub end_line: usize,
    /// The same extent in bytes.
    #[serde(skip)]
    pub bytes: Range<usize>,
    /// It can fail on something other than constants, itself or through a helper.
    pub asserts: bool,
    /// What keeps it from running or from failing the suite, such as "#[ignore] on line 4".
    pub skipped: Option<String>,
}

/// The name of a test or suite.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Title {
    /// An identifier, or a string literal with its escapes resolved.
    Fixed(String),
    /// Known only at run time: the literal pieces in order, with anything between each two.
    /// `` `a ${x} b` `` and `it.each`'s `"a %s b"` are both `["a ", " b"]`; `row.name` is `["", ""]`.
    Computed(Vec<String>),
}

/// One place where a token stands.
#[derive(Clone, Debug)]
pub struct Occurrence {
    pub token: Token,
    pub line: usize,
    /// In bytes from the start of the file.
    pub offset: usize,
    /// The line, trimmed.
    pub snippet: String,
    /// Indexes into [`FileScan::tests`]: the test that holds it or stands directly below its
    /// comment, or every test of the suite that it titles. Empty when it belongs to no test.
    pub tests: Vec<usize>,
}

/// What one file holds.
#[derive(Clone, Debug)]
pub struct FileScan {
    pub file: String,
    pub source: String,
    /// The language or regex profile that read it; `None` when nothing claims its extension.
    pub profile: Option<String>,
    /// The first line that the parser could not make sense of.
    pub syntax_error: Option<usize>,
    pub tests: Vec<TestCase>,
    pub occurrences: Vec<Occurrence>,
}
