//! Puts a settled slice before the gates on its tests again, with the bypasses that it recorded.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::report::{CriterionResult, SliceResult, State};
use super::targets::{Role, Target};
use crate::commands::{Context, gather};
use crate::config::Config;
use crate::error::Result;
use crate::evidence::baseline::{Finding, Trial};
use crate::evidence::coverage::{Links, Search};
use crate::evidence::link::FileScan;
use crate::evidence::run::{Place, Run};
use crate::evidence::runners::Fate;
use crate::evidence::sources::Sources;
use crate::evidence::work::Work;
use crate::gates::{self, Facts, Policy, Problem, Ruling, Standing, Waiver, Waivers};
use crate::ids::AcId;
use crate::plan::{Criterion, ProofKind};
use crate::policy::{BaselineMode, CoverageMode, CoverageScheme, Evidence, Gate};
use crate::record::summary::AcResult;
use crate::record::{TestProof, TestResult, again};
use crate::report::{count, short_list};
use crate::state::Progress;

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
    pub run: Option<(&'a Place<'a>, Option<&'a Run>)>,
    pub baseline: bool,
    /// How many slices the change brings.
    pub proposed: usize,
}

impl Target {
    fn result(&self, id: AcId) -> Option<&AcResult> {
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
    pub fn slice(&self, target: &Target) -> Result<SliceResult> {
        let (summary, settings) = (&target.record.summary, &self.config.verification);
        let mut result = SliceResult::named(&target.slice.to_string(), State::Settled);
        (result.record, result.earlier) = (Some(target.record.id), target.role == Role::Earlier);

        let declared = gates::declared_files(&target.plan)?;
        let is_added =
            |file: &str| self.work.changes.iter().any(|change| change.path == file && change.old.is_none());
        let owns = |file: &str| declared.matches(file) || target.changed(file) || is_added(file);
        let scheme = summary.coverage_scheme.unwrap_or(settings.coverage_scheme);
        let search = |sources| Search { sources, slice: target.slice.id, scheme, owns: &owns };
        let find = |(sources, scans): Scanned, search: &Search, ids: &[AcId]| match scheme {
            CoverageScheme::Bare => search.find(ids.iter().copied()),
            CoverageScheme::PhaseQualified => {
                Ok(search.link(scans, sources.test_files().count(), ids.iter().copied()))
            }
        };

        let mut ids = self.judged(target, &mut result);
        let mut before = BTreeMap::new();
        if target.role == Role::Earlier {
            // What was gone before this change is not its doing.
            before = find(self.then, &search(self.then.0), &ids)?;
            ids.retain(|id| {
                before.get(id).is_some_and(Links::is_mentioned)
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
        if let Some((place, suite)) = self.run {
            gather::observe(self.cx, place, &search(self.now.0), &mut facts, suite)?;
        }
        if self.baseline && target.role != Role::Earlier {
            self.try_base(target, &mut facts, &mut result)?;
        }

        let on_tests = |gate| {
            matches!(
                gate,
                Gate::BuildTestMustPass | Gate::TestCoverage | Gate::EvidenceFloor | Gate::Baseline
            )
        };
        let rulings = gates::judge(&facts, &waivers, on_tests);
        let mut drift: Vec<_> = rulings
            .iter()
            .flat_map(Ruling::obstacles)
            .filter(|problem| problem.criterion.is_some())
            .cloned()
            .collect();
        for (criterion, links) in facts.claimed() {
            if !drift.iter().any(|problem| problem.criterion == Some(criterion.id)) {
                drift.extend(self.loss(target, &facts, criterion.id, links, before.get(&criterion.id)));
            }
        }
        if target.role == Role::Earlier {
            for problem in &mut drift {
                let id = problem.criterion.map(|id| id.to_string()).unwrap_or_default();
                problem.remedy = format!(
                    "restore the test, or run `git cadence draft retire {} {id} --reason \"...\"`",
                    target.slice.args()
                );
            }
        }
        let warned = rulings.iter().filter(|ruling| ruling.standing == Standing::Warned);
        result.notices.extend(warned.map(Ruling::detail));
        result.per_ac = target
            .plan
            .criteria
            .iter()
            .map(|criterion| describe(target, &facts, criterion, &drift))
            .collect();
        result.drift_count = result.per_ac.iter().filter(|criterion| criterion.drift).count();
        result.problems.extend(drift);
        if target.role != Role::Earlier {
            self.review(target, &mut result)?;
        }
        Ok(result)
    }

    /// The criteria whose tests can be held to account. The others get a problem or a notice.
    fn judged(&self, target: &Target, result: &mut SliceResult) -> Vec<AcId> {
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
                (Some(AcResult { pass: false, .. }) | None, _) if target.role == Role::Earlier => {}
                (None, _) => fail("the record has no verdict for it".into()),
                (Some(AcResult { pass: false, note, .. }), _) => {
                    fail(format!(
                        "it is recorded as failed{}",
                        note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default()
                    ));
                }
                (_, Some(_)) if target.role == Role::Proposed && !target.has_landed => {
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

    fn rules(&self, target: &Target) -> (Policy, Waivers) {
        let mut policy = Policy::new(self.config, &target.plan, &Progress::default());
        policy.mode = target.record.summary.coverage_mode.unwrap_or(policy.mode);
        if target.role != Role::Proposed {
            // Today's floor and seals are for new work.
            (policy.floor, policy.sealed) = (Evidence::Unverified, Vec::new());
        }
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
        if target.role != Role::Proposed || !policy.has(Gate::TestCoverage) {
            let untested =
                target.plan.criteria.iter().filter(|each| {
                    target.result(each.id).is_some_and(|result| result.evidence < Some(needed))
                });
            untested.for_each(|each| waivers.allow(Gate::TestCoverage, Some((each.id, String::new()))));
        }
        policy.requested.push(Gate::TestCoverage);
        (policy, waivers)
    }

    fn try_base(&self, target: &Target, facts: &mut Facts, result: &mut SliceResult) -> Result<()> {
        let trial = Trial { slice: &target.slice, work: self.work, config: self.config, sources: self.now.0 };
        let mut found = gather::try_base(self.cx, &trial, facts)?;
        found.retain(|id, baseline| {
            let excuse = match baseline.finding {
                Finding::NotPreserved if self.proposed > 1 => {
                    "what it preserves may come from another slice of this change"
                }
                Finding::NotChecked if self.config.verification.baseline != BaselineMode::Require => {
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
        target: &Target,
        facts: &Facts,
        id: AcId,
        links: &Links,
        before: Option<&Links>,
    ) -> Option<Problem> {
        let in_source = |links: &Links| links.counting().filter(|linked| linked.named.is_none()).count();
        let recorded: Vec<_> = target.tests(id).filter(|test| !test.by_name).collect();
        let (had, has) = (before.map_or(recorded.len(), in_source).min(recorded.len()), in_source(links));
        if has < had {
            let flawed = links.tests.iter().find_map(|linked| Some((linked, linked.test.flaw()?)));
            let gone =
                recorded.iter().filter(|test| !links.counting().any(|linked| linked.name() == test.name));
            let what = match &flawed {
                Some((linked, flaw)) => format!("{} {flaw}", linked.test),
                None => format!(
                    "gone: {}",
                    short_list(&gone.map(|test| format!("`{}`", test.name)).collect::<Vec<_>>())
                ),
            };
            let message = format!("it settled on {}, and has {has} now; {what}", count(had, "linked test"));
            let problem = Problem::of(id, message, format!("restore the test, or {}", again(&target.slice)));
            return Some(
                flawed
                    .into_iter()
                    .fold(problem, |problem, (linked, _)| problem.at(&linked.test.file, linked.line())),
            );
        }
        let was_seen = target.tests(id).any(|test| test.result == TestResult::Passed);
        let is_blind = facts.suite().is_some_and(Run::exited_zero)
            && links.counting().all(|linked| linked.fate == Fate::Unknown);
        (was_seen && is_blind).then(|| {
            Problem::of(
                id,
                "its tests were seen to pass at the settle, and the test command now reports none",
                "make the test command run them",
            )
        })
    }

    /// What the reviewer should know, and the bypasses that the base forbids.
    fn review(&self, target: &Target, result: &mut SliceResult) -> Result<()> {
        for criterion in &target.plan.criteria {
            result.for_review.extend(
                criterion
                    .check
                    .iter()
                    .map(|check| format!("{} is proved by the check `{check}`", criterion.id)),
            );
            if criterion.proof == ProofKind::Preserves {
                result.for_review.push(format!(
                    "{} says `proof: preserves`, so it need not fail without the work",
                    criterion.id
                ));
            }
        }
        let Some(proof) = &target.record.proof else { return Ok(()) };
        let sealed = proof
            .bypasses
            .iter()
            .filter(|bypass| target.role == Role::Proposed && self.config.sealed().contains(&bypass.gate));
        result.problems.extend(sealed.map(|bypass| {
            let message =
                format!("{} is sealed, and the record bypasses it with {}", bypass.gate, bypass.flag);
            Problem::new(message, format!("meet the gate, then {}", again(&target.slice)))
                .at(&target.slice.plan_path(), None)
        }));
        result.bypasses.clone_from(&proof.bypasses);

        let unchecked = proof
            .gates
            .iter()
            .filter(|ruling| matches!(ruling.standing, Standing::Unchecked | Standing::Warned));
        result.for_review.extend(unchecked.map(|ruling| {
            format!("at the settle, {} {}: {}", ruling.gate, ruling.standing.words(), ruling.detail())
        }));
        result.for_review.extend(proof.traces.iter().map(|trace| trace.message.clone()));
        result.for_review.extend(proof.amendments.iter().filter(|each| !each.moved.is_empty()).map(|each| {
            format!(
                "after the first approval, {} (reason: {})",
                each.moved.join(", "),
                each.reason.as_deref().unwrap_or("none")
            )
        }));
        if let Some(work) = &proof.work {
            result.tested_tree_checked_out = Some(work.tested_tree == self.work.snapshot.tested);
            for (path, blob) in &work.changed {
                result
                    .changed_since_settle
                    .extend((self.work.snapshot.blob(path)? != *blob).then(|| path.clone()));
            }
            result.reviews_stale = !result.changed_since_settle.is_empty();
        }
        Ok(())
    }
}

fn describe(target: &Target, facts: &Facts, criterion: &Criterion, drift: &[Problem]) -> CriterionResult {
    let (id, links) = (criterion.id, facts.links.get(&criterion.id));
    let drifted = drift.iter().any(|problem| problem.criterion == Some(id));
    let tests =
        links.into_iter().flat_map(|links| &links.tests).map(|linked| match TestResult::from(&linked.fate) {
            TestResult::Unknown => format!("{}: {}", linked.test.file, linked.name()),
            seen => format!("{}: {} ({seen})", linked.test.file, linked.name()),
        });
    let is_covered = |links: &Links| {
        links.counting().next().is_some()
            || facts.policy.mode == CoverageMode::Mention && links.is_mentioned()
    };
    let recorded = target.record.proof.as_ref().and_then(|proof| proof.criterion(id)?.baseline.clone());
    let again = facts.baselines.as_ref().and_then(|all| all.get(&id)).cloned();
    CriterionResult {
        id,
        name: criterion.name.clone(),
        recorded_pass: target.result(id).is_some_and(|result| result.pass),
        recorded_evidence: target.result(id).and_then(|result| result.evidence),
        currently_covered: !drifted
            && (links.is_some_and(is_covered) || facts.check(id).is_some_and(Run::succeeded)),
        drift: drifted,
        indeterminate: links.is_none(),
        proved_by: tests.chain(criterion.check.iter().map(|check| format!("check: {check}"))).collect(),
        baseline_run_again: again.is_some(),
        baseline: again.or(recorded),
    }
}
