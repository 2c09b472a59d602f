//! Input that is damaged, oversized or meant to act.

use crate::support::*;

/// Pushes a store whose tree has the entry that `script` prints, and returns another clone with a write of its own.
fn beside_a_store_with(script: &str) -> Sandbox {
    let shop = Sandbox::hosted();
    let other = shop.cloned("other");
    other.recommend("Mine", "");
    shop.recommend("Theirs", "");
    shop.sh(&format!(
        "blob() {{ git hash-object -w --stdin; }}
         tree=$({{ git ls-tree {STORE}; {script}; }} | git mktree)
         git push -q origin $(git commit-tree -p {STORE} -m Put $tree):{STORE}"
    ));
    other
}

#[test]
fn a_hostile_store_is_refused_by_name_and_the_local_one_stays_usable() {
    let bomb = r#"t=$(printf '100644 blob %s\tx\n' $(echo | blob) | git mktree)
        for n in 1 2 3 4 5 6 7 8 9; do t=$(for k in 0 1 2 3 4 5 6 7 8 9; do printf '040000 tree %s\t%s\n' $t $k; done | git mktree); done
        printf '040000 tree %s\tbomb\n' $t"#;
    for (script, cause) in [
        (r"printf '100644 blob %s\t..\n' $(echo | blob)", "\"..\" is not safe"),
        (r"printf '100644 blob %s\t.GIT\n' $(echo | blob)", "not safe"),
        (r"printf '120000 blob %s\tlink\n' $(echo /etc | blob)", "link is a link"),
        (
            r"printf '100644 blob %s\thuge\n' $(head -c 70000000 /dev/zero | blob)",
            "huge is over the limit of 64 MiB",
        ),
        (bomb, "adds over 2000000 names"),
    ] {
        let other = beside_a_store_with(script);
        let before = other.store_tree();
        other.exits(1, "onboard").says(cause);
        assert_eq!(other.store_tree(), before);
        // With the refspec, git itself brings it in.
        other.git("fetch --quiet");
        other.settled().ok("summary verify-all");
        other.ok("recommendation list").says("Mine").omits("Theirs");
    }
}

#[test]
fn an_entry_that_is_not_json_is_set_aside_by_name() {
    let (shop, path) = (Sandbox::hosted(), "ledger/recommendations/202601/rec-20260101-001.json");
    let other = shop.cloned("other");
    shop.recommend("Theirs", "");
    shop.put_in_store(path, "{\"id\": ").git(&format!("push --quiet origin {STORE}"));
    other.recommend("Mine", "");
    other.ok("sync");
    other.ok("recommendation list").says("Mine").says("Theirs").says(path);
    other.settled().ok("status");
}

#[test]
fn each_input_has_a_limit() {
    let shop = Sandbox::shop();
    shop.built();
    for (path, line) in [
        (PLAN, "status"),
        (".cadence/config.json", "status"),
        ("../endless.md", "draft check ../endless.md"),
        ("../endless.md", "handoff -F ../endless.md"),
    ] {
        let copy = shop.copy();
        copy.sh(&format!("ln -sf /dev/zero {path}"));
        copy.exits(1, line).says("over the limit of 2 MiB").says(path.trim_start_matches("../"));
    }
    shop.sh("git-cadence host hook claude < /dev/zero").says("over the limit of 64 MiB");
    shop.set("verification.testCommand", "yes")
        .exits(1, "settle run")
        .says("what `yes` printed is over the limit of 256 MiB");
    let huge = "mkdir -p out && dd if=/dev/zero of=out/huge.xml bs=1 count=1 seek=300000000";
    shop.set("verification.testCommand", huge).set("verification.testReports", "out/*.xml");
    shop.exits(1, "settle run").says("huge.xml is over the limit of 256 MiB");
    assert_eq!(shop.json("status")["loopPosition"], "BUILD");
}

#[test]
fn text_from_plans_and_ledgers_never_acts() {
    const TEXT: &str =
        "--upload-pack=x \u{1b}[2J\u{9b}0m $(touch acted) `touch acted` '; touch acted; ' ::error::x";
    let (shop, quoted) = (Sandbox::hosted().env("CLICOLOR_FORCE", "1"), shlex::try_quote(TEXT).unwrap());
    let id = shop.env("CLICOLOR_FORCE", "").add(&format!(
        "recommendation add --title {quoted} --summary {}",
        shlex::try_quote(&format!("a\n::error::x\n{TEXT}")).unwrap()
    ));
    shop.drafted()
        .replace(PLAN, "Cap\n", &format!("{TEXT}\n"))
        .replace(PLAN, "The discount is capped", TEXT)
        .replace(PLAN, "Cap it", TEXT);
    shop.write("-rf $(touch acted)", "").write("src/price.sh", CAPPED).write("tests/cap.sh", CAP_TEST);
    let lines = [
        "draft approve",
        "status",
        "hook session-start",
        &format!("done T1 --notes {quoted}"),
        "handoff",
        "resume --full",
        "settle run",
        "summary render",
        "next",
        "recommend",
        "recommendation list",
        &format!("recommendation show {id}"),
        &format!("history {id}"),
        "search touch",
        "inspect",
        "context phase",
        "status anomalies",
        "sync",
        CHECK,
        &format!("{CHECK} --format markdown"),
    ];
    for line in lines {
        let ran = shop.ok(line);
        let shown = ran.stdout + &ran.stderr;
        assert!(!shown.contains("\u{1b}[2J") && !shown.contains('\u{9b}'), "{line}: {shown}");
        assert!(!shown.lines().any(|each| each.trim_start().starts_with("::")), "{line}: {shown}");
    }
    assert_eq!(shop.sh("find .. -name acted").stdout, "");
}

#[test]
fn a_damaged_entry_is_named_on_arrival_and_never_beats_an_edit() {
    let shop = Sandbox::hosted();
    let id = shop.recommend("First", "");
    shop.ok("sync");
    let [editor, reader] = ["editor", "reader"].map(|name| shop.cloned(name));
    editor.ok("sync");
    editor.ok(&format!("recommendation edit {id} --title Mine"));
    let listed = shop.git(&format!("ls-tree -r --name-only {STORE} ledger/recommendations"));
    shop.env("GIT_COMMITTER_DATE", "2090-01-01T00:00:00Z")
        .put_in_store(listed.trim(), "{x")
        .git(&format!("push --quiet origin {STORE}"));
    reader.ok("sync").says("arrived damaged");
    editor.ok("sync");
    assert_eq!(editor.recommendation(&id)["title"], "Mine");
}
