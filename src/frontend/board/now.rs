//! The home page shows what needs a person, and what every worktree is doing.

use maud::{Markup, html};

use super::layout::{badges, command_to_run, empty, need_text, section, sentence, tag, timestamp, toned_tag};
use super::now_summary::{NowNeed, NowSummary};
use super::site::BoardSite;
use crate::base::error::Result;
use crate::base::report::{abridged, count, list};
use crate::commands::overview::WorktreeOverview;
use crate::workflow::history::stage::SliceStage;

pub fn page(site: &BoardSite) -> Result<Markup> {
    let summary = NowSummary::of(site)?;
    let latest = summary.latest.iter().map(|attempt| {
        html! {
            (badges(attempt.headline)) " " (site.slice_link(&attempt.slice)) " " (attempt.title)
            span.faint.end { (timestamp(&attempt.at)) }
        }
    });
    Ok(html! {
        h1 { "Needs a person" }
        @if summary.needs.is_empty() { p.faint { "Nothing waits for you." } } @else {
            ul.rows.needs { @for each in &summary.needs { li { (need(each, &summary)) } } }
        }
        @if site.slices.is_empty() { (empty("No work has been planned yet. Start with a plan:", "draft new --title \"...\"")) }
        h2 { "Worktrees" }
        div.grid { @for each in &summary.worktrees { (worktree(site, each, &summary)) } }
        (section("Latest attempts", latest))
    })
}

fn need(each: &NowNeed, summary: &NowSummary) -> Markup {
    html! {
        @if let Some(link) = &each.link {
            a.end href=(link) { @if each.need.slice.is_some() { "Open the slice" } @else { "Show" } }
        }
        p.prose { (need_text(&each.need)) }
        @for gate in summary.gates_behind(&each.need) { p.prose.faint { (gate.gate) ": " (sentence(&gate.detail)) } }
        (command_to_run(&each.need.command, each.worktree.as_deref()))
    }
}

fn worktree(site: &BoardSite, each: &WorktreeOverview, summary: &NowSummary) -> Markup {
    html! {
        article.card {
            h3 { (each.branch.as_deref().unwrap_or("detached")) " " (toned_tag(each.loop_position.map_or("unknown", |it| it.as_str()), "plain")) @if each.settling { " " (tag("settling")) } }
            p.faint.id { (each.path.display()) }
            @for open in &each.slices {
                p { (tag(open.stage)) " " (site.slice_link(&open.slice)) " " (open.title.as_deref().unwrap_or_default()) @if open.parked { " " (tag("parked")) } }
                label.faint {
                    progress value=(open.tasks_done) max=(open.tasks.max(1)) {}
                    " " (open.tasks_done) " of " (count(open.tasks, "task")) " done"
                }
                @if let Some(attempt) = summary.refusal_of(&open.slice) {
                    p { "Refused by " (list(&attempt.refused_by)) ", " (timestamp(&attempt.at)) }
                }
            }
            @match &each.spec {
                Some(slice) => p { (tag(SliceStage::Spec)) " " (site.slice_link(slice)) },
                None => @if each.slices.is_empty() { p.faint { "No slice is open here." } },
            }
            @if let Some(job) = &each.unfinished {
                p { "Job " (job.id) " " (tag(job.state)) }
                ul.tight {
                    @for task in job.tasks.iter().map(|task| &task.outcome) {
                        li { (task.id) " " (tag(task.state)) " " (sentence(&abridged(task.reason.as_deref().unwrap_or_default(), 200))) }
                    }
                }
            }
        }
    }
}
