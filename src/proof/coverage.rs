//! Finds the tests that are linked to each criterion of a slice, and the outcome of each.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::error::Result;
use crate::base::hash::sha256;
use crate::base::ids::{AcId, Slice, SliceId};
use crate::base::pattern::pattern;
use crate::base::redact::redact;
use crate::base::report::{abridged, one_line};
use crate::model::plan::{NamedTest, Plan};
use crate::model::policy::CoverageScheme;
use crate::proof::code_lines::without_layout;
use crate::proof::link::{self, FileScan, Occurrence, TestCase, Title, Token};
use crate::proof::ownership::{TestOwnership, TokenHolder, unclear_token};
use crate::proof::runners::{ReportedStatus, ReportedTest, RunResults, StackFrame, TestOutcome};
use crate::proof::sources::{Sources, is_for_tests};
use crate::proof::{readers, table_rows};

/// A search for one slice's tokens, which knows how they are spelt and which files may hold them.
pub struct LinkSearch<'a> {
    pub sources: &'a Sources,
    /// The slice with its plan, whose criteria may name tests with `- test:`.
    pub planned: (&'a Slice, &'a Plan),
    pub scheme: CoverageScheme,
    /// Whether a file belongs to the slice. A bare token in any other file is another slice's.
    pub owns: &'a dyn Fn(&str) -> bool,
    pub ownership: &'a TestOwnership,
}

/// The tests and tokens that were found for one criterion.
#[derive(Clone)]
pub struct Links {
    /// The token that links a test to this criterion.
    pub token: String,
    /// How many test files were searched.
    pub searched: usize,
    pub tests: Vec<LinkedTest>,
    /// Tokens in test files that belong to no test.
    pub strays: Vec<StrayToken>,
    /// Text that was probably meant as a token, but is not one.
    pub near_misses: Vec<StrayToken>,
}

/// A token, or something like one, that links no test.
#[derive(Clone)]
pub struct StrayToken {
    pub file: String,
    pub line: usize,
    /// The reason, as a phrase that follows the file and line in a message.
    pub why: String,
    pub remedy: String,
    /// Whether it may still turn up in the name of a test as the runner reports it, which one in a comment cannot.
    pub may_name_a_test: bool,
}

/// A test that is linked to a criterion, with its outcome in the latest run.
#[derive(Clone)]
pub struct LinkedTest {
    pub test: TestCase,
    /// The scan of its file; `None` for a test that is known only from a runner's report.
    pub scan: Option<Arc<FileScan>>,
    /// The result whose name holds the token, where the source shows no link.
    pub named: Option<ReportedTest>,
    pub outcome: TestOutcome,
    /// Whether it has no assertion, and counts because the product crashes under it without the work.
    pub shows_a_crash_is_gone: bool,
}

impl Links {
    /// Returns links that no token made.
    pub fn to(tests: Vec<LinkedTest>) -> Self {
        Self { token: String::new(), searched: 0, tests, strays: Vec::new(), near_misses: Vec::new() }
    }

    pub(super) fn add(&mut self, tests: Vec<LinkedTest>) {
        for new in tests {
            if self.tests.iter().all(|linked| linked.test != new.test) {
                self.tests.push(new);
            }
        }
    }

    /// The tests that stand as evidence.
    pub fn counting(&self) -> impl Iterator<Item = &LinkedTest> {
        self.tests.iter().filter(|linked| linked.counts())
    }

    /// The tests that only call code, where no test counts. They can still show that a crash is gone.
    pub fn only_calling(&self) -> impl Iterator<Item = &LinkedTest> {
        let has_none = self.counting().next().is_none();
        self.tests
            .iter()
            .filter(move |linked| has_none && linked.test.skipped.is_none() && linked.calls_code())
    }

    /// Lets the tests of [`Self::only_calling`] count, once they are known to show that a crash is gone.
    pub fn count_tests_that_only_call(&mut self) {
        if self.counting().next().is_none() {
            for linked in &mut self.tests {
                linked.shows_a_crash_is_gone = linked.calls_code();
            }
        }
    }

