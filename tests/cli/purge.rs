//! `store purge`, and the clones that still have the old history.

use crate::support::*;

/// It has no shape that redaction knows, and JSON and Markdown each spell it their own way.
const SECRET: &str = r#"open*sesame"now"#;

#[track_caller]
fn assert_clean(place: &Sandbox) {
    let all =
        place.sh(&format!("git rev-list --objects {STORE} | cut -d' ' -f1 | git cat-file --batch")).stdout;
    assert!(!all.contains("sesame"), "{}", place.dir.display());
    place.git("fsck --strict --no-dangling");
}

/// A published store with the secret in a record and in a recommendation, whose id comes with it.
fn leaked() -> (Sandbox, String) {
    let shop = Sandbox::hosted();
    let id = shop.recommend(SECRET, "");
    shop.drafted().replace(PLAN, "No price", &format!("With {SECRET}, no price")).ok("draft approve");
    shop.ok(&format!("recommendation convert {id} --to-phase 01-cap"));
    shop.write("src/price.sh", CAPPED)
        .write("tests/cap.sh", CAP_TEST)
        .ok(&format!("done T1 --notes '{SECRET}'"));
    shop.ok("settle run");
    shop.commit("Cap").write("../secret", &format!("{SECRET}\r\n")).ok("sync");
    (shop, id)
}

const PURGE: &str = "store purge --secret-file ../secret";

#[test]
fn it_asks_first_and_says_which_records_and_stamps_change() {
    let (shop, id) = leaked();
    let (old, refs) = (shop.stamp(PLAN), shop.sh("git for-each-ref; git ls-remote origin").stdout);
    shop.ok(&format!("{PURGE} --dry-run"))
        .says(&format!("records/01-cap/01-01: {}", &old[..12]))
        .says(PLAN)
        .says(&id)
        .omits("sesame");
    shop.exits(1, PURGE).says("--yes");
    shop.answering("n").exits(1, PURGE).says("Nothing was changed");
    shop.fed("store purge --yes", "not-in-the-store").exits(1).says("nowhere in the store");
    shop.fed("store purge --yes", "\"status\"").exits(1).says("would break the JSON");
    shop.executable("../origin.git/hooks/pre-receive", "#!/bin/sh\nexit 1\n")
        .exits(1, &format!("{PURGE} --yes"))
        .says("nothing has changed");
    assert_eq!(
        shop.sh("rm ../origin.git/hooks/pre-receive; git for-each-ref; git ls-remote origin").stdout,
        refs
    );

    shop.answering("y").ok(PURGE).says("Revoke");
    for each in [&shop, &shop.at("../origin.git")] {
        assert_clean(each);
    }
    assert!(shop.stamp(PLAN) != old && !shop.read(PLAN).contains("sesame"));
    assert_eq!(shop.recommendation(&id)["settledRecord"], shop.stamp(PLAN));
    shop.ok("summary verify-all").says("1 MATCH");
    shop.commit("Stamp anew").git("push --quiet origin work");
    let fresh = shop.cloned("fresh");
    fresh.ok("sync");
    fresh.git("reset --quiet --hard origin/work");
    fresh.ok(CHECK);
    fresh.git("reset --quiet --hard HEAD^");
    fresh.exits(2, CHECK).says("was purged").says(&shop.stamp(PLAN));
}

#[test]
fn a_stale_clone_keeps_its_own_writes_and_does_not_bring_the_secret_back() {
    let (shop, id) = leaked();
    let (stale, idle) = (shop.cloned("stale"), shop.cloned("idle"));
    for clone in [&stale, &idle] {
        clone.ok("onboard");
    }
    stale.ok(&format!("recommendation edit {id} --priority high"));
    stale.recommend("Unpublished", "");
    stale.ok("draft new --title Other");
    stale.ok(&format!("draft abandon --reason 'it needs {SECRET}'"));
    shop.ok(&format!("recommendation edit {id} --risk 9"));
    shop.ok(&format!("{PURGE} --yes"));
    shop.recommend("second-secret", "");
    shop.fed("store purge --yes", "second-secret").exits(0).says("epoch 2");

    stale.git("fetch --quiet");
    stale.ok("sync").says("was purged").says("1 record");
    idle.ok("sync");
    shop.ok("sync");
    for clone in [&shop, &stale, &idle] {
        assert_clean(clone);
        let entry = clone.recommendation(&id);
        assert_eq!((entry["priority"].as_str(), entry["riskScore"].as_u64()), (Some("high"), Some(9)));
        clone.ok("recommendation list").says("Unpublished");
        clone.ok("conflicts").omits(&id);
        assert_eq!(clone.store_tree(), shop.store_tree());
    }

    stale.recommend(SECRET, "");
    stale.exits(1, "sync").says("purged before");
    stale.ok("store purge --yes");
    assert_clean(&shop.at("../origin.git"));
}

