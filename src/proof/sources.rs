//! The project's files as the test scanner sees them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::base::error::Result;
use crate::base::globs::Globs;
use crate::model::config::Config;
use crate::model::ecosystem;
use crate::model::project::Project;
use crate::proof::link::{self, Profiles, ScanCache, Scanner, Token};
use crate::proof::sides;
use crate::proof::work::Snapshot;
use crate::storage::git::{FileChange, Objects};

/// A project's files and test files, read from the working tree or as they were before a change.
pub struct Sources {
    root: PathBuf,
    /// Every file that is tracked or not ignored, sorted.
    files: Vec<String>,
    /// The files that match the test globs, sorted.
    tests: Vec<String>,
    /// Texts that are read in place of the working tree's. `None` means that the file does not exist.
    replaced: BTreeMap<String, Option<String>>,
    profiles: Profiles,
    globs: Globs,
    other_files_with_tokens: OnceLock<Vec<(String, Vec<Token>)>>,
    cache: Arc<ScanCache>,
}

impl Sources {
    pub fn new(project: &Project, config: &Config, test_globs: &[String]) -> Result<Self> {
        Self::among(project.repo.files(&project.prefix)?, project, config, test_globs)
    }

    /// Like [`Self::new`], but reuses the file list of a snapshot that was just taken.
    pub fn of(snapshot: &Snapshot, config: &Config, test_globs: &[String]) -> Result<Self> {
        let project = snapshot.project;
        Self::among(snapshot.scratch.captured_files(&project.prefix)?, project, config, test_globs)
    }

    fn among(files: Vec<String>, project: &Project, config: &Config, test_globs: &[String]) -> Result<Self> {
        let globs = Globs::new(test_globs)?;
        Ok(Self {
            root: project.root.clone(),
            tests: files.iter().filter(|file| is_test_file(&globs, file)).cloned().collect(),
            files,
            replaced: BTreeMap::new(),
            profiles: Profiles::of_config(config)?,
            globs,
            other_files_with_tokens: OnceLock::new(),
            cache: Arc::default(),
        })
    }

    /// Lets scans reuse what earlier commands parsed. It is for a command that only shows tests, and judges nothing.
    pub fn for_display(self, project: &Project) -> Self {
        let path = project.repo.own_path(&format!("cache/{}", project.in_repo("scans")));
        Self { cache: Arc::new(ScanCache::open(path, &self.files)), ..self }
    }

    /// These sources with the test files as they were before `changes`.
    pub fn before(&self, config: &Config, objects: Objects, changes: &[FileChange]) -> Result<Self> {
        self.undoing(config, objects, changes.iter().filter(|change| self.is_test_file(&change.path)))
    }

    /// These sources with some files as they were before `changes`.
    pub fn undoing<'c>(
        &self,
        config: &Config,
        objects: Objects,
        changes: impl Iterator<Item = &'c FileChange>,
    ) -> Result<Self> {
        let mut replaced = self.replaced.clone();
        for change in changes {
            let old = change.old.filter(|entry| entry.is_file()).map(|entry| objects.text(entry.id));
            replaced.insert(change.path.clone(), old.transpose()?);
        }
        let with_replaced = |known: &[String]| {
            let mut all = Vec::from_iter(known.iter().chain(replaced.keys()).cloned());
            all.sort();
            all.dedup();
            all
        };
        let files = with_replaced(&self.files);
        Ok(Self {
            root: self.root.clone(),
            // Imports are resolved by the list of files, so scans hold only for the list that they were made with.
            cache: if files == self.files { Arc::clone(&self.cache) } else { Arc::default() },
            files,
            tests: with_replaced(&self.tests).into_iter().filter(|file| self.is_test_file(file)).collect(),
            replaced,
            profiles: Profiles::of_config(config)?,
            globs: self.globs.clone(),
            other_files_with_tokens: OnceLock::new(),
        })
    }

    pub fn is_test_file(&self, path: &str) -> bool {
        is_test_file(&self.globs, path)
    }

    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.files.iter()
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn test_files(&self) -> impl Iterator<Item = &String> {
        self.tests.iter()
    }

    /// The files outside the test globs in which a token may still link a test: test data, and Python's sources.
    /// Each comes with its tokens.
    pub fn other_files_with_tokens(&self) -> Result<&[(String, Vec<Token>)]> {
        const MAX_BYTES: u64 = 1 << 20;
        if let Some(known) = self.other_files_with_tokens.get() {
            return Ok(known);
        }
        let is_small = |file: &str| {
            self.root
                .join(file)
                .symlink_metadata()
                .is_ok_and(|about| about.is_file() && about.len() <= MAX_BYTES)
        };
        let mut found = Vec::new();
        for file in self
            .files()
            .filter(|file| !file.starts_with('.') && (is_for_tests(file) || file.ends_with(".py")))
        {
            if !self.is_test_file(file)
                && !ecosystem::is_installed_package(file)
                && (self.replaced.contains_key(file) || is_small(file))
                && let Some(text) = self.read(file)?
                && let tokens = Vec::from_iter(link::tokens(&text).map(|(_, token)| token))
                && !tokens.is_empty()
            {
                found.push((file.clone(), tokens));
            }
        }
        Ok(self.other_files_with_tokens.get_or_init(|| found))
    }

    pub fn read(&self, path: &str) -> Result<Option<String>> {
        self.replaced
            .get(path)
            .map_or_else(|| Project::read_source(&self.root, path), |text| Ok(text.clone()))
    }

    /// Calls `with` with a scanner over these sources.
    pub fn scanning<T>(&self, with: impl FnOnce(&Scanner) -> Result<T>) -> Result<T> {
        with(&Scanner::new(&|path| self.read(path), &self.files, &self.profiles).reusing(&self.cache))
    }
}

/// The tests of installed packages are not the project's, even where git does not ignore them.
fn is_test_file(globs: &Globs, path: &str) -> bool {
    globs.matches(path) && !ecosystem::is_installed_package(path)
}

/// Whether a file's folder says that it is there for the tests.
pub fn is_for_tests(path: &str) -> bool {
    link::is_test_path(sides::split(path).0) || sides::is_data(path)
}
