//! What a slice's work does to the criteria of slices that settled before it.

use super::finder::is_stamped_in;
use super::{Recheck, SettledSlices, SliceFinder, SliceResult};
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::model::policy::Gate;
use crate::model::record::BaseSource;
use crate::model::ruling::Problem;
use crate::model::state::Loop;
use crate::proof::gates::{GateSet, LandedCriteria};
use crate::proof::review_flags;
use crate::proof::work::Work;
use crate::storage::git::Oid;
use crate::workflow::Context;
use crate::workflow::assess::{Change, Effort};

/// The earlier slices whose tests or plans a change touches.
pub enum LandedSlices {
    Found {
        slices: Box<SettledSlices>,
        /// What is known about some without looking at their tests.
        results: Vec<SliceResult>,
    },
    /// A record is needed and cannot be read, as in a clone that has not fetched the store. That must not
    /// stop the work, so it makes the gate unchecked.
    Unreadable(String),
}

impl LandedSlices {
    /// `own` is the slice whose work the change is.
    pub fn touched_by(change: &Change, own: Option<&Slice>) -> Result<Self> {
        let (work, sources) = (change.work()?, change.sources()?);
        let before = sources.before(change.config, work.snapshot.objects(), &work.changes)?;
        let state = Loop::read(change.project)?.state;
        let mut finder = SliceFinder::new(work, &state, true);
        finder.ignored = own;
        let mut find = || {
            finder.add_changed_plans(true)?;
            finder.add_touched_slices(&before)?;
            if review_flags::steering(work).is_some() { finder.add_other_slices(&before) } else { Ok(()) }
        };
        if let Err(error) = find() {
            return Ok(Self::Unreadable([vec![error.chain()], error.hints].concat().join("; ")));
        }
        let SliceFinder { mut targets, results, .. } = finder;
        if !targets.is_empty() {
            let landed = landed_tree(work)?;
            for target in &mut targets {
                target.may_retire =
                    target.record.proof.is_none() || is_stamped_in(work, landed, &target.slice)?;
            }
        }
        Ok(Self::Found { slices: Box::new(SettledSlices::new(targets, sources, before)?), results })
    }

    pub fn check(&self, cx: &Context, change: &Change, effort: Effort) -> Result<LandedCriteria> {
        let (slices, results) = match self {
            Self::Found { slices, results } => (slices, results),
            Self::Unreadable(why) => return Ok(LandedCriteria::Unreadable(why.clone())),
        };
        if slices.all.is_empty() && results.is_empty() {
            return Ok(LandedCriteria::Untouched);
        }
        let mut problems: Vec<_> = results.iter().flat_map(problems_of).collect();
        let recheck = Recheck { cx, change, slices, effort, baseline: false };
        for target in &slices.all {
            // A test that fails is left to build-test-must-pass, which has its own bypass.
            let (result, _) = recheck.tests(target, GateSet::Only(&[Gate::TestCoverage.into()]))?;
            problems.extend(problems_of(&result));
        }
        Ok(LandedCriteria::Checked(problems))
    }
}

/// Returns the tree that a pull request with this work would be compared with. A slice that is stamped
/// there has landed.
fn landed_tree(work: &Work) -> Result<Oid> {
    let project = work.snapshot.project;
    let fork = match project.repo.read_ref("HEAD")? {
        Some(head) if work.base.source != BaseSource::Given => {
            project.repo.merge_base(head, &project.integration_tips()?)?
        }
        _ => None,
    };
    work.snapshot.objects().tree_of(fork.or(work.base.commit))
}

/// The problems name their slice in words, since their criteria are not those of the slice that settles.
fn problems_of(result: &SliceResult) -> impl Iterator<Item = Problem> {
    result.problems.iter().map(|problem| Problem {
        criterion: None,
        message: format!("{}: {}", result.name(), problem.message),
        ..problem.clone()
    })
}
