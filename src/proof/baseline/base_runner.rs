//! Runs probes on the base, retries those that could not run, and turns each result into a finding.

use std::collections::BTreeMap;

use super::failure::{self, FailureKind};
use super::overlay::{Layers, Overlay};
use super::probe::{self, Probe, ProbeResult, ProbeStatus};
use super::{BaselineCheck, failed_setup};
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::base::pattern::pattern;
use crate::base::redact::redact;
use crate::base::report::short_list;
use crate::model::plan::{self, Criterion, ProofKind};
use crate::model::record::{Baseline, BaselineFinding, Record, stamp_in};
use crate::proof::checks;
use crate::proof::code::{Alteration, ChangedSource};
use crate::proof::coverage::LinkedTest;
use crate::proof::link::{self, Pruning, Token};
use crate::proof::scratch::ScratchCheckouts;
use crate::storage::git::Oid;

/// The runner of probes on the base, for probes that have passed on the finished work.
pub struct BaseRunner<'a, 'w> {
    pub check: &'a BaselineCheck<'a>,
    pub checkouts: &'a mut ScratchCheckouts<'w>,
    pub overlay: &'a Overlay<'a>,
    /// Whether these tests pass when they run without the rest.
    pub select: bool,
    /// Whether they are doctests. Those lie in the product's own files, so the skeleton stands in for the base: it has
    /// the new documentation, the old bodies, and the new functions empty.
    pub on_skeleton: bool,
    /// The file names that show an early failure to come from the tests; see [`Overlay::clues`].
    pub clues: &'a [&'a str],
    /// The time limit for one run. It is shorter than the suite's, because a test may hang without the
    /// work.
    pub limit_ms: u64,
    /// The changed product files that could be parsed.
    pub files: &'a [ChangedSource],
}

/// Without a plan one proven test is enough, so only this many are retried alone.
const MOST_OWN_RUNS: usize = 3;

const MOST_RUNS_FOR_A_RACE: usize = 6;

/// A probe's result, and the tree on which it came about.
type BaseAttempt = (ProbeResult, Oid);

impl BaseRunner<'_, '_> {
    /// Returns the finding for each criterion, and the way in which its test failed on the base.
    pub fn try_all(
        &mut self,
        group: &[(&Criterion, &Probe)],
    ) -> Result<Vec<(Baseline, Option<FailureKind>)>> {
        if group.is_empty() {
            return Ok(Vec::new());
        }
        let shared = if self.on_skeleton {
            let all = Vec::from_iter(self.files.iter().flat_map(|file| &file.functions));
            self.check
                .work
                .with_texts(self.files.iter().flat_map(|file| file.altered(&all, Alteration::Skeleton)))?
        } else {
            self.overlay.tree(Layers { alone: None, manifests: false })?
        };
        let probes: Vec<_> = group.iter().map(|(_, probe)| *probe).collect();
        let (mut attempts, mut own_runs) = (Vec::new(), 0);
        let results = self.run_probes(shared, &probes)?;
        let has_one_crashed = results
            .iter()
            .any(|each| matches!(each.failure, Some(FailureKind::CrashInProduct | FailureKind::CrashInTest)));
        for ((criterion, probe), result) in group.iter().zip(results) {
            let tried = if group.len() == 1 { vec![shared] } else { Vec::new() };
            // Another test's build error or crash may be all that kept this one from running.
            let may_run_alone = result.status == ProbeStatus::Broken
                && result.failure.is_none()
                && !result.timed_out
                && group.len() > 1
                && own_runs < MOST_OWN_RUNS
                && (has_one_crashed || !probe.uses_new_names(self.files));
            own_runs += usize::from(may_run_alone);
            let is_told_apart = self.check.slice.is_some()
                || may_run_alone
                || criterion.proof == ProofKind::Preserves
                || result.status == ProbeStatus::Stopped && tried.len() == 1;
            attempts.push(if is_told_apart && !self.on_skeleton {
                self.retry_isolated(criterion, probe, (result, shared), tried)?
            } else {
                (result, shared)
            });
        }
        let raced = self.look_for_a_race(group, &mut attempts)?;
        let mut flaky = self.find_flaky(&Vec::from_iter(probes.into_iter().zip(&attempts)))?;
        if let Some(index) = raced {
            flaky[index] = true;
        }
        let mut findings = Vec::new();
        for (((criterion, probe), (result, _)), is_flaky) in group.iter().zip(attempts).zip(flaky) {
            let failure = result.failure;
            let baseline = if is_flaky {
                let why = format!(
                    "it is flaky: without the work, {} on one run and passes on the next",
                    result.what
                );
                Baseline::not_checked(
                    why,
                    "make its result depend on the code alone, and not on time, order or chance",
                )
            } else {
                self.conclude(criterion, probe, result)?
            };
            findings.push((baseline, failure));
        }
        Ok(findings)
    }

