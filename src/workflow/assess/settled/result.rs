//! What checking a settled slice again found.

use std::ops::Not;

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::choice::choice;
use crate::base::ids::AcId;
use crate::base::report::short_list;
use crate::model::policy::Evidence;
use crate::model::record::{Baseline, Bypass};
use crate::model::ruling::{Problem, Ruling};
use crate::storage::git::Oid;

choice! {
    /// What a change does with a slice's plan.
    SliceState { Settled = "settled", Unsettled = "unsettled", Abandoned = "abandoned", Deleted = "deleted" }
}

/// What the check found about one slice.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SliceResult {
    pub phase: String,
    pub id: String,
    pub state: SliceState,
    /// Whether the slice landed before this change.
    pub earlier: bool,
    pub record: Option<Oid>,
    pub per_ac: Vec<CriterionResult>,
    pub drift_count: usize,
    /// Whether its coverage cannot be judged. `note` then says why.
    #[serde(skip_serializing_if = "<&bool>::not")]
    pub indeterminate: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
    pub problems: Vec<Problem>,
    pub bypasses: Vec<Bypass>,
    /// The project's own gates, as they ran here.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<Ruling>,
    pub for_review: Vec<String>,
    pub notices: Vec<String>,
    pub tested_tree_checked_out: Option<bool>,
    pub changed_since_settle: Vec<String>,
    pub reviews_stale: bool,
}

/// What the check found about one criterion.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CriterionResult {
    pub id: AcId,
    pub name: String,
    pub recorded_pass: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recorded_evidence: Option<Evidence>,
    pub currently_covered: bool,
    pub drift: bool,
    /// Whether the criterion was not judged, because it failed, is retired or needs a run.
    #[serde(skip_serializing_if = "<&bool>::not")]
    pub indeterminate: bool,
    pub proved_by: Vec<String>,
    pub baseline: Option<Baseline>,
    /// Whether `baseline` was found just now. Otherwise it is what the record says.
    pub baseline_run_again: bool,
}

impl SliceResult {
    /// `name` is `<phase>/<id>`, as a path spelt it.
    pub fn named(name: &str, state: SliceState) -> Self {
        let (phase, id) = name.rsplit_once('/').unwrap_or(("", name));
        Self {
            phase: phase.into(),
            id: id.into(),
            state,
            earlier: false,
            record: None,
            per_ac: Vec::new(),
            drift_count: 0,
            indeterminate: false,
            note: None,
            problems: Vec::new(),
            bypasses: Vec::new(),
            gates: Vec::new(),
            for_review: Vec::new(),
            notices: Vec::new(),
            tested_tree_checked_out: None,
            changed_since_settle: Vec::new(),
            reviews_stale: false,
        }
    }

    pub fn name(&self) -> String {
        format!("{}/{}", self.phase, self.id)
    }

    pub fn headline(&self) -> String {
        let verdict = match (self.state, self.drift_count) {
            (SliceState::Deleted, _) => "its plan is deleted".to_owned(),
            (SliceState::Abandoned, _) => "abandoned".to_owned(),
            (SliceState::Unsettled, _) => "not settled".to_owned(),
            (SliceState::Settled, 0) if self.problems.is_empty() && self.indeterminate => {
                "coverage NOT VERIFIED".to_owned()
            }
            (SliceState::Settled, 0) if self.problems.is_empty() => "no drift".to_owned(),
            (SliceState::Settled, 0) => "FAILED".to_owned(),
            (SliceState::Settled, drifted) => format!("{drifted} AC(s) drifted"),
        };
        format!("{}: {verdict}", self.name())
    }

    /// Returns what is no failure, and what a reviewer should still know.
    pub fn remarks(&self) -> Vec<String> {
        let bypasses = self.bypasses.iter().map(|bypass| format!("bypass: {bypass}"));
        let earlier = self.earlier.then(|| {
            "it settled earlier, and this change touches its tests, how they run, or its plan".to_owned()
        });
        let stale = self.reviews_stale.then(|| {
            format!(
                "changed since it settled, so its reviews are stale: {}",
                short_list(&self.changed_since_settle)
            )
        });
        earlier
            .into_iter()
            .chain(self.note.map(str::to_owned))
            .chain(bypasses)
            .chain(self.for_review.iter().chain(&self.notices).cloned())
            .chain(stale)
            .collect()
    }

    pub fn tree_remark(&self) -> Option<&'static str> {
        self.tested_tree_checked_out.map(|same| {
            if same {
                "the tested tree is the one checked out"
            } else if self.changed_since_settle.is_empty() {
                "the tested tree is not the one checked out, though the slice's own files are as it settled them"
            } else {
                "the tested tree is not the one checked out"
            }
        })
    }
}
