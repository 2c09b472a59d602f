//! The board's backlog and graph, and what its searches and filters are given to work on.

use regex::Regex;

use crate::board::{Html, Site};
use crate::support::*;

pub const WIDE_TITLE: &str =
    "MOVE THE WHOLE WAREHOUSE WORKFLOW 在庫管理の仕組みを新しい倉庫へ移す before winter comes";

/// A part of an epic that depends on a base. One more entry waits for a decision, and one was rejected while it did.
pub fn related_shop() -> Sandbox {
    let shop = Sandbox::shop();
    let [part, epic, base] = ["Part", WIDE_TITLE, "Base"].map(|title| shop.recommend(title, ""));
    shop.ok(&format!("recommendation relate {part} part-of {epic}"));
    shop.ok(&format!("recommendation relate {epic} depends-on {base}"));
    let [_, dropped] =
        ["Undecided", "Dropped"].map(|title| shop.recommend(title, "--readiness needs-decision"));
    shop.ok(&format!("recommendation promote {dropped} --status rejected"));
    shop
}

/// The left edge of an entry's box in the graph, and the address of its page.
fn node(graph: &Html, title: &str) -> (usize, String) {
    let pattern =
        format!(r#"<foreignObject x="(\d+)"[^>]*><a class="node" href="([^"]+)"[^>]*><span>{title}</span>"#);
    let found = Regex::new(&pattern).unwrap().captures(&graph.0).unwrap_or_else(|| panic!("{}", graph.0));
    (found[1].parse().unwrap(), found[2].into())
}

#[test]
fn a_part_is_drawn_after_what_its_whole_depends_on_and_its_page_names_that() {
    let site = Site::of(&related_shop());
    let graph = site.page("graph");
    let [base, part, epic] = ["Base", "Part", WIDE_TITLE].map(|title| node(&graph, title));
    assert!(base.0 < part.0 && part.0 < epic.0);
    assert_eq!(graph.0.matches("<path class=\"inherited\"").count(), 1);
    let reason = format!("Base, as a part of {WIDE_TITLE}");
    site.page(&part.1).says("Column blocked").section("Waits for").says(&reason).has(&base.1);
    site.page("backlog").says(&format!("Waits for {reason}"));
    site.page(&base.1).omits("Waits for");
}

#[test]
fn the_number_to_decide_on_is_the_number_that_its_link_opens() {
    let site = Site::of(&related_shop());
    let row = site.page("index").row("to decide on");
    row.says("1 recommendation to").has("href=\"backlog.html?readiness=needs-decision&amp;open=yes\"");
    let cards = |attributes: &str| site.page("backlog").0.matches(attributes).count();
    assert_eq!(cards("data-readiness=\"needs-decision\""), 2);
    assert_eq!(cards("data-readiness=\"needs-decision\" data-open=\"yes\""), 1);
}

#[test]
fn a_slice_can_be_searched_by_its_objective_and_its_criteria() {
    let shop = Sandbox::shop();
    let keywords = "data-item=\"No price is negative. The discount is capped\"";
    Site::of(shop.built()).page("slices").has(keywords);
    shop.ok("settle");
    Site::of(&shop).page("slices").has(keywords);
}
