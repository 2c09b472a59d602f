//! The verdict and its flags, the right base, and the honest work that must not be blocked.

use crate::baseline::{claim, finds};
use crate::service::*;
use crate::support::*;

const OLD_TEST: &str = "# 01-01/AC-1\ntest_half() {\n    assert_is \"$(discounted 1000 50)\" 500\n}\n";

fn by_a_teammate(shop: &Sandbox, path: &str, text: &str) {
    shop.write(path, text).sh("git add -A && git commit -qm Theirs --author 'Other <other@example.invalid>'");
}

#[test]
fn a_full_proof_is_a_pass_everywhere() {
    let shop = Sandbox::shop();
    shop.built().ok("settle run --strict").says("The verdict is pass").says("The base is ");
    assert_eq!(shop.record("PROOF.json")["verdict"], "pass");
    shop.commit("Cap")
        .ok(&format!("{CHECK} --baseline --strict --format markdown"))
        .says("## git cadence: pass");
    shop.ok("log").says("pass: 1 of 1 criterion passed");
}

#[test]
fn a_flag_makes_it_a_review_everywhere_and_only_strict_fails_on_it() {
    let shop = Sandbox::shop();
    claim(&shop, "01-cap", &["- proof: preserves"]);
    shop.write("tests/cap.sh", OLD_TEST);
    let settled = shop.exits(1, "settle run --strict --json").json();
    assert_eq!((&settled["ok"], &settled["verdict"]), (&true.into(), &"review".into()));
    let flag = &settled["flags"][0];
    assert_eq!(
        (&flag["kind"], &flag["file"], &flag["line"]),
        (&"preserves".into(), &PLAN.into(), &16.into())
    );
    assert_eq!(shop.record("PROOF.json")["flags"], settled["flags"]);
    shop.commit("Keep").exits(1, &format!("{CHECK} --strict")).says("The verdict is review (1 flag)");
    shop.ok(&format!("{CHECK} --format markdown"))
        .says("## git cadence: review")
        .says("**AC-1 Rule 1: review**")
        .omits(": holds");
    shop.ok("show 01-01")
        .says("review (1 flag): 0 of 1 criterion passed, 1 to review")
        .says("(review, executed)");
}

#[test]
fn what_was_not_tried_is_never_a_pass() {
    let shop = Sandbox::shop();
    assert_eq!(shop.settled().json(&format!("{CHECK} --no-test-run"))["verdict"], "review");
    let report = shop.write("src/other.py", "x = 1\n").commit("More").json(CHECK);
    assert_eq!(each(&report["flags"], "kind"), ["unplanned"]);

    let shop = Sandbox::shop();
    shop.set("verification.baseline", "off")
        .built()
        .ok("settle run")
        .says("AC-1 was not tried without the work");
}

#[test]
fn a_test_that_fails_on_the_base_too_is_named_and_can_be_let_through() {
    let shop = Sandbox::shop();
    shop.write("tests/broken.sh", "test_broken() {\n    assert_is \"$(discounted 1 0)\" 2\n}\n")
        .commit("Break");
    shop.git("branch --force main");
    shop.built()
        .exits(1, "settle run")
        .says("fail without the work too, so they are not its fault: test_broken");

    shop.set("verification.existingFailures", "flag").replace("src/price.sh", "/ 100", "/ 101");
    shop.exits(1, "settle run").says("build-test-must-pass");
    shop.write("src/price.sh", CAPPED)
        .ok("settle run")
        .says("1 test failed, and did so without the work too: test_broken");
    // The base's config still refuses, and the check must not repeat the hint that was followed.
    shop.commit("Cap").exits(1, CHECK).says("land the config first").omits("config set");
    shop.ok(&format!("{CHECK} --baseline --config-from head"))
        .says("only in tests that fail on the base too");
}

#[test]
fn a_failure_that_comes_by_chance_proves_nothing_and_a_pass_after_one_is_flagged() {
    let fails_on_run = |shop: &Sandbox, run: u8| {
        let count = shop.dir.with_file_name("count").display().to_string();
        let body = format!("    echo >>{count}\n    assert_is \"$(($(wc -l <{count}) == {run}))\" 0\n}}");
        shop.replace("tests/cap.sh", "\n}", &format!("\n{body}"));
    };
    let shop = Sandbox::shop();
    claim(&shop, "01-cap", &[""]);
    fails_on_run(shop.write("tests/cap.sh", OLD_TEST), 3);
    shop.exits(1, "settle run").says("it is flaky");

    let shop = Sandbox::shop();
    fails_on_run(shop.built(), 1);
    shop.replace("tests/cap.sh", " 0\n    echo", " 0 || return\n    echo").exits(1, "settle run");
    assert_eq!(each(&shop.json("settle run")["flags"], "kind"), ["flaky-test"]);
}

#[test]
fn a_finished_task_whose_files_did_not_change_is_flagged() {
    let shop = Sandbox::shop();
    shop.drafted().ok("draft add-task --files cli.sh --action use --verify run --stop never --done AC-1");
    shop.ok("draft approve");
    shop.work().ok("done T2");
    shop.ok("settle run").says("T2 is done, and none of its files changed: cli.sh");
}

