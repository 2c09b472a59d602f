//! A token in a comment on one row of a table links that row, and not those around it.

use std::collections::BTreeSet;

use crate::base::pattern::pattern;
use crate::proof::link::{FileScan, Occurrence, TestCase};
use crate::proof::runners::ReportedTest;

/// The source of the table row that a token's comment stands beside or above, if there is one.
pub fn commented_row(scan: &FileScan, test: &TestCase, token: &Occurrence) -> Option<String> {
    let lines: Vec<_> = scan.source.lines().take(test.end_line).collect();
    if token.line <= test.start_line {
        return None;
    }
    let own = lines.get(token.line - 1)?;
    let column = token.offset - scan.source[..token.offset].rfind('\n').map_or(0, |end| end + 1);
    let comment = pattern!(r"(^|\s)(#|//|/\*)").find_iter(own.get(..column)?).last()?.start();
    let (beside, below) = (&own[..comment], &lines[token.line..]);
    let (first, rest) = match below.split_first() {
        Some((next, rest)) if beside.trim().is_empty() => (*next, rest),
        _ => (beside, below),
    };
    pattern!(r#"^\s*([(\[{]|pytest\.param\(|"[^"]*":\s*\{)"#).find(first)?;
    let indent = |line: &str| line.len() - line.trim_start().len();
    let inner = rest.iter().copied().take_while(|line| indent(line) > indent(first));
    Some(std::iter::once(first).chain(inner).collect::<Vec<_>>().join("\n"))
}

/// The result that belongs to a row: the only one whose distinguishing words all occur in the row.
pub fn named_after<'a>(row: &str, results: &[&'a ReportedTest]) -> Option<&'a ReportedTest> {
    let words = |text: &str| -> BTreeSet<String> {
        text.split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase)
            .collect()
    };
    let (row, names) =
        (words(row), results.iter().map(|result| words(&result.full_name())).collect::<Vec<_>>());
    let distinguishing = |name: &'_ BTreeSet<String>| -> BTreeSet<String> {
        name.iter().filter(|word| !names.iter().all(|other| other.contains(*word))).cloned().collect()
    };
    let fits = names
        .iter()
        .map(distinguishing)
        .zip(results)
        .filter(|(own, _)| !own.is_empty() && own.is_subset(&row));
    let fits: Vec<_> = fits.map(|(own, result)| (own.len(), *result)).collect();
    let best = fits.iter().map(|(words, _)| *words).max()?;
    let [(_, only)] = fits.into_iter().filter(|(words, _)| *words == best).collect::<Vec<_>>()[..] else {
        return None;
    };
    Some(only)
}
