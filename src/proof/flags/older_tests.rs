//! Flags the older tests that a change deletes, switches off or makes ask for something else.
//!
//! An edit is flagged only if the test, as the base has it, fails on the work. Most edits add to a test, or follow a
//! rename, and would otherwise bury the few that loosen one.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::changed_lines;
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::base::redact::redact;
use crate::model::ecosystem;
use crate::model::record::{ReviewFlag, ReviewFlagKind as Kind};
use crate::proof::changed_tests::{TestVersions, outside_tests, with_bodies};
use crate::proof::coverage::LinkedTest;
use crate::proof::link::{FileScan, TestCase, language_of};
use crate::proof::recorded_tests::keeps_its_lines;
use crate::proof::run::CommandRun;
use crate::proof::runner_files;
use crate::proof::runners::{ReportedTest, TestOutcome};
use crate::proof::scratch::ScratchCheckouts;
use crate::proof::sides::Sides;
use crate::storage::git::{FileChange, Oid};

/// The most failures that are shown. A change of format can fail hundreds of tests for one reason.
const MOST_SHOWN: usize = 10;

/// A test of the base that the change touches, itself or through its file.
struct OlderTest {
    old: LinkedTest,
    /// The flag that the source alone earns it.
    flag: Option<ReviewFlag>,
    /// The lines that the change takes from it and adds to it.
    edit: String,
}

/// `suite` is the run of the test command on the work. Without it, nothing is run.
pub(super) fn find(sides: &Sides, suite: Option<&CommandRun>) -> Result<Vec<ReviewFlag>> {
    let work = sides.work;
    let edited = || sides.tests.iter().chain(&sides.inline).copied();
    if edited().all(|change| change.old.is_none() && !ecosystem::can_exclude_tests(&change.path)) {
        return Ok(Vec::new());
    }
    let TestVersions { before, after } = TestVersions::of(sides)?;
    let mut touched = touched_tests(sides, &before, &after);

    // A snapshot, a helper or a setting can change what any test asks for.
    let mut shared = Vec::new();
    for change in sides.tests.iter().filter(|change| !ecosystem::is_generated(&change.path)) {
        let holds_tests = before.iter().any(|scan| scan.file == change.path && scan.holds_tests());
        let edit = changed_lines(&work.text_of(change.old)?, &work.text_of(change.new)?);
        if !holds_tests && (edit.starts_with('-') || runner_files::changes_settings(work, change)?) {
            shared.push(edit);
        }
    }
    let mut flags = Vec::new();
    if let Some(suite) = suite.filter(|suite| !suite.log.runners.is_empty())
        && !(touched.is_empty() && shared.is_empty())
    {
        flags = run_on_the_work(sides, suite, &mut touched, &shared)?;
    }
    let mut own: Vec<_> = touched.into_iter().filter_map(|test| test.flag).collect();
    own.sort_by_key(|flag| flag.detail.is_none());
    for flag in own.iter_mut().skip(MOST_SHOWN) {
        flag.detail = None;
    }
    flags.splice(0..0, own);
    Ok(flags)
}

fn touched_tests(sides: &Sides, before: &[Arc<FileScan>], after: &[Arc<FileScan>]) -> Vec<OlderTest> {
    let same = |a: &TestCase, b: &TestCase| (&a.title, &a.file, &a.suites) == (&b.title, &b.file, &b.suites);
    let (old_tests, new_tests) = (with_bodies(before), with_bodies(after));
    let fresh: Vec<_> = new_tests
        .iter()
        .filter(|(new, _)| !old_tests.iter().any(|(old, _)| same(&old.test, &new.test)))
        .collect();
    // A table of cases or a helper may stand outside the tests of its file.
    let around_tests = |scan: &Arc<FileScan>| {
        let is_whole_file = sides.tests.iter().any(|change| change.path == scan.file);
        let now = after.iter().find(|new| new.file == scan.file && is_whole_file);
        let edit = now.map(|now| changed_lines(&outside_tests(scan), &outside_tests(now)));
        let switches_tests_off = |edit: &str| pattern!(r"__test__|pytestmark|\bdel test").is_match(edit);
        (scan.file.clone(), edit.filter(|edit| edit.starts_with('-') || switches_tests_off(edit)))
    };
    let around: BTreeMap<_, _> = before.iter().map(around_tests).collect();

    let mut touched = Vec::new();
    for (old, body) in &old_tests {
        let kept = new_tests
            .iter()
            .filter(|(new, _)| same(&old.test, &new.test))
            .max_by_key(|(new, other)| (new.test.counts(), other == body));
        let moved = || {
            fresh
                .iter()
                .copied()
                .find(|(new, other)| new.test.title == old.test.title || !body.is_empty() && other == body)
        };
        let now = kept.or_else(moved);
        let flag = |kind, test: &TestCase, what: &str| {
            Some(ReviewFlag::new(kind, format!("{test} {what}")).at(&test.file, Some(test.start_line)))
        };
        let namesakes = |tests: &[(LinkedTest, String)]| {
            tests.iter().filter(|(each, _)| same(&old.test, &each.test)).count()
        };
        let is_replaced = old.test.language.is_some_and(|language| language.redefinition_replaces_test())
            && namesakes(&new_tests) > namesakes(&old_tests);
        let flag = match now.map(|(new, _)| (&new.test, &new.test.skipped)) {
            Some((new, _)) if is_replaced => {
                flag(Kind::TestSkipped, new, "is defined twice now, so only the later one runs")
            }
            None if let Some((new, _)) = fresh.iter().find(|(new, _)| keeps_its_lines(old, new)) => {
                flag(Kind::TestDeleted, &old.test, &format!("was deleted, or renamed to `{}`", new.name()))
            }
            None => flag(Kind::TestDeleted, &old.test, "was deleted"),
            Some((new, Some(marker))) if old.test.skipped.is_none() => {
                flag(Kind::TestSkipped, new, &format!("is newly skipped: {marker}"))
            }
            Some((new, _)) if old.test.asserts && !new.asserts => {
                flag(Kind::TestEmptied, new, "no longer asserts anything")
            }
            Some(_) => None,
        };
        let edit = match now {
            Some((_, other)) if other == body && flag.is_none() => {
                around.get(&old.test.file).cloned().flatten()
            }
            _ => Some(changed_lines(old.source(), now.map_or("", |(new, _)| new.source()))),
        };
        touched.extend(edit.map(|edit| OlderTest { old: old.clone(), flag, edit }));
    }
    touched
}

