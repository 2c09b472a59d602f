//! Charts over time: evidence, refusals and bypasses.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};

use super::layout::{empty, section};
use super::site::BoardSite;
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::base::report::count;
use crate::base::time::Time;
use crate::model::policy::Evidence;
use crate::model::record::{RecordOutcome, Verdict};
use crate::workflow::history::account::{AttemptAccount, SliceAccount};

/// A period's first date, and the attempts within the period.
type Period<'a> = (String, Vec<(&'a SliceAccount, &'a AttemptAccount)>);
/// A chart series has a name, the CSS class of its colour, and a function that counts it in one attempt.
type Series<'a> = (&'a str, &'a str, Box<dyn Fn(&SliceAccount, &AttemptAccount) -> usize + 'a>);

const MAX_BARS: i64 = 40;

pub fn page(site: &BoardSite) -> Result<Markup> {
    let attempts = site.records.attempts();
    let (days, periods) = periods(&attempts)?;
    let (Some((first, _)), Some((last, _))) = (periods.first(), periods.last()) else {
        return Ok(
            html! { h1 { "Trends" } (empty("The charts start with the first attempt to settle:", "settle")) },
        );
    };
    // A slice that was reopened has closed more than once, and only its last closing record counts.
    let closing = attempts.iter().filter(|(_, attempt)| attempt.outcome != RecordOutcome::Refused);
    let last_closed: BTreeMap<_, _> =
        closing.map(|(account, attempt)| (&account.slice, attempt.record)).collect();
    let counts = &|account: &SliceAccount, attempt: &AttemptAccount| {
        attempt.outcome == RecordOutcome::Settled && last_closed.get(&account.slice) == Some(&attempt.record)
    };

    let of_verdict = |&verdict: &Verdict| -> Series {
        let tally = move |account: &SliceAccount, attempt: &AttemptAccount| {
            usize::from(counts(account, attempt) && attempt.verdict == Some(verdict))
        };
        (verdict.as_str(), verdict.as_str(), Box::new(tally))
    };
    let graded = |name, colour, level: Option<Evidence>| -> Series {
        let tally = move |account: &SliceAccount, attempt: &AttemptAccount| {
            let passed = account.criteria.iter().filter(|each| each.verdict == Some(Verdict::Pass));
            let of_level = passed.filter(|each| each.evidence == level);
            if counts(account, attempt) { of_level.count() } else { 0 }
        };
        (name, colour, Box::new(tally))
    };
    let levels = Evidence::ALL.iter().rev().map(|&level| graded(level.as_str(), level.as_str(), Some(level)));
    let in_doubt = move |account: &SliceAccount, attempt: &AttemptAccount| {
        let others = account.criteria.iter().filter(|each| each.verdict != Some(Verdict::Pass));
        if counts(account, attempt) { others.count() } else { 0 }
    };
    let in_doubt: Series = ("flagged or failed", "review", Box::new(in_doubt));
    let evidence: Vec<_> = levels.chain([graded("not graded", "none", None), in_doubt]).collect();
    let ended = |name, colour, outcome, is_counted| -> Series {
        let tally = move |account: &SliceAccount, attempt: &AttemptAccount| {
            usize::from(attempt.outcome == outcome && counts(account, attempt) == is_counted)
        };
        (name, colour, Box::new(tally))
    };
    let outcomes = [
        ended("settled", "settled", RecordOutcome::Settled, true),
        ended("replaced by a later record", "replaced", RecordOutcome::Settled, false),
        ended("refused", "refused", RecordOutcome::Refused, false),
        ended("abandoned", "abandoned", RecordOutcome::Abandoned, false),
    ];
    let bypasses: Series = (
        "bypasses",
        "bypassed",
        Box::new(|account, it| if counts(account, it) { it.bypasses.len() } else { 0 }),
    );

    let refused =
        attempts.iter().flat_map(|(account, it)| it.refusals().map(|gate| (&*gate.gate, &account.slice)));
    let settled = attempts.iter().filter(|(account, it)| counts(account, it));
    let bypassed =
        settled.flat_map(|(account, it)| it.bypasses.iter().map(|each| (each.gate_name(), &account.slice)));
    let undated = attempts.len() - periods.iter().map(|(_, within)| within.len()).sum::<usize>();
    Ok(html! {
        h1 { "Trends" }
        p.faint {
            "These charts cover every record in the store, whichever branch it is from. A bar is "
            @match days { 1 => "a day", 7 => "a week", _ => { (days) " days" } } " in UTC. "
            @if first == last { "There is one, for " (first) "." } @else { "The first starts on " (first) ", and the last on " (last) "." }
            @if attempts.iter().any(|(_, it)| it.imported) { " An imported record holds no proof, so its verdict is review at best." }
            @if undated > 0 { " They leave out " (count(undated, "record")) " with no valid date." }
        }
        (chart("Verdicts of settled slices", &periods, &Vec::from_iter(Verdict::ALL.iter().map(of_verdict))))
        (chart("Evidence of settled criteria", &periods, &evidence))
        (chart("Attempts and refusals", &periods, &outcomes))
        (chart("Bypasses in settled slices", &periods, &[bypasses]))
        div.pair {
            div { (ranked("Gates that refused", refused)) }
            div { (ranked("Gates that were bypassed", bypassed)) }
        }
    })
}

