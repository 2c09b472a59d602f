//! Finds the tests that a change adds or edits, with no token to go by.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::ecosystem;
use crate::proof::code_lines::without_layout;
use crate::proof::coverage::LinkedTest;
use crate::proof::link::{FileScan, TestCase, Title, language_of};
use crate::proof::readers::{self, tests_of};
use crate::proof::runner_files;
use crate::proof::sides::{Sides, is_data};
use crate::proof::sources::Sources;

/// The scans of a change's test files, with the change and without it.
pub struct TestVersions {
    pub before: Vec<Arc<FileScan>>,
    pub after: Vec<Arc<FileScan>>,
}

/// What a change does to a test.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TestChange {
    /// The test is new, or has gained lines and lost none, as by a row in its table.
    Added,
    Edited,
    /// The test is as it was, and may read a table, a data file or a snapshot that has changed.
    MayRead,
    /// The test is a new or edited example in the documentation, which the project may never run.
    Doctest,
    /// The test is in a helper's file, and runs only if a test elsewhere inherits or includes it. It is edited, or else
    /// new, or newly inherited.
    Shared {
        is_new: bool,
    },
}

impl TestChange {
    /// Whether the change may rightly have a test of this kind that does not run.
    pub fn is_optional(self) -> bool {
        matches!(self, Self::MayRead | Self::Doctest | Self::Shared { .. })
    }
}

/// One test that a change concerns.
pub struct ChangedTest {
    pub linked: LinkedTest,
    pub change: TestChange,
    /// The lines of its source that are new.
    pub new_lines: String,
}

/// Where a change may have tests that cannot be told apart, so that the whole test command must stand for them.
#[derive(Default)]
pub struct UnreadTests {
    pub in_another_language: bool,
    /// In a plain script, or in a file of type tests.
    pub in_scripts: bool,
    /// In a data file, which some script of the suite may read.
    pub in_data: bool,
}

impl UnreadTests {
    pub fn of(sides: &Sides) -> Result<Self> {
        let mut unread = Self::default();
        for change in sides.tests.iter().filter(|change| change.new.is_some()) {
            if sides.keeps_its_code(change)? {
                continue;
            }
            if !ecosystem::is_code(&change.path) {
                unread.in_data |= !runner_files::changes_settings(sides.work, change)?;
                continue;
            }
            unread.in_another_language |=
                !sides.sources.scanning(|scanner| scanner.understands(&change.path))?;
            unread.in_scripts |= sides.scan(&change.path)?.is_some_and(|scan| {
                !scan.holds_tests()
                    && pattern!(r"(?m)^\s*(t\.\w+|assert[\w.]*|expect\w*)[ (<]").is_match(&scan.source)
            });
        }
        Ok(unread)
    }
}

impl TestVersions {
    pub fn of(sides: &Sides) -> Result<Self> {
        let work = sides.work;
        let scan = |sources: &Sources| -> Result<Vec<Arc<FileScan>>> {
            let files = work.paths().filter(|path| sources.is_test_file(path) && !is_data(path));
            let scans = sources.scanning(|scanner| scanner.scan_files(&Vec::from_iter(files)))?;
            Ok(scans.into_iter().map(Arc::new).collect())
        };
        let before = sides.sources.before(sides.config, work.snapshot.objects(), &work.changes)?;
        Ok(Self { before: scan(&before)?, after: scan(sides.sources)? })
    }
}

/// Returns each test with its source less its name and spacing, by which a renamed test is recognised. The conditions
/// under which it is built count as part of it, because a new one on its module or its file can switch it off.
pub fn with_bodies(scans: &[Arc<FileScan>]) -> Vec<(LinkedTest, String)> {
    let mut tests = Vec::new();
    for scan in scans {
        let conditions = language_of(&scan.file)
            .map(|language| language.build_conditions(&scan.source))
            .unwrap_or_default();
        tests.extend(tests_of(scan).map(|linked| {
            let mut body = linked.source().replacen(&linked.test.title.to_string(), "", 1);
            let last_byte = linked.test.bytes.end.saturating_sub(1);
            let governing = conditions.iter().filter(|condition| condition.governs.contains(&last_byte));
            body.extend(governing.map(|condition| condition.text.as_str()));
            (linked, without_layout(&body, char::is_whitespace))
        }));
    }
    tests
}

