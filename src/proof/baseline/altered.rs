//! Runs tests on the work with some of its functions altered, and builds as seldom as it can for that.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use super::probe::{self, Probe, ProbeResult, ProbeStatus};
use crate::base::diagnostics::{self, LogLevel};
use crate::base::error::{ErrorContext, Result};
use crate::base::folders;
use crate::proof::code::{Alteration, ChangedFunction, ChangedSource, switch};
use crate::proof::scratch::ScratchCheckouts;
use crate::proof::sides::Sides;
use crate::storage::git::Oid;

/// A probe, and whether its tests pass when they run without the rest.
pub type SelectableProbe<'a> = (&'a Probe<'a>, bool);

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
        Ok(Self { sides, checkouts, files, control_ms, switched, switch_folder })
    }

    pub fn run(
        &mut self,
        functions: &[&ChangedFunction],
        how: Alteration,
        probes: &[SelectableProbe],
    ) -> Result<Vec<ProbeResult>> {
        // An old body may not build beside the new code, so the skeleton is a version of its own.
        if let Some(tree) = self.switched
            && how != Alteration::Skeleton
        {
            self.set_switch(&switch::setting(self.files, functions, how))?;
            let results = self.run_switched(tree, probes)?;
            if self.has_switch_worked(&results) {
                return Ok(results);
            }
            diagnostics::note(LogLevel::Info, "proof", || "each wrong answer gets a build of its own".into());
            self.switched = None;
        }
        let texts = self.files.iter().flat_map(|file| file.altered(functions, how));
        self.run_on(self.sides.work.with_texts(texts)?, probes, self.longest_ms())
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
            if is_endless || results.iter().all(|result| !result.timed_out) {
                break;
            }
        }
        Ok(results)
    }

    fn set_switch(&self, letters: &str) -> Result<()> {
        let folder = &self.switch_folder;
        folders::remove(folder)
            .and_then(|()| fs::create_dir(folder))
            .and_then(|()| fs::write(folder.join("letters"), letters))
            .doing(|| format!("could not write to {}", folder.display()))
    }

    /// Tests in a container cannot see the switch. A build can, in a macro or a generator, but what it makes would
    /// be kept for the next setting. And one alteration that does not build stops all the others.
    fn has_switch_worked(&self, results: &[ProbeResult]) -> bool {
        let has_run = |result: &ProbeResult| {
            result.status == ProbeStatus::Passed || result.failure.is_some() || result.timed_out
        };
        self.switch_folder.join("read-by-a-test").exists()
            && !self.switch_folder.join("read-by-a-build").exists()
            && results.iter().all(has_run)
    }

    fn run_on(&mut self, tree: Oid, probes: &[SelectableProbe], limit_ms: u64) -> Result<Vec<ProbeResult>> {
        let head = self.sides.work.snapshot.project.repo.read_ref("HEAD")?;
        let mut checkout = match self.checkouts.open(tree, head)? {
            Ok(checkout) => checkout,
            Err(setup) => return Ok(vec![super::failed_setup(&setup, &[]); probes.len()]),
        };
        checkout.limit_ms = checkout.limit_ms.min(limit_ms);
        let run = |probes: &[SelectableProbe]| {
            let select = probes.iter().all(|(_, select)| *select);
            let probes = Vec::from_iter(probes.iter().map(|(probe, _)| *probe));
            probe::run_probes(&checkout, self.sides.config.verification.command(), &probes, select, &[])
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
}
