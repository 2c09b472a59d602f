//! The recommendations as cards in the columns of the backlog.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::backlog::ledger::backlog::BacklogColumn;
use crate::backlog::ledger::graph::DependencyGraph;
use crate::backlog::ledger::{EntryId, Priority, Readiness, Recommendation, RecommendationStatus};
use crate::base::report::one_line;
use crate::model::stored::Open;

/// A backlog card is the summary of one recommendation that the `backlog` commands show.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BacklogCard {
    pub id: EntryId,
    pub title: String,
    pub status: RecommendationStatus,
    pub readiness: Readiness,
    priority: Open<Priority>,
    column: Option<BacklogColumn>,
    files: Vec<String>,
    pub blocked_by: Vec<EntryId>,
}

impl BacklogCard {
    pub fn of<'a>(graph: &DependencyGraph<'a>, each: &'a Recommendation) -> Self {
        Self {
            id: each.id.clone(),
            title: each.title.clone(),
            status: each.status,
            readiness: each.readiness,
            priority: each.priority.clone(),
            column: graph.column(each),
            files: each.affected_files.clone(),
            blocked_by: graph.blockers(&each.id).into_iter().cloned().collect(),
        }
    }

    pub fn row(&self) -> String {
        format!("{}  {}  {}  {}", self.id, self.priority, self.status, one_line(&self.title))
    }
}

pub fn cards<'a>(
    graph: &DependencyGraph<'a>,
    all: &[&'a Recommendation],
    column: BacklogColumn,
) -> Vec<BacklogCard> {
    all.iter()
        .filter(|each| graph.column(each) == Some(column))
        .map(|each| BacklogCard::of(graph, each))
        .collect()
}

pub fn columns<'a>(
    graph: &DependencyGraph<'a>,
    all: &[&'a Recommendation],
) -> BTreeMap<BacklogColumn, Vec<BacklogCard>> {
    BacklogColumn::ALL.iter().map(|&column| (column, cards(graph, all, column))).collect()
}
