//! Stores that git has damaged here, or that arrive damaged from a remote.

use crate::support::*;

#[test]
fn a_store_that_a_plain_fetch_brought_and_that_cannot_be_read_stops_no_local_work() {
    let shop = Sandbox::hosted();
    shop.settled().ok("sync");
    shop.ok("onboard");
    let store_with = |format: &str| {
        format!(
            "$(git commit-tree -m Put $(printf '100644 blob %s\\tformat\\n' $(echo '{format}' | git hash-object -w --stdin) | git mktree))"
        )
    };
    for (tip, cause) in [
        (store_with(r#"{"version": 2, "epoch": 0}"#), "upgrade git cadence"),
        (store_with("{"), "is damaged"),
        ("main".into(), "is not a store"),
        ("main^{tree}".into(), "is a tree"),
    ] {
        let copy = shop.copy();
        copy.sh(&format!("git push -q --force origin {tip}:{STORE} && git fetch -q"));
        for line in [
            "show 01-01",
            "summary verify-all",
            "board --out ../site",
            "draft new --title Next",
            "doctor --offline",
        ] {
            copy.ok(line).says("refs/cadence-remotes/origin/store is set aside").says(cause);
        }
        for line in ["status", "log", "search cap", "retro", "recommendation add --title T --summary S"] {
            copy.ok(line);
        }
    }
}

#[test]
fn a_damaged_file_of_any_kind_is_named_on_arrival_and_blocks_no_sync() {
    let shop = Sandbox::hosted();
    shop.settled().ok("sync");
    let stamp = shop.stamp(PLAN);
    for path in ["purges/1.json", &format!("purges/records/{stamp}"), "claims/1/x.json"] {
        let shop = shop.copy();
        let other = shop.cloned("other");
        other.ok("sync");
        other.put_in_store(path, "{x").git(&format!("push --quiet origin {STORE}"));
        shop.recommend("Mine", "");
        shop.ok("sync").says(&format!("{path} arrived damaged"));
        shop.recommend("Later", "");
        for line in ["sync", "show 01-01", "log", CHECK, "draft new --title Next"] {
            shop.ok(line);
        }
        shop.ok("doctor --offline").says(path);
    }
}

#[test]
fn a_damaged_manifest_does_not_let_a_purged_secret_out_again() {
    let shop = Sandbox::hosted();
    shop.recommend("open-sesame", "");
    shop.write("../secret", "open-sesame").ok("sync");
    shop.ok("store purge --yes --secret-file ../secret");
    assert_eq!(shop.sh("cut -d' ' -f2 .git/cadence/journal* | while read -r line; do echo $line | base64 -d; done 2>&1 | grep -ac sesame; true").stdout, "0\n");
    shop.put_in_store("purges/1.json", "{x").put_in_store("notes/x", "open-sesame");
    shop.exits(1, "sync").says("a secret that was purged before");
}

#[test]
fn a_write_survives_a_prune_between_its_objects_and_its_ref() {
    let shop = Sandbox::shop();
    shop.recommend("First", "");
    let prunes = "#!/bin/sh\ncat >/dev/null; [ $1 = prepared ] && git prune; exit 0\n";
    shop.executable(".git/hooks/reference-transaction", prunes).recommend("Second", "");
    shop.built().ok("settle run");
    // Git's own commit would not survive that hook.
    shop.sh("rm .git/hooks/reference-transaction");
    shop.commit("Cap").git("fsck --strict --no-dangling");
    shop.ok("recommendation list").says("First").says("Second");
    shop.ok(CHECK);
}

#[test]
fn what_a_late_prune_deleted_from_the_store_and_the_loop_is_written_again() {
    let shop = Sandbox::hosted();
    shop.recommend("First", "");
    shop.approved().recommend("Second", "");
    shop.sh(r"for id in $(git rev-list --objects --glob='refs/cadence*' --not work | cut -d' ' -f1); do
        rm .git/objects/$(echo $id | sed 's,..,&/,'); done");
    shop.copy().ok("recommendation list").says("First").says("Second");
    let reader = shop.env("CADENCE_READ_ONLY", "1");
    reader.exits(1, "recommendation list").says("doctor --fix");
    reader.exits(1, "doctor --offline").says(STORE).says("refs/cadence-local/");
    shop.ok("doctor --offline --fix");
    shop.ok("recommendation list").says("First").says("Second");
    assert_eq!(shop.json("status")["loopPosition"], "BUILD");
    shop.git("fetch --quiet");
}

#[test]
fn doctor_goes_back_to_the_last_whole_store_when_the_newest_is_lost() {
    let shop = Sandbox::hosted();
    shop.recommend("Synced", "");
    shop.ok("sync");
    shop.recommend("Unsynced", "");
    shop.write(".git/refs/cadence/store", &format!("{}\n", "1".repeat(40)));
    let without_journal = shop.copy();
    shop.ok("doctor --offline --fix");
    shop.ok("recommendation list").says("Unsynced");

    without_journal.sh("rm .git/cadence/journal");
    without_journal.ok("doctor --offline --fix");
    without_journal.ok("recommendation list").says("Synced");
}

#[test]
fn nine_clones_that_sync_at_once_all_get_through() {
    let shop = Sandbox::hosted();
    let clones: Vec<_> = (0..9).map(|n| shop.cloned(&format!("c{n}"))).collect();
    std::thread::scope(|scope| {
        for (n, clone) in clones.iter().enumerate() {
            scope.spawn(move || {
                for round in 0..3 {
                    clone.recommend(&format!("c{n}-{round}"), "");
                    clone.ok("sync");
                }
            });
        }
    });
    shop.ok("sync");
    assert_eq!(each(&shop.json("recommendation list"), "id").len(), 27);
}

#[test]
fn a_fetched_store_cannot_put_other_files_in_a_records_place() {
    let shop = Sandbox::hosted();
    shop.settled().ok("onboard");
    shop.ok("sync");
    let other = shop.cloned("other");
    other.ok("sync");
    let path = format!("records/01-cap/01-01/{}/PROOF.json", shop.stamp(PLAN));
    other.put_in_store(&path, "{}").git(&format!("push --quiet origin {STORE}"));
    shop.git("fetch --quiet");
    for line in ["show 01-01", "summary verify-all", "board --out ../site"] {
        shop.ok(line);
    }
    shop.ok("doctor --offline").says("refs/cadence-remotes/origin/store is not a valid store");
}
