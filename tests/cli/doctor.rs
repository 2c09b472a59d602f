//! `doctor`: each fault is made for real, found, and where it can be, repaired.

use crate::support::*;

impl Sandbox {
    /// A check's status, and all that it says.
    #[track_caller]
    pub fn finds(&self, flags: &str, name: &str, status: &str, said: &str) -> &Self {
        let ran = self.run(BINARY, &format!("doctor --json {flags}"));
        let report = ran.json();
        let check = report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap();
        assert!(check["status"] == status && check.to_string().contains(said), "{check:#}");
        ran.exits(if report["ok"] == true { 0 } else { 1 });
        self
    }
}

#[test]
fn fix_makes_a_fresh_clone_well_and_a_dry_run_changes_nothing() {
    let shop = Sandbox::hosted();
    shop.settled().finds("", "unpublished-records", "warning", "01-cap/01-01").ok("sync");
    shop.git("push --quiet origin work:main");
    let fresh = shop.cloned("fresh");
    fresh.finds("", "stamp-records", "error", &shop.stamp(PLAN)).finds(
        "",
        "store-remote",
        "warning",
        "not merged",
    );
    let state = || [fresh.git("for-each-ref"), fresh.read(".git/config"), fresh.sh("ls .git/hooks").stdout];
    let before = state();
    fresh.exits(1, "doctor --fix --dry-run").says("Would fetch").says("Would install the git hooks");
    assert_eq!(state(), before);
    fresh.ok("doctor --fix");
    fresh
        .ok("doctor")
        .says("1 warning, 0 errors, 0 not checked")
        .says("warning Newer settings")
        .says("note    Model review");
}

#[test]
fn a_check_that_could_not_run_is_indeterminate() {
    let shop = Sandbox::hosted();
    shop.finds("--offline", "store-remote", "indeterminate", "--offline");
    shop.sh("mv ../origin.git ../away");
    shop.finds("", "store-remote", "indeterminate", "could not be asked");
    shop.write(".cadence/config.json", "{").finds("", "initialized", "error", "config.json");
    shop.finds("", "store-integrity", "indeterminate", "could not be opened");
}

#[test]
fn a_stale_lock_is_named_and_left() {
    let shop = Sandbox::shop();
    shop.write(".git/packed-refs.lock", "").finds("", "git-locks", "ok", "");
    shop.sh("touch -t 202001010000 .git/packed-refs.lock");
    shop.finds("", "git-locks", "warning", "packed-refs.lock").ok("doctor --fix");
    assert!(shop.has(".git/packed-refs.lock"));
}

#[test]
fn orphaned_state_is_deleted_only_if_nothing_was_open() {
    let shop = Sandbox::shop();
    for (name, then) in [("closed", "draft abandon --reason no"), ("open", "status")] {
        shop.git(&format!("worktree add --quiet ../{name}"));
        shop.at(&format!("../{name}")).ok(&format!("draft new --title {name}"));
        shop.at(&format!("../{name}")).ok(then);
        shop.git(&format!("worktree remove --force ../{name}"));
    }
    shop.finds("", "orphaned-state", "warning", "has no open slice").ok("doctor --fix");
    shop.finds("", "orphaned-state", "warning", "01-open/01-01");
    assert_eq!(shop.git("for-each-ref refs/cadence-local").lines().count(), 1);
}

#[test]
fn a_test_set_up_under_which_nothing_settles_is_an_error() {
    let shop = Sandbox::shop();
    shop.finds("", "test-setup", "ok", "").set("verification.testCommand", "no-such-runner --all");
    shop.finds("", "test-setup", "error", "no-such-runner is not installed");
    shop.set("verification.testCommand", "null").finds(
        "",
        "test-setup",
        "error",
        "no verification.testCommand",
    );
    shop.set("verification.testCommand", "true").set("verification.testGlobs", r#"["spec/**"]"#);
    shop.write("pyproject.toml", "").write("test_a.py", "").finds(
        "",
        "test-setup",
        "error",
        "miss test_a.py",
    );
    shop.write("spec/a.zig", "").finds("", "coverage-mode-language-support", "warning", "spec/a.zig");
}

#[test]
fn damage_to_the_store_or_a_stamp_is_found() {
    let shop = Sandbox::shop();
    shop.settled().finds("", "store-integrity", "ok", "1 record");
    shop.replace(PLAN, "it is 0", "it is 1").finds("", "stamp-soundness", "warning", "01-cap/01-01");
    shop.put_in_store("ledger/decisions/undated/a.json", "{").finds(
        "",
        "store-integrity",
        "warning",
        "a.json",
    );
    shop.put_in_store(&format!("records/01-cap/01-01/{}/SUMMARY.json", shop.stamp(PLAN)), "{}");
    shop.finds("", "store-integrity", "error", "does not match");
}
