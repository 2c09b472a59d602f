//! The ids of ledger entries.

use std::fmt;
use std::hash::{BuildHasher, RandomState};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A ledger entry's id, which can be any text if it was imported. It never changes, because prose cites it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct EntryId(pub String);

impl EntryId {
    /// Makes the next id that starts with `stem`, such as `rec-20261225-`, given the names taken in that
    /// month. Four random characters keep it distinct from the ids that other clones make meanwhile.
    pub(super) fn mint<'a>(stem: &str, taken: impl Iterator<Item = &'a str>) -> Self {
        const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
        let counter = |name: &str| name.strip_prefix(stem)?.split(['-', '.']).next()?.parse::<u32>().ok();
        let next = u64::from(taken.filter_map(counter).max().unwrap_or(0)) + 1;
        let random = RandomState::new().hash_one(std::process::id()).to_le_bytes();
        let tail: String =
            random[..4].iter().map(|byte| char::from(ALPHABET[usize::from(byte % 32)])).collect();
        Self(format!("{stem}{next:03}-{tail}"))
    }
}

impl fmt::Display for EntryId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}
