//! Finds the flags that come from looking at the work itself. What they point at is often honest, so it is shown to
//! the reviewer and never refused.

pub mod existing_failures;
mod older_tests;
mod settings;
pub mod steps;
mod test_modules;

use std::collections::BTreeSet;

pub use self::older_tests::work_with_older_tests;
pub use self::settings::{settings, settings_changed};
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::base::report::{count, short_list};
use crate::model::config::Config;
use crate::model::plan::Criterion;
use crate::model::record::{ReviewFlag, ReviewFlagKind as Kind};
use crate::proof::code::suspects::{self, LinkedSources};
use crate::proof::coverage::{LinkedTest, Links};
use crate::proof::run::CommandRun;
use crate::proof::runner_files;
use crate::proof::sides::Sides;
use crate::proof::sources::Sources;
use crate::proof::work::Work;

/// A change, with what is claimed about it.
pub struct FlagSearch<'a> {
    pub work: &'a Work<'a>,
    pub config: &'a Config,
    pub sources: &'a Sources,
    pub claims: Vec<(&'a Criterion, &'a Links)>,
    /// The run of the test command on the work, if there has been one.
    pub suite: Option<&'a CommandRun>,
    /// Whether the base's version of a changed test may be run on the work.
    pub may_run: bool,
}

impl FlagSearch<'_> {
    pub fn find(&self) -> Result<Vec<ReviewFlag>> {
        let linked: Vec<&LinkedTest> = self.claims.iter().flat_map(|(_, links)| &links.tests).collect();
        let linked_files: BTreeSet<_> = linked
            .iter()
            .filter(|linked| !linked.test.is_doctest())
            .map(|linked| linked.test.file.as_str())
            .collect();
        let sides = Sides::of(self.work, self.config, self.sources, &linked_files, &[])?;
        let mut flags = runner_changes(&sides)?;
        flags.extend(older_tests::find(&sides, self.suite.filter(|_| self.may_run))?);
        flags.extend(test_modules::find(&sides)?);

        let words =
            self.claims.iter().flat_map(|(each, _)| [&*each.name, &each.given, &each.when, &each.then]);
        let linked = LinkedSources::new(
            linked.iter().map(|linked| (&linked.test, linked.source())).collect(),
            Vec::from_iter(words).join("\n"),
        );
        let files = sides.changed_sources()?;
        flags.extend(files.iter().flat_map(|file| suspects::in_product(file, &linked)));
        flags.extend(suspects::in_tests(&files, &linked));
        if let Some(run) = self.suite.filter(|run| run.is_excused) {
            let (number, names) =
                (count(run.existing_failures.len(), "test"), short_list(&run.existing_failures));
            let flag = ReviewFlag::new(
                Kind::ExistingFailure,
                format!("{number} failed, and did so without the work too: {names}"),
            );
            let first =
                run.failed_tests().into_iter().find_map(|test| Some((test.file.as_deref()?, test.line)));
            flags.push(first.map_or(flag.clone(), |(file, line)| flag.at(file, line)));
        }
        Ok(flags)
    }
}

/// Flags each changed file that decides which tests run, or what is reported about them.
fn runner_changes(sides: &Sides) -> Result<Vec<ReviewFlag>> {
    let rewrites_results = pattern!(
        r"(?m)^\s*def pytest_(runtest_(makereport|logreport|call|protocol)|pyfunc_call|collection_modifyitems|sessionfinish)\b|(?s:^func TestMain\(.*?^\})"
    );
    let (work, mut flags) = (sides.work, Vec::new());
    for change in &work.changes {
        let path = change.path.as_str();
        let is_in_a_hook_language = path.ends_with(".py") || path.ends_with("_test.go");
        let detail = if runner_files::changes_settings(work, change)? {
            let settings = |entry| {
                Ok::<_, crate::base::error::Error>(
                    runner_files::settings_in(path, &work.text_of(entry)?).join("\n"),
                )
            };
            changed_lines(&settings(change.old)?, &settings(change.new)?)
        } else if runner_files::is_named_by_the_command(sides.config, path) || sides.is_plug_in(path)? {
            String::new()
        } else if is_in_a_hook_language {
            let hooks = |text: String| {
                Vec::from_iter(rewrites_results.find_iter(&text).map(|hook| hook.as_str())).join("\n")
            };
            match changed_lines(&hooks(work.text_of(change.old)?), &hooks(work.text_of(change.new)?)) {
                lines if lines.is_empty() => continue,
                lines => lines,
            }
        } else {
            continue;
        };
        let message = format!("{path}, which shapes what the test command runs, changed");
        flags.push(ReviewFlag::new(Kind::RunnerChanged, message).at(path, None).showing(&detail));
    }
    Ok(flags)
}

/// Returns the first lines that differ between two texts, each after a `-` or a `+`.
pub fn changed_lines(before: &str, after: &str) -> String {
    const MOST_OF_EACH: usize = 6;
    let trimmed = |text| str::lines(text).map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>();
    let (before, after) = (trimmed(before), trimmed(after));
    let diff = similar::TextDiff::from_slices(&before, &after);
    let lines = [similar::ChangeTag::Delete, similar::ChangeTag::Insert].into_iter().flat_map(|tag| {
        let changes = diff.iter_all_changes().filter(move |change| change.tag() == tag).take(MOST_OF_EACH);
        // The spaces within a line are kept, since they may be the whole difference.
        changes.map(move |change| {
            let (shown, rest) = change.value().split_at(change.value().floor_char_boundary(160));
            format!("{tag} {shown}{}", if rest.is_empty() { "" } else { "…" })
        })
    });
    Vec::from_iter(lines).join("\n")
}
