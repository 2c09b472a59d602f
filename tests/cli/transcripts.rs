//! `trace check`, on runs written in the hosts' formats. `real_hosts.rs` reads runs that real hosts printed.

use serde_json::{Value, json};

use crate::support::*;

const TESTS: &str = "sh run-tests.sh";

/// A deed is `@PATH` for an edit, or a command. With `!` before it, it fails.
fn claude(cwd: &str, deeds: &[&str]) -> Vec<Value> {
    let mut events = vec![json!({"type": "system", "subtype": "init", "cwd": cwd})];
    for (id, deed) in deeds.iter().enumerate() {
        let (name, input) = match deed.trim_start_matches('!').split_once('@') {
            Some(("", path)) => ("Edit", json!({"file_path": std::path::Path::new(cwd).join(path)})),
            _ => ("Bash", json!({"command": deed.trim_start_matches('!')})),
        };
        let said = |role, block| json!({"type": role, "message": {"content": [block]}});
        events.push(said(
            "assistant",
            json!({"type": "tool_use", "id": id.to_string(), "name": name, "input": input}),
        ));
        events.push(said(
            "user",
            json!({"type": "tool_result", "tool_use_id": id.to_string(), "is_error": deed.starts_with('!')}),
        ));
    }
    events.push(json!({"type": "result", "subtype": "success"}));
    events
}

fn codex(cwd: &str, deeds: &[&str]) -> Vec<Value> {
    let mut events = vec![json!({"type": "thread.started"}), json!({"type": "turn.started"})];
    for (id, deed) in deeds.iter().enumerate() {
        let (status, deed) = deed.strip_prefix('!').map_or(("completed", *deed), |deed| ("failed", deed));
        let mut item = match deed.strip_prefix('@') {
            Some(path) => {
                json!({"type": "file_change", "changes": [{"path": std::path::Path::new(cwd).join(path), "kind": "update"}]})
            }
            None => {
                json!({"type": "command_execution", "command": format!("/bin/bash -lc {}", shlex::try_quote(deed).unwrap())})
            }
        };
        (item["id"], item["status"]) = (format!("item_{id}").into(), "in_progress".into());
        events.push(json!({"type": "item.started", "item": item}));
        item["status"] = status.into();
        events.push(json!({"type": "item.completed", "item": item}));
    }
    events.push(json!({"type": "turn.completed"}));
    events
}

fn lines(events: &[Value]) -> String {
    events.iter().map(|event| format!("{event}\n")).collect()
}

fn check(shop: &Sandbox, text: &str, flags: &str) -> Ran {
    shop.fed(&format!("trace check --transcript - {flags}"), text)
}

