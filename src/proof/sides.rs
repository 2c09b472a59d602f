//! Sorts the files of a change into the product, its tests, and the settings by which the tests run.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::config::Config;
use crate::model::ecosystem;
use crate::model::plan::external::gherkin::is_feature_file;
use crate::proof::code::ChangedSource;
use crate::proof::link::{self, FileScan, TestPlacement, language_of};
use crate::proof::sources::Sources;
use crate::proof::work::Work;
use crate::proof::{checks, command_files, runner_files};
use crate::storage::git::FileChange;

const TEST_FOLDERS: &[&str] = &[
    "test",
    "tests",
    "__tests__",
    "spec",
    "specs",
    "e2e",
    "unittests",
    "testsuite",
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
/// A larger source file is generated or bundled, and takes seconds to parse.
const MAX_PARSED_BYTES: u64 = 1 << 20;

/// Splits a path into its folder, with the closing `/`, and its file name.
pub fn split(path: &str) -> (&str, &str) {
    path.rfind('/').map_or(("", path), |slash| path.split_at(slash + 1))
}

fn is_under(path: &str, folders: &[&str]) -> bool {
    let is_listed = |segment: &str| folders.contains(&segment.to_lowercase().as_str());
    // Go passes over a folder such as `_test`, and .NET calls one `Shop.Tests`.
    let plain = |segment| str::rsplit(segment, '.').next().unwrap_or_default().trim_start_matches('_');
    split(path).0.split('/').any(|segment| is_listed(segment) || is_listed(plain(segment)))
}

/// Whether a file is there to measure or to show the product, and so may use the tests' data without being part of it.
fn is_beside_the_product(path: &str) -> bool {
    pattern!(
        r"(?i)(^|[/._-])(bench(es|marks?)?|perf|examples?|demos?|docs?|fuzz(ing)?|scripts|stories)[/._-]"
    )
    .is_match(path)
}

/// Whether a file is named like test support, as `run_tests.sh` and `jest.setup.js` are.
fn is_named_like_test_support(name: &str) -> bool {
    pattern!(r"(?i)(^|[._-])((run|setup)?tests?|test(util|helper|setup|support)s?|jest)([._-]|$)|^(factories|fixtures|mocks|fakes|stubs)\.")
        .is_match(name)
}

/// Whether a file belongs to a spec of Spec Kit, OpenSpec or Kiro. Their folders are called `specs`, and hold no tests.
fn is_a_written_spec(path: &str) -> bool {
    let home = pattern!(r"^(.*?/)??(openspec/|\.kiro/|specs/\d+-)").captures(path);
    home.is_some_and(|found| !link::is_test_path(found.get(1).map_or("", |above| above.as_str())))
        && !ecosystem::is_code(path)
}

pub fn is_data(path: &str) -> bool {
    is_under(path, DATA_FOLDERS)
}

/// A change's files, by their part in a proof.
pub struct Sides<'a> {
    pub work: &'a Work<'a>,
    pub config: &'a Config,
    pub sources: &'a Sources,
    /// The tests and their support files. The runner's changed settings and plug-ins are among them, since those must
    /// be the same on both sides of a proof.
    pub tests: Vec<&'a FileChange>,
    /// The product's files that can hold inline tests.
    pub inline: Vec<&'a FileChange>,
    /// The files that say how the project is built. They can be the work itself.
    pub manifests: Vec<&'a FileChange>,
    /// The product's files, those of `inline` included.
    pub product: Vec<&'a FileChange>,
    /// The modules that the runner's settings load, by their names without folder or extension.
    plug_ins: BTreeSet<String>,
}

