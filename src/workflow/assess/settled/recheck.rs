//! Puts a settled slice before the gates on its tests again, with the bypasses that it recorded.

use std::collections::BTreeMap;

use super::slice::is_recorded_as;
use super::{CriterionResult, SettledSlice, SettledSlices, SliceResult, SliceRole, SliceState};
use crate::base::error::Result;
use crate::base::ids::AcId;
use crate::base::report::{count, list, short_list};
use crate::model::plan::Criterion;
use crate::model::policy::{BaselineMode, CoverageMode, Gate};
use crate::model::record::summary::AcResult;
use crate::model::record::{ReviewFlag, ReviewFlagKind, TestResult, resettle_hint};
use crate::model::ruling::{GateStatus, Problem, Ruling};
use crate::proof::coverage::{LinkedTest, Links, assertion_in};
use crate::proof::gates::{Facts, GateSet};
use crate::proof::run::CommandRun;
use crate::proof::runners::TestOutcome;
use crate::workflow::Context;
use crate::workflow::assess::{Assessment, Change, Choices, Effort, Request, Subject, assess};

/// A second look at the settled slices that a change concerns.
pub struct Recheck<'a> {
    pub cx: &'a Context<'a>,
    pub change: &'a Change<'a>,
    pub slices: &'a SettledSlices,
    pub effort: Effort,
    /// Whether each criterion is proved against the base again.
    pub baseline: bool,
}

/// What a second look at one slice's tests found.
pub struct Rechecked<'a> {
    pub result: SliceResult,
    pub assessment: Assessment<'a>,
    /// The criteria of an earlier slice that now rest on a test which the change wrote or edited.
    pub with_changed_tests: Vec<AcId>,
}

