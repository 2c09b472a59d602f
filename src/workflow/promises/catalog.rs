//! Reads the promises from the plans and their records, and finds their tests.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::Promise;
use super::promise::PromiseTest;
use crate::base::error::{Error, Result};
use crate::base::ids::Slice;
use crate::model::plan::external::title_key;
use crate::model::plan::{self, Frontmatter, Plan, PlanStatus};
use crate::model::plan_set::PlanSet;
use crate::model::policy::CoverageScheme;
use crate::model::project::Project;
use crate::model::record::Record;
use crate::model::retirement::Retirements;
use crate::proof::coverage::LinkSearch;
use crate::proof::gates;
use crate::proof::link::Token;
use crate::proof::ownership::TestOwnership;
use crate::proof::runners::RunResults;
use crate::proof::sources::Sources;
use crate::storage::git::Oid;
use crate::storage::store::StoreView;
use crate::workflow::assess::Change;

/// The criteria of some settled slices.
#[derive(Default)]
pub struct Promises {
    /// Those in force, in the order of their slices.
    pub in_force: Vec<Promise>,
    pub retired: Vec<Promise>,
    /// The slices that are settled in this checkout, and have not landed.
    pub not_landed: Vec<Slice>,
    /// Why each slice that is left out could not be read. The usual cause is a record that this clone lacks.
    pub unreadable: Vec<Error>,
    slices: BTreeMap<Slice, (Plan, Record)>,
}

impl Promises {
    /// Reads what has landed, less what the working tree retires.
    pub fn landed(project: &Project) -> Result<Self> {
        let here = PlanSet::on_disk(project)?;
        Self::landed_in(project, &here, &Retirements::among(project, &here, None)?)
    }

    /// Reads what has landed before a checkout whose plans are `here`.
    pub(super) fn landed_in(project: &Project, here: &PlanSet, retirements: &Retirements) -> Result<Self> {
        let (mut promises, landed) = (Self::default(), PlanSet::at(project, project.landed_commit()?)?);
        let (mut records, stores) = (BTreeMap::new(), project.store().views()?);
        for (slice, text) in &landed.texts {
            records.extend(promises.record_of(project, slice, text, &[])?.map(|record| (slice, record)));
        }
        for (slice, text) in &here.texts {
            if records.contains_key(slice)
                || landed.texts.get(slice).is_some_and(|text| Frontmatter::read(text).is_closed())
            {
                continue;
            }
            // An imported slice is history, whether or not its stamp has been committed.
            match promises.record_of(project, slice, text, &stores)? {
                Some(record) if record.proof.is_none() => drop(records.insert(slice, record)),
                Some(_) => promises.not_landed.push(slice.clone()),
                None => {}
            }
        }
        Ok(promises.with(records, retirements))
    }

    /// Reads what a commit promises, landed or not.
    pub fn at(project: &Project, commit: Option<Oid>) -> Result<Self> {
        let plans = PlanSet::at(project, commit)?;
        Self::among(project, &plans, &Retirements::among(project, &plans, None)?)
    }

    /// Reads the promises of `landed` that a change has to keep. `settling` is the open slice whose work it is.
    pub(super) fn to_keep(change: &Change, landed: Option<Oid>, settling: Option<&Slice>) -> Result<Self> {
        let project = change.project;
        let (plans, here) = (PlanSet::at(project, landed)?, PlanSet::on_disk(project)?);
        let (before, mut now) =
            (Retirements::among(project, &plans, None)?, Retirements::among(project, &here, settling)?);
        // To say a promise again in the same words is no way out of it.
        now.0.retain(|key, retirement| !retirement.is_restated || before.0.contains_key(key));
        let mut promises = Self::among(project, &plans, &now)?;
        promises.in_force.retain(|promise| !is_released(promise, change, &here));
        for promise in &mut promises.in_force {
            promise.is_revived = before.of(&promise.slice, promise.criterion).is_some();
        }
        Ok(promises)
    }

    pub(super) fn among(project: &Project, plans: &PlanSet, retirements: &Retirements) -> Result<Self> {
        let (mut promises, mut records) = (Self::default(), BTreeMap::new());
        let stores = project.store().views()?;
        for (slice, text) in &plans.texts {
            let imported_into = if plans.summarised.contains(slice) { &stores[..] } else { &[] };
            let record = promises.record_of(project, slice, text, imported_into)?;
            records.extend(record.map(|record| (slice, record)));
        }
        Ok(promises.with(records, retirements))
    }

    /// Returns the record that settles a plan. A plan without a stamp may have an imported one in `imported_into`.
    fn record_of(
        &mut self,
        project: &Project,
        slice: &Slice,
        text: &str,
        imported_into: &[StoreView],
    ) -> Result<Option<Record>> {
        let front = Frontmatter::read(text);
        let stamp = match front.record {
            _ if front.status == PlanStatus::Abandoned => return Ok(None),
            Some(stamp) => stamp.parse()?,
            None => return Record::imported_in(imported_into, slice, || Ok(text)),
        };
        let store = project.store();
        let stamp = store.replacement(stamp)?.unwrap_or(stamp);
        let read = store.stamped(slice, &stamp.to_string()).and_then(|stored| Record::read(&stored));
        let sound = read.and_then(|record| match record.ownership_problem(slice)? {
            Some(problem) => {
                Err(Error::new(format!("the stamp of {slice} proves nothing: {}", problem.message)))
            }
            None => Ok(record),
        });
        Ok(sound.map_err(|error| self.unreadable.push(error)).ok())
    }

