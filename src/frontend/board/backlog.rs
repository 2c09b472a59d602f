//! The backlog page, in columns, and a page for each recommendation.

use maud::{Markup, html};

use super::decisions;
use super::layout::{empty, filters, menu, section, tag};
use super::site::{BoardPage, BoardSite};
use crate::backlog::ledger::backlog::BacklogColumn;
use crate::backlog::ledger::graph::DependencyGraph;
use crate::backlog::ledger::{Assumption, EvidenceEntry, Priority, Readiness, Recommendation};
use crate::base::error::Result;
use crate::base::report::{count, list};

pub fn search_bar() -> Markup {
    filters(&[
        menu("column", BacklogColumn::ALL),
        menu("priority", Priority::ALL),
        menu("readiness", Readiness::ALL),
        menu("open", &["yes", "no"]),
    ])
}

/// Returns the value that the menu `open` looks for.
pub fn openness(each: &Recommendation) -> &'static str {
    if each.is_open() { "yes" } else { "no" }
}

/// Some recommendations that wait for a person, with a link that lists exactly those.
pub struct WaitingRecommendations {
    pub text: String,
    pub command: &'static str,
    pub link: String,
}

pub fn waiting(site: &BoardSite) -> Vec<WaitingRecommendations> {
    let all = &site.background.recommendations;
    let graph = DependencyGraph::of(all);
    let (column, readiness) = (BacklogColumn::NeedsAttention, Readiness::NeedsDecision);
    let groups = [
        (
            all.iter().filter(|each| graph.column(each) == Some(column)).count(),
            "to look at again",
            "recommend",
            format!("column={column}"),
        ),
        (
            all.iter().filter(|each| each.is_open() && each.readiness == readiness).count(),
            "to decide on",
            "recommendation promote ID --status accepted --readiness ready-for-milestone",
            format!("readiness={readiness}&open=yes"),
        ),
    ];
    let groups = groups.into_iter().filter(|(number, ..)| *number > 0);
    Vec::from_iter(groups.map(|(number, why, command, filter)| WaitingRecommendations {
        text: format!("{} {why}", count(number, "recommendation")),
        command,
        link: format!("{}?{filter}", BoardPage::Backlog.file()),
    }))
}

pub fn empty_backlog() -> Markup {
    empty(
        "The backlog is empty. Note something that might be done:",
        "recommendation add --title \"...\" --summary \"...\"",
    )
}

/// Returns the text that a search matches in addition to what a card shows.
pub fn keywords(each: &Recommendation) -> String {
    [&each.title, &each.summary]
        .into_iter()
        .chain(&each.affected_areas)
        .chain(&each.affected_files)
        .fold(String::new(), |all, it| all + it + " ")
}

pub fn page(site: &BoardSite) -> Result<Markup> {
    let all = &site.background.recommendations;
    let (graph, ordered) = (DependencyGraph::of(all), site.ledger.in_order(all)?);
    let closed: Vec<_> = all.iter().rev().filter(|each| graph.column(each).is_none()).collect();
    Ok(html! {
        h1 { "Backlog" }
        @if all.is_empty() { (empty_backlog()) } @else {
            (search_bar())
            div.columns {
                @for &column in BacklogColumn::ALL {
                    @let cards = Vec::from_iter(ordered.iter().filter(|each| graph.column(each) == Some(column)));
                    @if !cards.is_empty() {
                        section data-group {
                            h2 { (column.as_str().replace('-', " ")) " " span.faint data-count { (cards.len()) } }
                            @for each in cards { (card(site, &graph, each)) }
                        }
                    }
                }
            }
            @if !closed.is_empty() {
                details data-group {
                    summary { "Closed " span.faint data-count { (closed.len()) } }
                    div.grid { @for each in closed { (card(site, &graph, each)) } }
                }
            }
        }
    })
}

fn card<'a>(site: &BoardSite, graph: &DependencyGraph<'a>, each: &'a Recommendation) -> Markup {
    html! {
        article.card data-item=(keywords(each)) data-column=[graph.column(each)] data-priority=(each.priority) data-readiness=(each.readiness) data-open=(openness(each)) {
            a href=(BoardPage::Recommendation(each).file()) { (each.title) }
            p { (tag(&each.priority)) " " span.faint { (each.status) " · " span.id { (each.id) } } }
            @for blocker in blockers(site, graph, each) { p.faint { "Waits for " (blocker) } }
        }
    }
}

/// Renders what an entry still waits for, and for an inherited dependency, the whole that it comes from.
fn blockers<'a>(site: &BoardSite, graph: &DependencyGraph<'a>, each: &'a Recommendation) -> Vec<Markup> {
    let blocker = |id| {
        html! {
            (site.recommendation_link(id))
            @if let Some(whole) = graph.inherited_from(&each.id, id) {
                ", as a part of " (site.recommendation_link(whole))
            }
        }
    };
    graph.blockers(&each.id).into_iter().map(blocker).collect()
}

pub fn recommendation_page(site: &BoardSite, each: &Recommendation) -> Result<Markup> {
    let (evidence, assumptions) = (site.ledger.all::<EvidenceEntry>()?, site.ledger.all::<Assumption>()?);
    let evidence = evidence.iter().filter(|it| it.recommendation_id == each.id);
    let assumptions = assumptions.iter().filter(|it| it.recommendation_id == each.id);
    let outward = each
        .relations()
        .map(|(relation, id)| html! { "This " (tag(relation)) " " (site.recommendation_link(id)) });
    let inward = site.background.recommendations.iter().flat_map(|other| {
        let named = other.relations().filter(|(_, id)| **id == each.id);
        named.map(|(relation, _)| html! { (site.recommendation_link(&other.id)) " " (tag(relation)) " this" })
    });
    let slices =
        site.slices.iter().filter(|slice| each.converted_to_phase_id == Some(slice.phase.to_string()));
    let graph = DependencyGraph::of(&site.background.recommendations);
    let column = graph.column(each);
    let waits_for = if each.is_open() { blockers(site, &graph, each) } else { Vec::new() };
    let facts = [
        ("Column", list(column)),
        ("Priority", each.priority.to_string()),
        ("Readiness", each.readiness.to_string()),
        ("Decay", list([each.decay_state.to_string()].iter().chain(&each.decay_reason))),
        ("Areas", list(&each.affected_areas)),
        ("Files", list(&each.affected_files)),
        ("Links", list(&each.links)),
        ("Shipped as", list(&each.shipped_ref)),
        ("Added", each.created_at.at.date()),
    ];
    Ok(html! {
        p.faint.id { (each.id) }
        h1 { (each.title) " " (tag(each.status_text())) }
        p.prose { (each.summary) }
        dl { @for (name, value) in facts.iter().filter(|(_, value)| !value.is_empty()) { dt { (name) } dd { (value) } } }
        (section("Waits for", waits_for))
        (section("Relations", outward.chain(inward)))
        (section("Slices", slices.map(|slice| site.slice_link(slice))))
        (section("Decisions", site.background.decisions.iter().filter(|it| it.is_about(each)).map(decisions::link)))
        (section("Assumptions", assumptions.map(|it| html! { (tag(it.status)) " " (it.text) })))
        (section("Evidence", evidence.map(|it| html! { (tag(&it.kind)) " " span.prose { (it.summary) } " " span.faint.id { (list(&it.path)) } })))
    })
}
