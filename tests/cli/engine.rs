//! The settle, the pull-request check, `done` and the edit hook give one answer.

use serde_json::json;

use crate::service::*;
use crate::support::*;

const CONFIG: &str = ".cadence/config.json";
const SECOND_PLAN: &str = ".cadence/phases/02-floor/02-01-DRAFT.md";

/// The names of all the built-in gates. A unit test holds this table of the manual to the code.
fn every_gate() -> Vec<&'static str> {
    let section = include_str!("../../docs/gates.md").split("## In the pull-request check").nth(1).unwrap();
    let rows = section.split("\n## ").next().unwrap().lines().filter(|line| line.starts_with("| "));
    rows.flat_map(|row| row.split('|').nth(2).unwrap().split('`').skip(1).step_by(2)).collect()
}

/// A shop on a new branch, whose `main` seals a gate and has the settings that give the gate something to ask.
fn sealing(gate: &str, service: &Service) -> Sandbox {
    let shop = service.reviewing(&Sandbox::shop());
    shop.set("verification.baseline", "off");
    match gate {
        "coherence-check" => {
            shop.write(".cadence/PROJECT.md", "DO NOT edit `run-tests.sh`.\n");
        }
        "soft-cap" => {
            shop.set("profile", "auto");
        }
        "boundary-scan" => {
            shop.set("boundaryEnforcement", "block");
        }
        "skill-audit" => {
            shop.set("skillAudit.required", "tdd");
        }
        "landed-criteria" => {
            shop.settled();
        }
        _ => {}
    }
    shop.set("gates.sealed", gate).commit("Seal").git("branch --force main");
    shop
}

fn write_a_spec(shop: &Sandbox) {
    shop.ok("spec new 01-cap 01 --ui");
    shop.sh("sed -i.bak -e 's/\\[fill in: \\(.*\\)\\]/\\1/' -e 's/^<!-- One bullet for each existing.*/- The old page/' \
             .cadence/phases/01-cap/* && rm .cadence/phases/01-cap/*.bak");
    shop.replace(".cadence/phases/01-cap/01-01-SPEC.md", "## Constraints\n", "## Constraints\n\n- None\n")
        .ok("spec approve");
}

/// Builds a second slice, whose test goes into `file`.
fn build_the_floor<'a>(shop: &'a Sandbox, file: &str) -> &'a Sandbox {
    shop.ok("draft new 02-floor 01");
    shop.write(SECOND_PLAN, &plan("02-floor", "02-01", "`src/price.sh`, `tests/**`, `run-tests.sh`"))
        .ok("draft approve");
    shop.write("src/price.sh", &format!("{CAPPED}least() {{ echo 1; }}\n"));
    shop.write(file, "# 02-01/AC-1\ntest_least() {\n    assert_is \"$(least)\" 1\n}\n").ok("done T1");
    shop
}

