mod files;
mod idioms;
mod profiles;

use super::languages::rust_test_items;
use super::*;

/// What `AC-1` amounts to in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum LinkVerdict {
    Unlinked,
    Skipped,
    Hollow,
    Counts,
}
use LinkVerdict::*;

/// Scans the first of `sources`.
fn scan_with(profiles: &Profiles, sources: &[(&str, &str)]) -> FileScan {
    let read =
        |file: &str| Ok(sources.iter().find(|(name, _)| *name == file).map(|(_, text)| text.to_string()));
    let mut files: Vec<_> = sources.iter().map(|(name, _)| name.to_string()).collect();
    files.sort();
    Scanner::new(&read, &files, profiles).scan_file(sources[0].0).unwrap().unwrap()
}

fn scan(sources: &[(&str, &str)]) -> FileScan {
    static PROFILES: std::sync::LazyLock<Profiles> = std::sync::LazyLock::new(Profiles::default);
    scan_with(&PROFILES, sources)
}

fn verdict(scan: &FileScan) -> LinkVerdict {
    let linked = scan.occurrences.iter().filter(|found| found.token.criterion == AcId(1));
    let verdicts = linked.flat_map(|found| &found.tests).map(|&index| match &scan.tests[index] {
        TestCase { skipped: Some(_), .. } => Skipped,
        TestCase { asserts: true, .. } => Counts,
        _ => Hollow,
    });
    verdicts.max().unwrap_or(Unlinked)
}

/// Puts each case in place of the `…` in `frame`, and tries it with both kinds of line end.
fn check(file: &str, frame: &str, table: &[(LinkVerdict, &[&str])]) {
    let mut wrong = Vec::new();
    for (expected, cases) in table {
        for case in *cases {
            let source = frame.replace('…', case);
            let windows = format!("\u{feff}{}", source.replace('\n', "\r\n"));
            let found = [source, windows].map(|source| verdict(&scan(&[(file, &source)])));
            if found != [*expected; 2] {
                wrong.push(format!("{case:?}: {found:?}, not {expected:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn a_token_ends_at_a_word_boundary() {
    let show = |(at, token): (usize, Token)| match token.slice {
        Some(slice) => format!("{at}:{slice}/{}", token.criterion),
        None => format!("{at}:{}", token.criterion),
    };
    for (text, expected) in [
        ("AC-10 AC-01", "0:AC-10 6:AC-1"),
        ("X-AC-1.2", "2:AC-1"),
        ("AC-1a AC-1_x MAC-1 ac-1 AC-", ""),
        ("(01-01/AC-1, AC-2)", "1:01-01/AC-1 13:AC-2"),
        ("101-01/AC-1", "0:101-01/AC-1"),
        ("x-01-01/AC-1", "8:AC-1"),
    ] {
        assert_eq!(tokens(text).map(show).collect::<Vec<_>>().join(" "), expected, "{text}");
    }
    assert_eq!(tokens_in_name("T/a_01-01/AC-1_b").map(show).collect::<Vec<_>>(), ["4:01-01/AC-1"]);
}

#[test]
fn titles_keep_their_literal_pieces() {
    let source = r#"describe('a\'b', () => { it(`a ${x} b`, f); it.each(r)("a %s b", f); it(row.name, f) })"#;
    let tests = scan(&[("a.test.js", source)]).tests;
    let computed = |pieces: [&str; 2]| Title::Computed(pieces.map(String::from).into());
    let titles: Vec<_> = tests.iter().map(|test| test.title.clone()).collect();
    assert_eq!(titles, [computed(["a ", " b"]), computed(["a ", " b"]), computed(["", ""])]);
    assert_eq!(tests[0].suites, [Title::Fixed("a'b".into())]);
}

#[test]
fn a_skip_names_its_marker_and_line() {
    let test = scan(&[("tests/a.rs", "// above\n#[test]\n#[ignore]\nfn a() {\n}\n")]).tests.remove(0);
    assert_eq!(test.skipped.as_deref(), Some("#[ignore] on line 3"));
    assert_eq!((test.start_line, test.end_line), (2, 5));
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    for (file, test) in [
        ("a.test.js", "it('AC-1', () => { expect(f()).toBe(1); … })"),
        ("tests/a.rs", "#[test] fn a() { /* AC-1 */ assert!(f()); m!(…); }"),
    ] {
        for deep in
            [format!("{}1{}", "f([".repeat(3000), "])".repeat(3000)), format!("a{}", ".b()".repeat(3000))]
        {
            assert_eq!(verdict(&scan(&[(file, &test.replace('…', &deep))])), Counts);
        }
    }
}

#[test]
fn rust_test_items_come_with_their_attributes() {
    let items =
        ["/// Doc.\n#[cfg(test)]\nmod tests;", "#[cfg(all(test, unix))]\nuse a::b;", "#[test]\nfn t() {}"];
    let source = format!(
        "#[cfg(not(test))]\nfn a() {{}}\n#[cfg(any(test, unix))]\nfn b() {{}}\n{}\nfn c() {{}}",
        items.join("\n")
    );
    assert_eq!(rust_test_items(&source).into_iter().map(|span| &source[span]).collect::<Vec<_>>(), items);
}
