//! The whole loop, in each kind of place where it has to work.

use serde_json::json;

use crate::support::*;

fn turn_the_loop(shop: &Sandbox) {
    shop.approved()
        .write("tests/cap.sh", "# 01-01/AC-1\ntest_cap() {\n    discounted 1000 150\n}\n")
        .ok("done T1");
    shop.exits(1, "settle run").says("tests/cap.sh:2").says("has no assertion");
    assert_eq!(shop.json("status")["loopPosition"], "BUILD");
    shop.work().ok("settle run").says("AC-1  PASS  executed").says("proven");
    assert_eq!(shop.json("status")["loopPosition"], "IDLE");
    shop.ok("summary verify").says("MATCH");
    shop.commit("Cap the discount").git("fsck --strict");
}

#[test]
fn a_false_claim_is_refused_and_honest_work_settles() {
    let shop = Sandbox::shop();
    turn_the_loop(&shop);
    assert_eq!(shop.git("diff --name-only main -- .cadence"), PLAN);
    assert_eq!(
        shop.record("SUMMARY.json")["acResults"],
        json!([{"id": "AC-1", "pass": true, "evidence": "executed"}])
    );
    shop.ok(CHECK).says("01-cap/01-01: no drift").says("the tested tree is the one checked out");
}
