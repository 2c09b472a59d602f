//! The ledger audit, which finds broken links and expired entries. A link to an archived recommendation is
//! not broken.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;
use serde_json::{Value, json};

use super::graph::{DependencyGraph, arrows};
use super::{
    Assumption, Decision, EntryId, EvidenceEntry, Knowledge, KnowledgeStatus, Ledger, LedgerEntry, Milestone,
    Recommendation, expired,
};
use crate::backlog::workspace::{DependencyState, MemberDependency};
use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::ids::{Phase, Slice};
use crate::model::project::Project;

choice! {
    /// A kind of problem that the ledger audit finds.
    AuditFlaw {
        BrokenAssumptionLink = "broken-assumption-link",
        BrokenDecisionLink = "broken-decision-link",
        BrokenEvidenceLink = "broken-evidence-link",
        OrphanAssumption = "orphan-assumption",
        OrphanDecision = "orphan-decision",
        OrphanEvidence = "orphan-evidence",
        StaleSupersededBy = "stale-supersededby",
        StaleConvertedPhase = "stale-converted-phase",
        OrphanMilestone = "orphan-milestone",
        BrokenRelation = "broken-relation",
        RelationCycle = "relation-cycle",
        Expired = "expired",
        UnreadableEntry = "unreadable-entry",
    }
}

/// One problem that the ledger audit found.
#[derive(Clone, Serialize)]
pub struct AuditFinding {
    pub kind: AuditFlaw,
    /// The ids of the entries that the problem concerns.
    #[serde(flatten)]
    subjects: Value,
    pub message: String,
}

/// Every entry of every ledger, as it is stored.
pub struct AllEntries {
    pub recommendations: Vec<Recommendation>,
    pub evidence: Vec<EvidenceEntry>,
    pub assumptions: Vec<Assumption>,
    pub decisions: Vec<Decision>,
    pub milestones: Vec<Milestone>,
    pub knowledge: Vec<Knowledge>,
}

impl Ledger<'_> {
    /// Reads every ledger, or returns `None` if no entry was ever stored.
    pub fn everything(&self) -> Result<Option<AllEntries>> {
        if self.is_empty()? {
            return Ok(None);
        }
        Ok(Some(AllEntries {
            recommendations: self.all()?,
            evidence: self.all()?,
            assumptions: self.all()?,
            decisions: self.all()?,
            milestones: self.all()?,
            knowledge: self.all()?,
        }))
    }

    /// Returns the problems found, sorted in the order of [`AuditFlaw`].
    pub fn audit(&self, all: &AllEntries) -> Result<Vec<AuditFinding>> {
        let mut found = AuditFindings::default();
        found.links(all);
        let depended_on = all.recommendations.iter().flat_map(|each| &each.depends_on);
        found.relations(&all.recommendations, &self.member_dependencies(depended_on)?);
        for each in all.recommendations.iter().filter(|each| each.is_live()) {
            let Some(phase) = &each.converted_to_phase_id else { continue };
            if !knows_phase(self.project, phase)? {
                let subjects = json!({"recommendationId": each.id, "missingPhaseId": phase});
                found.add(
                    AuditFlaw::StaleConvertedPhase,
                    subjects,
                    format!("{} was converted to {phase}, which is nowhere to be found", each.id),
                );
            }
        }
        let live: HashSet<_> =
            all.recommendations.iter().filter(|each| each.is_live()).map(|each| &each.id).collect();
        let evidence = all
            .evidence
            .iter()
            .filter(|each| live.contains(&each.recommendation_id))
            .map(|each| (&each.id, &each.expires_at));
        let notes = all
            .knowledge
            .iter()
            .filter(|each| each.status == KnowledgeStatus::Active)
            .map(|each| (&each.id, &each.expires_at));
        for (id, at) in
            evidence.chain(notes).filter_map(|(id, expiry)| Some((id, expired(expiry, self.now)?)))
        {
            found.add(
                AuditFlaw::Expired,
                json!({"id": id, "expiresAt": at}),
                format!("{id} expired on {}", at.at.date()),
            );
        }
        for (path, why) in self.damage() {
            found.add(AuditFlaw::UnreadableEntry, json!({"path": path}), why);
        }
        found.0.sort_by_key(|finding| finding.kind);
        Ok(found.0)
    }
}