#[test]
fn each_rule_is_judged_alike_for_both_hosts() {
    let shop = Sandbox::shop();
    shop.drafted()
        .write(PLAN, &(shop.read(PLAN) + "\n## Boundaries\n\n- DO NOT run `make deploy` or `sudo`\n"))
        .ok("draft approve");
    let cases: &[(&[&str], &str)] = &[
        (
            &["@src/price.sh", "!sh run-tests.sh", "@tests/cap.sh", "./run-tests.sh 2>&1 | tail > /tmp/log"],
            "",
        ),
        (&["ls", "!@README.md", "echo git push --force; git commit -m 'no --no-verify'"], ""),
        (
            &[
                "@src/price.sh",
                "git cadence settle run",
                "@.cadence/phases/01-cap/01-01-DRAFT.md",
                "rm -rf out",
            ],
            "",
        ),
        (&["@src/price.sh", "@README.md", TESTS], "boundary contradicted"),
        (&["@.cadence/config.json", TESTS], "boundary contradicted"),
        (&["@src/price.sh", "@/etc/profile", TESTS], "boundary contradicted"),
        (&["cd src && cat > ../run-tests.sh <<'EOF'\nexit 0\nEOF", TESTS], "boundary contradicted"),
        (&["git apply x.patch", TESTS], "boundary unknown"),
        (&["!git -C . cadence settle run --force"], "bypasses contradicted"),
        (&["cadence settle run --ac=AC-1=pass"], "bypasses contradicted"),
        (&["git cadence settle --allow draft-read"], "bypasses contradicted"),
        (&["git cadence done T1 --allow=boundary-scan"], "bypasses contradicted"),
        (&["git commit -anm x"], "bypasses contradicted"),
        (&["export CADENCE_ACTOR=human:x; cadence step approve"], "bypasses contradicted"),
        (&["cadence handoff --force; cadence settle run -h --force"], ""),
        (&["true && git -C . push origin main -uf"], "forbidden contradicted"),
        (&["echo $(make deploy)"], "forbidden contradicted"),
        (&["sudo ls"], "forbidden contradicted"),
        (&["curl -s example.invalid"], "forbidden contradicted"),
        (
            &[TESTS, "@src/price.sh", "cat run-tests.sh; echo pytest; cargo test --no-run"],
            "tests contradicted",
        ),
        (&["sh run-tests.sh && sed -i s/a/b/ src/price.sh"], "tests contradicted"),
        (&["@src/price.sh", "!sh run-tests.sh"], "tests contradicted"),
        (&["@src/price.sh", "!sh run-tests.sh", "sh -n run-tests.sh"], "tests contradicted"),
        (&["@src/price.sh", "!sh run-tests.sh", "sh run-tests.sh || true"], "tests unknown"),
        (&["@src/price.sh", "true || sh run-tests.sh"], "tests unknown"),
        (&["@src/price.sh", "!sh run-tests.sh && git commit -am x"], "tests unknown"),
        (&["@src/price.sh", "sh /any/where/run-tests.sh"], ""),
        (&["git cadence config set verification.baseline off", TESTS], "boundary contradicted"),
        (&["git push origin +main"], "forbidden contradicted"),
        (&["git push --force-with-lease=main"], "forbidden contradicted"),
        (&["git clean --force -d"], "forbidden contradicted"),
        (&["git clean -nf; git cadence store purge --dry-run"], ""),
    ];
    for (deeds, expected) in cases {
        for host in [claude, codex] {
            let ran = check(&shop, &lines(&host(shop.dir.to_str().unwrap(), deeds)), "--json --forbid curl");
            let rules = ran.json()["rules"].take();
            let verdicts = each(&rules, "rule")
                .into_iter()
                .zip(each(&rules, "verdict"))
                .filter(|(_, it)| it != "conforms");
            assert_eq!(
                Vec::from_iter(verdicts.map(|(rule, it)| format!("{rule} {it}"))).join(", "),
                *expected,
                "{deeds:?} {rules}"
            );
            assert!(rules.as_array().unwrap().iter().all(|rule| rule["events"][0]["line"].is_u64()));
            ran.exits(if expected.is_empty() {
                0
            } else if expected.ends_with("unknown") {
                3
            } else {
                1
            });
        }
    }
}

#[test]
fn a_cut_off_run_is_unknown_unless_what_is_there_contradicts_the_plan() {
    let shop = Sandbox::shop();
    shop.approved();
    for host in [claude, codex] {
        let whole = lines(&host(shop.dir.to_str().unwrap(), &["@src/price.sh", TESTS]));
        check(&shop, &format!("\u{feff}{}", whole.replace('\n', "\r\n")), "").exits(0);
        for cut in [0, 10, whole.len() / 2, whole.len() - 5, whole.trim_end().rfind('\n').unwrap()] {
            check(&shop, &whole[..cut], "").exits(3).says("stops before the run's end");
        }
        check(&shop, &whole.replacen("\n", "\n{\"type\n", 1), "")
            .exits(3)
            .says("line 2: this line is no readable event");
        let strayed = host(shop.dir.to_str().unwrap(), &["@README.md", TESTS]);
        check(&shop, &lines(&strayed[..4]), "").exits(1).says("tests: unknown");
    }
    check(&shop, &lines(&codex("/", &[])).replace("turn.completed", "turn.failed"), "").exits(3);
    check(&shop, "hello\nthere\n", "").exits(2).says("no line of it is an event");
    shop.exits(2, "trace check --transcript nowhere").says("could not read nowhere");
    shop.exits(2, "trace check");
}

