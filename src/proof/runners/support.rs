//! Builds projects and tests for this module's own tests.

use std::fs;

use tempfile::TempDir;

use crate::proof::link::{TestCase, Title, language_of};

pub fn project(files: &[(&str, &str)]) -> TempDir {
    let dir = tempfile::Builder::new().prefix("a project ").tempdir().unwrap();
    for (name, text) in files {
        let path = dir.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    dir
}

/// A one-line test. Titles are joined by ` > `, and `*` stands for a computed part.
pub fn case(file: &str, titles: &str, line: usize) -> TestCase {
    let title = |text: &str| {
        if text.contains('*') {
            Title::Computed(text.split('*').map(str::to_owned).collect())
        } else {
            Title::Fixed(text.to_owned())
        }
    };
    let mut suites: Vec<_> = titles.split(" > ").map(title).collect();
    let language = language_of(file);
    let title = suites.pop().unwrap();
    TestCase {
        file: file.to_owned(),
        language,
        suites,
        title,
        start_line: line,
        end_line: line,
        bytes: 0..0,
        asserts: true,
        skipped: None,
    }
}

/// Checks the start of each test's outcome as `Debug` shows it. The rows are each other's siblings.
#[track_caller]
pub fn expect(results: &super::RunResults, rows: &[(&str, &str, usize, &str)]) {
    let cases: Vec<_> = rows.iter().map(|&(file, titles, line, _)| case(file, titles, line)).collect();
    let check = |(test, row): (&TestCase, &(&str, &str, usize, &str))| {
        let outcome = format!("{:?}", results.outcome_of(test, &cases));
        (!outcome.starts_with(row.3)).then(|| format!("{row:?} is {outcome}"))
    };
    let wrong: Vec<_> = cases.iter().zip(rows).filter_map(check).collect();
    assert!(wrong.is_empty(), "{}\n{}", wrong.join("\n"), results.readable);
}
