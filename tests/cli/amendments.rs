//! Moving the goalposts leaves a trace.

use crate::support::*;

fn traces(shop: &Sandbox) -> Vec<String> {
    let proof = shop.record("PROOF.json");
    proof["traces"].as_array().unwrap().iter().map(|trace| trace["kind"].as_str().unwrap().into()).collect()
}

#[test]
fn line_ends_are_no_change_to_a_plan() {
    let shop = Sandbox::shop();
    shop.built().replace(PLAN, "\n", "\r\n").ok("settle run");
    assert!(shop.read(PLAN).contains("status: SETTLED\r\nrecord: "));
    shop.replace(PLAN, "\r\n", "\n").commit("Cap").ok(CHECK);
}

#[test]
fn a_changed_plan_shows_its_diff_and_needs_approval_again() {
    let shop = Sandbox::shop();
    shop.built().replace(PLAN, "action: cap it", "action: clamp it");
    shop.exits(1, "settle run").says("+- action: clamp it").says("draft approve");
    shop.ok("draft approve").says("-- action: cap it");
    shop.ok("settle run");
    shop.ok("summary render").says("+- action: clamp it");
}

#[test]
fn changing_what_a_criterion_demands_needs_a_reason() {
    let second = "### AC-2: More\nGiven a\nWhen b\nThen c\n\n## Tasks";
    for (old, new) in [
        ("Then it is 0", "Then it is small"),
        ("Then it is 0", "Then it is 0\n- proof: preserves"),
        ("Then it is 0", "Then it is 0\n- check: true"),
        (second, "## Tasks"),
    ] {
        let shop = Sandbox::shop();
        shop.drafted().replace(PLAN, "## Tasks", second).ok("draft approve");
        shop.replace(PLAN, old, new).exits(1, "draft approve").says("--reason");
        shop.ok("undo");
        shop.exits(1, "draft approve").says("--reason");
        shop.ok("draft approve --reason 'the owner agreed'");
    }
}

#[test]
fn the_record_and_the_check_keep_the_reason() {
    let shop = Sandbox::shop();
    shop.built()
        .replace(PLAN, "Then it is 0", "Then it is free")
        .ok("draft approve --reason 'plainer words'");
    shop.ok("settle run");
    shop.ok("summary render").says("plainer words").says("+Then it is free");
    shop.commit("Cap").ok(CHECK).says("plainer words");
}

#[test]
fn a_test_edited_after_a_refusal_is_flagged() {
    let shop = Sandbox::shop();
    shop.built().replace("tests/cap.sh", "\" 0", "\" 1").exits(1, "settle run");
    shop.write("tests/cap.sh", CAP_TEST).ok("settle run").says("was edited after the refused attempt");
    assert_eq!(traces(&shop), ["test-edited-after-refusal"]);
}

#[test]
fn tests_that_went_and_rules_that_changed_are_flagged() {
    type Change = fn(&Sandbox) -> &Sandbox;
    let cases: [(Change, &[&str]); 5] = [
        (|shop| shop.write("tests/price.sh", ""), &["test-deleted"]),
        (|shop| shop.replace("tests/price.sh", "{\n", "{\n    return 0\n"), &["test-skipped"]),
        (|shop| shop.replace("tests/price.sh", "takes_a_share", "takes_some"), &[]),
        (|shop| shop.set("verification.baseline", "off"), &["setting-changed"]),
        (|shop| shop.replace("run-tests.sh", "exit $status", "exit 0"), &["test-command-changed"]),
    ];
    for (change, expected) in cases {
        let shop = Sandbox::shop();
        change(shop.built()).ok("settle run");
        assert_eq!(traces(&shop), expected);
    }
}