    pub fn is_mentioned(&self) -> bool {
        !self.tests.is_empty() || !self.strays.is_empty()
    }

    pub fn failed(&self) -> impl Iterator<Item = (&LinkedTest, Option<&String>)> {
        self.tests.iter().filter_map(|linked| match &linked.outcome {
            TestOutcome::Failed(why) => Some((linked, why.as_ref())),
            _ => None,
        })
    }
}

impl LinkedTest {
    pub fn new(test: TestCase, scan: Option<Arc<FileScan>>) -> Self {
        Self { test, scan, named: None, outcome: TestOutcome::Unknown, shows_a_crash_is_gone: false }
    }

    pub fn counts(&self) -> bool {
        self.test.counts() || self.shows_a_crash_is_gone && self.test.skipped.is_none()
    }

    /// Returns its source, which is empty for a test that is known only from a runner's report.
    pub fn source(&self) -> &str {
        self.scan.as_ref().map_or("", |scan| scan.source_of(&self.test))
    }

    /// Whether it calls something other than an assertion or its runner.
    fn calls_code(&self) -> bool {
        let title = self.test.title.to_string();
        let calls = pattern!(r"([\w.]+)\(").captures_iter(self.source()).map(|call| call.extract::<1>().1[0]);
        calls.into_iter().any(|call| {
            !link::is_named_like_assertion(call)
                && !["it", "test", "function", "func", "t.Run", &title].contains(&call)
        })
    }

    pub fn line(&self) -> Option<usize> {
        Some(self.test.start_line).filter(|line| *line > 0)
    }

    pub fn name(&self) -> String {
        self.named.as_ref().map_or_else(|| self.test.name(), ReportedTest::full_name)
    }

    /// A digest of the test's source. Spacing is left out, so that reformatting is not taken for an
    /// edit.
    pub fn digest(&self) -> Option<String> {
        Some(sha256(&without_layout(self.scan.as_ref()?.source_of(&self.test), char::is_whitespace)))
    }

    fn siblings(&self) -> &[TestCase] {
        self.scan.as_ref().map_or(&[], |scan| &scan.tests)
    }

    /// Each test of its file, as if it were linked too.
    pub fn with_siblings(&self) -> impl Iterator<Item = Self> {
        self.siblings().iter().map(|test| Self { test: test.clone(), ..self.clone() })
    }

    /// Returns the project's part of the stack, if the test crashed in a run and failed no assertion.
    pub fn crash_in<'r>(&'r self, results: &'r RunResults) -> Option<&'r [StackFrame]> {
        let is_meant =
            |result: &&ReportedTest| self.named.as_ref().is_none_or(|named| named.path == result.path);
        let rows = results.rows(&self.test, self.siblings());
        let mut failed =
            rows.into_iter().filter(is_meant).filter(|row| row.outcome == ReportedStatus::Failed);
        if failed.any(|row| row.crash.is_none() && row.detail.is_some()) {
            return None;
        }
        let mut failed =
            self.results_in(results).into_iter().filter(|result| result.outcome == ReportedStatus::Failed);
        failed.find_map(|result| result.crash.as_deref())
    }

    /// Returns this test's own results in a run, and those of its subtests.
    pub fn results_in<'r>(&'r self, results: &'r RunResults) -> Vec<&'r ReportedTest> {
        match &self.named {
            Some(named) => results
                .tests
                .iter()
                .filter(|result| (&named.file, &named.path) == (&result.file, &result.path))
                .collect(),
            None => results.results_of(&self.test, self.siblings()),
        }
    }

    /// Whether a result is one of [`Self::results_in`].
    fn accounts_for(&self, results: &RunResults, result: &ReportedTest) -> bool {
        match &self.named {
            Some(named) => (&named.file, &named.path) == (&result.file, &result.path),
            None => results.accounts_for(&self.test, self.siblings(), result),
        }
    }

