//! Writing a plan, and taking a slice through and out of the loop.

use serde_json::json;

use crate::support::*;

#[test]
fn a_plan_reads_the_same_however_it_is_typed() {
    let anywhere = Sandbox::new().at("..");
    let check =
        |path: &std::path::Path| anywhere.run(BINARY, &format!("draft check --json '{}'", path.display()));
    let files = |dir| std::fs::read_dir(fixture(dir)).unwrap().map(|entry| entry.unwrap().path());
    let clean = check(&fixture("drafts/clean.md")).exits(0).json();
    for path in files("drafts/same") {
        assert_eq!(check(&path).exits(0).json()["plan"], clean["plan"], "{path:?}");
    }
    for path in files("drafts/refused") {
        let findings = check(&path).exits(1).json()["findings"].clone();
        let placed = |finding: &serde_json::Value| finding["severity"] == "error" && finding["line"].is_u64();
        assert!(findings.as_array().unwrap().iter().any(placed), "{path:?}");
    }
}

#[test]
fn no_template_can_be_approved_unfilled() {
    for template in ["", "--template bugfix", "--template feature", "--template refactor"] {
        let shop = Sandbox::shop();
        shop.ok(&format!("draft new --title Cap {template}"));
        shop.exits(1, "draft check").says("placeholder");
        shop.exits(1, "draft approve").says(&format!("{PLAN}:")).says("placeholder");
    }
}

#[test]
fn the_untouched_parts_of_a_template_stay_optional_when_an_editor_pads_their_lines() {
    let shop = Sandbox::shop();
    shop.ok("draft new --title Cap");
    shop.ok("draft add-ac --then 'the price is 0'");
    shop.write(PLAN, &shop.read(PLAN).replace('\n', "  \r\n")).ok("draft check");
}

#[test]
fn a_plan_can_be_written_by_commands_alone() {
    let shop = Sandbox::shop();
    assert_eq!(shop.json("draft new --title 'Cap!'")["path"], PLAN);
    shop.ok("draft set-objective --text 'No price is negative.'");
    shop.ok("draft add-ac --given 'a price' --when '150% is taken off' --then 'it is 0'");
    shop.ok("draft add-task --files src/price.sh,tests/*.sh --action cap --verify test --done AC-1");
    shop.exits(1, "draft add-task --files a --action b --verify c --done AC-7").says("AC-7");
    assert_eq!(shop.json("draft check")["plan"]["tasks"][0]["files"], json!(["src/price.sh", "tests/*.sh"]));
    shop.ok("draft approve").says("01-01/AC-1");
    shop.work().ok("settle run");
    assert_eq!(shop.json("draft new --title Next")["id"], "02-01");
}

#[test]
fn one_slice_is_open_at_a_time_and_no_plan_is_overwritten() {
    let shop = Sandbox::shop();
    shop.drafted().exits(1, "draft new --title Other").says("01-cap/01-01 is still open");
    shop.exits(2, "draft new 01-cap 01").says("exists already");
    shop.exits(1, "done T1").says("draft approve");
}

#[test]
fn a_plan_that_arrives_without_loop_state_is_taken_up() {
    let shop = Sandbox::shop();
    shop.write(PLAN, &plan("01-cap", "01-01", "`src/price.sh`")).ok("draft approve");
    assert_eq!(shop.json("status")["activeDraft"], "01-01");
}

#[test]
fn the_projects_rules_stop_a_plan() {
    let shop = Sandbox::shop();
    shop.write(".cadence/PROJECT.md", "DO NOT edit `src/price.sh`.\n").drafted();
    shop.exits(2, "draft check").says("src/price.sh");
    shop.exits(2, "draft approve");
}

#[test]
fn approval_asks_where_there_is_someone_to_ask() {
    let shop = Sandbox::shop();
    shop.drafted().answering("n").exits(1, "draft approve").says("not confirmed");
    shop.env("CADENCE_REQUIRE_TTY", "1").exits(1, "draft approve").says("TTY");
    shop.answering("maybe\ny").ok("draft approve").omits("not checked");
}

#[test]
fn a_complex_slice_under_the_auto_profile_needs_its_flag() {
    let shop = Sandbox::shop();
    shop.set("profile", "auto").drafted().replace(PLAN, "tier: standard", "tier: complex");
    shop.exits(1, "draft approve").says("--allow soft-cap");
    shop.ok("draft approve --allow-auto-complex");
    shop.work().exits(1, "settle run").says("soft-cap");
    shop.ok("settle run --allow-auto-complex");
}

#[test]
fn abandoning_keeps_a_record_of_why() {
    let shop = Sandbox::shop();
    shop.built().exits(1, "draft abandon --reason ' '").says("blank");
    shop.ok("draft abandon --reason 'the shop closed'");
    assert!(shop.read(PLAN).contains("status: ABANDONED") && !shop.read(PLAN).contains("record:"));
    shop.ok("summary render").says("the shop closed");
    shop.commit("Give up").ok(CHECK).says("01-cap/01-01: abandoned");
}

#[test]
fn reopening_keeps_the_progress_and_the_next_record_names_the_last() {
    let shop = Sandbox::shop();
    let first = shop.settled().stamp(PLAN);
    shop.exits(1, "draft approve 01-cap").says("draft reopen");
    shop.ok("draft reopen");
    assert_eq!(shop.json("status")["tasks"][0]["status"], "DONE");
    shop.write("src/price.sh", &format!("# Never negative.\n{CAPPED}")).ok("settle run").says("proven");
    assert_eq!(shop.record("PROOF.json")["supersedes"], first);
    shop.commit("Explain").ok(CHECK).says("still holds");
}

#[test]
fn undo_takes_back_one_step_at_a_time_and_never_rewinds_the_store() {
    let shop = Sandbox::shop();
    shop.built().ok("undo").says("T1 DONE; it is PENDING again");
    shop.exits(1, "settle run");
    let store = shop.git(&format!("rev-parse {STORE}"));
    shop.ok("undo").says("DRAFT");
    shop.ok("undo").says("was edited, so it stays");
    shop.exits(1, "undo").says("nothing to undo");
    shop.git(&format!("merge-base --is-ancestor {store} {STORE}"));

    shop.ok("draft approve");
    shop.work().ok("settle run");
    let settled = shop.read(PLAN);
    shop.exits(1, "undo").says("draft reopen");
    shop.ok("draft reopen");
    shop.ok("undo");
    assert_eq!(shop.read(PLAN), settled);
}

#[test]
fn a_folder_among_a_tasks_files_is_pointed_out() {
    let shop = Sandbox::shop();
    shop.drafted().replace(PLAN, "`src/price.sh`", "`src`").ok("draft check").says("write `src/**`");
}
