//! Which slices a change concerns, and whether each one's record is really its own.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::landed::is_stamped_at;
use super::{SettledSlice, SliceResult, SliceRole, SliceState, imported};
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::base::report::short_list;
use crate::model::plan::{self, Frontmatter, PlanStatus, PlanValidation};
use crate::model::policy::CoverageScheme;
use crate::model::record::{Record, resettle_hint};
use crate::model::ruling::Problem;
use crate::model::state;
use crate::proof::recorded_tests::{RecordedTests, mentions_test};
use crate::proof::sources::Sources;
use crate::proof::work::Work;
use crate::proof::{gates, link};
use crate::storage::git::{FileChange, TreeEntry};
use crate::workflow::source_spec;

/// Collects the slices that a change concerns, and checks that each record is its plan's own.
pub struct SliceFinder<'a> {
    work: &'a Work<'a>,
    open: &'a state::LoopState,
    allow_unsettled: bool,
    pub targets: Vec<SettledSlice>,
    /// What is known about the slices without looking at their tests.
    pub results: Vec<SliceResult>,
    /// Slices that landed under CADENCE 1.65, and whose plans the change only stamps.
    pub imported: Vec<Slice>,
    /// The files that slices changed, which the change reverts whole.
    pub reverted: Vec<String>,
    /// A slice to leave out, because the change is its own work.
    pub ignored: Option<&'a Slice>,
    /// Landed plans that the change deletes or abandons while their code stays, as they were.
    withdrawn: Vec<(Slice, String)>,
}

impl<'a> SliceFinder<'a> {
    pub fn new(work: &'a Work<'a>, open: &'a state::LoopState, allow_unsettled: bool) -> Self {
        Self {
            work,
            open,
            allow_unsettled,
            imported: Vec::new(),
            targets: Vec::new(),
            results: Vec::new(),
            reverted: Vec::new(),
            ignored: None,
            withdrawn: Vec::new(),
        }
    }

    /// Adds the slices whose plans the change adds, edits or deletes. With `only_landed`, it leaves out the
    /// plans whose stamps the change brings or takes away.
    pub fn add_changed_plans(&mut self, only_landed: bool) -> Result<()> {
        let snapshot = &self.work.snapshot;
        let text = |entry: Option<TreeEntry>| {
            entry.filter(|entry| entry.is_file()).map(|entry| snapshot.objects().text(entry.id)).transpose()
        };
        for FileChange { path, old, new } in snapshot.between(self.work.base.tree, snapshot.whole)? {
            let Some(name) = Slice::plan_name(&path) else { continue };
            let Some(slice) = Slice::of_plan_path(&path) else {
                if new.is_some() && !only_landed {
                    self.results.push(misnamed(name, &path));
                }
                continue;
            };
            if self.ignored == Some(&slice) {
                continue;
            }
            if new.is_none() {
                self.withdraw(slice, SliceState::Deleted, text(old)?)?;
                continue;
            }
            let (old, new) = (text(old)?, snapshot.project.plan_text(&slice)?);
            let (landed, now) = (old.as_deref().and_then(stamp), Frontmatter::read(&new));
            match now.status {
                PlanStatus::Abandoned => self.withdraw(slice, SliceState::Abandoned, old)?,
                _ if landed.is_some() && landed == now.record => self.add(slice, &new, SliceRole::Earlier)?,
                _ if only_landed => {}
                _ => self.add_unlanded(slice, &new, now)?,
            }
        }
        Ok(())
    }

    /// Adds a changed plan whose stamp, if it has one, the merge base lacks.
    fn add_unlanded(&mut self, slice: Slice, text: &str, front: Frontmatter) -> Result<()> {
        match self.stamp(&slice, text)? {
            Some(stamp) if imported::had_landed(self.work, &slice, &stamp)? => {
                let record = Record::read(&self.work.snapshot.project.store().stamped(&slice, &stamp)?)?;
                if record.plan_edited(&slice, text).is_some() || !front.retired.is_empty() {
                    return self.add(slice, text, SliceRole::Earlier);
                }
                self.imported.push(slice);
                Ok(())
            }
            _ => self.add(slice, text, SliceRole::Proposed),
        }
    }

    fn stamp(&self, slice: &Slice, text: &str) -> Result<Option<String>> {
        imported::stamp(self.work, self.open, slice, text)
    }

    /// Taking a landed plan away lets its tests go only if its code goes too.
    fn withdraw(&mut self, slice: Slice, state: SliceState, old: Option<String>) -> Result<()> {
        let mut result = SliceResult::named(&slice.to_string(), state);
        if let Some(old) = old
            && let Some(stamp) = self.stamp(&slice, &old)?
        {
            let changed = self.changed_by(&slice, &stamp)?;
            let is_left = |path: &&String| !self.work.paths().any(|again| again == *path);
            let kept: Option<Vec<_>> = changed.as_ref().map(|paths| paths.iter().filter(is_left).collect());
            if kept.as_ref().is_some_and(Vec::is_empty) {
                self.reverted.extend(changed.iter().flatten().cloned());
            }
            result.notices.push(match kept.as_deref() {
                None => {
                    "it was settled; its record is imported or not in this clone, so whether its code remains is unknown"
                        .into()
                }
                Some([]) => {
                    "it was settled, and is reverted: every file that it changed changes again".into()
                }
                Some(kept) => {
                    format!(
                        "it was settled, and is not reverted whole: its changes to {} remain",
                        short_list(kept)
                    )
                }
            });
            if kept.is_none_or(|kept| !kept.is_empty()) {
                self.withdrawn.push((slice, old));
            }
        }
        self.results.push(result);
        Ok(())
    }

