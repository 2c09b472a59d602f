//! Converting between a record and the files of 1.65: a slice's summary and those beside it.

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

/// Where the record for an imported summary is to be found.
#[derive(Clone, Copy)]
pub enum RecordLocation {
    Stored(Oid),
    /// The record is new, and is at this index of the batch.
    Arriving(usize),
}

/// Adds the records that the store lacks. Returns the record of each slice that its files settle.
pub fn take(
    source: &LegacyFiles,
    view: StoreView,
    paths: &[String],
    import: &mut ImportPlan,
) -> Result<BTreeMap<Slice, RecordLocation>> {
    let mut settled = BTreeMap::new();
    for path in paths.iter().filter(|path| is_summary(path)) {
        let (imported, summary, origins) = match read(source, path, paths) {
            Ok(read) => read,
            Err(error) => {
                import.faults.push(ImportRemark::new(path, error.chain()));
                continue;
            }
        };
        let slice = imported.slice.clone();
        let found = stored(view, &imported)?.map(RecordLocation::Stored).unwrap_or_else(|| {
            import.batch.records.push(imported);
            RecordLocation::Arriving(import.batch.records.len() - 1)
        });
        if summary.verify()? == HashVerdict::Mismatch {
            import.notes.push(ImportRemark::new(path, "it does not match its hash, and is kept as it is"));
        }
        if summary.is_settled() {
            settled.insert(slice, found);
        }
        import.held.extend(origins);
    }
    Ok(settled)
}

/// Reads a summary and the files beside it. Returns the record, the parsed summary, and the paths of the
/// files that the record replaces.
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

    let snapshot_stem = if name.ends_with(SNAPSHOT) { name.strip_suffix(".json") } else { None };
    let beside = match snapshot_stem {
        Some(_) if summary.is_settled() => return Err(Error::new("it is a snapshot, and not of a refusal")),
        // A snapshot gets no plan or progress file, since their state at that attempt is unknown.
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
    // 1.65 never validated this time. The fallback is fixed, because the record's id must depend on its files
    // alone.
    let known = summary.completed_at.parse().ok().filter(|at: &Time| at.seconds() >= 0);
    let completed_at = known.map_or_else(|| "1970-01-01T00:00:00Z".parse(), Ok)?;
    Ok((ImportedRecord { slice, files, completed_at }, summary, origins))
}

/// Finds the smallest stored record that has all of these files. It may have more, if an earlier import was
/// interrupted while it removed the originals.
fn stored(view: StoreView, imported: &ImportedRecord) -> Result<Option<Oid>> {
    let mut holders = Vec::new();
    for record in view.records_of(&imported.slice)? {
        let files = record.files()?;
        if imported.files.iter().all(|(name, content)| files.get(name) == Some(content)) {
            holders.push((files.len(), record.id));
        }
    }
    Ok(holders.into_iter().min().map(|(_, id)| id))
}

/// Returns the files of a slice's current record, except its plan, by their paths in 1.65.
pub fn as_summary(slice: &Slice, files: FileContents) -> impl Iterator<Item = (String, Vec<u8>)> {
    files.into_iter().filter(|(name, _)| name != PLAN).map(|(name, content)| (path(slice, &name), content))
}

/// Returns the summary files of a refused attempt, by the paths that 1.65 gives a snapshot.
pub fn as_snapshot(slice: &Slice, record: &Record, mut files: FileContents) -> Vec<(String, Vec<u8>)> {
    let time = record.summary.completed_at.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let named = [(SUMMARY, "json"), (RENDERED, "md")].into_iter().filter_map(|(name, ending)| {
        Some((path(slice, &format!("refused-{time}-SUMMARY-snapshot.{ending}")), files.remove(name)?))
    });
    named.collect()
}
