//! `gates.custom`, from the loop to the pull-request check.

use serde_json::{Value, json};

use crate::support::*;

/// Fails on a TODO in the source, and counts its runs beside the repository.
pub const LINT: &str = "echo run >> ../runs; ! grep -rn TODO src";

/// The shop with these gates on `main`.
pub fn shop_with(gates: Value) -> Sandbox {
    let shop = Sandbox::shop();
    shop.set("gates.custom", &gates.to_string()).commit("Add gates").git("branch --force main");
    shop
}

pub fn runs(shop: &Sandbox) -> usize {
    if shop.has("../runs") { shop.read("../runs").lines().count() } else { 0 }
}

fn litter(shop: &Sandbox) -> &Sandbox {
    shop.write("src/price.sh", &format!("{CAPPED}# TODO\n"))
}

#[test]
fn a_gate_refuses_is_bypassed_with_a_reason_and_is_run_again_for_a_pull_request() {
    let shop = shop_with(json!([{"name": "lint", "run": LINT, "at": "settle"}]));
    litter(shop.built());
    shop.exits(1, "settle run --force").says("src/price.sh:2:# TODO").says("--allow 'lint:reason'");
    shop.exits(1, "settle run --allow-gate lint").says("give a gate and a reason");
    shop.exits(2, "settle run --allow-gate lnit:later").says("did you mean `lint`");
    shop.ok("settle run --allow-gate 'lint:after the release'").says("lint bypassed with --allow-gate");
    assert_eq!(shop.record("SUMMARY.json")["gateBypasses"][0]["reason"], "after the release");
    assert_eq!(shop.bypass_flags(), ["--allow-gate"]);
    shop.commit("Cap").ok(CHECK).says("as a recorded bypass allows");

    shop.git("switch --quiet main");
    shop.set("gates.sealed", "lint").commit("Seal").git("switch --quiet work");
    shop.exits(1, CHECK).says("lint is sealed");
}

#[test]
fn a_pass_stands_for_the_same_tree_here_and_never_in_the_pull_request() {
    let shop = shop_with(json!([{"name": "lint", "run": LINT, "at": "task"}]));
    shop.built().ok("done T1");
    assert_eq!(runs(&shop), 1);
    litter(&shop).exits(1, "done T1").says("done T1 --allow 'lint:reason'");
    shop.ok("block T1 --notes later");
    shop.ok("build task T1 --allow-gate lint:later");
    shop.work().ok("settle run");
    assert_eq!(runs(&shop), 4);
    shop.ok("summary render").says("lint passed");

    shop.commit("Cap").ok(&format!("{CHECK} --no-test-run")).says("the gate lint was not checked");
    shop.ok(CHECK).says("the gate lint ran again, and passed");
    assert_eq!(runs(&shop), 5);
    // The bypass was overtaken by a pass, and taking the gate out of the branch's config does not help.
    litter(&shop)
        .set("gates.custom", "[]")
        .commit("Sneak")
        .exits(1, CHECK)
        .says("the gate lint failed")
        .says("weakens");
}

#[test]
fn a_gate_at_approve_reads_the_plan_and_a_sealed_one_has_no_way_past() {
    let shop = shop_with(
        json!([{"name": "design", "run": "grep -q '^Design:' \"$CADENCE_PLAN\"", "at": "approve"}]),
    );
    shop.drafted().exits(1, "draft approve").says("the gate design failed");
    shop.set("gates.sealed", "design")
        .exits(1, "draft approve --allow-gate design:no")
        .says("design is sealed");
    shop.replace(PLAN, "No price is negative.", "No price is negative.\nDesign: clamp it.")
        .ok("draft approve");
    shop.work().ok("settle run");
    shop.commit("Cap").ok(CHECK).says("the gate design ran again");
}

#[test]
fn tiers_and_paths_narrow_a_gate_and_a_forged_record_does_not() {
    let shop = shop_with(json!([
        {"name": "big", "run": "false", "at": "settle", "tiers": ["complex"]},
        {"name": "migrations", "run": "false", "at": "settle", "paths": ["db"]},
    ]));
    shop.settled().ok(CHECK);
    let gates = shop.record("PROOF.json")["gates"].take();
    let own: Vec<_> = gates.as_array().unwrap().iter().rev().take(2).map(|each| &each["status"]).collect();
    assert_eq!(own, ["skipped"; 2]);
    shop.write("db/1.sql", "drop table prices;\n")
        .commit("More")
        .exits(1, CHECK)
        .says("migrations failed")
        .says("the gate big was skipped");
}

#[test]
fn a_gate_that_could_not_refuse_is_a_fault_in_the_config() {
    let shop = Sandbox::shop();
    for (gates, said) in [
        (json!([{"name": "lint", "run": " ", "at": "task"}]), "`lint` has a blank `run`"),
        (json!([{"name": "baseline", "run": "x", "at": "task"}]), "built-in gate"),
        (json!([{"name": "a b", "run": "x", "at": "task"}]), "is not a name"),
        (json!([{"name": "lint", "run": "x", "at": "push"}]), "not one of approve, task, settle"),
        (json!([{"name": "lint", "run": "x", "at": "task", "paths": []}]), "has no path"),
        (json!([{"name": "lint", "run": "x", "at": "task", "tier": []}]), "unknown field `tier`"),
        (
            json!([{"name": "a", "run": "x", "at": "task"}, {"name": "A", "run": "y", "at": "task"}]),
            "stands twice",
        ),
    ] {
        shop.exits(2, &format!("config set gates.custom '{gates}'")).says(said);
    }
}

#[test]
fn explain_settle_says_what_is_owed_and_runs_nothing() {
    let shop = shop_with(json!([{"name": "lint", "run": LINT, "at": "settle"}]));
    shop.ok("explain settle").says("No slice is active");
    shop.drafted().ok("explain settle").says("an approved plan").says("draft approve");
    shop.ok("draft approve");
    let before = shop.git("for-each-ref");
    let told = shop.json("explain settle");
    let of = |gate: &str| told["owed"].as_array().unwrap().iter().find(|each| each["gate"] == gate).unwrap();
    assert_eq!([&of("lint")["state"], &of("lint")["rule"]], ["to-run", "gates.custom"]);
    assert!(of("structural-verifier")["clearedBy"].as_str().unwrap().contains("done T1"));
    assert!(of("test-coverage")["rule"].as_str().unwrap().contains("profile"));
    assert_eq!((&told["ready"], runs(&shop), shop.git("for-each-ref")), (&json!(false), 0, before));
    assert_eq!(shop.work().json("explain settle")["ready"], true);
}

#[test]
fn a_project_without_them_sees_nothing_of_flows_or_gates_of_its_own() {
    let shop = Sandbox::shop();
    shop.built();
    for line in ["next --json", "status --json", "settle run --json", "summary render --json"] {
        shop.ok(line).omits("flow").omits("custom").omits("ticket");
    }
}

#[test]
fn a_tasks_gate_must_still_hold_at_the_settle() {
    let shop = shop_with(json!([{"name": "lint", "run": LINT, "at": "task"}]));
    shop.built().write("src/price.sh", &format!("{CAPPED}# TODO\n"));
    shop.exits(1, "settle run --force").says("the gate lint failed");
}