    /// Runs the probes in a fresh checkout of `tree`.
    fn run_probes(&mut self, tree: Oid, probes: &[&Probe]) -> Result<Vec<ProbeResult>> {
        match self.checkouts.open(tree, self.check.work.base.commit)? {
            Ok(mut checkout) => {
                checkout.limit_ms = self.limit_ms;
                probe::run_probes(
                    &checkout,
                    self.check.config.verification.command(),
                    probes,
                    self.select,
                    self.clues,
                )
            }
            Err(setup) => Ok(vec![failed_setup(&setup, self.clues); probes.len()]),
        }
    }

    /// Retries a probe that did not get as far as passing or failing: first with the other tests cut
    /// out, then with the work's manifests too. Otherwise one compile error would prove every criterion.
    fn retry_isolated(
        &mut self,
        criterion: &Criterion,
        probe: &Probe,
        (mut result, mut result_tree): BaseAttempt,
        mut tried: Vec<Oid>,
    ) -> Result<BaseAttempt> {
        // A test that passes only together with others keeps the rest of its own file.
        let unselectable = if self.select { &[] } else { probe.tests() };
        let neighbours: Vec<_> = unselectable.iter().flat_map(|linked| linked.with_siblings()).collect();
        let kept: Vec<_> = probe.tests().iter().copied().chain(&neighbours).collect();
        let alone = |pruning| Some((&kept[..], pruning)).filter(|(tests, _)| !tests.is_empty());
        // A check that is not named like a test may run a task that is the work itself, so it gets no
        // manifests.
        let manifests = criterion.check.as_deref().is_none_or(checks::is_named_like_a_test);
        let attempts = [
            (alone(Pruning::Careful), false),
            (alone(Pruning::Careful), manifests),
            (alone(Pruning::Thorough), manifests),
        ];
        for (alone, manifests) in attempts {
            if matches!(result.status, ProbeStatus::Passed | ProbeStatus::Failed) {
                return Ok((result, result_tree));
            }
            let tree = self.overlay.tree(Layers { alone, manifests })?;
            if tried.contains(&tree) {
                continue;
            }
            tried.push(tree);
            let Some(again) = self.run_probes(tree, &[probe])?.pop() else { continue };
            let is_better = match (again.status, alone) {
                (ProbeStatus::Failed, Some((tests, pruning))) => {
                    let control = self.run_probes(self.overlay.control_tree(tests, pruning)?, &[probe])?;
                    control.iter().all(|result| result.status == ProbeStatus::Passed)
                }
                (ProbeStatus::Broken, _) if result.status == ProbeStatus::Stopped => true,
                (ProbeStatus::Broken | ProbeStatus::Stopped, _) => !manifests,
                _ => true,
            };
            if is_better {
                (result, result_tree) = (again, tree);
            }
        }
        match (criterion.proof, result.status) {
            (ProofKind::Preserves, ProbeStatus::Broken | ProbeStatus::Stopped | ProbeStatus::Absent) => {
                Ok((self.run_base_version(probe)?.unwrap_or(result), result_tree))
            }
            _ => Ok((result, result_tree)),
        }
    }

