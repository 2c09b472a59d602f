//! `milestone status`: where each member's phase stands, in any worktree.

use std::path::PathBuf;

use serde::Serialize;

use crate::backlog::ledger::{EntryId, Milestone};
use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::report::{Report, Text};
use crate::commands::ledger::EntryArgs;
use crate::model::project::Project;
use crate::model::state::{Loop, LoopPosition};
use crate::workflow::Context;

choice! {
    /// A member's stage says whether its recommendation has a phase, and whether a worktree has that phase.
    MemberStage { NotConverted = "not-yet-converted", NoWorktree = "no-worktree-found", Resolved = "resolved" }
}

/// The report of `milestone status` gives the state of each member.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MilestoneProgress {
    ok: bool,
    milestone_id: EntryId,
    phases: Vec<MemberProgress>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct MemberProgress {
    recommendation_id: EntryId,
    status: MemberStage,
    #[serde(skip_serializing_if = "Option::is_none")]
    phase_id: Option<String>,
    #[serde(flatten)]
    worktree: Option<MemberWorktree>,
    recommendation_status: String,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
struct MemberWorktree {
    source: &'static str,
    worktree_path: PathBuf,
    worktree_branch: Option<String>,
    live_loop_position: LoopPosition,
    settled: bool,
    #[serde(skip)]
    phase: Option<String>,
}

impl MemberWorktree {
    fn of(project: &Project, source: &'static str) -> Result<Self> {
        let here = Loop::read(project)?;
        Ok(Self {
            source,
            worktree_path: project.repo.root.clone(),
            worktree_branch: project.repo.branch()?,
            live_loop_position: here.position(),
            settled: here.position() == LoopPosition::Idle,
            phase: here.phase().map(ToString::to_string),
        })
    }
}

pub fn run(cx: &Context, target: EntryArgs) -> Result<MilestoneProgress> {
    cx.reading(|ledger| {
        let (milestone, all) = (ledger.find::<Milestone>(&target.id)?, ledger.recommendations()?);
        let mut worktrees = vec![MemberWorktree::of(ledger.project, "local")?];
        for sibling in ledger.project.siblings()? {
            worktrees.push(MemberWorktree::of(&sibling, "sibling")?);
        }
        let member = |id: EntryId| {
            let found = all.iter().find(|each| each.id == id);
            let phase_id = found.and_then(|each| each.converted_to_phase_id.clone());
            let owners = worktrees.iter().filter(|each| phase_id.is_some() && each.phase == phase_id);
            let worktree = owners.min_by_key(|each| each.settled).cloned();
            let status = match (&phase_id, &worktree) {
                (None, _) => MemberStage::NotConverted,
                (_, None) => MemberStage::NoWorktree,
                _ => MemberStage::Resolved,
            };
            let recommendation_status = found.map_or("missing".into(), |each| each.status_text());
            MemberProgress { recommendation_id: id, status, phase_id, worktree, recommendation_status }
        };
        Ok(MilestoneProgress {
            ok: true,
            milestone_id: milestone.id,
            phases: milestone.recommendation_ids.into_iter().map(member).collect(),
        })
    })
}

impl Report for MilestoneProgress {
    fn text(&self, out: &mut Text) {
        out.line(&self.milestone_id);
        for each in &self.phases {
            let phase = each.phase_id.as_ref().map(|phase| format!("{phase}  ")).unwrap_or_default();
            let place = each.worktree.as_ref().map_or(each.status.to_string(), |found| {
                let state =
                    if found.settled { "settled".into() } else { format!("in {}", found.live_loop_position) };
                format!("{state} at {}", found.worktree_path.display())
            });
            out.line(format!("  {}  {}  {phase}{place}", each.recommendation_id, each.recommendation_status));
        }
    }
}
