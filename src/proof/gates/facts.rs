//! Everything that the settle gates may know.

use std::collections::BTreeMap;

use super::{Policy, UnfinishedTask};
use crate::base::actor::Approver;
use crate::base::ids::{AcId, Slice};
use crate::model::config::VerificationSettings;
use crate::model::flow::FlowPosition;
use crate::model::plan::{Criterion, Plan};
use crate::model::policy::{CoverageMode, Evidence};
use crate::model::record::Baseline;
use crate::model::review::{ReviewKind, Reviews};
use crate::model::state::TaskProgress;
use crate::proof::coverage::Links;
use crate::proof::project_gates::GateRun;
use crate::proof::run::CommandRun;
use crate::proof::runners::TestOutcome;

pub struct Facts<'a> {
    pub slice: &'a Slice,
    pub plan: &'a Plan,
    pub policy: Policy,
    pub progress: TaskProgress,
    /// The criteria whose tasks are not all done.
    pub unbuilt: BTreeMap<AcId, UnfinishedTask>,
    /// Who else has this slice's phase number.
    pub collision: Option<String>,
    /// A diff from the approved plan.
    pub unapproved_changes: Option<String>,
    /// Changed files that no task declares.
    pub undeclared: Vec<String>,
    pub skills: Vec<String>,
    pub by_hand: BTreeMap<AcId, HandVerdict>,
    /// One for each criterion that is being judged.
    pub links: BTreeMap<AcId, Links>,
    /// The criteria whose `check` was never approved in this clone.
    pub untrusted_checks: Vec<AcId>,
    pub has_test_command: bool,
    /// Whether the config names report files, from which a test in any language can be linked.
    pub has_test_reports: bool,
    /// `None` until the tests have run.
    pub runs: Option<Runs<'a>>,
    /// `None` until the base has been tried.
    pub baselines: Option<BTreeMap<AcId, Baseline>>,
    pub interview: Interview,
    pub reviews: Reviews,
    pub approver: Option<Approver>,
    /// Those of the project's own gates that this step asks for.
    pub project_gates: Vec<GateRun>,
    pub flow: Option<FlowPosition>,
}

pub struct Runs<'a> {
    /// `None` without a test command.
    pub suite: Option<&'a CommandRun>,
    pub checks: BTreeMap<AcId, CommandRun>,
}

#[derive(Clone, Debug)]
pub struct HandVerdict {
    pub pass: bool,
    pub note: Option<String>,
    pub flag: &'static str,
}

/// The walk through the criteria with a person.
pub enum Interview {
    Waiting,
    Held(BTreeMap<AcId, HandVerdict>),
    /// Nobody is there, and nobody has to be.
    Unattended,
    /// A person is there or is required, and was not asked.
    Missed,
}

impl<'a> Facts<'a> {
    /// Facts about a slice of which nothing is known yet but its links.
    pub fn new(
        slice: &'a Slice,
        plan: &'a Plan,
        policy: Policy,
        links: BTreeMap<AcId, Links>,
        settings: &VerificationSettings,
    ) -> Self {
        Self {
            slice,
            plan,
            policy,
            links,
            progress: TaskProgress::default(),
            unbuilt: BTreeMap::new(),
            collision: None,
            unapproved_changes: None,
            undeclared: Vec::new(),
            skills: Vec::new(),
            by_hand: BTreeMap::new(),
            untrusted_checks: Vec::new(),
            has_test_command: settings.command().is_some(),
            has_test_reports: !settings.test_reports.is_empty(),
            runs: None,
            baselines: None,
            interview: Interview::Unattended,
            reviews: Reviews::default(),
            approver: None,
            project_gates: Vec::new(),
            flow: None,
        }
    }

    /// The criteria that are claimed to be met. One that is failed by hand needs no proof.
    pub fn claimed(&self) -> impl Iterator<Item = (&'a Criterion, &Links)> {
        let criteria =
            self.plan.criteria.iter().filter(|each| self.by_hand.get(&each.id).is_none_or(|hand| hand.pass));
        criteria.filter_map(|criterion| Some((criterion, self.links.get(&criterion.id)?)))
    }

    /// The criteria that would be recorded as passing.
    pub fn passing(&self) -> impl Iterator<Item = (&'a Criterion, &Links)> {
        self.claimed()
            .filter(|(each, _)| self.by_hand.contains_key(&each.id) || !self.unbuilt.contains_key(&each.id))
    }

    pub fn suite(&self) -> Option<&'a CommandRun> {
        self.runs.as_ref()?.suite
    }

    pub fn check(&self, id: AcId) -> Option<&CommandRun> {
        self.runs.as_ref()?.checks.get(&id)
    }

    /// Whether running the tests could still link one that no parser has found.
    pub fn may_link_later(&self, links: &Links) -> bool {
        self.runs.is_none() && self.has_test_command && (self.has_test_reports || !links.strays.is_empty())
    }

    /// Before the tests have run, this is the most that the criterion can reach.
    pub fn evidence(&self, criterion: &Criterion, links: &Links) -> Evidence {
        let from_source = match links.counting().next() {
            Some(_) if self.policy.mode == CoverageMode::Assertion => Evidence::Assertion,
            _ if links.is_mentioned() => Evidence::Mention,
            _ => Evidence::Unverified,
        };
        let executed = match (&self.runs, &criterion.check) {
            (None, Some(_)) => true,
            (None, None) => from_source == Evidence::Assertion && self.has_test_command,
            _ if links.failed().next().is_some() || self.suite().is_some_and(CommandRun::failed) => false,
            (_, Some(_)) => self.check(criterion.id).is_some_and(CommandRun::succeeded),
            (_, None) => {
                from_source == Evidence::Assertion
                    && links.counting().any(|linked| linked.outcome == TestOutcome::Passed)
            }
        };
        let round = self.reviews.rounds.get(&ReviewKind::Deep);
        // A model's word adds to a test that passed, and never stands in for one.
        match (executed, round.map_or(self.reviews.awaits_a_model, |round| round.confirms(criterion.id))) {
            (true, true) => Evidence::AiVerified,
            (true, false) => Evidence::Executed,
            (false, _) => from_source,
        }
    }
}
