//! The layout around every page, and the small components that several pages use.

use std::fmt::Display;
use std::path::Path;
use std::sync::LazyLock;

use base64::Engine;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::site::{BoardPage, BoardSite};
use crate::base::error::Error;
use crate::base::report::escape_controls;
use crate::base::time::Time;
use crate::model::record::Verdict;
use crate::workflow::history::needs::{NeedKind, PersonNeed};
use crate::workflow::history::stage::SliceHeadline;

/// This tag marks a page as ours, so that an export never overwrites a user's file.
pub const GENERATOR: &str = r#"<meta name="generator" content="git cadence board">"#;
const STYLE: &str = include_str!("board.css");
const SCRIPT: &str = include_str!("board.js");

/// The content security policy lets the browser run only our script and load nothing, even if some text gets
/// past the escaping.
static POLICY: LazyLock<String> = LazyLock::new(|| {
    let [style, script] = [STYLE, SCRIPT].map(|text| {
        base64::engine::general_purpose::STANDARD.encode(Sha256::digest(text.replace("\r\n", "\n")))
    });
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
    )
});

fn document(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                (PreEscaped(GENERATOR))
                meta http-equiv="Content-Security-Policy" content=(*POLICY);
                meta name="referrer" content="no-referrer";
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body { (body) script { (PreEscaped(SCRIPT)) } }
        }
    };
    escape_controls(&page.into_string().replace("\r\n", "\n"))
}

pub fn page(site: &BoardSite, page: &BoardPage, content: Markup) -> String {
    let section = match page {
        BoardPage::Slice(_) => &BoardPage::Slices,
        BoardPage::Recommendation(_) => &BoardPage::Backlog,
        main => main,
    };
    let name = site.project.name();
    let body = html! {
        a.skip href="#content" { "Skip to the content" }
        header {
            strong { (name) }
            nav aria-label="Pages" {
                @for each in &BoardPage::MAIN {
                    a href=(each.file()) aria-current=[(each == section).then_some("page")] { (each.title()) }
                }
            }
            span #pulse .faint role="status" {
                @if !site.is_served { "As of " (timestamp(&Time::now().to_string())) }
            }
        }
        main #content data-live[site.is_served && *page == BoardPage::Now] {
            @for notice in &site.notices { p.notice { (sentence(notice)) } }
            (content)
        }
    };
    document(&format!("{} · {name}", page.title()), body)
}

/// Renders an error page that reveals nothing about the project. `home` is the path of the board, for a visitor who
/// has shown that they know it.
pub fn error_page(error: &Error, home: Option<&str>) -> String {
    let body = html! {
        @if let Some(home) = home {
            header {
                nav aria-label="Pages" {
                    @for each in &BoardPage::MAIN { a href={ (home) (each.file()) } { (each.title()) } }
                }
            }
        }
        main #content {
            (failure(error))
            @if let Some(home) = home { p { a href=(home) { "Back to the board" } } }
        }
    };
    document("git cadence", body)
}

pub fn failure(error: &Error) -> Markup {
    html! {
        h1 { "This page cannot be shown" }
        p.notice.prose { (sentence(&error.chain())) }
        @for hint in &error.hints { p { (sentence(hint)) } }
    }
}

/// Renders one of our own messages, which put code between backticks. What a user wrote is shown as typed instead.
pub fn sentence(text: &(impl Display + ?Sized)) -> Markup {
    let text = text.to_string();
    let parts: Vec<_> = text.split('`').collect();
    html! {
        @for (at, part) in parts.iter().enumerate() {
            @if at % 2 == 0 { (part) } @else if at + 1 < parts.len() { code { (part) } } @else { "`" (part) }
        }
    }
}

/// Renders the message of a page that has no items, with the command that adds one.
pub fn empty(what: &str, command: &str) -> Markup {
    html! { div.empty { p { (what) } p { code { "git cadence " (command) } } } }
}

/// Renders a status badge. The word carries the meaning, and the colour only repeats it.
pub fn tag(word: impl Display) -> Markup {
    let word = word.to_string();
    let tone = match word.to_lowercase().as_str() {
        "pass" | "passed" | "done" | "ready" | "active" | "shipped" | "proven" => "good",
        "fail" | "failed" | "refused" | "blocked" | "lost" | "critical" | "over-budget" | "problem" => "bad",
        "review" | "bypassed" | "warned" | "not checked" | "weakly proven" | "not proven" => "warn",
        "high" | "needs_context" | "needs-attention" => "warn",
        "spec" | "draft" | "build" | "running" | "settling" | "checking" | "underway" | "in_progress" => {
            "busy"
        }
        _ => "plain",
    };
    toned_tag(word, tone)
}

/// Renders a badge with the colour of the CSS class `tone`.
pub fn toned_tag(word: impl Display, tone: &str) -> Markup {
    html! { span class={ "tag " (tone) } { (word) } }
}

/// Renders a slice's stage and verdict. Settling says nothing about how well it went, so only the verdict is green.
pub fn badges(headline: SliceHeadline) -> Markup {
    html! {
        (tag(headline.stage))
        @if let Some((verdict, words)) = headline.verdict.zip(headline.verdict_words()) {
            " " (toned_tag(words, match verdict { Verdict::Pass => "good", Verdict::Review => "warn", Verdict::Fail => "bad" }))
        }
        @if headline.is_bypassed { " " (tag("bypassed")) }
    }
}

/// Renders the text of something that waits for a person. A question and a task's notes are a user's own words.
pub fn need_text(need: &PersonNeed) -> Markup {
    match need.kind {
        NeedKind::Question | NeedKind::Task => html! { (need.text) },
        _ => sentence(&need.text),
    }
}

/// Renders a command, and the worktree in which to run it.
pub fn command_to_run(command: &str, worktree: Option<&Path>) -> Markup {
    html! {
        p {
            code.command { (command) }
            @if let Some(path) = worktree { span.faint { " in " span.id { (path.display()) } } }
        }
    }
}

/// Formats a stored time as its date in UTC.
pub fn date(stored: &str) -> String {
    stored.parse().map_or_else(|_| stored.to_owned(), Time::date)
}

/// Formats a stored time to the minute.
pub fn timestamp(stored: &str) -> String {
    let minute = |time: Time| format!("{:.16} UTC", time.to_string().replace('T', " "));
    stored.parse().map_or_else(|_| stored.to_owned(), minute)
}

/// Renders a search box, and a menu for each of the `data-` attributes that the page's items have.
pub fn filters(menus: &[(&str, Vec<String>)]) -> Markup {
    html! {
        search hidden {
            label { "Search" input type="search" name="q" placeholder="Press /"; }
            @for (name, values) in menus {
                label {
                    (name)
                    select name=(name) { option value="" { "any" } @for value in values { option { (value) } } }
                }
            }
            output.faint {}
        }
    }
}

pub fn menu<'a>(name: &'a str, values: &[impl Display]) -> (&'a str, Vec<String>) {
    (name, values.iter().map(ToString::to_string).collect())
}

/// Renders a heading and a list, or nothing if there are no items.
pub fn section(heading: &str, items: impl IntoIterator<Item = impl maud::Render>) -> Markup {
    let mut items = items.into_iter().peekable();
    html! { @if items.peek().is_some() { h2 { (heading) } ul.rows { @for item in items { li { (item) } } } } }
}
