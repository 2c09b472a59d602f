//! The graph page draws the backlog's relations in layers, with what must come first on the left.

use std::collections::BTreeMap;

use maud::{Markup, html};
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::{DiGraphMap, UnGraphMap};

use super::backlog::{empty_backlog, keywords, openness, search_bar};
use super::layout::empty;
use super::site::{BoardPage, BoardSite};
use crate::backlog::ledger::graph::{DependencyGraph, Relation};
use crate::backlog::ledger::{EntryId, Recommendation};
use crate::base::choice::choice;

const WIDTH: usize = 250;
const COLUMN: usize = WIDTH + 70;
const ROW_GAP: usize = 16;

choice! {
    /// The reason for an arrow, which is also the CSS class of its line.
    ArrowKind {
        DependsOn = "depends-on",
        /// A part waits for what its whole depends on.
        Inherited = "inherited",
        PartOf = "part-of",
        Duplicates = "duplicates",
    }
}

/// An arrow leads from the entry that comes first to the one that waits for it.
type Arrow<'a> = (&'a EntryId, &'a EntryId, ArrowKind);

/// A cell of the drawing, which holds an entry's box or the room that an arrow needs to cross a layer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum GraphSlot<'a> {
    Entry(&'a EntryId),
    Lane { arrow: usize, layer: usize },
}

pub fn page(site: &BoardSite) -> Markup {
    let all = &site.background.recommendations;
    let graph = DependencyGraph::of(all);
    let arrows = arrows(&graph, all);
    let groups = kosaraju_scc(&UnGraphMap::<_, ArrowKind>::from_edges(&arrows));
    html! {
        h1 { "Graph" }
        @if all.is_empty() { (empty_backlog()) } @else if arrows.is_empty() {
            (empty("No recommendation is related to another. Say what waits for what:", "recommendation relate ID depends-on OTHER"))
        } @else {
            (search_bar())
            p.faint { "An arrow leads to what waits. A dashed one goes from a part to its whole, and a dotted one to a duplicate. A red one leads to a part that waits because its whole does. Entries with no relation are only in the backlog." }
            @for group in groups {
                (drawing(&graph, &Vec::from_iter(arrows.iter().copied().filter(|(from, ..)| group.contains(from)))))
            }
        }
    }
}

fn arrows<'a>(graph: &DependencyGraph<'a>, all: &'a [Recommendation]) -> Vec<Arrow<'a>> {
    let mut arrows = Vec::new();
    for each in all {
        for (relation, id) in each.relations() {
            let Some(other) = graph.get(id).filter(|other| each.is_live() || other.is_live()) else {
                continue;
            };
            arrows.push(match relation {
                Relation::PartOf => (&each.id, &other.id, ArrowKind::PartOf),
                Relation::Duplicates => (&other.id, &each.id, ArrowKind::Duplicates),
                Relation::DependsOn | Relation::Blocks => (&other.id, &each.id, ArrowKind::DependsOn),
            });
        }
        for first in graph.blockers(&each.id) {
            if each.is_open() && graph.get(first).is_some() && graph.inherited_from(&each.id, first).is_some()
            {
                arrows.push((first, &each.id, ArrowKind::Inherited));
            }
        }
    }
    arrows
}

/// Each slot's layer and row.
type SlotPositions<'a> = BTreeMap<GraphSlot<'a>, (usize, usize)>;

/// Returns the position of every slot, and the slots along each arrow.
fn arrange<'a>(arrows: &[Arrow<'a>]) -> (SlotPositions<'a>, Vec<Vec<GraphSlot<'a>>>) {
    let (order, mut layers) = (DiGraphMap::<_, ArrowKind>::from_edges(arrows), BTreeMap::new());
    // A merge can leave a cycle. Its members are laid out in turn, and one arrow points back.
    for id in kosaraju_scc(&order).into_iter().rev().flatten() {
        let before = order.neighbors_directed(id, petgraph::Incoming).filter_map(|from| layers.get(from));
        layers.insert(id, before.map(|layer| layer + 1).max().unwrap_or(0usize));
    }
    let route = |(arrow, &(from, to, _)): (usize, &Arrow<'a>)| {
        let lanes = (layers[from] + 1..layers[to]).map(|layer| GraphSlot::Lane { arrow, layer });
        Vec::from_iter([GraphSlot::Entry(from)].into_iter().chain(lanes).chain([GraphSlot::Entry(to)]))
    };
    let routes: Vec<_> = arrows.iter().enumerate().map(route).collect();
    let hops = DiGraphMap::<_, ()>::from_edges(
        routes.iter().flat_map(|route| route.array_windows().map(|&[a, b]| (a, b))),
    );
    let mut by_layer: BTreeMap<usize, Vec<GraphSlot>> = BTreeMap::new();
    for slot in hops.nodes() {
        let layer = match slot {
            GraphSlot::Entry(id) => layers[id],
            GraphSlot::Lane { layer, .. } => layer,
        };
        by_layer.entry(layer).or_default().push(slot);
    }
    let mut positions = SlotPositions::new();
    for (layer, mut slots) in by_layer {
        // Each slot goes near the average row of the slots that lead to it, which reduces crossings.
        slots.sort_by_cached_key(|&slot| {
            let rows = hops
                .neighbors_directed(slot, petgraph::Incoming)
                .filter_map(|from| Some(positions.get(&from)?.1));
            let (sum, number) = rows.fold((0, 0), |(sum, number), row| (sum + row, number + 1));
            (sum * 100 / usize::max(number, 1), slot)
        });
        positions.extend(slots.into_iter().enumerate().map(|(row, slot)| (slot, (layer, row))));
    }
    (positions, routes)
}

