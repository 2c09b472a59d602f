//! Puts a settled slice before the gates on its tests again, with the bypasses that it recorded.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::report::{SliceResult, SliceState};
use super::reviewer_notes::describe;
use super::targets::{CheckedSlice, SliceRole};
use crate::base::error::Result;
use crate::base::ids::AcId;
use crate::base::redact::redact;
use crate::base::report::{count, list, short_list};
use crate::model::config::Config;
use crate::model::plan::Criterion;
use crate::model::policy::{BaselineMode, CoverageMode, CoverageScheme, Evidence, Gate};
use crate::model::record::summary::AcResult;
use crate::model::record::{BaselineFinding, TestProof, TestResult, again};
use crate::model::review::{ReviewKind, ReviewRounds};
use crate::model::ruling::{GateStatus, Problem, Ruling, Waiver};
use crate::model::state::{OpenSlice, TaskProgress};
use crate::proof::baseline::BaselineCheck;
use crate::proof::coverage::{LinkSearch, LinkedTest, Links};
use crate::proof::gates::{self, Facts, Policy, Waivers};
use crate::proof::link::FileScan;
use crate::proof::run::{CommandRun, RunEnv};
use crate::proof::runners::TestOutcome;
use crate::proof::sources::Sources;
use crate::proof::work::Work;
use crate::workflow::{Context, gather};

/// Sources, and those of their files that hold a qualified token of one of the slices.
type Scanned<'a> = (&'a Sources, &'a [Arc<FileScan>]);

pub struct Recheck<'a> {
    pub cx: &'a Context<'a>,
    pub work: &'a Work<'a>,
    pub config: &'a Config,
    pub now: Scanned<'a>,
    /// At the merge base.
    pub then: Scanned<'a>,
    /// `None` under `--no-test-run`.
    pub run: Option<(&'a RunEnv<'a>, Option<&'a CommandRun>)>,
    pub baseline: bool,
    pub targets: &'a [CheckedSlice],
}

impl CheckedSlice {
    pub(super) fn result(&self, id: AcId) -> Option<&AcResult> {
        self.record.summary.ac_results.iter().find(|result| result.id == id.to_string())
    }

    /// The tests that a criterion's pass rested on.
    fn tests(&self, id: AcId) -> impl Iterator<Item = &TestProof> {
        let criterion = self.record.proof.as_ref().and_then(|proof| proof.criterion(id));
        criterion.into_iter().flat_map(|criterion| &criterion.tests).filter(|test| test.counts)
    }

    fn retirement(&self, id: AcId) -> Option<&str> {
        self.plan.front.retired.iter().find(|retired| retired.id == id).map(|retired| retired.reason.as_str())
    }
}

