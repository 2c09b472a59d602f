//! The graph page draws the backlog's relations in layers, with what must come first on the left.

use std::collections::BTreeMap;

use maud::{Markup, html};
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::{DiGraphMap, UnGraphMap};

use super::backlog::{empty_backlog, keywords, search_bar};
use super::layout::empty;
use super::site::{BoardPage, BoardSite};
use crate::backlog::ledger::graph::{DependencyGraph, Relation};
use crate::backlog::ledger::{EntryId, Recommendation};
use crate::base::report::abridged;

const WIDTH: usize = 250;
const HEIGHT: usize = 52;
const COLUMN: usize = WIDTH + 70;
const ROW: usize = HEIGHT + 16;

/// An arrow leads from the entry that comes first to the one that waits for it.
type Arrow<'a> = (&'a EntryId, &'a EntryId, Relation);

/// A cell of the drawing, which holds an entry's box or the room that an arrow needs to cross a layer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum GraphSlot<'a> {
    Entry(&'a EntryId),
    Lane { arrow: usize, layer: usize },
}

pub fn page(site: &BoardSite) -> Markup {
    let all = &site.background.recommendations;
    let (graph, mut arrows) = (DependencyGraph::of(all), Vec::new());
    for each in all {
        for (relation, other) in
            each.relations().filter_map(|(relation, id)| Some((relation, graph.get(id)?)))
        {
            let (first, then) = if relation == Relation::PartOf { (each, other) } else { (other, each) };
            if first.is_live() || then.is_live() {
                arrows.push((&first.id, &then.id, relation));
            }
        }
    }
    let groups = kosaraju_scc(&UnGraphMap::<_, Relation>::from_edges(&arrows));
    html! {
        h1 { "Graph" }
        @if all.is_empty() { (empty_backlog()) } @else if arrows.is_empty() {
            (empty("No recommendation is related to another. Say what waits for what:", "recommendation relate ID depends-on OTHER"))
        } @else {
            (search_bar())
            p.faint { "An arrow leads to what waits. A dashed one goes from a part to its whole, and a dotted one to a duplicate. Entries with no relation are only in the backlog." }
            @for group in groups {
                (drawing(&graph, &Vec::from_iter(arrows.iter().copied().filter(|(from, ..)| group.contains(from)))))
            }
        }
    }
}

/// Each slot's layer and row.
type SlotPositions<'a> = BTreeMap<GraphSlot<'a>, (usize, usize)>;

/// Returns the position of every slot, and the slots along each arrow.
fn arrange<'a>(arrows: &[Arrow<'a>]) -> (SlotPositions<'a>, Vec<Vec<GraphSlot<'a>>>) {
    let (order, mut layers) = (DiGraphMap::<_, Relation>::from_edges(arrows), BTreeMap::new());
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
    let corner = |slot: &GraphSlot| (positions[slot].0 * COLUMN + 4, positions[slot].1 * ROW + 4);
    let (width, height) = positions
        .keys()
        .map(corner)
        .fold((0, 0), |(w, h), (x, y)| (w.max(x + WIDTH + 4), h.max(y + HEIGHT + 4)));
    let path = |route: &[GraphSlot]| {
        let hop = |[from, to]: &[GraphSlot; 2]| {
            let ((x, y), (x2, y2)) = (corner(from), corner(to));
            let (start, y, y2, bend) = (x + WIDTH, y + HEIGHT / 2, y2 + HEIGHT / 2, x + WIDTH + 35);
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
                @for (route, (from, to, relation)) in routes.iter().zip(arrows) {
                    path class=(relation) d=(path(route)) { title { (from) " before " (to) " (" (relation) ")" } }
                }
                @for (each, corner) in boxes { (node(graph, each, corner)) }
            }
        }
    }
}

fn node<'a>(graph: &DependencyGraph<'a>, each: &'a Recommendation, (x, y): (usize, usize)) -> Markup {
    let column = graph.column(each);
    html! {
        a href=(BoardPage::Recommendation(each).file()) data-item=(keywords(each)) data-column=[column] data-priority=(each.priority) data-readiness=(each.readiness) {
            title { (each.title) }
            svg x=(x) y=(y) width=(WIDTH) height=(HEIGHT) {
                rect x="1" y="1" width=(WIDTH - 2) height=(HEIGHT - 2) rx="6" {}
                text x="12" y="22" { (abridged(&each.title, 32)) }
                text.faint x="12" y="40" { (column.map_or(each.status_text(), |it| it.to_string())) " · " (abridged(&each.id.0, 22)) }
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
            [(&a, &b), (&b, &c), (&a, &c), (&c, &b)].map(|(from, to)| (from, to, Relation::DependsOn));
        let (positions, routes) = arrange(&arrows[..3]);
        assert_eq!([&a, &b, &c].map(|id| positions[&GraphSlot::Entry(id)].0), [0, 1, 2]);
        assert_ne!(positions[&routes[2][1]], positions[&GraphSlot::Entry(&b)]);
        assert_eq!(arrange(&arrows).1.len(), 4);
    }
}
