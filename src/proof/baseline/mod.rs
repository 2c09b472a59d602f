//! Tries each criterion's tests where they must fail: on the code before the work, and on the work with its
//! functions made to answer wrongly.

mod altered;
mod base_runner;
mod claim;
mod failure;
pub mod older;
mod overlay;
mod passed;
mod probe;
mod self_contained;
mod wrong_answers;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use self::altered::AlteredRunner;
use self::base_runner::BaseRunner;
use self::claim::ProvenClaim;
use self::failure::FailureKind;
use self::overlay::Overlay;
use self::passed::PassedTrial;
use self::probe::{Probe, ProbeResult, ProbeStatus};
use self::wrong_answers::WrongAnswerTrial;
use crate::base::diagnostics::{self, LogLevel};
use crate::base::error::Result;
use crate::base::ids::{AcId, Slice};
use crate::model::config::{Config, FIND_A_COMMAND};
use crate::model::plan::{Criterion, ProofKind};
use crate::model::record::{Baseline, BaselineFinding, WrongAnswer, WrongAnswerFinding};
use crate::proof::command_trial;
use crate::proof::coverage::{LinkedTest, Links};
use crate::proof::runners::TestOutcome;
use crate::proof::scratch::ScratchCheckouts;
use crate::proof::sides::Sides;
use crate::proof::sources::Sources;
use crate::proof::work::Work;

/// The check that one slice's tests fail on its base, which is the code without its work.
pub struct BaselineCheck<'a> {
    /// The slice whose criteria are tried. Without one, each criterion stands for one of a change's tests, and it is
    /// enough that some test proves the change, so the runs that only tell tests apart are left out.
    pub slice: Option<&'a Slice>,
    pub work: &'a Work<'a>,
    pub config: &'a Config,
    pub sources: &'a Sources,
    pub tries_wrong_answers: bool,
    /// Whether the runs are left out if they have lately proved the same criteria on the same files.
    pub trusts_passes: bool,
    /// Is told when the runs against wrong answers begin, and how many functions have changed.
    pub on_wrong_answers: &'a dyn Fn(usize),
}

/// What the runs showed about each criterion.
#[derive(Default, Serialize, Deserialize)]
pub struct ProofFindings {
    pub baselines: BTreeMap<AcId, Baseline>,
    pub wrong_answers: BTreeMap<AcId, WrongAnswer>,
    /// The files whose changed functions no test needs, in a change that has no slice and is otherwise proven.
    pub untested_files: BTreeSet<String>,
}

/// A criterion to check, with its links and whether its `check` passed in the user's tree.
pub type BaselineSubject<'a> = (&'a Criterion, &'a Links, bool);

