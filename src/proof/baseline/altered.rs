//! Runs tests on the work with some of its functions altered, and builds as seldom as it can for that.

use std::fs;
use std::path::PathBuf;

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
    /// The time limit for one run. A wrong answer can make a loop endless.
    limit_ms: u64,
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
        limit_ms: u64,
    ) -> Result<Self> {
        let switch_folder = checkouts.own_path("switch");
        let texts = switch::switched(files, &switch_folder.to_string_lossy());
        let switched = texts.map(|texts| sides.work.with_texts(texts)).transpose()?;
        Ok(Self { sides, checkouts, files, limit_ms, switched, switch_folder })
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
            let results = self.run_on(tree, probes)?;
            if self.has_switch_worked(&results) {
                return Ok(results);
            }
            diagnostics::note(LogLevel::Info, "proof", || "each wrong answer gets a build of its own".into());
            self.switched = None;
        }
        let texts = self.files.iter().flat_map(|file| file.altered(functions, how));
        self.run_on(self.sides.work.with_texts(texts)?, probes)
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

    fn run_on(&mut self, tree: Oid, probes: &[SelectableProbe]) -> Result<Vec<ProbeResult>> {
        let head = self.sides.work.snapshot.project.repo.read_ref("HEAD")?;
        let mut checkout = match self.checkouts.open(tree, head)? {
            Ok(checkout) => checkout,
            Err(setup) => return Ok(vec![super::failed_setup(&setup, &[]); probes.len()]),
        };
        checkout.limit_ms = self.limit_ms;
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
