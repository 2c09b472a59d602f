//! The trees that tests are tried on: the base, with the work's tests laid over it.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::Result;
use crate::proof::coverage::LinkedTest;
use crate::proof::link::{self, FileScan, Pruning, TestCase, language_of};
use crate::proof::sides::{Sides, is_data, split};
use crate::storage::git::{Oid, TreeEdit};

/// The work's tests, ready to be copied onto the base: test files whole, the inline tests of sources, and on a retry
/// the manifests.
pub struct Overlay<'a>(pub Sides<'a>);

/// The parts of an [`Overlay`] that one attempt copies onto the base.
#[derive(Clone, Copy)]
pub struct Layers<'a> {
    /// The tests to keep, with all others cut out; `None` keeps every test of the work.
    pub alone: Option<(&'a [&'a LinkedTest], Pruning)>,
    pub manifests: bool,
}

impl Overlay<'_> {
    /// Whether a test sits in a source file that the base does not have at all.
    pub fn is_in_new_source(&self, test: &TestCase) -> bool {
        self.0.inline.iter().any(|change| change.path == test.file && change.old.is_none())
    }

    /// The files that are copied because of their place or name, and that hold no test.
    pub fn supporting(&self) -> Result<Vec<&str>> {
        let mut paths = Vec::new();
        for change in &self.0.tests {
            if self.0.scan(&change.path)?.is_some_and(|scan| !scan.holds_tests()) {
                paths.push(change.path.as_str());
            }
        }
        Ok(paths)
    }

    /// The names of the copied and the added files. A failure that mentions one comes from the tests, or
    /// from something that the work adds.
    pub fn clues(&self) -> impl Iterator<Item = &str> {
        let added = self.0.work.changes.iter().filter(|change| change.old.is_none());
        let laid_over = self.0.tests.iter().chain(&self.0.inline).copied();
        laid_over.chain(added).map(|change| split(&change.path).1)
    }

    /// Writes the base's tree with `layers` copied onto it.
    pub fn tree(&self, layers: Layers) -> Result<Oid> {
        let (project, objects) = (self.0.work.snapshot.project, self.0.work.snapshot.objects());
        let mut texts = match layers.alone {
            Some((tests, pruning)) => self.isolated(tests, pruning)?,
            None => BTreeMap::new(),
        };
        let mut declarations = Vec::new();
        for change in &self.0.inline {
            let (path, isolated) = (&change.path, texts.remove(&change.path));
            let Some((language, work)) = language_of(path).zip(self.0.sources.read(path)?) else { continue };
            let base = change.old.map(|entry| objects.text(entry.id)).transpose()?;
            let Some(text) = language.overlay_inline_tests(base.as_deref(), &work, isolated.as_deref())
            else {
                continue;
            };
            texts.insert(path.clone(), text);
            if base.is_none() {
                declarations.extend(language.declare_new_file(path, &|path| self.0.sources.read(path))?);
            }
        }
        // Unless a new file is declared, the base never compiles the tests in it, and the run passes.
        for declaration in declarations {
            if let Some(text) = texts.get_mut(&declaration.parent) {
                text.push_str(&declaration.text);
            }
        }

        let mut writer = objects.writer();
        let manifests = if layers.manifests { &self.0.manifests[..] } else { &[] };
        let whole = self.0.tests.iter().chain(manifests);
        let mut edits: Vec<TreeEdit> =
            whole.map(|change| (project.in_repo(&change.path), change.new)).collect();
        for (path, text) in texts {
            edits.push(writer.file(project.in_repo(&path), text)?);
        }
        writer.tree(self.0.work.base.tree, edits)
    }

    /// The finished work with the same cut made in its tests, to show that the cut broke nothing.
    pub fn control_tree(&self, tests: &[&LinkedTest], pruning: Pruning) -> Result<Oid> {
        self.0.work.with_texts(self.isolated(tests, pruning)?)
    }

    /// The changed test code, cut down to `tests` and what they need.
    fn isolated(&self, tests: &[&LinkedTest], pruning: Pruning) -> Result<BTreeMap<String, String>> {
        let changed = self.0.tests.iter().chain(&self.0.inline).filter(|change| !is_data(&change.path));
        let mut scans =
            changed.filter_map(|change| self.0.scan(&change.path).transpose()).collect::<Result<Vec<_>>>()?;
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
        // The files with the kept tests are cut first, so that the names they still use are kept in the
        // other files.
        scans.sort_by_key(|scan| kept(scan).is_empty());

        let folders: BTreeSet<_> = scans.iter().map(|scan| split(&scan.file).0).collect();
        let mut words = BTreeSet::new();
        let untouched =
            self.0.sources.test_files().filter(|file| !scans.iter().any(|scan| scan.file == **file));
        for file in untouched.filter(|file| {
            language_of(file).is_some_and(|language| language.shares_names_within_folder())
                && folders.contains(split(file).0)
                || tests.iter().any(|linked| linked.test.file == **file)
        }) {
            words.extend(identifiers(&self.0.sources.read(file)?.unwrap_or_default()));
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

fn identifiers(text: &str) -> impl Iterator<Item = String> {
    link::identifiers(text).map(str::to_owned)
}
