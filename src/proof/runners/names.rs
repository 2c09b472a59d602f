//! Decides whether a reported name could be that of a test in source, by each runner's spelling.

use super::ReportedTest;
use crate::base::pattern::pattern;
use crate::model::record::Runner;
use crate::proof::link::{Language, TestCase, Title};

/// How well a test accounts for a name. The better of two fits owns the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fit {
    /// A subtest's own result is closer to it than to its parent.
    depth: usize,
    fixed_titles: usize,
    literal_bytes: usize,
}

fn pieces(title: &Title) -> &[String] {
    match title {
        Title::Fixed(text) => std::slice::from_ref(text),
        Title::Computed(pieces) => pieces,
    }
}

pub fn titles(test: &TestCase) -> impl Iterator<Item = &Title> {
    test.suites.iter().chain([&test.title])
}

/// Whether `text` is the pieces in order, with anything between each two.
fn spells(pieces: &[impl AsRef<str>], text: &str) -> bool {
    match pieces {
        [] => false,
        [whole] => whole.as_ref() == text,
        [first, middle @ .., last] => {
            let inner = text.strip_prefix(first.as_ref()).and_then(|rest| rest.strip_suffix(last.as_ref()));
            let next =
                |rest, piece: &'_ _| str::split_once(rest, AsRef::<str>::as_ref(piece)).map(|(_, rest)| rest);
            inner.is_some_and(|inner| middle.iter().try_fold(inner, next).is_some())
        }
    }
}

/// Whether `path` is a suite around the test, or the test itself.
pub fn encloses(path: &[String], test: &TestCase) -> bool {
    path.len() <= test.suites.len() + 1
        && titles(test).zip(path).all(|(title, name)| spells(pieces(title), name))
}

pub fn fit(test: &TestCase, result: &ReportedTest) -> Option<Fit> {
    let path = &result.path[..];
    let depth = test.suites.len() + 1;
    let fits = match result.runner {
        Runner::Node | Runner::Vitest | Runner::Jest => fits_script(test, result),
        Runner::Junit if test.language != Some(Language::Python) => fits_report(test, result),
        Runner::Pytest | Runner::Junit => path.split_last().is_some_and(|(name, classes)| {
            let function = name.split('[').next().unwrap_or(name).to_owned();
            path.len() == depth && encloses(&[classes, &[function]].concat(), test)
        }),
        // rstest and test_case turn a function into a module of cases.
        Runner::Cargo | Runner::Nextest => path.get(..depth).is_some_and(|head| {
            let plain =
                |title| pieces(title).iter().map(|piece| piece.trim_start_matches("r#")).collect::<Vec<_>>();
            titles(test).zip(head).all(|(title, name)| spells(&plain(title), name))
        }),
        Runner::Go => fits_go(test, path),
        Runner::Tap => fits_report(test, result),
    };
    fits.then(|| Fit {
        depth,
        fixed_titles: titles(test).filter(|title| matches!(title, Title::Fixed(_))).count(),
        literal_bytes: titles(test).flat_map(pieces).map(String::len).sum(),
    })
}

fn fits_script(test: &TestCase, result: &ReportedTest) -> bool {
    let same = |title: &Title, name: &String| match title {
        // Vitest trims titles.
        Title::Fixed(text) => text.trim() == name.trim(),
        Title::Computed(pieces) => spells(pieces, name),
    };
    let Some((name, suites)) = result.path.split_last() else { return false };
    // A test in a function gets the suites of whoever calls it, and then only its line tells.
    let is_here = result.line.is_some_and(|line| (test.start_line..=test.end_line).contains(&line));
    let mut around = suites.iter();
    same(&test.title, name)
        && (is_here || suites.len() == test.suites.len())
        && test.suites.iter().all(|title| around.any(|name| same(title, name)))
}

/// A slash in a subtest's name cannot be told from one between names, so the whole is compared.
fn fits_go(test: &TestCase, path: &[String]) -> bool {
    let mut whole = vec![String::new()];
    for (index, title) in titles(test).enumerate() {
        for (position, piece) in pieces(title).iter().enumerate() {
            match whole.last_mut().filter(|_| position == 0) {
                Some(last) => last.extend([if index == 0 { "" } else { "/" }, &go_spelling(piece)]),
                None => whole.push(go_spelling(piece)),
            }
        }
    }
    let is_named = |path: &[String]| {
        let name = path.join("/");
        spells(&whole, &name) || spells(&whole, &pattern!(r"#\d{2,}(/|$)").replace_all(&name, "$1"))
    };
    // A suite's method may be given without its type, which is not named like a test.
    let is_method = |name: &String| name.starts_with("Test");
    is_named(path) || (path.get(1).is_some_and(is_method) && is_named(&path[1..]))
}

fn go_spelling(text: &str) -> String {
    let spell = |c: char| match c {
        _ if c.is_whitespace() => "_".to_owned(),
        '\x07' => r"\a".to_owned(),
        '\x08' => r"\b".to_owned(),
        _ if c.is_ascii_control() => format!(r"\x{:02x}", u32::from(c)),
        _ if pattern!(r"\p{C}").is_match(c.encode_utf8(&mut [0; 4])) => format!(r"\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    text.chars().map(spell).collect()
}

/// Reports join suites and names in any way, and add arguments after a method's name.
fn fits_report(test: &TestCase, result: &ReportedTest) -> bool {
    let Some((name, classes)) = result.path.split_last() else { return false };
    let method = pattern!(r"^(\w+)(\s*[(\[{]| with data set )").captures(name).and_then(|found| found.get(1));
    let title = pieces(&test.title);
    let is_whole = spells(title, name) || method.is_some_and(|method| spells(title, method.as_str()));
    // RSpec and others put the groups' words first. With no file, that could be any test's ending.
    let has_context = result.file.is_some() || !test.suites.is_empty();
    let mut endings = pattern!(r"\s|::").find_iter(name).map(|gap| &name[gap.end()..]);
    let is_named = is_whole || (has_context && endings.any(|ending| spells(title, ending)));

    let around = if is_whole { classes.join(" ") } else { result.full_name() };
    let is_mentioned = |suite: &Title| match suite {
        Title::Fixed(suite) if is_whole => {
            classes.iter().any(|class| class.split(['.', '\\']).any(|part| part == suite))
        }
        suite => pieces(suite).iter().all(|piece| around.contains(piece)),
    };
    let is_in_suites = (around.is_empty() && result.file.is_some()) || test.suites.iter().all(is_mentioned);

    // A class that was not traced to a file must at least be named like the test's.
    let stem = test.file.rsplit('/').next().and_then(|file| file.split('.').next()).unwrap_or_default();
    let is_foreign =
        |class: &String| pattern!(r"^[\w$+]+([.\\][\w$+]+)+$").is_match(class) && !class.contains(stem);
    is_named && is_in_suites && (result.file.is_some() || !classes.iter().any(is_foreign))
}