    /// Returns the files that a slice changed. They are unknown for an imported record, and in a clone
    /// without the record, which is needed only if the slice's tests are touched.
    fn changed_by(&self, slice: &Slice, stamp: &str) -> Result<Option<Vec<String>>> {
        let Ok(stored) = self.work.snapshot.project.store().stamped(slice, stamp) else { return Ok(None) };
        let work = Record::read(&stored)?.proof.and_then(|proof| proof.work);
        Ok(work.map(|work| work.changed.into_keys().collect()))
    }

    /// Adds the landed slices whose test files the change touches. `before` has those files as they were.
    pub fn add_touched_slices(&mut self, before: &Sources) -> Result<()> {
        self.add_slices_in(before, self.work.paths())
    }

    /// Adds every other landed slice, for a change that could switch a test off from outside its file.
    /// What is wrong with their records is not this change's doing, and is left out.
    pub fn add_other_slices(&mut self, before: &Sources) -> Result<()> {
        let known = self.results.len();
        self.add_slices_in(before, before.test_files().map(String::as_str))?;
        self.results.truncate(known);
        Ok(())
    }

    /// Adds the landed slices whose tokens stood in these test files.
    fn add_slices_in<'p>(&mut self, before: &Sources, paths: impl Iterator<Item = &'p str>) -> Result<()> {
        let project = self.work.snapshot.project;
        let (mut ids, mut with_bare_tokens) = (BTreeSet::new(), BTreeSet::new());
        let paths: BTreeSet<_> = paths.filter(|path| before.is_test_file(path)).collect();
        // A test that a plan names has no token, so the plans are searched for its file.
        if !paths.is_empty() {
            let on_disk = project.slices()?.into_iter().map(|slice| Ok((project.plan_text(&slice)?, slice)));
            let withdrawn = self.withdrawn.iter().map(|(slice, text)| Ok((text.clone(), slice.clone())));
            for (text, slice) in on_disk.chain(withdrawn).collect::<Result<Vec<_>>>()? {
                if self.rests_on_one_of(before, &slice, &text, &paths)? {
                    ids.insert(slice.id);
                }
            }
        }
        for path in paths {
            for (_, token) in link::tokens(&before.read(path)?.unwrap_or_default()) {
                ids.extend(token.slice);
                if token.slice.is_none() {
                    with_bare_tokens.insert(path);
                }
            }
        }
        if ids.is_empty() && with_bare_tokens.is_empty() {
            return Ok(());
        }
        let may_be_touched = |slice: &Slice| ids.contains(&slice.id) || !with_bare_tokens.is_empty();
        let mut plans = std::mem::take(&mut self.withdrawn);
        plans.retain(|(slice, _)| may_be_touched(slice));
        for slice in
            project.slices()?.into_iter().filter(|slice| may_be_touched(slice) && !self.has_seen(slice))
        {
            let text = project.plan_text(&slice)?;
            plans.push((slice, text));
        }
        for (slice, text) in plans {
            let Some(stamp) = self.stamp(&slice, &text)? else { continue };
            // A bare token does not name its slice, so each record is asked where its tests were.
            let rests_on_them = || -> Result<bool> {
                let record = Record::read(&project.store().stamped(&slice, &stamp)?)?;
                let criteria = record.proof.iter().flat_map(|proof| &proof.criteria);
                let mut files = criteria.flat_map(|each| &each.tests).filter_map(|test| test.file.as_deref());
                // An imported record names no tests, and its plan's files stand in for them.
                let declared = || gates::declared_files(&plan::read(&text).plan);
                Ok(record.summary.coverage_scheme == Some(CoverageScheme::Bare)
                    && match record.proof {
                        Some(_) => files.any(|file| with_bare_tokens.contains(file)),
                        None => {
                            declared().map(|own| with_bare_tokens.iter().any(|file| own.matches(file)))?
                        }
                    })
            };
            if ids.contains(&slice.id) || rests_on_them()? {
                self.add(slice, &text, SliceRole::Earlier)?;
            }
        }
        Ok(())
    }

    /// Whether one of `paths` has a test that a plan names, or that cites its spec. Such a test has no token to find it by.
    fn rests_on_one_of(
        &self,
        before: &Sources,
        slice: &Slice,
        text: &str,
        paths: &BTreeSet<&str>,
    ) -> Result<bool> {
        let (project, is_copied) = (self.work.snapshot.project, text.contains("sourceSpec"));
        if !is_copied && !text.contains("::") {
            return Ok(false);
        }
        let stored = stamp(text).map(|stamp| project.store().stamped(slice, &stamp)).transpose();
        // A plan says where its named tests were, so a clone needs its record only if those are touched.
        let stored = if is_copied { stored? } else { stored.ok().flatten() };
        let record = stored.as_ref().map(Record::read).transpose()?;
        let recorded = record.map(|record| RecordedTests::of(project, &record)).transpose()?.flatten();
        let recorded = Vec::from_iter(recorded.into_iter().flat_map(|tests| tests.0));
        let plan = plan::read(text).plan;
        let named = plan.criteria.iter().flat_map(|each| &each.tests).map(|test| (&test.file, &test.name));
        let cited = recorded.iter().filter(|_| is_copied).map(|test| (&test.file, &test.name));
        let (is_stamped, mut has_lost_one) = (plan.front.record.is_some(), false);
        for (file, name) in named.chain(cited) {
            if paths.contains(file.as_str()) {
                return Ok(true);
            }
            if is_stamped && !mentions_test(before, file, name)? {
                has_lost_one = true;
                for path in paths {
                    if mentions_test(before, path, name)? {
                        return Ok(true);
                    }
                }
            }
        }
        if has_lost_one {
            let mut scans = Vec::new();
            for path in paths {
                scans.extend(before.scanning(|scanner| scanner.scan_file(path))?.map(Arc::new));
            }
            for test in &recorded {
                if !test.successors(before, &scans)?.is_empty() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn has_seen(&self, slice: &Slice) -> bool {
        self.ignored == Some(slice)
            || self.targets.iter().any(|target| target.slice == *slice)
            || self.results.iter().any(|result| result.name() == slice.to_string())
    }

    pub fn add(&mut self, slice: Slice, text: &str, role: SliceRole) -> Result<()> {
        let (project, path) = (self.work.snapshot.project, slice.plan_path());
        let front = Frontmatter::read(text);
        let result = |state| SliceResult::named(&slice.to_string(), state);
        let stamp = match (front.status, self.stamp(&slice, text)?) {
            (PlanStatus::Abandoned, _) => {
                self.results.push(result(SliceState::Abandoned));
                return Ok(());
            }
            (_, Some(stamp)) => stamp,
            (status, None) => {
                let mut problems = Vec::from_iter(self.unsettled(status).map(|each| each.at(&path, None)));
                if let (Some(problem), Some(remedy)) =
                    (problems.first_mut(), imported::remedy(self.work, &slice)?)
                {
                    problem.remedy = format!("{remedy}; if not, {}", problem.remedy);
                }
                self.results.push(SliceResult { problems, ..result(SliceState::Unsettled) });
                return Ok(());
            }
        };
        let record = Record::read(&project.store().stamped(&slice, &stamp)?)?;
        let invalid = match role {
            SliceRole::Proposed => PlanValidation::of_slice(project, &slice, text)?.valid().err(),
            SliceRole::Earlier | SliceRole::Stacked | SliceRole::Named => None,
        };
        // What an imported record says of itself was accepted when it landed.
        let unsound = match (role, &record.proof) {
            (SliceRole::Earlier, None) => record.plan_edited(&slice, text),
            _ => record.stamp_problem(&slice, text)?,
        };
        let edited = if role == SliceRole::Proposed {
            source_spec::edit_since(project, &plan::read(text).plan)
        } else {
            None
        };
        let stale = invalid.map(|error| Problem::new(error.to_string(), "")).or(edited);
        match unsound.or(stale.map(|problem| Problem { remedy: resettle_hint(&slice), ..problem })) {
            Some(problem) => self.results.push(SliceResult {
                record: Some(record.id),
                problems: vec![problem.at(&path, None)],
                ..result(SliceState::Settled)
            }),
            None => {
                // A range of the integration branch, such as a release, can both land a criterion and retire it.
                let may_retire = role != SliceRole::Proposed
                    || front.retired.is_empty()
                    || is_stamped_at(project, self.work.base.commit, &slice)?
                    || is_stamped_at(project, project.fork()?, &slice)?;
                self.targets.push(SettledSlice::new(slice, role, may_retire, text, record));
            }
        }
        Ok(())
    }

    fn unsettled(&self, status: PlanStatus) -> Option<Problem> {
        match status {
            PlanStatus::Settled => Some(Problem::new(
                "the plan says SETTLED, and has no valid `record:` line",
                "set its status back to PENDING, and settle it",
            )),
            _ if self.allow_unsettled => None,
            _ => Some(Problem::new(
                "the plan is not settled",
                "run `git cadence settle` and commit the plan, or pass --allow-unsettled",
            )),
        }
    }
}

fn stamp(plan: &str) -> Option<String> {
    Frontmatter::read(plan).record
}

fn misnamed(name: &str, path: &str) -> SliceResult {
    let remedy = "name it like .cadence/phases/12-retry/12-01-DRAFT.md";
    let problem = Problem::new(format!("{path} is not named as a plan"), remedy).at(path, None);
    SliceResult { problems: vec![problem], ..SliceResult::named(name, SliceState::Unsettled) }
}
