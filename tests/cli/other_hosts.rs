//! Wiring the hosts other than Claude Code and Codex, and answering their payloads.

use serde_json::{Value, json};

use crate::support::*;

fn answer(shop: &Sandbox, host: &str, payload: Value) -> Ran {
    shop.fed(&format!("host hook {host}"), &payload.to_string())
}

fn blocking_shop() -> Sandbox {
    let shop = Sandbox::shop();
    shop.set("boundaryEnforcement", "block").commit("Block").approved();
    shop
}

#[test]
fn with_no_name_the_hosts_that_show_signs_are_wired_and_unwired() {
    let shop = Sandbox::shop();
    shop.exits(1, "host install").says("no sign").says("claude, codex, gemini, opencode, copilot or cursor");
    shop.write(".gemini/settings.json", "{\r\n\t\"mcpServers\": {\"mine\": {\"command\": \"x\"}}\r\n}")
        .write("opencode.jsonc", "// mine\n{}")
        .write(".github/copilot-instructions.md", "Mine\n")
        .write(".cursor/hooks.json", r#"{"version": 1, "hooks": {"stop": [{"command": "./mine"}]}}"#)
        .commit("Use four hosts");
    assert_eq!(
        each(&shop.json("host install")["hosts"], "host"),
        ["gemini", "opencode", "copilot", "cursor"]
    );
    let read = |path| serde_json::from_str::<Value>(&shop.read(path)).unwrap();
    assert_eq!(
        each(&read(".cursor/hooks.json")["hooks"]["stop"], "command"),
        ["./mine", "git-cadence host hook cursor"]
    );
    assert_eq!(read(".gemini/settings.json")["mcpServers"]["mine"]["command"], "x");
    for file in [".gemini/settings.json", ".mcp.json", ".cursor/mcp.json"] {
        assert_eq!(read(file)["mcpServers"]["cadence"]["command"], "git-cadence");
    }
    shop.ok("host install").omits("Wired");
    let checks = shop.run(BINARY, "doctor --json").json()["checks"].take();
    let is_of_a_host = |check: &&Value| {
        ["gemini", "opencode", "copilot", "cursor", "codex", "mcp"]
            .iter()
            .any(|host| check["name"].as_str().unwrap().starts_with(host))
    };
    assert!(
        checks.as_array().unwrap().iter().filter(is_of_a_host).all(|check| check["severity"] == "ok"),
        "{checks:#}"
    );

    shop.ok("host uninstall opencode");
    assert!(shop.has("AGENTS.md") && shop.has(".agents/skills/cadence-draft/SKILL.md"));
    shop.ok("host uninstall");
    assert_eq!(shop.git("status --short"), "");
}

#[test]
fn one_file_that_is_not_valid_stops_every_host() {
    let shop = Sandbox::shop();
    shop.write("CLAUDE.md", "")
        .write(".cursor/hooks.json", "{")
        .exits(1, "host install")
        .says(".cursor/hooks.json");
    assert!(!shop.has(".claude"));
}

#[test]
fn doctor_finds_an_mcp_command_that_is_not_on_the_path() {
    let shop = Sandbox::shop();
    shop.write(".mcp.json", r#"{"mcpServers": {"cadence": {"command": "no-such-cadence"}}}"#)
        .write(".codex/config.toml", "[mcp_servers.cadence]\ncommand = 'nor-this'\n");
    shop.run(BINARY, "doctor")
        .says("`no-such-cadence` in .mcp.json")
        .says("`nor-this` in .codex/config.toml");
}

#[test]
fn cursor_is_answered_in_its_documented_protocol_through_either_file() {
    let shop = blocking_shop();
    let payload = |event: &str, path: &str| {
        json!({"hook_event_name": event, "cursor_version": "3", "workspace_roots": [shop.dir], "loop_count": 0,
            "tool_name": "Write", "tool_input": {"file_path": path}})
    };
    for host in ["cursor", "claude"] {
        let ask = |event, path| answer(&shop, host, payload(event, path)).exits(0).json();
        let denied = ask("preToolUse", "src/other.sh");
        assert_eq!(denied["permission"], "deny");
        assert!(denied["agent_message"].as_str().unwrap().contains("src/other.sh"));
        assert_eq!(ask("preToolUse", "src/price.sh"), json!({}));
        assert!(ask("sessionStart", "")["additional_context"].as_str().unwrap().contains("01-01/AC-1"));
    }
    shop.set("loopEnforcement", "strict");
    assert!(answer(&shop, "cursor", payload("stop", "")).json()["followup_message"].is_string());
}

#[test]
fn copilot_is_blocked_however_it_spells_an_edit() {
    let shop = blocking_shop();
    let patch = "*** Begin Patch\n*** Add File: src/other.sh\n+x\n*** End Patch";
    for (host, payload) in [
        ("copilot", json!({"toolName": "create", "toolArgs": {"path": "src/other.sh"}})),
        ("copilot", json!({"toolName": "edit", "toolArgs": r#"{"path": "src/other.sh"}"#})),
        ("copilot", json!({"toolName": "apply_patch", "toolArgs": patch})),
        (
            "claude",
            json!({"hook_event_name": "PreToolUse", "timestamp": "t", "tool_name": "Write", "tool_input": {"path": "src/other.sh"}}),
        ),
    ] {
        assert_eq!(answer(&shop, host, payload).exits(0).json()["permissionDecision"], "deny");
    }
    assert_eq!(
        answer(&shop, "copilot", json!({"toolName": "view", "toolArgs": {"path": "src/other.sh"}})).stdout,
        ""
    );
}

#[test]
fn every_host_says_that_it_did_not_understand_a_payload() {
    let shop = blocking_shop();
    for host in ["claude", "codex", "gemini", "opencode", "copilot", "cursor"] {
        for (payload, cause) in [
            (
                json!({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"target": "a"}}),
                "which file",
            ),
            (json!({"hook_event_name": "BeforeEverything"}), "unknown event"),
            (json!({"event": "edit"}), "names no event"),
        ] {
            answer(&shop, host, payload).exits(0).says("this hook checked nothing").says(cause);
        }
    }
}

#[test]
fn no_hosts_agent_passes_as_a_person_or_is_told_how_to() {
    let shop = Sandbox::shop();
    shop.set("approval.human", "true").drafted();
    for marker in ["GEMINI_CLI", "OPENCODE", "COPILOT_CLI", "CURSOR_AGENT"] {
        let refused = shop.env(marker, "1").at_a_terminal("draft approve", "y\n").exits(1);
        refused.says("belongs to agent:").omits("CADENCE_ACTOR");
    }
}

#[test]
fn an_agent_is_told_to_write_the_test_and_a_subagent_is_not_told_to_settle() {
    let shop = Sandbox::shop();
    let briefing =
        |event| answer(&shop, "claude", json!({"hook_event_name": event, "agent_id": "a"})).exits(0);
    shop.approved();
    briefing("SessionStart").says("Write the test for T1 first").omits("The next step is");
    shop.work();
    briefing("SessionStart").says("cadence settle");
    briefing("SubagentStart").says("01-01/AC-1").omits("cadence settle");
}

#[test]
fn a_worktree_inside_the_project_follows_its_plan_and_is_no_part_of_the_work() {
    let shop = blocking_shop();
    shop.git("worktree add --quiet .claude/worktrees/side");
    let edit = |path: &str| {
        let input = json!({"file_path": shop.dir.join(".claude/worktrees/side").join(path)});
        answer(
            &shop,
            "claude",
            json!({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": input}),
        )
    };
    edit("src/other.sh").exits(2).says("declares src/other.sh");
    edit("src/price.sh").exits(0);
    let inner = shop.at(".claude/worktrees/side");
    inner.ok("status").says("follows the plan of 01-cap/01-01");
    inner.exits(1, "done T1").says("merge the work there");
    shop.work().ok("settle").omits("worktrees");
}
