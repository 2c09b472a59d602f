//! The pull-request check.

use serde_json::json;

use crate::support::*;

/// The cap has landed on main, and the branch `next` is checked out.
fn landed() -> Sandbox {
    let shop = Sandbox::shop();
    shop.settled().sh("git branch --force main && git switch --quiet --create next");
    shop
}

#[test]
fn the_stamp_survives_an_amend_a_rebase_and_a_squash() {
    let shop = Sandbox::shop();
    shop.settled().git("commit --quiet --amend --message Reworded");
    shop.ok(CHECK).says("01-cap/01-01: still holds");
    shop.git("switch --quiet main");
    shop.write("NEWS", "Open.\n").commit("Tell the news").git("rebase --quiet main work");
    shop.ok(CHECK).says("still holds").omits("tested tree");
    shop.sh("git switch --quiet main && git merge --quiet --squash work && git commit --quiet -m Squash");
    shop.sh("git branch -D work && git reflog expire --expire=now --all && git gc --quiet --prune=now");
    shop.ok("verify phase --changed --base HEAD^ --baseline").says("still holds").says("AC-1 proven");
    shop.git("fsck --strict");
}

#[test]
fn what_happens_after_the_settle_is_caught() {
    let shop = Sandbox::shop();
    shop.settled();
    for (file, old, new, told) in [
        ("tests/cap.sh", CAP_TEST, "", "no test is linked"),
        ("tests/cap.sh", "assert_is", "echo", "has no assertion"),
        ("tests/cap.sh", "{\n", "{\n    return 0\n", "skipped"),
        ("src/price.sh", "> 100", "> 200", "failed"),
        ("run-tests.sh", "tests/*.sh; do", "tests/price.sh; do", "test_cap"),
        (PLAN, "Then it is 0", "Then it is small", "+Then it is small"),
    ] {
        shop.replace(file, old, new).commit("Later").exits(1, CHECK).says(told);
        shop.git("reset --quiet --hard HEAD^");
    }
}

#[test]
fn a_stamp_must_name_this_slices_settled_record() {
    let shop = Sandbox::shop();
    let refused = shop.approved().exits(1, "settle run --json").json()["record"].clone();
    shop.work().ok("settle run");
    let other = ".cadence/phases/02-copy/02-01-DRAFT.md";
    shop.write(other, &shop.read(PLAN).replace("01-cap", "02-copy").replace("01-01", "02-01"));
    shop.replace(PLAN, &shop.stamp(PLAN), refused.as_str().unwrap()).commit("Borrow");
    shop.exits(1, CHECK).says("is a refused attempt").says("belongs to another slice");
}

#[test]
fn an_unsettled_plan_fails_unless_it_is_allowed() {
    let shop = Sandbox::shop();
    shop.ok(CHECK).says("nothing to verify");
    shop.built().commit("Work").exits(1, CHECK).says("not settled");
    let lenient = format!("{CHECK} --allow-unsettled");
    shop.ok(&lenient).says("not settled");
    shop.replace(PLAN, "PENDING", "SETTLED").exits(1, &lenient).says("no valid `record:` line");
}

#[test]
fn what_cannot_be_checked_exits_2_with_the_command_that_mends_it() {
    let shop = Sandbox::shop();
    shop.settled().exits(2, "verify phase --changed --base origin/trunk").says("git fetch origin");
    shop.exits(2, "verify phase --changed").says("--base");
    shop.exits(2, "verify phase --chnaged");

    let url = format!("file://{}", shop.dir.display());
    shop.git(&format!("clone --quiet --depth 1 --no-single-branch {url} ../shallow"));
    let (clone, check) = (shop.at("../shallow"), "verify phase --changed --base origin/main");
    clone.exits(2, check).says("git fetch --unshallow");
    clone.git("fetch --quiet --unshallow");
    let told = clone.exits(2, check).omits("nothing to verify").stderr;
    let line = told.lines().find(|line| line.contains("fetch it: ")).unwrap();
    clone.sh(line.split_once("fetch it: ").unwrap().1);
    clone.ok(check).says("still holds");
}

