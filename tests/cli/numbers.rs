//! Phase numbers: claiming one, colliding, and moving out of the way.

use std::collections::BTreeSet;

use crate::support::*;

const CHECK_UPSTREAM: &str = "verify phase --changed --base origin/main";

impl Sandbox {
    fn drafts(&self, flags: &str) -> String {
        self.add(&format!("draft new {flags}"))
    }

    /// Other work, under the same id as the cap and in a phase called `phase`.
    fn builds_tax(&self, phase: &str) -> &Self {
        self.ok(&format!("draft new {phase} 01"));
        let path = format!(".cadence/phases/{phase}/01-01-DRAFT.md");
        self.write(&path, &plan(phase, "01-01", "`src/tax`, `tests/tax.sh`")).ok("draft approve");
        self.write("src/tax", "20\n");
        self.write("tests/tax.sh", "# 01-01/AC-1\ntest_tax() {\n    assert_is \"$(cat src/tax)\" 20\n}\n")
            .ok("done T1");
        self
    }
}

fn at_once(places: &[Sandbox], flags: &str) -> BTreeSet<String> {
    std::thread::scope(|scope| {
        let running: Vec<_> = places.iter().map(|place| scope.spawn(move || place.drafts(flags))).collect();
        running.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn eight_worktrees_at_once_get_eight_numbers() {
    let shop = Sandbox::shop();
    let add = |n| {
        shop.git(&format!("worktree add --quiet ../w{n}"));
        shop.at(&format!("../w{n}"))
    };
    let ids = at_once(&Vec::from_iter((0..8).map(add)), "--title Same");
    assert_eq!(ids, (1..=8).map(|n| format!("0{n}-01")).collect());
}

#[test]
fn clones_that_reserve_at_once_get_different_numbers() {
    let shop = Sandbox::hosted();
    assert_eq!(at_once(&["a", "b", "c"].map(|name| shop.cloned(name)), "--reserve").len(), 3);
    shop.sh("mv ../origin.git ../away");
    shop.exits(1, "draft new --reserve").says("no number was reserved");
    assert!(!shop.has(".cadence/phases"));
}

#[test]
fn a_remote_branch_holds_its_number_with_no_store_and_no_network() {
    let shop = Sandbox::hosted();
    shop.drafted().commit("Plan").git("push --quiet origin work");
    let other = shop.cloned("other");
    other.sh("mv ../origin.git ../away");
    other.exits(1, "draft new 01-tax").says("origin/work").says("the next free number is 2");
    assert_eq!(other.drafts("--title Tax"), "02-01");
}

#[test]
fn abandoning_or_undoing_releases_a_number_and_reopening_takes_it_back() {
    let shop = Sandbox::shop();
    shop.git("worktree add --quiet ../other");
    let other = shop.at("../other");
    let next = || {
        let id = other.drafts("--title Probe");
        other.ok("undo");
        other.sh("rm -rf .cadence/phases");
        id
    };
    assert_eq!([next(), next()], ["01-01"; 2]);
    shop.drafted();
    assert_eq!(next(), "02-01");
    shop.ok("draft abandon --reason later");
    shop.git("stash --include-untracked");
    assert_eq!(next(), "01-01");
    shop.git("stash pop");
    shop.ok("draft reopen");
    shop.git("stash --include-untracked");
    assert_eq!(next(), "02-01");
}

#[test]
fn the_side_that_did_not_land_is_told_everywhere_and_renumbers() {
    let shop = Sandbox::hosted();
    let other = shop.cloned("other");
    other.builds_tax("01-tax").ok("settle run");
    other.commit("Tax");
    shop.settled().ok("sync");
    shop.git("push --quiet origin work:main");

    other.git("fetch --quiet");
    for (code, command) in [(0, "sync"), (0, "doctor --offline"), (1, CHECK_UPSTREAM)] {
        other.exits(code, command).says("01-tax/01-01").says("01-cap/01-01").says("draft renumber");
    }
    shop.exits(1, "draft renumber 01-cap 01").says("landed");
    other.git("merge --quiet --no-edit origin/main");
    other.exits(1, CHECK_UPSTREAM).says("must move");
    other.ok("draft renumber --dry-run").says("Would move 01-tax/01-01 to 02-tax/02-01");
    assert_eq!(other.git("status --porcelain"), "");

    other.ok("draft renumber").says("settled again");
    assert!(other.read("tests/tax.sh").starts_with("# 02-01/AC-1") && !other.has(".cadence/phases/01-tax"));
    assert_eq!(other.read("tests/cap.sh"), CAP_TEST);
    other.ok("settle run");
    other.commit("Renumber").ok(&format!("{CHECK_UPSTREAM} --baseline")).says("02-tax/02-01: still holds");
}

#[test]
fn settle_refuses_an_id_that_has_landed_under_the_very_same_folder() {
    let shop = Sandbox::hosted();
    let other = shop.cloned("other");
    other.builds_tax("01-cap");
    shop.settled().ok("sync");
    shop.git("push --quiet origin work:main");
    other.ok("onboard");
    other.git("fetch --quiet");
    other.exits(1, "settle run").says("must move").says("draft renumber");
    other.ok("draft renumber");
    other.ok("settle run");
    other.commit("Tax").git("merge --quiet --no-edit origin/main");
    other.ok(CHECK_UPSTREAM).says("still holds");
}

#[test]
fn the_check_names_a_rival_that_has_not_landed_either() {
    let shop = Sandbox::hosted();
    let other = shop.cloned("other");
    shop.drafted().ok("sync");
    other.builds_tax("01-tax").ok("settle run");
    other.commit("Tax").ok("sync");
    other.ok(CHECK_UPSTREAM).says("01-cap/01-01").says("draft renumber");
}
