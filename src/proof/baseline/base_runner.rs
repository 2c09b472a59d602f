//! Runs probes on the base until each has shown what it can, and says what that proves.

use super::checkout::ScratchCheckouts;
use super::overlay::{Layers, Overlay};
use super::probe::{self, Probe, ProbeResult, ProbeStatus};
use super::{BaselineCheck, failed_setup};
use crate::base::error::Result;
use crate::base::report::short_list;
use crate::model::plan::{self, Criterion, ProofKind};
use crate::model::record::{Baseline, BaselineFinding, Record, stamp_in};
use crate::proof::checks;
use crate::proof::coverage::LinkedTest;
use crate::proof::link::Pruning;
use crate::proof::runners::TestOutcome;
use crate::storage::git::Oid;

/// The state of a trial once its control has passed.
pub struct BaseRunner<'a> {
    pub trial: &'a BaselineCheck<'a>,
    pub checkouts: &'a ScratchCheckouts<'a>,
    pub overlay: &'a Overlay<'a>,
    /// Whether these tests pass when they run without the rest.
    pub select: bool,
    pub clues: &'a [&'a str],
    /// Without the work a test may hang, and need not be given the suite's whole time limit.
    pub limit_ms: u64,
}

impl BaseRunner<'_> {
    pub fn look(&self, tree: Oid, probes: &[&Probe]) -> Result<Vec<ProbeResult>> {
        match self.checkouts.open(tree, self.trial.work.base.commit)? {
            Ok(mut checkout) => {
                checkout.limit_ms = self.limit_ms;
                probe::look(
                    &checkout,
                    self.trial.config.verification.command(),
                    probes,
                    self.select,
                    self.clues,
                )
            }
            Err(setup) => Ok(vec![failed_setup(&setup, self.clues); probes.len()]),
        }
    }

    /// One compile error must not prove every criterion. So until a criterion's tests have really
    /// run, they are tried again: alone, then with the work's manifests too.
    pub fn retry_isolated(
        &self,
        criterion: &Criterion,
        probe: &Probe,
        mut seen: ProbeResult,
        mut tried: Vec<Oid>,
    ) -> Result<ProbeResult> {
        // A test that leans on its neighbours keeps those of its own file.
        let leaning = probe.tests().iter().filter(|_| !self.select);
        let neighbours: Vec<_> = leaning.flat_map(|linked| linked.with_siblings()).collect();
        let kept: Vec<_> = probe.tests().iter().copied().chain(&neighbours).collect();
        let alone = |pruning| Some((&kept[..], pruning)).filter(|(tests, _)| !tests.is_empty());
        // A task in a manifest may be the work itself.
        let manifests = criterion.check.as_deref().is_none_or(checks::is_named_like_a_test);
        let attempts = [
            (alone(Pruning::Careful), false),
            (alone(Pruning::Careful), manifests),
            (alone(Pruning::Thorough), manifests),
        ];
        for (alone, manifests) in attempts {
            if matches!(seen.status, ProbeStatus::Passed | ProbeStatus::Failed) {
                return Ok(seen);
            }
            let tree = self.overlay.tree(Layers { alone, manifests })?;
            if tried.contains(&tree) {
                continue;
            }
            tried.push(tree);
            let Some(again) = self.look(tree, &[probe])?.pop() else { continue };
            let is_telling = match (again.status, alone) {
                (ProbeStatus::Failed, Some((tests, pruning))) => {
                    let control = self.look(self.overlay.control_tree(tests, pruning)?, &[probe])?;
                    control.iter().all(|seen| seen.status == ProbeStatus::Passed)
                }
                (ProbeStatus::Broken, _) if seen.status == ProbeStatus::Stopped => true,
                (ProbeStatus::Broken | ProbeStatus::Stopped, _) => !manifests,
                _ => true,
            };
            if is_telling {
                seen = again;
            }
        }
        match (criterion.proof, seen.status) {
            (ProofKind::Preserves, ProbeStatus::Broken | ProbeStatus::Stopped | ProbeStatus::Absent) => {
                Ok(self.own_version(probe)?.unwrap_or(seen))
            }
            _ => Ok(seen),
        }
    }

    /// After a rename the work's tests cannot run on the base, but the base's own versions can.
    fn own_version(&self, probe: &Probe) -> Result<Option<ProbeResult>> {
        let BaselineCheck { work, config, sources, .. } = self.trial;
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
            old.push(LinkedTest {
                test,
                scan: Some(scan.into()),
                named: None,
                outcome: TestOutcome::Unknown,
            });
        }
        if old.is_empty() {
            return Ok(None);
        }
        let seen = self.look(work.base.tree, &[&Probe::Tests(old.iter().collect())])?.pop();
        Ok(seen.map(|seen| ProbeResult { what: format!("its own version of {}", seen.what), ..seen }))
    }

    pub fn conclude(&self, criterion: &Criterion, probe: &Probe, seen: ProbeResult) -> Result<Baseline> {
        let on_base = format!("without the work, {}", seen.what);
        let is_new = probe.tests().iter().any(|linked| self.overlay.is_in_new_source(&linked.test));
        let finding = match (criterion.proof, seen.status) {
            (ProofKind::Preserves, ProbeStatus::Passed) => BaselineFinding::Preserved,
            (ProofKind::Preserves, ProbeStatus::Failed | ProbeStatus::Broken) => {
                BaselineFinding::NotPreserved
            }
            (ProofKind::Changes, ProbeStatus::Passed) => match self.settled_earlier(criterion)? {
                Some(record) => {
                    return Ok(Baseline::new(
                        BaselineFinding::ProvenEarlier,
                        format!("it is in the base, settled by the record {}", record.short()),
                    ));
                }
                None => BaselineFinding::PassesOnBase,
            },
            (ProofKind::Changes, ProbeStatus::Failed) => BaselineFinding::Proven,
            (ProofKind::Changes, ProbeStatus::Broken) => BaselineFinding::ProvenWeakly,
            (ProofKind::Changes, ProbeStatus::Absent) if is_new => BaselineFinding::ProvenWeakly,
            (_, ProbeStatus::Stopped) => {
                let why = format!("{on_base}, and its output names no test and no new file");
                let remedy = "take the step that fails there, such as a linter, out of the command. If making that step pass is the work, prove it with `- check:`";
                return Ok(Baseline { output: Some(seen.output), ..Baseline::not_checked(why, remedy) });
            }
            (_, ProbeStatus::Absent) => {
                return Ok(Baseline::not_checked(
                    on_base,
                    "let the test run whether or not the work is there",
                ));
            }
        };
        Ok(match (&self.trial.work.base.doubt, finding) {
            (
                Some(doubt),
                BaselineFinding::Proven | BaselineFinding::ProvenWeakly | BaselineFinding::NotPreserved,
            ) => Baseline::not_checked(
                format!("the base is in doubt: {doubt}"),
                "name the code before this slice's work with `--base REV`",
            ),
            (_, BaselineFinding::NotPreserved) => {
                Baseline { output: Some(seen.output), ..Baseline::new(finding, on_base) }
            }
            (_, BaselineFinding::PassesOnBase)
                if let supporting @ [_, ..] = &self.overlay.supporting()?[..] =>
            {
                Baseline::new(
                    finding,
                    format!("{on_base} (taken as part of the tests: {})", short_list(supporting)),
                )
            }
            _ => Baseline::new(finding, on_base),
        })
    }

    /// The record in the base that passed this very criterion.
    fn settled_earlier(&self, criterion: &Criterion) -> Result<Option<Oid>> {
        let BaselineCheck { slice, work, .. } = self.trial;
        let (project, objects) = (work.snapshot.project, work.snapshot.objects());
        let landed = objects.lookup(work.base.tree, &project.in_repo(&slice.plan_path()))?;
        let Some(stamp) = stamp_in(objects, landed)? else { return Ok(None) };
        let record = Record::read(&project.store().stamped(slice, &stamp)?)?;
        let then = plan::read(record.plan.as_deref().unwrap_or_default()).plan;
        let same = then.criteria.iter().any(|old| {
            old.id == criterion.id && old.says_the_same_as(criterion) && old.check == criterion.check
        });
        let passed = record
            .summary
            .ac_results
            .iter()
            .any(|result| result.pass && result.id == criterion.id.to_string());
        Ok((same && passed).then_some(record.id))
    }
}
