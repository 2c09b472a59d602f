//! `backlog`: the recommendations as a plan of work.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::backlog::ledger::backlog::BacklogColumn;
use crate::backlog::ledger::graph::{DependencyGraph, Relation};
use crate::backlog::ledger::{EntryId, Ledger, Milestone, Readiness, Recommendation, waves};
use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::report::{Report, Text, abridged, list, one_line};
use crate::commands::args::format::FormatArgs;
use crate::workflow::Context;
use crate::workflow::backlog::cards::{BacklogCard, cards, columns};

fn write_group<'a>(
    out: &mut Text,
    heading: impl std::fmt::Display,
    cards: impl IntoIterator<Item = &'a BacklogCard>,
) {
    out.line(heading);
    for card in cards {
        out.line(format!("  {}", card.row()));
    }
}

/// Calls `with` on the dependency graph and on the live recommendations in backlog order.
fn with_backlog<T>(
    cx: &Context,
    with: impl for<'a> FnOnce(&Ledger, &DependencyGraph<'a>, Vec<&'a Recommendation>) -> Result<T>,
) -> Result<T> {
    cx.reading(|ledger| {
        let all = ledger.recommendations()?;
        with(ledger, &DependencyGraph::of(&all), ledger.in_order(&all)?)
    })
}

/// The report of `backlog ready` lists the recommendations that can start now.
#[derive(Serialize)]
pub struct ReadyReport {
    ready: Vec<BacklogCard>,
}

pub fn ready(cx: &Context) -> Result<ReadyReport> {
    with_backlog(cx, |_, graph, all| Ok(ReadyReport { ready: cards(graph, &all, BacklogColumn::Ready) }))
}

impl Report for ReadyReport {
    fn text(&self, out: &mut Text) {
        for card in &self.ready {
            out.line(card.row());
        }
        if self.ready.is_empty() {
            out.line("Nothing can start now.");
        }
    }
}

/// The report of `backlog blocked` groups recommendations by what blocks them.
#[derive(Serialize)]
pub struct BlockedReport {
    blocked: Vec<BlockedGroup>,
}

#[derive(Serialize)]
struct BlockedGroup {
    /// The blocking recommendation, or `None` for the entries whose readiness is `blocked`.
    blocker: Option<EntryId>,
    about: String,
    entries: Vec<BacklogCard>,
}

pub fn blocked(cx: &Context) -> Result<BlockedReport> {
    with_backlog(cx, |_, graph, all| {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for card in cards(graph, &all, BacklogColumn::Blocked) {
            let marked_blocked = (card.readiness == Readiness::Blocked).then_some(None);
            for blocker in card.blocked_by.iter().cloned().map(Some).chain(marked_blocked) {
                groups.entry(blocker).or_default().push(card.clone());
            }
        }
        let describe = |(blocker, entries): (Option<EntryId>, _)| {
            let about = match blocker.as_ref().map(|id| (id, graph.get(id))) {
                None => "Marked as blocked".into(),
                Some((id, None)) => match graph.member_dependency(id) {
                    Some(dependency) => one_line(&format!("Waiting for {dependency}")),
                    None => format!("Waiting for {id}, which does not exist"),
                },
                Some((id, Some(each))) => {
                    format!("Waiting for {id} ({}) {}", each.status_text(), one_line(&each.title))
                }
            };
            BlockedGroup { blocker, about, entries }
        };
        let mut blocked: Vec<_> = groups.into_iter().map(describe).collect();
        blocked.sort_by_key(|each| std::cmp::Reverse(each.entries.len()));
        Ok(BlockedReport { blocked })
    })
}

impl Report for BlockedReport {
    fn text(&self, out: &mut Text) {
        for each in &self.blocked {
            write_group(out, &each.about, &each.entries);
        }
        if self.blocked.is_empty() {
            out.line("Nothing is blocked.");
        }
    }
}

/// The report of `backlog board` lists the recommendations in each column.
#[derive(Serialize)]
pub struct BoardReport {
    columns: BTreeMap<BacklogColumn, Vec<BacklogCard>>,
}

pub fn board(cx: &Context) -> Result<BoardReport> {
    with_backlog(cx, |_, graph, all| Ok(BoardReport { columns: columns(graph, &all) }))
}

impl Report for BoardReport {
    fn text(&self, out: &mut Text) {
        for (column, cards) in &self.columns {
            write_group(out, format!("{column} ({})", cards.len()), cards);
        }
    }
}

#[derive(clap::Args, Debug)]
pub struct WavesArgs {
    /// Only the members of this milestone, by its id or its name
    milestone: Option<String>,
    #[command(flatten)]
    _format: FormatArgs,
}

/// The report of `backlog waves` groups recommendations that can be worked on at the same time.
#[derive(Serialize)]
pub struct WavesReport {
    waves: Vec<BacklogWave>,
    unassessed: Vec<UnassessedCard>,
    blocked: Vec<BacklogCard>,
}

