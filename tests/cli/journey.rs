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
    shop.ok(CHECK).says("01-cap/01-01: still holds");
}

fn turn_the_loop_after_git_init(flags: &str) {
    let shop = Sandbox::with(flags);
    shop.stock().commit("Open the shop").git("switch --quiet --create work");
    turn_the_loop(&shop);
    shop.ok(CHECK).says("still holds");
    shop.git(&format!("merge-base --is-ancestor {} {STORE}", shop.stamp(PLAN)));
}

#[test]
fn the_loop_works_in_a_sha256_repository() {
    turn_the_loop_after_git_init("--object-format=sha256");
}

#[test]
#[ignore = "needs git 2.45"]
fn the_loop_works_in_a_reftable_repository() {
    turn_the_loop_after_git_init("--ref-format=reftable");
}

#[test]
fn the_loop_works_before_the_first_commit() {
    let shop = Sandbox::new();
    shop.stock().built().ok("settle run").says("AC-1  PASS  executed");
    shop.ok("verify phase 01-cap").says("still holds");
}

#[test]
fn the_loop_works_from_a_subdirectory() {
    let shop = Sandbox::shop();
    let inside = shop.at("src");
    inside.ok("draft new 01-cap");
    shop.write(PLAN, &plan("01-cap", "01-01", "`src/price.sh`, `tests/cap.sh`"));
    shop.write("src/price.sh", CAPPED).write("tests/cap.sh", CAP_TEST);
    for line in ["draft check", "draft approve", "done T1", "verify coverage --explain AC-1", "settle run"] {
        inside.ok(line).omits("no task declares");
    }
    shop.commit("Cap the discount");
    inside.ok(CHECK).says("still holds");
}

#[test]
fn each_worktree_has_a_loop_of_its_own_and_all_share_the_store() {
    let shop = Sandbox::shop();
    shop.git("worktree add --quiet -b other ../linked");
    let linked = shop.at("../linked");
    linked.approved();
    assert_eq!(shop.json("status")["loopPosition"], "IDLE");
    linked.work().ok("settle run");
    shop.ok("summary render 01-cap 01").says("AC-1");
}

#[test]
fn two_projects_in_one_repository_are_kept_apart() {
    let top = Sandbox::new();
    let [a, b] = ["a", "b"].map(|name| top.at(name));
    a.stock().set("project", "a");
    b.stock().set("project", "b");
    top.commit("Open two shops").git("switch --quiet --create work");
    b.drafted();
    a.settled().ok(CHECK).says("still holds");
    assert_eq!(b.json("status")["loopPosition"], "DRAFT");
    assert_eq!(top.git(&format!("ls-tree --name-only {STORE}:projects/a/records")), "01-cap");
    let changed = &a.record("PROOF.json")["work"]["changed"];
    assert_eq!(changed.as_object().unwrap().keys().collect::<Vec<_>>(), ["src/price.sh", "tests/cap.sh"]);
}

#[test]
fn a_slice_is_parked_while_its_plan_is_on_another_branch() {
    let shop = Sandbox::shop();
    shop.built().commit("Work in progress").git("switch --quiet main");
    shop.ok("status").says("IDLE").says("Parked: 01-cap/01-01, started on work");
    shop.exits(1, "settle run").says("parked");
    shop.git("switch --quiet work");
    assert_eq!(shop.json("status")["tasks"][0]["status"], "DONE");
}

#[test]
fn an_uncommitted_plan_follows_a_switch_and_says_so() {
    let shop = Sandbox::shop();
    shop.built().git("switch --quiet --create elsewhere");
    shop.ok("status").says("started on work and has moved to elsewhere");
    shop.ok("settle run").says("has moved to elsewhere");
}

#[test]
fn settling_leaves_the_index_the_branches_and_untracked_files_alone() {
    let shop = Sandbox::shop();
    shop.built().write("diary.txt", "not for git\n").git("add src");
    let seen = || [shop.git("ls-files --stage"), shop.git("for-each-ref refs/heads refs/stash")];
    let before = seen();
    shop.ok("settle run");
    assert_eq!(seen(), before);
    let diary = shop.git("hash-object diary.txt");
    shop.run("git", &format!("cat-file -e {diary}")).exits(1);
}

#[test]
fn the_demo_and_the_tutorial_run_the_real_loop() {
    let place = Sandbox::new();
    let steps = place.json("demo")["steps"].clone();
    assert_eq!(each(&steps, "command")[..2], ["git cadence prove"; 2]);
    let exits = steps.as_array().unwrap().iter().map(|step| step["exit"].clone());
    assert_eq!(exits.collect::<Vec<_>>(), [1, 0, 0, 0, 0, 0, 0, 0, 0]);
    place.ok("tutorial --no-pause").says("No test proves the change").says("still holds");
    assert_eq!(place.git("status --porcelain"), "");
}

#[test]
fn both_binaries_and_git_itself_give_one_answer() {
    let shop = Sandbox::shop();
    let direct = shop.ok("status").stdout;
    assert_eq!(shop.run("cadence", "status").exits(0).stdout, direct);
    assert_eq!(shop.run("git", "cadence status").exits(0).stdout, direct);
}

#[test]
fn with_json_a_failure_is_one_value_too() {
    let shop = Sandbox::shop();
    for line in ["settle run --json", "no-such-command --json", "draft new --tier huge --json"] {
        let failure = shop.exits(1, line).json();
        assert_eq!(failure["ok"], false);
        assert!(failure["error"]["message"].is_string());
    }
}
