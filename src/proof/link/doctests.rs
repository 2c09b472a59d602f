//! Finds the examples in the documentation of Python and Rust code. Those of one item count as one test.

use super::Title;
use super::outline::{EntryRole, OutlineEntry};
use crate::base::pattern::pattern;

/// The suite in which every doctest is said to be. No class or module can have this name.
pub const DOCTEST_SUITE: &str = "(doctest)";
/// The title of the examples in a module's own documentation.
pub const MODULE_DOCTEST: &str = "(module)";

/// Adds a file's doctests to its other `entries`.
pub(super) fn add(file: &str, source: &str, entries: &mut Vec<OutlineEntry>) {
    let is_rust = file.ends_with(".rs");
    if !(is_rust && source.contains("```") || file.ends_with(".py") && source.contains(">>>")) {
        return;
    }
    let lines: Vec<_> = source.split_inclusive('\n').collect();
    let (mut found, mut end, mut last_owner) = (Vec::<OutlineEntry>::new(), 0, None);
    let (mut is_in_an_example, mut is_in_other_text) = (false, false);
    for (row, whole) in lines.iter().enumerate() {
        let (start, line) = (end, whole.trim());
        end += whole.len();
        let fence = pattern!(r"^//[/!]\s*```(.*)").captures(line);
        let was_in_an_example = is_in_an_example;
        if !is_rust {
            is_in_an_example =
                line.starts_with(">>>") || is_in_an_example && !pattern!(r#"^($|"""|''')"#).is_match(line);
        } else if let Some(fence) = &fence {
            let opens = !is_in_an_example && !is_in_other_text;
            is_in_an_example =
                opens && pattern!(r"^(rust|should_panic|edition\d+|[, ])*$").is_match(&fence[1]);
            is_in_other_text = opens && !is_in_an_example;
        }
        let is_in_a_test =
            || entries.iter().any(|entry| entry.role == EntryRole::Test && entry.span.contains(&start));
        if !is_in_an_example || is_in_a_test() {
            continue;
        }
        if !was_in_an_example {
            let owner = owner(&lines, row, is_rust);
            if last_owner.replace(owner) != Some(owner) {
                let title = Title::Fixed(owner.map_or(MODULE_DOCTEST, |(_, name)| name).to_owned());
                let implied_suite = Some(Title::Fixed(DOCTEST_SUITE.to_owned()));
                found.push(OutlineEntry {
                    implied_suite,
                    ..OutlineEntry::new(EntryRole::Test, title, start..end)
                });
            }
        }
        if let Some(entry) = found.last_mut() {
            entry.span.end = start + whole.trim_end().len();
            let is_expected_output = !is_rust && !pattern!(r"^(>>>|\.\.\.)").is_match(line);
            entry.asserts |=
                is_expected_output || pattern!(r"assert|\.unwrap|\.expect\(|panic|\?;").is_match(line);
        }
    }
    entries.extend(found);
}

/// The row and the name of the item whose documentation holds `row`, unless that is the module.
fn owner<'s>(lines: &[&'s str], row: usize, is_rust: bool) -> Option<(usize, &'s str)> {
    let item = pattern!(
        r"^\s*(?:pub(?:\(\w+\))? |async |const |unsafe )*(?:def|class|fn|struct|enum|trait|type|mod|const|static|macro_rules!) (\w+)"
    );
    let name_in = |(row, line): (usize, &&'s str)| Some((row, item.captures(line)?.get(1)?.as_str()));
    if !is_rust {
        lines[..row].iter().enumerate().rev().find_map(name_in)
    } else if lines[row].trim_start().starts_with("//!") {
        None
    } else {
        lines.iter().enumerate().skip(row).find_map(name_in)
    }
}
