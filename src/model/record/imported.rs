//! Records that CADENCE 1.65 made. They have no proof, and their plans may have no stamp yet.

use super::{Proof, Record};
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::model::plan::{self, Frontmatter, PlanStatus};
use crate::model::project::Project;
use crate::model::state::LoopState;
use crate::storage::git::Oid;
use crate::storage::store::StoreView;

impl Record {
    /// The imported record that settles a slice whose plan, `text`, has no stamp.
    pub fn imported(project: &Project, slice: &Slice, text: &str) -> Result<Option<Self>> {
        Self::imported_in(&project.store().views()?, slice, || Ok(text))
    }

    /// Like [`Record::imported`], for a caller that asks about many slices and so opens the stores once.
    /// The plan's text is only asked for if there are several records to choose among.
    pub fn imported_in<T: AsRef<str>>(
        stores: &[StoreView],
        slice: &Slice,
        plan: impl FnOnce() -> Result<T>,
    ) -> Result<Option<Self>> {
        let mut settled = Vec::new();
        for stored in StoreView::records_in_any(stores, slice)? {
            if stored.file(Proof::FILE)?.is_none() {
                settled.extend(Some(Self::read(&stored)?).filter(|record| record.summary.is_settled()));
            }
        }
        if settled.len() < 2 {
            return Ok(settled.pop());
        }
        let text = plan()?;
        Ok(settled.into_iter().max_by_key(|record| record.precedence(Some(text.as_ref()))))
    }

    /// The imported record by which a plan counts as settled though it has no stamp. A reopened plan has none.
    pub fn settling_by_import(
        project: &Project,
        state: &LoopState,
        slice: &Slice,
        text: &str,
    ) -> Result<Option<Self>> {
        let front = Frontmatter::read(text);
        let is_unmarked = front.record.is_none() && front.status != PlanStatus::Abandoned;
        if is_unmarked && state.find(slice).is_none() {
            Self::imported(project, slice, text)
        } else {
            Ok(None)
        }
    }

    /// The sort key of a slice's imported records: the record that applies to the plan `text` has the
    /// greatest.
    pub fn precedence(&self, text: Option<&str>) -> (bool, String, bool, Oid) {
        let fits = self.plan == text.map(plan::content);
        (self.summary.is_settled(), self.summary.completed_at.clone(), fits, self.id)
    }
}

/// Whether [`Record::settling_by_import`] finds a record.
pub fn is_settled_by_import(project: &Project, state: &LoopState, slice: &Slice, text: &str) -> Result<bool> {
    Ok(Record::settling_by_import(project, state, slice, text)?.is_some())
}
