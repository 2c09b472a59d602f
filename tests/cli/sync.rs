//! `sync`, against bare repositories on disk.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::*;

const ENTRY: &str = "ledger/decisions/202601/dec-20260101-001.json";

impl Sandbox {
    /// A write to the store that needs no test run. Returns the record.
    fn abandons(&self, title: &str) -> String {
        self.ok(&format!("draft new --title {title}"));
        self.json("draft abandon --reason later")["record"].as_str().unwrap().into()
    }

    pub fn store_tree(&self) -> String {
        self.git(&format!("rev-parse {STORE}^{{tree}}"))
    }

    fn store_files(&self) -> String {
        self.git(&format!("ls-tree -r --name-only {STORE}"))
    }
}

#[test]
fn two_stores_with_no_common_ancestor_merge() {
    let shop = Sandbox::hosted();
    let other = shop.cloned("other");
    let records = [shop.abandons("one"), other.abandons("two")];
    shop.ok("sync").says("Sent 1 record");
    other.ok("sync").says("Received 1 record").says("Sent 1 record");
    shop.ok("sync").says("Received 1 record").omits("Sent");
    shop.ok("sync").says("up to date");
    assert_eq!(shop.store_tree(), other.store_tree());
    assert!(records.iter().all(|record| shop.store_files().contains(record)));
    shop.at("../origin.git").git("fsck --strict");
}