impl<'a> Sides<'a> {
    /// `linked` are the files that hold linked tests, and `checks` are the criteria's commands.
    pub fn of(
        work: &'a Work<'a>,
        config: &'a Config,
        sources: &'a Sources,
        linked: &BTreeSet<&str>,
        checks: &[&str],
    ) -> Result<Self> {
        let settings = &config.verification;
        let harness = [settings.command(), settings.setup_command.as_deref()];
        let harness: Vec<_> = harness.into_iter().flatten().flat_map(command_files::programs_named).collect();
        let mut sides = Self {
            work,
            config,
            sources,
            tests: Vec::new(),
            inline: Vec::new(),
            manifests: Vec::new(),
            product: Vec::new(),
            plug_ins: runner_files::plug_ins(config, sources)?,
        };
        for change in &work.changes {
            let path = change.path.as_str();
            if is_a_written_spec(path) {
                sides.product.push(change);
                continue;
            }
            let is_checker = checks::is_named_like_a_test(path)
                && checks.iter().any(|command| command_files::runs(command, path));
            // A check may test the runner's settings themselves, as one that asks for a new task does.
            let sets_up_the_runner = checks.is_empty() && runner_files::changes_settings(work, change)?
                || sides.is_plug_in(path)?;
            if is_checker
                || sets_up_the_runner
                || harness.contains(&change.path)
                || sides.is_placed_with_tests(path)?
                || sides.is_read_by_tests_alone(path)?
            {
                sides.tests.push(change);
            } else if let Some(language) = language_of(path)
                && let Some(placement) =
                    language.test_placement(path, linked.contains(path), &|path| sources.read(path))?
            {
                match placement {
                    TestPlacement::WholeFile => sides.tests.push(change),
                    TestPlacement::Inline => {
                        sides.inline.push(change);
                        sides.product.push(change);
                    }
                }
            } else if linked.contains(path)
                || sources.is_test_file(path) && sides.scan(path)?.is_none_or(|scan| scan.holds_tests())
            {
                sides.tests.push(change);
            } else if sides.configures_tests(path)? {
                sides.manifests.push(change);
            } else {
                sides.product.push(change);
            }
        }
        Ok(sides)
    }

    pub fn scan(&self, path: &str) -> Result<Option<FileScan>> {
        self.sources.scanning(|scanner| scanner.scan_file(path))
    }

    /// Parses the product's changed files, where their language has a parser.
    pub fn changed_sources(&self) -> Result<Vec<ChangedSource>> {
        let (objects, mut texts) = (self.work.snapshot.objects(), Vec::new());
        for change in &self.product {
            if let Some(new) = change.new.filter(|entry| entry.is_file())
                && language_of(&change.path).is_some()
                && !ecosystem::is_installed_package(&change.path)
                && objects.size(new.id)? <= MAX_PARSED_BYTES
            {
                texts.push((&change.path, self.work.text_of(change.old)?, objects.text(new.id)?));
            }
        }
        let parsed =
            texts.into_par_iter().map(|(path, before, text)| ChangedSource::read(path, before, text));
        parsed.collect::<Vec<_>>().into_iter().filter_map(Result::transpose).collect()
    }

    /// Whether a source file's code is as it was. Without a parser, only its line ends may differ.
    pub fn keeps_its_code(&self, change: &FileChange) -> Result<bool> {
        if change.old.is_none() || !ecosystem::is_source(&change.path) || is_data(&change.path) {
            return Ok(false);
        }
        let (before, text) = (self.work.text_of(change.old)?, self.work.text_of(change.new)?);
        Ok(before.lines().eq(text.lines())
            || text.len() as u64 <= MAX_PARSED_BYTES
                && ChangedSource::read(&change.path, before, text)?
                    .is_some_and(|file| file.changes_only_comments))
    }

