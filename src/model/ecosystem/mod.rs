//! What the files of each language's projects are called: sources, manifests, runner settings, lock
//! files, and the folders of dependencies and build output. No other module keeps such a list.

mod table;

use std::collections::BTreeSet;

use crate::base::pattern::pattern;

pub use self::table::*;

/// The file names that one language and its tools use.
///
/// In a file pattern, `*` stands for any text within one path segment. A pattern is compared with
/// the last segments of a path, so it applies in every folder.
#[derive(Debug, PartialEq, Eq)]
pub struct Ecosystem {
    /// The name that `init` shows.
    pub name: &'static str,
    /// The extensions of the language's source files, without the dot, in the order in which an
    /// import is resolved.
    pub extensions: &'static [&'static str],
    /// The extensions of other languages that are built with the same tools.
    related_extensions: &'static [&'static str],
    /// The id of the built-in parser for `extensions`, if `proof::link` has one.
    pub parser: Option<&'static str>,
    /// Whether a custom coverage profile may read its tests in place of that parser.
    allows_a_profile: bool,
    /// Whether a JUnit report names a test by its namespace and class.
    reports_tests_by_class: bool,
    /// Patterns for the files that mark the top folder of a project.
    markers: &'static [&'static str],
    /// The files that mark a project only at its top, because its subfolders have one each too.
    pub top_level_markers: &'static [&'static str],
    /// Each manifest that names the project, with a pattern whose first group is that name.
    pub name_patterns: &'static [(&'static str, &'static str)],
    /// The extensions that detection counts in a project with no marker. There are none where tests
    /// cannot run without a manifest.
    pub fallback_extensions: &'static [&'static str],
    /// The globs that `init` writes to `verification.testGlobs`. An ecosystem without any is never
    /// detected.
    pub test_globs: &'static [&'static str],
    /// Patterns for manifests and build settings. They can leave tests out, but mostly change for
    /// other reasons.
    pub build_files: &'static [&'static str],
    /// The manifests whose dependencies on sibling folders are resolved each time the tests build.
    path_dependency_files: &'static [&'static str],
    /// Patterns for the files that exist to configure a test runner.
    pub runner_settings: &'static [&'static str],
    /// Each lock file with the program that writes it. Where a project has several, the first counts.
    pub lock_files: &'static [(&'static str, &'static str)],
    /// The folders into which dependencies are installed. A project's own code can have a folder of
    /// the same name, so one holds dependencies only if git ignores it.
    pub dependency_folders: &'static [&'static str],
    /// The folders that hold nothing but installed packages, whether or not git ignores them.
    package_folders: &'static [&'static str],
    /// The folders that a build or a test run writes to.
    output_folders: &'static [&'static str],
}

/// A program such as `make`, whose files hold the commands that start the tests.
pub struct TaskRunner {
    program: &'static str,
    pub files: &'static [&'static str],
}

impl Ecosystem {
    /// Whether a file of this name marks the top folder of a project in this ecosystem.
    pub fn is_marked_by(&self, name: &str) -> bool {
        self.markers.iter().any(|pattern| matches_pattern(pattern, name))
    }

    pub fn has_source(&self, path: &str) -> bool {
        has_extension(path, self.extensions) || has_extension(path, self.related_extensions)
    }
}

/// Whether `path` ends in a dot and one of `extensions`.
pub fn has_extension(path: &str, extensions: &[&str]) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| extensions.contains(&extension))
}

/// The ecosystem in whose language `path` is written.
pub fn of(path: &str) -> Option<&'static Ecosystem> {
    ECOSYSTEMS.iter().copied().find(|each| each.has_source(path))
}

/// The id of the built-in parser that reads `path`, if no custom profile may take its place.
pub fn parser_for(path: &str) -> Option<&'static str> {
    ECOSYSTEMS.iter().find(|each| has_extension(path, each.extensions) && !each.allows_a_profile)?.parser
}

/// Whether `path` is source code in a known language.
pub fn is_source(path: &str) -> bool {
    of(path).is_some()
}

/// Whether `path` holds code of any kind, as opposed to data, settings or prose.
pub fn is_code(path: &str) -> bool {
    let other_languages =
        ["sh", "bash", "sql", "vue", "svelte", "lua", "pl", "dart", "zig", "hs", "erl", "clj", "r", "jl"];
    (is_source(path) || has_extension(path, &other_languages))
        && !is_installed_package(path)
        && !path.starts_with('.')
}

/// Whether `path` is code that no test is expected to need: a benchmark, an example, or the settings of a linter or
/// of the documentation.
pub fn needs_no_test(path: &str) -> bool {
    pattern!(r"^(benches|benchmarks?|examples|fuzz)/|(^|/)((eslint|prettier|stylelint|commitlint)\.config\.\w+|docs?/(source/)?conf\.py)$")
        .is_match(path)
}

/// Whether `path` is source code whose tests a JUnit report names by namespace and class.
pub fn is_class_source(path: &str) -> bool {
    ECOSYSTEMS.iter().any(|each| each.reports_tests_by_class && each.has_source(path))
}

/// Whether a file of this name marks the top folder of a project.
pub fn is_project_marker(name: &str) -> bool {
    ECOSYSTEMS.iter().any(|each| each.is_marked_by(name))
}