impl Recheck<'_> {
    /// The slices that the change brings.
    pub(super) fn proposed(&self) -> impl Iterator<Item = &CheckedSlice> {
        self.targets.iter().filter(|target| target.role == SliceRole::Proposed)
    }

    pub fn slice(&self, target: &CheckedSlice) -> Result<SliceResult> {
        let (summary, settings) = (&target.record.summary, &self.config.verification);
        let mut result = SliceResult::named(&target.slice.to_string(), SliceState::Settled);
        (result.record, result.earlier) = (Some(target.record.id), target.role == SliceRole::Earlier);

        let declared = gates::declared_files(&target.plan)?;
        let is_added =
            |file: &str| self.work.changes.iter().any(|change| change.path == file && change.old.is_none());
        let owns = |file: &str| declared.matches(file) || target.changed(file) || is_added(file);
        let scheme = summary.coverage_scheme.unwrap_or(settings.coverage_scheme);
        let search = |sources| LinkSearch { sources, slice: target.slice.id, scheme, owns: &owns };
        let find = |(sources, scans): Scanned, search: &LinkSearch, ids: &[AcId]| match scheme {
            CoverageScheme::Bare => search.find(ids.iter().copied()),
            CoverageScheme::PhaseQualified => {
                Ok(search.link(scans, sources.test_files().count(), ids.iter().copied()))
            }
        };

        let mut ids = self.judged(target, &mut result);
        if target.role == SliceRole::Named && summary.coverage_scheme.is_none() {
            let note = "its record names no coverage scheme, so no test can be told to be its own; \
                        `git cadence verify historical-coverage-audit` shows what its declared files hold";
            self.cx.console.warn(&format!("{}: {note}", target.slice));
            (result.indeterminate, result.note) = (true, Some(note));
            ids.clear();
        }
        let mut before = BTreeMap::new();
        if target.role == SliceRole::Earlier {
            // What was gone before this change is not its doing.
            before = find(self.then, &search(self.then.0), &ids)?;
            // 1.65 read tests more loosely, so its records are held only to those that counted here.
            let was_held = |links: &Links| match target.record.proof {
                Some(_) => links.is_mentioned(),
                None => links.counting().next().is_some(),
            };
            ids.retain(|id| {
                before.get(id).is_some_and(was_held)
                    && target.plan.criteria.iter().any(|c| c.id == *id && c.check.is_none())
            });
        }
        let (policy, waivers) = self.rules(target);
        let mut facts = Facts::new(
            &target.slice,
            &target.plan,
            policy,
            find(self.now, &search(self.now.0), &ids)?,
            settings,
        );
        // No model is asked again: its verdicts are those of the settle.
        let rounds =
            target.record.proof.as_ref().map(|proof| ReviewRounds::among(&proof.steps)).unwrap_or_default();
        let last = rounds.0.into_iter().rfind(|(_, round)| round.kind == ReviewKind::Deep);
        facts.reviews.rounds.extend(last.map(|(_, round)| (ReviewKind::Deep, round)));
        if let Some((place, suite)) = self.run {
            gather::observe(self.cx, place, &search(self.now.0), &mut facts, suite)?;
        }
        // The record's proof is about the tests that it names, and says nothing of others.
        let has_other_tests = |(criterion, links): (&Criterion, &Links)| {
            target.tests(criterion.id).any(|test| !links.counting().any(|linked| is(linked, test)))
                && links.counting().next().is_some()
        };
        let replaced: Vec<_> = facts
            .claimed()
            .filter(|each| has_other_tests(*each))
            .map(|(criterion, _)| criterion.id)
            .collect();
        if target.role == SliceRole::Proposed && !replaced.is_empty() {
            result
                .for_review
                .push(format!("the tests of {} are not those that it settled on", list(&replaced)));
            if self.run.is_some() {
                facts.policy.baseline = facts.policy.baseline.max(self.config.baseline());
            }
        }
        if facts.policy.baseline != BaselineMode::Off && target.role != SliceRole::Earlier {
            self.try_base(target, &mut facts, &mut result)?;
        }

        let on_tests = [Gate::BuildTestMustPass, Gate::TestCoverage, Gate::EvidenceFloor, Gate::Baseline];
        let rulings = gates::judge(&facts, &waivers, |gate| gate.is_among(&on_tests));
        let mut drift: Vec<_> = rulings
            .iter()
            .flat_map(Ruling::obstacles)
            .filter(|problem| problem.criterion.is_some())
            .cloned()
            .collect();
        for (criterion, links) in facts.claimed() {
            if !drift.iter().any(|problem| problem.criterion == Some(criterion.id)) {
                drift.extend(self.loss(target, &facts, criterion.id, links, before.get(&criterion.id))?);
            }
        }
        if target.role == SliceRole::Earlier {
            for (criterion, links) in facts.claimed() {
                let old = before.get(&criterion.id).into_iter().flat_map(in_source);
                let edited = old.filter_map(|old| {
                    in_source(links).find(|new| new.name() == old.name() && new.digest() != old.digest())
                });
                result.for_review.extend(
                    edited.map(|new| {
                        format!("{} rests on {}, which this change edits", criterion.id, new.test)
                    }),
                );
            }
            for problem in &mut drift {
                let id = problem.criterion.map(|id| id.to_string()).unwrap_or_default();
                problem.remedy = format!(
                    "restore the test, or run `git cadence draft retire {} {id} --reason \"...\"`",
                    target.slice.args()
                );
            }
        }
        let warned = rulings.iter().filter(|ruling| ruling.status == GateStatus::Warned);
        result.notices.extend(warned.map(Ruling::detail));
        result.per_ac = target
            .plan
            .criteria
            .iter()
            .map(|criterion| describe(target, &facts, criterion, &drift))
            .collect();
        result.drift_count = result.per_ac.iter().filter(|criterion| criterion.drift).count();
        result.problems.extend(drift);
        if target.role != SliceRole::Earlier {
            self.review(target, &mut result)?;
            self.project_gates(target, &facts.policy, &mut result)?;
            self.flow(target, &mut result)?;
        }
        Ok(result)
    }

    /// The criteria whose tests can be held to account. The others get a problem or a notice.
    fn judged(&self, target: &CheckedSlice, result: &mut SliceResult) -> Vec<AcId> {
        let (path, mut ids) = (target.slice.plan_path(), Vec::new());
        for criterion in &target.plan.criteria {
            let id = criterion.id;
            let mut fail = |message: String| {
                result
                    .problems
                    .push(Problem::of(id, message, again(&target.slice)).at(&path, Some(criterion.line)))
            };
            let only_by_name = target.tests(id).next().is_some() && target.tests(id).all(|test| test.by_name);
            match (target.result(id), target.retirement(id)) {
                (Some(AcResult { pass: false, .. }) | None, _) if target.role == SliceRole::Earlier => {}
                (None, _) => fail("the record has no verdict for it".into()),
                (Some(AcResult { pass: false, note, .. }), _) => {
                    fail(format!(
                        "it is recorded as failed{}",
                        note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default()
                    ));
                }
                (_, Some(_)) if target.role == SliceRole::Proposed && !target.has_landed => {
                    fail("it is retired, and only a criterion that has landed can be".into());
                }
                (_, Some(reason)) => result.notices.push(format!("{id} is retired: {reason}")),
                _ if self.run.is_none() && (only_by_name || criterion.check.is_some()) => {
                    result
                        .notices
                        .push(format!("{id} was not checked: that needs a run, and --no-test-run was given"));
                }
                _ => ids.push(id),
            }
        }
        ids
    }

    fn rules(&self, target: &CheckedSlice) -> (Policy, Waivers) {
        let mut policy = Policy::new(self.config, &target.plan, &TaskProgress::default());
        policy.mode = target.record.summary.coverage_mode.unwrap_or(policy.mode);
        if target.role != SliceRole::Proposed {
            // Today's floor and seals are for new work.
            (policy.floor, policy.sealed) = (Evidence::Unverified, Vec::new());
        }
        policy.needs_a_person = false;
        policy.baseline = if self.baseline { BaselineMode::Require } else { BaselineMode::Off };

        let mut waivers = Waivers::default();
        let recorded = target.record.proof.iter().flat_map(|proof| &proof.bypasses);
        for bypass in recorded.filter(|bypass| bypass.gate != Gate::BuildTestMustPass) {
            waivers.add(
                bypass.gate,
                bypass.criterion,
                Waiver { flag: bypass.flag.clone(), reason: bypass.reason.clone() },
            );
        }
        // Where the profile asks for no test, a criterion that settled without one still needs none.
        let needed =
            if policy.mode == CoverageMode::Mention { Evidence::Mention } else { Evidence::Assertion };
        if target.role != SliceRole::Proposed || !policy.has(Gate::TestCoverage) {
            let untested =
                target.plan.criteria.iter().filter(|each| {
                    target.result(each.id).is_some_and(|result| result.evidence < Some(needed))
                });
            untested.for_each(|each| waivers.allow(Gate::TestCoverage, Some((each.id, String::new()))));
        }
        policy.requested.push(Gate::TestCoverage);
        (policy, waivers)
    }

    fn try_base(&self, target: &CheckedSlice, facts: &mut Facts, result: &mut SliceResult) -> Result<()> {
        let opened = target.record.proof.as_ref().filter(|_| self.proposed().count() > 1);
        let open = opened
            .map(|proof| OpenSlice::new(target.slice.clone(), proof.opening.clone(), proof.steps.clone()));
        let own = open.map(|open| self.work.after_previous_slice(&open)).transpose()?.flatten();
        let trial = BaselineCheck {
            slice: &target.slice,
            work: own.as_ref().unwrap_or(self.work),
            config: self.config,
            sources: self.now.0,
        };
        let mut found = gather::try_base(self.cx, &trial, facts)?;
        found.retain(|id, baseline| {
            let excuse = match baseline.finding {
                BaselineFinding::NotPreserved if self.proposed().count() > 1 => {
                    "what it preserves may come from another slice of this change"
                }
                BaselineFinding::NotChecked if self.config.baseline() != BaselineMode::Require => {
                    "verification.baseline does not require it"
                }
                _ => return true,
            };
            result.notices.push(format!("{id}: {baseline}; {excuse}"));
            false
        });
        facts.baselines = Some(found);
        Ok(())
    }

    /// What a criterion has lost, although the gates are content with what is left.
    fn loss(
        &self,
        target: &CheckedSlice,
        facts: &Facts,
        id: AcId,
        links: &Links,
        before: Option<&Links>,
    ) -> Result<Option<Problem>> {
        let recorded: Vec<_> = target.tests(id).filter(|test| !test.by_name).collect();
        let had = before.map_or(recorded.len(), |links| in_source(links).count()).min(recorded.len());
        let (mut own, mut borrowed) = (0, None);
        for linked in in_source(links) {
            let was_linked = recorded.iter().any(|test| is(linked, test))
                || before.is_some_and(|links| in_source(links).any(|old| old.name() == linked.name()));
            match !was_linked && target.role != SliceRole::Named && self.stood_before(linked)? {
                true => borrowed = Some(linked),
                false => own += 1,
            }
        }
        if own < had {
            let flawed = links.tests.iter().find_map(|linked| Some((linked, linked.test.flaw()?)));
            let gone = recorded.iter().filter(|test| !links.counting().any(|linked| is(linked, test)));
            let gone = short_list(&gone.map(|test| format!("`{}`", test.name)).collect::<Vec<_>>());
            let (place, what) = match (flawed, borrowed) {
                (Some((linked, flaw)), _) => (Some(linked), format!("{} {flaw}", linked.test)),
                (_, Some(linked)) => (
                    Some(linked),
                    format!("gone: {gone}, and {} is an older test that took the token", linked.test),
                ),
                _ => (None, format!("gone: {gone}")),
            };
            let message = format!("it settled on {}, and has {own} now; {what}", count(had, "linked test"));
            let problem = Problem::of(id, message, format!("restore the test, or {}", again(&target.slice)));
            return Ok(Some(
                place
                    .into_iter()
                    .fold(problem, |problem, linked| problem.at(&linked.test.file, linked.line())),
            ));
        }
        let was_seen = target.tests(id).any(|test| test.result == TestResult::Passed);
        let is_blind = facts.suite().is_some_and(CommandRun::exited_zero)
            && links.counting().all(|linked| linked.outcome == TestOutcome::Unknown);
        Ok((was_seen && is_blind).then(|| {
            Problem::of(
                id,
                "its tests were seen to pass at the settle, and the test command now reports none",
                "make the test command run them",
            )
        }))
    }

    /// Whether the merge base has a test of this name in this file, so that it is no renamed one.
    fn stood_before(&self, linked: &LinkedTest) -> Result<bool> {
        let scan = self.then.0.scanning(|scanner| scanner.scan_file(&linked.test.file))?;
        Ok(scan.is_some_and(|scan| scan.tests.iter().any(|test| test.name() == linked.test.name())))
    }
}

fn in_source(links: &Links) -> impl Iterator<Item = &LinkedTest> {
    links.counting().filter(|linked| linked.named.is_none())
}

fn is(linked: &LinkedTest, recorded: &TestProof) -> bool {
    redact(&linked.name()) == recorded.name
}
