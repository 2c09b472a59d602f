//! The gates, their bypasses and seals, and what a settle records.

use serde_json::json;

use crate::support::*;

#[test]
fn a_refusal_lists_every_cheap_problem_runs_no_test_and_is_recorded() {
    let shop = Sandbox::shop();
    shop.set("boundaryEnforcement", "block").approved().write("stray.txt", "");
    let refusal =
        shop.exits(1, "settle run").says("T1 has no outcome").says("stray.txt").says("no test is linked");
    refusal.says("git cadence done T1");
    assert!(!shop.has("out") && !shop.read(PLAN).contains("record:"));
    assert_eq!(shop.git(&format!("log -1 --format=%s {STORE}")), "Refuse 01-cap/01-01");
}

#[test]
fn the_profile_and_the_tier_select_the_gates() {
    for (profile, tier, coverage, review) in [
        ("auto", "quick-fix", "skipped", "skipped"),
        ("auto", "standard", "passed", "skipped"),
        ("standard", "complex", "passed", "unchecked"),
        ("strict", "standard", "passed", "unchecked"),
    ] {
        let shop = Sandbox::shop();
        shop.set("profile", profile).drafted().replace(PLAN, "tier: standard", &format!("tier: {tier}"));
        shop.ok("draft approve");
        let gates = shop.work().json("settle run")["gates"].clone();
        let status = |name| {
            gates.as_array().unwrap().iter().find(|each| each["gate"] == name).unwrap()["status"].clone()
        };
        assert_eq!([status("test-coverage"), status("code-review")], [coverage, review], "{profile} {tier}");
    }
}

#[test]
fn a_flag_that_bypassed_nothing_is_not_recorded() {
    let shop = Sandbox::shop();
    shop.built().ok("settle run --force --allow-missing-coverage --pass-all");
    assert_eq!(shop.bypass_flags(), [""; 0]);
    assert_eq!(shop.record("SUMMARY.json")["assurance"]["overall"], "mixed");
}

#[test]
fn a_bypass_is_recorded_with_who_asked_and_lowers_the_evidence() {
    let shop = Sandbox::shop();
    shop.built().write("tests/price.sh", "test_other() {\n    assert_is \"$(discounted 1 0)\" 2\n}\n");
    shop.exits(1, "settle run").says("got 1, want 2").says("--allow build-test-must-pass");
    shop.exits(1, "settle run --allow-failing-build").says("below the floor `executed`");
    shop.env("CADENCE_ACTOR", "agent:builder")
        .ok("settle run --allow-failing-build --evidence-floor-bypass AC-1:flaky");
    let summary = shop.record("SUMMARY.json");
    assert_eq!(
        [&summary["acResults"][0]["evidence"], &summary["assurance"]["overall"]],
        ["assertion", "weak"]
    );
    assert_eq!(shop.bypass_flags(), ["--allow-failing-build", "--evidence-floor-bypass"]);
    assert_eq!(shop.record("PROOF.json")["bypasses"][0]["by"], "agent:builder");
}

#[test]
fn a_pass_by_hand_without_evidence_is_a_bypass_and_a_seal_stops_it() {
    let shop = Sandbox::shop();
    shop.set("gates.evidenceFloor", "unverified")
        .set("gates.sealed", "test-coverage")
        .approved()
        .ok("done T1");
    for flags in ["--pass-all", "--ac AC-1=pass", "--force", "--allow-missing-coverage"] {
        shop.exits(1, &format!("settle run {flags}")).says("test-coverage is sealed");
    }
    shop.set("gates.sealed", "null").ok("settle run --ac AC-1=pass:seen");
    assert_eq!(shop.bypass_flags(), ["--ac"]);
    assert_eq!(shop.record("SUMMARY.json")["acResults"][0]["evidence"], "unverified");
}

#[test]
fn a_plan_cannot_shed_a_sealed_gate_and_unchecked_is_no_pass() {
    let shop = Sandbox::shop();
    shop.set("gates.sealed", "code-review")
        .built()
        .exits(1, "settle run --force")
        .says("could not be checked");
}

