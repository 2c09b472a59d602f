//! A cache of a summary of every record. A record never changes, so a server reads each only once.

use std::collections::BTreeMap;

use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::base::time::Time;
use crate::model::project::Project;
use crate::model::record::{Record, Renumberings};
use crate::storage::git::Oid;
use crate::workflow::history::account::{AttemptAccount, SliceAccount};

/// The summaries of all records, kept from one request to the next.
#[derive(Default)]
pub struct RecordCache {
    /// The ids of the trees of records and claims that were last read. While they stay the same, the cache is current.
    trees: Vec<Oid>,
    /// Each record's summary, or the reason why it cannot be read.
    records: BTreeMap<(Slice, Oid), Result<SliceAccount, String>>,
}

impl RecordCache {
    pub fn refresh(&mut self, project: &Project) -> Result<()> {
        let views = project.store().views()?;
        let trees = views
            .iter()
            .flat_map(|view| [view.records_id(), view.claims_id()])
            .collect::<Result<Vec<_>>>()?;
        if trees != self.trees {
            let (mut known, moves) = (std::mem::take(self).records, Renumberings::read(project)?);
            for view in views {
                for (slice, stored) in moves.rename(view.all_records()?)? {
                    let read = |slice: &Slice| {
                        Record::read(&stored).map(|it| SliceAccount::of(slice, &it)).map_err(|it| it.chain())
                    };
                    let entry = self.records.entry((slice, stored.id));
                    entry.or_insert_with_key(|key| known.remove(key).unwrap_or_else(|| read(&key.0)));
                }
            }
            self.trees = trees;
        }
        Ok(())
    }

    pub fn slices(&self) -> impl Iterator<Item = &Slice> {
        self.records.keys().map(|(slice, _)| slice)
    }

    /// Returns every attempt to settle, oldest first.
    pub fn attempts(&self) -> Vec<(&SliceAccount, &AttemptAccount)> {
        let read = self.records.values().flatten();
        let mut all: Vec<_> = read.filter_map(|account| Some((account, account.attempt.as_ref()?))).collect();
        // An imported time can have any offset, so its text does not sort.
        all.sort_by_cached_key(|(_, attempt)| attempt.at.parse::<Time>().ok());
        all
    }

    pub fn unreadable(&self) -> impl Iterator<Item = String> {
        let unread = self.records.iter().filter_map(|((slice, _), read)| Some((slice, read.as_ref().err()?)));
        unread.map(|(slice, why)| format!("a record of {slice} is left out: {why}"))
    }
}
