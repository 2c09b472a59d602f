//! What git and gix really do, and what the tool does about each of those things.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::*;

#[test]
fn gc_in_one_worktree_keeps_the_loop_of_another_and_every_record() {
    let shop = Sandbox::shop();
    shop.git("worktree add --quiet -b other ../linked");
    let linked = shop.at("../linked");
    linked.built();
    shop.git("gc --quiet --prune=now");
    assert_eq!(linked.json("status")["tasks"][0]["status"], "DONE");
    linked.ok("settle run");
    shop.git("gc --quiet --prune=now");
    linked.ok("summary verify").says("MATCH");
    shop.git("fsck --strict");
}

#[test]
fn a_worktree_that_reuses_a_name_does_not_inherit_its_loop() {
    let shop = Sandbox::shop();
    shop.git("worktree add --quiet -b other ../linked");
    shop.at("../linked").approved().commit("Plan");
    shop.git("worktree remove --force ../linked");
    shop.git("worktree add --quiet ../linked other");
    assert_eq!(shop.at("../linked").json("status")["loopPosition"], "IDLE");
}

#[test]
fn parallel_steps_beside_pack_refs_are_all_recorded() {
    let shop = Sandbox::shop();
    let tasks: String =
        (2..=8).map(|n| format!("\n### T{n}: Part\n- action: do\n- verify: see\n- done: AC-1\n")).collect();
    shop.drafted().write(PLAN, &(shop.read(PLAN) + &tasks)).ok("draft approve");
    let over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !over.load(Ordering::Relaxed) {
                shop.run("git", "pack-refs --all");
            }
        });
        let shop = &shop;
        let workers: Vec<_> =
            (1..=8).map(|n| scope.spawn(move || shop.run(BINARY, &format!("done T{n}")))).collect();
        let ended: Vec<_> = workers.into_iter().map(|worker| worker.join()).collect();
        over.store(true, Ordering::Relaxed);
        for ran in ended {
            ran.unwrap().exits(0);
        }
    });
    let status = shop.json("status");
    let states: Vec<_> = status["tasks"].as_array().unwrap().iter().map(|task| &task["status"]).collect();
    assert_eq!(states, ["DONE"; 8]);
    assert!(!shop.has(".git/packed-refs.lock"));
}

/// The hook stands in for a kill between the store's commit and the steps after it.
#[test]
fn a_settle_that_stopped_after_its_commit_is_finished_by_the_next_command() {
    let shop = Sandbox::shop();
    let unstamped = shop.built().read(PLAN);
    let hook = "#!/bin/sh\n[ \"$1\" != prepared ] || ! grep -q refs/cadence-local\n";
    shop.write(".git/hooks/reference-transaction", hook).sh("chmod +x .git/hooks/reference-transaction");
    shop.exits(1, "settle run");
    let stamp = shop.stamp(PLAN);
    shop.write(PLAN, &unstamped).sh("rm .git/hooks/reference-transaction");

    assert_eq!(shop.json("status")["loopPosition"], "IDLE");
    assert_eq!(shop.stamp(PLAN), stamp);
    assert_eq!(shop.git(&format!("ls-tree --name-only {STORE}:records/01-cap/01-01")), stamp);
}

#[test]
fn a_record_is_a_root_commit_that_the_store_adopts_in_one_commit() {
    let shop = Sandbox::shop();
    shop.env("CADENCE_ACTOR", "agent:builder").settled();
    let stamp = shop.stamp(PLAN);
    assert_eq!(shop.git(&format!("rev-parse {STORE}^2")), stamp);
    assert_eq!(shop.git(&format!("rev-list --count {stamp}")), "1");
    assert_eq!(
        shop.git(&format!("log -1 --format='%an %(trailers:key=Actor,valueonly)' {STORE}")),
        "Tester agent:builder"
    );
    assert_eq!(
        shop.git(&format!("ls-tree --name-only {stamp}")).lines().collect::<Vec<_>>(),
        ["DRAFT.md", "PROGRESS.json", "PROOF.json", "RETRO.json", "SUMMARY.json", "SUMMARY.md"]
    );
    let code = shop.git("rev-parse HEAD:src/price.sh");
    assert!(!shop.git(&format!("rev-list --objects {STORE}")).contains(&code));
    assert_eq!(shop.git("rev-list --count --glob=refs/cadence-local"), "1");
}

#[test]
fn reads_start_no_child_process() {
    let shop = Sandbox::shop();
    shop.built();
    let alone = shop.env("PATH", "");
    for line in ["status", "next", "progress", "draft check", "config get profile"] {
        alone.ok(line);
    }
}

