//! Closing tickets. A settle queues its ticket in the store, where it waits until the slice has landed and
//! the adapter has set it done.

use serde::{Deserialize, Serialize};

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
    /// The tickets whose slices have not landed.
    pub waiting: Vec<PendingTicket>,
    /// A message for each ticket that could not be read or closed. Those tickets stay queued.
    pub failures: Vec<String>,
}

/// Closes the tickets whose slices have landed. `is_asked_for` means that the user asked for this
/// explicitly, which lets the adapter run in a clone that has not used it before.
pub fn land(project: &Project, is_asked_for: bool) -> Result<TicketUpdates> {
    let (mut landing, view) = (TicketUpdates::default(), project.store().view()?);
    let (Some(adapter), objects) = (TicketAdapter::of(project), view.objects()) else { return Ok(landing) };
    let shared = objects.tree_of(project.integration_tips()?.first().copied())?;
    let mut all = Vec::new();
    for (path, blob) in view.files_under(DIR)? {
        let read = serde_json::from_slice::<PendingTicket>(&objects.blob(blob)?);
        match read.doing(|| format!("{} cannot be read", project.store().address(&path))) {
            Ok(pending) => all.push((path, pending)),
            Err(error) => landing.failures.push(error.chain()),
        }
    }
    for (path, pending) in all {
        let PendingTicket { slice, ticket } = &pending;
        if stamp_in(objects, objects.lookup(shared, &project.in_repo(&slice.plan_path()))?)?.is_none() {
            landing.waiting.push(pending);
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
                project.store().put(&project.actor()?, |_| Ok((subject.clone(), [(path.clone(), None)].into())))?;
                landing.done.push(pending);
            }
        }
    }
    Ok(landing)
}