/// Returns the length of a period in days, and the periods. Those with no attempts are kept, so that the axis
/// is even.
fn periods<'a>(attempts: &[(&'a SliceAccount, &'a AttemptAccount)]) -> Result<(i64, Vec<Period<'a>>)> {
    // Day 4 of the Unix epoch was a Monday, so weeks that are counted from it start on Mondays.
    const A_MONDAY: i64 = 4;
    let dated = attempts.iter().filter_map(|each| Some((each.1.at.parse::<Time>().ok()?.day(), *each)));
    let dated: Vec<_> = dated.collect();
    let all_days = || dated.iter().map(|(day, _)| *day);
    let (Some(first), Some(last)) = (all_days().min(), all_days().max()) else { return Ok((1, Vec::new())) };
    let days = if last - first < MAX_BARS { 1 } else { 7 * ((last - first) / (7 * MAX_BARS) + 1) };
    let period = |number: i64| {
        let start = number * days + A_MONDAY;
        let within = dated.iter().filter(|(day, _)| (start..start + days).contains(day));
        Ok((Time::at_second(start * 86_400)?.date(), within.map(|(_, each)| *each).collect()))
    };
    let [first, last] = [first, last].map(|day| (day - A_MONDAY).div_euclid(days));
    Ok((days, (first..=last).map(period).collect::<Result<_>>()?))
}

fn chart(title: &str, periods: &[Period], series: &[Series]) -> Markup {
    const TOP: f64 = 20.0;
    const HEIGHT: f64 = 140.0;
    let tally = |(_, within): &Period| {
        Vec::from_iter(
            series.iter().map(|(.., of)| within.iter().map(|(account, it)| of(account, it)).sum::<usize>()),
        )
    };
    let values: Vec<_> = periods.iter().map(tally).collect();
    let most = values.iter().map(|bar| bar.iter().sum::<usize>()).max().unwrap_or(0);
    // A chart has room for at least twelve bars, so that a few do not grow wide. Widths are percentages, so
    // that the text keeps its size on a narrow screen.
    let (step, unit) = (100.0 / periods.len().max(12) as f64, HEIGHT / most.max(1) as f64);
    let percent = |value: f64| format!("{value:.2}%");
    let used = |at: &usize| series.len() == 1 || values.iter().any(|bar| bar[*at] > 0);
    let shown: Vec<_> = (0..series.len()).filter(used).collect();
    html! {
        figure {
            figcaption {
                h2 { (title) }
                @for &at in &shown { span class={ "key " (series[at].1) } { (series[at].0) " " (values.iter().map(|bar| bar[at]).sum::<usize>()) } }
            }
            svg.chart width="100%" height="182" role="img" aria-label={ (title) ". The numbers follow in a table." } {
                @for y in [TOP, TOP + HEIGHT] { line x1="0" x2="100%" y1=(y) y2=(y) {} }
                text.faint x="0" y=(TOP - 6.0) { (most.max(1)) }
                @for (place, ((date, _), bar)) in periods.iter().zip(&values).enumerate() {
                    @for &at in shown.iter().filter(|at| bar[**at] > 0) {
                        @let above = bar[..=at].iter().sum::<usize>() as f64;
                        rect class=(series[at].1) x=(percent(step * (place as f64 + 0.1))) width=(percent(step * 0.8))
                            y=(format!("{:.1}", TOP + HEIGHT - above * unit)) height=(format!("{:.1}", bar[at] as f64 * unit)) {
                            title { (date) ": " (bar[at]) " " (series[at].0) }
                        }
                    }
                }
                @if let Some((date, _)) = periods.first() { text.faint x="0" y="177" { (date) } }
                @if let [_, _, _, _, _, .., (date, _)] = periods {
                    text.faint x=(percent(step * periods.len() as f64)) y="177" text-anchor="end" { (date) }
                }
            }
            details {
                summary { "As a table" }
                div.scroll { table {
                    tr { th { "From" } @for &at in &shown { th { (series[at].0) } } }
                    @for ((date, _), bar) in periods.iter().zip(&values) { tr { th { (date) } @for &at in &shown { td { (bar[at]) } } } }
                } }
            }
        }
    }
}

/// Lists gates by how often they occur, each with the number of slices that it occurs in.
fn ranked<'a>(heading: &str, gates: impl Iterator<Item = (&'a str, &'a Slice)>) -> Markup {
    let mut counts: BTreeMap<_, (usize, BTreeSet<_>)> = BTreeMap::new();
    for (gate, slice) in gates {
        let (times, slices) = counts.entry(gate).or_default();
        *times += 1;
        slices.insert(slice);
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, (times, slices))| std::cmp::Reverse((*times, slices.len())));
    let rows = counts.iter().map(|(gate, (times, slices))| {
        html! { (gate) " " span.end { (count(*times, "time")) span.faint { ", in " (count(slices.len(), "slice")) } } }
    });
    section(heading, rows)
}