    /// The test's outcome in a run. A test that is linked through one row of a table gets that row's
    /// outcome.
    pub fn outcome_in(&self, results: &RunResults) -> TestOutcome {
        let Some(named) = &self.named else { return results.outcome_of(&self.test, self.siblings()) };
        let rows = || {
            results.tests.iter().filter(|result| (&result.file, &result.path) == (&named.file, &named.path))
        };
        let with = |outcome| rows().find(|result| result.outcome == outcome);
        match (with(ReportedStatus::Failed), with(ReportedStatus::Passed), with(ReportedStatus::Skipped)) {
            (Some(failed), ..) => TestOutcome::Failed(failed.detail.clone()),
            (_, Some(_), _) => TestOutcome::Passed,
            (.., Some(skipped)) => TestOutcome::Skipped(skipped.detail.clone()),
            _ => match results.outcome_of(&self.test, self.siblings()) {
                outcome @ (TestOutcome::Broken(_) | TestOutcome::NotRun(_) | TestOutcome::Unknown) => outcome,
                _ => TestOutcome::NotRun("was not reported under that name".into()),
            },
        }
    }
}

impl LinkSearch<'_> {
    pub fn token(&self, id: AcId) -> String {
        match self.scheme {
            CoverageScheme::Bare => id.to_string(),
            CoverageScheme::PhaseQualified => format!("{}/{id}", self.planned.0.id),
        }
    }

    /// Whether a token can refer to `slice` under `scheme`. A bare one must also pass
    /// [`Self::may_link`].
    pub fn accepts(slice: SliceId, scheme: CoverageScheme, token: &Token) -> bool {
        token.slice.map_or(scheme == CoverageScheme::Bare, |named| named == slice)
    }

    /// Returns a test of whether a token can refer to this slice, which threads can share.
    pub(super) fn acceptor(&self) -> impl Fn(&Token) -> bool + Sync {
        let (slice, scheme) = (self.planned.0, self.scheme);
        move |token| Self::accepts(slice.id, scheme, token) && !token.names_another_phase(slice)
    }

    /// Adds the tests that a token links, apart from those of another slice that has the same id.
    fn add_own(&self, links: &mut Links, token: &Token, tests: Vec<LinkedTest>) -> Result<()> {
        let (slice, id) = (self.planned.0, token.criterion);
        for linked in tests {
            let is_ambiguous = token.slice.is_some() && token.phase.is_none();
            match if is_ambiguous {
                self.ownership.of_token(self.sources, slice, id, &linked)?
            } else {
                TokenHolder::ThisSlice
            } {
                TokenHolder::ThisSlice if linked.named.is_some() => links.tests.push(linked),
                TokenHolder::ThisSlice => links.add(vec![linked]),
                TokenHolder::Another => {}
                TokenHolder::Unclear(other) => {
                    let ((why, remedy), test) = (unclear_token(slice, other, id), linked.test);
                    let miss = StrayToken {
                        file: test.file,
                        line: test.start_line,
                        why,
                        remedy,
                        may_name_a_test: false,
                    };
                    if links
                        .near_misses
                        .iter()
                        .all(|known| (&known.file, known.line) != (&miss.file, miss.line))
                    {
                        links.near_misses.push(miss);
                    }
                }
            }
        }
        Ok(())
    }

    pub fn may_link(&self, file: &str) -> bool {
        self.scheme == CoverageScheme::PhaseQualified || (self.owns)(file)
    }

    pub fn find(&self, criteria: impl IntoIterator<Item = AcId>) -> Result<BTreeMap<AcId, Links>> {
        let candidates: Vec<_> =
            self.sources.test_files().filter(|file| self.may_link(file)).cloned().collect();
        let scans = self.sources.scanning(|scanner| scanner.scan(&candidates, &self.acceptor()))?;
        self.link(&scans.into_iter().map(Arc::new).collect::<Vec<_>>(), candidates.len(), criteria)
    }

    /// Adds the tests that the plan names.
    fn link_named(&self, all: &mut BTreeMap<AcId, Links>) -> Result<()> {
        let ((slice, plan), mut scans) = (self.planned, BTreeMap::new());
        for criterion in &plan.criteria {
            let Some(links) = all.get_mut(&criterion.id) else { continue };
            for NamedTest { file, name } in &criterion.tests {
                let scan = self.scan_once(&mut scans, file)?;
                let (tests, path) =
                    (scan.as_ref().map_or(&[][..], |scan| &scan.tests), name.replace("::", " > "));
                let mut found: Vec<_> =
                    tests.iter().filter(|test| [name, &path].contains(&&one_line(&test.name()))).collect();
                if found.is_empty() {
                    found = tests.iter().filter(|test| test.title.to_string() == *name).collect();
                }
                let mut followed = Vec::new();
                if found.is_empty() {
                    for recorded in self.ownership.settled_in(criterion.id, file) {
                        if [name, &path].contains(&&one_line(&recorded.name))
                            || recorded.name.ends_with(&format!(" > {name}"))
                        {
                            followed.extend(
                                recorded
                                    .follow(self.sources, &mut |file| self.scan_once(&mut scans, file))?,
                            );
                        }
                    }
                }
                if found.is_empty() && followed.is_empty() {
                    let why = format!("names the test `{name}`, and {file} has none of that name");
                    let remedy = format!(
                        "correct the `- test:` line, or write `{}` in the test if it was renamed or moved",
                        links.token
                    );
                    links.near_misses.push(StrayToken {
                        file: slice.plan_path(),
                        line: criterion.line,
                        why,
                        remedy,
                        may_name_a_test: false,
                    });
                }
                links
                    .add(found.into_iter().map(|test| LinkedTest::new(test.clone(), scan.clone())).collect());
                links.add(followed);
            }
        }
        Ok(())
    }

    /// Like [`LinkSearch::find`], among files that were scanned for several slices at once.
    pub fn link(
        &self,
        scans: &[Arc<FileScan>],
        searched: usize,
        criteria: impl IntoIterator<Item = AcId>,
    ) -> Result<BTreeMap<AcId, Links>> {
        let empty = |id| Links { token: self.token(id), searched, ..Links::to(Vec::new()) };
        let mut all: BTreeMap<_, _> = criteria.into_iter().map(|id| (id, empty(id))).collect();
        let accepts = self.acceptor();
        for scan in scans.iter().filter(|scan| self.may_link(&scan.file)) {
            for occurrence in scan.occurrences.iter().filter(|each| accepts(&each.token)) {
                let Some(links) = all.get_mut(&occurrence.token.criterion) else { continue };
                let tests = self.tests_linked_by(scan, occurrence)?;
                if tests.is_empty() {
                    links.strays.push(stray(scan, occurrence));
                }
                self.add_own(links, &occurrence.token, tests)?;
            }
        }
        self.link_named(&mut all)?;
        self.link_by_spec(&mut all)?;
        self.link_outside_test_files(&mut all)?;
        Ok(all)
    }

    fn tests_linked_by(&self, scan: &Arc<FileScan>, token: &Occurrence) -> Result<Vec<LinkedTest>> {
        if token.tests.is_empty() {
            return readers::of_token(self.sources, scan, token);
        }
        let tests = token.tests.iter().filter_map(|index| scan.tests.get(*index));
        Ok(tests.map(|test| LinkedTest::new(test.clone(), Some(Arc::clone(scan)))).collect())
    }

    /// Looks in data files and in Python's doctests for the criteria that have no test yet.
    fn link_outside_test_files(&self, all: &mut BTreeMap<AcId, Links>) -> Result<()> {
        let has_a_check =
            |id: &AcId| self.planned.1.criteria.iter().any(|each| each.id == *id && each.check.is_some());
        let unlinked: Vec<_> = all
            .iter()
            .filter(|(id, links)| links.tests.is_empty() && !has_a_check(id))
            .map(|(id, _)| *id)
            .collect();
        if unlinked.is_empty() {
            return Ok(());
        }
        let accepts = self.acceptor();
        let is_wanted = |token: &Token| accepts(token) && unlinked.contains(&token.criterion);
        let files = self.sources.other_files_with_tokens()?.iter();
        let files = files.filter(|(file, tokens)| tokens.iter().any(is_wanted) && self.may_link(file));
        let files = Vec::from_iter(files.map(|(file, _)| file.clone()));
        for scan in
            self.sources.scanning(|scanner| scanner.scan(&files, &is_wanted))?.into_iter().map(Arc::new)
        {
            for occurrence in &scan.occurrences {
                let mut tests = self.tests_linked_by(&scan, occurrence)?;
                // The test globs say which files' own tests count.
                tests.retain(|linked| {
                    linked.test.is_doctest() || linked.test.file != scan.file && is_for_tests(&scan.file)
                });
                if let Some(links) = all.get_mut(&occurrence.token.criterion) {
                    self.add_own(links, &occurrence.token, tests)?;
                }
            }
        }
        Ok(())
    }

    /// Sets the outcome of each linked test, and links the tests whose reported names hold a token.
    pub fn observe(&self, all: &mut BTreeMap<AcId, Links>, results: &RunResults) -> Result<()> {
        let (mut scans, accepts) = (BTreeMap::new(), self.acceptor());
        for result in &results.tests {
            let name = result.full_name();
            for (_, token) in link::tokens_in_name(&name).filter(|(_, token)| accepts(token)) {
                let Some(links) = all.get_mut(&token.criterion) else { continue };
                let is_known = |linked: &LinkedTest| linked.accounts_for(results, result);
                let in_reach =
                    token.slice.is_some() || result.file.as_deref().is_some_and(|file| self.may_link(file));
                if !in_reach {
                    continue;
                }
                // A token in one row of a table must not borrow the other rows' results.
                links.tests.retain(|linked| {
                    linked.named.is_some()
                        || link::tokens(&linked.test.name()).any(|(_, own)| own.criterion == token.criterion)
                        || !is_known(linked)
                });
                if !links.tests.iter().any(is_known) {
                    let scan = result
                        .file
                        .as_deref()
                        .map(|file| self.scan_once(&mut scans, file))
                        .transpose()?
                        .flatten();
                    self.add_own(links, &token, vec![linked_by_name(results, result, scan)])?;
                }
            }
        }
        for (id, links) in all {
            let narrowed =
                |linked: LinkedTest| self.rows_meant(*id, &linked, results).unwrap_or_else(|| vec![linked]);
            links.tests = std::mem::take(&mut links.tests).into_iter().flat_map(narrowed).collect();
            for linked in &mut links.tests {
                linked.outcome = linked.outcome_in(results);
            }
        }
        Ok(())
    }

    /// The rows that a criterion's tokens link, if every one of them in this test is a comment on a row.
    fn rows_meant(&self, id: AcId, linked: &LinkedTest, results: &RunResults) -> Option<Vec<LinkedTest>> {
        if linked.named.is_some() {
            return None;
        }
        let scan = linked.scan.as_ref()?;
        let links_it = |each: &&Occurrence| {
            each.token.criterion == id
                && self.acceptor()(&each.token)
                && each.tests.iter().any(|index| scan.tests.get(*index) == Some(&linked.test))
        };
        let row = |each| {
            let source = table_rows::commented_row(scan, &linked.test, each)?;
            let result = table_rows::named_after(&source, &results.rows(&linked.test, &scan.tests))?;
            Some(LinkedTest { named: Some(result.clone()), ..linked.clone() })
        };
        let rows: Option<Vec<_>> = scan.occurrences.iter().filter(links_it).map(row).collect();
        rows.filter(|rows| !rows.is_empty())
    }

    fn scan_once(
        &self,
        scans: &mut BTreeMap<String, Option<Arc<FileScan>>>,
        file: &str,
    ) -> Result<Option<Arc<FileScan>>> {
        if !scans.contains_key(file) {
            scans.insert(
                file.to_owned(),
                self.sources.scanning(|scanner| scanner.scan_file(file))?.map(Arc::new),
            );
        }
        Ok(scans.get(file).cloned().flatten())
    }
}

