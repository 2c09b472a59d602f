//! What the main commands print, whole. After a change of wording, run the tests with `INSTA_UPDATE=always`
//! and review the diff of `snapshots/`.

use insta::assert_snapshot;
use regex::Regex;

use crate::support::*;

/// Runs each command line, and returns what a terminal would show, less the ids and times of this run.
fn transcript(shop: &Sandbox, lines: &[&str]) -> String {
    let mut shown = String::new();
    for line in lines {
        let ran = shop.run("git", &format!("cadence {line}"));
        shown +=
            &format!("$ git cadence {line}\n{}{}[exit {}]\n\n", ran.stderr, ran.stdout, ran.code.unwrap());
    }
    let varying = [
        (r"\b[0-9a-f]{7,40}\b", "<id>"),
        (r"\d{4}-\d\d-\d\d([T ][\d:.]+Z?)?", "<time>"),
        (r"\b[\d.]+ ?m?s\b", "<duration>"),
    ];
    for (pattern, stand_in) in varying {
        shown = Regex::new(pattern).unwrap().replace_all(&shown, stand_in).into_owned();
    }
    shown
}

#[test]
fn an_honest_slice_from_approval_to_the_check() {
    let shop = Sandbox::shop();
    let mut shown = transcript(shop.drafted(), &["draft approve", "status", "next"]);
    shop.write("src/price.sh", CAPPED).write("tests/cap.sh", CAP_TEST);
    shown += &transcript(&shop, &["done T1", "explain settle", "verify baseline", "settle"]);
    shown += &transcript(
        shop.commit("Cap the discount"),
        &[CHECK, &format!("{CHECK} --format markdown"), "show", "log"],
    );
    assert_snapshot!(shown);
}

#[test]
fn a_settle_that_the_quick_gates_refuse() {
    let shop = Sandbox::shop();
    shop.set("boundaryEnforcement", "block").set("skillAudit.required", "tdd").approved();
    shop.write("stray.txt", "").replace(PLAN, "Then it is 0", "Then it is small");
    assert_snapshot!(transcript(&shop, &["done T1", "explain settle", "settle"]));
}

#[test]
fn a_test_that_fails_and_one_that_proves_nothing() {
    let shop = Sandbox::shop();
    let mut shown = transcript(shop.built().replace("src/price.sh", "> 100", "> 200"), &["settle"]);
    shown += &transcript(
        shop.replace("tests/cap.sh", "150", "100"),
        &["settle", "settle --allow baseline:AC-1:obvious"],
    );
    assert_snapshot!(shown);
}

#[test]
fn a_check_that_fails_in_each_format() {
    let shop = Sandbox::shop();
    shop.settled()
        .replace("tests/cap.sh", "assert_is", "echo")
        .write("src/tax.sh", "")
        .commit("Blunt the test");
    let [text, markdown, github] =
        ["text", "markdown", "github"].map(|format| format!("{CHECK} --require-plan --format {format}"));
    assert_snapshot!(transcript(&shop, &[&text, &markdown, &github]));
}

#[test]
fn the_front_page() {
    assert_snapshot!(transcript(&Sandbox::shop(), &["-h"]));
}
