//! What the hooks of Claude Code and Codex are answered.

use serde_json::{Value, json};

use crate::support::*;

impl Sandbox {
    fn hook(&self, host: &str, event: &str, mut payload: Value) -> Ran {
        (payload["hook_event_name"], payload["cwd"]) = (json!(event), json!(self.dir));
        self.fed(&format!("host hook {host}"), &payload.to_string())
    }

    fn edit(&self, path: &str) -> Ran {
        self.hook(
            "claude",
            "PreToolUse",
            json!({"tool_name": "Write", "tool_input": {"file_path": self.dir.join(path), "content": "x"}}),
        )
    }

    fn briefing(&self, event: &str) -> String {
        let output =
            self.hook("claude", event, json!({"agent_id": "a"})).exits(0).json()["hookSpecificOutput"].take();
        assert_eq!(output["hookEventName"], event);
        output["additionalContext"].as_str().unwrap().into()
    }
}

#[track_caller]
fn silent(ran: Ran) {
    let ran = ran.exits(0);
    assert_eq!(ran.stdout + &ran.stderr, "");
}

#[test]
fn an_undeclared_file_warns_or_blocks_from_any_folder() {
    let shop = Sandbox::shop();
    let below = shop.approved().at("src");
    let warned = below.edit("other.sh").exits(0).json();
    for told in [&warned["systemMessage"], &warned["hookSpecificOutput"]["additionalContext"]] {
        assert!(told.as_str().unwrap().contains("src/other.sh"));
    }
    assert!(warned["hookSpecificOutput"]["permissionDecision"].is_null());

    shop.set("boundaryEnforcement", "block").sh("ln -s repo ../link");
    for path in ["other.sh", "new/deep/../a.sh", "../../link/src/other.sh", "../.claude/settings.json"] {
        assert!(below.edit(path).exits(2).stderr.contains("git cadence draft approve"));
    }
    for path in [
        "price.sh",
        "../tests/./cap.sh",
        "../../link/src/price.sh",
        &format!("../{PLAN}"),
        "../out/log",
        "../../outside.txt",
    ] {
        silent(below.edit(path));
    }
    below
        .hook(
            "claude",
            "PreToolUse",
            json!({"tool_name": "NotebookEdit", "agent_id": "a", "tool_input": {"notebook_path": "n.ipynb"}}),
        )
        .exits(2);
    silent(below.hook(
        "claude",
        "PreToolUse",
        json!({"tool_name": "Read", "tool_input": {"file_path": "other.sh"}}),
    ));
    below.fed("hook pre-tool-edit", r#"{"files": ["other.sh"]}"#).exits(2).says("src/other.sh");
    shop.ok("status anomalies").says("[error] files-outside-boundary");

    shop.replace(PLAN, "`tests/cap.sh`", "`tests/cap.sh`, `src/**/*.{sh,txt}`");
    below.edit("other.sh").exits(2);
    shop.ok("draft approve");
    silent(below.edit("a/other.sh"));
    below.edit("a/other.py").exits(2);
}

#[test]
fn a_patch_is_judged_by_every_path_that_it_names() {
    let shop = Sandbox::shop();
    shop.approved().set("boundaryEnforcement", "block");
    let patch = |body: &str| {
        let input = json!({"command": format!("*** Begin Patch\n{body}\n*** End Patch\n")});
        shop.at("src").hook("codex", "PreToolUse", json!({"tool_name": "apply_patch", "tool_input": input}))
    };
    silent(patch("*** Update File: price.sh\r\n@@\n *** Add File: quoted.sh\n+*** Add File: quoted.sh"));
    for body in
        ["*** Add File: a.sh\n+x", "  *** Delete File: a.sh", "*** Update File: price.sh\n*** Move to: a.sh"]
    {
        patch(body).exits(2).says("src/a.sh");
    }
}

#[test]
fn an_edit_is_judged_by_the_worktree_that_it_is_in() {
    let shop = Sandbox::shop();
    shop.git("worktree add --quiet ../side");
    shop.at("../side").approved().set("boundaryEnforcement", "block");
    silent(shop.edit("a.sh"));
    shop.edit("../side/a.sh").exits(2);
    shop.at("../side/tests").edit("a.sh").exits(2);
}

#[test]
fn the_build_gate_leaves_the_plan_open() {
    let shop = Sandbox::shop();
    shop.set("hooks.preToolUseBuildGate", "true").set("verification.exemptPaths", "docs/**");
    shop.edit("src/price.sh").exits(2).says("IDLE");
    shop.drafted().edit("src/price.sh").exits(2).says("DRAFT");
    for path in [PLAN, "docs/a.md", "out/a"] {
        silent(shop.edit(path));
    }
    shop.ok("draft approve");
    silent(shop.edit("src/price.sh"));
}

#[test]
fn redundant_work_is_seen_in_edits_and_in_subagents() {
    let shop = Sandbox::shop();
    let subagent = |id: &str, event: &str| {
        shop.hook("claude", event, json!({"agent_id": id, "tool_name": "Edit", "tool_input": {"file_path": shop.dir.join("src/price.sh")}}))
    };
    shop.approved();
    subagent("../early", "SubagentStart").exits(0);
    silent(subagent("../early", "PostToolUse"));
    shop.work().edit("src/price.sh").exits(0).says("belongs to T1");
    shop.set("redundantWorkEnforcement", "block").edit("src/price.sh").exits(2).says("needs-context T1");
    silent(subagent("../early", "SubagentStop"));

    subagent("late", "SubagentStart").exits(0);
    silent(subagent("late", "PostToolUse"));
    subagent("late", "SubagentStop").exits(2).says("belongs to T1");
    silent(subagent("late", "SubagentStop"));
    shop.write("tests/cap.sh", "").exits(1, "settle run");
    silent(shop.edit("tests/cap.sh"));
    shop.write("tests/cap.sh", CAP_TEST).ok("settle run");
    assert_eq!(shop.record("SUMMARY.json")["stateAtSettle"]["sessionSubagentSpawns"], 2);
}

#[test]
fn a_stop_reminds_the_user_or_sends_the_agent_back_once() {
    let shop = Sandbox::shop();
    let stop = |again: bool| shop.at("tests").hook("codex", "Stop", json!({"stop_hook_active": again}));
    silent(stop(false));
    shop.approved();
    let reminder = stop(false).exits(0).says("01-cap/01-01 is still open").json();
    assert_eq!(reminder.as_object().unwrap().keys().collect::<Vec<_>>(), ["systemMessage"]);
    shop.set("hooks.stopReminder", "false");
    silent(stop(false));
    shop.set("loopEnforcement", "strict");
    stop(false).exits(2).says("git cadence done T1");
    silent(stop(true));
}

#[test]
fn an_agent_is_told_its_task_its_token_and_the_rules_within_the_limit() {
    let shop = Sandbox::shop();
    shop.write(".cadence/rules/a.md", "\u{feff}Prices are in cents.\r\n\u{1b}[2J\u{202e}")
        .write(".cadence/rules/b.md", &"é".repeat(9000));
    shop.write(".cadence/rules/c.MD", "Keep it short.")
        .write("../private.md", "Not for agents.")
        .sh("ln -s ../../../private.md .cadence/rules/d.md");
    assert!(shop.briefing("SessionStart").contains("IDLE"));
    shop.approved();
    for event in ["SessionStart", "SubagentStart"] {
        let text = shop.at("src").briefing(event);
        for part in [
            "`01-01/AC-1`",
            "current task is T1",
            "action: cap it",
            "in cents",
            "Keep it short",
            "do not fit here: .cadence/rules/b.md",
        ] {
            assert!(text.contains(part), "{part} in {text}");
        }
        assert!(!text.contains("Not for agents") && !text.contains(['\u{1b}', '\r', '\u{feff}']));
    }
    assert!(shop.briefing("UserPromptSubmit").contains("`01-01/AC-1`"));
    shop.ok("hook session-start").says("`01-01/AC-1`");

    let many: String = (2..300)
        .map(|n| format!("### AC-{n}: More\nGiven {}\nWhen b\nThen c\n\n", "a ".repeat(90)))
        .collect();
    let text = shop.replace(PLAN, "## Tasks", &format!("{many}## Tasks")).briefing("SessionStart");
    assert!(
        text.len() <= 9000 && text.contains("`01-01/AC-1`") && text.contains("in cents"),
        "{}",
        text.len()
    );
    silent(shop.set("hooks.sessionStart", "false").hook("claude", "SessionStart", json!({})));
}

#[test]
fn skills_count_however_they_are_called() {
    let shop = Sandbox::shop();
    shop.set("skillAudit.required", r#"["tdd", "review", "lint"]"#).built();
    silent(shop.hook(
        "claude",
        "PostToolUse",
        json!({"tool_name": "Skill", "tool_input": {"skill": "kit:tdd"}}),
    ));
    silent(shop.hook("claude", "UserPromptExpansion", json!({"command_name": "review"})));
    shop.exits(1, "settle run").says("`lint`").omits("`tdd`").omits("`review`");
    shop.hook("codex", "UserPromptSubmit", json!({"prompt": "It costs $five. Now $lint, please"})).exits(0);
    shop.ok("settle run");
    assert_eq!(shop.record("SUMMARY.json")["skillAudit"]["invoked"], json!(["kit:tdd", "review", "lint"]));
}

#[test]
fn a_fault_is_told_to_the_user_and_never_blocks() {
    let shop = Sandbox::shop();
    shop.approved().set("boundaryEnforcement", "block");
    silent(shop.hook("claude", "Notification", json!({})));
    silent(shop.at("..").hook("claude", "SessionStart", json!({})));
    silent(shop.fed("host hook codex", ""));
    shop.fed("host hook claude", "{not json").exits(0).says("checked nothing");
    shop.exits(2, "hook nonsense").says("session-start");
    let told = shop.write(".cadence/config.json", "{").edit("a.sh").exits(0).json();
    assert!(told["systemMessage"].as_str().unwrap().contains("config.json is not valid"));
    shop.exits(1, "hook session-start");
}
