//! The trees that tests are tried on: the base, with the work's tests laid over it.

use std::collections::{BTreeMap, BTreeSet};

use super::BaselineCheck;
use super::sides::{declaration, is_data, module_of, split};
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::proof::checks;
use crate::proof::coverage::LinkedTest;
use crate::proof::link::{self, FileScan, Pruning, TestCase};
use crate::proof::sources::Sources;
use crate::proof::work::Work;
use crate::storage::git::{FileChange, Oid, TreeEdit};

pub struct Overlay<'a> {
    work: &'a Work<'a>,
    sources: &'a Sources,
    /// The changed files that are tests or serve them, whole.
    test_side: Vec<&'a FileChange>,
    /// The changed sources, of which only the inline tests are laid over.
    inline: Vec<&'a FileChange>,
    manifests: Vec<&'a FileChange>,
}

/// What to lay over the base.
#[derive(Clone, Copy)]
pub struct Layers<'a> {
    /// These tests alone, in place of all the work's.
    pub alone: Option<(&'a [&'a LinkedTest], Pruning)>,
    pub manifests: bool,
}

impl<'a> Overlay<'a> {
    pub fn new(trial: &BaselineCheck<'a>, linked: &BTreeSet<&str>, checks: &[&str]) -> Result<Self> {
        let BaselineCheck { work, sources, config, .. } = *trial;
        let settings = &config.verification;
        let harness = [settings.command(), settings.setup_command.as_deref()];
        let harness: Vec<_> = harness.into_iter().flatten().flat_map(checks::programs_named).collect();
        let mut overlay =
            Self { work, sources, test_side: Vec::new(), inline: Vec::new(), manifests: Vec::new() };
        for change in &work.changes {
            let (path, name) = (change.path.as_str(), split(&change.path).1);
            let is_checker = checks::is_named_like_a_test(path)
                && checks.iter().any(|command| checks::runs(command, path));
            if is_checker || harness.contains(&change.path) || trial.is_placed_with_tests(path)? {
                overlay.test_side.push(change);
            } else if name.ends_with(".rs") {
                let is_test_module = declaration(sources, path)?.is_some_and(|(_, for_tests)| for_tests);
                if is_test_module { &mut overlay.test_side } else { &mut overlay.inline }.push(change);
            } else if linked.contains(path)
                && sources.read(path)?.is_some_and(|text| in_source_tests(&text).is_some())
            {
                overlay.inline.push(change);
            } else if linked.contains(path)
                || sources.is_test_file(path) && overlay.scan(path)?.is_none_or(|scan| !scan.tests.is_empty())
            {
                overlay.test_side.push(change);
            } else if trial.shapes_tests(path)? {
                overlay.manifests.push(change);
            }
        }
        Ok(overlay)
    }

    fn scan(&self, path: &str) -> Result<Option<FileScan>> {
        self.sources.scanning(|scanner| scanner.scan_file(path))
    }

    /// Whether a test sits in a source file that the base does not have at all.
    pub fn is_in_new_source(&self, test: &TestCase) -> bool {
        self.inline.iter().any(|change| change.path == test.file && change.old.is_none())
    }

    /// The files that are laid over the base for where they are, and not for any test in them.
    pub fn supporting(&self) -> Result<Vec<&str>> {
        let mut paths = Vec::new();
        for change in &self.test_side {
            paths.extend(
                self.scan(&change.path)?
                    .is_some_and(|scan| scan.tests.is_empty())
                    .then_some(change.path.as_str()),
            );
        }
        Ok(paths)
    }

    /// The names by which a failure shows that it comes from the tests, or from what the work adds.
    pub fn clues(&self) -> impl Iterator<Item = &str> {
        let added = self.work.changes.iter().filter(|change| change.old.is_none());
        let laid_over = self.test_side.iter().chain(&self.inline).copied();
        laid_over.chain(added).map(|change| split(&change.path).1)
    }

