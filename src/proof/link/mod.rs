//! Finds the tests that a token such as `12-01/AC-2` links to a criterion, by reading their source.
//!
//! A parser's tree is lowered to one [`syntax`] for all languages, which a [`Language`] then reads
//! for tests and assertions. Languages without a parser go through a regex [`profile`]. Both ways
//! end in an [`outline`], which decides what each token links.

mod assertions;
mod cache;
mod comments;
mod constant;
mod discover;
mod doctests;
mod helpers;
mod isolate;
mod languages;
mod layout;
mod lower;
mod outline;
mod paths;
mod profile;
mod scanner;
mod scenarios;
mod syntax;
#[cfg(test)]
mod tests;
mod token;
mod unit;
mod words;

use std::fmt;
use std::ops::Range;

pub use self::cache::ScanCache;
pub use self::doctests::{DOCTEST_SUITE, MODULE_DOCTEST};
pub use self::isolate::{Pruning, isolate};
pub use self::languages::{Language, language_of};
pub use self::layout::TestPlacement;
pub use self::lower::descendants;
pub use self::profile::Profiles;
pub use self::scanner::Scanner;
pub use self::token::{tokens, tokens_in_name};
pub use self::unit::parse;
pub use self::words::{identifiers, is_named_like_assertion, is_test_path};
use crate::base::ids::{AcId, Phase, Slice, SliceId};
use crate::model::plan::external::gherkin::is_feature_file;

/// A reference to a criterion in a test file, such as `12-01/AC-2`. Without a slice id it is called
/// bare.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    /// The phase before the id, as in `12-retry/12-01/AC-2`, which tells two slices with one id apart.
    pub phase: Option<Phase>,
    pub slice: Option<SliceId>,
    pub criterion: AcId,
}

impl Token {
    pub fn bare(criterion: AcId) -> Self {
        Self { phase: None, slice: None, criterion }
    }

    /// Whether it has a phase before its id, and that is not the phase of `slice`.
    pub fn names_another_phase(&self, slice: &Slice) -> bool {
        self.phase.as_ref().is_some_and(|phase| *phase != slice.phase)
    }
}

/// One test, as its source shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestCase {
    /// Its file, relative to the project and with `/` between segments.
    pub file: String,
    /// The language that parsed it; `None` for a test that a regex profile found.
    pub language: Option<&'static dyn Language>,
    /// The suites around it, outermost first: `describe` titles, classes, inline modules and parent
    /// tests.
    pub suites: Vec<Title>,
    pub title: Title,
    /// Its first line, counted from 1. Attributes and decorators are included, but the comment above is
    /// not.
    pub start_line: usize,
    pub end_line: usize,
    /// The same extent in bytes.
    pub bytes: Range<usize>,
    /// Whether it can fail on something other than constants, directly or through a helper.
    pub asserts: bool,
    /// What keeps it from running or from failing the suite, such as "#[ignore] on line 4".
    pub skipped: Option<String>,
}

/// The name of a test or suite.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Title {
    /// An identifier, or a string literal with its escapes resolved.
    Fixed(String),
    /// Known only at run time: the literal pieces in order, with anything between each two.
    /// `` `a ${x} b` `` and `it.each`'s `"a %s b"` are both `["a ", " b"]`; `row.name` is `["", ""]`.
    Computed(Vec<String>),
}

/// One occurrence of a token in a file, with the tests that it links.
#[derive(Clone, Debug)]
pub struct Occurrence {
    pub token: Token,
    pub line: usize,
    /// Its offset in bytes from the start of the file.
    pub offset: usize,
    /// The text of its line, trimmed.
    pub snippet: String,
    /// Indexes into [`FileScan::tests`]: the test that holds it or stands directly below its
    /// comment, or every test of the suite that it titles. Empty when it belongs to no test.
    pub tests: Vec<usize>,
}

/// The tests and tokens that were found in one file.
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

impl FileScan {
    /// The tests that are not doctests, which stand in the product's own code.
    pub fn ordinary_tests(&self) -> impl Iterator<Item = &TestCase> {
        self.tests.iter().filter(|test| !test.is_doctest())
    }

    pub fn holds_tests(&self) -> bool {
        self.ordinary_tests().next().is_some()
    }

    pub fn source_of(&self, test: &TestCase) -> &str {
        self.source.get(test.bytes.clone()).unwrap_or_default()
    }
}

impl TestCase {
    pub fn is_doctest(&self) -> bool {
        matches!(&self.suites[..], [Title::Fixed(suite)] if suite == DOCTEST_SUITE)
    }

    pub fn is_scenario(&self) -> bool {
        is_feature_file(&self.file)
    }

    /// Whether it can stand as evidence, as far as its source shows.
    pub fn counts(&self) -> bool {
        self.asserts && self.skipped.is_none()
    }

    /// Why it does not count, as a phrase that reads after its name.
    pub fn flaw(&self) -> Option<String> {
        let skipped = self.skipped.as_ref().map(|marker| format!("is skipped: {marker}"));
        skipped.or((!self.asserts).then(|| "has no assertion, or only ones on constants".into()))
    }

    /// The test's title with those of its suites before it.
    pub fn name(&self) -> String {
        self.suites.iter().chain([&self.title]).map(Title::to_string).collect::<Vec<_>>().join(" > ")
    }
}

impl fmt::Display for TestCase {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the test `{}`", self.name())?;
        match (self.file.as_str(), self.start_line) {
            ("", _) => Ok(()),
            (file, 0) => write!(f, " ({file})"),
            (file, line) => write!(f, " ({file}:{line})"),
        }
    }
}

impl fmt::Display for Title {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fixed(text) => f.write_str(text),
            Self::Computed(pieces) => f.write_str(&pieces.join("*")),
        }
    }
}
