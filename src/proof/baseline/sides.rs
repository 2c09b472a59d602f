//! Whether a changed file is the work, or serves its tests.

use super::BaselineCheck;
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::proof::link;
use crate::proof::sources::Sources;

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
/// What these hold is data, even where it looks like code.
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
/// Extensions, last or not, of what a test compares with.
const DATA_KINDS: &[&str] =
    &["golden", "snap", "snapshot", "expected", "approved", "verified", "fixture", "fixtures"];
/// Files that say how tests are built and found. They can be the work itself, so they come last.
const MANIFESTS: &[&str] = &[
    "package.json",
    "tsconfig",
    "jest.config.",
    "vitest.",
    "vite.config.",
    "babel.config.",
    ".babelrc",
    "pyproject.toml",
    "setup.cfg",
    "pytest.ini",
    "tox.ini",
    "go.mod",
    "go.sum",
    "Cargo.toml",
    "Cargo.lock",
    "Makefile",
    "justfile",
    "composer.json",
    "phpunit.xml",
    "pom.xml",
    "build.gradle",
    "Gemfile",
    "Rakefile",
];

pub fn split(path: &str) -> (&str, &str) {
    path.rfind('/').map_or(("", path), |slash| path.split_at(slash + 1))
}

fn is_under(path: &str, folders: &[&str]) -> bool {
    split(path).0.split('/').any(|segment| folders.contains(&segment.to_lowercase().as_str()))
}

/// Such as `run_tests.sh` or `jest.setup.js`, which only another script or a manifest names.
fn serves_tests(name: &str) -> bool {
    pattern!(r"(?i)(^|[._-])((run|setup)?tests?|test(util|helper|setup|support)s?|jest)([._-]|$)|^(factories|fixtures|mocks|fakes|stubs)\.")
        .is_match(name)
}

pub fn is_data(path: &str) -> bool {
    is_under(path, DATA_FOLDERS)
}

impl BaselineCheck<'_> {
    pub(super) fn is_placed_with_tests(&self, path: &str) -> Result<bool> {
        let name = split(path).1;
        if name.split('.').skip(1).any(|kind| DATA_KINDS.contains(&kind))
            || name == "conftest.py"
            || name.ends_with("_test.go")
        {
            return Ok(true);
        }
        let mut folders = path.match_indices('/').map(|(slash, _)| &path[..=slash]);
        let Some(folder) = folders.find(|folder| is_under(folder, TEST_FOLDERS) || is_data(folder)) else {
            return Ok(false);
        };
        // Products have modules called `spec` and `fixtures` too.
        let holds_tests = self
            .sources
            .scanning(|scanner| scanner.scan_file(path))?
            .is_some_and(|scan| !scan.tests.is_empty());
        Ok(match name.ends_with(".rs") {
            true => {
                declaration(self.sources, &format!("{folder}mod.rs"))?.is_none_or(|(_, for_tests)| for_tests)
            }
            false => holds_tests || !self.product_imports(split(folder.trim_end_matches('/')).1, path)?,
        })
    }

    /// Whether it says how tests are built, found or set up.
    pub(super) fn shapes_tests(&self, path: &str) -> Result<bool> {
        let name = split(path).1;
        if MANIFESTS.iter().any(|start| name.starts_with(start)) {
            return Ok(true);
        }
        let mut is_named = false;
        for config in
            self.sources.files().filter(|file| pattern!(r"(^|/)(jest|vitest)\.config\.").is_match(file))
        {
            let text = self.sources.read(config)?.unwrap_or_default();
            let mut lists = pattern!(r"(?i)setup\w*.?\s*:\s*(\[[^\]]*|.*)").find_iter(&text);
            is_named |= lists.any(|list| list.as_str().contains(name));
        }
        Ok((is_named || serves_tests(name))
            && !self.product_imports(name.split('.').next().unwrap_or(name), path)?)
    }

    /// Whether code in the language of `path`, and outside the tests, imports something of this name.
    fn product_imports(&self, name: &str, path: &str) -> Result<bool> {
        const LANGUAGES: [&[&str]; 3] =
            [&["py"], &["go"], &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"]];
        let is_in = |language: &[&str], file: &str| {
            file.rsplit_once('.').is_some_and(|(_, ending)| language.contains(&ending))
        };
        let Some(language) = LANGUAGES.into_iter().find(|language| is_in(language, path)) else {
            return Ok(false);
        };
        let is_product = |file: &&String| {
            let own_name = split(file).1;
            let is_for_tests = self.sources.is_test_file(file)
                || is_under(file, TEST_FOLDERS)
                || is_data(file)
                || serves_tests(own_name);
            is_in(language, file)
                && !is_for_tests
                && own_name != "conftest.py"
                && !own_name.contains(".config.")
        };
        // Python's two forms, a project's own JavaScript module, and a line of Go's imports.
        let imports = pattern!(
            r#"(?m)^\s*from\s+([\w.]+\s+import\s[\w, ]*)|^\s*import\s+([\w., ]+)$|(?:from|import|require)[\s(]*['"]([.@~#]/[^'"]+|\.\.[^'"]+)['"]|^\s*(?:import\s+)?(?:\w+\s+)?"([\w.-]+/[\w./-]+)"\s*$"#
        );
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

/// The file that declares a Rust file as its module, and whether it does so for tests only.
pub fn declaration(sources: &Sources, path: &str) -> Result<Option<(String, bool)>> {
    let (dir, module) = module_of(path);
    let declared = format!("mod {module};");
    for parent in [
        format!("{dir}lib.rs"),
        format!("{dir}main.rs"),
        format!("{dir}mod.rs"),
        format!("{}.rs", dir.trim_end_matches('/')),
    ] {
        if let Some(source) = sources.read(&parent)?
            && let Some(at) = source.find(&declared)
        {
            return Ok(Some((parent, link::rust_test_items(&source).iter().any(|item| item.contains(&at)))));
        }
    }
    Ok(None)
}

/// The folder in which a Rust file's parent looks for it, and its module's name.
pub fn module_of(path: &str) -> (&str, &str) {
    match split(path) {
        (dir, "mod.rs") => split(dir.trim_end_matches('/')),
        (dir, name) => (dir, name.trim_end_matches(".rs")),
    }
}