#[test]
fn every_criterion_gets_a_verdict() {
    let shop = Sandbox::shop();
    shop.built().ok("block T1");
    shop.exits(1, "settle run").says("T1 is BLOCKED");
    shop.exits(1, "settle run --ac AC-9=pass").says("the plan has no AC-9");
    shop.exits(1, "settle run --ac AC-1=maybe").says("AC-1=fail:why");
    shop.ok("settle run --ac 'AC-1=fail:no time'");
    let result = &shop.record("SUMMARY.json")["acResults"][0];
    assert_eq!([&result["pass"], &result["note"]], [&json!(false), &json!("no time")]);
    shop.commit("Half").exits(1, CHECK).says("recorded as failed (no time)");
}

#[test]
fn the_strict_profile_asks_for_verdicts_where_it_can() {
    let shop = Sandbox::shop();
    shop.set("profile", "strict").built();
    shop.env("CADENCE_REQUIRE_TTY", "1").exits(1, "settle run").says("TTY");
    shop.answering("fail\ntoo slow").exits(1, "settle run").says("answered with fail: too slow");
    shop.answering("pass\nlooked").ok("settle run");
    assert_eq!(
        shop.record("SUMMARY.json")["interactiveVerify"]["AC-1"],
        json!({"verdict": "pass", "note": "looked"})
    );
    shop.ok("draft reopen");
    shop.ok("settle run").says("interactive-verdict was not checked");
    assert_eq!(shop.record("SUMMARY.json")["interactiveVerifySkipped"], "non-tty");
}

