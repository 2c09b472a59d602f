//! Tries each criterion's tests on the code before the work. A test that passes there proves
//! nothing about the work.

mod checkout;
mod overlay;
mod probe;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use self::checkout::Workshop;
use self::overlay::{Layers, Overlay};
use self::probe::{Probe, Seen, Sight};
use super::base::stamp_in;
use super::coverage::{Linked, Links};
use super::link::Pruning;
use super::runners::Fate;
use super::sources::Sources;
use super::work::Work;
use crate::config::Config;
use crate::error::Result;
use crate::git::Oid;
use crate::ids::{AcId, Slice};
use crate::plan::{self, Criterion, ProofKind};
use crate::policy::choice;
use crate::record::Record;
use crate::redact::redact;

choice! {
    Finding {
        /// It ran on the base, and failed.
        Proven = "proven",
        /// It cannot run on the base, which shows only that it needs something of the work.
        ProvenWeakly = "proven-weakly",
        /// The slice was reopened after it landed, and the criterion is the one that settled then.
        ProvenEarlier = "proven-earlier",
        Preserved = "preserved",
        PassesOnBase = "passes-on-base",
        NotPreserved = "not-preserved",
        NotChecked = "not-checked",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Baseline {
    pub finding: Finding,
    pub detail: String,
    /// For `NotChecked`.
    #[serde(skip)]
    pub remedy: Option<String>,
    #[serde(skip)]
    pub output: Option<String>,
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let verdict = match self.finding {
            Finding::Proven => "proven",
            Finding::ProvenWeakly => "weakly proven",
            Finding::ProvenEarlier => "proven earlier",
            Finding::Preserved => "preserved",
            Finding::PassesOnBase => "not proven",
            Finding::NotPreserved => "not preserved",
            Finding::NotChecked => "not checked",
        };
        write!(f, "{verdict}: {}", self.detail)
    }
}

impl Baseline {
    fn new(finding: Finding, detail: impl AsRef<str>) -> Self {
        Self { finding, detail: redact(detail.as_ref()), remedy: None, output: None }
    }

    fn not_checked(why: impl AsRef<str>, remedy: &str) -> Self {
        Self { remedy: Some(remedy.to_owned()), ..Self::new(Finding::NotChecked, why) }
    }
}

/// One slice's work, ready to be tried against its base.
pub struct Trial<'a> {
    pub slice: &'a Slice,
    pub work: &'a Work<'a>,
    pub config: &'a Config,
    pub sources: &'a Sources,
}

/// A criterion with its links, and whether its check passed in the user's tree.
pub type Subject<'a> = (&'a Criterion, &'a Links, bool);

/// The state of a trial once its control has passed.
struct Bench<'a> {
    trial: &'a Trial<'a>,
    workshop: &'a Workshop<'a>,
    overlay: Overlay<'a>,
    /// Whether the linked tests pass when they run without the rest.
    select: bool,
    /// Without the work a test may hang, and need not be given the suite's whole time limit.
    limit_ms: u64,
}

