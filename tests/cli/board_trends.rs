//! The board's charts. The records with chosen times are imported, since a settle takes its time from the clock.

use serde_json::{Value, json};

use crate::board::{Html, Site};
use crate::import::summary;
use crate::support::*;

/// The trends of a project with one settled slice for each of `summaries`, seen from a time zone far from UTC.
fn trends(summaries: &[Value]) -> Html {
    let shop = Sandbox::shop();
    for (number, fields) in (1..).zip(summaries) {
        let (phase, id) = (format!("{number:02}-old"), format!("{number:02}-01"));
        shop.write(&format!(".cadence/phases/{phase}/{id}-DRAFT.md"), &plan(&phase, &id, "`src/price.sh`"));
        shop.write(&format!(".cadence/phases/{phase}/{id}-SUMMARY.json"), &summary(&id, fields.clone()));
    }
    shop.ok("import");
    Site::of(&shop.env("TZ", "Pacific/Auckland")).page("trends")
}

fn at(times: &[&str]) -> Html {
    trends(&Vec::from_iter(times.iter().map(|time| json!({"completedAt": time}))))
}

/// The rows of a chart's table, starting with its headings.
fn table(page: &Html, title: &str) -> Vec<String> {
    page.section(title)
        .0
        .split("<tr>")
        .skip(1)
        .map(|row| Html(row.split("</tr>").next().unwrap().into()).text())
        .collect()
}

#[test]
fn a_day_ends_at_midnight_in_utc_and_an_idle_day_keeps_its_place() {
    let page = at(&[
        "2026-02-27T00:00:00.000Z",
        "2026-02-28T23:59:59.999Z",
        "2026-03-01T00:00:00.000Z",
        "2026-03-01T00:30:00+02:00",
        "2026-03-02T20:00:00-05:00",
        "yesterday",
    ]);
    let days = ["2026-02-27 1", "2026-02-28 2", "2026-03-01 1", "2026-03-02 0", "2026-03-03 1"];
    for (title, series) in [
        ("Attempts and refusals", "From settled"),
        ("Evidence of settled criteria", "From executed"),
        ("Verdicts of settled slices", "From review"),
    ] {
        assert_eq!(table(&page, title), [&[series][..], &days].concat());
    }
    page.says("A bar is a day in UTC").says("leave out 1 record with no valid date");
    assert_eq!(page.section("Attempts and refusals").0.matches("<rect").count(), 4);
}

#[test]
fn more_than_forty_days_are_drawn_as_weeks_that_start_on_monday() {
    let forty_days = at(&["2026-03-01T12:00:00Z", "2026-04-09T23:59:59Z"]);
    assert_eq!(table(forty_days.says("A bar is a day"), "Attempts and refusals").len(), 1 + 40);

    let page =
        at(&["2026-03-01T23:59:59Z", "2026-03-02T00:00:00Z", "2026-03-08T23:59:59Z", "2026-04-10T00:00:00Z"]);
    let weeks = table(page.says("A bar is a week"), "Attempts and refusals");
    assert_eq!(weeks[1..4], ["2026-02-23 1", "2026-03-02 2", "2026-03-09 0"]);
    assert_eq!(weeks.last().unwrap(), "2026-04-06 1");
}

#[test]
fn a_gate_is_ranked_by_its_name_whichever_criteria_it_was_bypassed_for() {
    let bypassing = |gates: &[&str]| {
        let bypass = |gate| json!({"gate": gate, "flag": "--some-flag", "reason": "Why", "severity": "warn"});
        json!({"gateBypasses": Vec::from_iter(gates.iter().map(bypass))})
    };
    let page = trends(&[
        bypassing(&["soft-cap", "evidence-floor:AC-1", "evidence-floor:AC-2"]),
        bypassing(&["soft-cap", "evidence-floor:AC-3"]),
    ]);
    let rows = page.section("Gates that were bypassed").rows();
    let expected = ["evidence-floor 3 times, in 2 slices", "soft-cap 2 times, in 2 slices"];
    assert_eq!(Vec::from_iter(rows.iter().map(Html::text)), expected);
}

#[test]
fn a_reopened_slice_counts_once_by_its_last_record() {
    let shop = Sandbox::shop();
    shop.built().replace(PLAN, "No price is", "No price at all is").ok("settle --allow draft-read");
    Site::of(&shop).page("trends").says("review 1").says("bypasses 1").says("draft-read 1 time");

    shop.ok("draft reopen");
    shop.ok("draft approve");
    shop.ok("settle");
    let page = Site::of(&shop).page("trends");
    page.says("executed 1").says("settled 1").says("replaced by a later record 1");
    page.says("pass 1").omits("review 1").says("bypasses 0").omits("draft-read");

    shop.ok("draft reopen");
    shop.ok("draft abandon --reason Unwanted");
    Site::of(&shop)
        .page("trends")
        .says("replaced by a later record 2")
        .says("abandoned 1")
        .omits("executed 1");
}
