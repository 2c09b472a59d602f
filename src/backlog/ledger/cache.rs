//! One file with a copy of a ledger's blobs, since inflating thousands of objects is too slow for a
//! list. It is keyed by blob id, so it can be incomplete and never stale.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::base::files;
use crate::storage::git::Oid;

/// The cache file of one ledger's blobs.
pub struct LedgerCache {
    path: PathBuf,
    /// For each blob, a line with its id and its length, and then its bytes.
    bytes: Vec<u8>,
}

impl LedgerCache {
    /// The number of cache misses below which reading the blobs is faster than rewriting the file.
    const MIN_MISSES: usize = 48;

    pub fn open(path: PathBuf) -> Self {
        Self { bytes: files::read_cache(&path).unwrap_or_default(), path }
    }

    /// Returns the cached blobs, stopping at the first damaged one.
    pub fn blobs(&self) -> HashMap<Oid, &[u8]> {
        let mut rest = &self.bytes[..];
        let next = || {
            let (head, body) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
            let (id, length) = str::from_utf8(head).ok()?.trim_end().split_once(' ')?;
            let (blob, after) = body.split_at_checked(length.parse().ok()?)?;
            rest = after;
            Some((id.parse().ok()?, blob))
        };
        std::iter::from_fn(next).collect()
    }

    pub fn refresh<'a>(&self, missed: usize, blobs: impl Iterator<Item = (Oid, &'a [u8])>) {
        if missed < Self::MIN_MISSES {
            return;
        }
        let mut bytes = Vec::with_capacity(self.bytes.len());
        for (id, blob) in blobs {
            bytes.extend(format!("{id} {}\n", blob.len()).as_bytes());
            bytes.extend(blob);
        }
        files::write_cache(&self.path, bytes);
    }
}
