//! Posts a slice's settle to its ticket, and reports the tickets that were closed.

use crate::backlog::tickets::TicketAdapter;
use crate::backlog::tickets::landing::PendingTicket;
use crate::base::ids::Slice;
use crate::base::report::Text;
use crate::model::plan::Plan;
use crate::model::project::Project;
use crate::model::record::Record;

/// Posts the settle to the slice's ticket. A failure is returned as a warning, because the settle is valid
/// either way.
pub fn post_settle(
    project: &Project,
    key: &str,
    plan: &Plan,
    slice: &Slice,
    record: &Record,
) -> Option<String> {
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

/// Writes a line for each ticket that was closed.
pub fn write_closed(out: &mut Text, done: &[PendingTicket]) {
    for PendingTicket { slice, ticket } in done {
        out.line(format!("Set {ticket} done, since {slice} has landed."));
    }
}
