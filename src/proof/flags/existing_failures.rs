//! Finds the failing tests that are not the work's fault, because they fail on the base too.

use std::collections::BTreeMap;

use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::base::process::ProcessEnd;
use crate::model::config::{Config, ExistingFailures};
use crate::proof::run::CommandRun;
use crate::proof::runners::ReportedTest;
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
    let (mut scans, mut older, mut can_select) = (BTreeMap::new(), Vec::new(), true);
    for result in &failed {
        let file = result.file.as_deref().unwrap_or_default();
        let is_new = work.changes.iter().any(|change| change.path == file && change.old.is_none());
        if !is_new && !scans.contains_key(file) {
            scans.insert(
                file,
                if before.is_test_file(file) {
                    before.scanning(|scanner| scanner.scan_file(file))?
                } else {
                    None
                },
            );
        }
        match scans.get(file) {
            Some(Some(scan)) if !scan.tests.is_empty() => {
                older.extend(
                    scan.tests
                        .iter()
                        .filter(|test| run.results.accounts_for(test, &scan.tests, result))
                        .cloned(),
                );
            }
            Some(_) => can_select = false,
            None => {}
        }
    }
    if older.is_empty() && can_select {
        return Ok(());
    }

    let mut checkouts = ScratchCheckouts::new(work, &config.verification, &[])?;
    let Ok(mut checkout) = checkouts.open(work.base.tree, work.base.commit)? else { return Ok(()) };
    checkout.limit_ms = checkout.limit_ms.min(run.log.took_ms * 10 + 120_000);
    let on_base = checkout.run(command, can_select.then_some(&older))?;
    let failed_before = on_base.failed_tests();
    let existing = failed.iter().filter(|now| failed_before.iter().any(|then| is_same_failure(then, now)));
    let existing: Vec<_> = existing.map(|test| test.full_name()).collect();
    run.is_excused = config.verification.existing_failures == ExistingFailures::Flag
        && existing.len() == failed.len()
        && run.results.broken.is_empty();
    run.existing_failures = existing;
    Ok(())
}

/// The messages must agree too, or a test that a scratch checkout cannot run would excuse a real failure.
fn is_same_failure(then: &ReportedTest, now: &ReportedTest) -> bool {
    let varying = pattern!(r"/\S+|0x[0-9a-f]+|\.go:\d+|\d{4,}");
    let message = |test: &ReportedTest| {
        test.detail.as_deref().map(|detail| varying.replace_all(detail, "").into_owned())
    };
    (&then.file, &then.path, message(then)) == (&now.file, &now.path, message(now))
}