/// Returns the lines of a file that are in no test, and are neither imports nor comments.
pub fn outside_tests(scan: &FileScan) -> String {
    let is_in_a_test =
        |line: usize| scan.tests.iter().any(|test| (test.start_line..=test.end_line).contains(&line));
    let is_import = |line: &str| pattern!(r"^\s*(import|from|use|//|#)|require\(").is_match(line);
    let lines =
        scan.source.lines().zip(1..).filter(|(line, number)| !is_in_a_test(*number) && !is_import(line));
    Vec::from_iter(lines.map(|(line, _)| line)).join("\n")
}

pub fn find(sides: &Sides) -> Result<Vec<ChangedTest>> {
    let TestVersions { before, after } = TestVersions::of(sides)?;
    let old_tests = with_bodies(&before);
    let mut found: Vec<ChangedTest> = Vec::new();
    for linked in without_a_twin(with_bodies(&after), &old_tests) {
        let test = &linked.test;
        let is_in_a_found_test = found.iter().any(|outer| {
            outer.linked.test.file == test.file && outer.linked.test.bytes.contains(&test.bytes.start)
        });
        if is_in_a_found_test {
            continue;
        }
        let old = old_tests.iter().map(|(old, _)| old).find(|old| {
            (&old.test.title, &old.test.file, &old.test.suites) == (&test.title, &test.file, &test.suites)
        });
        let old_source = old.map_or("", LinkedTest::source);
        let new_lines = lines_not_in(linked.source(), old_source).join("\n");
        let is_new = lines_not_in(old_source, linked.source()).is_empty()
            && (old.is_none() || !new_lines.lines().all(says_only_when_it_runs));
        let change = if is_a_helper(&test.file) {
            TestChange::Shared { is_new }
        } else if is_new {
            TestChange::Added
        } else {
            TestChange::Edited
        };
        // An older test that is switched off gets a flag of its own.
        if test.skipped.is_none() || old.is_none() {
            found.push(ChangedTest { new_lines, linked: together_with_its_namesakes(linked), change });
        }
    }

    let (mut may_read, mut inherited) = (Vec::new(), Vec::new());
    for change in
        sides.tests.iter().filter(|change| change.new.is_some() && !ecosystem::is_generated(&change.path))
    {
        match after.iter().find(|scan| scan.file == change.path && scan.holds_tests()) {
            Some(_) if change.old.is_none() => {
                may_read.extend(readers::inherited_by(sides.sources, &change.path)?)
            }
            Some(scan) => {
                let old = before.iter().find(|old| old.file == scan.file).map(|old| outside_tests(old));
                let has_changed_tests = found.iter().any(|each| each.linked.test.file == scan.file);
                may_read.extend(
                    old.map(|old| readers_of_tables(scan, &old, has_changed_tests)).unwrap_or_default(),
                );
            }
            None if runner_files::changes_settings(sides.work, change)?
                || sides.keeps_its_code(change)? => {}
            // A new file without tests is a helper of the new tests, unless it takes its tests from another file.
            None if change.old.is_none() && ecosystem::is_code(&change.path) && !is_data(&change.path) => {
                inherited.extend(readers::inherited_by(sides.sources, &change.path)?);
                inherited.extend(readers::included_by(sides.sources, &change.path)?);
            }
            None => may_read.extend(readers::of_file(sides.sources, &change.path, found.is_empty())?),
        }
    }
    let place = |linked: &LinkedTest| (linked.test.file.clone(), linked.test.bytes.start);
    let mut seen: BTreeSet<_> = found.iter().map(|each| place(&each.linked)).collect();
    for (mut tests, change) in
        [(inherited, TestChange::Shared { is_new: true }), (may_read, TestChange::MayRead)]
    {
        tests.retain(|linked| linked.test.counts() && seen.insert(place(linked)));
        found.extend(tests.into_iter().map(|linked| ChangedTest {
            linked,
            change,
            new_lines: String::new(),
        }));
    }
    found.extend(changed_doctests(sides)?);
    Ok(found)
}

/// Whether a line is an attribute or a decorator that leaves a test out somewhere. Such a line checks nothing new.
fn says_only_when_it_runs(line: &str) -> bool {
    pattern!(r"^\s*(#\[cfg\(|#\[cfg_attr\(.*\bignore\b|@[\w.]*(skip|xfail|Disabled|Enabled))").is_match(line)
}