/// Links a result whose name holds a token. If the test's source is found, it must still assert, so that
/// a name cannot make an empty test count.
fn linked_by_name(results: &RunResults, result: &ReportedTest, scan: Option<Arc<FileScan>>) -> LinkedTest {
    let owner = scan.as_ref().and_then(|scan| {
        let owners = scan.tests.iter().filter(|test| results.accounts_for(test, &scan.tests, result));
        owners.max_by_key(|test| test.suites.len()).cloned()
    });
    let named = Some(result.clone());
    if let Some(test) = owner {
        return LinkedTest { named, ..LinkedTest::new(test, scan) };
    }
    let mut titles: Vec<_> = result.path.iter().cloned().map(Title::Fixed).collect();
    let line = result.line.unwrap_or(0);
    let test = TestCase {
        file: result.file.clone().unwrap_or_default(),
        language: None,
        title: titles.pop().unwrap_or(Title::Fixed(String::new())),
        suites: titles,
        start_line: line,
        end_line: line,
        bytes: 0..0,
        asserts: true,
        skipped: None,
    };
    LinkedTest { named, ..LinkedTest::new(test, None) }
}

/// Explains why a token links no test.
pub fn stray(scan: &FileScan, occurrence: &Occurrence) -> StrayToken {
    let (why, remedy) = match (&scan.profile, scan.syntax_error) {
        (None, _) => (
            "has the token, but no parser or profile reads that kind of file".to_owned(),
            "put the token in the test's name and set verification.testReports, or add one of verification.coverageProfiles",
        ),
        (_, Some(line)) => (
            format!(
                "has the token outside any test that could be read: the syntax on line {line} is not understood"
            ),
            "fix that line",
        ),
        _ => (
            "has the token outside any test".to_owned(),
            "move it into a live test's title or body, or into the comment directly above one",
        ),
    };
    let may_name_a_test = !pattern!(r"^(//|/\*|\* |#[^\[])").is_match(&occurrence.snippet);
    StrayToken {
        file: scan.file.clone(),
        line: occurrence.line,
        why,
        remedy: remedy.to_owned(),
        may_name_a_test,
    }
}

