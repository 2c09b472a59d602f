//! Changes that make a slice easier to settle. They are often honest, so they are flagged for the
//! reviewer and never refused.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::base::error::Result;
use crate::base::redact::redact;
use crate::model::config::{Config, keys};
use crate::model::record::{ReviewFlag, ReviewFlagKind, without_nulls};
use crate::model::state::{GateSettings, LoopEvent, OpenSlice};
use crate::proof::link::{FileScan, TestCase};
use crate::proof::runner_files;
pub use crate::proof::runner_files::steering;
use crate::proof::sources::Sources;
use crate::proof::work::Work;

fn flag(kind: ReviewFlagKind, message: String) -> ReviewFlag {
    ReviewFlag { kind: kind.into(), message: redact(&message) }
}

/// The settings that decide what a settle demands.
pub fn settings(config: &Config) -> Result<GateSettings> {
    const SECTIONS: [&str; 7] =
        ["profile", "boundaryEnforcement", "gates", "verification", "skillAudit", "phaseGuard", "approval"];
    let mut settings = GateSettings::new();
    let mut pending = vec![(String::new(), without_nulls(config)?)];
    while let Some((name, value)) = pending.pop() {
        match value {
            Value::Object(map) => {
                pending.extend(map.into_iter().map(|(key, value)| (format!("{name}.{key}"), value)))
            }
            value => drop(settings.insert(name.trim_start_matches('.').to_owned(), value.to_string())),
        }
    }
    let names_a_reviewer = |key: &str| key.ends_with(".provider") || key.ends_with(".model");
    settings.retain(|key, value| !["gates.custom", "gates.flows"].contains(&key.as_str()) || value != "[]");
    settings.retain(|key, _| {
        names_a_reviewer(key) || SECTIONS.iter().any(|section| keys::is_within(key, section))
    });
    Ok(settings.into_iter().map(|(key, value)| (key, redact(&value))).collect())
}

/// Each setting that differs, as its key, its old value and its new value.
pub fn settings_changed<'a>(
    old: &'a GateSettings,
    new: &'a GateSettings,
) -> Vec<(&'a str, &'a str, &'a str)> {
    let value = |settings: &'a GateSettings, key: &str| settings.get(key).map_or("unset", String::as_str);
    let keys = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)));
    keys.map(|key| (key.as_str(), value(old, key), value(new, key)))
        .filter(|(_, old, new)| old != new)
        // An older version did not note every key, so a key that appears with its default is no change.
        .filter(|(_, old, new)| !matches!((*old, *new), ("unset", "false" | "\"mock\"")))
        .collect()
}

/// The flags for a slice's work. `digests` holds the current digest of each linked test, by name.
pub fn find(
    open: &OpenSlice,
    work: &Work,
    sources: &Sources,
    digests: &BTreeMap<String, String>,
) -> Result<Vec<ReviewFlag>> {
    let config = &work.snapshot.project.config;
    let now = settings(config)?;
    let changed = settings_changed(&open.opening.settings, &now).into_iter();
    let changed = changed.map(|(key, old, new)| {
        flag(ReviewFlagKind::SettingChanged, format!("{key} changed from {old} to {new} during the slice"))
    });
    let rounds = open.rounds();
    let repeated = rounds.passes_on_retry().map(|round| {
        flag(
            ReviewFlagKind::ReviewRepeated,
            format!("{} passed what it had refused, with nothing changed", round.kind),
        )
    });
    let runner_changes = runner_files::describe_changes(work)?.into_iter();
    Ok([
        repeated.collect(),
        edited_after_refusal(open, digests),
        weakened_tests(work, sources)?,
        changed.collect(),
        runner_changes.map(|message| flag(ReviewFlagKind::RunnerChanged, message)).collect(),
    ]
    .concat())
}

/// Flags each linked test that changed after a refused settle.
fn edited_after_refusal(open: &OpenSlice, digests: &BTreeMap<String, String>) -> Vec<ReviewFlag> {
    let mut edited = BTreeMap::new();
    for step in &open.steps {
        if let LoopEvent::Refused { record, tests } = &step.event {
            edited.extend(
                tests
                    .iter()
                    .filter(|(name, digest)| digests.get(*name) != Some(digest))
                    .map(|(name, _)| (name, record)),
            );
        }
    }
    let flags = edited.into_iter().map(|(name, record)| {
        let what = if digests.contains_key(name) { "edited" } else { "renamed, unlinked or removed" };
        flag(
            ReviewFlagKind::TestEdited,
            format!("the linked test {name} was {what} after the refused attempt {}", record.short()),
        )
    });
    flags.collect()
}

/// Flags each older test that the work deleted, skipped or left without an assertion.
fn weakened_tests(work: &Work, sources: &Sources) -> Result<Vec<ReviewFlag>> {
    let mut edited = work.changes.iter().filter(|change| change.old.is_some());
    if !edited.any(|change| sources.is_test_file(&change.path)) {
        return Ok(Vec::new());
    }
    let scan = |sources: &Sources| -> Result<Vec<FileScan>> {
        let files = work.paths().filter(|path| sources.is_test_file(path));
        sources.scanning(|scanner| files.filter_map(|file| scanner.scan_file(file).transpose()).collect())
    };
    let before =
        scan(&sources.before(&work.snapshot.project.config, work.snapshot.objects(), &work.changes)?)?;
    let after = scan(sources)?;
    let (before, after) = (with_bodies(&before), with_bodies(&after));

    let same = |a: &TestCase, b: &TestCase| (&a.file, &a.suites, &a.title) == (&b.file, &b.suites, &b.title);
    let fresh: Vec<_> =
        after.iter().filter(|(new, _)| !before.iter().any(|(old, _)| same(old, new))).collect();
    let mut flags = Vec::new();
    for (old, body) in &before {
        let kept = after.iter().filter(|(new, _)| same(old, new)).max_by_key(|(new, _)| new.counts());
        let moved = || {
            fresh
                .iter()
                .copied()
                .find(|(new, other)| new.title == old.title || !body.is_empty() && other == body)
        };
        flags.extend(match kept.or_else(moved) {
            None => Some(flag(ReviewFlagKind::TestDeleted, format!("{old} was deleted"))),
            Some((new, _)) => match &new.skipped {
                Some(marker) if old.skipped.is_none() => {
                    Some(flag(ReviewFlagKind::TestSkipped, format!("{new} is newly skipped: {marker}")))
                }
                _ if old.asserts && !new.asserts => {
                    Some(flag(ReviewFlagKind::TestEmptied, format!("{new} no longer asserts anything")))
                }
                _ => None,
            },
        });
    }
    Ok(flags)
}

/// Each test with its source minus its name and spacing, by which a renamed test is recognised.
fn with_bodies(scans: &[FileScan]) -> Vec<(&TestCase, String)> {
    let tests = scans.iter().flat_map(|scan| scan.tests.iter().map(move |test| (test, scan.source_of(test))));
    tests
        .map(|(test, source)| {
            (test, source.replacen(&test.title.to_string(), "", 1).split_whitespace().collect())
        })
        .collect()
}
