//! The baseline gate: which code counts as "before the work", and what the gate makes of it.

use serde_json::{Value, json};

use crate::support::*;

/// A test of what the shop could always do.
const OLD_TEST: &str = "# 01-01/AC-1\ntest_half() {\n    assert_is \"$(discounted 1000 50)\" 500\n}\n";
const TAX: &str = "taxed() { echo $(($1 * 110 / 100)); }\n";
const TAX_TEST: &str = "# 02-01/AC-1\ntest_tax() {\n    assert_is \"$(taxed 100)\" 110\n}\n";
/// The second slice's second criterion claims the first slice's work.
const BORROWED_TEST: &str = "# 02-01/AC-2\ntest_borrowed() {\n    assert_is \"$(discounted 10 200)\" 0\n}\n";

/// Drafts the first slice of a phase, with one criterion for each text, which holds its fields.
pub fn draft(repo: &Sandbox, phase: &str, criteria: &[&str]) {
    repo.ok(&format!("draft new {phase} 01"));
    let id = format!("{}-01", &phase[..2]);
    let numbered = || (1..).zip(criteria);
    let sections: String = numbered()
        .map(|(n, fields)| {
            format!("### AC-{n}: Rule {n}\nGiven a price\nWhen it is used\nThen it is right\n{fields}\n\n")
        })
        .collect();
    let done = numbered().map(|(n, _)| format!("AC-{n}")).collect::<Vec<_>>().join(", ");
    let one = plan(phase, &id, "`src/**`, `tests/**`").replace("done: AC-1", &format!("done: {done}"));
    let (start, end) = (one.find("### AC-1").unwrap(), one.find("## Tasks").unwrap());
    repo.write(
        &format!(".cadence/phases/{phase}/{id}-DRAFT.md"),
        &[&one[..start], &sections, &one[end..]].concat(),
    );
}

/// Drafted and approved, with its task marked as done.
pub fn claim(repo: &Sandbox, phase: &str, criteria: &[&str]) {
    draft(repo, phase, criteria);
    repo.ok("draft approve");
    repo.ok("done T1");
}

/// Runs `verify baseline` and requires these findings, in the order of the criteria.
#[track_caller]
pub fn finds(repo: &Sandbox, flags: &str, expected: &[&str]) -> Value {
    let ran = repo.run(BINARY, &format!("verify baseline --json {flags}"));
    let report = ran.json();
    let found: Vec<_> =
        report["criteria"].as_array().into_iter().flatten().map(|each| &each["finding"]).collect();
    assert_eq!(found, expected, "{report:#}");
    let is_refused = expected.iter().any(|each| each.starts_with("not-") || *each == "passes-on-base");
    ran.exits(is_refused.into());
    report
}

/// Starts a second slice, which is honest in its first criterion only.
fn tax(shop: &Sandbox) {
    claim(shop, "02-tax", &["", ""]);
    shop.write("src/price.sh", &[CAPPED, TAX].concat())
        .write("tests/tax.sh", &[TAX_TEST, BORROWED_TEST].concat());
}

#[track_caller]
fn only_the_tax_is_new(shop: &Sandbox) -> Value {
    finds(shop, "", &["proven", "passes-on-base"])["base"].clone()
}

fn on_main(shop: &Sandbox, path: &str, text: &str) {
    shop.git("switch --quiet main");
    shop.write(path, text).commit("Move on").git("switch --quiet -");
}

#[test]
fn work_that_was_committed_before_its_plan_is_proven_and_the_checkout_is_left_alone() {
    let shop = Sandbox::shop();
    shop.write("src/price.sh", CAPPED).commit("Cap").write("tests/cap.sh", CAP_TEST).commit("Test");
    claim(&shop, "01-cap", &[""]);
    shop.write("notes.txt", "staged").git("add notes.txt");
    let state = || shop.sh("git status --porcelain=v2 --branch --show-stash; git worktree list").stdout;
    let before = state();
    let base = &finds(&shop, "", &["proven"])["base"];
    assert_eq!(
        (&base["source"], &base["commit"]),
        (&json!("merge-base"), &json!(shop.git("rev-parse main")))
    );
    assert_eq!(state(), before);
    shop.ok("settle run").says("proven: without the work").says("test_cap");
}