impl Trial<'_> {
    pub fn run(&self, subjects: &[Subject]) -> Result<BTreeMap<AcId, Baseline>> {
        let mut found = BTreeMap::new();
        let mut probes = Vec::new();
        for &(criterion, links, check_passed) in subjects {
            match self.probe(criterion, links, check_passed) {
                Ok(probe) => probes.push((criterion, probe)),
                Err(baseline) => drop(found.insert(criterion.id, baseline)),
            }
        }
        if probes.is_empty() {
            return Ok(found);
        }

        let workshop = Workshop::new(self.work, &self.config.verification)?;
        let started = Instant::now();
        let (select, control) =
            self.control(&workshop, &probes.iter().map(|(_, probe)| probe).collect::<Vec<_>>())?;
        let limit_ms = (started.elapsed().as_millis() as u64 * 10 + 30_000)
            .min(self.config.verification.test_timeout_ms.get());
        let mut sound = Vec::new();
        for ((criterion, probe), seen) in probes.iter().zip(control) {
            if seen.sight == Sight::Passed {
                sound.push((*criterion, probe));
                continue;
            }
            let why = format!("the finished work does not pass in a scratch checkout, where {}", seen.what);
            let remedy = "a scratch checkout lacks build output; set verification.setupCommand to a command that makes it ready";
            found.insert(
                criterion.id,
                Baseline { output: Some(seen.output), ..Baseline::not_checked(why, remedy) },
            );
        }
        if sound.is_empty() {
            return Ok(found);
        }

        let linked: BTreeSet<_> = sound
            .iter()
            .flat_map(|(_, probe)| probe.tests())
            .map(|linked| linked.test.file.as_str())
            .collect();
        let checks: Vec<_> = sound.iter().filter_map(|(criterion, _)| criterion.check.as_deref()).collect();
        let overlay = Overlay::new(self, &linked, &checks)?;
        let bench = Bench { trial: self, workshop: &workshop, overlay, select, limit_ms };
        let shared = bench.overlay.tree(Layers { alone: None, manifests: false })?;
        let together = bench.look(shared, &sound.iter().map(|(_, probe)| *probe).collect::<Vec<_>>())?;
        for (&(criterion, probe), seen) in sound.iter().zip(together) {
            let tried = if sound.len() == 1 { vec![shared] } else { Vec::new() };
            let seen = bench.look_closer(criterion, probe, seen, tried)?;
            found.insert(criterion.id, bench.conclude(criterion, probe, seen)?);
        }
        Ok(found)
    }

    fn probe<'s>(
        &self,
        criterion: &'s Criterion,
        links: &'s Links,
        check_passed: bool,
    ) -> Result<Probe<'s>, Baseline> {
        let passed: Vec<_> = links.counting().filter(|linked| linked.fate == Fate::Passed).collect();
        match &criterion.check {
            Some(command) if check_passed => Ok(Probe::Check(command)),
            Some(_) => Err(Baseline::not_checked(
                "its check was not seen to pass with the work",
                "have it run and pass",
            )),
            None if !passed.is_empty() => Ok(Probe::Tests(passed)),
            None if self.config.verification.command().is_none() => {
                Err(Baseline::not_checked("no test command is set", "set verification.testCommand"))
            }
            None if links.counting().any(|linked| linked.fate == Fate::Unknown) => {
                Err(Baseline::not_checked(
                    "the runner gives no result for each test",
                    "have it write JUnit XML or TAP and name the files in verification.testReports, or set verification.baseline to `off`",
                ))
            }
            None => Err(Baseline::not_checked(
                "no linked test was seen to pass",
                &format!("write `{}` in a test that asserts and runs", links.token),
            )),
        }
    }

    /// Runs the finished work in a scratch checkout. Tests that lean on their neighbours fail when
    /// they are selected, so the whole suite gets a second chance; the flag says which way worked.
    fn control(&self, workshop: &Workshop, probes: &[&Probe]) -> Result<(bool, Vec<Seen>)> {
        let checkout = match workshop
            .open(self.work.snapshot.whole, self.work.snapshot.project.repo.read_ref("HEAD")?)?
        {
            Ok(checkout) => checkout,
            Err(setup) => return Ok((true, vec![failed_setup(&setup); probes.len()])),
        };
        let command = self.config.verification.command();
        let selected = probe::look(&checkout, command, probes, true)?;
        if probes
            .iter()
            .zip(&selected)
            .all(|(probe, seen)| probe.tests().is_empty() || seen.sight == Sight::Passed)
        {
            return Ok((true, selected));
        }
        Ok((false, probe::look(&checkout, command, probes, false)?))
    }
}

fn failed_setup(run: &super::run::Run) -> Seen {
    Seen {
        sight: Sight::Broken,
        what: format!("verification.setupCommand {}", run.log.ending),
        output: run.tail(),
    }
}