#[test]
fn an_earlier_slices_test_may_move_but_not_go() {
    let shop = landed();
    shop.git("mv tests/cap.sh tests/limits.sh");
    shop.replace("tests/limits.sh", "test_cap", "test_limit").commit("Move").ok(CHECK).says("still holds");
    shop.replace("tests/limits.sh", "{\n", "{\n    return 0\n")
        .commit("Skip")
        .exits(1, CHECK)
        .says("skipped");
    shop.write("tests/limits.sh", "").commit("Delete").exits(1, CHECK).says("draft retire 01-cap 01 AC-1");
    shop.ok("draft retire 01-cap 01 AC-1 --reason 'the till caps it now'");
    shop.commit("Retire").ok(CHECK).says("AC-1 is retired: the till caps it now");
}

#[test]
fn a_criterion_cannot_be_retired_before_it_lands() {
    let shop = Sandbox::shop();
    shop.settled().ok("draft retire AC-1 --reason unneeded");
    shop.commit("Retire").exits(1, CHECK).says("only a criterion that has landed");
}

#[test]
fn reverting_a_slice_whole_passes_and_is_reported() {
    let shop = landed();
    shop.git("revert --no-edit HEAD");
    shop.ok(CHECK).says("its plan is deleted").says("is reverted");
}

#[test]
fn withdrawing_a_landed_plan_does_not_release_its_tests() {
    for withdraw in [format!("rm {PLAN}"), format!("sed -i.bak s/SETTLED/ABANDONED/ {PLAN} && rm {PLAN}.bak")]
    {
        let shop = landed();
        shop.sh(&withdraw);
        shop.commit("Withdraw").ok(CHECK).says("is not reverted whole");
        shop.write("tests/cap.sh", "").commit("Drop the test").exits(1, CHECK).says("draft retire");
    }
}

#[test]
fn the_rules_are_the_base_branchs() {
    let shop = Sandbox::new();
    shop.stock().set("gates.sealed", "baseline").commit("Open").git("switch --quiet --create work");
    shop.set("gates.sealed", "null").set("verification.exemptPaths", "**").approved();
    shop.write("tests/cap.sh", &CAP_TEST.replace("150", "100")).ok("done T1");
    shop.ok("settle run --allow-unproven AC-1:obvious");
    let failure =
        shop.commit("Nothing").exits(1, CHECK).says("baseline is sealed, and the record bypasses it");
    failure.says("weakens the config: gates.sealed").says("weakens the config: verification.exemptPaths");
    shop.ok(&format!("{CHECK} --config-from head")).says("review: baseline bypassed").says("obvious");
}

#[test]
fn without_a_config_on_the_base_the_heads_is_used_with_a_notice() {
    let shop = Sandbox::new();
    shop.stock()
        .sh("git add src tests run-tests.sh .gitignore && git commit -qm Open && git switch -qc work");
    shop.settled().ok(CHECK).says("still holds").says("the rules are the head's own");
}

#[test]
fn a_forged_proof_is_not_believed() {
    let shop = Sandbox::shop();
    shop.set("verification.baseline", "warn")
        .approved()
        .write("tests/cap.sh", &CAP_TEST.replace("150", "100"));
    shop.ok("done T1");
    shop.ok("settle run");
    shop.forge("PROOF.json", "passes-on-base", "proven").commit("Nothing");
    shop.exits(1, &format!("{CHECK} --baseline")).says("AC-1").says("without the work");
}

#[test]
fn later_changes_are_listed_and_a_plan_can_be_required() {
    let shop = Sandbox::new();
    shop.stock().set("verification.exemptPaths", "*.md").commit("Open").git("switch --quiet --create work");
    shop.settled().write("src/price.sh", &format!("{CAPPED}# Later.\n")).write("NEWS.md", "").commit("Later");
    let strict = format!("{CHECK} --require-plan");
    shop.ok(&strict).omits("stale");
    assert_eq!(shop.json(&strict)["results"][0]["changedSinceSettle"], json!(["src/price.sh"]));
    shop.write("src/tax.sh", "").commit("Unplanned").ok(CHECK);
    shop.exits(1, &strict).says("src/tax.sh changed, and no settled slice covers it").omits("NEWS.md");
}