#[test]
fn on_main_the_base_is_where_the_slice_began_unless_another_is_given() {
    let shop = Sandbox::shop();
    shop.git("switch --quiet main");
    shop.built().commit("Cap");
    assert_eq!(finds(&shop, "", &["proven"])["base"]["source"], "draft-new");
    shop.ok("draft abandon --reason restart");

    claim(&shop, "02-again", &[""]);
    shop.replace("tests/cap.sh", "01-01", "02-01")
        .exits(1, "settle run")
        .says("not proven")
        .says("--base REV");
    shop.exits(2, "settle run --base nowhere").says("`nowhere` is unknown");
    let settled = shop.json("settle run --base HEAD~");
    assert_eq!(settled["base"]["source"], "--base");
    assert_eq!(settled["criteria"][0]["baseline"]["finding"], "proven");
}

#[test]
fn what_a_newer_main_brought_is_not_the_work() {
    for update in ["merge --quiet --no-edit main", "rebase --quiet main"] {
        let shop = Sandbox::shop();
        claim(&shop, "02-tax", &["", ""]);
        shop.write("src/tax.sh", TAX)
            .write("tests/tax.sh", &[TAX_TEST, BORROWED_TEST].concat())
            .commit("Tax");
        on_main(&shop, "src/price.sh", CAPPED);
        shop.git(update);
        assert_eq!(only_the_tax_is_new(&shop)["commit"], shop.git("rev-parse main"), "{update}");
    }
}

#[test]
fn a_stacked_slice_starts_from_the_one_below_wherever_that_moves() {
    let shop = Sandbox::shop();
    shop.settled().git("switch --quiet --create upper");
    tax(&shop);
    shop.commit("Tax");
    assert_eq!(only_the_tax_is_new(&shop)["commit"], shop.git("rev-parse work"));

    // Neither the slice below nor the newer main is the base by itself.
    on_main(&shop, "src/fee.sh", "fee() { echo 5; }\n");
    shop.git("merge --quiet --no-edit main");
    shop.replace("tests/tax.sh", "\"$(discounted 10 200)\" 0", "\"$(discounted 10 200)$(fee)\" 05")
        .commit("Fee");
    only_the_tax_is_new(&shop);
    shop.git("rebase --quiet main");
    assert_eq!(only_the_tax_is_new(&shop)["commit"], shop.git("rev-parse HEAD~2"));

    shop.sh("git switch -q main && git merge -q --squash work && git commit -qm Squashed");
    shop.git("rebase --quiet --onto main upper~2 upper");
    assert_eq!(only_the_tax_is_new(&shop)["commit"], shop.git("rev-parse main"));
}

#[test]
fn a_second_slice_cannot_borrow_from_a_first_that_has_no_commit_of_its_own() {
    let shop = Sandbox::shop();
    shop.built().ok("settle run");
    tax(&shop);
    assert_eq!(only_the_tax_is_new(&shop)["includes"][0]["id"], "01-01");
    shop.commit("Both at once");
    assert_eq!(only_the_tax_is_new(&shop)["includes"][0]["id"], "01-01");

    shop.sh("rm -r .git/cadence/uncommitted");
    shop.exits(1, "verify baseline").says("not checked: the base is in doubt").says("--base REV");
}

#[test]
fn a_second_slice_cannot_borrow_what_a_first_gained_when_it_was_reopened() {
    let shop = Sandbox::shop();
    shop.settled().ok("draft reopen 01-cap 01");
    shop.write("src/price.sh", &[CAPPED, TAX].concat()).ok("settle");
    claim(&shop, "02-tax", &[""]);
    shop.write("src/price.sh", &[CAPPED, TAX, "tip() { echo 1; }\n"].concat())
        .write("tests/tax.sh", TAX_TEST);
    assert_eq!(finds(&shop, "", &["passes-on-base"])["base"]["includes"][0]["id"], "01-01");

    let second = shop.read("src/price.sh");
    shop.write("src/price.sh", &[CAPPED, TAX].concat()).git(&format!("commit -qm Again src/price.sh {PLAN}"));
    shop.write("src/price.sh", &second);
    assert_eq!(finds(&shop, "", &["passes-on-base"])["base"]["commit"], shop.git("rev-parse HEAD"));
}