#[test]
fn a_second_remote_is_purged_too_and_a_secret_can_be_named_by_its_id() {
    let shop = Sandbox::hosted();
    shop.recommend("First", "");
    shop.sh(
        "git init -q --bare ../mirror.git && git remote add mirror ../mirror.git && git cadence sync mirror",
    );
    shop.drafted()
        .replace(PLAN, "No price", &format!("ghp_{} no price", "sesame12".repeat(4)))
        .ok("draft approve");
    shop.ok("draft abandon --reason leak");
    let refused = shop.exits(1, "sync").says("store purge --id");
    shop.ok(&format!(
        "store purge --yes --id {}",
        &refused.stderr.split("--allow-secret ").nth(1).unwrap()[..12]
    ));
    shop.ok("sync");
    shop.exits(1, "sync mirror").says("store purge REMOTE");
    shop.ok("store purge mirror --yes").says("epoch 1");
    shop.ok("sync");
    for path in ["../origin.git", "../mirror.git"] {
        assert_clean(&shop.at(path));
    }
}

#[test]
fn a_word_of_the_format_is_refused_and_a_name_is_warned_of() {
    let (shop, _) = leaked();
    for word in ["converted", "settled"] {
        shop.fed("store purge --yes", word).exits(1).says("could not be read without that text");
    }
    shop.recommend("01-CAP", "");
    shop.fed("store purge --dry-run", "01-CAP").exits(0).says("in names that a purge cannot change");
}

#[test]
fn an_open_slice_loses_the_secret_and_stays_approved() {
    let shop = Sandbox::hosted();
    shop.recommend(SECRET, "");
    shop.drafted().replace(PLAN, "No price", &format!("With {SECRET}, no price")).ok("draft approve");
    shop.ok(&format!("block T1 --notes '{SECRET}'"));
    shop.fed("store purge --yes", SECRET).exits(0);
    shop.ok("status anomalies").omits("sesame");
    shop.work().ok("settle run");
    shop.ok("sync");
    assert_clean(&shop);
}

#[test]
fn a_purge_that_is_killed_is_finished_by_the_next_sync() {
    let (leaked, _) = leaked();
    let old = leaked.stamp(PLAN);
    for point in 1..=12 {
        let shop = leaked.copy();
        shop.env("CADENCE_FAULT", &point.to_string()).run(BINARY, &format!("{PURGE} --yes"));
        let own = || (shop.read(PLAN), shop.git(&format!("rev-parse {STORE}")));
        let before = own();
        shop.run(BINARY, &format!("{PURGE} --dry-run"));
        assert_eq!(own(), before, "{point}");
        shop.ok("sync");
        let is_purged = shop.git(&format!("ls-tree {STORE}")).contains("purges");
        assert_eq!([shop.stamp(PLAN) != old, !shop.read(PLAN).contains("sesame")], [is_purged; 2], "{point}");
    }
}

#[test]
fn a_stale_clone_can_rehearse_and_refuses_the_old_stamp_though_it_has_the_record() {
    let (shop, _) = leaked();
    shop.git("push --quiet origin work:main");
    let stale = shop.cloned("stale");
    stale.ok("sync");
    shop.ok(&format!("{PURGE} --yes"));
    stale.ok("sync --dry-run").says("was purged");
    stale.ok("sync");
    stale.exits(2, "summary verify 01-cap 01").says(&shop.stamp(PLAN));
}
