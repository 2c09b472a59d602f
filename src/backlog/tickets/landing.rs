//! Closing tickets. A settle queues its ticket in the store, where it waits until every slice that names it has landed
//! and the adapter has set it done.

use serde::{Deserialize, Serialize};

use super::sharing::TicketPlans;
use super::{TicketAdapter, TicketKey};
use crate::base::error::{Error, ErrorContext, Exit, Result};
use crate::base::files;
use crate::base::ids::Slice;
use crate::model::project::Project;
use crate::model::record::stamp_in;
use crate::storage::store::{StagedFiles, StoreView};

const DIR: &str = "tickets";

/// A ticket that is to be closed once its slice has landed.
#[derive(Debug, Serialize, Deserialize)]
pub struct PendingTicket {
    #[serde(flatten)]
    pub slice: Slice,
    pub ticket: TicketKey,
}

/// Returns the change to the ticket queue that goes with a record. With no ticket, it removes any that an
/// earlier record queued.
pub fn staged(
    project: &Project,
    view: StoreView,
    slice: &Slice,
    ticket: Option<&str>,
) -> Result<StagedFiles> {
    let (path, ticket) = (format!("{DIR}/{slice}.json"), ticket.and_then(|ticket| ticket.parse().ok()));
    let text = match ticket {
        Some(ticket) if TicketAdapter::of(project).is_some() => {
            Some(files::json(&PendingTicket { slice: slice.clone(), ticket })?)
        }
        _ => None,
    };
    Ok(if text.is_some() || view.blob_at(&path)?.is_some() {
        [(path, text)].into()
    } else {
        StagedFiles::new()
    })
}

/// The result of trying to close the queued tickets.
#[derive(Default, Serialize)]
pub struct TicketUpdates {
    pub done: Vec<PendingTicket>,
    /// The slices that have not landed, each with the ticket that waits for it.
    pub waiting: Vec<PendingTicket>,
    /// A message for each ticket that could not be read or closed. Those tickets stay queued.
    pub failures: Vec<String>,
}

/// Closes the tickets whose slices have landed. `is_asked_for` means that the user asked for this
/// explicitly, which lets the adapter run in a clone that has not used it before.
pub fn land(project: &Project, is_asked_for: bool) -> Result<TicketUpdates> {
    let (mut landing, view) = (TicketUpdates::default(), project.store().view()?);
    let (Some(adapter), objects) = (TicketAdapter::of(project), view.objects()) else { return Ok(landing) };
    let tip = project.integration_tips()?.first().copied();
    let (shared, mut landed) = (objects.tree_of(tip)?, Vec::new());
    for (path, blob) in view.files_under(DIR)? {
        let read = serde_json::from_slice::<PendingTicket>(&objects.blob(blob)?);
        match read.doing(|| format!("{} cannot be read", project.store().address(&path))) {
            Ok(pending) => {
                let plan = objects.lookup(shared, &project.in_repo(&pending.slice.plan_path()))?;
                match stamp_in(objects, plan)? {
                    Some(_) => landed.push((path, pending)),
                    None => landing.waiting.push(pending),
                }
            }
            Err(error) => landing.failures.push(error.chain()),
        }
    }
    if landed.is_empty() {
        return Ok(landing);
    }
    let plans = TicketPlans::read(project, tip)?;
    while let Some((path, pending)) = landed.pop() {
        let PendingTicket { slice, ticket } = &pending;
        let sharers = landed.extract_if(.., |(_, other)| other.ticket.is_same_as(ticket));
        let removals =
            StagedFiles::from_iter(sharers.map(|(path, _)| path).chain([path]).map(|path| (path, None)));
        let settled = landing.waiting.iter().filter(|other| other.ticket.is_same_as(ticket));
        let settled = Vec::from_iter(settled.map(|other| other.slice.clone()));
        let unfinished = plans.unfinished(project, ticket, settled.iter())?;
        if !unfinished.is_empty() {
            let open = unfinished.into_iter().filter(|slice| !settled.contains(slice));
            landing
                .waiting
                .extend(open.map(|slice| PendingTicket { slice: slice.clone(), ticket: ticket.clone() }));
            continue;
        }
        let closed = if is_asked_for || adapter.is_approved()? {
            adapter.close(ticket)
        } else {
            Err(Error::new(format!("`{}` has not been used in this clone", adapter.command)))
        };
        match closed {
            Err(error) if error.exit == Exit::Interrupted => return Err(error),
            Err(error) => landing.failures.push(format!(
                "{slice} has landed, and its ticket {ticket} is not set done: {}; `git cadence tickets land` tries it",
                error.chain()
            )),
            Ok(()) => {
                let subject = format!("Set the ticket of {slice} done");
                project.store().put(&project.actor()?, |_| Ok((subject.clone(), removals.clone())))?;
                landing.done.push(pending);
            }
        }
    }
    Ok(landing)
}
