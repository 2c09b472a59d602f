//! The SPEC stage.

use crate::support::*;

const SPEC: &str = ".cadence/phases/01-cap/01-01-SPEC.md";

#[test]
fn a_spec_claims_its_number_and_seeds_the_plan() {
    let shop = Sandbox::shop();
    shop.git("worktree add --quiet ../side");
    shop.ok("spec new --title Cap --ui").says(SPEC);
    assert_eq!(shop.at("../side").add("spec new"), "02-01");
    assert_eq!(shop.json("status")["loopPosition"], "SPEC");
    shop.exits(1, "draft new").says("in SPEC");
    shop.exits(2, "spec approve").says("01-01-SPEC.md:11").says("01-01-UI-SPEC.md");

    shop.sh("sed -i.bak -e 's/\\[fill in: \\(.*\\)\\]/\\1/' -e 's/^<!-- One bullet for each existing.*/- The old page/' -e 's/$/\r/' .cadence/phases/01-cap/* && rm .cadence/phases/01-cap/*.bak");
    shop.ok(&format!("spec check {SPEC}"));
    shop.exits(1, "spec approve").says("no constraint").omits("ui-spec-review");
    shop.replace(SPEC, "## Constraints\r\n", "## CONSTRAINTS:\r\n\r\n* None\r\n");
    shop.ok("spec approve").says("spec-review was not checked");
    shop.ok("progress").says("draft new 01-cap 01");
    shop.ok("draft new").says(PLAN);
    let plan = shop.read(PLAN);
    for part in [
        "# 01-01 — Cap",
        "Given the starting state\n",
        "## UI Contract",
        "##### Layout & Tokens",
        "### Responsive",
    ] {
        assert!(plan.contains(part), "{part} in {plan}");
    }
    assert!(!plan.contains("old page"));
    shop.ok("draft add-task --files a --action a --verify v --done AC-1");
    shop.ok("draft approve");
    shop.finds("", "worktree-phases", "ok", "");
}

#[test]
fn abandoning_a_spec_frees_its_number_and_its_recommendation() {
    let shop = Sandbox::shop();
    let id = shop.recommend("Cap", "");
    shop.ok(&format!("spec new --from-rec {id}"));
    shop.exits(2, "spec new 01-cap 01").says("exists already");
    shop.ok("spec abandon");
    assert_eq!(shop.recommendation(&id)["status"], "accepted");
    shop.sh("rm -r .cadence/phases");
    assert_eq!(shop.add("draft new"), "01-01");
}

#[test]
fn a_worktree_takes_an_approved_spec_with_its_number_and_its_approval() {
    let shop = Sandbox::shop();
    shop.ok("spec new --title Cap");
    shop.exits(2, "draft new 01-cap 01 --worktree").says("approve its spec first");
    let text = plan("01-cap", "01-01", "`a`") + "\n## Constraints\n\n- None\n";
    shop.write(SPEC, &text).ok("spec approve");
    shop.set("worktree.setup", "exit 7").exits(1, "draft new --worktree");
    assert!(shop.has(SPEC));

    let made = shop.set("worktree.setup", "true").json("draft new --worktree");
    assert_eq!((&made["id"], &made["seededFrom"]), (&"01-01".into(), &SPEC.into()));
    let apart = shop.at(made["worktree"]["dir"].as_str().unwrap());
    assert!(apart.read(PLAN).contains("When 150% is taken off") && apart.has(SPEC) && !shop.has(SPEC));
    assert_eq!(shop.git(&format!("ls-tree {STORE}:claims/1")).lines().count(), 1);
    shop.ok("next").omits("01-cap");

    apart.ok("undo");
    apart.exits(1, "undo").says("spec abandon");
    assert_eq!(apart.json("draft new")["seededFrom"], SPEC);
    apart.write(PLAN, &plan("01-cap", "01-01", "`src/price.sh`, `tests/cap.sh`")).ok("draft approve");
    apart.work().ok("settle run");
    assert!(each(&apart.record("PROOF.json")["steps"], "step").contains(&"spec-approved".into()));
    apart.commit("Cap");
    shop.git("merge --quiet 01-cap");
}

#[test]
fn a_slice_that_has_only_a_spec_is_found_by_its_name() {
    let shop = Sandbox::shop();
    shop.ok("spec new --title Cap");
    for name in ["01-01", "01-cap"] {
        assert_eq!(shop.json(&format!("show {name}"))["stage"], "spec");
    }
}
