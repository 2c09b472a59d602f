//! A milestone is a group of recommendations that are to ship together.

use std::collections::{BTreeMap, BTreeSet};

use super::moves::lifecycle;
use super::premortem::PreMortem;
use super::{EntryFields, EntryId, Recommendation, entry, stored};
use crate::base::choice::choice;
use crate::base::error::{Error, Result};
use crate::base::ids::slug;
use crate::base::report::{count, list};
use crate::base::time::VerbatimTime;

choice! {
    /// The stage that a milestone has reached.
    MilestoneStatus {
        Proposed = "proposed",
        Accepted = "accepted",
        Exported = "exported",
        Deferred = "deferred",
        Closed = "closed",
    }
}

stored! {
    /// A group of recommendations that are to ship together.
    Milestone {
        id: EntryId,
        name: String,
        objective: String,
        status: MilestoneStatus,
        recommendation_ids: Vec<EntryId>,
        pre_mortem: PreMortem,
        #[serde(default)]
        export_targets: Vec<ExportTarget>,
        created_at: VerbatimTime,
        updated_at: VerbatimTime,
        #[serde(skip_serializing_if = "Option::is_none")]
        closed_ref: Option<String>,
    }

    /// A file that a milestone was exported to.
    ExportTarget { backend: String, artifact_path: String, exported_at: VerbatimTime }
}

entry!(Milestone in Milestones, titled name, created created_at, updated updated_at);

lifecycle!(Milestone, MilestoneStatus {
    ACCEPT "accept": Proposed => Accepted,
    DEFER "defer": Proposed | Accepted => Deferred,
    REOPEN "reopen": Deferred => Proposed,
    EXPORT "export": Accepted => Exported,
    CLOSE "close": Exported => Closed,
});

impl Milestone {
    /// Whether somebody has committed to the milestone, and so to its members.
    pub fn is_committed(&self) -> bool {
        !matches!(self.status, MilestoneStatus::Proposed | MilestoneStatus::Deferred)
    }

    pub fn refuse_shared_members(&self, all: &[Self]) -> Result<()> {
        for other in all.iter().filter(|other| other.id != self.id && other.is_committed()) {
            if let Some(member) =
                self.recommendation_ids.iter().find(|id| other.recommendation_ids.contains(id))
            {
                return Err(Error::new(format!(
                    "{member} belongs to {}, which is {}",
                    other.id, other.status
                ))
                .hint("`git cadence milestone propose` rebuilds the proposals without it"));
            }
        }
        Ok(())
    }
}

/// Proposes milestones for the recommendations that are ready, except those already in a milestone that is
/// past `proposed`. `recommendations` must be sorted oldest first.
pub fn propose(recommendations: &[Recommendation], existing: &[Milestone]) -> Vec<Milestone> {
    let kept = || existing.iter().filter(|each| each.status != MilestoneStatus::Proposed);
    let taken: BTreeSet<_> = kept().flat_map(|each| &each.recommendation_ids).collect();
    let pool =
        recommendations.iter().filter(|each| each.is_live() && each.is_shaped() && !each.needs_attention());
    let mut groups: BTreeMap<String, Vec<&Recommendation>> = BTreeMap::new();
    for each in pool.filter(|each| !taken.contains(&each.id)) {
        let stem = group_of(each)
            .map_or_else(|| format!("mil-rec-{}", each.id), |name| format!("mil-grp-{}", slug(name)));
        groups.entry(stem).or_default().push(each);
    }

    let mut proposed = Vec::new();
    for (stem, members) in &groups {
        // New members of a group whose milestone is already past `proposed` get a milestone of their own.
        let is_taken =
            |id: &String| kept().any(|each| each.id.0 == *id) || id != stem && groups.contains_key(id);
        let mut names = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
        let id = EntryId(names.find(|id| !is_taken(id)).unwrap_or_default());
        let before = existing.iter().find(|each| each.id == id);
        proposed.extend(build_milestone(id, members, before));
    }
    proposed
}

fn group_of(each: &Recommendation) -> Option<&str> {
    each.suggested_milestone_id.as_deref().filter(|name| !slug(name).is_empty())
}

fn build_milestone(
    id: EntryId,
    members: &[&Recommendation],
    before: Option<&Milestone>,
) -> Option<Milestone> {
    let first = members.first()?;
    let (name, objective) = match group_of(first) {
        None => (first.title.clone(), first.summary.clone()),
        Some(name) => {
            let titles = list(members.iter().take(3).map(|each| &each.title));
            (name.to_owned(), format!("Deliver {}: {titles}", count(members.len(), "recommendation")))
        }
    };
    // The time comes from the members, not the clock, so that two clones which both propose it write the same
    // bytes.
    let since = members.iter().map(|each| &each.updated_at).max()?;
    let mut members = members.to_vec();
    members.sort_by_key(|each| &each.id);
    let mut milestone = before.cloned().unwrap_or_else(|| Milestone {
        id,
        name: String::new(),
        objective: String::new(),
        status: MilestoneStatus::Proposed,
        recommendation_ids: Vec::new(),
        pre_mortem: PreMortem::default(),
        export_targets: Vec::new(),
        created_at: since.clone(),
        updated_at: since.clone(),
        closed_ref: None,
        unknown: EntryFields::new(),
    });
    (milestone.name, milestone.objective) = (name, objective);
    milestone.recommendation_ids = members.iter().map(|each| each.id.clone()).collect();
    milestone.pre_mortem.refresh(&members, Vec::new());
    Some(milestone)
}