#[test]
fn a_pull_request_gets_a_report_or_annotations_with_its_text_kept_as_text() {
    let shop = Sandbox::shop();
    shop.drafted().replace(PLAN, "The discount is capped", "100% | <b>capped</b>").ok("draft approve");
    shop.work().ok("settle run");
    shop.commit("Cap")
        .ok(&format!("{CHECK} --format markdown"))
        .omits("<b>")
        .says("tests/cap.sh: test_cap (passed)")
        .says("proven: without the work");

    let annotated =
        shop.replace("src/price.sh", "> 100", "> 200").exits(1, &format!("{CHECK} --format github"));
    let lines = annotated.says("::error file=tests/cap.sh,line=2,title=01-cap/01-01::AC-1").stdout;
    assert!(lines.lines().all(|line| line.starts_with("::")), "{lines}");
}

#[test]
fn a_token_moved_onto_an_older_test_is_no_rename() {
    let proposed = Sandbox::shop();
    proposed.settled();
    for shop in [proposed, landed()] {
        shop.sh("git rm --quiet tests/cap.sh && git checkout main~0 -- tests/price.sh");
        shop.write(
            "tests/price.sh",
            &shop.read("tests/price.sh").replacen("test_", "# 01-01/AC-1\ntest_", 1),
        );
        shop.commit("Borrow").exits(1, CHECK).says("AC-1");
        shop.exits(1, &format!("{CHECK} --no-test-run")).says("an older test that took the token");
    }
}

#[test]
fn a_test_that_is_replaced_after_the_settle_is_proved_again() {
    let shop = Sandbox::shop();
    shop.settled().ok("verify phase").says("01-cap/01-01: still holds");
    shop.replace("tests/cap.sh", "test_cap", "test_limit").commit("Rename");
    shop.ok(CHECK).says("AC-1 proven").says("not those that it settled on");
    shop.replace("tests/cap.sh", "150", "100").commit("Blunt").exits(1, CHECK).says("not proven");
}

#[test]
fn an_earlier_test_that_is_edited_or_left_out_by_the_runner_is_seen() {
    let shop = landed();
    shop.replace("tests/cap.sh", "150", "100")
        .commit("Soften")
        .ok(CHECK)
        .says("AC-1 rests on the test `test_cap`");
    shop.git("reset --quiet --hard main");
    shop.replace("run-tests.sh", "tests/*.sh; do", "tests/*.sh ; do").commit("Tidy");
    shop.ok(CHECK).says("1 earlier slice had to pass again").omits("nothing to verify");
    shop.replace("run-tests.sh", "tests/*.sh ; do", "tests/price.sh; do").commit("Leave it out");
    shop.exits(1, CHECK).says("test_cap").says("draft retire");
    shop.git("reset --quiet --hard main");
    shop.git("revert --no-edit HEAD");
    shop.ok(&format!("{CHECK} --require-plan")).says("is reverted");
}

#[test]
fn what_the_check_did_not_cover_is_named() {
    let shop = Sandbox::hosted();
    shop.built().ok("settle run").says("publish it with `git cadence sync`");
    shop.git("add src tests");
    shop.git("commit --quiet --message Code");
    let check = "verify phase --changed --base main";
    shop.ok(check).says(&format!("will not be in CI: {PLAN}"));
    shop.git("stash --quiet --include-untracked");
    shop.ok(check).says("so no test was run").says("no settled slice covers the change to src/price.sh");
    shop.ok("verify phase --changed --base work --format terminal").says("work has every commit of HEAD");
    shop.git("branch --quiet --delete --force main");
    shop.exits(2, check).says("hint: use origin/main");
    shop.exits(2, "verify phase --changed --base trunk").says("integration branch is main");
    assert_eq!(shop.ok("verify phase --changed --base origin/main --format json").json()["ok"], true);
}

#[test]
fn a_runner_that_is_not_installed_is_told_from_a_failing_test() {
    let shop = Sandbox::shop();
    shop.built().set("verification.testCommand", "echo 'python3: No module named pytest'; false");
    shop.exits(1, "settle run").says("its runner is not installed here");
}
