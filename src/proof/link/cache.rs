//! Keeps what the parser found in test files, so that no file is parsed twice.
//!
//! Only commands that show tests keep it from one run to the next. Anything that can write to the git directory could
//! forge an entry, so a gate starts with an empty cache.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::paths::ReadFile;
use super::{FileScan, Occurrence, TestCase, Title, language_of, tokens};
use crate::base::error::Result;
use crate::base::hash::sha256;
use crate::base::{files, process};

/// The scans of a project's files, each of which is used only while everything that it was made from is unchanged.
#[derive(Default)]
pub struct ScanCache {
    /// The file that the scans are kept in, if they outlive this command.
    path: Option<PathBuf>,
    stored: StoredScans,
    /// The scans that this command made. A file has several if it was read with and without a change.
    fresh: Mutex<BTreeMap<String, Vec<Arc<CachedScan>>>>,
}

#[derive(Default, Serialize, Deserialize)]
struct StoredScans {
    /// A digest of this program's build and of the list of source files, by which imports are resolved.
    key: String,
    /// Each is a [`CachedScan`], which is decoded only if it is asked for.
    scans: BTreeMap<String, Box<RawValue>>,
}

#[derive(Serialize, Deserialize)]
struct CachedScan {
    digest: String,
    /// The other files in which helpers were looked for, each with its digest if it exists.
    consulted: Vec<(String, Option<String>)>,
    syntax_error: Option<usize>,
    tests: Vec<CachedTest>,
    /// The line, the snippet and the linked tests of each of the file's tokens, in order.
    tokens: Vec<(usize, String, Vec<usize>)>,
}

/// A [`TestCase`] without its file and its language, as a list so that the cache is quick to read.
#[derive(Serialize, Deserialize)]
struct CachedTest(Vec<Title>, Title, Range<usize>, Range<usize>, bool, Option<String>);

impl ScanCache {
    pub fn open(path: PathBuf, all_files: &[String]) -> Self {
        let sources = all_files.iter().filter(|file| language_of(file).is_some());
        let sources = Vec::from_iter(sources.map(String::as_str)).join("\0");
        let key = sha256(&format!("{}\0{sources}", process::own_build()));
        let stored =
            files::read_cache(&path).and_then(|bytes| serde_json::from_slice::<StoredScans>(&bytes).ok());
        let stored =
            stored.filter(|stored| stored.key == key).unwrap_or(StoredScans { key, ..Default::default() });
        Self { path: Some(path), stored, fresh: Mutex::default() }
    }

    fn fresh(&self) -> MutexGuard<'_, BTreeMap<String, Vec<Arc<CachedScan>>>> {
        self.fresh.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Finds a scan that was made from this text of a file, and from the same helpers.
    fn find(&self, file: &str, source: &str, read: ReadFile) -> Result<Option<Arc<CachedScan>>> {
        let fresh = self.fresh().get(file).cloned().unwrap_or_default();
        let stored = self.stored.scans.get(file).and_then(|raw| serde_json::from_str(raw.get()).ok());
        let digest = sha256(source);
        'scans: for cached in fresh.into_iter().chain(stored.map(Arc::new)).filter(|it| it.digest == digest) {
            for (other, digest) in &cached.consulted {
                if read(other)?.as_deref().map(sha256) != *digest {
                    continue 'scans;
                }
            }
            return Ok(Some(cached));
        }
        Ok(None)
    }

    /// Returns the scan of a file, with all its tokens.
    pub(super) fn get(&self, file: &str, source: &str, read: ReadFile) -> Result<Option<FileScan>> {
        let Some(cached) = self.find(file, source, read)? else { return Ok(None) };
        let language = language_of(file);
        let test = |CachedTest(suites, title, lines, bytes, asserts, skipped): &CachedTest| TestCase {
            file: file.to_owned(),
            language,
            suites: suites.clone(),
            title: title.clone(),
            start_line: lines.start,
            end_line: lines.end,
            bytes: bytes.clone(),
            asserts: *asserts,
            skipped: skipped.clone(),
        };
        let occurrences = tokens(source).zip(cached.tokens.iter().cloned());
        Ok(Some(FileScan {
            file: file.to_owned(),
            source: source.to_owned(),
            profile: language.map(|language| language.id().to_owned()),
            syntax_error: cached.syntax_error,
            tests: cached.tests.iter().map(test).collect(),
            occurrences: occurrences
                .map(|((offset, token), (line, snippet, tests))| Occurrence {
                    token,
                    line,
                    offset,
                    snippet,
                    tests,
                })
                .collect(),
        }))
    }

    /// Keeps a scan that holds all of its file's tokens.
    pub(super) fn put(&self, scan: &FileScan, consulted: BTreeSet<String>, read: ReadFile) -> Result<()> {
        let with_digest = |other: String| read(&other).map(|text| (other, text.as_deref().map(sha256)));
        let test = |test: TestCase| {
            CachedTest(
                test.suites,
                test.title,
                test.start_line..test.end_line,
                test.bytes,
                test.asserts,
                test.skipped,
            )
        };
        let cached = CachedScan {
            digest: sha256(&scan.source),
            consulted: consulted.into_iter().map(with_digest).collect::<Result<_>>()?,
            syntax_error: scan.syntax_error,
            tests: scan.tests.iter().cloned().map(test).collect(),
            tokens: scan
                .occurrences
                .iter()
                .cloned()
                .map(|each| (each.line, each.snippet, each.tests))
                .collect(),
        };
        self.fresh().entry(scan.file.clone()).or_default().push(Arc::new(cached));
        Ok(())
    }
}

impl Drop for ScanCache {
    fn drop(&mut self) {
        let fresh = std::mem::take(&mut *self.fresh());
        let (Some(path), false) = (&self.path, fresh.is_empty()) else { return };
        for (file, scans) in fresh {
            self.stored.scans.extend(to_raw_value(&*scans[0]).map(|raw| (file, raw)));
        }
        if let Ok(bytes) = serde_json::to_vec(&self.stored) {
            files::write_cache(path, bytes);
        }
    }
}
