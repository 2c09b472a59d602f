mod editing;
mod reading;

use std::fs;
use std::path::Path;

use super::*;

const CLEAN: &str = include_str!("../../../../fixtures/drafts/clean.md");

fn fixtures(folder: &str) -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/drafts").join(folder);
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths
        .map(|path| (path.file_stem().unwrap().display().to_string(), fs::read_to_string(path).unwrap()))
        .collect();
    files.sort();
    files
}

/// The clean plan with every `from` replaced.
fn variant(from: &str, to: &str) -> String {
    assert!(CLEAN.contains(from), "{from:?} is not in the clean plan");
    CLEAN.replace(from, to)
}

fn errors(text: &str) -> Vec<String> {
    read(text).errors().map(|finding| format!("{}: {}", finding.line, finding.message)).collect()
}

#[test]
fn a_test_is_named_as_pytest_or_as_vitest_prints_it() {
    let read = |text: &str| {
        text.parse::<super::NamedTest>().ok().map(|test| format!("{} | {}", test.file, test.name))
    };
    assert_eq!(read("t/a.py::Cap::test_x").unwrap(), "t/a.py | Cap::test_x");
    assert_eq!(read("t/a.ts::cap > holds").unwrap(), "t/a.ts | cap > holds");
    assert_eq!(read("t/a.ts > cap > of A::b").unwrap(), "t/a.ts | cap > of A::b");
    assert_eq!(read("check that 1.5 > 1"), None);
}
