//! What the check makes of a record from CADENCE 1.65. Anyone can write a summary and import it, so
//! one is history only if the merge base has it already.

use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::model::plan::{self, Frontmatter, PlanStatus};
use crate::model::record::{Record, SUMMARY};
use crate::model::state::LoopState;
use crate::proof::work::Work;
use crate::team::legacy::{self, records};

fn at_base(work: &Work, path: &str) -> Result<Option<String>> {
    work.snapshot.objects().file(work.base.tree, &work.snapshot.project.in_repo(path))
}

/// Returns a plan's stamp, or else the imported record that stands in for one. Taking a stamp out reopens a
/// slice, so none stands in where the merge base has one.
pub fn stamp(work: &Work, state: &LoopState, slice: &Slice, text: &str) -> Result<Option<String>> {
    let Some(record) = Record::settling_by_import(work.snapshot.project, state, slice, text)? else {
        return Ok(Frontmatter::read(text).record);
    };
    let was_stamped =
        at_base(work, &slice.plan_path())?.is_some_and(|old| Frontmatter::read(&old).record.is_some());
    Ok((!was_stamped).then(|| record.id.to_string()))
}

/// Whether the merge base has this record's summary as a file, beside the same plan, not yet stamped.
/// A project that has always ignored its summaries can show only the plan.
pub fn had_landed(work: &Work, slice: &Slice, stamp: &str) -> Result<bool> {
    let (project, path) = (work.snapshot.project, records::path(slice, SUMMARY));
    let (summary, Some(old)) = (at_base(work, &path)?, at_base(work, &slice.plan_path())?) else {
        return Ok(false);
    };
    let changes_the_rules = || {
        let changes = work.snapshot.between(work.base.tree, work.snapshot.whole);
        changes.map(|all| all.iter().any(|change| change.path.ends_with(".gitignore")))
    };
    if summary.is_none() && (!project.repo.ignores(&project.in_repo(&path))? || changes_the_rules()?) {
        return Ok(false);
    }
    let stored = project.store().stamped(slice, stamp)?;
    let (record, front) = (Record::read(&stored)?, Frontmatter::read(&old));
    let is_same = match summary {
        Some(summary) => stored.file(SUMMARY)?.is_some_and(|held| held.lines().eq(summary.lines())),
        None => record.proof.is_none(),
    };
    Ok(is_same
        && record.summary.is_settled()
        && record.plan.as_ref().is_some_and(|settled| plan::says_the_same(settled, &old))
        && front.record.is_none()
        && front.status != PlanStatus::Abandoned)
}

/// Returns the way forward for a plan whose summary is still only a file.
pub fn remedy(work: &Work, slice: &Slice) -> Result<Option<String>> {
    let (project, file) = (work.snapshot.project, records::path(slice, SUMMARY));
    let waits = legacy::is_unimported(project, &file)?;
    Ok(waits.then(|| format!("if CADENCE 1.65 settled it, {} and `git cadence sync`", legacy::IMPORT)))
}
