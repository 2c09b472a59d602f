//! The list of slices.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::layout::{badges, date, empty, filters, menu, sentence, tag};
use super::site::BoardSite;
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::model::record::{RecordOutcome, Verdict};
use crate::workflow::history::account::SliceAccount;
use crate::workflow::history::stage::{SliceHeadline, SliceStage};

pub fn page(site: &BoardSite) -> Result<Markup> {
    let mut closing: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (account, attempt) in site.records.attempts() {
        if attempt.outcome != RecordOutcome::Refused {
            closing.entry(&account.slice).or_default().push((account, attempt));
        }
    }
    // Most slices were closed once, and their record is in the cache. Which of several counts takes the details.
    let rows = site.slices.iter().rev().map(|slice| match closing.get(slice).map(Vec::as_slice) {
        Some([(account, attempt)]) if !site.loops.is_open(slice) => {
            row(site, account, SliceHeadline::of_attempt(attempt))
        }
        _ => row_from_details(site, slice),
    });
    Ok(html! {
        h1 { "Slices" }
        @if site.slices.is_empty() { (empty("A slice is one plan, and there is none yet. Start with:", "draft new --title \"...\"")) } @else {
            (filters(&[menu("stage", SliceStage::ALL), menu("verdict", Verdict::ALL), menu("bypassed", &["yes", "no"])]))
            ul.rows { @for row in rows { (row) } }
        }
    })
}

fn row_from_details(site: &BoardSite, slice: &Slice) -> Markup {
    match site.details(slice) {
        Ok(details) => row(site, &details.account, details.headline),
        Err(error) => {
            html! { li data-item { (tag("problem")) " " (site.slice_link(slice)) " " (sentence(&error.chain())) } }
        }
    }
}

/// Returns the text that a search matches in addition to what a row shows.
fn keywords(account: &SliceAccount) -> String {
    let criteria = account.criteria.iter().map(|criterion| &criterion.name);
    let all = [&account.objective].into_iter().chain(&account.ticket).chain(criteria);
    Vec::from_iter(all.map(String::as_str)).join(" ")
}

fn row(site: &BoardSite, account: &SliceAccount, headline: SliceHeadline) -> Markup {
    html! {
        li data-item=(keywords(account)) data-stage=(headline.stage) data-verdict=[headline.verdict]
            data-bypassed=(if headline.is_bypassed { "yes" } else { "no" }) {
            (site.slice_link(&account.slice)) " " (account.title)
            div.faint {
                (badges(headline))
                @if let Some(attempt) = account.attempt.as_ref().filter(|it| SliceStage::after(it.outcome) == headline.stage) {
                    @if attempt.outcome == RecordOutcome::Settled { " " (account.tally()) }
                    @if attempt.imported { " · imported, with no proof" }
                    span.end { (date(&attempt.at)) }
                }
            }
        }
    }
}
