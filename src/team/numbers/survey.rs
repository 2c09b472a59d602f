//! Gathers the holders of a number from plans, loop state and claims.

use std::collections::BTreeSet;

use super::holder::NumberHolder;
use super::place::{NumberSource, NumberSourceKind};
use crate::base::error::Result;
use crate::base::ids::{Phase, Slice};
use crate::model::plan::{self, Frontmatter, PlanStatus};
use crate::model::project::Project;
use crate::model::record::Proof;
use crate::model::state::LoopState;
use crate::storage::git::Oid;
use crate::storage::store::claims::{Claim, is_released};

/// A search for the holders of phase numbers.
pub struct NumberSurvey<'a> {
    pub project: &'a Project,
    /// The places to search, with this worktree first.
    pub places: Vec<NumberSource<'a>>,
    /// The loop state. `None` limits the search to `places`, leaving out the claims and loop state that
    /// differ between clones.
    state: Option<&'a LoopState>,
}

/// A plan's holder, and whether its stamp names a record that this clone lacks.
struct SeenPlan {
    holder: NumberHolder,
    lacks_record: bool,
}

impl<'a> NumberSurvey<'a> {
    pub fn new(project: &'a Project, state: &'a LoopState) -> Result<Self> {
        Ok(Self { project, places: NumberSource::near(project)?, state: Some(state) })
    }

    /// Searches only the working tree and the commit that it is to be merged into.
    pub fn against(project: &'a Project, name: &str, tip: Oid) -> Result<Self> {
        let places = vec![
            NumberSource::here(project)?,
            NumberSource::commit(project, NumberSourceKind::Integration, name, tip)?,
        ];
        Ok(Self { project, places, state: None })
    }

