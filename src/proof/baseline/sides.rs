//! Decides whether a changed file is product code or supports the tests.

use super::BaselineCheck;
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::ecosystem;
use crate::proof::link::language_of;

const TEST_FOLDERS: &[&str] = &[
    "test",
    "tests",
    "__tests__",
    "spec",
    "specs",
    "e2e",
    "test-utils",
    "test_utils",
    "testutil",
    "testutils",
    "testhelpers",
    "test-helpers",
    "test_helpers",
    "test-support",
    "test_support",
    "__mocks__",
];
/// The folders whose files are test data, even where they look like code.
const DATA_FOLDERS: &[&str] = &[
    "testdata",
    "test_data",
    "test-data",
    "fixtures",
    "__fixtures__",
    "snapshots",
    "__snapshots__",
    "golden",
    "goldens",
    "cassettes",
];
/// The extensions that mark expected output, wherever they stand in a file's name.
const DATA_KINDS: &[&str] =
    &["golden", "snap", "snapshot", "expected", "approved", "verified", "fixture", "fixtures"];
/// Splits a path into its folder, with the closing `/`, and its file name.
pub fn split(path: &str) -> (&str, &str) {
    path.rfind('/').map_or(("", path), |slash| path.split_at(slash + 1))
}

fn is_under(path: &str, folders: &[&str]) -> bool {
    split(path).0.split('/').any(|segment| folders.contains(&segment.to_lowercase().as_str()))
}

/// Whether a file is named like test support, as `run_tests.sh` and `jest.setup.js` are.
fn is_named_like_test_support(name: &str) -> bool {
    pattern!(r"(?i)(^|[._-])((run|setup)?tests?|test(util|helper|setup|support)s?|jest)([._-]|$)|^(factories|fixtures|mocks|fakes|stubs)\.")
        .is_match(name)
}

pub fn is_data(path: &str) -> bool {
    is_under(path, DATA_FOLDERS)
}

impl BaselineCheck<'_> {
    /// Whether a file's name or folder makes it test material.
    pub(super) fn is_placed_with_tests(&self, path: &str) -> Result<bool> {
        let (name, language) = (split(path).1, language_of(path));
        if name.split('.').skip(1).any(|kind| DATA_KINDS.contains(&kind))
            || language.is_some_and(|language| language.is_test_file_name(name))
        {
            return Ok(true);
        }
        let mut folders = path.match_indices('/').map(|(slash, _)| &path[..=slash]);
        let Some(folder) = folders.find(|folder| is_under(folder, TEST_FOLDERS) || is_data(folder)) else {
            return Ok(false);
        };
        // Products have modules called `spec` and `fixtures` too, so the folder's name is not enough.
        if let Some(language) = language
            && let Some(is_for_tests) = language.is_test_folder(folder, &|path| self.sources.read(path))?
        {
            return Ok(is_for_tests);
        }
        let holds_tests = self
            .sources
            .scanning(|scanner| scanner.scan_file(path))?
            .is_some_and(|scan| !scan.tests.is_empty());
        Ok(holds_tests || !self.product_imports(split(folder.trim_end_matches('/')).1, path)?)
    }

    /// Whether a file says how tests are built, found or set up.
    pub(super) fn configures_tests(&self, path: &str) -> Result<bool> {
        let name = split(path).1;
        if ecosystem::can_exclude_tests(path) || ecosystem::is_lock_file(path) {
            return Ok(true);
        }
        let mut is_named = false;
        for config in self
            .sources
            .files()
            .filter(|file| ecosystem::is_runner_setting(file) && file.contains(".config."))
        {
            let text = self.sources.read(config)?.unwrap_or_default();
            let mut lists = pattern!(r"(?i)setup\w*.?\s*:\s*(\[[^\]]*|.*)").find_iter(&text);
            is_named |= lists.any(|list| list.as_str().contains(name));
        }
        Ok((is_named || is_named_like_test_support(name))
            && !self.product_imports(name.split('.').next().unwrap_or(name), path)?)
    }

    /// Whether code in the language of `path`, and outside the tests, imports something of this name.
    fn product_imports(&self, name: &str, path: &str) -> Result<bool> {
        let Some(language) = language_of(path) else { return Ok(false) };
        let Some(imports) = language.import_pattern() else { return Ok(false) };
        let is_product = |file: &&String| {
            let own_name = split(file).1;
            let is_for_tests = self.sources.is_test_file(file)
                || is_under(file, TEST_FOLDERS)
                || is_data(file)
                || is_named_like_test_support(own_name);
            language_of(file) == Some(language)
                && !is_for_tests
                && !language.is_test_file_name(own_name)
                && !own_name.contains(".config.")
        };
        for file in self.sources.files().filter(is_product) {
            let Some(text) = self.sources.read(file)?.filter(|text| text.contains(name)) else { continue };
            let mut modules =
                imports.captures_iter(&text).filter_map(|found| found.iter().skip(1).flatten().next());
            if modules.any(|module| module.as_str().split(['.', '/', ' ', ',']).any(|part| part == name)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