#[test]
fn a_reopened_slice_cannot_borrow_from_one_that_was_settled_after_it() {
    let shop = Sandbox::shop();
    shop.settled();
    claim(&shop, "02-tax", &[""]);
    let taxes = |test: &str| format!(". src/tax.sh\n{test}");
    shop.write("src/tax.sh", TAX).write("tests/tax.sh", &taxes(TAX_TEST)).ok("settle");
    shop.commit("Tax").ok("draft reopen 01-cap 01");
    assert_eq!(finds(&shop, "", &["proven"])["base"]["includes"][0]["id"], "02-01");

    shop.write("tests/cap.sh", &taxes(&TAX_TEST.replace("02-01", "01-01").replace("test_", "test_own_")));
    finds(&shop, "", &["passes-on-base"]);

    shop.git("reset --quiet --soft main");
    shop.git("commit --quiet --message Squashed");
    finds(&shop, "", &["passes-on-base"]);
}

#[test]
fn a_reopened_slice_keeps_its_code_when_a_later_one_has_moved_it() {
    let shop = Sandbox::shop();
    shop.built().write("src/limit.sh", "limit() { echo 100; }\n").ok("settle");
    shop.commit("Cap");
    claim(&shop, "02-tax", &[""]);
    shop.git("mv src/limit.sh src/tax.sh");
    shop.write("src/tax.sh", &(shop.read("src/tax.sh") + TAX));
    shop.write("tests/tax.sh", &format!(". src/tax.sh\n{TAX_TEST}")).ok("settle");
    shop.commit("Tax").ok("draft reopen 01-cap 01");
    assert_eq!(finds(&shop, "", &["proven"])["base"]["includes"], serde_json::json!([]));
}

#[test]
fn a_conflict_that_was_resolved_between_two_slices_leaves_no_doubt() {
    let shop = Sandbox::shop();
    shop.settled();
    on_main(&shop, "src/price.sh", "discounted() { echo $(($1 * (100 - $2) / 100)); }\n");
    shop.git("merge --quiet --no-edit --strategy-option ours main");
    tax(&shop);
    assert_eq!(only_the_tax_is_new(&shop)["commit"], shop.git("rev-parse HEAD"));
}

#[test]
fn a_reopened_slice_keeps_its_base_and_one_that_landed_keeps_its_proof() {
    let shop = Sandbox::shop();
    shop.settled().ok("draft reopen 01-cap 01");
    finds(&shop, "", &["proven"]);
    shop.git("branch --force main");
    finds(&shop, "", &["proven-earlier"]);
}

#[test]
fn the_mode_decides_what_comes_of_a_test_that_passes_without_the_work() {
    let idle = |mode: &str| {
        let shop = Sandbox::shop();
        shop.replace(".cadence/config.json", "\"baseline\": \"require\",", mode).built();
        shop.write("tests/cap.sh", OLD_TEST);
        shop
    };
    for mode in ["", "\"baseline\": \"warn\","] {
        let shop = idle(mode);
        shop.ok("settle run").says("not proven: without the work");
        assert_eq!(shop.record("PROOF.json")["criteria"][0]["baseline"]["finding"], "passes-on-base");
    }
    let shop = idle("\"baseline\": \"off\",");
    finds(&shop, "", &["passes-on-base"]);
    shop.ok("settle run").omits("proven");
    assert_eq!(shop.record("PROOF.json")["criteria"][0]["baseline"], Value::Null);
}

#[test]
fn a_bypass_covers_one_criterion_and_is_recorded_unless_the_gate_is_sealed() {
    let shop = Sandbox::shop();
    claim(&shop, "01-cap", &["", ""]);
    shop.write("tests/old.sh", &format!("# 01-01/AC-2\n{OLD_TEST}"));
    shop.exits(1, "settle run --force")
        .says("tests/old.sh:3")
        .says("proof: preserves")
        .says("--allow 'baseline:AC-1:reason'");
    shop.exits(1, "settle run --allow-unproven AC-1:known").says("1 problem").says("AC-2");
    shop.exits(1, "settle run --allow-unproven AC-1").says("a reason");

    let both = "settle run --allow-unproven AC-1:known 'AC-2:seen by eye'";
    shop.set("gates.sealed", "[\"baseline\"]").exits(1, both).says("sealed");
    shop.set("gates.sealed", "[]").ok(both);
    let bypass = &shop.record("PROOF.json")["bypasses"][1];
    assert_eq!((&bypass["criterion"], &bypass["reason"]), (&json!("AC-2"), &json!("seen by eye")));
}

