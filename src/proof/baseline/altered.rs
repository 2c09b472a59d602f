//! Runs tests on the work with some of its functions altered, and builds as seldom as it can for that.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::failure::FailureKind;
use super::probe::{self, Probe, ProbeResult, ProbeStatus};
use crate::base::diagnostics::{self, LogLevel};
use crate::base::error::{ErrorContext, Result};
use crate::base::hash::sha256;
use crate::base::{folders, process};
use crate::proof::code::{Alteration, ChangedFunction, ChangedSource, switch};
use crate::proof::runners::ReportedTest;
use crate::proof::scratch::{Checkout, ScratchCheckouts};
use crate::proof::sides::Sides;
use crate::storage::git::Oid;

/// A probe, and whether its tests pass when they run without the rest.
pub type SelectableProbe<'a> = (&'a Probe<'a>, bool);

/// Some functions, and the way in which they are altered for one run.
pub type AlteredVersion<'a> = (&'a [&'a ChangedFunction], Alteration);

/// The most runs that go side by side. No step of a trial has more that are independent.
const MOST_AT_ONCE: usize = 4;

/// The runner of probes on altered versions of one change.
pub struct AlteredRunner<'a, 'w> {
    sides: &'a Sides<'a>,
    checkouts: &'a mut ScratchCheckouts<'w>,
    files: &'a [ChangedSource],
    /// How long the tests took on the work, with their build. A wrong answer can make a loop endless, and the time
    /// limits for that are multiples of this.
    control_ms: u64,
    /// The version that holds every alteration behind a switch, for as long as that is seen to work.
    switched: Option<Oid>,
    /// Where that version looks for the switch, and leaves a file to say that it has.
    switch_folder: PathBuf,
    /// Whether that version has been built. Runs that started before then would each build it.
    is_built: bool,
    /// How many runs of that version may go side by side.
    at_once: usize,
    /// The results of runs that went beside an earlier one, and that nobody has asked for yet.
    early: Vec<EarlyRun>,
}

/// A run that was made before its turn.
struct EarlyRun {
    letters: String,
    /// The names of each probe's tests, and its result.
    results: Vec<(Vec<String>, ProbeResult)>,
}

fn test_names(probe: &Probe) -> Vec<String> {
    probe.tests().iter().map(|linked| linked.test.to_string()).collect()
}

impl<'a, 'w> AlteredRunner<'a, 'w> {
    pub fn new(
        sides: &'a Sides<'a>,
        checkouts: &'a mut ScratchCheckouts<'w>,
        files: &'a [ChangedSource],
        control_ms: u64,
    ) -> Result<Self> {
        let switch_folder = checkouts.own_path("switch");
        let texts = switch::switched(files, &switch_folder.to_string_lossy());
        let switched = texts.map(|texts| sides.work.with_texts(texts)).transpose()?;
        let (is_built, at_once, early) = (false, 1, Vec::new());
        Ok(Self { sides, checkouts, files, control_ms, switched, switch_folder, is_built, at_once, early })
    }

    /// The caller must know that the tests cannot clash with each other.
    pub fn allow_runs_side_by_side(&mut self) {
        self.at_once = std::thread::available_parallelism().map_or(1, usize::from).clamp(2, MOST_AT_ONCE);
    }

    /// Runs the probes on one version. Those in `likely_next` may be run beside it, so that their results are ready.
    pub fn run(
        &mut self,
        (functions, how): AlteredVersion,
        likely_next: &[AlteredVersion],
        probes: &[SelectableProbe],
    ) -> Result<Vec<ProbeResult>> {
        // An old body may not build beside the new code, so the skeleton is a version of its own.
        if let Some(tree) = self.switched
            && how != Alteration::Skeleton
        {
            let letters = switch::setting(self.files, functions, how);
            if self.is_built && self.early_results(&letters, probes).is_none() {
                self.run_side_by_side(tree, &letters, likely_next, probes)?;
            }
            if let Some(results) = self.early_results(&letters, probes) {
                return Ok(results);
            }
            set_switch(&self.switch_folder, &letters)?;
            let results = self.run_switched(tree, probes)?;
            if has_switch_worked(&self.switch_folder, &results) {
                self.is_built = true;
                return Ok(results);
            }
            diagnostics::note(LogLevel::Info, "proof", || "each wrong answer gets a build of its own".into());
            self.switched = None;
        }
        let texts = self.files.iter().flat_map(|file| file.altered(functions, how));
        self.is_built = false;
        self.run_on(self.sides.work.with_texts(texts)?, probes, self.longest_ms())
    }

    fn early_results(&self, letters: &str, probes: &[SelectableProbe]) -> Option<Vec<ProbeResult>> {
        let results = || self.early.iter().filter(|run| run.letters == letters).flat_map(|run| &run.results);
        let of = |probe| Some(results().find(|(names, _)| *names == test_names(probe))?.1.clone());
        probes.iter().map(|(probe, _)| of(probe)).collect()
    }

    /// Runs the setting `first` and those that are likely to follow it at the same time, and keeps each clear result. A
    /// run that gives none, as when it crashes or is slow, is made again alone when its turn comes.
    fn run_side_by_side(
        &mut self,
        tree: Oid,
        first: &str,
        likely_next: &[AlteredVersion],
        probes: &[SelectableProbe],
    ) -> Result<()> {
        let mut settings = vec![first.to_owned()];
        for (functions, how) in likely_next {
            let letters = switch::setting(self.files, functions, *how);
            if settings.len() < self.at_once && !settings.contains(&letters) {
                settings.push(letters);
            }
        }
        if settings.len() == 1 {
            return Ok(());
        }
        let head = self.sides.work.snapshot.project.repo.read_ref("HEAD")?;
        let Ok(mut checkout) = self.checkouts.open(tree, head)? else { return Ok(()) };
        checkout.limit_ms = checkout.limit_ms.min(self.control_ms * 2 + 1_000);
        diagnostics::note(LogLevel::Info, "proof", || format!("{} runs go side by side", settings.len()));
        let (switch_folder, command) = (&self.switch_folder, self.sides.config.verification.command());
        let runs = process::side_by_side(settings, |letters| -> Result<Option<EarlyRun>> {
            let name = format!("at-once-{}", &sha256(&letters)[..8]);
            let folder = switch_folder.join(&name);
            set_switch(&folder, &letters)?;
            let results = run_in(&checkout.with_variable("CADENCE_SWITCH", name), command, probes)?;
            let is_clear = has_switch_worked(&folder, &results) && results.iter().all(cannot_come_from_load);
            let results = probes.iter().map(|(probe, _)| test_names(probe)).zip(results).collect();
            Ok(is_clear.then_some(EarlyRun { letters, results }))
        });
        for run in runs {
            match run? {
                Some(run) => self.early.push(run),
                // The next runs would probably have to be made twice too.
                None => self.at_once = 1,
            }
        }
        Ok(())
    }

    /// The limit for a run that may have much more to build than the control had.
    fn longest_ms(&self) -> u64 {
        self.control_ms * 5 + 20_000
    }

    /// The switch shows when a test reached the altered code. That tells an endless loop from a slow build, so the
    /// first try can have a short limit.
    fn run_switched(&mut self, tree: Oid, probes: &[SelectableProbe]) -> Result<Vec<ProbeResult>> {
        let endless_after = Duration::from_millis(self.control_ms * 3 + 2_000);
        let mut results = Vec::new();
        for limit_ms in [self.control_ms * 4 + 3_000, self.longest_ms()] {
            results = self.run_on(tree, probes, limit_ms)?;
            let reached = self.switch_folder.join("read-by-a-test").metadata().and_then(|it| it.modified());
            let is_endless = reached.is_ok_and(|at| at.elapsed().is_ok_and(|since| since >= endless_after));
            // Where other tests run too, nothing says which of them hangs.
            if let ([only], [(_, true)]) = (&mut results[..], probes) {
                only.is_endless = is_endless && only.timed_out;
            }
            // A test that failed shows that the build is done, so more time would only prolong the others' loops.
            let is_built = results.iter().any(|result| result.failure.is_some());
            if is_endless || is_built || results.iter().all(|result| !result.timed_out) {
                break;
            }
        }
        Ok(results)
    }

    fn run_on(&mut self, tree: Oid, probes: &[SelectableProbe], limit_ms: u64) -> Result<Vec<ProbeResult>> {
        let head = self.sides.work.snapshot.project.repo.read_ref("HEAD")?;
        let mut checkout = match self.checkouts.open(tree, head)? {
            Ok(checkout) => checkout,
            Err(setup) => return Ok(vec![super::failed_setup(&setup, &[]); probes.len()]),
        };
        checkout.limit_ms = checkout.limit_ms.min(limit_ms);
        run_in(&checkout, self.sides.config.verification.command(), probes)
    }
}

/// A busy machine can push a test past a deadline, such as that of `go test -timeout`, or make it run out of memory.
fn cannot_come_from_load(result: &ProbeResult) -> bool {
    let has_an_answer =
        result.status == ProbeStatus::Passed || result.failure == Some(FailureKind::Assertion);
    has_an_answer && !result.timed_out && !result.what.contains(ReportedTest::CUT_SHORT)
}

fn set_switch(folder: &Path, letters: &str) -> Result<()> {
    folders::remove(folder)
        .and_then(|()| fs::create_dir(folder))
        .and_then(|()| fs::write(folder.join("letters"), letters))
        .doing(|| format!("could not write to {}", folder.display()))
}

/// Tests in a container cannot see the switch. A build can, in a macro or a generator, but what it makes would
/// be kept for the next setting. And one alteration that does not build stops all the others.
fn has_switch_worked(folder: &Path, results: &[ProbeResult]) -> bool {
    let has_run = |result: &ProbeResult| {
        result.status == ProbeStatus::Passed || result.failure.is_some() || result.timed_out
    };
    folder.join("read-by-a-test").exists()
        && !folder.join("read-by-a-build").exists()
        && results.iter().all(has_run)
}

fn run_in(
    checkout: &Checkout,
    command: Option<&str>,
    probes: &[SelectableProbe],
) -> Result<Vec<ProbeResult>> {
    let run = |probes: &[SelectableProbe]| {
        let select = probes.iter().all(|(_, select)| *select);
        let probes = Vec::from_iter(probes.iter().map(|(probe, _)| *probe));
        probe::run_probes(checkout, command, &probes, select, &[])
    };
    let mut results = run(probes)?;
    // A test that crashes can take its process down, and the tests after it with it.
    if results.iter().any(|result| result.failure.is_some()) {
        for (probe, result) in probes.iter().zip(&mut results) {
            if result.failure.is_none()
                && result.status != ProbeStatus::Passed
                && let Some(alone) = run(&[*probe])?.pop()
            {
                *result = alone;
            }
        }
    }
    Ok(results)
}