#[test]
fn the_branch_that_the_work_left_is_its_base() {
    for (leave, name) in [
        ("git branch develop", "develop"),
        ("git update-ref refs/remotes/upstream/main HEAD", "upstream/main"),
    ] {
        let shop = Sandbox::shop();
        shop.write("src/price.sh", CAPPED).commit("Cap").sh(leave);
        claim(&shop, "01-cap", &[""]);
        let report = finds(shop.write("tests/cap.sh", CAP_TEST), "", &["passes-on-base"]);
        assert_eq!(report["base"]["branch"], name);
    }
}

#[test]
fn a_copy_of_the_work_is_no_base_and_a_branch_that_was_merged_in_is() {
    let shop = Sandbox::hosted();
    shop.built().commit("Cap").sh("git branch backup && git push -q origin work");
    finds(&shop, "", &["proven"]);

    let shop = Sandbox::shop();
    shop.git("switch --quiet --create develop");
    by_a_teammate(&shop, "src/price.sh", CAPPED);
    shop.git("switch --quiet work");
    claim(&shop, "01-cap", &[""]);
    shop.write("tests/cap.sh", CAP_TEST).git("merge --quiet develop");
    finds(&shop, "", &["passes-on-base"]);
    shop.git("branch --delete develop");
    shop.ok("settle run").says("1 commit that somebody else wrote").says("by Other");
}

#[test]
fn an_earlier_slice_whose_plan_is_ignored_proves_nothing_for_the_next() {
    let shop = Sandbox::shop();
    shop.write(".git/info/exclude", ".cadence/phases\n").settled();
    claim(&shop, "02-again", &[""]);
    finds(
        shop.write("tests/again.sh", &CAP_TEST.replace("01-01", "02-01").replace("cap", "again")),
        "",
        &["passes-on-base"],
    );
}

#[test]
fn a_formatter_undoes_neither_an_approval_nor_a_stamp() {
    let shop = Sandbox::shop();
    shop.built().replace(PLAN, "capped\n", "capped\n\n").ok("settle run").says("The verdict is pass");
    shop.write(PLAN, &shop.read(PLAN).replace("\n- ", "\n* ").replace("Cap it\n", "Cap it\n\n"))
        .commit("Cap")
        .ok(CHECK);
    shop.replace(PLAN, "is 0", "is 1").exits(1, CHECK).says("the plan differs");
}

#[test]
fn what_is_known_without_a_run_is_refused_without_one() {
    let shop = Sandbox::shop();
    shop.drafted().ok("draft add-ac --given a --when b --then c");
    shop.ok("draft check").says("cannot settle").omits("OK");

    let shop = Sandbox::shop();
    crate::baseline::draft(&shop, "01-cap", &["- check: `true`\n- proof: preserves"]);
    shop.exits(1, "draft approve").says("passes already and runs no test");
}

#[test]
fn an_agent_is_told_how_to_do_the_work_and_no_way_around_it() {
    let shop = Sandbox::shop();
    claim(&shop, "01-cap", &[""]);
    shop.write("tests/cap.sh", OLD_TEST)
        .exits(1, "settle run")
        .says("--allow 'baseline:AC-1:reason'")
        .says("proof: preserves");
    let agent = shop.env("CLAUDECODE", "1");
    agent
        .exits(1, "settle run")
        .says("make it check what the work changes")
        .says("git cadence block")
        .says("git cadence ask");
    shop.write("tests/cap.sh", "");
    for command in ["settle run", "settle run --json", "explain settle"] {
        agent
            .run(BINARY, command)
            .omits("--allow")
            .omits("--force")
            .omits("-bypass")
            .omits("proof: preserves")
            .omits("--base REV");
    }
}

#[test]
fn a_model_is_asked_about_flagged_work_at_the_settle_and_in_the_check() {
    let service = Service::start();
    let asking = || {
        let shop = service.reviewing(&Sandbox::shop());
        shop.set("verifier.when", "review").commit("Ask a model").git("branch --force main");
        shop
    };
    asking().settled().ok(&format!("{CHECK} --baseline --strict"));
    assert!(service.requests().is_empty());

    let shop = asking();
    claim(&shop, "01-cap", &["- proof: preserves"]);
    service.will([says(verdict(true)), says(verdict(false)), error(401, "authentication_error", None)]);
    shop.write("tests/cap.sh", OLD_TEST).ok("settle run");
    shop.set("verifier.when", "profile")
        .commit("Keep")
        .exits(1, CHECK)
        .says("AC-1: anthropic (test-model) fails it");
    shop.ok(CHECK).says("deep-verify did not pass it here");
    let requests = service.requests();
    assert_eq!(requests.len(), 3);
    assert!(
        requests.iter().all(|request| request.message().contains("preserves: AC-1 says `proof: preserves`"))
    );
}

#[test]
fn init_writes_the_strict_settings_and_offers_the_agents_model() {
    let repo = Sandbox::new();
    repo.write("Cargo.toml", "[package]\nname = \"a\"\n")
        .ok("init --preset production --host claude")
        .says("verifier.when review");
    repo.ok("config get gates.sealed").says("baseline").says("wrong-answer");
    repo.ok("config get verification.wrongAnswers").says("require");
    repo.ok("config get verification.existingFailures").says("flag");
}