/// Returns the tests that are not an older one, as it was or renamed. An older test accounts for one only, because the
/// same body checks something else under another set-up.
fn without_a_twin(mut tests: Vec<(LinkedTest, String)>, older: &[(LinkedTest, String)]) -> Vec<LinkedTest> {
    let mut unmatched = HashMap::<_, Vec<&LinkedTest>>::new();
    for (old, body) in older {
        unmatched.entry((old.test.skipped.is_some(), body.clone())).or_default().push(old);
    }
    for needs_the_same_name in [true, false] {
        tests.retain(|(linked, body)| {
            let test = &linked.test;
            let Some(twins) = unmatched.get_mut(&(test.skipped.is_some(), body.clone())) else { return true };
            let is_twin = |old: &&LinkedTest| {
                !needs_the_same_name || old.test.file == test.file && old.test.name() == test.name()
            };
            twins.iter().position(is_twin).map(|at| twins.remove(at)).is_none()
        });
    }
    tests.into_iter().map(|(linked, _)| linked).collect()
}

/// Lets a table of tests take the results of the others that have its name in its file, as a copied one often has. Their
/// rows cannot be told apart, and they all answer for the same change. In Rust, namesakes are one test under several
/// `cfg` conditions, of which only one is built.
fn together_with_its_namesakes(linked: LinkedTest) -> LinkedTest {
    let test = &linked.test;
    let is_namesake = |other: &TestCase| other.bytes != test.bytes && other.name() == test.name();
    let may_share = test.counts()
        && (matches!(test.title, Title::Computed(_)) || ecosystem::has_extension(&test.file, &["rs"]));
    match &linked.scan {
        Some(scan) if may_share && scan.tests.iter().any(is_namesake) => {
            let tests = scan.tests.iter().filter(|other| !is_namesake(other)).cloned().collect();
            let scan = FileScan { tests, occurrences: Vec::new(), ..FileScan::clone(scan) };
            LinkedTest::new(linked.test, Some(Arc::new(scan)))
        }
        _ => linked,
    }
}

/// Whether a runner would pass over a file by its name.
fn is_a_helper(file: &str) -> bool {
    ecosystem::has_extension(file, &["py", "rb"]) && !pattern!(r"(test|spec)[^/]*$").is_match(file)
}

/// Returns the lines of `text` that `other` lacks. A comma that a new last row brings is no difference.
fn lines_not_in<'t>(text: &'t str, other: &str) -> Vec<&'t str> {
    let known: HashSet<_> = other.lines().map(|line| line.trim().trim_end_matches(',')).collect();
    text.lines()
        .filter(|line| !line.trim().is_empty() && !known.contains(line.trim().trim_end_matches(',')))
        .collect()
}

/// Returns the tests of a file that name something outside them which has changed, such as a table of cases.
fn readers_of_tables(scan: &Arc<FileScan>, old_outside: &str, has_changed_tests: bool) -> Vec<LinkedTest> {
    let outside = outside_tests(scan);
    let changed: HashSet<_> = lines_not_in(&outside, old_outside).into_iter().collect();
    let named = readers::of_table(scan, |line| changed.contains(line));
    if named.is_empty() && !changed.is_empty() && !has_changed_tests {
        tests_of(scan).collect()
    } else {
        named
    }
}

/// Returns the doctests to which the change adds a line.
fn changed_doctests(sides: &Sides) -> Result<Vec<ChangedTest>> {
    let mut found = Vec::new();
    for change in sides.product.iter().filter(|change| ecosystem::has_extension(&change.path, &["py", "rs"]))
    {
        let Some(scan) = sides.scan(&change.path)?.map(Arc::new) else { continue };
        let before = sides.work.text_of(change.old)?;
        for test in scan.tests.iter().filter(|test| test.is_doctest()) {
            let new_lines = lines_not_in(scan.source_of(test), &before).join("\n");
            if !new_lines.is_empty() {
                let linked = LinkedTest::new(test.clone(), Some(Arc::clone(&scan)));
                found.push(ChangedTest { linked, change: TestChange::Doctest, new_lines });
            }
        }
    }
    Ok(found)
}