fn drawing<'a>(graph: &DependencyGraph<'a>, arrows: &[Arrow<'a>]) -> Markup {
    let (positions, routes) = arrange(arrows);
    let entries = arrows.iter().flat_map(|(from, to, _)| [from, to]).filter_map(|id| graph.get(id));
    let box_height = entries.map(|each| height_for(&each.title)).max().unwrap_or_default();
    let corner =
        |slot: &GraphSlot| (positions[slot].0 * COLUMN + 4, positions[slot].1 * (box_height + ROW_GAP) + 4);
    let (width, height) = positions
        .keys()
        .map(corner)
        .fold((0, 0), |(w, h), (x, y)| (w.max(x + WIDTH + 4), h.max(y + box_height + 4)));
    let path = |route: &[GraphSlot]| {
        let hop = |[from, to]: &[GraphSlot; 2]| {
            let ((x, y), (x2, y2)) = (corner(from), corner(to));
            let (start, y, y2, bend) = (x + WIDTH, y + box_height / 2, y2 + box_height / 2, x + WIDTH + 35);
            let end = if matches!(to, GraphSlot::Lane { .. }) {
                format!("h{WIDTH}")
            } else {
                "m-7,-5l7,5l-7,5".into()
            };
            format!("M{start},{y}C{bend},{y} {},{y2} {x2},{y2}{end}", x2.saturating_sub(35))
        };
        route.array_windows().map(hop).collect::<String>()
    };
    let boxes = positions.keys().filter_map(|slot| match slot {
        GraphSlot::Entry(id) => Some((graph.get(id)?, corner(slot))),
        GraphSlot::Lane { .. } => None,
    });
    html! {
        div.scroll tabindex="0" role="group" aria-label="Related recommendations" {
            svg.graph width=(width) height=(height) {
                @for (route, (from, to, kind)) in routes.iter().zip(arrows) {
                    path class=(kind) d=(path(route)) { title { (from) " before " (to) " (" (kind) ")" } }
                }
                @for (each, corner) in boxes { (node(graph, each, corner, box_height)) }
            }
        }
    }
}

/// Returns the height of a box in which a title fits. Only the browser knows the font, so this assumes a wide one,
/// and a box scrolls if its title still overflows.
fn height_for(title: &str) -> usize {
    const LINE_HEIGHT: usize = 17;
    const MOST_LINES: usize = 10;
    /// The padding, and the two lines for the column and the id.
    const REST: usize = 50;
    /// The width that a line fills on average, since it breaks only between words.
    const FILLED_WIDTH: usize = WIDTH - 60;
    let width = |c: char| match c {
        'M' | 'W' | 'm' | 'w' => 13,
        'A'..='Z' => 10,
        _ if c.is_ascii() => 7,
        _ => 14,
    };
    let lines = title.chars().map(width).sum::<usize>().div_ceil(FILLED_WIDTH);
    REST + LINE_HEIGHT * lines.clamp(1, MOST_LINES)
}

fn node<'a>(
    graph: &DependencyGraph<'a>,
    each: &'a Recommendation,
    (x, y): (usize, usize),
    height: usize,
) -> Markup {
    let column = graph.column(each);
    html! {
        foreignObject x=(x) y=(y) width=(WIDTH) height=(height) {
            a.node href=(BoardPage::Recommendation(each).file()) data-item=(keywords(each)) data-column=[column]
                data-priority=(each.priority) data-readiness=(each.readiness) data-open=(openness(each)) {
                span { (each.title) }
                small.faint { (column.map_or(each.status_text(), |it| it.to_string())) br; (each.id) }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_arrow_that_skips_a_layer_gets_a_lane_and_a_cycle_is_still_laid_out() {
        let [a, b, c] = ["a", "b", "c"].map(|id| EntryId(id.into()));
        let arrows =
            [(&a, &b), (&b, &c), (&a, &c), (&c, &b)].map(|(from, to)| (from, to, ArrowKind::DependsOn));
        let (positions, routes) = arrange(&arrows[..3]);
        assert_eq!([&a, &b, &c].map(|id| positions[&GraphSlot::Entry(id)].0), [0, 1, 2]);
        assert_ne!(positions[&routes[2][1]], positions[&GraphSlot::Entry(&b)]);
        assert_eq!(arrange(&arrows).1.len(), 4);
    }
}
