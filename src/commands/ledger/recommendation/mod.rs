//! Commands on recommendations.

pub mod edit;
pub mod evidence;
pub mod list;
pub mod moves;
pub mod relate;
pub mod show;

use crate::backlog::ledger::{EntryId, Ledger, Recommendation};
use crate::base::error::Result;

/// Returns the recommendation with its derived fields up to date, unless it is archived or missing.
pub(super) fn find_live(ledger: &Ledger, id: Option<&EntryId>) -> Result<Option<Recommendation>> {
    let found = id.map(|id| ledger.get::<Recommendation>(id)).transpose()?.flatten();
    let mut found = found.filter(Recommendation::is_live);
    ledger.derive(found.as_mut_slice()).map(|()| found)
}

/// Formats a reference to a recommendation, for the page of an entry that links to it.
pub(super) fn reference(id: &EntryId, found: Option<&Recommendation>) -> String {
    found.map_or_else(
        || format!("{id} (not live)"),
        |each| format!("{id} ({}) {}", each.status_text(), each.title),
    )
}
