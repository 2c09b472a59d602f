//! A settle leaves its ticket in the store, where it waits until the slice has landed and the adapter
//! has set it done.

use serde::{Deserialize, Serialize};

use super::{TicketAdapter, TicketKey};
use crate::base::error::{Error, ErrorContext, Exit, Result};
use crate::base::files;
use crate::base::ids::Slice;
use crate::model::project::Project;
use crate::model::record::stamp_in;
use crate::storage::store::{Staged, StoreView};

const DIR: &str = "tickets";

#[derive(Debug, Serialize, Deserialize)]
pub struct PendingTicket {
    #[serde(flatten)]
    pub slice: Slice,
    pub ticket: TicketKey,
}

/// What a record's commit changes. With no ticket, it drops one that an earlier record left.
pub fn staged(project: &Project, view: StoreView, slice: &Slice, ticket: Option<&str>) -> Result<Staged> {
    let (path, ticket) = (format!("{DIR}/{slice}.json"), ticket.and_then(|ticket| ticket.parse().ok()));
    let pending = ticket
        .filter(|_| TicketAdapter::of(project).is_some())
        .map(|ticket| PendingTicket { slice: slice.clone(), ticket });
    let text = pending.as_ref().map(files::json).transpose()?;
    Ok(if text.is_some() || view.blob_at(&path)?.is_some() { [(path, text)].into() } else { Staged::new() })
}

#[derive(Default, Serialize)]
pub struct TicketUpdates {
    pub done: Vec<PendingTicket>,
    /// Their slices have not landed.
    pub waiting: Vec<PendingTicket>,
    /// Those that landed and are not done, each with the cause. They are tried again.
    pub failures: Vec<String>,
}

/// `is_asked_for` lets the adapter run in a clone that has not used it before.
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
        let closed = match is_asked_for || adapter.is_known_here()? {
            true => adapter.close(ticket),
            false => Err(Error::new(format!("`{}` has not been used in this clone", adapter.command))),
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
