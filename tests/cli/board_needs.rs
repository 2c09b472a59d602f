//! What waits for a person reads the same on the board, in the terminal view, in `show` and in `status`.

use serde_json::Value;

use crate::board::Site;
use crate::support::*;

const SPEC: &str = ".cadence/phases/01-cap/01-01-SPEC.md";
const FINISHED_SPEC: &str = "---\nphase: 01-cap\nid: 01-01\nstatus: PENDING\n---\n\n# 01-01 — Cap\n\n\
    ## Objective\n\nNo price is negative.\n\n## Acceptance Criteria\n\n\
    ### AC-1: The discount is capped\nGiven a price\nWhen 150% is taken off\nThen it is 0\n\n## Constraints\n\n- None\n";

/// Requires that slice 01-01 is at `stage`, and that every view lists just this one need for it.
#[track_caller]
fn waits(shop: &Sandbox, stage: &str, text: &str, command: &str) -> Site {
    let (now, shown) = (shop.json("board --tui"), shop.json("show 01-cap 01"));
    let of_all = &shop.json("status --all")["worktrees"][0];
    for needs in [&now["needs"], &shown["needs"], &of_all["needDetails"]] {
        assert_eq!([each(needs, "text"), each(needs, "command")], [[text], [command]]);
    }
    assert_eq!([&of_all["needs"][0], &shown["stage"]], [text, stage]);
    shop.ok("status --all").says(text).says(command);
    shop.ok("show 01-cap 01").says(text).says(command).says(&format!("- stage: {stage}"));

    let site = Site::of(shop);
    for page in ["index", "slice-"] {
        let [row] = &site.page(page).section("Needs a person").rows()[..] else {
            panic!("{page} has other rows")
        };
        row.says(text).says(command);
    }
    site.page("index").section("Needs a person").has(" href=\"slice-01-cap-01-01-");
    site.page("slices").row("01-01").has(&format!("data-stage=\"{stage}\""));
    site
}

#[track_caller]
fn waits_for_nothing(shop: &Sandbox) {
    Site::of(shop).page("index").says("Nothing waits for you.");
    assert_eq!(shop.json("status")["needs"], Value::Array(Vec::new()));
    shop.ok("status --all").omits("Needs you");
}

#[test]
fn a_refusal_waits_for_a_person_until_the_next_attempt() {
    let shop = Sandbox::shop();
    shop.approved().write("tests/cap.sh", CAP_TEST).ok("done T1");
    waits_for_nothing(&shop);
    shop.exits(1, "settle");
    shop.ok("explain settle").says("The last settle of 01-cap/01-01 was refused");
    let text = "01-cap/01-01 was refused: fix what the gates found, and settle it again";
    let site = waits(&shop, "refused", text, "git cadence settle");
    site.page("index").section("Needs a person").says("build-test-must-pass: ").says("test_cap");
    site.page("slices").has("data-verdict=\"fail\"");
    site.page("slice-").section("Why it was refused").says("test_cap").says("Fix");
    site.page("slice-").section("Criteria").says("fail AC-1");
    shop.ok("show").says("stage: refused, verdict fail").says("## Why it was refused");
    shop.ok("status").says("Stage: refused, verdict fail");
    let status = shop.json("status");
    assert_eq!([&status["stage"], &status["loopPosition"]], ["refused", "BUILD"]);
    assert_eq!(status["needs"], shop.json("show")["needs"]);

    shop.write("src/price.sh", CAPPED).ok("settle");
    waits_for_nothing(&shop);
    // Its refusal is history, and its verdict no longer stands.
    shop.ok("draft reopen");
    waits_for_nothing(&shop);
    Site::of(&shop).page("slices").row("01-01").has("data-stage=\"build\"").omits("pass");
    assert_eq!([&shop.json("status")["stage"], &shop.json("show")["stage"]], ["build"; 2]);
}

#[test]
fn a_finished_spec_waits_for_approval_and_then_for_its_plan() {
    let shop = Sandbox::shop();
    shop.ok("spec new --title Cap");
    waits_for_nothing(&shop);
    shop.write(SPEC, FINISHED_SPEC);
    let site = waits(
        &shop,
        "spec",
        "the spec of 01-cap/01-01 waits for approval",
        "git cadence spec approve 01-cap 01",
    );
    site.page("index").section("Worktrees").says("spec 01-cap/01-01");
    site.page("slice-").says("The discount is capped").says("The spec");
    assert_eq!(shop.json("status")["needs"], shop.json("show")["needs"]);

    shop.ok("spec approve 01-cap 01");
    let text = "the spec of 01-cap/01-01 is approved, and waits for its plan";
    waits(&shop, "spec", text, "git cadence draft new 01-cap 01");
    shop.ok("draft new 01-cap 01");
    shop.ok("status --all").omits("the spec of");
}