#[test]
fn three_clones_that_write_and_sync_in_any_order_end_with_every_write() {
    for seed in 0..3 {
        let (mut random, shop) = (fastrand::Rng::with_seed(seed), Sandbox::hosted());
        shop.abandons("first");
        shop.put_in_store(ENTRY, r#"{"id": "dec-20260101-001", "tags": []}"#).ok("sync");
        let clones = [shop.clone(), shop.cloned("b"), shop.cloned("c")];
        for clone in &clones {
            clone.ok("sync");
        }
        let entry = |clone: &Sandbox| {
            serde_json::from_str::<Value>(&clone.git(&format!("show {STORE}:{ENTRY}"))).unwrap()
        };

        let (mut records, mut tags, mut titles) = (Vec::new(), BTreeSet::new(), Vec::new());
        for step in 0..24 {
            let (clone, word) = (&clones[random.usize(..3)], format!("w{step}"));
            match random.u8(..7) {
                0 => records.push(clone.abandons(&word)),
                1 | 2 => {
                    let mut fields = entry(clone);
                    fields["tags"].as_array_mut().unwrap().push(json!(word));
                    clone.put_in_store(ENTRY, &fields.to_string());
                    tags.insert(word);
                }
                3 => {
                    clone.put_in_store(&format!("later/{word}"), &word);
                    titles.push(format!("later/{word}"));
                }
                4 => drop(clone.ok("sync --fetch-only")),
                _ => drop(clone.ok("sync")),
            }
        }
        for clone in clones.iter().chain(&clones) {
            clone.ok("sync");
        }
        assert!(clones.iter().all(|clone| clone.store_tree() == shop.store_tree()), "seed {seed}");
        let files = shop.store_files();
        assert!(records.iter().chain(&titles).all(|name| files.contains(name)), "seed {seed}: {files}");
        assert_eq!(serde_json::from_value::<BTreeSet<String>>(entry(&shop)["tags"].clone()).unwrap(), tags);
    }
}

#[test]
fn a_field_that_both_sides_changed_keeps_its_rival() {
    let shop = Sandbox::hosted();
    let entry = |title: &str, day: u8| {
        json!({"title": title, "updatedAt": format!("2026-01-0{day}T00:00:00Z")}).to_string()
    };
    shop.abandons("one");
    shop.put_in_store(ENTRY, &entry("old", 1)).ok("sync");
    let other = shop.cloned("other");
    other.ok("onboard");
    shop.put_in_store(ENTRY, &entry("later", 3)).ok("sync");
    other.put_in_store(ENTRY, &entry("earlier", 2)).git("fetch");
    other.ok("doctor --offline").says("dec-20260101-001.json: title");
    other.ok("sync").says("both sides changed title");
    let merged: Value = serde_json::from_str(&other.git(&format!("show {STORE}:{ENTRY}"))).unwrap();
    assert_eq!(
        (&merged["title"], &merged["_conflicts"]),
        (&json!("later"), &json!({"title": [{"title": "earlier"}]}))
    );
}

#[test]
fn clones_that_push_at_one_moment_all_get_through() {
    let shop = Sandbox::hosted();
    let clones = ["a", "b", "c", "d"].map(|name| shop.cloned(name));
    let records = clones.each_ref().map(|clone| clone.abandons("same"));
    std::thread::scope(|scope| {
        for clone in &clones {
            scope.spawn(|| clone.ok("sync"));
        }
    });
    let files = shop.at("../origin.git").store_files();
    assert!(records.iter().all(|record| files.contains(record)), "{files}");
}

#[test]
fn no_code_reaches_the_remote_through_the_store() {
    let shop = Sandbox::hosted();
    shop.write("src/private.sh", "unpushed\n").commit("Keep this here").built();
    shop.write("notes.txt", "untracked\n").ok("settle run");
    let mut private = vec![shop.git("rev-parse HEAD"), shop.git("rev-parse HEAD^{tree}")];
    private.extend(
        ["src/private.sh", "src/price.sh", "tests/cap.sh", "notes.txt"]
            .map(|path| shop.git(&format!("hash-object {path}"))),
    );
    shop.ok("sync");
    let there = shop.at("../origin.git").git("cat-file --batch-all-objects --batch-check");
    assert!(there.contains(&shop.stamp(PLAN)));
    assert!(private.iter().all(|id| !there.contains(id)), "{private:?} in {there}");

    shop.sh(&format!(
        "git update-ref {STORE} $(git commit-tree -p {STORE} -p HEAD -m Slip {STORE}^{{tree}})"
    ));
    shop.exits(1, "sync").says("could carry code").says("nothing was published");
}

#[test]
fn a_dry_run_moves_no_ref_and_fetch_only_pushes_nothing() {
    let shop = Sandbox::hosted();
    let other = shop.cloned("other");
    shop.abandons("one");
    shop.ok("sync");
    let record = other.abandons("two");
    let refs = || [other.git("for-each-ref"), other.git("ls-remote origin")];
    let before = refs();
    other.ok("sync --dry-run").says("Would receive 1 record").says("Would send 1 record");
    assert_eq!(refs(), before);
    other.ok("sync --fetch-only").says("Received 1 record");
    assert_eq!(refs()[1], before[1]);
    assert!(other.store_files().contains(&record));
}

#[test]
fn offline_or_refused_it_says_so_and_a_branch_will_do() {
    let shop = Sandbox::hosted();
    let (record, origin) = (shop.abandons("one"), shop.at("../origin.git"));
    shop.exits(2, "sync nowhere").says("its remotes are origin");
    shop.sh("mv ../origin.git ../away");
    shop.exits(1, "sync").says("could not fetch from origin").says("nothing is lost");
    shop.sh("mv ../away ../origin.git");
    origin.executable(
        "hooks/update",
        "#!/bin/sh\ncase $1 in refs/heads/*) ;; *) echo branches only; exit 1;; esac\n",
    );
    shop.exits(1, "sync").says("branches only").says("store.remoteRef");

    shop.set("store.remoteRef", "cadence-store").commit("Share by a branch").ok("sync");
    shop.git("push --quiet origin work:main");
    assert!(origin.git("ls-tree -r --name-only refs/heads/cadence-store").contains(&record));
    let other = shop.cloned("other");
    other.ok("onboard").says("1 new record");
    other.git("fetch --prune");
    assert_eq!(other.store_tree(), shop.store_tree());
}

#[test]
fn any_clone_restores_a_store_that_the_remote_lost() {
    let shop = Sandbox::hosted();
    let (record, origin) = (shop.abandons("one"), shop.at("../origin.git"));
    shop.ok("sync");
    origin.git(&format!("update-ref -d {STORE}"));
    shop.ok("sync").says("has lost writes");
    assert!(origin.store_files().contains(&record));
}

#[test]
fn a_fetched_store_that_is_newer_or_unsound_is_not_merged() {
    for (path, text, code, said) in [
        ("format", r#"{"version": 2, "epoch": 0}"#, 2, "upgrade git cadence"),
        (
            "records/01-a/01-01/df07bdbb47d4a67cc1913a209fbcda14935aeee7/SUMMARY.json",
            "{}",
            1,
            "does not match a record",
        ),
    ] {
        let shop = Sandbox::hosted();
        let other = shop.cloned("other");
        shop.abandons("one");
        shop.put_in_store(path, text).git(&format!("push --quiet origin {STORE}"));
        other.abandons("two");
        let before = other.store_tree();
        other.exits(code, "sync").says(said);
        assert_eq!(other.store_tree(), before);
    }
}

#[test]
fn a_secret_in_a_plan_stops_the_first_push_until_it_is_allowed() {
    let (shop, secret) = (Sandbox::hosted(), format!("ghp_{}", "a1B2".repeat(9)));
    shop.drafted()
        .replace(PLAN, "No price", &format!("With {secret}, no price"))
        .ok("draft approve")
        .says("looks like a secret");
    shop.ok("draft abandon --reason leak");
    let refused = shop.exits(1, "sync").says("PROOF.json:").omits(&secret);
    assert_eq!(shop.git("ls-remote origin refs/cadence/*"), "");
    let id = refused.stderr.split("--allow-secret ").nth(1).unwrap().split('`').next().unwrap();
    shop.ok(&format!("sync --allow-secret {id}")).says("Sent");
}

#[test]
fn a_separate_push_url_loses_nothing_and_is_merged_with() {
    let shop = Sandbox::hosted();
    let (other, upstream) = (shop.cloned("other"), shop.cloned("upstream"));
    shop.git("init --quiet --bare ../fork.git");
    for clone in [&shop, &other] {
        clone.git("remote set-url --push origin ../fork.git");
    }
    shop.recommend("First", "");
    shop.ok("sync").says("Sent 1 ledger entry");
    shop.ok("sync").says("up to date").omits("lost");
    shop.ok("sync --dry-run").says("up to date").omits("lost");
    shop.run(BINARY, "doctor").omits("has none now");
    shop.ok("sync --fetch-only").omits("lost");

    other.ok("sync").says("Received 1 ledger entry");
    other.recommend("Second", "");
    other.ok("sync").says("Sent 1 ledger entry");
    upstream.recommend("Third", "");
    upstream.ok("sync");
    shop.ok("sync").says("Received 2 ledger entries").says("Sent 1 ledger entry").omits("lost");
    assert_eq!(shop.at("../fork.git").store_tree(), shop.store_tree());
    assert_eq!(shop.at("../origin.git").store_tree(), upstream.store_tree());

    shop.at("../fork.git").git(&format!("update-ref -d {STORE}"));
    shop.ok("sync").says("has lost writes").says("Sent 3 ledger entries");

    // A push URL that leads nowhere is how people forbid pushing.
    upstream.git("remote set-url --push origin no_push");
    upstream.ok("sync").says("up to date");
    upstream.recommend("Fourth", "");
    upstream.exits(1, "sync").says("refused the push");
}
