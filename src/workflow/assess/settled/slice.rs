//! A slice that has a record, as the subject of an assessment.

use std::collections::BTreeMap;

use crate::base::error::Result;
use crate::base::ids::{AcId, Slice};
use crate::base::redact::redact;
use crate::model::config::Config;
use crate::model::plan::{self, Plan};
use crate::model::policy::{BaselineMode, CoverageMode, Evidence, Gate};
use crate::model::record::summary::AcResult;
use crate::model::record::{Record, TestProof, WorkProof, WrongAnswerFinding};
use crate::model::retirement::Retirement;
use crate::model::ruling::Waiver;
use crate::model::state::{ActiveSlice, OpenSlice};
use crate::proof::coverage::{LinkSearch, LinkedTest, Links};
use crate::proof::gates::{self, Facts, Policy, Waivers};
use crate::proof::ownership::TestOwnership;
use crate::proof::sources::Sources;
use crate::workflow::assess::Change;

/// Why a settled slice is being looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SliceRole {
    /// The change brings its stamp.
    Proposed,
    /// It landed before, and the change touches its tests or its plan.
    Earlier,
    /// It settled on this branch and has not landed, and a later slice's work touches its tests. Only a
    /// settle sees this, since a pull request proposes both slices.
    Stacked,
    /// It was asked for by name.
    Named,
}

impl SliceRole {
    /// Whether the slice's work is in the change's base, so that only the change's effect on it is judged.
    pub fn came_before(self) -> bool {
        matches!(self, Self::Earlier | Self::Stacked)
    }
}

/// A slice whose record is sound, so that its tests are worth checking.
pub struct SettledSlice {
    pub slice: Slice,
    pub role: SliceRole,
    /// Whether a `retired:` line counts. A criterion that has not landed is taken out of the plan instead.
    pub may_retire: bool,
    pub plan: Plan,
    pub record: Record,
    /// The slice as it stood at its settle. An imported record has no steps, and a landed slice's are not needed.
    pub steps: Option<ActiveSlice>,
    pub(super) ownership: TestOwnership,
    /// The criteria that a later plan ends, which its own plan does not show.
    pub(super) ended: BTreeMap<AcId, Retirement>,
}

impl SettledSlice {
    pub(super) fn new(slice: Slice, role: SliceRole, may_retire: bool, text: &str, record: Record) -> Self {
        let steps = match &record.proof {
            Some(proof) if role != SliceRole::Earlier => {
                let open = OpenSlice::new(slice.clone(), proof.opening.clone(), proof.steps.clone());
                Some(ActiveSlice { open, text: text.to_owned() })
            }
            _ => None,
        };
        let (ownership, ended) = Default::default();
        Self { slice, role, may_retire, plan: plan::read(text).plan, record, steps, ownership, ended }
    }

    pub fn work(&self) -> Option<&WorkProof> {
        self.record.proof.as_ref()?.work.as_ref()
    }

    pub fn recorded_globs(&self) -> &[String] {
        self.work().map_or(&[], |work| &work.test_globs)
    }

    pub fn bypassed(&self, gate: Gate) -> bool {
        let rulings = self.record.proof.iter().flat_map(|proof| &proof.gates);
        rulings
            .filter(|ruling| ruling.gate == gate)
            .flat_map(|ruling| &ruling.problems)
            .any(|each| each.waiver.is_some())
    }

    pub fn changed(&self, path: &str) -> bool {
        self.work().is_some_and(|work| work.changed.contains_key(path))
    }

    pub fn result(&self, id: AcId) -> Option<&AcResult> {
        self.record.summary.ac_results.iter().find(|result| result.id == id.to_string())
    }

    /// Returns the tests that a criterion's pass rested on.
    pub(super) fn tests(&self, id: AcId) -> impl Iterator<Item = &TestProof> {
        let criterion = self.record.proof.as_ref().and_then(|proof| proof.criterion(id));
        criterion.into_iter().flat_map(|criterion| &criterion.tests).filter(|test| test.counts)
    }

    /// Lets the tests without an assertion count that the settle saw to show a crash to be gone.
    pub fn with_crash_tests(&self, mut all: BTreeMap<AcId, Links>) -> BTreeMap<AcId, Links> {
        for (id, links) in &mut all {
            let recorded =
                self.record.proof.as_ref().and_then(|proof| proof.criterion(*id)?.wrong_answer.as_ref());
            if recorded.is_some_and(|answer| answer.finding == WrongAnswerFinding::CrashOnly) {
                links.count_tests_that_only_call();
            }
        }
        all
    }