/// Settles work that does not meet `gate`, with the seal lifted and, where it can be, with no bypass on record.
fn settle_without(gate: &str, shop: &Sandbox) {
    shop.sh(&format!("cp '{}' {CONFIG} && rm -f .cadence/PROJECT.md", fixture("shop/config.json").display()));
    shop.set("verification.baseline", "off").set("gates.evidenceFloor", "unverified").set("profile", "auto");
    let approve_edited = |old, new| shop.drafted().replace(PLAN, old, new).ok("draft approve");
    let mut flags = "";
    match gate {
        "coherence-check" => {
            approve_edited("`src/price.sh`", "`src/price.sh`, `run-tests.sh`");
            shop.work();
        }
        "phase-collision" => {
            shop.sh("git worktree add --quiet ../main main");
            shop.set("phaseGuard.enabled", "false").built();
            shop.at("../main")
                .write(".cadence/phases/01-other/01-01-DRAFT.md", &plan("01-other", "01-01", "a"))
                .commit("Take 01");
        }
        "soft-cap" => {
            shop.set("profile", "standard");
            approve_edited("standard", "complex");
            shop.work();
        }
        "draft-read" => {
            shop.built().replace(PLAN, "Then it is 0", "Then it is low");
            flags = "--allow-stale-draft";
        }
        "structural-verifier" | "ac-verdict" => {
            shop.approved().write("src/price.sh", CAPPED).write("tests/cap.sh", CAP_TEST);
            flags = "--allow-open-tasks --pass-all";
        }
        "boundary-scan" => {
            shop.built().write("stray.txt", "");
        }
        "task-verify-required" => {
            shop.drafted()
                .replace(PLAN, "standard", "quick-fix")
                .replace(PLAN, "- verify: run the tests\n", "")
                .ok("draft approve");
            shop.work();
        }
        "build-test-must-pass" => {
            shop.set("verification.testCommand", "true").built().replace("src/price.sh", "> 100", "> 200");
        }
        "test-coverage" | "evidence-floor" => {
            approve_edited("standard", "quick-fix");
            shop.write("src/price.sh", CAPPED).ok("done T1");
        }
        "spec-review" | "ui-spec-review" => {
            write_a_spec(shop);
            shop.built();
        }
        "landed-criteria" => {
            build_the_floor(shop, "tests/cap.sh");
            flags = "--allow-gate landed-criteria:unneeded";
        }
        "approve"
        | "plan-review"
        | "per-task-verify"
        | "anomaly-notify"
        | "interactive-verdict"
        | "deep-verify"
        | "code-review"
        | "security-audit"
        | "skill-audit"
        | "baseline"
        | "wrong-answer"
        | "flow" => {
            shop.built();
        }
        _ => panic!("no way to dodge {gate} is written down"),
    }
    shop.ok(&format!("settle run {flags}"));
    shop.git(&format!("checkout HEAD -- {CONFIG}"));
    shop.sh("git checkout HEAD -- .cadence/PROJECT.md 2>/dev/null || true");
}

