//! The page of what the project guarantees today.

use maud::{Markup, html};

use super::layout::{empty, filters, menu, sentence, tag};
use super::site::BoardSite;
use crate::base::error::Result;
use crate::base::report::list;
use crate::proof::sources::Sources;
use crate::workflow::promises::{Promise, Promises};

pub fn page(site: &BoardSite) -> Result<Markup> {
    let project = site.project;
    let mut all = Promises::landed(project)?;
    all.locate(
        project,
        &Sources::new(project, &project.config, &all.test_globs(project))?.for_display(project),
        None,
    )?;
    all.in_force.sort_by(|a, b| a.area.cmp(&b.area));
    let areas = Vec::from_iter(all.in_force.chunk_by(|a, b| a.area == b.area).map(|area| &area[0].area));
    Ok(html! {
        h1 { "Promises" }
        @for error in all.unreadable.iter().take(1) { p.notice { "Some are left out: " (sentence(&error.chain())) } }
        @if all.in_force.is_empty() && all.retired.is_empty() {
            (empty("A criterion becomes a promise when its slice lands. To adopt tests that exist already:", "draft new --from TESTS"))
        } @else {
            (filters(&[menu("area", &areas)]))
        }
        @for area in all.in_force.chunk_by(|a, b| a.area == b.area) {
            section data-group {
                h2 { (area[0].area) }
                ul.rows { @for each in area { (promise(site, each)) } }
            }
        }
        @if !all.retired.is_empty() {
            section data-group {
                h2 { "Retired" }
                ul.rows { @for each in &all.retired { (promise(site, each)) } }
            }
        }
    })
}

fn promise(site: &BoardSite, each: &Promise) -> Markup {
    html! {
        li data-item data-area=(each.area) {
            p.prose { (tag(if each.retired.is_some() { "retired" } else { each.proof.words() })) " " (each.statement()) }
            p.faint {
                (site.slice_link(&each.slice)) " " (each.criterion)
                @if !each.replaces.is_empty() { " · replaces " (list(&each.replaces)) }
            }
            @match &each.retired {
                Some(retired) => p.prose { (retired) },
                None => {
                    @for test in &each.tests { p.faint { code { (test) } } }
                    @if let Some(check) = &each.check { p.faint { "Check " code { (check) } } }
                    @if each.had_tests && each.tests.is_empty() { p.notice { "Its tests are gone." } }
                },
            }
        }
    }
}