#[test]
fn unknown_paths_in_the_store_survive_and_a_newer_format_is_refused() {
    let shop = Sandbox::shop();
    let start = |format: &str| {
        shop.sh(&format!(
            "blob=$(echo '{format}' | git hash-object -w --stdin)
             tree=$(printf '100644 blob %s\\t%s\\n' $blob format $blob waivers | git mktree)
             git update-ref {STORE} $(git commit-tree -m Start $tree)"
        ))
    };
    start(r#"{"version": 1, "epoch": 0}"#);
    shop.settled().git(&format!("cat-file -e {STORE}:waivers"));
    start(r#"{"version": 2, "epoch": 0}"#);
    shop.exits(2, "draft new").says("format version 2").says("upgrade");
}

#[test]
fn a_replacement_ref_cannot_swap_a_record() {
    let shop = Sandbox::shop();
    shop.settled().git(&format!("replace {} HEAD", shop.stamp(PLAN)));
    shop.ok(CHECK).says("still holds");
}

#[test]
fn the_author_comes_from_git_dash_c_and_has_a_fallback() {
    let shop = Sandbox::shop();
    let author = || shop.git(&format!("log -1 --format=%an {STORE}"));
    shop.drafted().git("-c user.name=Override cadence draft abandon --reason unneeded");
    assert_eq!(author(), "Override");
    let nobody = shop.env("GIT_CONFIG_GLOBAL", "/dev/null");
    nobody.ok("draft new --title Other");
    nobody.ok("draft abandon --reason unneeded");
    assert_eq!(author(), "unknown");
}

#[test]
fn a_repository_that_git_refuses_is_refused() {
    let shop = Sandbox::shop();
    shop.git("config core.repositoryFormatVersion 1");
    shop.git("config extensions.fromTheFuture true");
    shop.exits(1, "status").says("unknown extension `fromthefuture`");
}

#[test]
#[ignore = "needs root, to give a folder away"]
fn a_repository_of_another_owner_is_refused() {
    let shop = Sandbox::shop();
    shop.sh("chown -R 12345 .");
    shop.exits(1, "status").says("safe.directory");
}

#[test]
fn git_fetches_what_a_blobless_clone_lacks() {
    let shop = Sandbox::shop();
    shop.git("config uploadpack.allowFilter true");
    shop.settled().write(".cadence/config.json", &(shop.read(".cadence/config.json") + "\n")).commit("Tidy");
    shop.git(&format!("clone --quiet --filter=blob:none file://{} ../thin", shop.dir.display()));
    let thin = shop.at("../thin");
    thin.git("fetch --quiet origin +refs/cadence/*:refs/cadence-remotes/origin/*");
    thin.ok("verify phase --changed --base origin/main").says("still holds");
}

#[test]
fn what_a_hook_exports_does_not_reach_the_tests() {
    let shop = Sandbox::shop();
    shop.set("verification.testCommand", r#"[ -z "$GIT_DIR$GIT_INDEX_FILE" ] && sh run-tests.sh"#).built();
    let git_dir = shop.dir.join(".git").display().to_string();
    shop.env("GIT_DIR", &git_dir).env("GIT_INDEX_FILE", &format!("{git_dir}/index")).ok("settle run");
}

#[test]
fn the_tested_tree_is_gits_own_where_modes_are_not_trusted() {
    let shop = Sandbox::shop();
    shop.git("config core.fileMode false");
    shop.built().sh("chmod +x src/price.sh tests/cap.sh");
    shop.ok("settle run");
    shop.commit("Cap the discount").git("rm -r --quiet --cached .cadence");
    assert_eq!(shop.record("PROOF.json")["work"]["testedTree"], shop.git("write-tree"));
}

#[test]
fn a_missing_object_is_named_and_its_hint_restores_it() {
    let shop = Sandbox::hosted();
    shop.recommend("Kept", "");
    shop.ok("sync");
    let blob = shop.sh(&format!("git ls-tree -r --object-only {STORE} ledger")).stdout;
    shop.sh(&format!(
        "rm -rf .git/cadence/cache .git/cadence/journal .git/objects/{}/{}",
        &blob[..2],
        &blob[2..]
    ));
    shop.exits(1, "recommendation list").says("git fetch --refetch REMOTE refs/cadence/store");
    shop.git(&format!("fetch --quiet --refetch origin {STORE}"));
    shop.ok("recommendation list").says("Kept");
}