#[test]
fn a_failed_control_is_not_checked_until_a_setup_command_mends_it() {
    let shop = Sandbox::shop();
    shop.built().write("out/limit", "150").replace("tests/cap.sh", "150", "$(cat out/limit)");
    shop.exits(1, "settle run").says("not checked").says("verification.setupCommand").omits("proven:");
    shop.set("verification.setupCommand", "echo no compiler; exit 3");
    shop.exits(1, "settle run").says("verification.setupCommand exited 3").says("no compiler");

    // The script is new, so the base lacks it. That must not pass for a proof.
    shop.write("prepare.sh", "mkdir out; echo 150 >out/limit")
        .set("verification.setupCommand", "sh prepare.sh");
    finds(&shop, "", &["proven"]);
    shop.write("tests/cap.sh", OLD_TEST);
    finds(&shop, "", &["passes-on-base"]);
}

#[test]
fn a_new_way_to_run_the_tests_proves_nothing() {
    let shop = Sandbox::shop();
    shop.built().write("tests/cap.sh", OLD_TEST).git("mv run-tests.sh all_tests.sh");
    shop.write("go.sh", ". ./all_tests.sh").set("verification.testCommand", "sh go.sh");
    finds(&shop, "", &["passes-on-base"]);
}

#[test]
fn a_criterion_that_preserves_must_pass_on_both_sides() {
    let shop = Sandbox::shop();
    claim(&shop, "01-cap", &["- proof: preserves"]);
    shop.write("src/price.sh", CAPPED).write("tests/cap.sh", CAP_TEST);
    shop.exits(1, "settle run").says("not preserved").says("take `proof: preserves` out");
    shop.write("tests/cap.sh", OLD_TEST).ok("settle run").says("preserved: without the work");
}

#[test]
fn approve_says_how_each_check_stands() {
    let shop = Sandbox::shop();
    let expected = [
        ("true", "already-passing"),
        ("grep -q 'cap' src/price.sh", "failing"),
        ("sh tests/later.sh", "not-yet-runnable"),
        ("./src/later", "not-yet-runnable"),
        ("sh undeclared.sh", "broken"),
        ("no-such-program", "broken"),
        ("if true", "broken"),
        ("mkdir -p out; echo 1..0 >out/none.tap", "ran-no-tests"),
    ];
    let fields = expected.map(|(command, _)| format!("- check: `{command}`"));
    draft(&shop, "01-cap", &fields.each_ref().map(String::as_str));
    let approved = shop.ok("draft approve --json");
    let states: Vec<_> =
        approved.json()["checks"].as_array().unwrap().iter().map(|each| each["state"].clone()).collect();
    assert_eq!(states, expected.map(|(_, state)| state));
    shop.ok("draft approve").says("AC-5 check `sh undeclared.sh`: a broken command");
}

#[test]
fn a_check_faces_the_baseline_like_a_test() {
    let shop = Sandbox::shop();
    let checks = ["grep -q 30 README", "true", "sh scripts/check-old.sh", "sh src/report.sh"];
    claim(&shop, "01-cap", &checks.map(|check| format!("- check: {check}")).each_ref().map(String::as_str));
    shop.exits(1, "settle run").says("its check `grep -q 30 README` exited 2");
    shop.write("README", "Returns within 30 days").write("scripts/check-old.sh", "test -f src/price.sh");
    shop.write("src/report.sh", ":");
    finds(&shop, "", &["proven", "passes-on-base", "passes-on-base", "proven-weakly"]);
    shop.ok("settle run --allow-unproven AC-2:trivial AC-3:old")
        .says("AC-1  REVIEW  executed, its check exited 0");
}

#[test]
fn a_check_that_was_not_approved_in_this_clone_is_not_run() {
    let shop = Sandbox::shop();
    claim(&shop, "01-cap", &["- check: test -f README"]);
    shop.write("README", "").replace(PLAN, "test -f README", "touch ran && test -f README");
    shop.exits(1, "settle run --allow-stale-draft").says("not approved in this clone");
    shop.exits(1, "settle run --force --allow-stale-draft");
    shop.exits(1, "verify baseline").says("not approved in this clone");
    assert!(!shop.has("ran"));
    shop.ok("draft approve --reason marked").says("touch ran");
    shop.ok("settle run").says("proven");
}