impl Bench<'_> {
    fn look(&self, tree: Oid, probes: &[&Probe]) -> Result<Vec<Seen>> {
        match self.workshop.open(tree, self.trial.work.base.commit)? {
            Ok(mut checkout) => {
                checkout.limit_ms = self.limit_ms;
                probe::look(&checkout, self.trial.config.verification.command(), probes, self.select)
            }
            Err(setup) => Ok(vec![failed_setup(&setup); probes.len()]),
        }
    }

    /// One compile error must not prove every criterion. So until a criterion's tests have really
    /// run, they are tried again: alone, then with the work's manifests too.
    fn look_closer(
        &self,
        criterion: &Criterion,
        probe: &Probe,
        mut seen: Seen,
        mut tried: Vec<Oid>,
    ) -> Result<Seen> {
        let alone =
            |pruning| Some((probe.tests(), pruning)).filter(|(tests, _)| !tests.is_empty() && self.select);
        let attempts = [
            (alone(Pruning::Careful), false),
            (alone(Pruning::Careful), true),
            (alone(Pruning::Thorough), true),
        ];
        for (alone, manifests) in attempts {
            if matches!(seen.sight, Sight::Passed | Sight::Failed) {
                return Ok(seen);
            }
            let tree = self.overlay.tree(Layers { alone, manifests })?;
            if tried.contains(&tree) {
                continue;
            }
            tried.push(tree);
            let Some(again) = self.look(tree, &[probe])?.pop() else { continue };
            let is_telling = match (again.sight, alone) {
                (Sight::Failed, Some((tests, pruning))) => {
                    let control = self.look(self.overlay.control_tree(tests, pruning)?, &[probe])?;
                    control.iter().all(|seen| seen.sight == Sight::Passed)
                }
                (Sight::Broken, _) => !manifests,
                _ => true,
            };
            if is_telling {
                seen = again;
            }
        }
        match (criterion.proof, seen.sight) {
            (ProofKind::Preserves, Sight::Broken | Sight::Absent) => {
                Ok(self.own_version(probe)?.unwrap_or(seen))
            }
            _ => Ok(seen),
        }
    }

    /// After a rename the work's tests cannot run on the base, but the base's own versions can.
    fn own_version(&self, probe: &Probe) -> Result<Option<Seen>> {
        let Trial { work, config, sources, .. } = self.trial;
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
            old.push(Linked { test, scan: Some(scan.into()), named: None, fate: Fate::Unknown });
        }
        if old.is_empty() {
            return Ok(None);
        }
        let seen = self.look(work.base.tree, &[&Probe::Tests(old.iter().collect())])?.pop();
        Ok(seen.map(|seen| Seen { what: format!("its own version of {}", seen.what), ..seen }))
    }

    fn conclude(&self, criterion: &Criterion, probe: &Probe, seen: Seen) -> Result<Baseline> {
        let on_base = format!("without the work, {}", seen.what);
        let is_new = probe.tests().iter().any(|linked| self.overlay.is_in_new_source(&linked.test));
        let finding = match (criterion.proof, seen.sight) {
            (ProofKind::Preserves, Sight::Passed) => Finding::Preserved,
            (ProofKind::Preserves, Sight::Failed | Sight::Broken) => Finding::NotPreserved,
            (ProofKind::Changes, Sight::Passed) => match self.settled_earlier(criterion)? {
                Some(record) => {
                    return Ok(Baseline::new(
                        Finding::ProvenEarlier,
                        format!("it is in the base, settled by the record {}", record.short()),
                    ));
                }
                None => Finding::PassesOnBase,
            },
            (ProofKind::Changes, Sight::Failed) => Finding::Proven,
            (ProofKind::Changes, Sight::Broken) => Finding::ProvenWeakly,
            (ProofKind::Changes, Sight::Absent) if is_new => Finding::ProvenWeakly,
            (_, Sight::Absent) => {
                return Ok(Baseline::not_checked(
                    on_base,
                    "let the test run whether or not the work is there",
                ));
            }
        };
        Ok(match (&self.trial.work.base.doubt, finding) {
            (Some(doubt), Finding::Proven | Finding::ProvenWeakly | Finding::NotPreserved) => {
                Baseline::not_checked(
                    format!("the base is in doubt: {doubt}"),
                    "name the code before this slice's work with `--base REV`",
                )
            }
            (_, Finding::NotPreserved) => {
                Baseline { output: Some(seen.output), ..Baseline::new(finding, on_base) }
            }
            _ => Baseline::new(finding, on_base),
        })
    }

    /// The record in the base that passed this very criterion.
    fn settled_earlier(&self, criterion: &Criterion) -> Result<Option<Oid>> {
        let Trial { slice, work, .. } = self.trial;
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