#[test]
fn a_teammates_plan_or_spec_waits_for_approval_once_it_is_checked_out() {
    let shop = Sandbox::hosted();
    let teammate = shop.cloned("teammate");
    let arrives = |message: &str| {
        teammate.commit(message).git("push --quiet origin teammate");
        shop.git("pull --quiet --ff-only origin teammate");
    };
    teammate.write(SPEC, FINISHED_SPEC);
    arrives("Specify");
    waits(&shop, "spec", "the spec of 01-cap/01-01 waits for approval", "git cadence spec approve 01-cap 01");

    teammate.write(
        PLAN,
        &plan("01-cap", "01-01", "`src/price.sh`").replace("Then it is 0", "Then [fill in: what]"),
    );
    arrives("Begin a plan");
    waits_for_nothing(&shop);
    teammate.write(PLAN, &plan("01-cap", "01-01", "`src/price.sh`"));
    arrives("Finish the plan");
    let text = "01-cap/01-01 waits for approval, since nobody has taken its plan up in this clone";
    // Another worktree has the same plan, which still waits only once.
    shop.git("worktree add --quiet ../beside");
    waits(&shop, "open", text, "git cadence draft approve 01-cap 01");
    shop.ok("status").says(text);
    shop.ok("draft new 02-tax 01");
    Site::of(&shop).page("index").row(text).says("/beside");
    shop.at("../beside").ok("draft approve 01-cap 01");
    waits_for_nothing(&shop);
}

#[test]
fn a_long_question_is_shown_whole_and_as_typed_and_stays_with_its_answer() {
    let shop = Sandbox::shop();
    let question = format!("Is `0` right? {}Or not?", "Think it over. ".repeat(31));
    assert!(question.len() > 480);
    shop.approved().ok(&format!("ask '{question}'"));
    waits(&shop, "build", &format!("01-cap/01-01 asks: {question}"), "git cadence answer \"...\"");
    shop.ok("status").says(&question);

    shop.ok("answer 'It is'");
    waits_for_nothing(&shop);
    Site::of(&shop).page("slice-").section("Questions").says(&format!("{question} Answer It is"));
    shop.ok("show").says(&format!("{question} Answer: It is"));
}

#[test]
fn a_blocked_task_names_the_way_back_to_its_parked_slice() {
    let shop = Sandbox::shop();
    shop.approved().ok("block T1 --notes 'No time'");
    let text = "T1 of 01-cap/01-01 is BLOCKED: No time";
    waits(&shop, "build", text, "git cadence done T1");
    shop.commit("Plan").git("switch --quiet main");
    shop.ok("status").says(&format!("Needs a person: {text} (`git switch work && git cadence done T1`)"));
}

#[test]
fn a_criterion_that_was_failed_by_hand_waits_until_it_is_finished_or_retired() {
    let shop = Sandbox::shop();
    shop.built().ok("settle --ac AC-1=fail");
    let text = "01-cap/01-01 was settled although AC-1 failed: reopen it and finish the work";
    let command = "git cadence draft reopen 01-cap 01";
    waits(&shop, "settled", text, command);
    shop.ok("status").says(text).says(command);
    shop.ok("show").says("marked as failed by hand").says("baseline skipped").says("wrong-answer skipped");

    shop.commit("Give up").ok("draft reopen 01-cap 01");
    shop.ok("log").says("(reopened here)");
    waits_for_nothing(&shop);
    shop.ok("settle");
    waits_for_nothing(&shop);

    shop.ok("draft reopen 01-cap 01");
    shop.ok("settle --ac AC-1=fail");
    shop.commit("Cap").ok("draft retire 01-cap 01 AC-1 --reason 'The cap was dropped'");
    waits_for_nothing(&shop);
}

#[test]
fn status_says_to_commit_a_settled_plan_until_it_is() {
    let shop = Sandbox::shop();
    let notice = format!("is not committed yet; commit {PLAN} with the code");
    shop.built().commit("Cap").ok("settle");
    shop.ok("status").says(&notice);
    let private = shop.copy();
    private.sh("git rm -qr --cached .cadence && echo .cadence >.git/info/exclude && git commit -qm Untrack");
    private.ok("status").omits("not committed");
    shop.commit("Settle").ok("status").omits("not committed");
}

#[test]
fn a_pulled_slice_whose_record_is_not_fetched_asks_for_a_sync() {
    let shop = Sandbox::hosted();
    let teammate = shop.cloned("teammate");
    teammate.settled().git("push --quiet origin teammate");
    teammate.ok("sync");
    shop.git("pull --quiet --ff-only origin teammate");
    shop.ok("status").says("its record is not fetched yet (`git cadence sync`)");
    shop.ok("sync");
    waits_for_nothing(&shop);
}
