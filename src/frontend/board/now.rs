//! The home page shows what needs a person, and what every worktree is doing.

use maud::{Markup, html};

use super::layout::{empty, section, tag, timestamp};
use super::site::{BoardPage, BoardSite};
use crate::backlog::ledger::Readiness;
use crate::backlog::periodic;
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::base::report::{abridged, count, list};
use crate::commands::overview::{AllWorktreesReport, WorktreeOverview};
use crate::model::record::RecordOutcome;
use crate::workflow::history::account::{AttemptAccount, SliceAccount};

const LATEST: usize = 6;

pub fn page(site: &BoardSite) -> Result<Markup> {
    let AllWorktreesReport { worktrees } = AllWorktreesReport::of(site.project)?;
    let (needs, attempts) = (needs(site, &worktrees)?, site.records.attempts());
    let latest = attempts.iter().rev().take(LATEST).map(|(account, attempt)| {
        html! {
            (tag(attempt.outcome)) " " (site.slice_link(&account.slice)) " " (account.title)
            @if !attempt.bypasses.is_empty() { " " (tag("bypassed")) }
            span.faint.end { (timestamp(&attempt.at)) }
        }
    });
    Ok(html! {
        h1 { "Needs a person" }
        @if needs.is_empty() { p.faint { "Nothing waits for you." } } @else {
            ul.rows.needs { @for need in needs { li { (need) } } }
        }
        @if site.slices.is_empty() { (empty("No work has been planned yet. Start with a plan:", "draft new --title \"...\"")) }
        h2 { "Worktrees" }
        div.grid { @for each in &worktrees { (worktree(site, each, &attempts)) } }
        (section("Latest attempts", latest))
    })
}

fn needs(site: &BoardSite, worktrees: &[WorktreeOverview]) -> Result<Vec<Markup>> {
    let mut all = Vec::new();
    for each in worktrees {
        all.extend(
            each.needs
                .iter()
                .map(|need| html! { (abridged(need, 400)) span.faint.end { (each.path.display()) } }),
        );
    }
    let conflicts = site.ledger.conflicts()?.into_iter();
    let conflicts = conflicts
        .map(|each| format!("two clones changed {} of {}; see `git cadence conflicts`", each.field, each.id));
    all.extend(
        conflicts
            .chain(periodic::notice(site.project))
            .chain(site.unimported()?)
            .map(|need| html! { (need) }),
    );
    let open = || site.background.recommendations.iter().filter(|each| each.is_open());
    let waiting = [
        (open().filter(|each| each.needs_attention()).count(), "to look at again", "column=needs-attention"),
        (
            open().filter(|each| each.readiness == Readiness::NeedsDecision).count(),
            "to decide on",
            "readiness=needs-decision",
        ),
    ];
    for (number, why, filter) in waiting.into_iter().filter(|(number, ..)| *number > 0) {
        all.push(html! { a href={ (BoardPage::Backlog.file()) "?" (filter) } { (count(number, "recommendation")) " " (why) } });
    }
    Ok(all)
}

fn worktree(
    site: &BoardSite,
    each: &WorktreeOverview,
    attempts: &[(&SliceAccount, &AttemptAccount)],
) -> Markup {
    let last =
        |slice: &Slice| attempts.iter().rfind(|(account, _)| account.slice == *slice).map(|(_, it)| it);
    html! {
        article.card {
            h3 { (each.branch.as_deref().unwrap_or("detached")) " " (tag(each.loop_position.map_or("unknown", |it| it.as_str()))) @if each.settling { " " (tag("settling")) } }
            p.faint.id { (each.path.display()) }
            @for open in &each.slices {
                p { (site.slice_link(&open.slice)) " " (open.title.as_deref().unwrap_or_default()) @if open.parked { " " (tag("parked")) } }
                label.faint {
                    progress value=(open.tasks_done) max=(open.tasks.max(1)) {}
                    " " (open.tasks_done) " of " (count(open.tasks, "task")) " done"
                }
                @if let Some(attempt) = last(&open.slice).filter(|it| it.outcome == RecordOutcome::Refused) {
                    p { (tag(attempt.outcome)) " by " (list(attempt.refusals().map(|row| &row.gate))) ", " (timestamp(&attempt.at)) }
                }
            }
            @if each.slices.is_empty() { p.faint { "No slice is open here." } }
            @if let Some(job) = &each.unfinished {
                p { "Job " (job.id) " " (tag(job.state)) }
                ul.tight {
                    @for task in job.tasks.iter().map(|task| &task.outcome) {
                        li { (task.id) " " (tag(task.state)) " " (abridged(task.reason.as_deref().unwrap_or_default(), 200)) }
                    }
                }
            }
        }
    }
}
