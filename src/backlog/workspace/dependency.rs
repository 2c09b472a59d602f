//! A recommendation can depend on another member's recommendation or slice, written `MEMBER:ID`.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::slices::SliceName;
use super::{MemberProblem, Workspace};
use crate::backlog::ledger::graph::DependencyGraph;
use crate::backlog::ledger::{EntryId, Ledger, LedgerKind, Recommendation};
use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::name::Name;
use crate::base::report::abridged;
use crate::model::project::Project;

/// A recommendation or a slice of another member.
pub struct MemberReference {
    pub member: Name,
    pub target: String,
}

impl MemberReference {
    /// Returns `None` for a text that is not of the form `MEMBER:ID`.
    pub fn parse(text: &str) -> Option<Self> {
        let (member, target) = text.split_once(':')?;
        let (member, target) = (member.parse().ok()?, target.trim().to_owned());
        (!target.is_empty()).then_some(Self { member, target })
    }

    pub fn id(&self) -> EntryId {
        EntryId(format!("{}:{}", self.member, self.target))
    }
}

choice! {
    /// What is known about a dependency on another member.
    DependencyState {
        Landed = "landed",
        Waiting = "waiting",
        /// The member is absent, or cannot be read.
        Unknown = "unknown",
        /// There is no such member, or the member has no such entry or slice.
        Broken = "broken",
    }
}

impl DependencyState {
    pub fn is_resolved(self) -> bool {
        matches!(self, Self::Landed | Self::Waiting)
    }
}

/// A dependency on another member, as it stands now.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct MemberDependency {
    /// The reference, as it is stored in `dependsOn`.
    pub id: EntryId,
    pub state: DependencyState,
    /// How far the work has come, or why that is not known.
    pub detail: String,
    /// The reference with its target's whole id, if the target was found.
    #[serde(skip)]
    pub full_id: Option<EntryId>,
}

impl fmt::Display for MemberDependency {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", self.id, self.detail)
    }
}

/// A recommendation or a slice that was found in a member.
pub(super) struct FoundTarget {
    pub full_id: String,
    pub has_landed: bool,
    pub detail: String,
}

impl MemberDependency {
    fn unresolved(id: &EntryId, state: DependencyState, detail: String) -> Self {
        Self { id: id.clone(), state, detail, full_id: None }
    }
}

impl Workspace<'_> {
    /// Looks a reference up. A failure is part of the answer, so that one member cannot stop a list of all.
    pub fn resolve(&self, id: &EntryId, reference: &MemberReference) -> MemberDependency {
        let name = reference.member;
        let unknown = |detail| MemberDependency::unresolved(id, DependencyState::Unknown, detail);
        let broken = |detail| MemberDependency::unresolved(id, DependencyState::Broken, detail);
        let project = match self.member(name).map(|member| member.open()) {
            Ok(Ok(checkout)) => &checkout.project,
            Ok(Err(MemberProblem::Absent(why))) => return unknown(format!("{name} is absent: {why}")),
            Ok(Err(MemberProblem::Unreadable(why))) => {
                return unknown(format!("{name} cannot be read: {why}"));
            }
            Err(error) => return broken(error.chain()),
        };
        let found = match SliceName::parse(&reference.target) {
            Some(slice) => slice.find(project),
            None => find_entry(project, &reference.target),
        };
        match found {
            Ok(FoundTarget { full_id, has_landed, detail }) => MemberDependency {
                id: id.clone(),
                state: if has_landed { DependencyState::Landed } else { DependencyState::Waiting },
                detail,
                full_id: Some(MemberReference { member: name, target: full_id }.id()),
            },
            Err(error) => {
                let texts = std::iter::once(format!("in {name}, {}", error.chain())).chain(error.hints);
                broken(Vec::from_iter(texts).join("; "))
            }
        }
    }

    /// Looks another member's dependencies up among this workspace's members, which may be present or fresher where
    /// that member's own are not.
    pub fn resolve_again(&self, recommendations: &mut [Recommendation]) {
        for dependency in recommendations.iter_mut().flat_map(|each| &mut each.member_dependencies) {
            if let Some(reference) = MemberReference::parse(&dependency.id.0)
                && let Ok(member) = self.member(reference.member)
                && (member.open().is_ok() || !dependency.state.is_resolved())
            {
                *dependency = self.resolve(&dependency.id, &reference);
            }
        }
    }
}

fn find_entry(project: &Project, typed: &str) -> Result<FoundTarget> {
    let ledger = Ledger::open(project)?;
    let found: Recommendation = ledger.find(typed)?;
    // A duplicate is done when its original is, and only then are the other entries needed.
    let mut all = if found.duplicates.is_empty() { Vec::new() } else { ledger.all::<Recommendation>()? };
    all.retain(|each| each.id != found.id);
    let index = all.len();
    all.push(found);
    ledger.mark_landed(&mut all)?;
    let found = &all[index];
    Ok(FoundTarget {
        full_id: found.id.0.clone(),
        has_landed: DependencyGraph::of(&all).is_done(found),
        detail: format!("{}: {}", found.status_text(), abridged(&found.title, 80)),
    })
}

impl Ledger<'_> {
    /// Reads an id as a reference to another member, unless an entry of this ledger has it: an imported id can be any
    /// text.
    pub fn member_reference(&self, id: &EntryId) -> Result<Option<MemberReference>> {
        match MemberReference::parse(&id.0) {
            Some(reference) if !self.holds(LedgerKind::Recommendations, id)? => Ok(Some(reference)),
            _ => Ok(None),
        }
    }

    /// Looks up each of `ids` that refers to another member. With no such id, no other repository is opened.
    pub fn member_dependencies<'i>(
        &self,
        ids: impl IntoIterator<Item = &'i EntryId>,
    ) -> Result<BTreeMap<EntryId, MemberDependency>> {
        let (mut found, mut workspace) = (BTreeMap::new(), None);
        for id in ids {
            if !found.contains_key(id)
                && let Some(reference) = self.member_reference(id)?
            {
                let dependency = match workspace.get_or_insert_with(|| Workspace::of(self.project)) {
                    Ok(workspace) => workspace.resolve(id, &reference),
                    Err(error) => MemberDependency::unresolved(id, DependencyState::Broken, error.chain()),
                };
                found.insert(id.clone(), dependency);
            }
        }
        Ok(found)
    }

    /// Gives each recommendation the state of its dependencies on other members.
    pub fn mark_member_dependencies(&self, recommendations: &mut [Recommendation]) -> Result<()> {
        let found = self.member_dependencies(recommendations.iter().flat_map(|each| &each.depends_on))?;
        for each in recommendations {
            each.member_dependencies =
                each.depends_on.iter().filter_map(|id| found.get(id).cloned()).collect();
        }
        Ok(())
    }
}