    pub fn retirement(&self, id: AcId) -> Option<&str> {
        self.plan.front.retired.iter().find(|retired| retired.id == id).map(|retired| retired.reason.as_str())
    }

    /// Returns the policy for checking the slice again. The baseline is off, since trying it takes a flag.
    pub fn policy(&self, config: &Config) -> Policy {
        let progress = self.steps.as_ref().map(|steps| steps.open.progress()).unwrap_or_default();
        let mut policy = Policy::new(config, &self.plan, &progress);
        if self.role != SliceRole::Proposed {
            // Today's floor and seals are for new work.
            (policy.floor, policy.sealed) = (Evidence::Unverified, Vec::new());
        }
        let recorded_mode = self.record.summary.coverage_mode.unwrap_or(policy.mode);
        policy.mode =
            if policy.seals(Gate::TestCoverage) { policy.mode.max(recorded_mode) } else { recorded_mode };
        // Whoever runs the check asks for no bypass. Those of the record are held to `approval.human` apart.
        policy.needs_a_person = false;
        policy.baseline = BaselineMode::Off;
        policy
    }

    /// Returns the record's bypasses that still count. A failing build is never excused twice.
    pub fn waivers(&self, config: &Config) -> Waivers {
        let (policy, mut waivers) = (self.policy(config), Waivers::default());
        let recorded = self.record.proof.iter().flat_map(|proof| &proof.bypasses);
        for bypass in recorded.filter(|bypass| bypass.gate != Gate::BuildTestMustPass) {
            waivers.add(
                bypass.gate,
                bypass.criterion,
                Waiver { flag: bypass.flag.clone(), reason: bypass.reason.clone() },
            );
        }
        // An imported record does not say who bypassed a gate, so `approval.human` lets no new work rest on that.
        let needs_a_known_person = self.role == SliceRole::Proposed && config.approval.human;
        let imported = match self.record.proof {
            None if !needs_a_known_person => self.record.bypasses(),
            _ => Vec::new(),
        };
        let needed =
            if policy.mode == CoverageMode::Mention { Evidence::Mention } else { Evidence::Assertion };
        for id in self.plan.criteria.iter().map(|criterion| criterion.id) {
            let of_the_floor = imported
                .iter()
                .find(|bypass| bypass.is_of(Gate::EvidenceFloor) && bypass.criterion == Some(id));
            if let Some(bypass) = of_the_floor {
                waivers.allow(Gate::EvidenceFloor, Some((id, bypass.problem.clone())));
            }
            // A criterion that settled without a test still needs none, where the profile asks for none or that was
            // bypassed. CADENCE 1.65 lets a pass by hand past its coverage gate, and records only the floor's bypass.
            let is_excused = self.role != SliceRole::Proposed
                || !policy.has(Gate::TestCoverage)
                || of_the_floor.is_some()
                || imported.iter().any(|bypass| bypass.is_of(Gate::TestCoverage));
            if is_excused && self.result(id).is_some_and(|result| result.evidence < Some(needed)) {
                waivers.allow(Gate::TestCoverage, Some((id, String::new())));
            }
        }
        waivers
    }

    /// Calls `with` on the search for the slice's tokens in `sources`, by the scheme that its record names.
    pub fn with_search<T>(
        &self,
        change: &Change,
        sources: &Sources,
        with: impl FnOnce(&LinkSearch) -> Result<T>,
    ) -> Result<T> {
        let (declared, changes) = (gates::declared_files(&self.plan)?, &change.work()?.changes);
        let is_added = |file: &str| changes.iter().any(|change| change.path == file && change.old.is_none());
        let owns = |file: &str| declared.matches(file) || self.changed(file) || is_added(file);
        let scheme =
            self.record.summary.coverage_scheme.unwrap_or(change.config.verification.coverage_scheme);
        let (planned, ownership) = ((&self.slice, &self.plan), &self.ownership);
        with(&LinkSearch { sources, planned, scheme, owns: &owns, ownership })
    }

    /// Returns the criteria of a proposed slice that now rest on other tests than its record names.
    pub fn with_replaced_tests(&self, facts: &Facts) -> Result<Vec<AcId>> {
        let mut replaced = Vec::new();
        if self.role == SliceRole::Proposed {
            for (criterion, links) in facts.claimed()? {
                let is_gone = |test| !links.counting().any(|linked| is_recorded_as(linked, test));
                if self.tests(criterion.id).any(is_gone) && links.counting().next().is_some() {
                    replaced.push(criterion.id);
                }
            }
        }
        Ok(replaced)
    }
}

pub(super) fn is_recorded_as(linked: &LinkedTest, recorded: &TestProof) -> bool {
    redact(&linked.name()) == recorded.name
}