    pub fn integration(&self) -> Option<&NumberSource<'a>> {
        self.places.iter().find(|place| place.kind == NumberSourceKind::Integration)
    }

    pub fn is_integrated(&self, phase: &Phase) -> bool {
        self.integration().is_some_and(|place| place.phases.contains(phase))
    }

    /// Returns the merge base of HEAD and the integration branch.
    pub fn fork(&self) -> Result<Option<Oid>> {
        let tip = self.integration().and_then(|place| place.tip);
        let ends = self.project.repo.read_ref("HEAD")?.zip(tip);
        ends.map_or(Ok(None), |(head, tip)| self.project.repo.merge_base(head, &[tip]))
    }

    pub fn open_slices(&self) -> impl Iterator<Item = &'a Slice> {
        self.state.into_iter().flat_map(LoopState::slices)
    }

    /// Returns the numbers of this clone's slices, except those that have the same stamp on the integration
    /// branch.
    pub fn in_flight(&self) -> Result<BTreeSet<u32>> {
        let mut numbers: BTreeSet<_> = self.open_slices().map(|slice| slice.phase.number()).collect();
        let stamp = |text: Option<String>| text.and_then(|text| Frontmatter::read(&text).record);
        for place in self
            .places
            .iter()
            .filter(|place| matches!(place.kind, NumberSourceKind::Here | NumberSourceKind::Sibling))
        {
            for phase in &place.phases {
                for slice in place.slices(phase)? {
                    let landed = stamp(self.integration().map_or(Ok(None), |line| line.plan(&slice))?);
                    if landed.is_none() || landed != stamp(place.plan(&slice)?) {
                        numbers.insert(phase.number());
                    }
                }
            }
        }
        Ok(numbers)
    }

    pub fn claims(&self, number: u32) -> Result<Vec<Claim>> {
        self.state.map_or(Ok(Vec::new()), |_| self.project.store().claims()?.of(number))
    }

    /// Returns the holders of a number, with the one that has the best right to it first.
    pub fn holders(&self, number: u32) -> Result<Vec<NumberHolder>> {
        let (claims, mut holders) = (self.claims(number)?, Vec::new());
        for place in &self.places {
            for phase in place.phases_numbered(number) {
                let slices = place.slices(phase)?;
                if slices.is_empty() && place.kind != NumberSourceKind::Here {
                    add(&mut holders, NumberHolder::new(phase.clone(), None, &place.description));
                }
                for slice in slices {
                    // A copy of an abandoned or renumbered plan in another worktree or branch holds no
                    // number.
                    let stale = matches!(place.kind, NumberSourceKind::Sibling | NumberSourceKind::Branch)
                        && is_released(&claims, &slice);
                    let Some(text) = place.plan(&slice)? else { continue };
                    if stale {
                        continue;
                    }
                    let Some(seen) = self.read_plan(place, &slice, &text)? else { continue };
                    match holders.iter().find(|each| each.here && each.is(&slice)) {
                        Some(ours)
                            if place.kind == NumberSourceKind::Integration
                                && !self.is_ours(ours, &seen, &text)? =>
                        {
                            holders.push(seen.holder)
                        }
                        _ => add(&mut holders, seen.holder),
                    }
                }
            }
            if place.kind == NumberSourceKind::Here {
                self.add_open(number, &mut holders);
            }
        }
        for claim in claims.into_iter().filter(|claim| !claim.released) {
            let mut holder = NumberHolder::of(&claim.slice, "claimed in the store");
            (holder.by, holder.drafted_at) = (Some(claim.by), claim.drafted_at);
            holder.marks.reserved = claim.reserved;
            add(&mut holders, holder);
        }
        for holder in &mut holders {
            holder.marks.phase_integrated = self.is_integrated(&holder.phase);
        }
        holders.sort_by_key(NumberHolder::rank);
        Ok(holders)
    }

    fn add_open(&self, number: u32, holders: &mut Vec<NumberHolder>) {
        let numbered = self.open_slices().filter(|slice| slice.phase.number() == number);
        for open in numbered.filter_map(|slice| self.state?.find(slice)) {
            let branch = open.opening.branch.as_ref().map(|branch| format!(", started on {branch}"));
            let mut holder = NumberHolder::of(&open.slice, format!("parked{}", branch.unwrap_or_default()));
            holder.marks.local = true;
            holder.read_steps(&open.steps);
            add(holders, holder);
        }
    }

    /// Reads what a plan and its records say about its slice. Returns `None` for an abandoned plan.
    fn read_plan(&self, place: &NumberSource, slice: &Slice, text: &str) -> Result<Option<SeenPlan>> {
        let (front, store) = (Frontmatter::read(text), self.project.store());
        if front.status == PlanStatus::Abandoned {
            return Ok(None);
        }
        let (mut holder, mut lacks_record) = (NumberHolder::of(slice, &place.description), false);
        if let Some(stamp) = &front.record {
            holder.marks.stamp = Some(stamp.parse()?);
            // Without its record a plan still holds its number, and less is known about it.
            match store.stamped(slice, stamp).ok().map(|record| Proof::of(&record)).transpose()? {
                Some(Some(proof)) => holder.read_steps(&proof.steps),
                Some(None) => holder.marks.imported = true,
                None => lacks_record = true,
            }
        } else {
            holder.marks.imported = place.has_summary(slice)?;
            for record in store.records_anywhere(slice)? {
                holder.marks.imported |= record.file(Proof::FILE)?.is_none();
            }
        }
        holder.here = place.kind == NumberSourceKind::Here;
        holder.marks.local = matches!(place.kind, NumberSourceKind::Here | NumberSourceKind::Sibling);
        holder.marks.integrated = place.kind == NumberSourceKind::Integration;
        holder.landed = holder.marks.integrated && (front.record.is_some() || holder.marks.imported);
        Ok(Some(SeenPlan { holder, lacks_record }))
    }

    /// Whether the plan that an earlier commit has at our plan's path is known to belong to another slice.
    pub fn is_another(&self, ours: &NumberHolder, place: &NumberSource, text: &str) -> Result<bool> {
        let Some(slice) = ours.slice() else { return Ok(false) };
        let known = self.read_plan(place, &slice, text)?.and_then(|seen| ours.is_same_slice(&seen.holder));
        let integrated = self.integration().map_or(Ok(None), |line| line.plan(&slice))?;
        Ok(known.map_or(!ours.marks.integrated && integrated.as_deref() == Some(text), |same| !same))
    }

    /// Whether the integration branch's plan is the slice that this worktree has at the same path. If no
    /// record settles the question, it is ours when our own history has held the same plan, as after a squash
    /// merge.
    fn is_ours(&self, ours: &NumberHolder, theirs: &SeenPlan, text: &str) -> Result<bool> {
        if let Some(known) = ours.is_same_slice(&theirs.holder) {
            return Ok(known);
        }
        let (repo, Some(slice)) = (&self.project.repo, ours.slice()) else { return Ok(true) };
        let alike = |other: Option<String>| other.is_some_and(|other| plan::says_the_same(&other, text));
        // Our slice began with `draft new` and never had the stamp that landed, so it is a different one.
        if theirs.lacks_record && ours.drafted_at.is_some() {
            return Ok(false);
        }
        if alike(self.places[0].plan(&slice)?) {
            return Ok(true);
        }
        let Some(head) = repo.read_ref("HEAD")? else { return Ok(false) };
        let (objects, path) = (repo.objects(), self.project.in_repo(&slice.plan_path()));
        let version = |commit| objects.file(objects.tree_of(commit)?, &path);
        let fork = self.fork()?;
        if version(fork)?.is_some() || fork.is_none() && repo.is_shallow() {
            return Ok(true);
        }
        for commit in repo.commits_touching(fork, head, &path)? {
            if alike(version(Some(commit))?) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Whether a slice was claimed, and every claim to it has been released.
/// Merges `seen` into the holder that is known to be the same slice, else into one that may be, else adds it.
fn add(holders: &mut Vec<NumberHolder>, seen: NumberHolder) {
    let find = |answer| {
        holders.iter().position(|each| {
            (&each.phase, each.id) == (&seen.phase, seen.id) && each.is_same_slice(&seen) == answer
        })
    };
    match find(Some(true)).or_else(|| find(None)) {
        Some(index) => holders[index].absorb(seen),
        None => holders.push(seen),
    }
}
