//! What checking a settled slice again found.

use std::ops::Not;

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::choice::choice;
use crate::base::ids::{AcId, Slice};
use crate::base::report::{count, short_list};
use crate::model::policy::Evidence;
use crate::model::record::{Baseline, Bypass, ReviewFlag, ReviewFlagKind, WrongAnswer};
use crate::model::ruling::{Problem, Ruling};
use crate::storage::git::Oid;
use crate::workflow::signing::VerifiedSignature;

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
    /// What a person should look at.
    pub flags: Vec<ReviewFlag>,
    /// The messages of the flags other than bypasses, and notes that leave the verdict as it is.
    pub for_review: Vec<String>,
    pub notices: Vec<String>,
    pub tested_tree_checked_out: Option<bool>,
    pub changed_since_settle: Vec<String>,
    pub reviews_stale: bool,
    #[serde(skip)]
    pub had_a_model_review: bool,
    /// Who approved the plan, and how.
    pub approved_by: Option<String>,
    /// The signatures on its plan, where the base lists signers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub signatures: Vec<VerifiedSignature>,
}

/// What the check found about one criterion.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CriterionResult {
    pub id: AcId,
    pub name: String,
    /// What the criterion says, as one sentence.
    pub words: String,
    /// The lines in which its tests assert.
    pub assertions: Vec<String>,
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
    pub wrong_answer: Option<WrongAnswer>,
    /// Whether `baseline` and `wrongAnswer` were found just now. Otherwise they are what the record says.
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
            flags: Vec::new(),
            for_review: Vec::new(),
            notices: Vec::new(),
            tested_tree_checked_out: None,
            changed_since_settle: Vec::new(),
            reviews_stale: false,
            had_a_model_review: false,
            approved_by: None,
            signatures: Vec::new(),
        }
    }

    /// Adds a flag, unless the slice has it already. One that names no file is placed in the slice's plan.
    pub fn flag(&mut self, mut flag: ReviewFlag) {
        if !self.flags.iter().any(|known| known.repeats(&flag)) {
            if flag.kind != ReviewFlagKind::Bypass {
                self.for_review.push(flag.message.clone());
            }
            flag.file.get_or_insert_with(|| format!("{}/{}/{}-DRAFT.md", Slice::PHASES, self.phase, self.id));
            self.flags.push(flag);
        }
    }

    /// Adds a problem with a criterion, unless the criterion has one already.
    pub fn add_drift(&mut self, problem: Problem) {
        if self.problems.iter().any(|known| known.criterion == problem.criterion) {
            return;
        }
        for criterion in self.per_ac.iter_mut().filter(|each| Some(each.id) == problem.criterion) {
            (criterion.drift, criterion.currently_covered) = (true, false);
        }
        self.drift_count += 1;
        self.problems.push(problem);
    }

    pub fn is_flagged(&self, id: AcId) -> bool {
        self.flags.iter().any(|flag| flag.criterion == Some(id))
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
                "not checked".to_owned()
            }
            (SliceState::Settled, 0) if self.problems.is_empty() => match self.flags.len() {
                0 => "still holds".to_owned(),
                flags => format!("still holds, with {} to review", count(flags, "flag")),
            },
            (SliceState::Settled, 0) => "FAILED".to_owned(),
            (SliceState::Settled, 1) => "1 criterion no longer holds".to_owned(),
            (SliceState::Settled, broken) => format!("{broken} criteria no longer hold"),
        };
        format!("{}: {verdict}", self.name())
    }

    /// Says who signed what. A signature that does not count is named by the problem that it leaves.
    pub fn signers(&self) -> impl Iterator<Item = String> {
        self.signatures.iter().filter(|each| each.flaw.is_none()).map(ToString::to_string)
    }

    /// Returns what is neither a failure nor a flag, and what a reviewer should still know.
    pub fn remarks(&self) -> Vec<String> {
        let notes = self
            .for_review
            .iter()
            .filter(|note| self.flags.iter().all(|flag| !note.ends_with(&flag.message)));
        let earlier = self.earlier.then(|| {
            "it settled earlier, and this change touches its code, its tests, how they run, or its plan"
                .to_owned()
        });
        let stale = (self.reviews_stale && self.had_a_model_review).then(|| {
            format!(
                "changed since it settled, so its reviews are stale: {}",
                short_list(&self.changed_since_settle)
            )
        });
        earlier
            .into_iter()
            .chain(self.note.map(str::to_owned))
            .chain(notes.chain(&self.notices).cloned())
            .chain(stale)
            .collect()
    }
}