#[test]
fn a_step_that_fails_on_the_base_before_the_tests_start_proves_nothing() {
    let shop = Sandbox::shop();
    shop.built().write("tests/cap.sh", OLD_TEST);
    shop.set("verification.testCommand", "grep -q '> 100' src/price.sh && sh run-tests.sh");
    shop.exits(1, "settle run").says("not checked").says("names no test and no new file").says("- check:");
    shop.set("verification.testCommand", "sh run-tests.sh");
    finds(shop.set("verification.setupCommand", "grep -q '> 100' src/price.sh"), "", &["not-checked"]);

    // A compiler would name what it misses.
    shop.write("src/tax.sh", TAX).set("verification.setupCommand", "cat src/tax.sh");
    finds(&shop, "", &["proven-weakly"]);
}

#[test]
fn a_new_checking_script_proves_nothing_however_it_is_started() {
    let shop = Sandbox::shop();
    let checks =
        ["CI=1 sh -eu scripts/check.sh", "cd scripts && sh check.sh", "sh -c 'env sh scripts/check.sh'"];
    claim(&shop, "01-cap", &checks.map(|check| format!("- check: {check}")).each_ref().map(String::as_str));
    finds(shop.write("scripts/check.sh", "true"), "", &["passes-on-base"; 3]);
}

#[test]
#[ignore = "needs make, npm and python3"]
fn a_new_checking_task_proves_nothing_and_another_task_proves_little() {
    let shop = Sandbox::shop();
    let checks = ["make check-cap", "npm run verify", "python3 -m scripts.check"];
    claim(&shop, "01-cap", &checks.map(|check| format!("- check: {check}")).each_ref().map(String::as_str));
    shop.write("Makefile", "all:\n").write("package.json", "{}").commit("Tools");
    shop.write("Makefile", "check-cap docs:\n\ttrue\n").write("scripts/check.py", "");
    shop.write("package.json", r#"{"scripts": {"verify": "true"}}"#);
    finds(&shop, "--base HEAD", &["passes-on-base"; 3]);
    shop.replace(PLAN, "check-cap", "docs").ok("draft approve --reason docs");
    finds(&shop, "--base HEAD", &["proven-weakly", "passes-on-base", "passes-on-base"]);
}

#[test]
fn an_expected_value_in_a_file_of_its_own_goes_with_its_test() {
    let shop = Sandbox::shop();
    shop.built().write("src/half.golden", "500");
    finds(
        shop.write("tests/cap.sh", &OLD_TEST.replace("500", "\"$(cat src/half.golden)\"")),
        "",
        &["passes-on-base"],
    );
}

#[test]
fn a_check_cannot_pass_on_the_words_of_its_own_plan() {
    let shop = Sandbox::shop();
    claim(&shop, "01-cap", &["- check: `grep -rq MOST_OFF --exclude-dir=.git .`"]);
    finds(&shop, "", &["not-checked"]);
    shop.write("src/limit.sh", "MOST_OFF=100\n");
    finds(&shop, "", &["proven"]);
}

#[test]
fn a_sealed_baseline_cannot_be_turned_off() {
    let shop = Sandbox::shop();
    shop.git("switch --quiet main");
    shop.set("gates.sealed", "baseline").commit("Seal").git("switch --quiet --create later");
    claim(&shop, "01-cap", &[""]);
    shop.write("tests/cap.sh", OLD_TEST).set("verification.baseline", "off");
    shop.exits(1, "settle run").says("not proven");
    shop.set("gates.sealed", "null").ok("settle run");
    shop.commit("Slip by").exits(1, CHECK).says("baseline is sealed");
}

#[test]
fn the_check_tries_a_second_slice_on_the_first_ones_commit() {
    let shop = Sandbox::shop();
    tax(shop.settled());
    shop.ok("settle run --allow-unproven AC-2:borrowed");
    let report = shop.commit("Tax").json(&format!("{CHECK} --baseline"));
    let second =
        report["results"][1]["perAc"].as_array().unwrap().iter().map(|each| &each["baseline"]["finding"]);
    assert_eq!(Vec::from_iter(second), ["proven", "passes-on-base"]);
}

#[test]
fn on_main_a_fix_that_was_pulled_is_not_this_slices_work() {
    let shop = Sandbox::hosted();
    shop.git("switch --quiet main");
    claim(&shop, "01-cap", &[""]);
    let other = shop.cloned("other").env("GIT_AUTHOR_EMAIL", "other@example.invalid");
    other.write("src/price.sh", CAPPED).commit("Cap").git("push --quiet origin HEAD:main");
    shop.write("tests/cap.sh", CAP_TEST).git("pull --quiet origin main");
    finds(&shop, "", &["passes-on-base"]);
}