/// Whether a phase exists here, in a claim or in a record. The store belongs to no branch, so the phase need
/// not be in this working tree.
pub fn knows_phase(project: &Project, name: &str) -> Result<bool> {
    let Ok(phase) = name.parse::<Phase>() else { return Ok(false) };
    let store = project.store();
    Ok(project.root.join(Slice::PHASES).join(name).is_dir()
        || store
            .claims()?
            .of(phase.number())?
            .iter()
            .any(|claim| claim.slice.phase == phase && !claim.released)
        || store.view()?.phases()?.contains(&phase))
}

#[derive(Default)]
struct AuditFindings(Vec<AuditFinding>);

fn ids<E: LedgerEntry>(entries: &[E]) -> HashSet<&EntryId> {
    entries.iter().map(LedgerEntry::id).collect()
}

impl AuditFindings {
    fn add(&mut self, kind: AuditFlaw, subjects: Value, message: String) {
        self.0.push(AuditFinding { kind, subjects, message });
    }

    /// Reports each pair whose second id is not among `known`. `names` are the pair's JSON fields.
    fn dangling<'a>(
        &mut self,
        kind: AuditFlaw,
        names: [&str; 2],
        pairs: impl Iterator<Item = (&'a EntryId, &'a EntryId)>,
        known: &HashSet<&EntryId>,
    ) {
        for (from, to) in pairs.filter(|(_, to)| !known.contains(to)) {
            self.add(
                kind,
                json!({names[0]: from, names[1]: to}),
                format!("{from} names {to}, which does not exist"),
            );
        }
    }

    fn links(&mut self, all: &AllEntries) {
        let (recommendations, decisions) = (ids(&all.recommendations), ids(&all.decisions));
        let listed = |of: fn(&Recommendation) -> &Vec<EntryId>| {
            all.recommendations.iter().flat_map(move |each| of(each).iter().map(|id| (&each.id, id)))
        };
        self.dangling(
            AuditFlaw::BrokenAssumptionLink,
            ["recId", "assumptionId"],
            listed(|each| &each.assumption_ids),
            &ids(&all.assumptions),
        );
        self.dangling(
            AuditFlaw::BrokenDecisionLink,
            ["recId", "decisionId"],
            listed(|each| &each.decision_ids),
            &decisions,
        );
        self.dangling(
            AuditFlaw::BrokenEvidenceLink,
            ["recId", "evidenceId"],
            listed(|each| &each.evidence_ids),
            &ids(&all.evidence),
        );

        let assumed = all.assumptions.iter().map(|each| (&each.id, &each.recommendation_id));
        self.dangling(
            AuditFlaw::OrphanAssumption,
            ["assumptionId", "missingRecId"],
            assumed,
            &recommendations,
        );
        let decided =
            all.decisions.iter().filter_map(|each| Some((&each.id, each.recommendation_id.as_ref()?)));
        self.dangling(AuditFlaw::OrphanDecision, ["decisionId", "missingRecId"], decided, &recommendations);
        let shown = all.evidence.iter().map(|each| (&each.id, &each.recommendation_id));
        self.dangling(AuditFlaw::OrphanEvidence, ["evidenceId", "missingRecId"], shown, &recommendations);
        let replaced = all.decisions.iter().filter_map(|each| Some((&each.id, each.superseded_by.as_ref()?)));
        self.dangling(AuditFlaw::StaleSupersededBy, ["decisionId", "missingTargetId"], replaced, &decisions);
        let members =
            all.milestones.iter().flat_map(|each| each.recommendation_ids.iter().map(|id| (&each.id, id)));
        self.dangling(AuditFlaw::OrphanMilestone, ["milestoneId", "missingRecId"], members, &recommendations);
    }

    /// Reports broken relations and cycles. No command makes a cycle, but two clones can each add one half of
    /// it.
    fn relations(&mut self, all: &[Recommendation], in_members: &BTreeMap<EntryId, MemberDependency>) {
        let related = all.iter().flat_map(|each| each.relations().map(|(_, id)| (&each.id, id)));
        // What an absent member holds cannot be known, so a reference to it is not taken for broken.
        let mut known = ids(all);
        known.extend(
            in_members.values().filter(|each| each.state != DependencyState::Broken).map(|each| &each.id),
        );
        self.dangling(AuditFlaw::BrokenRelation, ["recId", "missingRecId"], related, &known);
        let (graph, mut named) = (DependencyGraph::of(all), BTreeSet::new());
        for edge in graph.cyclic_edges() {
            if !named.contains(edge.0) {
                let cycle = graph.cycle(edge);
                self.add(
                    AuditFlaw::RelationCycle,
                    json!({"ids": cycle}),
                    format!("each waits for the next: {}", arrows(&cycle)),
                );
                named.extend(cycle);
            }
        }
    }
}
