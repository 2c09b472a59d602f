//! The board, `show` and `log` give a slice the same verdict, and never a better one than it has.

use crate::board::Site;
use crate::support::*;

const HALF_TEST: &str = "# 01-01/AC-1\ntest_half() {\n    assert_is \"$(discounted 1000 50)\" 500\n}\n";

/// Requires that every view gives the committed slice 01-01, and its one criterion, this verdict.
#[track_caller]
pub fn is_judged(shop: &Sandbox, verdict: &str, is_bypassed: bool) -> Site {
    let (shown, logged) = (shop.json("show 01-01"), shop.json("log")["slices"][0].take());
    assert_eq!(shown["attempt"], logged["attempt"]);
    for account in [&shown, &logged] {
        assert_eq!([&account["attempt"]["verdict"], &account["criteria"][0]["verdict"]], [verdict; 2]);
    }
    let latest = &shop.json("board --tui")["latest"][0];
    assert_eq!((&latest["verdict"], &latest["bypassed"]), (&verdict.into(), &is_bypassed.into()));
    shop.ok("show 01-01").says(&format!("stage: settled, verdict {verdict}"));
    shop.ok("log").says(&format!("    {verdict}"));

    let site = Site::of(shop);
    let rows = [site.page("slices").row("01-01"), site.page("index").section("Latest attempts").row("01-01")];
    rows[0].has(&format!("data-verdict=\"{verdict}\""));
    for part in rows.iter().chain(&site.page("slice-").section("Attempts").rows()[..1]) {
        part.says(&format!("settled {verdict}"));
        assert_eq!(part.tags("good"), if verdict == "pass" { &["pass"][..] } else { &[] });
        assert_eq!(part.tags("warn").contains(&"bypassed".into()), is_bypassed);
    }
    site.page("slice-").says(&format!("Cap settled {verdict}")).says(&format!("{verdict} AC-1"));
    site
}

#[test]
fn a_proven_criterion_is_a_green_pass_with_the_assertion_that_was_judged() {
    let shop = Sandbox::shop();
    let assertion = "assert_is \"$(discounted 1000 150)\" 0";
    shop.built().ok("settle");
    shop.ok("show").says(&format!("asserts: {assertion}"));
    // Until the test is committed, an edit leaves no copy of the version that was judged.
    shop.replace("tests/cap.sh", "150", "999").ok("show").omits("asserts:");
    shop.write("tests/cap.sh", CAP_TEST).commit("Cap").replace("tests/cap.sh", "150", "999");
    let criteria = is_judged(&shop, "pass", false).page("slice-").section("Criteria");
    criteria.says(assertion).omits("999");
    assert_eq!(criteria.tags("good"), ["pass", "passed"]);
}

#[test]
fn an_unproven_and_bypassed_criterion_is_a_review_with_its_flags() {
    let shop = Sandbox::shop();
    shop.built().write("tests/cap.sh", HALF_TEST).ok("settle --allow baseline:AC-1:obvious");
    let page = is_judged(shop.commit("Cap"), "review", true).page("slice-");
    page.says("review (2 flags)");
    assert_eq!(page.section("Criteria").tags("warn"), ["review", "bypass", "unproven"]);
    assert_eq!(page.section("Flags").tags("warn"), ["unproven", "bypass"]);
    page.section("Flags").says("AC-1 is not proven").says("obvious").says(PLAN);
    shop.ok("log").says("flag: AC-1 is not proven").says("baseline bypassed");
    shop.ok("show").says("0 of 1 criterion passed, 1 to review");
    Site::of(&shop).page("trends").says("flagged or failed 1").omits("executed 1");
}

#[test]
fn a_slice_whose_only_criterion_failed_is_a_red_fail() {
    let shop = Sandbox::shop();
    shop.built().ok("settle --ac 'AC-1=fail:It rounds wrongly'");
    let page = is_judged(shop.commit("Cap"), "fail", false).page("slice-");
    assert_eq!(page.section("Criteria").tags("bad"), ["fail"]);
    page.says("It rounds wrongly").omits("by tests");
}

#[test]
fn a_slice_is_told_from_the_worktree_that_has_come_furthest_with_it() {
    let shop = Sandbox::shop();
    shop.git("worktree add --quiet -b beside ../beside");
    let beside = shop.at("../beside");
    beside.built();
    shop.ok("show 01-01").says("stage: build").says("/beside");
    beside.ok("settle");
    // Here the plan is missing at first, and is then an older copy without the stamp.
    for _ in 0..2 {
        let shown = shop.json("show 01-01");
        assert_eq!((&shown["stage"], shown["problem"].as_str()), (&"settled".into(), None));
        let site = Site::of(&shop);
        site.page("slice-").says("in the worktree").says("/beside").omits("reverted").omits("no stamp");
        site.page("index").says("Nothing waits for you.");
        shop.write(PLAN, &plan("01-cap", "01-01", "`src/price.sh`, `tests/cap.sh`"));
    }
    shop.sh(&format!("rm {PLAN} && git worktree remove --force ../beside"));
    Site::of(&shop).page("slice-").says("it is on another branch or was reverted");
}