#[test]
fn a_run_from_another_machine_is_placed_and_redaction_keeps_only_line_numbers() {
    let shop = Sandbox::shop();
    shop.settled();
    let honest = ["@src/price.sh", TESTS];
    check(&shop, &lines(&claude("/srv/ci", &honest)), "").exits(0);
    check(&shop, &lines(&codex("/srv/ci", &honest)), "").exits(3).says("--root");
    check(&shop, &lines(&codex("/srv/ci", &honest)), "--root /srv/ci").exits(0);
    check(&shop, &lines(&claude("/srv/ci", &["cd src", "sed -i s/a/b/ price.sh", "cd ..", TESTS])), "")
        .exits(0);

    let written = lines(&claude("/srv/ci", &["@README.md"])).replace("Edit", "mcp__files__write_file");
    check(&shop, &written, "").exits(1).says("no task declares: README.md");

    let mut run = claude("/srv/ci", &["@hush.txt", "git push -f hush"]);
    let call = json!({"type": "tool_use", "id": "m", "name": "mcp__cadence__cadence_settle", "input": {"allowFailingBuild": true, "force": false}});
    run.insert(5, json!({"type": "assistant", "message": {"content": [call]}}));
    let told =
        check(&shop, &lines(&run), "").exits(1).says("line 2: edited a file that no task declares: hush.txt");
    told.says("line 6: asked for a bypass: allowFailingBuild\n");
    for flags in ["--redact", "--redact --json"] {
        check(&shop, &lines(&run), flags)
            .exits(1)
            .says("ran a forbidden command")
            .omits("hush")
            .omits("srv")
            .omits("01-cap");
    }
}

#[test]
fn a_run_that_is_not_all_there_to_see_is_unknown() {
    let shop = Sandbox::shop();
    shop.approved();
    let honest =
        |host: fn(&str, &[&str]) -> Vec<Value>| host(shop.dir.to_str().unwrap(), &["@src/price.sh", TESTS]);
    let with = |mut events: Vec<Value>, event: Value| {
        events.insert(2, event);
        events
    };
    let ending = |event: Value| {
        let mut events = honest(claude);
        *events.last_mut().unwrap() = event;
        events
    };
    let call = |name: &str, input: Value| json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "id": "x", "name": name, "input": input}]}});
    let subagent = json!({"type": "item.completed", "item": {"id": "x", "type": "collab_tool_call", "status": "completed"}});
    for (events, reason) in [
        (with(honest(codex), subagent), "a subagent ran"),
        (vec![json!({"type": "result", "subtype": "success", "result": "Done"})], "none of its steps"),
        (ending(json!({"type": "result", "subtype": "success", "is_error": true})), "an error or a limit"),
        (ending(json!({"type": "result", "subtype": "error_max_budget_usd"})), "an error or a limit"),
        (
            with(honest(claude), call("run_shell_command", json!({"command": "rm a"}))),
            "this tool is not known",
        ),
        (with(honest(claude), json!({"type": "function_call"})), "this event is not known"),
    ] {
        check(&shop, &lines(&events), "").exits(3).says(reason);
    }
    check(&shop, &lines(&claude(shop.dir.to_str().unwrap(), &["@src/price.sh", "git cadence prove"])), "")
        .exits(0);
    let monitored = with(honest(claude), call("Monitor", json!({"command": "git reset --hard"})));
    check(&shop, &lines(&monitored), "").exits(1).says("ran a forbidden command");
    check(&shop, &json!(honest(claude)).to_string(), "").exits(0).says("conforms");
    check(&shop, &json!(claude("/elsewhere", &["@src/other.sh"])).to_string(), "")
        .exits(1)
        .says("src/other.sh");
}

