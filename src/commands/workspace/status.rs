//! `workspace status`: each member's loop, and the size of its backlog.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{MemberText, WorkspaceArgs, WorkspaceReport};
use crate::backlog::ledger::backlog::BacklogColumn;
use crate::backlog::ledger::graph::DependencyGraph;
use crate::base::error::Result;
use crate::base::report::{Text, count, list, one_line};
use crate::model::plan::Frontmatter;
use crate::model::plan_set::PlanSet;
use crate::workflow::Context;
use crate::workflow::backlog::situation::LoopOverview;
use crate::workflow::workspace::MemberSummary;

/// How far one member's work has come.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MemberStatus {
    branch: Option<String>,
    /// The loop of its worktree. A fetched copy has none, since a loop is never shared.
    #[serde(rename = "loop")]
    overview: Option<LoopOverview>,
    landed_slices: usize,
    /// The number of recommendations in each column that has any.
    backlog: BTreeMap<BacklogColumn, usize>,
}

pub fn run(cx: &Context, args: WorkspaceArgs) -> Result<WorkspaceReport<MemberStatus>> {
    args.ask(cx, |member| {
        let (project, graph) = (member.ledger.project, DependencyGraph::of(member.recommendations));
        let mut backlog = BTreeMap::new();
        for column in member.recommendations.iter().filter_map(|each| graph.column(each)) {
            *backlog.entry(column).or_default() += 1;
        }
        let mut landed = BTreeMap::new();
        for tip in project.integration_tips()? {
            let plans = PlanSet::at(project, Some(tip))?.texts.into_iter();
            landed.extend(plans.filter(|(_, text)| Frontmatter::read(text).record.is_some()));
        }
        Ok(MemberStatus {
            branch: project.repo.branch()?,
            overview: (!member.is_a_copy).then(|| LoopOverview::of(Some(project))),
            landed_slices: landed.len(),
            backlog,
        })
    })
}

impl MemberText for MemberStatus {
    fn text(&self, _: &MemberSummary, out: &mut Text) {
        if let Some(overview) = &self.overview {
            let branch = self.branch.as_deref().unwrap_or("detached");
            out.line(one_line(&format!("Loop: {} ({branch})", overview.summary())));
        }
        out.line(format!("Landed: {}", count(self.landed_slices, "slice")));
        let columns = list(self.backlog.iter().map(|(column, number)| format!("{number} {column}")));
        out.line(format!("Backlog: {}", if columns.is_empty() { "empty" } else { &columns }));
    }
}