    pub fn tree(&self, layers: Layers) -> Result<Oid> {
        let (project, objects) = (self.work.snapshot.project, self.work.snapshot.objects());
        let mut texts = match layers.alone {
            Some((tests, pruning)) => self.isolated(tests, pruning)?,
            None => BTreeMap::new(),
        };
        let mut new_modules = Vec::new();
        for change in &self.inline {
            let Some(work) = texts
                .remove(&change.path)
                .map_or_else(|| self.sources.read(&change.path), |text| Ok(Some(text)))?
            else {
                continue;
            };
            let base = change.old.map(|entry| objects.text(entry.id)).transpose()?;
            if !change.path.ends_with(".rs") {
                // Uncut, since pruning would take the product's code for unused.
                let (base, work) =
                    (base.unwrap_or_default(), self.sources.read(&change.path)?.unwrap_or_default());
                let product = &base[..in_source_tests(&base).unwrap_or(base.len())];
                texts.insert(
                    change.path.clone(),
                    format!("{product}\n{}", &work[in_source_tests(&work).unwrap_or(work.len())..]),
                );
                continue;
            }
            if base.is_none() && link::rust_test_items(&work).is_empty() {
                continue;
            }
            new_modules.extend(base.is_none().then_some(&change.path));
            texts.insert(change.path.clone(), link::overlay_rust(base.as_deref(), &work));
        }
        // The base does not know a new file, and would pass for never compiling the tests in it.
        for path in new_modules {
            if let Some((parent, _)) = declaration(self.sources, path)?
                && let Some(text) = texts.get_mut(&parent)
            {
                text.push_str(&format!("\n#[cfg(test)]\nmod {};\n", module_of(path).1));
            }
        }

        let mut writer = objects.writer();
        let whole = self.test_side.iter().chain(self.manifests.iter().filter(|_| layers.manifests));
        let mut edits: Vec<TreeEdit> =
            whole.map(|change| (project.in_repo(&change.path), change.new)).collect();
        for (path, text) in texts {
            edits.push(writer.file(project.in_repo(&path), text)?);
        }
        writer.tree(self.work.base.tree, edits)
    }

    /// The finished work with the same cut made in its tests, to show that the cut broke nothing.
    pub fn control_tree(&self, tests: &[&LinkedTest], pruning: Pruning) -> Result<Oid> {
        let snapshot = &self.work.snapshot;
        let mut writer = snapshot.objects().writer();
        let texts = self.isolated(tests, pruning)?.into_iter();
        let edits = texts
            .map(|(path, text)| writer.file(snapshot.project.in_repo(&path), text))
            .collect::<Result<Vec<_>>>()?;
        writer.tree(snapshot.whole, edits)
    }

    /// The changed test code, cut down to `tests` and what they need.
    fn isolated(&self, tests: &[&LinkedTest], pruning: Pruning) -> Result<BTreeMap<String, String>> {
        let changed = self.test_side.iter().chain(&self.inline).filter(|change| !is_data(&change.path));
        let mut scans =
            changed.filter_map(|change| self.scan(&change.path).transpose()).collect::<Result<Vec<_>>>()?;
        // A test that is known only by its reported name cannot be told from its neighbours.
        scans.retain(|scan| {
            scan.profile.is_some()
                && !tests.iter().any(|linked| linked.scan.is_none() && linked.test.file == scan.file)
        });
        let kept = |scan: &FileScan| {
            tests
                .iter()
                .map(|linked| &linked.test)
                .filter(|test| test.file == scan.file)
                .cloned()
                .collect::<Vec<_>>()
        };
        // The files with our tests go first, so that what those still need is known for the rest.
        scans.sort_by_key(|scan| kept(scan).is_empty());

        let folders: BTreeSet<_> = scans.iter().map(|scan| split(&scan.file).0).collect();
        let mut words = BTreeSet::new();
        let untouched =
            self.sources.test_files().filter(|file| !scans.iter().any(|scan| scan.file == **file));
        for file in untouched.filter(|file| {
            file.ends_with(".go") && folders.contains(split(file).0)
                || tests.iter().any(|linked| linked.test.file == **file)
        }) {
            words.extend(identifiers(&self.sources.read(file)?.unwrap_or_default()));
        }
        let mut texts = BTreeMap::new();
        for scan in &scans {
            let text = link::isolate(scan, &kept(scan), &|name| words.contains(name), pruning)?;
            words.extend(identifiers(&text));
            texts.insert(scan.file.clone(), text);
        }
        Ok(texts)
    }
}

/// Where Vitest's in-source tests start. By convention they end the file.
fn in_source_tests(text: &str) -> Option<usize> {
    pattern!(r"(?m)^if\s*\(\s*import\.meta\.vitest").find(text).map(|found| found.start())
}

fn identifiers(text: &str) -> BTreeSet<String> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_owned).collect()
}
