//! A record that travels beside its plan, as from a fork.

use crate::support::*;

const ATTACHED: &str = ".cadence/phases/01-cap/01-01-RECORD.txt";
const CHECK_UPSTREAM: &str = "verify phase --changed --base origin/main --baseline";

/// A clone with no store, in which the fork's work is checked out.
fn proposed() -> Sandbox {
    let fork = Sandbox::hosted();
    fork.built().ok("settle run --attach").says(ATTACHED);
    fork.commit("Cap the discount").git("push --quiet origin work");
    let upstream = fork.cloned("upstream");
    upstream.git("merge --quiet origin/work");
    upstream
}

#[test]
fn the_check_needs_no_store_and_sync_adopts_the_record_once_it_has_landed() {
    let upstream = proposed();
    upstream.ok(CHECK_UPSTREAM).says("still holds");
    upstream.ok("sync").omits("Adopted");
    upstream.git("push --quiet origin HEAD:main");
    upstream.ok("sync").says("Adopted the attached record");
    let stamp = upstream.stamp(PLAN);
    let files = |clone: Sandbox| clone.git(&format!("cat-file commit {stamp}"));
    assert_eq!(files(upstream.at("../origin.git")), files(upstream.at("../repo")));
    upstream.ok("sync").omits("Adopted");
}

#[test]
fn line_ends_do_not_matter_and_an_edit_does() {
    let upstream = proposed();
    upstream.replace(ATTACHED, "\n", "\r\n").ok(CHECK_UPSTREAM);
    upstream.replace(ATTACHED, "No price is negative", "Any price will do");
    upstream.exits(2, CHECK_UPSTREAM).says("was edited");
}

#[test]
fn the_attachment_follows_the_stamp() {
    let shop = Sandbox::shop();
    shop.set("store.attach", "true").settled();
    let first = shop.stamp(PLAN);
    shop.ok("draft reopen");
    shop.ok("settle run");
    assert_ne!(shop.stamp(PLAN), first);
    assert!(shop.read(ATTACHED).contains(&format!("id: {}", shop.stamp(PLAN))));
    shop.ok("draft reopen");
    shop.ok("draft abandon --reason dropped");
    assert!(!shop.has(ATTACHED));
}
