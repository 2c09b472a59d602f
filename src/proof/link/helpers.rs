//! Follows calls to their definitions, across files, to learn whether a helper asserts.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::assertions::{Call, judge};
use super::languages;
use super::syntax::Node;
use super::unit::{Definition, Unit};
use super::words::is_test_path;
use crate::base::error::Result;
use crate::proof::link::language_of;

pub type Read<'a> = &'a (dyn Fn(&str) -> Result<Option<String>> + Sync);

/// The project's files, each read and parsed for its helpers at most once.
pub struct Project<'a> {
    pub read: Read<'a>,
    files: Files<'a>,
    sources: Mutex<HashMap<String, Option<Arc<Source>>>>,
}

struct Source {
    text: String,
    unit: OnceLock<Arc<Unit>>,
}

/// Sorted paths.
#[derive(Clone, Copy)]
pub struct Files<'a>(&'a [String]);

impl<'a> Files<'a> {
    pub fn get(self, path: &str) -> Option<&'a str> {
        self.0.binary_search_by(|file| file.as_str().cmp(path)).ok().map(|index| self.0[index].as_str())
    }

    pub fn starting_with(self, prefix: &str) -> impl Iterator<Item = &'a str> {
        let rest = &self.0[self.0.partition_point(|file| file.as_str() < prefix)..];
        rest.iter().map(String::as_str).take_while(move |file| file.starts_with(prefix))
    }

    /// The files whose path ends in the whole segments of `tail`.
    pub fn ending_in(self, tail: &str) -> Vec<&'a str> {
        let fits =
            |file: &&str| file.strip_suffix(tail).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
        self.starting_with("").filter(fits).collect()
    }
}

/// The folder of `path` with its closing `/`; empty at the top.
pub fn folder(path: &str) -> &str {
    path.trim_end_matches(|c| c != '/')
}

/// The folders that hold `path`, innermost first.
pub fn folders(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder(path)), |inner| inner.strip_suffix('/').map(folder))
}

/// `relative` as seen from the file `from`.
pub fn join(from: &str, relative: &str) -> String {
    let mut segments = Vec::new();
    for segment in folder(from).split('/').chain(relative.split('/')) {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop(),
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}

enum Target {
    Helpers(Vec<(Arc<Unit>, Node)>),
    Production,
    Unknown,
}

impl Target {
    fn among<'d>(
        unit: &Arc<Unit>,
        definitions: impl IntoIterator<Item = &'d Definition>,
        home: bool,
    ) -> Self {
        let (helpers, production): (Vec<_>, Vec<_>) =
            definitions.into_iter().partition(|definition| definition.for_tests || home);
        match (helpers.is_empty(), production.is_empty()) {
            (true, true) => Self::Unknown,
            (true, false) => Self::Production,
            (false, _) => {
                Self::Helpers(helpers.iter().map(|found| (unit.clone(), found.value.clone())).collect())
            }
        }
    }
}

impl<'a> Project<'a> {
    pub fn new(read: Read<'a>, files: &'a [String]) -> Self {
        Self { read, files: Files(files), sources: Mutex::default() }
    }

    /// The parsed `file`, if it exists and its text is `wanted`.
    fn unit(&self, file: &str, wanted: impl Fn(&str) -> bool) -> Result<Option<Arc<Unit>>> {
        let sources = || self.sources.lock().unwrap_or_else(PoisonError::into_inner);
        let known = sources().get(file).cloned();
        let source = match known {
            Some(source) => source,
            None => {
                let source = (self.read)(file)?.map(|text| Arc::new(Source { text, unit: OnceLock::new() }));
                sources().entry(file.to_owned()).or_insert(source).clone()
            }
        };
        let source = source.filter(|source| wanted(&source.text));
        let Some((source, language)) = source.zip(language_of(file)) else { return Ok(None) };
        if source.unit.get().is_none() {
            let unit = Unit::parse(file, source.text.clone(), language)?;
            source.unit.get_or_init(|| Arc::new(unit));
        }
        Ok(source.unit.get().cloned())
    }
}

/// Resolves the calls of one test file.
pub struct Resolver<'a> {
    project: &'a Project<'a>,
    home: Arc<Unit>,
    /// By importing file and imported module.
    reachable: HashMap<(String, Option<String>), Arc<[&'a str]>>,
}

impl<'a> Resolver<'a> {
    pub fn new(project: &'a Project<'a>, home: Arc<Unit>) -> Self {
        Self { project, home, reachable: HashMap::new() }
    }