#[test]
fn a_required_skill_must_be_seen() {
    let shop = Sandbox::shop();
    shop.set("skillAudit.required", "tdd").built().exits(1, "settle run").says("`tdd` was not used");
    shop.sh(r#"echo '{"skill": "pack:tdd"}' | git cadence hook skill-invoke"#);
    shop.ok("settle run");
}

#[test]
fn the_time_limit_ends_the_whole_process_group() {
    let shop = Sandbox::shop();
    // The reader of this pipe sees its end only once the sleeper, which holds it open, is gone.
    shop.sh("mkfifo ../pipe");
    let pipe = shop.dir.join("../pipe");
    let reader = std::thread::spawn(move || std::fs::read_to_string(pipe).unwrap());
    shop.set(
        "verification.testCommand",
        "echo started; (echo alive; sleep 90; echo survived) >../pipe & wait",
    );
    shop.set("verification.testTimeoutMs", "3000").built();
    shop.exits(1, "settle run").says("timed out after 3000 ms").says("| started");
    assert_eq!(reader.join().unwrap(), "alive\n");
}

#[test]
fn secrets_in_output_and_notes_never_reach_the_store() {
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    let shop = Sandbox::shop();
    shop.write("../token", &secret).set("verification.testCommand", "cat ../token; exit 1").built();
    shop.ok(&format!("done T1 --notes 'used {secret}'"));
    shop.exits(1, "settle run").omits(&secret);
    shop.ok(&format!("draft abandon --reason 'leaked {secret}'"));
    let everything = shop.sh("git cat-file --batch-all-objects --batch");
    everything.says("used [REDACTED]").omits(&secret);
}

#[test]
fn code_that_changes_while_the_tests_run_is_not_recorded() {
    let shop = Sandbox::shop();
    shop.set("verification.testCommand", "sh run-tests.sh && echo '# later' >>src/price.sh").built();
    shop.exits(1, "settle run").says("the code changed while the tests ran").says("src/price.sh");
    shop.exits(1, "summary render").says("has no record");
}

#[test]
fn coverage_explains_why_a_test_does_not_count() {
    let shop = Sandbox::shop();
    shop.built().replace("tests/cap.sh", "    assert_is", "    return 0\n    assert_is");
    shop.ok("verify coverage --explain AC-1").says("is skipped: return 0 on line 3").says("NOT SATISFIED");
}

#[test]
fn under_the_bare_scheme_only_the_slices_own_files_link() {
    let shop = Sandbox::new();
    shop.stock().set("verification.coverageScheme", "bare").set("verification.baseline", "off");
    shop.write("tests/old.sh", "# AC-1\ntest_old() {\n    assert_is \"$(discounted 8 0)\" 8\n}\n")
        .commit("Open");
    shop.approved().write("src/price.sh", CAPPED).ok("done T1");
    shop.exits(1, "settle run").says("no test file that the slice changes or declares");
    shop.write("tests/cap.sh", &CAP_TEST.replace("01-01/", "")).ok("settle run");
}

#[test]
fn a_summary_that_was_tampered_with_does_not_verify() {
    let shop = Sandbox::shop();
    shop.settled().ok("summary verify-all").says("1 checked: 1 MATCH, 0 NO_HASH, 0 failed");
    shop.forge("SUMMARY.json", "executed", "ai-verified").exits(1, "summary verify").says("MISMATCH");
    shop.exits(1, "summary verify-all").says("1 failed");
    shop.exits(1, CHECK).says("does not match its hash");
}

#[test]
fn what_was_meant_as_a_link_is_named() {
    let shop = Sandbox::shop();
    shop.built().replace("tests/cap.sh", "# 01-01/AC-1\ntest_cap", "test_01_01_AC_1");
    shop.exits(1, "settle run").says("tests/cap.sh:1 has `AC_1`").says("the comment above");
    shop.write("tests/cap.sh", CAP_TEST).write(".gitignore", "out/\ncap.sh\n");
    shop.exits(1, "settle run").says("tests/cap.sh:1 has the token, but git ignores that file");
}

#[test]
fn a_plan_that_git_ignores_is_pointed_out() {
    let shop = Sandbox::shop();
    shop.write(".git/info/exclude", "phases/\n")
        .built()
        .ok("settle run")
        .says("no pull request will carry it");
}

#[test]
fn only_a_settle_closes_a_plan_and_a_lost_stamp_can_be_had_again() {
    let shop = Sandbox::shop();
    shop.built().commit("Work").replace(PLAN, "PENDING", "SETTLED").ok("status").says("BUILD");
    shop.ok("settle run");
    shop.git("checkout .");
    shop.ok("status").says("has lost the stamp");
    shop.exits(1, "settle run").says("draft reopen 01-cap 01");
    shop.ok("draft reopen 01-cap 01");
    shop.ok("settle run");
}

#[test]
fn the_explanation_of_coverage_follows_every_edit_although_scans_are_cached() {
    let shop = Sandbox::shop();
    let test = "import { check } from './helper.js';\ntest('01-01/AC-1', () => { check(price(1)); });\n";
    let explain = || shop.json("verify coverage --explain 01-01/AC-1");
    shop.set("verification.testGlobs", r#"["tests/*.test.js"]"#).write("tests/cap.test.js", test);
    shop.write("tests/helper.js", "export function check(found) { expect(found).toBe(0); }\n");
    let parsed = explain();
    assert!(shop.has(".git/cadence/cache/scans"));
    assert_eq!((&parsed["satisfied"], &parsed), (&json!(true), &explain()));

    shop.write("tests/helper.js", "export function check(found) { return found; }\n");
    assert_eq!(explain()["satisfied"], false);
    shop.write("tests/cap.test.js", &test.replace("check(price(1))", "expect(price(1)).toBe(0)"));
    assert_eq!(explain()["satisfied"], true);
}

#[test]
fn tokens_without_an_id_are_explained_only_while_no_other_counts() {
    let shop = Sandbox::shop();
    let test = |title: &str| format!("test('{title}', () => {{ expect(price(1)).toBe(0); }});\n");
    let explain = "verify coverage --explain 01-01/AC-1";
    shop.set("verification.testGlobs", r#"["tests/*.test.js"]"#).write("tests/old.test.js", &test("AC-1"));
    shop.write("tests/cap.test.js", "test('01-01/AC-1', () => {});\n");
    shop.ok(explain).says("tests/old.test.js").says("lacks the slice's id").says("NOT SATISFIED");

    shop.write("tests/cap.test.js", &test("01-01/AC-1"));
    shop.ok(explain).says("tests/cap.test.js").omits("tests/old.test.js").says("in 1 file more");
    assert_eq!(each(&shop.json(explain)["files"], "file"), ["tests/cap.test.js", "tests/old.test.js"]);
}
