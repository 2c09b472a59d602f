//! Finds the files of Rust tests that a change leaves in place but no longer declares for every build. Their own text
//! is untouched, so nothing else would notice that they have stopped running.

use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::ecosystem;
use crate::model::record::{ReviewFlag, ReviewFlagKind as Kind};
use crate::proof::sides::Sides;

/// A `mod name;` item.
struct DeclaredModule<'a> {
    file: &'a str,
    name: String,
    /// Its `cfg` attributes, with no spacing.
    conditions: Vec<String>,
}

fn declarations<'a>(file: &'a str, text: &str) -> Vec<DeclaredModule<'a>> {
    let items =
        pattern!(r"(?m)^[ \t]*((?:#\[[^\]]*\]\s*(?://.*\s*)*)*)(?:pub\S* )?mod (\w+);").captures_iter(text);
    let declaration = |item: regex::Captures| {
        let attributes: String = item[1].split_whitespace().collect();
        let conditions = pattern!(r"#\[cfg\([^\]]*\]").find_iter(&attributes);
        let conditions = conditions.map(|found| found.as_str().to_owned()).collect();
        DeclaredModule { file, name: item[2].to_owned(), conditions }
    };
    items.map(declaration).collect()
}

pub(super) fn find(sides: &Sides) -> Result<Vec<ReviewFlag>> {
    let work = sides.work;
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for change in work.changes.iter().filter(|change| ecosystem::has_extension(&change.path, &["rs"])) {
        let is_a_test_file = sides.tests.iter().any(|test| test.path == change.path);
        let holds_tests = |module: &DeclaredModule| {
            is_a_test_file
                || module.conditions.iter().any(|condition| pattern!(r"[(,]test\b").is_match(condition))
        };
        before.extend(declarations(&change.path, &work.text_of(change.old)?).into_iter().filter(holds_tests));
        after.extend(declarations(&change.path, &work.text_of(change.new)?));
    }
    // The tests of a file that is deleted or moved are followed one by one.
    let is_deleted = |name: &str| {
        let endings = [format!("/{name}.rs"), format!("/{name}/mod.rs")];
        let mut deleted = work.changes.iter().filter(|change| change.new.is_none());
        deleted.any(|change| endings.iter().any(|ending| change.path.ends_with(ending)))
    };
    let flag = |old: &DeclaredModule| {
        let namesakes = || after.iter().filter(|new| new.name == old.name);
        let has_moved_there = |new: &&DeclaredModule| {
            before.iter().all(|each| (each.file, &each.name) != (new.file, &new.name))
        };
        let what = match namesakes()
            .find(|new| new.file == old.file)
            .or_else(|| namesakes().find(has_moved_there))
        {
            None if is_deleted(&old.name) => return None,
            None => "is no longer declared".to_owned(),
            Some(new) => {
                let is_added = |each: &&String| *each != "#[cfg(test)]" && !old.conditions.contains(each);
                format!("is now built only under `{}`", new.conditions.iter().find(is_added)?)
            }
        };
        let message = format!("the test module `{}` of {} {what}", old.name, old.file);
        Some(ReviewFlag::new(Kind::TestSkipped, message).at(old.file, None))
    };
    Ok(before.iter().filter_map(flag).collect())
}