impl<'a> Recheck<'a> {
    pub fn assess(&self, target: &'a SettledSlice, request: &Request) -> Result<Assessment<'a>> {
        assess(self.cx, self.change, Subject::Settled(target, self.slices), request)
    }

    /// Has `gates` judge a slice's criteria again, and looks for tests that they have lost.
    pub fn tests(&self, target: &'a SettledSlice, gates: GateSet) -> Result<Rechecked<'a>> {
        let is_earlier = target.role.came_before();
        let mut result = SliceResult::named(&target.slice.to_string(), SliceState::Settled);
        (result.record, result.earlier) = (Some(target.record.id), is_earlier);

        let mut ids = self.judged(target, &mut result);
        if target.role == SliceRole::Named && target.record.summary.coverage_scheme.is_none() {
            let note = "its record names no coverage scheme, so its tests cannot be identified; \
                        `git cadence verify historical-coverage-audit` shows what its declared files hold";
            self.cx.console.warn(&format!("{}: {note}", target.slice));
            (result.indeterminate, result.note) = (true, Some(note));
            ids.clear();
        }
        let before = if is_earlier {
            target.with_crash_tests(self.links_before(target, &mut ids)?)
        } else {
            BTreeMap::new()
        };

        let choices = Choices {
            waivers: target.waivers(self.change.config),
            extra_gates: vec![Gate::TestCoverage],
            baseline: (self.baseline && !is_earlier).then_some(BaselineMode::Require),
            ..Choices::default()
        };
        let assessment = self
            .assess(target, &Request { criteria: Some(&ids), choices, ..Request::new(gates, self.effort) })?;
        let Assessment { facts, rulings, notices } = &assessment;

        let replaced = target.with_replaced_tests(facts)?;
        if !replaced.is_empty() {
            let message = format!("the tests of {} are not those that it settled on", list(&replaced));
            result.flag(ReviewFlag::new(ReviewFlagKind::TestsReplaced, message));
        }
        let obstacles = rulings.iter().flat_map(Ruling::obstacles);
        let mut drift: Vec<_> = obstacles.filter(|problem| problem.criterion.is_some()).cloned().collect();
        let mut with_changed_tests = Vec::new();
        for (criterion, links) in facts.claimed()? {
            if !drift.iter().any(|problem| problem.criterion == Some(criterion.id)) {
                drift.extend(self.loss(target, facts, criterion.id, links, before.get(&criterion.id))?);
            }
            if let Some(before) = before.get(&criterion.id) {
                let changed = changed_tests(criterion.id, before, links);
                if !changed.is_empty() {
                    with_changed_tests.push(criterion.id);
                }
                for flag in changed {
                    result.flag(flag);
                }
                let keeps_a_test = self.keeps_a_test(before, links)?;
                for problem in drift.iter_mut().filter(|problem| problem.criterion == Some(criterion.id)) {
                    problem.remedy =
                        release_remedy(target, criterion.id, keeps_a_test && !facts.policy.is_for_an_agent);
                }
            }
        }
        if target.role == SliceRole::Proposed {
            result.notices.extend(target.plan.ended_criteria().map(|(old, new)| match new {
                Some(new) => format!("{} replaces {old}", new.id),
                None => format!("it retires {old}"),
            }));
        }
        result.notices.extend_from_slice(notices);
        let is_a_warning =
            |ruling: &&Ruling| ruling.status == GateStatus::Warned && ruling.gate != Gate::WrongAnswer;
        result.notices.extend(rulings.iter().filter(is_a_warning).map(Ruling::detail));
        result.per_ac =
            target.plan.criteria.iter().map(|criterion| describe(target, facts, criterion, &drift)).collect();
        result.drift_count = result.per_ac.iter().filter(|criterion| criterion.drift).count();
        result.problems.extend(drift);
        Ok(Rechecked { result, assessment, with_changed_tests })
    }

    /// Returns an earlier slice's links before the change, and drops from `ids` the criteria that had none.
    /// What was gone before this change is not its doing.
    fn links_before(&self, target: &SettledSlice, ids: &mut Vec<AcId>) -> Result<BTreeMap<AcId, Links>> {
        let before = target.with_search(self.change, &self.slices.files.before, |search| {
            super::links(search, &self.slices.scans_before, ids)
        })?;
        // 1.65 read tests more loosely, so its records are held only to those that counted here.
        let was_held = |links: &Links| match target.record.proof {
            Some(_) => links.is_mentioned(),
            None => links.counting().next().is_some(),
        };
        let has_no_check =
            |id: AcId| target.plan.criteria.iter().any(|each| each.id == id && each.check.is_none());
        ids.retain(|id| before.get(id).is_some_and(was_held) && has_no_check(*id));
        Ok(before)
    }

    /// Returns the criteria whose tests can be held to account. The others get a problem or a notice.
    fn judged(&self, target: &SettledSlice, result: &mut SliceResult) -> Vec<AcId> {
        let (path, mut ids) = (target.slice.plan_path(), Vec::new());
        for criterion in &target.plan.criteria {
            let id = criterion.id;
            let mut fail = |message: String| {
                result.problems.push(
                    Problem::of(id, message, resettle_hint(&target.slice)).at(&path, Some(criterion.line)),
                )
            };
            let only_by_name = target.tests(id).next().is_some() && target.tests(id).all(|test| test.by_name);
            match (target.result(id), target.retirement(id)) {
                (Some(AcResult { pass: false, .. }) | None, _) if target.role.came_before() => {}
                (None, _) => fail("the record has no verdict for it".into()),
                (Some(AcResult { pass: false, note, .. }), _) => {
                    fail(format!(
                        "it is recorded as failed{}",
                        note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default()
                    ));
                }
                _ if let Some(ended) = target.ended.get(&id) => {
                    result.notices.push(format!("{id} is {ended}"))
                }
                (_, Some(_)) if !target.may_retire => {
                    fail("it is retired, and only a criterion that has landed can be".into());
                    if let (SliceRole::Stacked, Some(problem)) = (target.role, result.problems.last_mut()) {
                        problem.remedy = format!(
                            "take the `retired:` line out, and {}",
                            release_remedy(target, id, false)
                        );
                    }
                }
                (_, Some(reason)) => result.notices.push(format!("{id} is retired: {reason}")),
                _ if self.effort == Effort::ReadOnly && (only_by_name || criterion.check.is_some()) => {
                    result
                        .notices
                        .push(format!("{id} was not checked: that needs a run, and --no-test-run was given"));
                }
                _ => ids.push(id),
            }
        }
        ids
    }

    /// Says what a criterion has lost, although the gates are content with what is left.
    fn loss(
        &self,
        target: &SettledSlice,
        facts: &Facts,
        id: AcId,
        links: &Links,
        before: Option<&Links>,
    ) -> Result<Option<Problem>> {
        let recorded: Vec<_> = target.tests(id).filter(|test| !test.by_name).collect();
        let had = before.map_or(recorded.len(), |links| in_source(links).count()).min(recorded.len());
        let (mut own, mut borrowed) = (0, None);
        for linked in in_source(links) {
            // Another file may have an older test of the same name.
            let file = &linked.test.file;
            let was_linked =
                recorded.iter().any(|test| is_recorded_as(linked, test) && test.file.as_ref() == Some(file))
                    || before.is_some_and(|links| {
                        in_source(links).any(|old| old.name() == linked.name() && old.test.file == *file)
                    });
            if !was_linked && target.role != SliceRole::Named && self.stood_before(linked)? {
                borrowed = Some(linked);
            } else {
                own += 1;
            }
        }
        if own < had {
            let flawed = links.tests.iter().find_map(|linked| Some((linked, linked.test.flaw()?)));
            let gone =
                recorded.iter().filter(|test| !links.counting().any(|linked| is_recorded_as(linked, test)));
            let gone = short_list(&gone.map(|test| format!("`{}`", test.name)).collect::<Vec<_>>());
            let (place, what) = match (flawed, borrowed) {
                (Some((linked, flaw)), _) => (Some(linked), format!("{} {flaw}", linked.test)),
                (_, Some(linked)) if gone.is_empty() => {
                    (Some(linked), format!("one is gone, and {} is an older test of its name", linked.test))
                }
                (_, Some(linked)) => (
                    Some(linked),
                    format!("gone: {gone}, and {} is an older test that took the token", linked.test),
                ),
                _ if gone.is_empty() => (None, "one of those that share a name is gone".to_owned()),
                _ => (None, format!("gone: {gone}")),
            };
            let message = format!("it settled on {}, and has {own} now; {what}", count(had, "linked test"));
            let problem =
                Problem::of(id, message, format!("restore the test, or {}", resettle_hint(&target.slice)));
            return Ok(Some(match place {
                Some(linked) => problem.at(&linked.test.file, linked.line()),
                None => problem,
            }));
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

    /// Whether a criterion still rests on a test of its own that runs, and not only on one that took its token.
    fn keeps_a_test(&self, before: &Links, now: &Links) -> Result<bool> {
        for linked in in_source(now)
            .filter(|linked| matches!(linked.outcome, TestOutcome::Passed | TestOutcome::Unknown))
        {
            if in_source(before).any(|old| old.name() == linked.name()) || !self.stood_before(linked)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the merge base has a test of this name in this file, so that it is no renamed one.
    fn stood_before(&self, linked: &LinkedTest) -> Result<bool> {
        let scan = self.slices.files.before.scanning(|scanner| scanner.scan_file(&linked.test.file))?;
        Ok(scan.is_some_and(|scan| scan.tests.iter().any(|test| test.name() == linked.test.name())))
    }
}

/// Flags each test of a criterion that the change edits, or puts in the place of one that is gone.
fn changed_tests(id: AcId, before: &Links, now: &Links) -> Vec<ReviewFlag> {
    let has = |links, test: &LinkedTest| in_source(links).any(|each| each.name() == test.name());
    let has_lost_one = in_source(before).any(|old| !has(now, old));
    let mut flags = Vec::new();
    for new in in_source(now).filter(|new| !in_source(before).any(|old| old.digest() == new.digest())) {
        let what = if has(before, new) {
            "edits"
        } else if has_lost_one {
            "puts in the place of another"
        } else {
            continue;
        };
        let message = format!("{id} rests on {}, which this change {what}", new.test);
        flags.push(
            ReviewFlag::new(ReviewFlagKind::OlderTestChanged, message)
                .about(id)
                .at(&new.test.file, new.line()),
        );
    }
    flags
}

/// Says how an earlier slice's criterion can get its test back, or let go of it.
pub(super) fn release_remedy(target: &SettledSlice, id: AcId, keeps_a_test: bool) -> String {
    let (slice, restore) = (&target.slice, "restore the test, or whatever ran it");
    let mut remedy = if target.role == SliceRole::Stacked {
        format!(
            "{restore}. {slice} has not landed, so it cannot retire a criterion: merge it first, or delete {} if this work supersedes it",
            slice.plan_path()
        )
    } else {
        let token = target.ownership.token(slice, id);
        format!(
            "{restore}; write `{token}` in it if it was renamed; or run `git cadence draft retire {} {id} --reason \"...\"`",
            slice.args()
        )
    };
    if keeps_a_test {
        remedy += &format!(
            ". To keep {id} on the tests that are left, settle any open slice with `--allow 'landed-criteria:reason'`, then {}",
            resettle_hint(slice)
        );
    }
    remedy
}

/// Returns the tests that count and that the source links, as opposed to a name in a runner's report.
fn in_source(links: &Links) -> impl Iterator<Item = &LinkedTest> {
    links.counting().filter(|linked| linked.named.is_none())
}

fn describe(
    target: &SettledSlice,
    facts: &Facts,
    criterion: &Criterion,
    drift: &[Problem],
) -> CriterionResult {
    let (id, links) =
        (criterion.id, facts.links.get().ok().and_then(|links| links.by_criterion.get(&criterion.id)));
    let drifted = drift.iter().any(|problem| problem.criterion == Some(id));
    let tests = links.into_iter().flat_map(|links| &links.tests).map(|linked| {
        match TestResult::from(&linked.outcome) {
            TestResult::Unknown => format!("{}: {}", linked.test.file, linked.name()),
            seen => format!("{}: {} ({seen})", linked.test.file, linked.name()),
        }
    });
    let is_covered = |links: &Links| {
        links.counting().next().is_some()
            || facts.policy.mode == CoverageMode::Mention && links.is_mentioned()
    };
    let recorded = target.record.proof.as_ref().and_then(|proof| proof.criterion(id));
    let again = facts.baseline(id).cloned();
    let wrong_answer = if again.is_some() {
        facts.wrong_answer(id)
    } else {
        recorded.and_then(|each| each.wrong_answer.as_ref())
    };
    CriterionResult {
        id,
        name: criterion.name.clone(),
        words: criterion.words(),
        assertions: links
            .into_iter()
            .flat_map(Links::counting)
            .map(|linked| assertion_in(linked.source()))
            .filter(|lines| !lines.is_empty())
            .collect(),
        recorded_pass: target.result(id).is_some_and(|result| result.pass),
        recorded_evidence: target.result(id).and_then(|result| result.evidence),
        currently_covered: !drifted
            && (links.is_some_and(is_covered) || facts.check(id).is_some_and(CommandRun::succeeded)),
        drift: drifted,
        indeterminate: links.is_none(),
        proved_by: tests.chain(criterion.check.iter().map(|check| format!("check: {check}"))).collect(),
        baseline_run_again: again.is_some(),
        baseline: again.or(recorded.and_then(|each| each.baseline.clone())),
        wrong_answer: wrong_answer.cloned(),
    }
}