/// Whether `path` exists to configure a test runner.
pub fn is_runner_setting(path: &str) -> bool {
    ECOSYSTEMS.iter().any(|each| matches_any(each.runner_settings, path))
}

/// Whether a change to `path` can keep a test from running while the test's own file stays the same.
pub fn can_exclude_tests(path: &str) -> bool {
    is_runner_setting(path)
        || ECOSYSTEMS.iter().any(|each| matches_any(each.build_files, path))
        || task_runner_of(path).is_some()
}

/// The program, such as `make`, that reads its tasks from `path`.
pub fn task_runner_of(path: &str) -> Option<&'static str> {
    TASK_RUNNERS.iter().find(|each| matches_any(each.files, path)).map(|each| each.program)
}

/// Whether `path` is a manifest that can depend on a folder beside the repository.
pub fn can_name_path_dependencies(path: &str) -> bool {
    ECOSYSTEMS.iter().any(|each| matches_any(each.path_dependency_files, path))
}

/// Whether a simple command starts a linter, a formatter or a type checker, and so runs no test and builds nothing.
pub fn is_a_linter(command: &str) -> bool {
    let program = command.split_whitespace().find(|word| *word != "npx").unwrap_or_default();
    LINTERS.contains(&program)
        || ["attw", "tsd", "tstyche"].contains(&program)
        || ["tsc", "tsgo", "vue-tsc"].contains(&program) && command.contains("--noEmit")
}

/// Whether `path` is a package manager's record of exact versions.
pub fn is_lock_file(path: &str) -> bool {
    let mut known = ECOSYSTEMS.iter().flat_map(|each| each.lock_files);
    path.ends_with(".lock") || known.any(|(name, _)| matches_pattern(name, path))
}

/// The names of the folders that hold installed dependencies where git ignores them.
pub fn dependency_folders() -> BTreeSet<&'static str> {
    ECOSYSTEMS.iter().flat_map(|each| each.dependency_folders).copied().collect()
}

/// Whether `path` is in, or is, a folder of installed packages such as `node_modules`.
pub fn is_installed_package(path: &str) -> bool {
    path.split('/').any(|segment| ECOSYSTEMS.iter().any(|each| each.package_folders.contains(&segment)))
}

/// Whether `path` is in a folder that a build, a test run or an installer writes to.
pub fn is_generated(path: &str) -> bool {
    is_installed_package(path) || is_build_output(path)
}

/// Whether `path` is in a folder that a build or a test run writes to.
pub fn is_build_output(path: &str) -> bool {
    path.split('/').any(|segment| ECOSYSTEMS.iter().any(|each| each.output_folders.contains(&segment)))
}

/// Compares without regard to case, as `just` does, and as every tool does on macOS and Windows.
/// This runs for every file of a project, and so allocates nothing.
fn matches_any(patterns: &[&str], path: &str) -> bool {
    patterns.iter().any(|pattern| matches_by(pattern, path, <[u8]>::eq_ignore_ascii_case))
}

pub fn matches_pattern(pattern: &str, path: &str) -> bool {
    matches_by(pattern, path, |one, other| one == other)
}

fn matches_by(pattern: &str, path: &str, is_same: impl Fn(&[u8], &[u8]) -> bool + Copy) -> bool {
    let is_slash = |byte: &u8| *byte == b'/';
    let mut segments = path.as_bytes().rsplit(is_slash);
    let mut parts = pattern.as_bytes().rsplit(is_slash);
    parts.all(|part| segments.next().is_some_and(|segment| matches_segment(part, segment, is_same)))
}

fn matches_segment(pattern: &[u8], name: &[u8], is_same: impl Fn(&[u8], &[u8]) -> bool + Copy) -> bool {
    let Some(star) = pattern.iter().position(|byte| *byte == b'*') else { return is_same(pattern, name) };
    name.get(..star).is_some_and(|start| is_same(&pattern[..star], start))
        && (star..=name.len()).any(|skipped| matches_segment(&pattern[star + 1..], &name[skipped..], is_same))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_whole_segments_at_the_end_of_a_path() {
        for path in ["a/.cargo/config.toml", "vite.unit.config.mts", "JUSTFILE", "é/é.mk", "sub/go.mod"] {
            assert!(can_exclude_tests(path), "{path}");
        }
        for path in ["config.toml", "my.cargo/config", "pytest.ini/a.md", "not-pytest.ini", "vite.ts"] {
            assert!(!can_exclude_tests(path), "{path}");
        }
    }

    #[test]
    fn a_folder_called_vendor_or_build_can_hold_the_projects_own_tests() {
        assert!(!is_installed_package("vendor/a_test.go") && !is_installed_package("build/test_a.py"));
        assert!(is_installed_package("a/node_modules/b/c.test.js"));
        assert!(is_generated("dist/a.js") && is_generated("node_modules/a.js") && !is_generated("src/a.js"));
    }

    #[test]
    fn no_extension_belongs_to_two_ecosystems() {
        let mut seen = BTreeSet::new();
        for extension in ECOSYSTEMS.iter().flat_map(|each| each.extensions) {
            assert!(seen.insert(extension), "{extension}");
        }
    }
}