#[derive(Serialize)]
struct BacklogWave {
    wave: usize,
    entries: Vec<BacklogCard>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct UnassessedCard {
    #[serde(flatten)]
    card: BacklogCard,
    earliest_wave: usize,
}

pub fn waves(cx: &Context, args: WavesArgs) -> Result<WavesReport> {
    with_backlog(cx, |ledger, graph, mut all| {
        let find = |typed: &String| {
            let named =
                ledger.all::<Milestone>()?.into_iter().rfind(|each| each.name.eq_ignore_ascii_case(typed));
            named.map_or_else(|| ledger.find(typed), Ok)
        };
        let milestone = args.milestone.as_ref().map(find).transpose()?;
        all.retain(|each| {
            matches!(
                graph.column(each),
                Some(
                    BacklogColumn::Ready
                        | BacklogColumn::Blocked
                        | BacklogColumn::Underway
                        | BacklogColumn::Settled
                )
            ) && milestone.as_ref().is_none_or(|milestone| milestone.recommendation_ids.contains(&each.id))
        });
        let plan = waves::WaveSchedule::of(graph, &all);
        let cards = |entries: Vec<_>| entries.into_iter().map(|each| BacklogCard::of(graph, each)).collect();
        let unassessed = plan.unassessed.into_iter().map(|(each, wave)| UnassessedCard {
            card: BacklogCard::of(graph, each),
            earliest_wave: wave + 1,
        });
        let waves = (1..).zip(plan.waves).filter(|(_, entries)| !entries.is_empty());
        Ok(WavesReport {
            waves: waves.map(|(wave, entries)| BacklogWave { wave, entries: cards(entries) }).collect(),
            unassessed: unassessed.collect(),
            blocked: cards(plan.blocked),
        })
    })
}

impl Report for WavesReport {
    fn text(&self, out: &mut Text) {
        for each in &self.waves {
            write_group(out, format!("Wave {}", each.wave), &each.entries);
        }
        if !self.unassessed.is_empty() {
            out.line("In no wave, since they name no files");
            for each in &self.unassessed {
                out.line(format!("  {}  (wave {} or later)", each.card.row(), each.earliest_wave));
            }
        }
        if !self.blocked.is_empty() {
            out.line("Blocked by something in no wave");
        }
        for card in &self.blocked {
            let by = if card.blocked_by.is_empty() { "its readiness".into() } else { list(&card.blocked_by) };
            out.line(format!("  {}  (blocked by {by})", card.row()));
        }
        if out.lines.is_empty() {
            out.line("There is nothing to do.");
        }
    }
}

choice! {
    /// A graph format is a value of `backlog graph --format`.
    GraphFormat { Dot = "dot", Mermaid = "mermaid", Json = "json" }
}

#[derive(clap::Args, Debug)]
pub struct GraphArgs {
    /// For Graphviz, for Mermaid, or as nodes and edges
    #[arg(long, default_value = "dot")]
    format: GraphFormat,
}

/// The report of `backlog graph` gives the recommendations and the relations between them.
#[derive(Serialize)]
pub struct BacklogGraph {
    nodes: Vec<BacklogCard>,
    edges: Vec<BacklogEdge>,
    #[serde(skip)]
    format: GraphFormat,
}

#[derive(Serialize)]
struct BacklogEdge {
    from: EntryId,
    relation: Relation,
    to: EntryId,
}

pub fn graph(cx: &Context, args: GraphArgs) -> Result<BacklogGraph> {
    with_backlog(cx, |_, graph, all| {
        let (mut nodes, mut edges) = (BTreeMap::new(), Vec::new());
        for each in all {
            nodes.insert(&each.id, each);
            for (relation, other) in
                each.relations().filter_map(|(relation, id)| Some((relation, graph.get(id)?)))
            {
                nodes.insert(&other.id, other);
                edges.push(BacklogEdge { from: each.id.clone(), relation, to: other.id.clone() });
            }
        }
        edges.sort_by_cached_key(|edge| (edge.from.clone(), edge.to.clone()));
        Ok(BacklogGraph {
            nodes: nodes.into_values().map(|each| BacklogCard::of(graph, each)).collect(),
            edges,
            format: args.format,
        })
    })
}

impl Report for BacklogGraph {
    fn text(&self, out: &mut Text) {
        // Nodes are named by number, because an id can be any text.
        let node = |id: &EntryId| format!("n{}", self.nodes.partition_point(|card| card.id < *id));
        let lines = |card: &BacklogCard| {
            [abridged(&card.title, 60), format!("{} ({})", one_line(&card.id.0), card.status)]
        };
        if self.format == GraphFormat::Mermaid {
            let escape = |text: String| -> String {
                text.chars()
                    .map(|c| if "\"#<>&`\\%$".contains(c) { format!("#{};", u32::from(c)) } else { c.into() })
                    .collect()
            };
            out.line("flowchart LR");
            for card in &self.nodes {
                out.line(format!("  {}[\"{}\"]", node(&card.id), lines(card).map(escape).join("<br>")));
            }
            for edge in &self.edges {
                out.line(format!("  {} -->|{}| {}", node(&edge.from), edge.relation, node(&edge.to)));
            }
        } else {
            let escape = |text: String| text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
            out.line("digraph backlog {\n  rankdir=LR;\n  node [shape=box];");
            for card in &self.nodes {
                out.line(format!(
                    "  {} [label=\"{}\"];",
                    node(&card.id),
                    lines(card).map(escape).join("\\n")
                ));
            }
            for edge in &self.edges {
                out.line(format!(
                    "  {} -> {} [label=\"{}\"];",
                    node(&edge.from),
                    node(&edge.to),
                    edge.relation
                ));
            }
            out.line("}");
        }
    }
}
