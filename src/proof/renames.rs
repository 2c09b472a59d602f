//! Tells a test that only follows a rename or a move in the product from one that asks for something else.

use std::collections::{HashMap, HashSet};

use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::ecosystem;
use crate::proof::code_lines::{code_lines, without_layout};
use crate::proof::coverage::LinkedTest;
use crate::proof::link::{FileScan, identifiers, is_named_like_assertion};
use crate::proof::readers;
use crate::proof::sides::Sides;

/// The names that a change to the product may have renamed or moved.
pub struct Renames {
    /// The names that the product's code uses more or less often than it did.
    names: HashSet<String>,
    /// The words in the paths of its changed files, which may qualify a name.
    modules: HashSet<String>,
}

impl Renames {
    pub fn of(sides: &Sides) -> Result<Self> {
        let (mut uses, mut modules) = (HashMap::<String, i64>::new(), HashSet::new());
        for change in &sides.product {
            modules.extend(identifiers(&change.path).map(str::to_owned));
            for (side, step) in [(change.old, -1), (change.new, 1)] {
                let text = sides.work.text_of(side)?;
                let code = pattern!(r#""[^"\n]*"|'[^'\n]*'|(//|#).*"#).replace_all(&text, "");
                for name in identifiers(&code) {
                    *uses.entry(name.to_owned()).or_default() += step;
                }
            }
        }
        // These words carry what a test expects, so a change of one is never a rename.
        let has_a_meaning = |name: &str| {
            is_named_like_assertion(name) || pattern!(r"(?i)^(\d.*|true|false|none|null|nil|undefined|not|is|in|and|or|some|ok|err|\w*error|\w*exception)$").is_match(name)
        };
        let names = uses.into_iter().filter(|(name, change)| *change != 0 && !has_a_meaning(name));
        Ok(Self { names: names.map(|(name, _)| name).collect(), modules })
    }

    /// Returns the lines that `new` has ahead of some line of `old`, and that could change its outcome. Assertions and
    /// rows cannot. It returns `None` if a line of `old`, or of a table that `old` names, is lost other than to a rename.
    pub fn steps_added(&self, old: &LinkedTest, new: &LinkedTest) -> Option<Vec<String>> {
        if let Some((old_file, new_file)) = old.scan.as_ref().zip(new.scan.as_ref()) {
            let marked =
                |scan| HashSet::<_>::from_iter(around_tests(scan).iter().map(|line| self.marked(line)));
            let lost = &marked(old_file) - &marked(new_file);
            let is_lost = |line: &str| {
                code_lines(&old_file.file, line).iter().any(|line| lost.contains(&self.marked(line)))
            };
            if readers::of_table(old_file, is_lost).iter().any(|reader| reader.test == old.test) {
                return None;
            }
        }
        let ((before, _), (after, as_written)) = (self.lines_of(old), self.lines_of(new));
        if before.concat() == after.concat() {
            return Some(Vec::new());
        }
        let (mut rest, mut added) = (after.iter().zip(as_written), Vec::new());
        // What only closes the test checks nothing, so a line just before it is ahead of nothing.
        for line in before
            .iter()
            .filter(|line| line.contains(char::is_alphanumeric) && *line != "end" || line.contains('§'))
        {
            loop {
                match rest.next()? {
                    (marked, _) if marked == line => break,
                    (_, written) => added.push(written),
                }
            }
        }
        let is_harmless =
            pattern!(r#"^(self\.|t\.)?(assert|expect|require\.)[^;]*;?$|^[(\[{"'].*,$|^(\W*|end)$"#);
        added.retain(|line| !is_harmless.is_match(line));
        Some(added)
    }

    /// Returns the lines that the change adds to a test and around it: to its file outside any test, and to the files that
    /// tests share. Only a run of the older test could show that they leave its meaning alone.
    pub fn added_around(&self, sides: &Sides, old: &LinkedTest, new: &LinkedTest) -> Result<Vec<String>> {
        let ((before, old_lines), (after, new_lines)) = (self.lines_of(old), self.lines_of(new));
        let mut versions =
            Vec::from_iter((before.concat() != after.concat()).then_some((old_lines, new_lines)));
        // Around an inline test lies the product itself.
        if let Some((old_file, new_file)) = old.scan.as_ref().zip(new.scan.as_ref())
            && sides.inline.iter().all(|change| change.path != new_file.file)
        {
            versions.push((around_tests(old_file), around_tests(new_file)));
        }
        for change in sides.tests.iter().filter(|change| !ecosystem::is_generated(&change.path)) {
            if (change.old.is_some() || ecosystem::can_exclude_tests(&change.path))
                && sides.scan(&change.path)?.is_some_and(|scan| !scan.holds_tests())
            {
                let lines = |side| sides.work.text_of(side).map(|text| code_lines(&change.path, &text));
                versions.push((lines(change.old)?, lines(change.new)?));
            }
        }
        let mut added = Vec::new();
        for (before, after) in versions {
            let known = HashSet::<_>::from_iter(before.iter().map(|line| self.marked(line)));
            added.extend(
                after.into_iter().filter(|line| {
                    line.contains(char::is_alphanumeric) && !known.contains(&self.marked(line))
                }),
            );
        }
        Ok(added)
    }

    /// Returns a test's lines of code, first as [`Self::marked`] gives them and then as they are written.
    fn lines_of(&self, linked: &LinkedTest) -> (Vec<String>, Vec<String>) {
        let source = linked.source().replacen(&linked.test.title.to_string(), "", 1);
        let lines = code_lines(&linked.test.file, &source).into_iter().map(|line| (self.marked(&line), line));
        lines.filter(|(marked, _)| !marked.is_empty()).unzip()
    }

    /// Returns a line of code without its layout, and with one mark for every name that may have been renamed.
    fn marked(&self, line: &str) -> String {
        let word = |found: &regex::Captures| match (&found[1], found.get(2)) {
            (name, Some(_)) if self.modules.contains(name) => String::new(),
            (name, dot) if self.names.contains(name) => format!("§{}", dot.map_or("", |dot| dot.as_str())),
            _ => found[0].to_owned(),
        };
        let marked = pattern!(r"(\w+)(\.|::)?").replace_all(line, word).replace('\'', "\"");
        without_layout(&marked, |c| c.is_whitespace() || c == ',' || c == ';')
    }
}

/// Returns the lines of code that are in none of a file's tests.
fn around_tests(scan: &FileScan) -> Vec<String> {
    let is_in_a_test =
        |line: &usize| scan.tests.iter().any(|test| (test.start_line..=test.end_line).contains(line));
    let lines = scan.source.lines().zip(1..).filter(|(_, number)| !is_in_a_test(number));
    code_lines(&scan.file, &Vec::from_iter(lines.map(|(line, _)| line)).join("\n"))
}
