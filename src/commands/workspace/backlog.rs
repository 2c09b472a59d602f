//! `workspace backlog`: what can start in each member, and what the rest waits for.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{MemberText, WorkspaceArgs, WorkspaceReport};
use crate::backlog::ledger::backlog::BacklogColumn;
use crate::backlog::ledger::graph::DependencyGraph;
use crate::base::error::Result;
use crate::base::report::{Text, Tone, one_line};
use crate::workflow::Context;
use crate::workflow::backlog::cards::{BacklogCard, columns};
use crate::workflow::workspace::MemberSummary;

/// One member's recommendations, in the columns of `backlog board`.
#[derive(Serialize)]
pub struct MemberBacklog {
    columns: BTreeMap<BacklogColumn, Vec<BacklogCard>>,
}

pub fn run(cx: &Context, args: WorkspaceArgs) -> Result<WorkspaceReport<MemberBacklog>> {
    args.ask(cx, |member| {
        let (graph, ordered) =
            (DependencyGraph::of(member.recommendations), member.ledger.in_order(member.recommendations)?);
        Ok(MemberBacklog { columns: columns(&graph, &ordered) })
    })
}

impl MemberText for MemberBacklog {
    fn text(&self, _: &MemberSummary, out: &mut Text) {
        for (column, cards) in self.columns.iter().filter(|(_, cards)| !cards.is_empty()) {
            out.line(format!("{column} ({})", cards.len()));
            for card in cards {
                out.line(format!("  {}", card.row()));
                if *column == BacklogColumn::Blocked {
                    for id in &card.blocked_by {
                        out.toned(Tone::Faint, format!("    waits for {}", one_line(&id.0)));
                    }
                }
            }
        }
        if out.lines.is_empty() {
            out.line("The backlog is empty.");
        }
    }
}
