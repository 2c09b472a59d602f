//! A worktree for each slice, questions, and checklists.

use serde_json::json;

use crate::support::{PLAN, Sandbox, each, plan};

/// The slice 01-01, settled and committed in a worktree of its own.
fn settled_apart(shop: &Sandbox) -> Sandbox {
    shop.ok("draft new --worktree --title Cap").says("repo.worktrees/01-cap");
    let apart = shop.at("../repo.worktrees/01-cap");
    apart.write(PLAN, &plan("01-cap", "01-01", "`src/price.sh`, `tests/cap.sh`")).ok("draft approve");
    apart.work().ok("settle run");
    apart.commit("Cap");
    apart
}

#[test]
fn a_worktree_starts_from_the_integration_branch_beside_an_open_slice() {
    let shop = Sandbox::shop();
    shop.set("worktree.setup", "mkdir out && cp $CADENCE_SOURCE_ROOT/out/env out/")
        .write("out/env", "x")
        .commit("Not on main");
    let made = shop.approved().json("draft new --worktree --branch topic/two --title Two");
    let two = shop.at(made["worktree"]["dir"].as_str().unwrap());
    assert_eq!(two.git("rev-parse HEAD topic/two"), shop.git("rev-parse main main"));
    assert_eq!(two.json("status")["activeDraft"], "02-01");
    assert!(two.has("out/env") && !shop.has(".cadence/phases/02-two"));
    shop.exits(2, "draft new --worktree --branch topic/two").says("exists already");
}

#[test]
fn a_failed_set_up_leaves_its_log_and_nothing_else() {
    let shop = Sandbox::shop();
    let places = || shop.git("worktree list") + &shop.git("branch");
    let before = places();
    shop.set("worktree.setup", "echo no network; exit 7")
        .exits(1, "draft new 01-cap 01 --worktree")
        .says("exited 7");
    assert_eq!(shop.read(".git/cadence/logs/setup-01-01.log"), "no network\n");
    assert!(places() == before && !shop.has("../repo.worktrees/01-cap"));
    shop.ok("clean").says("Nothing to clean");
    shop.set("worktree.setup", "true").ok("draft new 01-cap 01 --worktree");
}

#[test]
fn clean_removes_only_what_has_landed_and_says_why_it_keeps_the_rest() {
    let shop = Sandbox::shop();
    shop.git("switch --quiet main");
    let apart = settled_apart(&shop);
    shop.git("worktree add --quiet -b mine ../mine");
    shop.ok("clean").says("01-cap/01-01 has not landed");
    shop.git("merge --quiet --squash 01-cap");
    shop.commit("Squashed").write("src/price.sh", "# written again\n").commit("Later");

    apart.write("notes", "").ok("clean").says("uncommitted changes");
    apart.commit("More");
    shop.ok("clean").says("commits that have not landed");
    apart.git("reset --quiet --hard HEAD~");
    apart.ok("clean").says("it is in use");
    apart.git("worktree lock .");
    shop.ok("clean").says("it is locked");
    apart.git("worktree unlock .");
    shop.ok("clean --dry-run").says("Would remove");
    assert!(apart.has(PLAN));

    assert_eq!(each(&shop.json("clean")["removed"], "branch"), ["01-cap"]);
    assert!(!apart.has(PLAN) && shop.has("../mine"));
    assert_eq!(shop.git("branch --list 01-cap") + &shop.git("for-each-ref refs/cadence-local"), "");
}

#[test]
fn a_question_lets_the_agent_stop_holds_the_settle_and_is_recorded() {
    let shop = Sandbox::shop();
    shop.set("loopEnforcement", "strict").built().exits(2, "hook session-stop");
    shop.exits(1, "answer yes").says("waits for no answer");
    shop.ok("ask 'Is 0 right?'");
    shop.ok("hook session-stop");
    shop.exits(1, "settle run").says("Is 0 right?");
    shop.exits(1, "ask 'And more?'").says("waits for an answer");
    assert_eq!(shop.json("status")["waiting"], "Is 0 right?");
    shop.ok("answer 'It is'");
    shop.exits(2, "hook session-stop");
    shop.ok("settle run");
    shop.ok("summary render 01-cap 01").says("asked: Is 0 right?").says("answered: It is");
}

#[test]
fn status_of_all_puts_what_needs_a_person_first_and_shows_parked_slices() {
    let shop = Sandbox::shop();
    shop.approved().commit("Plan").git("switch --quiet main");
    shop.ok("draft new --worktree --title A");
    shop.ok("draft new --worktree --title B");
    shop.at("../repo.worktrees/03-b").ok("ask Why?");
    let all = &shop.json("status --all")["worktrees"];
    assert_eq!(all[0]["needs"][0], "03-b/03-01 asks: Why?");
    assert_eq!(all.as_array().unwrap().len(), 3);
    shop.ok("status --all").says("parked in BUILD, 0 of 1 tasks done");
}

#[test]
fn a_task_with_open_items_is_done_only_by_saying_so() {
    let shop = Sandbox::shop();
    shop.built().ok("undo");
    shop.ok("todo set '[X] code' 'docs\r\n- [ ] tidy'");
    assert_eq!(shop.json("todo list")["items"][2], json!({"text": "tidy", "done": false}));
    shop.ok("status").says("[x] code").says("[ ] docs");
    shop.exits(1, "done T1").says("open item: docs").says("done T1 --allow structural-verifier");
    shop.copy().ok("done T1 --allow structural-verifier");
    let ticked = shop.copy();
    ticked.ok("todo set '[x] code' '[x] docs'");
    ticked.ok("done T1");
    shop.ok("build task T1 --allow-open-todos");
    shop.ok("settle run");
    assert_eq!(shop.bypass_flags(), ["--allow-open-todos"]);
}
