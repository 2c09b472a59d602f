//! The list of slices.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::layout::{empty, filters, menu, tag};
use super::site::BoardSite;
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::model::record::RecordOutcome;
use crate::workflow::history::account::SliceAccount;
use crate::workflow::history::slice_details::SliceStage;

pub fn page(site: &BoardSite) -> Result<Markup> {
    let mut closed = BTreeMap::new();
    for (account, attempt) in
        site.records.attempts().into_iter().filter(|(_, it)| it.outcome != RecordOutcome::Refused)
    {
        closed.insert(&account.slice, (account, attempt.outcome));
    }
    let rows = site.slices.iter().rev().map(|slice| match closed.get(slice) {
        Some((account, outcome)) if site.worktree_of(slice).is_none() => {
            row(site, account, SliceStage::of(None, Some(*outcome)))
        }
        _ => open_row(site, slice),
    });
    Ok(html! {
        h1 { "Slices" }
        @if site.slices.is_empty() { (empty("A slice is one plan, and there is none yet. Start with:", "draft new --title \"...\"")) } @else {
            (filters(&[menu("stage", SliceStage::ALL), menu("bypassed", &["yes", "no"])]))
            ul.rows { @for row in rows { (row) } }
        }
    })
}

fn open_row(site: &BoardSite, slice: &Slice) -> Markup {
    match super::slice::details(site, slice) {
        Ok(details) => row(site, &details.account, details.stage),
        Err(error) => {
            html! { li data-item { (tag("problem")) " " (site.slice_link(slice)) " " (error.chain()) } }
        }
    }
}

fn row(site: &BoardSite, account: &SliceAccount, stage: SliceStage) -> Markup {
    let is_bypassed = !account.bypasses().is_empty();
    html! {
        li data-item data-stage=(stage) data-bypassed=(if is_bypassed { "yes" } else { "no" }) {
            (tag(stage)) " " (site.slice_link(&account.slice)) " " (account.title)
            @if is_bypassed { " " (tag("bypassed")) }
            @if let Some(attempt) = &account.attempt {
                span.faint.end { (account.proof()) " · " (format!("{:.10}", attempt.at)) }
            }
        }
    }
}
