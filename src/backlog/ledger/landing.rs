//! A recommendation follows its phase: converted, settled, landed and shipped.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::{EntryId, Ledger, LedgerKind, Recommendation, RecommendationStatus, Revision, layout, revise};
use crate::backlog::tickets;
use crate::base::error::Result;
use crate::base::ids::{Phase, Slice};
use crate::base::report::list;
use crate::base::time::VerbatimTime;
use crate::model::plan::Frontmatter;
use crate::model::project::Project;
use crate::model::record::{Record, RecordBuilder, RecordOutcome, stamp_in};
use crate::storage::git::Oid;

impl Revision<'_> {
    /// Returns the recommendations that wait on a slice: those converted to its phase, or settled by an
    /// earlier record of it.
    fn waiting_on(&self, slice: &Slice) -> Result<Vec<Recommendation>> {
        let (mut all, phase) = (self.all::<Recommendation>()?, Some(slice.phase.to_string()));
        all.retain(|each| {
            let settled_here =
                each.status == RecommendationStatus::SettlePending && each.settled_slice == Some(slice.id);
            each.is_live()
                && each.converted_to_phase_id == phase
                && (each.status == RecommendationStatus::Converted || settled_here)
        });
        Ok(all)
    }

    fn settle(
        &mut self,
        slice: &Slice,
        record: Oid,
        shipped_as: Option<&str>,
    ) -> Result<Vec<Recommendation>> {
        let mut moved = self.waiting_on(slice)?;
        for each in &mut moved {
            (each.status, each.settled_slice, each.settled_record) =
                (RecommendationStatus::SettlePending, Some(slice.id), Some(record));
            if let Some(reference) = shipped_as {
                self.ship(each, reference, &self.time());
            }
            self.put(each)?;
        }
        Ok(moved)
    }

    /// Returns the recommendations that waited on an abandoned slice to `accepted`, unless its phase has
    /// another open plan.
    pub fn abandon(&mut self, slice: &Slice) -> Result<Vec<Recommendation>> {
        let (mut moved, mut phase_goes_on) = (self.waiting_on(slice)?, false);
        for other in self.project.slices_in(&slice.phase)?.iter().filter(|other| *other != slice) {
            phase_goes_on |= !Frontmatter::read(&self.project.plan_text(other)?).is_closed();
        }
        self.mark_landed(&mut moved)?;
        moved.retain(|each| !each.landed && !phase_goes_on);
        for each in &mut moved {
            (each.status, each.converted_to_phase_id) = (RecommendationStatus::Accepted, None);
            (each.settled_slice, each.settled_record) = (None, None);
            self.put(each)?;
        }
        Ok(moved)
    }

    /// Like [`Revision::abandon`], but as if the slice had never been started: a candidate does not become accepted.
    pub fn undo_start(&mut self, slice: &Slice) -> Result<()> {
        for mut each in self.abandon(slice)? {
            if self.status_before_conversion(&each.id)? == Some(RecommendationStatus::Candidate) {
                each.status = RecommendationStatus::Candidate;
                self.put(&mut each)?;
            }
        }
        Ok(())
    }

    /// Reads from the store's history the last status of a recommendation other than `converted`.
    fn status_before_conversion(&self, id: &EntryId) -> Result<Option<RecommendationStatus>> {
        let path = layout::path(LedgerKind::Recommendations, &id.0);
        for blob in self.project.store().history(&path)?.iter().rev().filter_map(|write| write.versions[1]) {
            let Recommendation { status, .. } = self.parse(&path, blob)?;
            if status != RecommendationStatus::Converted {
                return Ok(Some(status));
            }
        }
        Ok(None)
    }

    /// Moves the recommendations that wait on a slice to its new number. `reopens` is the slice's record, if
    /// it was settled.
    pub fn renumber(&mut self, from: &Slice, to: &Slice, reopens: Option<Oid>) -> Result<()> {
        self.subject = format!("Follow {from} to {to}");
        for mut each in self
            .waiting_on(from)?
            .into_iter()
            .filter(|each| each.settled_record.is_none_or(|own| Some(own) == reopens))
        {
            (each.status, each.converted_to_phase_id) =
                (RecommendationStatus::Converted, Some(to.phase.to_string()));
            (each.settled_slice, each.settled_record) = (None, None);
            self.put(&mut each)?;
        }
        Ok(())
    }

    fn ship(&self, each: &mut Recommendation, reference: &str, at: &VerbatimTime) {
        (each.status, each.shipped_ref) = (RecommendationStatus::Shipped, Some(reference.to_owned()));
        if self.project.config.recommendations.auto_archive {
            each.archive_if_final(at);
        }
    }
}

/// A recommendation that was shipped, and the commit that landed it.
#[derive(Debug, Serialize)]
pub struct ShippedRecommendation {
    pub id: EntryId,
    pub commit: Oid,
}