    /// Whether any of the `calls`, made in the test file, leads to an assertion.
    pub fn any_asserts(&mut self, calls: Vec<Call>) -> Result<bool> {
        let mut pending: Vec<_> = calls.into_iter().map(|call| (self.home.clone(), call)).collect();
        pending.sort_by_key(|(_, call)| call.presumed);
        let mut seen = HashSet::new();
        while let Some((unit, call)) = pending.pop() {
            let helpers = match self.resolve(&unit, &call)? {
                Target::Unknown if call.presumed => return Ok(true),
                Target::Unknown | Target::Production => continue,
                Target::Helpers(helpers) => helpers,
            };
            for (unit, body) in helpers {
                if seen.insert((unit.file.clone(), body.span.start, call.reach)) {
                    let findings = judge(&unit, &body, call.reach, &HashSet::new());
                    if findings.asserts {
                        return Ok(true);
                    }
                    pending.extend(findings.calls.into_iter().map(|call| (unit.clone(), call)));
                }
            }
        }
        Ok(false)
    }

    fn resolve(&mut self, unit: &Arc<Unit>, call: &Call) -> Result<Target> {
        let import = unit.import(call.receiver.as_deref().unwrap_or(&call.name));
        let original =
            import.filter(|_| call.receiver.is_none()).and_then(|import| import.original.as_deref());
        let name = original.unwrap_or(&call.name);
        let home = Arc::ptr_eq(unit, &self.home) && !unit.language.mixes_tests_with_code();
        if import.is_none() {
            let local = Target::among(unit, local_definitions(unit, call), home);
            if !matches!(local, Target::Unknown) {
                return Ok(local);
            }
        }

        let reachable = self.reachable(unit, import.map(|import| import.origin.as_str()))?;
        let mut is_production = import.is_some()
            && call.receiver.is_none()
            && !reachable.is_empty()
            && !reachable.iter().any(|file| is_test_path(file));
        for file in reachable.iter() {
            let wanted = |source: &str| unit.language.may_define(source, name);
            let Some(other) = self.project.unit(file, wanted)? else { continue };
            let fits = |definition: &&Definition| match definition.owner.as_deref() {
                _ if definition.value.function().is_none() => false,
                Some(owner) => call.receiver.is_some() || owner.is_empty(),
                None => import.is_some() || unit.language.fits_free_function(unit, call),
            };
            match Target::among(&other, other.definitions(name).iter().filter(fits), false) {
                Target::Unknown => is_production &= !other.supports_tests,
                // The test's own class inherits nothing from the code that it tests.
                Target::Production => is_production |= !call.is_on_self(),
                helpers => return Ok(helpers),
            }
        }
        Ok(if is_production { Target::Production } else { Target::Unknown })
    }

    /// The files that `origin` names, or without one, all that `unit` can take names from; then those
    /// that the test code among them passes on.
    fn reachable(&mut self, unit: &Unit, origin: Option<&str>) -> Result<Arc<[&'a str]>> {
        let key = (unit.file.clone(), origin.map(str::to_owned));
        if let Some(known) = self.reachable.get(&key) {
            return Ok(known.clone());
        }
        let files = self.project.files;
        let direct =
            origin.map_or_else(|| in_scope(unit, files), |origin| unit.language.locate(unit, origin, files));
        let (mut pending, mut found) = (VecDeque::from(direct), Vec::new());
        let mut seen = HashSet::from([unit.file.as_str()]);
        while let Some(file) = pending.pop_front() {
            if !seen.insert(file) {
                continue;
            }
            found.push(file);
            if unit.language.relays_imports() && is_test_path(file) {
                pending.extend(
                    self.project.unit(file, |_| true)?.iter().flat_map(|other| in_scope(other, files)),
                );
            }
        }
        Ok(self.reachable.entry(key).or_insert(found.into()).clone())
    }
}

/// The files that `unit` imports, or can use without an import.
fn in_scope<'f>(unit: &Unit, files: Files<'f>) -> Vec<&'f str> {
    let origins: BTreeSet<_> = unit.imports.iter().map(|import| import.origin.as_str()).collect();
    let imported = origins.into_iter().flat_map(|origin| unit.language.locate(unit, origin, files));
    unit.language.neighbours(unit, files).into_iter().chain(imported).collect()
}

/// The functions in the caller's own file that `call` can mean.
fn local_definitions<'u>(unit: &'u Unit, call: &Call) -> Vec<&'u Definition> {
    let functions = unit.definitions(&call.name).iter().filter(|found| found.value.function().is_some());
    let fitting: Vec<_> = match call.receiver.as_deref() {
        None => functions.filter(|found| found.owner.is_none()).collect(),
        Some(receiver) => {
            let is_other_type = |owner: &str| {
                unit.language.mixes_tests_with_code()
                    && receiver.starts_with(char::is_uppercase)
                    && owner != receiver
            };
            let fits = |found: &&Definition| match &found.owner {
                Some(owner) => call.is_on_self() || !is_other_type(owner),
                None => unit.language.fits_free_function(unit, call),
            };
            functions.filter(fits).collect()
        }
    };
    let visible = fitting.iter().rev().filter(|found| found.scope.contains(&call.offset));
    match visible.min_by_key(|found| found.scope.len()) {
        Some(nearest) if call.receiver.is_none() || nearest.scope != unit.root.span => vec![nearest],
        _ => fitting,
    }
}
