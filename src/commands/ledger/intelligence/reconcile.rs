use serde::Serialize;

use crate::backlog::ledger::{EntryId, LedgerKind, Recommendation};
use crate::base::error::Result;
use crate::base::report::{Report, Text};
use crate::workflow::Context;

#[derive(Serialize)]
pub struct Reconciled {
    present: bool,
    changed: usize,
}

pub fn run(cx: &Context) -> Result<Reconciled> {
    cx.revising("intelligence reconcile", |revision| {
        for mut each in revision.all::<Recommendation>()? {
            let before = each.clone();
            let lists = [
                (LedgerKind::Evidence, &mut each.evidence_ids),
                (LedgerKind::Assumptions, &mut each.assumption_ids),
                (LedgerKind::Decisions, &mut each.decision_ids),
            ];
            for (kind, ids) in lists {
                let kept = |id: EntryId| Ok(revision.holds(kind, &id)?.then_some(id));
                *ids = ids.drain(..).map(kept).filter_map(Result::transpose).collect::<Result<_>>()?;
            }
            if each != before {
                revision.put_untouched(&mut each)?;
            }
        }
        revision.relink()?;
        revision.subject = "intelligence reconcile".into();
        Ok(Reconciled { present: !revision.is_empty()?, changed: revision.staged.len() })
    })
}

impl Report for Reconciled {
    fn text(&self, out: &mut Text) {
        match self.changed {
            _ if !self.present => out.line(super::NOTHING),
            0 => out.line("Every list of links was right already."),
            changed => out.good(format!("Mended the links of {changed} of the entries.")),
        }
    }
}