/// Settles work that meets `gate`, with the seal in place.
fn settle_with(gate: &str, shop: &Sandbox, service: &Service) {
    match gate {
        "plan-review" | "code-review" | "security-audit" => {
            service.will([says(findings(&[]))]);
        }
        "per-task-verify" => {
            service.will([says(json!({"verdict": "pass", "reason": "it is done"}))]);
        }
        "deep-verify" => {
            service.will([says(verdict(true))]);
        }
        "spec-review" | "ui-spec-review" => {
            service.will([says(findings(&[])), says(findings(&[]))]);
            write_a_spec(shop);
        }
        _ => {}
    }
    match gate {
        "approve" => {
            shop.drafted().answering("y").ok("draft approve");
            shop.work();
        }
        "skill-audit" => {
            shop.built().fed("hook skill-invoke", r#"{"skill": "tdd"}"#).exits(0);
        }
        "flow" => {
            shop.drafted().replace(PLAN, "tier:", "flow: chore\ntier:").ok("draft approve");
            shop.work().ok("step done");
        }
        "landed-criteria" => {
            build_the_floor(shop, "tests/least.sh");
        }
        _ => {
            shop.built();
        }
    }
    shop.answering("pass\n\n").ok("settle run");
}

#[test]
fn every_gate_that_the_base_seals_must_be_met_whatever_the_branch_settled_under() {
    let service = Service::start();
    for gate in every_gate() {
        println!("{gate} is sealed");
        let honest = sealing(gate, &service);
        let dodging = honest.copy();
        settle_with(gate, &honest, &service);
        honest.commit("Meet it").ok(CHECK).says("still holds");

        settle_without(gate, &dodging);
        let told = match gate {
            // This gate only sends notifications, so there is nothing to fail.
            "anomaly-notify" => {
                dodging.commit("Dodge it").ok(CHECK);
                continue;
            }
            "coherence-check" => "PROJECT_FORBIDDEN".into(),
            "phase-collision" => "01-other".into(),
            "build-test-must-pass" => "test command: FAILED".into(),
            "test-coverage" => "no test is linked".into(),
            "evidence-floor" => "no test is linked".into(),
            _ => format!("{gate} is sealed"),
        };
        dodging.commit("Dodge it").exits(1, CHECK).says(&told);
    }
}

#[test]
fn a_sealed_gate_is_judged_by_the_bases_settings_and_not_by_a_pass_under_others() {
    let shop = sealing("skill-audit", &Service::start());
    shop.set("skillAudit.required", "chat").built().fed("hook skill-invoke", r#"{"skill": "chat"}"#).exits(0);
    shop.ok("settle run");
    shop.git(&format!("checkout main -- {CONFIG}"));
    shop.commit("Swap the skill").exits(1, CHECK).says("the required skill `tdd` was not used");
}

#[test]
fn a_review_that_passed_other_code_is_no_pass_of_a_sealed_gate() {
    let service = Service::start();
    let shop = sealing("code-review", &service);
    service.will([says(findings(&[]))]);
    shop.built().answering("fail\n\n").exits(1, "settle run --interactive");
    shop.write("src/price.sh", &format!("{CAPPED}# Unreviewed.\n"))
        .set("gates.sealed", "null")
        .ok("settle run");
    shop.git(&format!("checkout main -- {CONFIG}"));
    shop.commit("Slip by").exits(1, CHECK).says("code-review is sealed, and no model reviewed the slice");
}

#[test]
fn a_settle_asks_for_a_gate_that_was_sealed_after_its_step() {
    let shop = Sandbox::shop();
    shop.built().set("gates.sealed", "approve").exits(1, "settle run").says("nobody confirmed the plan");
    shop.answering("y").ok("draft approve");
    shop.ok("settle run");
    shop.commit("Cap").ok(&format!("{CHECK} --config-from head"));
}

/// The cap has landed on main, and the branch `next` is checked out.
fn landed() -> Sandbox {
    let shop = Sandbox::shop();
    shop.settled().sh("git branch --force main && git switch --quiet --create next");
    shop
}

#[test]
fn a_settle_refuses_to_replace_a_landed_test_until_its_criterion_is_retired() {
    let shop = landed();
    build_the_floor(&shop, "tests/cap.sh").ok("explain settle").says("landed-criteria");
    for flags in ["", "--force --pass-all"] {
        let refused =
            shop.exits(1, &format!("settle run {flags}")).says("01-cap/01-01: AC-1: no test is linked");
        refused.says("git cadence draft retire 01-cap 01 AC-1");
    }
    shop.ok("draft retire 01-cap 01 AC-1 --reason 'the till caps it'");
    shop.ok("settle run");
    shop.commit("Floor").ok(CHECK).says("AC-1 is retired");
}

#[test]
fn a_settle_and_the_check_agree_on_each_thing_that_can_happen_to_a_landed_test() {
    let start = landed();
    build_the_floor(&start, "tests/least.sh");
    for (code, edit) in [
        (0, "git mv tests/cap.sh tests/limits.sh"),
        (0, "sed -i.bak s/test_cap/test_limit/ tests/cap.sh"),
        (0, "echo '# Tidy.' >> run-tests.sh"),
        (1, "rm tests/cap.sh"),
        (1, "sed -i.bak s/assert_is/echo/ tests/cap.sh"),
        (
            1,
            "rm tests/cap.sh && { echo '# 01-01/AC-1'; sed -n '/^test_/,$p' tests/price.sh; } > new && mv new tests/price.sh",
        ),
        (1, "sed -i.bak 's|tests/\\*.sh; do|tests/least.sh; do|' run-tests.sh"),
        (
            1,
            "rm tests/cap.sh .cadence/phases/01-cap/01-01-DRAFT.md && git checkout main -- src && echo 'least() { echo 1; }' > src/more.sh && echo '. src/more.sh' >> tests/least.sh && echo '# Kept.' > tests/cap.sh",
        ),
        (1, "sed -i.bak 's/Then it is 0/Then it is low/' .cadence/phases/01-cap/01-01-DRAFT.md"),
    ] {
        let shop = start.copy();
        shop.sh(&format!("{edit} && find . -name '*.bak' -delete"));
        if shop.exits(code, "settle run").code == Some(1) {
            shop.ok("settle run --allow-gate landed-criteria:unneeded");
        }
        shop.commit("Floor").exits(code, CHECK);
    }
}

#[test]
fn a_slice_that_has_not_landed_is_superseded_and_not_retired() {
    let shop = Sandbox::shop();
    build_the_floor(shop.settled(), "tests/cap.sh")
        .exits(1, "settle run")
        .says(&format!("merge it first, or delete {PLAN}"));
    shop.ok("draft retire 01-cap 01 AC-1 --reason unneeded").says("has not landed on main");
    shop.exits(1, "settle run").says("only a criterion that has landed").says("take the `retired:` line out");
    shop.sh(&format!("rm {PLAN}"));
    shop.ok("settle run");
    shop.commit("Supersede the cap").ok(CHECK);
}

#[test]
fn a_changed_test_of_a_slice_that_has_not_landed_is_proved_again_as_the_check_will() {
    let start = Sandbox::shop();
    build_the_floor(start.settled(), "tests/least.sh");
    for (code, name, percent) in [(0, "test_limit", "150"), (1, "test_limit", "100"), (1, "test_cap", "100")]
    {
        let shop = start.copy();
        shop.write("tests/cap.sh", &CAP_TEST.replace("test_cap", name).replace("150", percent));
        let settled = shop.exits(code, "settle run");
        if code == 1 {
            settled.says("01-cap/01-01: AC-1: not proven");
            shop.ok("settle run --allow-gate landed-criteria:unneeded");
        }
        shop.commit("Floor").exits(code, &format!("{CHECK} --baseline"));
    }
}

#[test]
fn a_setting_hides_no_landed_test_from_the_settle() {
    let start = landed();
    build_the_floor(&start, "tests/least.sh");
    let narrowed = start.copy();
    narrowed.set("verification.testGlobs", "tests/least.sh").sh("rm tests/cap.sh");
    narrowed.exits(1, "settle run").says("01-cap/01-01: AC-1: no test is linked");

    let runner = start.read("run-tests.sh");
    start.write("tests/run", &runner.replace("tests/*.sh; do", "tests/least.sh; do"));
    start.set("verification.testCommand", "sh tests/run").exits(1, "settle run").says("test_cap");
    start.write("tests/run", &runner).sh("rm run-tests.sh");
    start.ok("settle run").says("the pull-request check runs the base's, `sh run-tests.sh`");
    start.commit("Move the runner").exits(1, CHECK).says("run the check with `--config-from head`");
    start.ok(&format!("{CHECK} --config-from head"));
}

#[test]
fn reopening_does_not_move_a_landed_criterion_onto_an_unrelated_test() {
    let shop = landed();
    shop.sh("rm tests/cap.sh");
    shop.write("tests/price.sh", &shop.read("tests/price.sh").replacen("test_", "# 01-01/AC-1\ntest_", 1));
    shop.commit("Borrow").exits(1, CHECK).says("an older test that took the token").omits("draft reopen");
    shop.ok("draft reopen 01-cap 01");
    shop.exits(1, "settle run").says("AC-1: not proven");
}

#[test]
fn two_landed_tests_can_become_one_by_the_steps_that_the_refusal_gives() {
    let shop = Sandbox::shop();
    let second = CAP_TEST.replace("test_cap", "test_more").replace("150", "200");
    shop.built().write("tests/cap.sh", &format!("{CAP_TEST}{second}")).ok("settle run");
    shop.commit("Cap").sh("git branch --force main && git switch --quiet --create next");
    build_the_floor(&shop, "tests/least.sh")
        .write("tests/cap.sh", &CAP_TEST.replace("test_cap", "test_both"));
    shop.exits(1, "settle run")
        .says("settle any open slice with `--allow 'landed-criteria:reason'`, then run `git cadence draft reopen 01-cap 01`");
    shop.ok("settle run --allow-gate landed-criteria:merged");
    shop.commit("Floor").ok("draft reopen 01-cap 01");
    shop.ok("settle run").says("proven earlier");
    shop.commit("One test").ok(&format!("{CHECK} --baseline"));
}

#[test]
fn the_reviewer_hears_of_a_landed_test_that_is_replaced() {
    let shop = landed();
    shop.write("tests/cap.sh", &CAP_TEST.replace("test_cap", "test_other").replace("150", "100"));
    shop.commit("Swap")
        .ok(CHECK)
        .says("`test_other` (tests/cap.sh:2), which this change puts in the place of another");
}

#[test]
fn a_clone_without_the_records_settles_and_says_what_it_could_not_check() {
    let shop = Sandbox::hosted();
    shop.settled().git("push --quiet origin work:main");
    let clone = shop.cloned("next");
    build_the_floor(&clone, "tests/cap.sh")
        .ok("settle run")
        .says("landed-criteria was not checked")
        .says("git cadence sync --fetch-only");
}

fn edit(shop: &Sandbox, file: &str) -> Ran {
    shop.fed("hook pre-tool-edit", &json!({"files": [file]}).to_string())
}

/// A slice whose first task declares `src/**`, and whose second declares `src/shared.sh` and the tests.
fn with_two_tasks() -> Sandbox {
    let shop = Sandbox::shop();
    let second = "\n### T2: Test it\n- files: `tests/**`, `src/shared.sh`\n- action: test\n- verify: run\n- done: AC-1\n";
    shop.drafted().write(PLAN, &(plan("01-cap", "01-01", "`src/**`") + second)).ok("draft approve");
    shop.write("src/price.sh", CAPPED);
    shop
}

#[test]
fn the_edit_hook_blocks_what_done_would_refuse_after_a_dispatched_task() {
    let shop = with_two_tasks();
    edit(&shop, "stray.txt").exits(0).says("declares stray.txt");
    shop.ok("build task T1 --execution dispatch");
    edit(&shop, "stray.txt").exits(2).says("declares stray.txt");
    shop.write("stray.txt", "").exits(1, "done T2").says("stray.txt changed");
}

#[test]
fn a_finished_tasks_glob_makes_an_edit_redundant_unless_an_open_task_declares_the_file_too() {
    let shop = with_two_tasks();
    shop.set("redundantWorkEnforcement", "block").ok("done T1");
    edit(&shop, "src/price.sh").exits(2).says("src/price.sh belongs to T1");
    edit(&shop, "src/shared.sh").exits(0).omits("redundant");
    shop.write("src/price.sh", "")
        .write("src/shared.sh", "")
        .ok("done T2")
        .says("src/price.sh belongs to T1")
        .omits("shared.sh belongs");
}

#[test]
fn a_stray_cadence_folder_does_not_switch_the_edit_hook_off() {
    let shop = with_two_tasks();
    shop.set("boundaryEnforcement", "block").write("lib/.cadence/notes.txt", "");
    for file in ["lib/a.sh", "lib/.cadence/b.sh"] {
        edit(&shop, file).exits(2).says(file);
    }
}

#[test]
fn only_a_projects_own_cadence_folder_is_bookkeeping() {
    let shop = Sandbox::new();
    shop.stock()
        .write("tool/.cadence/config.json", r#"{"project": "tool"}"#)
        .commit("Open")
        .git("switch --quiet --create work");
    let strict = format!("{CHECK} --require-plan");
    shop.write("tool/.cadence/PROJECT.md", "A project of its own.\n").commit("Describe it").ok(&strict);
    shop.write("lib/.cadence/x.sh", "").commit("Hide").exits(1, &strict).says("lib/.cadence/x.sh changed");
    shop.write("lib/.cadence/config.json", "{}")
        .commit("Pose as a project")
        .exits(1, &strict)
        .says("lib/.cadence/x.sh changed");
}

#[test]
fn a_later_versions_record_is_read_unless_its_verdict_is_in_doubt() {
    let shop = Sandbox::shop();
    shop.built().write("tests/price.sh", "").ok("settle run");
    for (old, new) in
        [("\"tap\"", "\"new-runner\""), ("merge-base", "new-source"), ("test-deleted", "new-flag")]
    {
        shop.forge("PROOF.json", old, new);
    }
    shop.commit("Cap").ok(CHECK).says("still holds").says("was deleted");
    shop.ok("summary render").says("new-source");
    shop.forge("PROOF.json", "\"proven\"", "\"proven-somehow\"")
        .exits(2, CHECK)
        .says("upgrade")
        .says("proven-somehow");
}

#[test]
fn a_later_versions_ledger_entry_is_listed_and_kept_unless_its_status_is_unknown() {
    let shop = Sandbox::shop();
    let id = shop.recommend("Cap", "");
    let path = shop.git(&format!("ls-tree -r --name-only {STORE} ledger/recommendations"));
    let mut entry: serde_json::Value =
        serde_json::from_str(&shop.git(&format!("show {STORE}:{path}"))).unwrap();
    (entry["source"], entry["priority"]) = (json!("scanner"), json!("urgent"));
    shop.put_in_store(&path, &entry.to_string()).ok("recommend").says("Cap");
    shop.ok(&format!("recommendation edit {id} --title Limit"));
    let kept = shop.recommendation(&id);
    assert_eq!([&kept["source"], &kept["priority"]], ["scanner", "urgent"]);
    entry["status"] = json!("parked");
    shop.put_in_store(&path, &entry.to_string()).ok("recommendation list").says("upgrade").says("parked");
}