/// Runs the base's tests on the work. It flags each of `touched` that fails, and returns flags for the other tests that
/// do, which `shared` may explain.
fn run_on_the_work(
    sides: &Sides,
    suite: &CommandRun,
    touched: &mut [OlderTest],
    shared: &[String],
) -> Result<Vec<ReviewFlag>> {
    let (work, settings) = (sides.work, &sides.config.verification);
    let only: Vec<_> = touched.iter().map(|test| test.old.test.clone()).collect();
    let mut checkouts = ScratchCheckouts::new(work, settings, &[])?;
    let mut run = |tree| -> Result<Option<CommandRun>> {
        let Ok(mut checkout) = checkouts.open(tree, work.base.commit)? else { return Ok(None) };
        checkout.limit_ms = checkout.limit_ms.min(suite.log.took_ms * 10 + 120_000);
        checkout.run(settings.command().unwrap_or_default(), shared.is_empty().then_some(&only)).map(Some)
    };
    let Some(on_work) = run(work_with_older_tests(sides)?)?.filter(CommandRun::failed) else {
        return Ok(Vec::new());
    };
    // A test that fails on the base as well says nothing about the change.
    let Some(on_base) = run(work.base.tree)? else { return Ok(Vec::new()) };

    let (mut shown, mut unbuilt) = (0, Vec::new());
    let mut reported: Vec<(&TestCase, String)> = Vec::new();
    for test in touched.iter_mut().filter(|test| test.old.outcome_in(&on_base.results) == TestOutcome::Passed)
    {
        let old = &test.old.test;
        let result = match test.old.outcome_in(&on_work.results) {
            TestOutcome::Failed(Some(why)) => format!("fails on the work ({why})"),
            TestOutcome::Failed(None) => "fails on the work".to_owned(),
            TestOutcome::Broken(why) if !unbuilt.contains(&why) => {
                unbuilt.push(why.clone());
                format!("does not build on the work ({why})")
            }
            _ => continue,
        };
        // A test fails with the message of its subtest, and its flag shows the edits to both.
        let repeats_its_parent = reported.iter().any(|(parent, said)| {
            parent.file == old.file && parent.bytes.contains(&old.bytes.start) && *said == result
        });
        if repeats_its_parent && test.flag.is_none() {
            continue;
        }
        reported.push((old, result.clone()));
        shown += 1;
        let flag = match test.flag.take() {
            Some(flag) => ReviewFlag {
                message: format!("{flag}, and as the base has it, it {}", redact(&result)),
                ..flag
            },
            None if shown > MOST_SHOWN => continue,
            None => ReviewFlag::new(
                Kind::OlderTestChanged,
                format!("{old} was changed, and as the base has it, it {result}"),
            )
            .at(&old.file, Some(old.start_line)),
        };
        test.flag = Some(flag.showing(&test.edit));
    }

    fn name(test: &ReportedTest) -> (&Option<String>, &[String]) {
        (&test.file, &test.path)
    }
    let ran_before: HashSet<_> = on_base.results.tests.iter().map(name).collect();
    let of_touched = touched.iter().flat_map(|test| test.old.results_in(&on_work.results));
    let explained = of_touched.chain(on_base.failed_tests()).chain(suite.failed_tests()).map(name);
    let all_failed = on_work.failed_tests();
    // A test fails along with its subtest, which says more.
    let parents = all_failed
        .iter()
        .filter(|failed| ran_before.contains(&name(failed)))
        .filter_map(|failed| Some((&failed.file, failed.path.split_last()?.1)));
    let explained: HashSet<_> = explained.chain(parents).collect();
    let others = all_failed
        .iter()
        .filter(|failed| ran_before.contains(&name(failed)) && !explained.contains(&name(failed)));
    let flags = others.take(MOST_SHOWN).enumerate().map(|(index, failed)| {
        let why = failed.detail.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
        let message = format!(
            "the test `{}` fails on the work with the base's snapshots, helpers and settings{why}",
            failed.full_name()
        );
        let flag = ReviewFlag::new(Kind::OlderTestChanged, message)
            .at(failed.file.as_deref().unwrap_or_default(), failed.line);
        if index == 0 { flag.showing(&shared[..shared.len().min(3)].join("\n")) } else { flag }
    });
    Ok(flags.collect())
}

/// Writes the finished work with the base's tests in the place of its own.
pub fn work_with_older_tests(sides: &Sides) -> Result<Oid> {
    let (work, mut texts) = (sides.work, Vec::new());
    for FileChange { path, old, new } in sides.inline.iter().filter(|change| change.new.is_some()) {
        let (product, tests) = (work.text_of(*new)?, work.text_of(*old)?);
        let text = language_of(path)
            .and_then(|language| language.overlay_inline_tests(Some(&product), &tests, None));
        texts.extend(text.map(|text| (path.clone(), text)));
    }
    let restored = sides.tests.iter().map(|change| (work.snapshot.project.in_repo(&change.path), change.old));
    work.snapshot.objects().writer().tree(work.with_texts(texts)?, restored)
}
