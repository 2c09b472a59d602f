//! Changes that make a slice easier to settle. They are often honest, so they are flagged for the
//! reviewer and never refused.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::base::error::Result;
use crate::base::files;
use crate::base::redact::redact;
use crate::model::config::{Config, keys};
use crate::model::ecosystem;
use crate::model::record::{ReviewFlag, ReviewFlagKind, without_nulls};
use crate::model::state::{GateSettings, LoopEvent, OpenSlice};
use crate::proof::checks;
use crate::proof::link::{FileScan, TestCase};
use crate::proof::sources::Sources;
use crate::proof::work::Work;

fn trace(kind: ReviewFlagKind, message: String) -> ReviewFlag {
    ReviewFlag { kind, message: redact(&message) }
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

/// Each setting that differs, with its two values.
pub fn settings_changed<'a>(
    old: &'a GateSettings,
    new: &'a GateSettings,
) -> Vec<(&'a str, &'a str, &'a str)> {
    let value = |settings: &'a GateSettings, key: &str| settings.get(key).map_or("unset", String::as_str);
    let keys = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)));
    keys.map(|key| (key.as_str(), value(old, key), value(new, key)))
        .filter(|(_, old, new)| old != new)
        // A slice may have been opened by a version that did not note these keys.
        .filter(|(_, old, new)| !matches!((*old, *new), ("unset", "false" | "\"mock\"")))
        .collect()
}

/// `digests` are those of the linked tests as they are now.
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
        trace(ReviewFlagKind::SettingChanged, format!("{key} changed from {old} to {new} during the slice"))
    });
    let rounds = open.rounds();
    let repeated = rounds.second_thoughts().map(|round| {
        trace(
            ReviewFlagKind::ReviewRepeated,
            format!("{} passed what it had refused, with nothing changed", round.kind),
        )
    });
    Ok([
        repeated.collect(),
        edited_after_refusal(open, digests),
        weakened_tests(work, sources)?,
        changed.collect(),
        runner_files(work)?,
    ]
    .concat())
}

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
    let told = edited.into_iter().map(|(name, record)| {
        let what = if digests.contains_key(name) { "edited" } else { "renamed, unlinked or removed" };
        trace(
            ReviewFlagKind::TestEdited,
            format!("the linked test {name} was {what} after the refused attempt {}", record.short()),
        )
    });
    told.collect()
}

fn weakened_tests(work: &Work, sources: &Sources) -> Result<Vec<ReviewFlag>> {
    let edited = work.changes.iter().filter(|change| change.old.is_some());
    if !edited.into_iter().any(|change| sources.is_test_file(&change.path)) {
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
    let mut traces = Vec::new();
    for (old, body) in &before {
        let kept = after.iter().filter(|(new, _)| same(old, new)).max_by_key(|(new, _)| new.counts());
        let moved = || {
            fresh
                .iter()
                .copied()
                .find(|(new, other)| new.title == old.title || !body.is_empty() && other == body)
        };
        traces.extend(match kept.or_else(moved) {
            None => Some(trace(ReviewFlagKind::TestDeleted, format!("{old} was deleted"))),
            Some((new, _)) => match &new.skipped {
                Some(marker) if old.skipped.is_none() => {
                    Some(trace(ReviewFlagKind::TestSkipped, format!("{new} is newly skipped: {marker}")))
                }
                _ if old.asserts && !new.asserts => {
                    Some(trace(ReviewFlagKind::TestEmptied, format!("{new} no longer asserts anything")))
                }
                _ => None,
            },
        });
    }
    Ok(traces)
}

/// Each test with its source less its name, by which a renamed test is known.
fn with_bodies(scans: &[FileScan]) -> Vec<(&TestCase, String)> {
    let tests = scans.iter().flat_map(|scan| scan.tests.iter().map(move |test| (test, scan.source_of(test))));
    tests
        .map(|(test, source)| {
            (test, source.replacen(&test.title.to_string(), "", 1).split_whitespace().collect())
        })
        .collect()
}

/// The first changed file that could keep a test from running while the test's own file is unchanged.
pub fn steering<'w>(work: &'w Work) -> Option<&'w str> {
    let named = work.snapshot.project.config.verification.command().map(files_named).unwrap_or_default();
    work.paths().find(|path| named.iter().any(|file| file == path) || ecosystem::can_exclude_tests(path))
}

/// The scripts that a command runs, and the settings files that it passes to a program.
fn files_named(command: &str) -> Vec<String> {
    [checks::programs_named(command), checks::settings_named(command)].concat()
}

/// Whether `command` starts the task runner that reads `path`, at the top or in a folder that it names.
fn uses_task_file(command: &str, path: &str) -> bool {
    let words = checks::paths_named(command);
    let is_named = |name: &str| words.iter().any(|word| word.trim_end_matches('/') == name);
    ecosystem::task_runner_of(path).is_some_and(is_named)
        && path.rsplit_once('/').is_none_or(|(folder, _)| is_named(folder))
}

/// Flags changes to the files that decide what the test command runs. Manifests are left out, apart
/// from the test scripts of `package.json`, because nearly every change to one is about something else.
fn runner_files(work: &Work) -> Result<Vec<ReviewFlag>> {
    let Some(command) = work.snapshot.project.config.verification.command() else { return Ok(Vec::new()) };
    let (objects, named) = (work.snapshot.objects(), files_named(command));
    let mut traces = Vec::new();
    for change in &work.changes {
        let (path, name) = (&change.path, change.path.rsplit('/').next().unwrap_or_default());
        if name == "package.json"
            && let (Some(old), Some(new)) = (change.old, change.new)
        {
            let [old, new] = [test_scripts(&objects.text(old.id)?), test_scripts(&objects.text(new.id)?)];
            if old != new {
                let message = format!("the test scripts in {path} changed from {old} to {new}");
                traces.push(trace(ReviewFlagKind::RunnerChanged, message));
            }
        } else if named.contains(path) || uses_task_file(command, path) || ecosystem::is_runner_setting(path)
        {
            let message = format!("{path}, which shapes what the test command runs, changed");
            traces.push(trace(ReviewFlagKind::RunnerChanged, message));
        }
    }
    Ok(traces)
}

/// A package.json that does not parse has none; its runner reports that better than we could.
fn test_scripts(package: &str) -> Value {
    let package: Value = files::from_json(package).unwrap_or_default();
    let scripts = package["scripts"].as_object().into_iter().flatten();
    Value::Object(
        scripts
            .filter(|(name, _)| name.contains("test"))
            .map(|(name, script)| (name.clone(), script.clone()))
            .collect(),
    )
}
