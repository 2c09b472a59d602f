//! The page of decisions, each with those that it replaced and the one that replaced it.

use maud::{Markup, html};

use super::layout::{empty, filters, menu, tag};
use super::site::{BoardPage, BoardSite, safe_name};
use crate::backlog::ledger::{Decision, DecisionStatus, EntryId};

pub fn link(each: &Decision) -> Markup {
    html! { a href={ (BoardPage::Decisions.file()) "#" (safe_name(&each.id.0)) } { (each.title) } " " (tag(each.status)) }
}

pub fn page(site: &BoardSite) -> Markup {
    let all = &site.background.decisions;
    let named = |id: &EntryId| {
        all.iter().find(|each| each.id == *id).map_or(html! { (id) " (which does not exist)" }, link)
    };
    html! {
        h1 { "Decisions" }
        @if all.is_empty() { (empty("No decision has been noted. Keep one with its reason:", "decision add --title \"...\" --rationale \"...\"")) } @else {
            (filters(&[menu("status", DecisionStatus::ALL)]))
            ul.rows {
                @for each in all.iter().rev() {
                    li id=(safe_name(&each.id.0)) data-item data-status=(each.status) {
                        h2 { (tag(each.status)) " " (each.title) }
                        p.faint { span.id { (each.id) } " · " (each.decided_at.at.date()) }
                        p.prose { (each.rationale) }
                        @if let Some(id) = &each.superseded_by { p { b { "Superseded by " } (named(id)) } }
                        @for older in all.iter().filter(|older| older.superseded_by.as_ref() == Some(&each.id)) {
                            p { b { "Supersedes " } (link(older)) }
                        }
                        @if let Some(id) = &each.recommendation_id { p { b { "About " } (site.recommendation_link(id)) } }
                    }
                }
            }
        }
    }
}