    /// Whether one of the product's files is a template or data that its code reads, as opposed to prose or a setting.
    pub fn is_read_by_the_product(&self, path: &str) -> Result<bool> {
        let is_about_the_project = pattern!(r"(?i)(^|/)(\.|readme|licen[sc]e|change|news|history|authors)");
        if ecosystem::is_code(path) && !ecosystem::needs_no_test(path) || is_about_the_project.is_match(path)
        {
            return Ok(false);
        }
        // These are mostly for people, so only code that opens one by its name shows that it is not.
        let needs_to_be_named = (pattern!(r"(?i)\.(md|markdown|rst|adoc|rdoc)$").is_match(path)
            || is_beside_the_product(path)
            || ecosystem::is_code(path))
            && !pattern!(r"(?i)(^|/)(templates?|prompts?)/").is_match(path);
        let (folder, name) = split(path);
        let folder_name = split(folder.trim_end_matches('/')).1;
        let is_its_name = |text: &str| {
            let (above, last) = split(text);
            let is_filled_in =
                last.contains(['{', '*', '%']) && last.rsplit('.').next() == name.rsplit('.').next();
            last == name || is_filled_in && !folder.is_empty() && above.ends_with(&format!("{folder_name}/"))
        };
        let opens_it = |line: &str| {
            let mut texts = line.split(['"', '\'', '`']).skip(1).step_by(2);
            line.contains("go:embed")
                && line.split([' ', '/']).any(|part| part == name || part == folder_name)
                || !pattern!(r"^\s*(//|#|\*|/\*)").is_match(line)
                    && texts.any(|text| !text.contains([' ', ':']) && is_its_name(text))
        };
        let names_it = |text: String| {
            if needs_to_be_named {
                return text.lines().any(opens_it);
            }
            text.contains(name)
                || !folder.is_empty() && text.split(['"', '\'', '`', '/']).any(|part| part == folder_name)
        };
        let is_product = |file: &&String| {
            ecosystem::is_code(file)
                && !link::is_test_path(file)
                && !is_beside_the_product(file)
                && !ecosystem::can_exclude_tests(file)
        };
        for file in self.sources.files().filter(is_product) {
            // What lies in a package beside its code is shipped with it.
            let home = split(file).0;
            if !needs_to_be_named && !home.is_empty() && folder.starts_with(home)
                || self.sources.read(file)?.is_some_and(names_it)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the runner's settings load a file, as a plug-in, a reporter or a set-up script.
    pub fn is_plug_in(&self, path: &str) -> Result<bool> {
        let stem = split(path).1.rsplit_once('.').unwrap_or_default().0;
        Ok(ecosystem::is_source(path) && self.plug_ins.contains(stem) && !self.product_imports(stem, path)?)
    }

    /// Whether a file's name or folder makes it test material.
    fn is_placed_with_tests(&self, path: &str) -> Result<bool> {
        let (name, language) = (split(path).1, language_of(path));
        if name.split('.').skip(1).any(|kind| DATA_KINDS.contains(&kind))
            || language.is_some_and(|language| language.is_test_file_name(name))
        {
            return Ok(true);
        }
        if is_feature_file(path) {
            return Ok(true);
        }
        // A web application's `features/` holds its product, so the steps are known by the feature files beside them.
        let steps =
            pattern!(r"^(.*/)?(steps/|step[_-]?definitions/|support/|environment\.py$)").captures(path);
        if let Some(folder) = steps.and_then(|found| found.get(1))
            && folder.as_str().ends_with("features/")
            && self.sources.files().any(|file| file.starts_with(folder.as_str()) && is_feature_file(file))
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
        let holds_tests =
            self.sources.scanning(|scanner| scanner.scan_file(path))?.is_some_and(|scan| scan.holds_tests());
        Ok(holds_tests || !self.product_imports(split(folder.trim_end_matches('/')).1, path)?)
    }

    /// Whether a file holds cases that a test names and no other code does, wherever it lies.
    fn is_read_by_tests_alone(&self, path: &str) -> Result<bool> {
        let holds_cases = pattern!(
            r"(?i)(^|[/._-])(test\w*|specs?|cases?|samples?|examples?|corpus|vectors?|expected|inputs?)[/._-]"
        );
        if ecosystem::is_code(path)
            || ecosystem::can_exclude_tests(path)
            || path.starts_with('.')
            || !holds_cases.is_match(path)
        {
            return Ok(false);
        }
        let (folder, name) = split(path);
        let folder = split(folder.trim_end_matches('/')).1;
        let mentions = [name.to_owned(), format!("{folder}/"), format!("{folder}\""), format!("{folder}'")];
        let mentions = &mentions[..if holds_cases.is_match(&format!("{folder}/")) { 4 } else { 1 }];
        let mut has_a_reader = false;
        for file in
            self.sources.files().filter(|file| ecosystem::is_code(file) && !is_beside_the_product(file))
        {
            let text = self.sources.read(file)?.unwrap_or_default();
            if mentions.iter().any(|mention| text.contains(mention)) {
                if !link::is_test_path(file) {
                    return Ok(false);
                }
                has_a_reader = true;
            }
        }
        Ok(has_a_reader)
    }

    /// Whether a file says how tests are built, found or set up.
    fn configures_tests(&self, path: &str) -> Result<bool> {
        let name = split(path).1;
        if ecosystem::can_exclude_tests(path) || ecosystem::is_lock_file(path) {
            return Ok(true);
        }
        Ok(is_named_like_test_support(name)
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
                || is_beside_the_product(file)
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
