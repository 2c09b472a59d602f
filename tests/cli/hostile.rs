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
        copy.sh(&format!("head -c 3000000 /dev/zero >{path}"));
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
    let history = shop.git("log --all");
    assert!(history.contains("upload-pack") && !history.contains(['\u{1b}', '\u{9b}']), "{history}");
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

#[test]
fn a_file_that_is_not_regular_or_lies_outside_the_repository_is_not_read() {
    let shop = Sandbox::shop();
    shop.built().write("../private", "open-sesame").ok("settle run --attach");
    for (path, line) in [
        (".cadence/phases/01-cap/01-01-RECORD.txt", CHECK),
        (".cadence/phases/01-cap/01-02-DRAFT.md", "search sesame"),
        (".cadence/config.json", "status"),
        (".cadence/flows/own.json", "flow check"),
        (".cadence/PROJECT.md", &format!("draft check {PLAN}")),
    ] {
        for (make, cause) in [
            ("ln -s /dev/zero", "leads out of the repository"),
            ("ln -s \"$PWD/../private\"", "leads out of the repository"),
            ("mkfifo", "is not a regular file"),
        ] {
            let copy = shop.copy();
            copy.commit("Cap").sh(&format!("mkdir -p .cadence/flows; rm -f {path}; {make} {path}"));
            let ran = copy.run(BINARY, line).says(path).omits("open-sesame");
            // Git itself refuses a pipe in the place of a tracked file.
            assert_ne!(ran.code, Some(0), "{path}");
            if line != CHECK || make != "mkfifo" {
                ran.says(cause);
            }
        }
    }
    shop.sh("mv .cadence/config.json shared.json && ln -s ../shared.json .cadence/config.json");
    shop.ok("status");
}

#[test]
fn a_schema_whose_references_go_too_deep_or_too_wide_is_refused() {
    let shop = Sandbox::shop();
    for (count, body, cause) in [
        (20_000, "NEXT", "a chain of over 32 schemas"),
        (12, r#"{"anyOf": [NEXT, NEXT, NEXT, NEXT]}"#, "over 100000 schemas"),
    ] {
        let define = |n: usize| {
            format!(r#""d{n}": {},"#, body.replace("NEXT", &format!(r##"{{"$ref": "#/$defs/d{}"}}"##, n + 1)))
        };
        let output = format!(
            r##"{{"$ref": "#/$defs/d0", "$defs": {{{} "d{count}": {{}}}}}}"##,
            String::from_iter((0..count).map(define))
        );
        let flow = format!(
            r#"{{"steps": [{{"id": "b", "type": "agent", "instructions": "x", "output": {output}}}]}}"#
        );
        shop.write(".cadence/flows/own.json", &flow).run(BINARY, "flow check").says(cause);
    }
}

#[test]
fn the_flow_that_is_shown_can_be_saved_as_ones_own() {
    let shop = Sandbox::shop();
    shop.write(".cadence/flows/own.json", &shop.json("flow show feature")["flow"].to_string())
        .ok("flow check own");
}

#[test]
fn half_an_emoji_does_not_turn_a_hook_off() {
    let shop = Sandbox::shop();
    shop.set("boundaryEnforcement", "block").approved();
    let edit = r#"{"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"file_path": "x.py", "content": "\ud83d"}}"#;
    shop.fed("host hook claude", edit).exits(2).says("x.py");
}

#[test]
#[cfg(target_os = "linux")]
fn names_that_are_not_utf8_stay_apart() {
    let shop = Sandbox::shop();
    shop.sh(r"echo 1 >$(printf 'caf\350'); echo 1 >$(printf 'caf\351')");
    shop.set("boundaryEnforcement", "block").commit("Names").git("branch --force main");
    shop.built().sh(r"echo 2 >$(printf 'caf\350')");
    shop.exits(1, "settle run").says(r"caf\xE8").omits(r"caf\xE9");
    shop.git("checkout --quiet -- 'caf*'");
    shop.sh(r"mv tests/cap.sh $(printf 'tests/cap\350.sh')");
    shop.ok("verify baseline").says("proven").says(r"cap\xE8.sh");
}

#[test]
fn a_minified_test_file_is_quoted_in_part() {
    let shop = Sandbox::shop();
    let tests: String =
        (0..50).map(|n| format!("it('é 01-01/AC-1 {n}',()=>{{expect(f({n})).toBe(1)}});")).collect();
    shop.set("verification.testGlobs", "tests/*").approved().write("tests/min.js", &tests);
    let found = &shop.json("verify coverage --explain AC-1")["files"][0]["occurrences"];
    assert!(each(found, "snippet").iter().all(|snippet| snippet.len() < 500 && snippet.contains("AC-1")));
    assert_eq!(found[1]["offset"], tests.chars().take_while(|c| *c != ';').count() + 7);
}