    /// If no test has failed, gives the first that starts threads more runs, and returns its index if it fails in one.
    /// A race does not show on every run, and a test that passes by luck would be refused.
    fn look_for_a_race(
        &mut self,
        group: &[(&Criterion, &Probe)],
        attempts: &mut [BaseAttempt],
    ) -> Result<Option<usize>> {
        if attempts.iter().any(|(result, _)| result.status == ProbeStatus::Failed) {
            return Ok(None);
        }
        let starts_threads = pattern!(
            r"\bgo (func|\w+[.(])|thread::s|\bThread[.(]|Thread(Pool)?Executor|ExecutorService|Task\.Run|[Cc]oncurren|Race\b|_race\b"
        );
        let racing = group.iter().zip(&*attempts).position(|((criterion, probe), (result, _))| {
            criterion.proof == ProofKind::Changes
                && result.status == ProbeStatus::Passed
                && probe.tests().iter().any(|linked| starts_threads.is_match(linked.source()))
        });
        let Some(index) = racing else { return Ok(None) };
        for _ in 0..MOST_RUNS_FOR_A_RACE {
            if let Some(again) = self.run_probes(attempts[index].1, &[group[index].1])?.pop()
                && again.status != ProbeStatus::Passed
            {
                attempts[index].0 = again;
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// Runs the probes that failed once more, each on the tree on which it failed, and says for each probe whether it
    /// passes this time.
    fn find_flaky(&mut self, attempts: &[(&Probe, &BaseAttempt)]) -> Result<Vec<bool>> {
        let mut by_tree = BTreeMap::<Oid, Vec<usize>>::new();
        for (index, (_, (result, tree))) in attempts.iter().enumerate() {
            // A missing name or a build error does not come by chance.
            if result.status == ProbeStatus::Failed || result.failure == Some(FailureKind::CrashInTest) {
                by_tree.entry(*tree).or_default().push(index);
            }
        }
        let mut is_flaky = vec![false; attempts.len()];
        for (tree, indexes) in by_tree {
            let again =
                self.run_probes(tree, &Vec::from_iter(indexes.iter().map(|index| attempts[*index].0)))?;
            for (index, result) in indexes.into_iter().zip(again) {
                is_flaky[index] = result.status == ProbeStatus::Passed;
            }
        }
        Ok(is_flaky)
    }

    /// Runs the base's own versions of the probe's tests. After a rename in the product, only those can
    /// run there.
    fn run_base_version(&mut self, probe: &Probe) -> Result<Option<ProbeResult>> {
        let BaselineCheck { work, config, sources, .. } = self.check;
        let before = sources.before(config, work.snapshot.objects(), &work.changes)?;
        let mut old = Vec::new();
        for linked in probe.tests() {
            let Some(scan) = before.scanning(|scanner| scanner.scan_file(&linked.test.file))? else {
                return Ok(None);
            };
            let Some(test) =
                scan.tests.iter().find(|test| test.name() == linked.test.name() && test.counts()).cloned()
            else {
                return Ok(None);
            };
            old.push(LinkedTest::new(test, Some(scan.into())));
        }
        if old.is_empty() {
            return Ok(None);
        }
        let result = self.run_probes(work.base.tree, &[&Probe::Tests(old.iter().collect())])?.pop();
        Ok(result.map(|result| ProbeResult { what: format!("its own version of {}", result.what), ..result }))
    }

    /// Turns a probe's result on the base into the criterion's finding.
    fn conclude(&self, criterion: &Criterion, probe: &Probe, result: ProbeResult) -> Result<Baseline> {
        let mut on_base = format!("without the work, {}", result.what);
        let is_new = probe.tests().iter().any(|linked| self.overlay.is_in_new_source(&linked.test));
        let finding = match (criterion.proof, result.status) {
            (ProofKind::Preserves, ProbeStatus::Passed) => BaselineFinding::Preserved,
            // A refactor may bring a test of a new helper, which is no criterion's evidence.
            (ProofKind::Preserves, ProbeStatus::Broken) if self.check.slice.is_none() => {
                BaselineFinding::ProvenWeakly
            }
            (ProofKind::Preserves, ProbeStatus::Failed | ProbeStatus::Broken) => {
                BaselineFinding::NotPreserved
            }
            (ProofKind::Changes, ProbeStatus::Passed) => match self.settled_earlier(criterion, probe)? {
                Some(record) => {
                    return Ok(Baseline::new(
                        BaselineFinding::ProvenEarlier,
                        format!("it is in the base, settled by the record {}", record.short()),
                    ));
                }
                None => BaselineFinding::PassesOnBase,
            },
            (ProofKind::Changes, ProbeStatus::Failed) if matches!(probe, Probe::Suite(_)) => {
                on_base += ", and only its exit code is known";
                BaselineFinding::ProvenWeakly
            }
            (ProofKind::Changes, ProbeStatus::Failed) => {
                let exports =
                    probe.tests().iter().map(|linked| failure::new_export_used_by(linked, self.files));
                match exports.collect::<Option<Vec<_>>>().as_deref() {
                    Some([name, ..]) => {
                        on_base += &format!(", where `{name}` is not there yet");
                        BaselineFinding::ProvenWeakly
                    }
                    None if probe.tests().iter().all(|linked| failure::only_asks_for_a_name(linked)) => {
                        on_base += ", and asks only whether a name exists";
                        BaselineFinding::ProvenWeakly
                    }
                    _ => BaselineFinding::Proven,
                }
            }
            (ProofKind::Changes, ProbeStatus::Broken) => BaselineFinding::ProvenWeakly,
            (ProofKind::Changes, ProbeStatus::Absent) if is_new => BaselineFinding::ProvenWeakly,
            (_, ProbeStatus::Stopped) => {
                let why = format!("{on_base}, and its output names no test and no new file");
                let remedy = "take the step that fails there, such as a linter, out of the command. If making that step pass is the work, prove it with `- check:`";
                return Ok(Baseline { output: Some(result.output), ..Baseline::not_checked(why, remedy) });
            }
            (_, ProbeStatus::Absent) => {
                return Ok(Baseline::not_checked(
                    on_base,
                    "let the test run whether or not the work is there",
                ));
            }
        };
        Ok(match (&self.check.work.base.doubt, finding) {
            (
                Some(doubt),
                BaselineFinding::Proven | BaselineFinding::ProvenWeakly | BaselineFinding::NotPreserved,
            ) => Baseline::not_checked(
                format!("the base is in doubt: {doubt}"),
                "name the code before this slice's work with `--base REV`",
            ),
            (_, BaselineFinding::NotPreserved) => {
                Baseline { output: Some(result.output), ..Baseline::new(finding, on_base) }
            }
            (_, BaselineFinding::PassesOnBase) if self.check.slice.is_some() => {
                // A file that was put on the wrong side is the usual cause of a wrong refusal.
                let product =
                    Vec::from_iter(self.overlay.0.product.iter().map(|change| change.path.as_str()));
                let sides = [("the product", product), ("part of the tests", self.overlay.supporting()?)];
                let sides = sides.iter().filter(|(_, paths)| !paths.is_empty());
                let sides = Vec::from_iter(
                    sides.map(|(side, paths)| format!("counted as {side}: {}", short_list(paths))),
                );
                Baseline::new(
                    finding,
                    if sides.is_empty() { on_base } else { format!("{on_base} ({})", sides.join("; ")) },
                )
            }
            _ => Baseline::new(finding, on_base),
        })
    }

    /// Whether the base has the criterion's token in the file of one of its tests. If not, the token was put
    /// on a test that no earlier settle can have proved.
    fn was_linked_on_the_base(&self, criterion: &Criterion, probe: &Probe, slice: &Slice) -> Result<bool> {
        let work = self.check.work;
        let is_own = |token: Token| {
            token.criterion == criterion.id
                && token.slice.is_none_or(|id| id == slice.id)
                && !token.names_another_phase(slice)
        };
        for linked in probe.tests() {
            let path = work.snapshot.project.in_repo(&linked.test.file);
            // A test that only a runner's report names has no source to compare.
            if linked.named.is_some() {
                return Ok(true);
            }
            let old = work.snapshot.objects().file(work.base.tree, &path)?.unwrap_or_default();
            if link::tokens(&old).any(|(_, token)| is_own(token)) {
                return Ok(true);
            }
        }
        Ok(probe.tests().is_empty())
    }

    /// Returns the record, stamped in the base, that passed this same criterion on these tests.
    fn settled_earlier(&self, criterion: &Criterion, probe: &Probe) -> Result<Option<Oid>> {
        let BaselineCheck { slice: Some(slice), work, .. } = self.check else { return Ok(None) };
        let (project, objects) = (work.snapshot.project, work.snapshot.objects());
        let landed = objects.lookup(work.base.tree, &project.in_repo(&slice.plan_path()))?;
        let Some(stamp) = stamp_in(objects, landed)? else { return Ok(None) };
        let record = Record::read(&project.store().stamped(slice, &stamp)?)?;
        let then = plan::read(record.plan.as_deref().unwrap_or_default()).plan;
        let same = then.criteria.iter().any(|old| {
            old.id == criterion.id && old.says_the_same_as(criterion) && old.check == criterion.check
        });
        let passed =
            record.summary.ac_results.iter().any(|criterion_result| {
                criterion_result.pass && criterion_result.id == criterion.id.to_string()
            });
        let recorded = record
            .proof
            .iter()
            .filter_map(|proof| proof.criterion(criterion.id))
            .flat_map(|each| &each.tests);
        let recorded: Vec<_> = recorded.map(|test| test.name.as_str()).collect();
        let keeps_a_test =
            probe.tests().iter().any(|linked| recorded.contains(&redact(&linked.name()).as_str()));
        let is_proved =
            same && passed && (keeps_a_test || self.was_linked_on_the_base(criterion, probe, slice)?);
        Ok(is_proved.then_some(record.id))
    }
}