    /// The words come from the record's copy of the plan, since that is what was proved.
    fn with(mut self, records: BTreeMap<&Slice, Record>, retirements: &Retirements) -> Self {
        let read = |(slice, record): (&Slice, Record)| {
            (slice.clone(), (plan::read(record.plan.as_deref().unwrap_or_default()).plan, record))
        };
        self.slices = records.into_par_iter().map(read).collect();
        for (slice, (plan, record)) in &self.slices {
            let has_passed =
                |id: String| record.summary.ac_results.iter().any(|result| result.pass && result.id == id);
            for criterion in plan.criteria.iter().filter(|criterion| has_passed(criterion.id.to_string())) {
                let retired = retirements.of(slice, criterion.id).cloned();
                let mut promise = Promise { retired, ..Promise::new(slice, plan, criterion, record) };
                let name = promise.full_name();
                let is_restated_here = |old: &&Promise| {
                    old.retired
                        .as_ref()
                        .is_some_and(|it| it.is_restated && it.replaced_by.as_ref() == Some(&name))
                };
                if let Some(old) = self.retired.iter().find(is_restated_here) {
                    promise.inherit(old);
                }
                let list = if promise.retired.is_some() { &mut self.retired } else { &mut self.in_force };
                list.push(promise);
            }
        }
        self
    }

    /// Returns the test globs of the config and of each record, so that narrowing the config's hides no promise's test.
    pub fn test_globs(&self, project: &Project) -> Vec<String> {
        let works = self.slices.values().filter_map(|(_, record)| record.proof.as_ref()?.work.as_ref());
        let all = works.flat_map(|work| &work.test_globs).chain(&project.config.verification.test_globs);
        Vec::from_iter(BTreeSet::from_iter(all.cloned()))
    }

    /// Finds the tests of the promises in force as `sources` has them, with their outcomes if there has been a run.
    pub fn locate(
        &mut self,
        project: &Project,
        sources: &Sources,
        results: Option<&RunResults>,
    ) -> Result<()> {
        let ids = BTreeSet::from_iter(self.in_force.iter().map(|promise| promise.slice.id));
        let scheme_of = |slice: &Slice| self.slices[slice].1.summary.coverage_scheme;
        let has_bare =
            self.in_force.iter().any(|promise| scheme_of(&promise.slice) == Some(CoverageScheme::Bare));
        let is_wanted = |token: &Token| token.slice.map_or(has_bare, |id| ids.contains(&id));
        let files = Vec::from_iter(sources.test_files().cloned());
        let scans = Vec::from_iter(
            sources.scanning(|scanner| scanner.scan(&files, &is_wanted))?.into_iter().map(Arc::new),
        );
        let mut scans_by_id: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for scan in &scans {
            for id in BTreeSet::from_iter(scan.occurrences.iter().filter_map(|each| each.token.slice)) {
                scans_by_id.entry(id).or_default().push(Arc::clone(scan));
            }
        }
        let phases = Project::phases_at(&project.root)?;
        for promises in self.in_force.chunk_by_mut(|a, b| a.slice == b.slice) {
            let slice = promises[0].slice.clone();
            let (plan, record) = &self.slices[&slice];
            let (changed, declared) =
                (promises[0].files.clone(), LazyCell::new(|| gates::declared_files(plan).ok()));
            let search = LinkSearch {
                sources,
                planned: (&slice, plan),
                // Of a record that names no scheme, only a token with the slice's id can be told to be its own.
                scheme: record.summary.coverage_scheme.unwrap_or(CoverageScheme::PhaseQualified),
                owns: &|file| {
                    changed.iter().any(|own| own == file)
                        || declared.as_ref().is_some_and(|globs| globs.matches(file))
                },
                ownership: &TestOwnership::of_settled(project, &phases, &slice, record)?,
            };
            // A bare token may be in any file.
            let own = scans_by_id.get(&slice.id).map_or(&[][..], Vec::as_slice);
            let scans = if search.scheme == CoverageScheme::Bare { &scans } else { own };
            let mut all =
                search.link(scans, files.len(), promises.iter().map(|promise| promise.criterion))?;
            if let Some(results) = results {
                search.observe(&mut all, results)?;
            }
            for promise in promises {
                promise.linked = all.remove(&promise.criterion).map(|links| links.tests).unwrap_or_default();
                let proved = record.proof.iter().filter_map(|proof| proof.criterion(promise.criterion));
                // A test that only its reported name links cannot be found without a run.
                let by_name =
                    proved.flat_map(|each| &each.tests).filter(|test| test.by_name && results.is_none());
                let by_name = Vec::from_iter(by_name.map(|test| &test.name));
                promise.tests.retain(|test| promise.linked.is_empty() && by_name.contains(&&test.name));
                let found = promise.linked.iter();
                promise.tests.extend(found.map(|each| PromiseTest {
                    file: each.test.file.clone(),
                    line: each.line(),
                    name: each.name(),
                }));
            }
        }
        Ok(())
    }
}

/// Whether a change lets go of a promise other than by retiring it: it reverts the slice, or reopens it and gives the
/// criterion other words.
fn is_released(promise: &Promise, change: &Change, here: &PlanSet) -> bool {
    let plan = here.texts.get(&promise.slice).map(|text| plan::read(text).plan);
    match plan.filter(|plan| plan.front.status != PlanStatus::Abandoned) {
        Some(plan) => !plan.criteria.iter().any(|each| {
            each.id == promise.criterion
                && title_key(&(each.name.clone() + &each.words())) == title_key(&promise.statement())
        }),
        None => promise.files.iter().all(|file| change.paths().contains(&file.as_str())),
    }
}