impl BaselineCheck<'_> {
    /// Returns each criterion's findings, and adds to `notices` what the user should know beside them.
    pub fn run(&self, subjects: &[BaselineSubject], notices: &mut Vec<String>) -> Result<ProofFindings> {
        let mut found = ProofFindings::default();
        let mut probes = Vec::new();
        for &(criterion, links, check_passed) in subjects {
            match self.probe(criterion, links, check_passed) {
                Ok(probe) => probes.push((criterion, probe)),
                Err(baseline) => drop(found.baselines.insert(criterion.id, baseline)),
            }
        }
        if probes.is_empty() {
            return Ok(found);
        }

        let checks: Vec<_> = probes.iter().filter_map(|(criterion, _)| criterion.check.as_deref()).collect();
        let mut checkouts = ScratchCheckouts::new(self.work, &self.config.verification, &checks)?;
        let tried = self.try_probes(&mut checkouts, &probes)?;
        notices.extend(lacking(&checkouts, ""));
        found.baselines.extend(tried.baselines);
        found.wrong_answers = tried.wrong_answers;
        for (criterion, links, _) in subjects {
            if links.counting().next().is_none()
                && criterion.check.is_none()
                && !found.wrong_answers.contains_key(&criterion.id)
                && links.only_calling().next().is_some()
            {
                found.baselines.insert(criterion.id, without_a_test(links));
            }
        }
        Ok(found)
    }

    fn try_probes(
        &self,
        checkouts: &mut ScratchCheckouts,
        probes: &[(&Criterion, Probe)],
    ) -> Result<ProofFindings> {
        let earlier = self.trusts_passes.then(|| PassedTrial::of(self, checkouts, probes)).transpose()?;
        if let Some(found) = earlier.as_ref().and_then(PassedTrial::read) {
            return Ok(found);
        }
        let (mut found, started) = (ProofFindings::default(), Instant::now());
        let passed_control = self.passing_control(checkouts, probes, &mut found.baselines)?;
        let control_ms = started.elapsed().as_millis() as u64;
        self.try_where_they_must_fail(checkouts, &passed_control, control_ms, &mut found)?;
        if let Some(earlier) = earlier {
            earlier.keep(&found);
        }
        Ok(found)
    }

    /// Tries tests that have just passed on the finished work in `checkouts`, in a run that took `control_ms`. A
    /// criterion without a test stands for the whole test command.
    pub fn run_passing(
        &self,
        checkouts: &mut ScratchCheckouts,
        tests: &[(&Criterion, Option<&LinkedTest>)],
        select: bool,
        control_ms: u64,
    ) -> Result<ProofFindings> {
        let probes: Vec<_> = tests
            .iter()
            .map(|(_, linked)| match linked {
                Some(linked) => Probe::Tests(vec![linked]),
                None => Probe::Suite(self.config.verification.command().unwrap_or_default()),
            })
            .collect();
        let passed: Vec<_> =
            tests.iter().zip(&probes).map(|((criterion, _), probe)| (*criterion, probe, select)).collect();
        let mut found = ProofFindings::default();
        self.try_where_they_must_fail(checkouts, &passed, control_ms, &mut found)?;
        Ok(found)
    }

    fn try_where_they_must_fail(
        &self,
        checkouts: &mut ScratchCheckouts,
        passed_control: &[(&Criterion, &Probe, bool)],
        control_ms: u64,
        found: &mut ProofFindings,
    ) -> Result<()> {
        if passed_control.is_empty() {
            return Ok(());
        }
        let most_ms = self.config.verification.test_timeout_ms.get();
        let linked: BTreeSet<_> = passed_control
            .iter()
            .flat_map(|(_, probe, _)| probe.tests())
            .filter(|linked| !linked.test.is_doctest())
            .map(|linked| linked.test.file.as_str())
            .collect();
        let checks: Vec<_> =
            passed_control.iter().filter_map(|(criterion, ..)| criterion.check.as_deref()).collect();
        let overlay = Overlay(Sides::of(self.work, self.config, self.sources, &linked, &checks)?);
        let files = overlay.0.changed_sources()?;
        let clues: Vec<_> = overlay
            .clues()
            .chain(linked.iter().filter_map(|file| file.rsplit('/').next()))
            .filter(|name| !name.is_empty())
            .collect();
        let mut claims = Vec::new();
        for (select, on_skeleton) in [(true, false), (false, false), (true, true), (false, true)] {
            let group = passed_control
                .iter()
                .filter(|(_, probe, selects)| (*selects, probe.is_doctests()) == (select, on_skeleton));
            let group: Vec<_> = group.map(|(criterion, probe, _)| (*criterion, *probe)).collect();
            let mut runner = BaseRunner {
                check: self,
                checkouts,
                overlay: &overlay,
                select,
                on_skeleton,
                clues: &clues,
                limit_ms: (control_ms * 10 + 30_000).min(most_ms),
                files: &files,
            };
            for ((criterion, probe), (baseline, on_base)) in group.iter().zip(runner.try_all(&group)?) {
                let is_proof =
                    matches!(baseline.finding, BaselineFinding::Proven | BaselineFinding::ProvenWeakly);
                if is_proof && !probe.tests().is_empty() {
                    let is_strong = baseline.finding == BaselineFinding::Proven;
                    claims.push(ProvenClaim { id: criterion.id, probe, select, is_strong, on_base });
                }
                found.baselines.insert(criterion.id, baseline);
            }
        }

        // Without a plan nothing else asks for an assertion, so one that the runner reported counts too.
        let asserts = |claim: &ProvenClaim| {
            claim.probe.tests().iter().any(|linked| linked.test.asserts)
                || self.slice.is_none() && claim.on_base == Some(FailureKind::Assertion)
        };
        for claim in claims.extract_if(.., |claim| !asserts(claim)) {
            if claim.on_base == Some(FailureKind::CrashInProduct) {
                let detail = format!("{} has no assertion", claim.probe.tests()[0].test);
                found.wrong_answers.insert(claim.id, WrongAnswer::new(WrongAnswerFinding::CrashOnly, detail));
            }
        }
        if self.tries_wrong_answers {
            let is_base_unusable =
                match claims.iter().find(|claim| !claim.is_strong && !claim.names_new_code(&files)) {
                    Some(claim) => command_trial::base_needs_other_dependencies(
                        &overlay.0,
                        checkouts,
                        claim.probe.tests()[0],
                    )?,
                    None => false,
                };
            (self.on_wrong_answers)(files.iter().map(|file| file.functions.len()).sum());
            let mut runner = AlteredRunner::new(&overlay.0, checkouts, &files, control_ms)?;
            if self.can_run_side_by_side(&claims) {
                runner.allow_runs_side_by_side();
            }
            let mut trial = WrongAnswerTrial {
                sides: &overlay.0,
                runner,
                files: &files,
                one_is_enough: self.slice.is_none(),
                is_base_unusable,
                later_runs: Vec::new(),
            };
            trial.run(&claims, found)?;
        }
        Ok(())
    }

    /// Whether several runs of the claims' tests can share one checkout at the same time.
    fn can_run_side_by_side(&self, claims: &[ProvenClaim]) -> bool {
        let settings = &self.config.verification;
        let tests = || claims.iter().flat_map(|claim| claim.probe.tests());
        // Tests that cannot be selected run with the whole suite, and a doctest's code lies in comments.
        let run_alone = claims.iter().all(|claim| claim.select)
            && tests().all(|linked| linked.scan.is_some() && !linked.test.is_doctest());
        match settings.command() {
            Some(command) if run_alone && settings.test_reports.is_empty() => {
                let files = tests().map(|linked| linked.test.file.as_str());
                // A file that cannot be read, such as a huge generated one, may hold anything.
                self_contained::are_self_contained(command, files, self.sources)
                    .inspect_err(|error| diagnostics::note(LogLevel::Info, "proof", || error.chain()))
                    .unwrap_or(false)
            }
            _ => false,
        }
    }

    /// Returns the probes that pass on the finished work in a scratch checkout, each with whether its tests can be
    /// selected. The criteria of the others get their finding.
    fn passing_control<'p>(
        &self,
        checkouts: &mut ScratchCheckouts,
        probes: &'p [(&'p Criterion, Probe<'p>)],
        found: &mut BTreeMap<AcId, Baseline>,
    ) -> Result<Vec<(&'p Criterion, &'p Probe<'p>, bool)>> {
        let control = self.control(checkouts, &probes.iter().map(|(_, probe)| probe).collect::<Vec<_>>())?;
        let mut passed_control = Vec::new();
        for ((criterion, probe), (select, result)) in probes.iter().zip(control) {
            if result.status == ProbeStatus::Passed {
                passed_control.push((*criterion, probe, select));
                continue;
            }
            let why = format!("the finished work does not pass in a scratch checkout, where {}", result.what);
            let remedy = match (&self.config.verification.setup_command, probe) {
                (Some(_), _) => "fix verification.setupCommand, so that it makes a fresh checkout ready",
                (None, Probe::Check(_)) => {
                    "a scratch checkout lacks this slice's plan and any build output; check the work itself, or set verification.setupCommand"
                }
                (None, Probe::Tests(_) | Probe::Suite(_)) => {
                    "a scratch checkout lacks build output; set verification.setupCommand to a command that makes it ready"
                }
            };
            let remedy = lacking(checkouts, &result.output).map_or(remedy.to_owned(), |lacking| {
                format!("{lacking}; if the tests need that, have verification.setupCommand build it, or copy it from $CADENCE_REAL_ROOT")
            });
            found.insert(
                criterion.id,
                Baseline { output: Some(result.output), ..Baseline::not_checked(why, &remedy) },
            );
        }
        Ok(passed_control)
    }

    /// What to run for a criterion, or else the finding that says why nothing can be run.
    fn probe<'s>(
        &'s self,
        criterion: &'s Criterion,
        links: &'s Links,
        check_passed: bool,
    ) -> Result<Probe<'s>, Baseline> {
        let only_calling = (criterion.proof == ProofKind::Changes).then(|| links.only_calling());
        let tests = links.counting().chain(only_calling.into_iter().flatten());
        let passed: Vec<_> = tests.filter(|linked| linked.outcome == TestOutcome::Passed).collect();
        match &criterion.check {
            Some(command) if check_passed => Ok(Probe::Check(command)),
            Some(_) => Err(Baseline::not_checked(
                "its check was not seen to pass with the work",
                "have it run and pass",
            )),
            None if !passed.is_empty() => Ok(Probe::Tests(passed)),
            None => match self.config.verification.command() {
                None => Err(Baseline::not_checked("no test command is set", FIND_A_COMMAND)),
                Some(command) if links.counting().any(|linked| linked.outcome == TestOutcome::Unknown) => {
                    Ok(Probe::Suite(command))
                }
                Some(_) => Err(without_a_test(links)),
            },
        }
    }

    /// Runs the probes on the finished work, to show that a scratch checkout is not what fails them.
    /// Tests that depend on others fail when selected, so they are retried with the whole suite. Each
    /// result comes with whether its tests can be selected.
    fn control(
        &self,
        checkouts: &mut ScratchCheckouts,
        probes: &[&Probe],
    ) -> Result<Vec<(bool, ProbeResult)>> {
        let checkout = match checkouts
            .open(self.work.snapshot.whole, self.work.snapshot.project.repo.read_ref("HEAD")?)?
        {
            Ok(checkout) => checkout,
            Err(setup) => return Ok(vec![(true, failed_setup(&setup, &[])); probes.len()]),
        };
        let command = self.config.verification.command();
        let selected = probe::run_probes(&checkout, command, probes, true, &[])?;
        let mut control: Vec<_> = selected.into_iter().map(|result| (true, result)).collect();
        let (unselectable, places): (Vec<_>, Vec<_>) = probes
            .iter()
            .copied()
            .zip(&mut control)
            .filter(|(probe, (_, result))| !probe.tests().is_empty() && result.status != ProbeStatus::Passed)
            .unzip();
        for (place, result) in
            places.into_iter().zip(probe::run_probes(&checkout, command, &unselectable, false, &[])?)
        {
            *place = (false, result);
        }
        Ok(control)
    }
}

fn lacking(checkouts: &ScratchCheckouts, output: &str) -> Option<String> {
    checkouts.lacking(output).map(|paths| format!("a scratch checkout lacks {paths}"))
}

fn without_a_test(links: &Links) -> Baseline {
    Baseline::not_checked(
        "no linked test was seen to pass",
        &format!("write `{}` in a test that asserts and runs", links.token),
    )
}

fn failed_setup(run: &crate::proof::run::CommandRun, clues: &[&str]) -> ProbeResult {
    let what = format!("verification.setupCommand {}", run.log.ending);
    ProbeResult::new(probe::classify_early_failure(run, clues), what, run.tail())
}
