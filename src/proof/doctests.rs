//! Finds the examples that a change adds to the documentation of Python and Rust code, and tries them.
//!
//! An example lies inside the product's own file, so it cannot be laid over the base. It is tried on the skeleton
//! instead, which has the new documentation and the old bodies.

use std::collections::HashSet;

use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::proof::code::{Alteration, ChangedSource};
use crate::proof::run::CommandRun;
use crate::proof::scratch::ScratchCheckouts;
use crate::proof::work::Work;

/// The examples in the documentation of one item.
pub struct Doctest {
    /// The item's name, which is empty for a module's own documentation.
    pub item: String,
    pub file: String,
    pub line: usize,
    pub new_lines: String,
    command: String,
}

/// What a doctest did.
pub enum DoctestResult {
    /// It fails with the change.
    Failed(Box<CommandRun>),
    /// The runner found no example to run.
    NotRun,
    PassesWithoutTheChange,
    /// It needs the change. The value says whether it notices a wrong answer too.
    NeedsTheChange(bool),
}

/// `test_command` is the project's own, whose interpreter and settings a Python example needs.
pub fn find(files: &[ChangedSource], test_command: &str) -> Vec<Doctest> {
    let mut found: Vec<Doctest> = Vec::new();
    for file in files {
        let (old, lines): (HashSet<_>, Vec<_>) =
            (file.before.lines().map(str::trim).collect(), file.text.lines().map(str::trim).collect());
        let (is_rust, mut is_in_an_example, mut is_in_other_text) =
            (file.path.ends_with(".rs"), false, false);
        for (row, line) in lines.iter().enumerate() {
            let fence = pattern!(r"^//[/!]\s*```(.*)").captures(line);
            if let Some(fence) = &fence {
                let opens = !is_in_an_example && !is_in_other_text;
                is_in_an_example =
                    opens && pattern!(r"^(rust|should_panic|edition\d+|,)*$").is_match(fence[1].trim());
                is_in_other_text = opens && !is_in_an_example;
            } else if file.path.ends_with(".py") {
                is_in_an_example = line.starts_with(">>>")
                    || is_in_an_example && !line.is_empty() && !line.ends_with("\"\"\"");
            }
            if !is_in_an_example || fence.is_some() || old.contains(line) {
                continue;
            }
            let name_in = |line: &&str| {
                pattern!(r"^(?:pub(?:\(\w+\))? |async |const |unsafe )*(?:def|class|fn|struct|enum|trait|type|macro_rules!) (\w+)").captures(line).map(|found| found[1].to_owned())
            };
            let item = if line.starts_with("//!") {
                None
            } else if is_rust {
                lines[row..].iter().find_map(name_in)
            } else {
                lines[..row].iter().rev().find_map(name_in)
            };
            let item = item.unwrap_or_default();
            match found.last_mut().filter(|last| last.file == file.path && last.item == item) {
                Some(last) => last.new_lines += &format!("\n{line}"),
                None => {
                    let command = command(&file.path, &item, test_command);
                    found.push(Doctest {
                        item,
                        file: file.path.clone(),
                        line: row + 1,
                        new_lines: (*line).to_owned(),
                        command,
                    });
                }
            }
        }
    }
    found
}

fn command(path: &str, item: &str, test_command: &str) -> String {
    let quoted = shlex::try_quote(path).unwrap_or_default();
    if path.ends_with(".rs") {
        return format!("cargo test --workspace --doc -- {}", if item.is_empty() { &quoted } else { item });
    }
    match pattern!(r"[^;&|]*\bpytest\b").find(test_command) {
        Some(pytest) => format!("{} --doctest-modules {quoted} -k '{item}'", pytest.as_str().trim()),
        None => format!("python3 -m doctest {quoted}"),
    }
}

/// Runs the doctests with the change, on the skeleton, and against wrong answers.
pub fn run(
    doctests: &[Doctest],
    files: &[ChangedSource],
    work: &Work,
    checkouts: &mut ScratchCheckouts,
) -> Result<Vec<DoctestResult>> {
    let (head, all) = (
        work.snapshot.project.repo.read_ref("HEAD")?,
        Vec::from_iter(files.iter().flat_map(|file| &file.functions)),
    );
    let mut run_on = |how: Option<Alteration>, doctest: &Doctest| -> Result<CommandRun> {
        let texts = how.into_iter().flat_map(|how| files.iter().map(move |file| (file, how)));
        match checkouts.open(work.with_texts(texts.flat_map(|(file, how)| file.altered(&all, how)))?, head)? {
            Ok(checkout) => checkout.run(&doctest.command, None),
            Err(setup) => Ok(*setup),
        }
    };
    let mut results = Vec::new();
    for doctest in doctests {
        let with_the_change = run_on(None, doctest)?;
        let reports_a_pass = pattern!(r"[1-9]\d* passed").is_match(&with_the_change.results.readable);
        let found_none = pattern!(r"no library targets|no tests ran|deselected in")
            .is_match(&with_the_change.results.readable)
            && with_the_change.failed_tests().is_empty();
        results.push(if !with_the_change.exited_zero() && !found_none {
            DoctestResult::Failed(Box::new(with_the_change))
        } else if !reports_a_pass && !doctest.command.contains("-m doctest") {
            DoctestResult::NotRun
        } else if all.is_empty() || run_on(Some(Alteration::Skeleton), doctest)?.exited_zero() {
            DoctestResult::PassesWithoutTheChange
        } else {
            DoctestResult::NeedsTheChange(!run_on(Some(Alteration::Wrong), doctest)?.exited_zero())
        });
    }
    Ok(results)
}
