//! The home page shows what needs a person, and what every worktree is doing.

use maud::{Markup, html};

use super::layout::{empty, section, tag, timestamp};
use super::now_summary::{NowNeed, NowSummary};
use super::site::BoardSite;
use crate::base::error::Result;
use crate::base::report::{abridged, count, list};
use crate::commands::overview::WorktreeOverview;

pub fn page(site: &BoardSite) -> Result<Markup> {
    let summary = NowSummary::of(site)?;
    let latest = summary.latest.iter().map(|attempt| {
        html! {
            (tag(attempt.outcome)) " " (site.slice_link(&attempt.slice)) " " (attempt.title)
            @if attempt.bypassed { " " (tag("bypassed")) }
            span.faint.end { (timestamp(&attempt.at)) }
        }
    });
    Ok(html! {
        h1 { "Needs a person" }
        @if summary.needs.is_empty() { p.faint { "Nothing waits for you." } } @else {
            ul.rows.needs { @for each in &summary.needs { li { (need(each)) } } }
        }
        @if site.slices.is_empty() { (empty("No work has been planned yet. Start with a plan:", "draft new --title \"...\"")) }
        h2 { "Worktrees" }
        div.grid { @for each in &summary.worktrees { (worktree(site, each, &summary)) } }
        (section("Latest attempts", latest))
    })
}

fn need(each: &NowNeed) -> Markup {
    html! {
        @if let Some(link) = &each.link { a href=(link) { (each.text) } } @else { (each.text) }
        @if let Some(path) = &each.worktree { span.faint.end { (path.display()) } }
    }
}

fn worktree(site: &BoardSite, each: &WorktreeOverview, summary: &NowSummary) -> Markup {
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
                @if let Some(attempt) = summary.refusal_of(&open.slice) {
                    p { (tag(attempt.outcome)) " by " (list(&attempt.refused_by)) ", " (timestamp(&attempt.at)) }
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