/// Returns the lines of a test in which it asserts, or else its first lines, for a reviewer to read.
pub fn assertion_in(source: &str) -> String {
    const MOST_LINES: usize = 4;
    let calls = pattern!(
        r"(?i)assert|\bexpect\w*\s*[(.{!]|\bshould\b|raises|throws|require\.|\bt\.(error|fatal|is|deep)|^\s*[\w.]+\(t,"
    );
    let asserts = |line: &str| calls.is_match(&pattern!(r#""(\\.|[^"\\])*""#).replace_all(line, ""));
    // In Go, the condition is on the line before the call that fails the test.
    let is_a_condition =
        |line: &str, next: &str| pattern!(r"^\s*(\} else )?if ").is_match(line) && asserts(next);
    let is_about_an_error = |line: &str| pattern!(r"\bif (.*; )?err\w* != nil \{").is_match(line);
    let all = Vec::from_iter(source.lines());
    let (mut lines, mut error_checks) = (Vec::new(), Vec::new());
    for (index, line) in all.iter().copied().enumerate() {
        let (before, next) = (all[index.saturating_sub(1)], all.get(index + 1).copied().unwrap_or_default());
        if asserts(line) || is_a_condition(line, next) {
            let list = if is_about_an_error(line) || is_about_an_error(before) {
                &mut error_checks
            } else {
                &mut lines
            };
            list.push(line);
        }
    }
    // That a call gave no error says less than what the test compares.
    let lines = [lines, error_checks, all].into_iter().find(|lines| !lines.is_empty()).unwrap_or_default();
    redact(&Vec::from_iter(lines.into_iter().take(MOST_LINES).map(|line| abridged(line, 200))).join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_assertion_of_a_table_test_is_its_comparison() {
        let test = "func TestAge(t *testing.T) {
    rows := map[string]struct{ expectedAge int }{
        \"it should be 1\": {expectedAge: 1},
    }
    got, err := Age()
    if err != nil {
        t.Fatal(err)
    }
    if got < rows[0].expectedAge {
        t.Errorf(\"too young\")
    }
}";
        assert_eq!(assertion_in(test), "if got < rows[0].expectedAge {\nt.Errorf(\"too young\")");
        assert_eq!(
            assertion_in("x, err := f()\nif err != nil {\nt.Fatal(err)\n}"),
            "if err != nil {\nt.Fatal(err)"
        );
    }
}
