//! Where a language keeps its tests, which the baseline must know to tell test code from product code.

use regex::Regex;

use super::paths::ReadFile;
use crate::base::error::Result;

/// How much of a source file is test code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestPlacement {
    WholeFile,
    /// The file holds product code too, so only its tests may be copied to the base.
    Inline,
}

/// The line that makes a file part of the build, and the file that must hold the line.
pub struct ModuleDeclaration {
    pub parent: String,
    pub text: String,
}

/// A language's conventions for the place of test code. The defaults suit a language that keeps its
/// tests in files of their own.
pub trait TestLayout {
    /// Whether the language's tools take a file of this name for test code, in any folder.
    fn is_test_file_name(&self, _name: &str) -> bool {
        false
    }

    /// Whether a folder that is named like a test folder really is one, if the language can tell.
    fn is_test_folder(&self, _folder: &str, _read: ReadFile) -> Result<Option<bool>> {
        Ok(None)
    }

    /// A pattern for an import of the project's own code. Its first group that matches is the module.
    fn import_pattern(&self) -> Option<&'static Regex> {
        None
    }

    /// Whether the files of one folder use each other's names without an import.
    fn shares_names_within_folder(&self) -> bool {
        false
    }

    /// How much of a changed file is test code, if the language can tell. `is_linked` says whether
    /// the file holds a test that is linked to a criterion.
    fn test_placement(
        &self,
        _path: &str,
        _is_linked: bool,
        _read: ReadFile,
    ) -> Result<Option<TestPlacement>> {
        Ok(None)
    }

    /// Joins the product code of `base` with the inline tests of `work`; `None` leaves the base as it
    /// is. `isolated` is `work` cut down to some of its tests, when only those are to run.
    fn overlay_inline_tests(
        &self,
        _base: Option<&str>,
        _work: &str,
        _isolated: Option<&str>,
    ) -> Option<String> {
        None
    }

    /// What the base needs in order to build a file that it does not have.
    fn declare_new_file(&self, _path: &str, _read: ReadFile) -> Result<Option<ModuleDeclaration>> {
        Ok(None)
    }
}
