//! `intelligence reconcile`: repairs the lists that link recommendations to other entries.

use serde::Serialize;

use crate::backlog::ledger::{EntryId, LedgerKind, Recommendation};
use crate::base::error::Result;
use crate::base::report::{Report, Text};
use crate::workflow::Context;

/// The report of `intelligence reconcile` counts the entries that were repaired.
#[derive(Serialize)]
pub struct ReconcileReport {
    present: bool,
    changed: usize,
}

pub fn run(cx: &Context) -> Result<ReconcileReport> {
    cx.revising("intelligence reconcile", |revision| {
        for mut recommendation in revision.all::<Recommendation>()? {
            let before = recommendation.clone();
            let lists = [
                (LedgerKind::Evidence, &mut recommendation.evidence_ids),
                (LedgerKind::Assumptions, &mut recommendation.assumption_ids),
                (LedgerKind::Decisions, &mut recommendation.decision_ids),
            ];
            for (kind, ids) in lists {
                let kept = |id: EntryId| Ok(revision.holds(kind, &id)?.then_some(id));
                *ids = ids.drain(..).map(kept).filter_map(Result::transpose).collect::<Result<_>>()?;
            }
            if recommendation != before {
                revision.put_keeping_time(&mut recommendation)?;
            }
        }
        revision.relink()?;
        revision.subject = "intelligence reconcile".into();
        Ok(ReconcileReport { present: !revision.is_empty()?, changed: revision.staged.len() })
    })
}

impl Report for ReconcileReport {
    fn text(&self, out: &mut Text) {
        match self.changed {
            _ if !self.present => out.line(super::NO_LEDGERS),
            0 => out.line("Every list of links was right already."),
            changed => out.good(format!("Repaired the links of {changed} of the entries.")),
        }
    }
}
