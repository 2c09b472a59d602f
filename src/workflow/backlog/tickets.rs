//! Tells tickets about their slices, and tells the user what was told.

use crate::backlog::tickets::TicketAdapter;
use crate::backlog::tickets::landing::PendingTicket;
use crate::base::ids::Slice;
use crate::base::report::Text;
use crate::model::plan::Plan;
use crate::model::project::Project;
use crate::model::record::Record;

/// Tells a ticket of its slice's settle, which stands whatever comes of that. It gives any warning.
pub fn link(project: &Project, key: &str, plan: &Plan, slice: &Slice, record: &Record) -> Option<String> {
    let results = &record.summary.ac_results;
    let passed = results.iter().filter(|result| result.pass).count();
    let text = format!(
        "Settled as {slice}, with {passed} of {} criteria passing. Record {}.",
        plan.criteria.len(),
        record.id
    );
    let adapter = TicketAdapter::of(project)?;
    let error = key.parse().and_then(|key| adapter.link(&key, &text)).err()?;
    Some(format!("the slice is settled, and its ticket {key} was not told: {}", error.chain()))
}

pub fn closed(out: &mut Text, done: &[PendingTicket]) {
    for PendingTicket { slice, ticket } in done {
        out.line(format!("Set {ticket} done, since {slice} has landed."));
    }
}