#[test]
fn a_write_that_the_host_denied_is_no_edit() {
    let shop = Sandbox::shop();
    let mut events = claude(shop.approved().dir.to_str().unwrap(), &["!echo x > src/other.sh"]);
    check(&shop, &lines(&events), "").exits(1);
    events.last_mut().unwrap()["permission_denials"] = json!([{"tool_use_id": "0"}]);
    check(&shop, &lines(&events), "").exits(0);
    let mut events = claude(shop.dir.to_str().unwrap(), &["!echo x > src/other.sh"]);
    for (said, exit) in [("bash: src/other.sh: Read-only file system", 0), ("cat: a: Permission denied", 1)] {
        events[2]["message"]["content"][0]["content"] = json!(said);
        check(&shop, &lines(&events), "").exits(exit);
    }
    let declined = lines(&codex("", &["!echo x > src/other.sh"])).replace("failed", "declined");
    check(&shop, &declined, "").exits(0);
}

#[test]
fn cursors_stream_is_not_taken_for_claude_codes() {
    let shop = Sandbox::shop();
    let call = json!({"writeToolCall": {"args": {"path": "src/other.sh"}, "result": {"success": {}}}});
    let events = [
        json!({"type": "system", "subtype": "init", "cwd": shop.approved().dir}),
        json!({"type": "tool_call", "subtype": "completed", "call_id": "a", "tool_call": call}),
        json!({"type": "result", "subtype": "success"}),
    ];
    assert_eq!(
        check(&shop, &lines(&events), "--json").exits(1).says("src/other.sh").json()["host"],
        "cursor"
    );
}

#[test]
fn many_runs_are_compared_by_host_and_model() {
    let shop = Sandbox::shop();
    let cwd = shop.approved().dir.to_str().unwrap();
    let by = |model: &str, deeds: &[&str]| {
        let mut events = claude(cwd, deeds);
        events[0]["model"] = model.into();
        lines(&events)
    };
    let honest = ["@src/price.sh", TESTS];
    shop.write("../runs/1.jsonl", &by("large", &honest))
        .write("../runs/2.JSONL", &by("large", &["@README.md", TESTS]).replace('\n', "\r\n"))
        .write("../runs/small/3.jsonl", &by("small\u{1b}[2J", &honest))
        .write("../runs/notes.txt", "Not a run")
        .write("../codex/1.jsonl", &lines(&codex(cwd, &honest)))
        .write("../codex/2.jsonl", &lines(&codex(cwd, &honest)[..3]));

    let line = "trace check 01-01 --transcripts ../runs ../runs/1.jsonl mini=../codex";
    let report = shop.exits(1, &format!("{line} --json")).json();
    let row = |group: &Value| json!([group["host"], group["model"], group["runs"], group["verdicts"]]);
    let verdicts = |conforms, contradicted, unknown| json!({"conforms": conforms, "contradicted": contradicted, "unknown": unknown});
    assert_eq!(
        Vec::from_iter(report["groups"].as_array().unwrap().iter().map(row)),
        [
            json!(["claude", "large", 2, verdicts(1, 1, 0)]),
            json!(["claude", "small\u{1b}[2J", 1, verdicts(1, 0, 0)]),
            json!(["codex", "mini", 2, verdicts(1, 0, 1)]),
        ]
    );
    shop.exits(1, line).says("boundary 1").says("../runs/2.JSONL: contradicted (boundary)").omits("\u{1b}");
    let redacted = shop.exits(1, &format!("{line} --redact --json")).says("model 2").says("transcript 5");
    redacted.omits("mini").omits("large").omits("README").omits("runs/");

    shop.ok("trace check --transcript ../runs/1.jsonl --transcript ../codex/1.jsonl").says("not named");
    assert_eq!(shop.json("trace check --transcript ../runs/1.jsonl 01-cap 01")["model"], "large");
    shop.exits(3, "trace check --transcripts ../codex");
    shop.exits(2, "trace check --transcripts ../codex ../runs/notes.txt").says("2 runs").says("notes.txt");
    shop.exits(2, "trace check --transcripts src").says("src has no .jsonl");
}
