//! Finds the failing tests that are not the work's fault, because they fail on the base too.

use std::collections::BTreeSet;

use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::base::process::ProcessEnd;
use crate::model::config::{Config, ExistingFailures};
use crate::proof::run::CommandRun;
use crate::proof::runners::{ReportedTest, TestOutcome};
use crate::proof::scratch::ScratchCheckouts;
use crate::proof::sources::Sources;
use crate::proof::work::Work;

/// Notes in `run`, which is that of the test command on the work, which of its failures the base has too.
pub fn mark(run: &mut CommandRun, work: &Work, config: &Config, sources: &Sources) -> Result<()> {
    let Some(command) = config.verification.command() else { return Ok(()) };
    let failed = run.failed_tests();
    if failed.is_empty() || work.changes.is_empty() || !matches!(run.log.ending, ProcessEnd::Exited(_)) {
        return Ok(());
    }
    // A new test cannot have failed before, so a run in which only new ones fail costs nothing more.
    let before = sources.before(config, work.snapshot.objects(), &work.changes)?;
    let (mut older, mut can_select) = (Vec::new(), true);
    for file in BTreeSet::from_iter(failed.iter().map(|result| result.file.as_deref().unwrap_or_default())) {
        if work.changes.iter().any(|change| change.path == file && change.old.is_none()) {
            continue;
        }
        let scan = if before.is_test_file(file) {
            before.scanning(|scanner| scanner.scan_file(file))?
        } else {
            None
        };
        let tests = scan.map(|scan| scan.tests).unwrap_or_default();
        can_select &= !tests.is_empty();
        older.extend(
            tests
                .iter()
                .filter(|test| matches!(run.results.outcome_of(test, &tests), TestOutcome::Failed(_)))
                .cloned(),
        );
    }
    if older.is_empty() && can_select {
        return Ok(());
    }

    let mut checkouts = ScratchCheckouts::new(work, &config.verification, &[])?;
    let Ok(mut checkout) = checkouts.open(work.base.tree, work.base.commit)? else { return Ok(()) };
    checkout.limit_ms = checkout.limit_ms.min(run.log.took_ms * 10 + 120_000);
    let on_base = checkout.run(command, can_select.then_some(&older))?;
    let failed_before: BTreeSet<_> = on_base.failed_tests().into_iter().map(identity).collect();
    let existing = failed.iter().filter(|now| failed_before.contains(&identity(now)));
    let existing: Vec<_> = existing.map(|test| test.full_name()).collect();
    run.is_excused = config.verification.existing_failures == ExistingFailures::Flag
        && existing.len() == failed.len()
        && run.results.broken.is_empty();
    run.existing_failures = existing;
    Ok(())
}

/// Identifies a failure. The messages must agree too, or a test that a scratch checkout cannot run would excuse a real one.
fn identity(test: &ReportedTest) -> (&Option<String>, &[String], Option<String>) {
    let varying = pattern!(r"/\S+|0x[0-9a-f]+|\.go:\d+|\d{4,}");
    (
        &test.file,
        &test.path,
        test.detail.as_deref().map(|detail| varying.replace_all(detail, "").into_owned()),
    )
}