impl Ledger<'_> {
    pub fn mark_landed(&self, recommendations: &mut [Recommendation]) -> Result<()> {
        let is_pending = |each: &Recommendation| each.status == RecommendationStatus::SettlePending;
        if !recommendations.iter().any(is_pending) {
            return Ok(());
        }
        for tip in self.project.integration_tips()? {
            for each in recommendations.iter_mut().filter(|each| is_pending(each) && !each.landed) {
                each.landed = self.stamped_plan(each, tip)?.is_some();
            }
        }
        Ok(())
    }

    /// Returns the path of the plan that settled a recommendation, if `commit` has its stamp. An imported
    /// recommendation names no slice, so the last slice of its phase is used.
    fn stamped_plan(&self, each: &Recommendation, commit: Oid) -> Result<Option<String>> {
        let Some(Ok(phase)) = each.converted_to_phase_id.as_deref().map(str::parse::<Phase>) else {
            return Ok(None);
        };
        let (objects, dir) = (self.view.objects(), format!("{}/{phase}", Slice::PHASES));
        let files =
            objects.entries(objects.folder(objects.tree_of(Some(commit))?, &self.project.in_repo(&dir))?)?;
        let plans = files
            .into_iter()
            .filter_map(|(name, file)| Some((Slice::of_plan_path(&format!("{dir}/{name}"))?, file)));
        let meant = plans.filter(|(slice, _)| each.settled_slice.is_none_or(|id| id == slice.id));
        let Some((slice, file)) = meant.max_by_key(|(slice, _)| slice.id) else { return Ok(None) };
        let is_own = |stamp: String| each.settled_record.is_none_or(|record| record.to_string() == stamp);
        Ok(stamp_in(objects, Some(file))?
            .is_some_and(is_own)
            .then(|| self.project.in_repo(&slice.plan_path())))
    }

    /// Returns the settled recommendations whose stamp is on the shared integration branch, each with the
    /// commit that added the stamp. A shallow clone cannot identify that commit, so it finds none.
    pub fn shippable(&self) -> Result<Vec<(Recommendation, Oid)>> {
        let (repo, mut found) = (&self.project.repo, Vec::new());
        let tips = self.project.integration_tips()?;
        let Some(&tip) = tips.first() else { return Ok(found) };
        if repo.is_shallow() {
            return Ok(found);
        }
        for each in self
            .all::<Recommendation>()?
            .into_iter()
            .filter(|each| each.is_live() && each.status == RecommendationStatus::SettlePending)
        {
            let Some(plan) = self.stamped_plan(&each, tip)? else { continue };
            for commit in repo.commits_touching(None, tip, &plan)?.into_iter().rev() {
                if self.stamped_plan(&each, commit)?.is_some() {
                    found.push((each, commit));
                    break;
                }
            }
        }
        Ok(found)
    }
}

/// Marks the landed recommendations as shipped. It uses the landing commit's time, so that two clones which
/// both do this write the same bytes.
pub fn ship_landed(project: &Project) -> Result<Vec<ShippedRecommendation>> {
    revise(project, |revision| {
        let mut shipped = Vec::new();
        for (mut each, commit) in revision.shippable()? {
            let at = VerbatimTime::from(project.repo.commit_time(commit)?).max(each.updated_at.clone());
            revision.ship(&mut each, &commit.to_string(), &at);
            each.updated_at = at;
            revision.put_keeping_time(&mut each)?;
            shipped.push(ShippedRecommendation { id: each.id, commit });
        }
        revision.subject = format!("Ship {}", list(shipped.iter().map(|each| &each.id)));
        Ok(shipped)
    })
}

/// Commits a record, and in the same commit moves the recommendations and the ticket that wait on its slice.
pub fn commit_with_record(
    project: &Project,
    attempt: RecordBuilder,
    shipped_as: Option<&str>,
) -> Result<(Record, Vec<MovedRecommendation>)> {
    let (slice, outcome, mut moved) = (attempt.proof.slice.clone(), attempt.proof.outcome, Vec::new());
    let all_pass = attempt.summary.ac_results.iter().all(|result| result.pass);
    let (findings, mut routed) = (attempt.open_findings(), Vec::new());
    let ticket = if outcome == RecordOutcome::Settled && all_pass { attempt.ticket() } else { None };
    let record = attempt.commit(project, &mut |view, record| {
        let mut revision = Revision::new(Ledger::at(project, view)?);
        moved = match outcome {
            RecordOutcome::Settled if all_pass => revision.settle(&slice, record, shipped_as)?,
            RecordOutcome::Abandoned => revision.abandon(&slice)?,
            _ => Vec::new(),
        };
        routed = revision.route(&slice, record, &findings)?;
        if outcome != RecordOutcome::Refused {
            revision.staged.extend(tickets::landing::staged(project, view, &slice, ticket.as_deref())?);
        }
        Ok(revision.staged)
    })?;
    let report =
        |each: Recommendation, added| MovedRecommendation { id: each.id, status: each.status, added };
    let routed = routed.into_iter().map(|each| report(each, true));
    Ok((record, moved.into_iter().map(|each| report(each, false)).chain(routed).collect()))
}

/// A recommendation that was added or changed status when a record was written.
#[derive(Serialize, JsonSchema)]
pub struct MovedRecommendation {
    id: EntryId,
    status: RecommendationStatus,
    /// Whether the recommendation is new, and was made from an open finding.
    pub added: bool,
}

impl fmt::Display for MovedRecommendation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.added {
            write!(f, "{} keeps an open finding in the backlog.", self.id)
        } else {
            write!(f, "{} is now {}.", self.id, self.status)
        }
    }
}
