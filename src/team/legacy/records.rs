//! A slice's summary and the files beside it, as a record and back.

use std::collections::BTreeMap;

use super::{ImportPlan, ImportRemark, LegacyFiles};
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::ids::Slice;
use crate::base::time::Time;
use crate::model::plan;
use crate::model::record::{HashVerdict, PLAN, Record, SUMMARY, Summary};
use crate::storage::git::Oid;
use crate::storage::store::StoreView;
use crate::storage::store::imports::{FileContents, ImportedRecord};

const RENDERED: &str = "SUMMARY.md";
pub const PROGRESS: &str = "PROGRESS.json";
const COMPANIONS: [&str; 8] = [
    RENDERED,
    PROGRESS,
    "RETRO.json",
    "RETRO.md",
    "PLAN-REVIEW.json",
    "CODE-REVIEW.json",
    "SPEC-REVIEW.json",
    "UI-SPEC-REVIEW.json",
];
const SNAPSHOT: &str = "-SUMMARY-snapshot.json";

/// Where 1.65 keeps one of a slice's files.
pub fn path(slice: &Slice, name: &str) -> String {
    format!("{}/{slice}-{name}", Slice::PHASES)
}

/// The inverse of [`path`].
pub fn split(path: &str) -> Option<(Slice, &str)> {
    let (phase, file) = path.strip_prefix(Slice::PHASES)?.strip_prefix('/')?.split_once('/')?;
    let (at, _) = file.match_indices('-').nth(1)?;
    let (slice, name) = (Slice { phase: phase.parse().ok()?, id: file[..at].parse().ok()? }, &file[at + 1..]);
    (self::path(&slice, name) == path).then_some((slice, name))
}

/// Whether a file makes a record: a summary, or the snapshot of a refused one.
pub fn is_summary(path: &str) -> bool {
    path.starts_with(Slice::PHASES) && (path.ends_with("-SUMMARY.json") || path.ends_with(SNAPSHOT))
}

/// Whether a file belongs in the record that its slice's summary makes.
pub fn is_companion(path: &str) -> bool {
    split(path).is_some_and(|(_, name)| COMPANIONS.contains(&name))
}

/// Where a record is.
#[derive(Clone, Copy)]
pub enum RecordLocation {
    Stored(Oid),
    /// At this index of the batch.
    Arriving(usize),
}

/// Adds the records that the store lacks. Returns the record of each slice that its files settle.
pub fn take(
    source: &LegacyFiles,
    view: StoreView,
    paths: &[String],
    intake: &mut ImportPlan,
) -> Result<BTreeMap<Slice, RecordLocation>> {
    let mut settled = BTreeMap::new();
    for path in paths.iter().filter(|path| is_summary(path)) {
        let (arrival, summary, origins) = match read(source, path, paths) {
            Ok(read) => read,
            Err(error) => {
                intake.faults.push(ImportRemark::new(path, error.chain()));
                continue;
            }
        };
        let slice = arrival.slice.clone();
        let found = stored(view, &arrival)?.map(RecordLocation::Stored).unwrap_or_else(|| {
            intake.batch.records.push(arrival);
            RecordLocation::Arriving(intake.batch.records.len() - 1)
        });
        if summary.verify()? == HashVerdict::Mismatch {
            intake.notes.push(ImportRemark::new(path, "it does not match its hash, and is kept as it is"));
        }
        settled.extend(summary.is_settled().then_some((slice, found)));
        intake.held.extend(origins);
    }
    Ok(settled)
}

/// The record that a summary makes, and the paths of the files that it replaces.
fn read(
    source: &LegacyFiles,
    summary_path: &str,
    paths: &[String],
) -> Result<(ImportedRecord, Summary, Vec<String>)> {
    let misnamed = || Error::new("it is not named like .cadence/phases/12-retry/12-01-SUMMARY.json");
    let (slice, name) = split(summary_path).ok_or_else(misnamed)?;
    let text = source.text(summary_path)?;
    let summary = Summary::parse(&text, "it")?;
    let mut files = FileContents::from([(SUMMARY.to_owned(), text.into_bytes())]);
    let exists = |path: &String| paths.binary_search(path).is_ok();

    let beside = match name.strip_suffix(".json").filter(|_| name.ends_with(SNAPSHOT)) {
        Some(_) if summary.is_settled() => return Err(Error::new("it is a snapshot, and not of a refusal")),
        // What the plan and the progress were at that attempt is not known.
        Some(stem) => vec![(RENDERED, path(&slice, &format!("{stem}.md")))],
        None if name == SUMMARY => {
            if let Some(plan) = Some(slice.plan_path()).filter(exists) {
                let text = source.text(&plan).doing(|| plan.clone())?;
                files.insert(PLAN.to_owned(), plan::content(&text).into_bytes());
            }
            COMPANIONS.map(|name| (name, path(&slice, name))).into()
        }
        None => return Err(misnamed()),
    };
    let mut origins = vec![summary_path.to_owned()];
    for (name, path) in beside.into_iter().filter(|(_, path)| exists(path)) {
        files.insert(name.to_owned(), source.read(&path).doing(|| path.clone())?);
        origins.push(path);
    }
    // 1.65 never checked this time, and the record's id must still follow from its files.
    let known = summary.completed_at.parse().ok().filter(|at: &Time| at.seconds() >= 0);
    let completed_at = known.map_or_else(|| "1970-01-01T00:00:00Z".parse(), Ok)?;
    Ok((ImportedRecord { slice, files, completed_at }, summary, origins))
}

/// The smallest record that holds all of these files. It has more if a removal was cut short.
fn stored(view: StoreView, arrival: &ImportedRecord) -> Result<Option<Oid>> {
    let mut holders = Vec::new();
    for record in view.records_of(&arrival.slice)? {
        let files = record.files()?;
        let holds = arrival.files.iter().all(|(name, content)| files.get(name) == Some(content));
        holders.extend(holds.then_some((files.len(), record.id)));
    }
    Ok(holders.into_iter().min().map(|(_, id)| id))
}

/// The files of the record that speaks for a slice, without its plan, by their paths in 1.65.
pub fn as_summary(slice: &Slice, files: FileContents) -> impl Iterator<Item = (String, Vec<u8>)> {
    files.into_iter().filter(|(name, _)| name != PLAN).map(|(name, content)| (path(slice, &name), content))
}

/// The same for a refused attempt.
pub fn as_snapshot(slice: &Slice, record: &Record, mut files: FileContents) -> Vec<(String, Vec<u8>)> {
    let time = record.summary.completed_at.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let named = [(SUMMARY, "json"), (RENDERED, "md")].into_iter().filter_map(|(name, ending)| {
        Some((path(slice, &format!("refused-{time}-SUMMARY-snapshot.{ending}")), files.remove(name)?))
    });
    named.collect()
}
