//! Finds the tests that read a table, a data file or a helper. A new row there is a test, through those.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::ecosystem;
use crate::proof::changed_tests::outside_tests;
use crate::proof::coverage::LinkedTest;
use crate::proof::link::{self, FileScan, Occurrence};
use crate::proof::sides::{is_data, split};
use crate::proof::sources::Sources;

pub fn tests_of(scan: &Arc<FileScan>) -> impl Iterator<Item = LinkedTest> {
    scan.ordinary_tests().map(|test| LinkedTest::new(test.clone(), Some(Arc::clone(scan))))
}

/// Returns the tests of a file that name what is declared around those of its lines for which `is_meant` holds.
pub fn of_table(scan: &Arc<FileScan>, is_meant: impl Fn(&str) -> bool) -> Vec<LinkedTest> {
    let outside = outside_tests(scan);
    let declares = pattern!(
        r"^\s{0,4}(?:(?:export|pub|const|let|var|static|public|private|async|def|fn|func|function|final|[A-Z]\w*(?:<.*>|\[\])+)\s+)*\$?(\w+)\s*(?:[=(:]|\S*\s*=)"
    );
    let (mut names, mut current) = (BTreeSet::new(), None);
    for line in outside.lines() {
        current =
            declares.captures(line).and_then(|found| found.get(1)).map(|name| name.as_str()).or(current);
        if is_meant(line) {
            names.extend(current);
        }
    }
    // A data provider is named in the comment above its test, so the lines there count too.
    let names_one = |linked: &LinkedTest| {
        let above = scan.source[..linked.test.bytes.start].lines().rev().take(5);
        let above = above.take_while(|line| line.trim().is_empty() || line.contains('*'));
        above.chain([linked.source()]).flat_map(link::identifiers).any(|word| names.contains(word))
    };
    tests_of(scan).filter(names_one).collect()
}

/// Returns the tests of the files that name a data file, a snapshot or a helper, or else its folder. With
/// `or_else_all`, a file that nothing names may be read by any test.
pub fn of_file(sources: &Sources, path: &str, or_else_all: bool) -> Result<Vec<LinkedTest>> {
    let (folder, name) = split(path);
    let stem = name.split('.').next().unwrap_or(name);
    let mut texts = Vec::new();
    for file in sources.test_files().filter(|file| *file != path && !is_data(file)) {
        texts.push((file, sources.read(file)?.unwrap_or_default()));
    }
    let tests_in = |is_a_reader: &dyn Fn(&str, &str) -> bool| -> Result<Vec<LinkedTest>> {
        let mut tests = Vec::new();
        for (file, _) in texts.iter().filter(|(file, text)| is_a_reader(file, text)) {
            tests.extend(
                sources.scanning(|scanner| scanner.scan_file(file))?.map(Arc::new).iter().flat_map(tests_of),
            );
        }
        Ok(tests)
    };
    // A folder called `tests` says nothing about who reads a file in it.
    let folders = folder.rsplit('/').filter(|part| !["test", "tests", "src"].contains(part));
    for clue in [name, stem].into_iter().chain(folders).filter(|clue| clue.len() > 2) {
        let tests = tests_in(&|file, text| text.contains(clue) || name.starts_with(split(file).1))?;
        if !tests.is_empty() {
            return Ok(tests);
        }
    }
    tests_in(&|_, _| or_else_all)
}

/// Returns the tests that a token links by standing in a data file, or at a row of a table outside any test.
pub fn of_token(sources: &Sources, scan: &Arc<FileScan>, token: &Occurrence) -> Result<Vec<LinkedTest>> {
    let is_a_row = |line: &&str| {
        pattern!(r#"^\s+([(\[{"'`]|pytest\.param\(|yield |(Arguments\.of|arguments)\()"#).is_match(line)
    };
    let mut lines = scan.source.lines().skip(token.line - 1);
    let own = lines.next().unwrap_or_default();
    let is_a_comment = pattern!(r"^\s*(//|#|/\*)").is_match(own);
    let row = if is_a_comment { lines.next() } else { Some(own) }.filter(is_a_row);
    if scan.holds_tests() {
        return Ok(row.map(|row| of_table(scan, |line| line == row)).unwrap_or_default());
    }
    if row.is_none() && ecosystem::is_code(&scan.file) {
        return Ok(Vec::new());
    }
    // The other tests of a file that reads the data would be guarded for nothing.
    let (mut readers, name) = (of_file(sources, &scan.file, false)?, split(&scan.file).1);
    if readers.iter().any(|linked| linked.source().contains(name)) {
        readers.retain(|linked| linked.source().contains(name));
    }
    Ok(readers)
}

/// Returns the tests that a file's classes inherit from other files, through any number of classes.
pub fn inherited_by(sources: &Sources, path: &str) -> Result<Vec<LinkedTest>> {
    let parents_in = |text: &str| -> Vec<String> {
        let lists = pattern!(
            r"(?m)^\s*(?:(?:abstract|final|public) )*class \w+([^\n{]*)|^[ \t]+(?:include|use) (.+)"
        );
        let lists = lists.captures_iter(text).filter_map(|found| found.get(1).or(found.get(2)));
        lists.flat_map(|list| link::identifiers(list.as_str())).map(str::to_owned).collect()
    };
    let mut parents = BTreeSet::from_iter(parents_in(&sources.read(path)?.unwrap_or_default()));
    let mut others = Vec::from_iter(sources.test_files().filter(|file| *file != path && !is_data(file)));
    others.retain(|file| !parents.is_empty() && link::language_of(file) == link::language_of(path));
    let (mut tests, declarations) = (Vec::new(), pattern!(r"\b(?:class|module|trait) (\w+)[^\n]*"));
    let mut known = 0;
    while parents.len() > known {
        known = parents.len();
        for file in &others {
            let text = sources.read(file)?.unwrap_or_default();
            let declared = declarations.captures_iter(&text).filter(|found| parents.contains(&found[1]));
            let declared = Vec::from_iter(declared.map(|found| found[0].to_owned()));
            if !declared.is_empty()
                && let Some(scan) = sources.scanning(|scanner| scanner.scan_file(file))?
            {
                let is_inherited = |linked: &LinkedTest| {
                    linked.test.suites.iter().any(|suite| parents.contains(&suite.to_string()))
                };
                tests.extend(tests_of(&Arc::new(scan)).filter(is_inherited));
            }
            parents.extend(declared.iter().flat_map(|line| parents_in(line)));
        }
    }
    Ok(tests)
}

/// Returns the tests of the files that a suite with none of its own loads, as it does to include shared examples.
pub fn included_by(sources: &Sources, path: &str) -> Result<Vec<LinkedTest>> {
    let text = sources.read(path)?.unwrap_or_default();
    if !pattern!(r"\bdescribe\b").is_match(&text) && !pattern!(r"\.(test|spec)\.").is_match(path) {
        return Ok(Vec::new());
    }
    let words: BTreeSet<_> = link::identifiers(&text).collect();
    let mut tests = Vec::new();
    for file in sources.test_files().filter(|file| *file != path && !is_data(file)) {
        let stem = split(file).1.split('.').next().unwrap_or_default();
        if link::identifiers(stem).all(|word| words.contains(word)) {
            let scan = sources.scanning(|scanner| scanner.scan_file(file))?.map(Arc::new);
            tests.extend(scan.iter().flat_map(tests_of));
        }
    }
    Ok(tests)
}
