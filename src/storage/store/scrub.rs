//! Finding a purged secret by its digest, so that the secret itself need not be stored.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::base::hash::sha256;
use crate::base::redact::MARK;

/// A digest by which a secret can be recognised in other text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SecretDigest {
    length: usize,
    /// The sum of the secret's bytes. As a rolling checksum, it rules out most positions without hashing
    /// them.
    sum: u8,
    sha256: String,
}

fn sum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, byte| sum.wrapping_add(*byte))
}

impl SecretDigest {
    pub fn of(text: &str) -> Self {
        Self { length: text.len(), sum: sum(text.as_bytes()), sha256: sha256(text.as_bytes()) }
    }

    fn find(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        let Some(first) = bytes.get(..self.length).filter(|first| !first.is_empty()) else {
            return Vec::new();
        };
        let (mut rolling, mut found) = (sum(first), Vec::new());
        for (at, window) in bytes.windows(self.length).enumerate() {
            if rolling == self.sum && sha256(window) == self.sha256 {
                found.push(at..at + self.length);
            }
            rolling = rolling
                .wrapping_sub(window[0])
                .wrapping_add(bytes.get(at + self.length).copied().unwrap_or(0));
        }
        found
    }
}

/// The digests of all the secrets to remove.
#[derive(Clone, Default)]
pub struct SecretDigests(pub BTreeSet<SecretDigest>);

impl SecretDigests {
    /// Replaces each secret with the redaction mark. Returns `None` if the bytes contain none.
    pub fn scrub(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let mut found: Vec<_> = self.0.iter().flat_map(|digest| digest.find(bytes)).collect();
        found.sort_by_key(|range| range.start);
        let (mut clean, mut done) = (Vec::new(), 0);
        for range in &found {
            if let Some(between) = bytes.get(done..range.start) {
                clean.extend([between, MARK.as_bytes()].concat());
            }
            done = done.max(range.end);
        }
        (!found.is_empty()).then(|| [&clean[..], &bytes[done..]].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_at_either_end_and_where_they_overlap() {
        let digests = SecretDigests(["abcd", "cdef"].map(SecretDigest::of).into());
        let scrubbed =
            |text: &str| digests.scrub(text.as_bytes()).map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(scrubbed("abcd é abcdef dcba cdef").unwrap(), "[REDACTED] é [REDACTED] dcba [REDACTED]");
        assert_eq!((scrubbed("abc"), scrubbed("bacd")), (None, None));
    }
}
