//! Wiring Claude Code and Codex.

use serde_json::{Value, json};

use crate::support::*;

const SETTINGS: &str = ".claude/settings.json";

fn parsed(shop: &Sandbox, path: &str) -> Value {
    serde_json::from_str(shop.read(path).trim_start_matches('\u{feff}')).unwrap()
}

#[test]
fn install_is_idempotent_and_uninstall_leaves_nothing() {
    let shop = Sandbox::shop();
    for (host, settings, command, instructions) in [
        ("claude", SETTINGS, ".claude/commands/cadence-settle.md", "CLAUDE.md"),
        ("codex", ".codex/hooks.json", ".agents/skills/cadence-settle/SKILL.md", "AGENTS.md"),
    ] {
        shop.ok(&format!("host install {host} --dry-run")).says("would create 15 commands");
        assert_eq!(shop.git("status --short"), "");
        shop.at("src").ok(&format!("host install {host}"));
        assert!(
            shop.read(command).contains("`git cadence settle`")
                && shop.read(instructions).contains("`12-01/AC-2`")
        );
        let again = shop.json(&format!("host install {host}"));
        assert_eq!(
            each(&again["files"], "action"),
            vec!["unchanged"; if host == "claude" { 19 } else { 17 }]
        );

        let hook = parsed(&shop, settings)["hooks"]["SessionStart"][0]["hooks"][0]["command"].take();
        shop.sh(&format!(r#"echo '{{"hook_event_name": "SessionStart"}}' | {}"#, hook.as_str().unwrap()))
            .says("IDLE");
        shop.ok(&format!("host uninstall {host}"));
        assert_eq!(shop.git("clean --dry-run -d"), "");
    }
}

#[test]
fn old_entries_are_replaced_and_everyone_elses_stay() {
    let shop = Sandbox::shop();
    let run = |command: &str| json!({"type": "command", "command": command});
    let old = run("npx @thomas-powers-jr/cadence-host-claude-code hook");
    let before = json!({"model": "opus", "hooks": {
        "Stop": [{"hooks": [old, run("say done")], "_managedBy": "cadence"}, {"hooks": [run("lint")]}],
        "PreToolUse": [{"matcher": "Edit", "hooks": [run("node /old/keel.js hook")], "_managedBy": "keel"}],
        "Notification": [],
    }});
    shop.write(SETTINGS, &format!("\u{feff}{before:#}\n").replace("  ", "\t").replace('\n', "\r\n"));
    shop.write(".claude/commands/cadence-next.md", "Mine.\n")
        .write(".claude/commands/cadence-done.md", "<!-- managed-by: cadence -->\nold");
    shop.write(
        "CLAUDE.md",
        "# Mine\r\n<!-- cadence:managed:start -->\r\nold\r\n<!-- cadence:managed:end -->\r\nMore\r\n",
    );
    shop.finds("", "host-hooks", "warning", "1.65");
    shop.ok("doctor --fix");
    assert!(shop.read(SETTINGS).contains("npx"));
    shop.ok("doctor --fix --wire-host");
    shop.finds("", "host-hooks", "ok", "");
    shop.ok("host install claude").says("Nothing has to change").says("cadence-next.md is left as it is");

    let text = shop.read(SETTINGS);
    assert!(
        !text.contains("npx") && !text.contains("keel") && text.starts_with("\u{feff}{\r\n\t\"model\""),
        "{text}"
    );
    assert!(shop.read(".claude/commands/cadence-done.md").contains("git cadence done"));
    shop.ok("host uninstall claude");
    let rest = json!({"Stop": [{"hooks": [run("say done")]}, {"hooks": [run("lint")]}], "Notification": []});
    assert_eq!(parsed(&shop, SETTINGS), json!({"model": "opus", "hooks": rest}));
    assert_eq!(
        (shop.read("CLAUDE.md"), shop.read(".claude/commands/cadence-next.md")),
        ("# Mine\r\nMore\r\n".into(), "Mine.\n".into())
    );
}

#[test]
fn a_malformed_file_is_refused_and_nothing_is_written() {
    let shop = Sandbox::shop();
    for (host, path) in [("claude", SETTINGS), ("codex", ".codex/hooks.json")] {
        for text in ["{\"a\": 1,}", "[]", r#"{"hooks": []}"#, r#"{"hooks": {"Stop": {}}}"#] {
            shop.write(path, text).commit("Break it").exits(1, &format!("host install {host}")).says(path);
            assert_eq!(shop.git("status --short"), "");
        }
    }
}

#[test]
fn instructions_of_ones_own_get_the_block_only_on_request() {
    let shop = Sandbox::shop();
    shop.write("AGENTS.md", "# Mine\n").ok("init --agents-md").says("--add-block");
    assert_eq!(shop.read("AGENTS.md"), "# Mine\n");
    shop.ok("host install codex --add-block --no-hooks --codex-home ../codex");
    assert!(
        shop.read("AGENTS.md").starts_with("# Mine\n\n<!-- cadence")
            && shop.has("../codex/prompts/cadence-draft.md")
            && !shop.has(".codex")
    );
    shop.set("verification.coverageScheme", "bare").finds("", "codex-agents-md", "warning", "out of date");
    shop.ok("init --agents-md --claude-md");
    assert!(shop.read("AGENTS.md").contains("exactly `AC-2`") && shop.has("CLAUDE.md"));
    shop.ok("host uninstall codex");
    assert_eq!(shop.read("AGENTS.md"), "# Mine\n");
}

#[test]
fn init_and_onboard_reach_the_installer() {
    for (has_folder, flags, answers, wired) in [
        (false, "--host codex", None, Some(".codex/hooks.json")),
        (true, "--wire-host", None, Some(SETTINGS)),
        (true, "--full", None, Some(SETTINGS)),
        (true, "--no-hooks", Some("mock\ny"), Some(SETTINGS)),
        (true, "--no-hooks", Some("mock"), None),
        (true, "", None, None),
        (false, "--wire-host", None, None),
        (true, "--full --skip-host-wire", None, None),
        (true, "--host claude --dry-run", None, None),
    ] {
        let fresh = answers.map_or_else(Sandbox::new, |answers| Sandbox::new().answering(answers));
        fresh.sh(if has_folder { "mkdir .claude" } else { "true" });
        assert_eq!(fresh.json(&format!("init {flags}"))["hostWire"]["wired"], wired.is_some(), "{flags}");
        assert_eq!(fresh.has(wired.unwrap_or(SETTINGS)), wired.is_some(), "{flags}");
        assert_eq!(fresh.has(".cadence/phases/01-demo"), flags.contains("--full"));
    }
    assert!(Sandbox::new().exits(2, "init --host vim").stderr.contains("claude, codex"));
    let onboarded = Sandbox::shop().json("onboard --host claude");
    assert_eq!(
        (&onboarded["hostWire"]["wired"], &onboarded["verifier"]["ready"]),
        (&json!(true), &json!(false))
    );
}

#[test]
fn uninstall_gives_the_users_files_back_byte_for_byte() {
    const SETTINGS: &str = ".claude/settings.json";
    let usual =
        "{\n  \"permissions\": {\"allow\": [\"Bash(ls)\"]},\n  \"hooks\": {\"Stop\": [{\"hooks\": []}]}\n}";
    for text in [usual, "{}\n", "\n", "\u{feff}{ \"hooks\": { \"Stop\": [ ] }, \"n\": 1.50 }\r\n"] {
        let shop = Sandbox::shop();
        shop.write(SETTINGS, text).write("CLAUDE.md", "No line end").ok("host install claude --add-block");
        shop.ok("host install claude --command ./cadence");
        let teammate = shop.copy();
        shop.ok("host uninstall claude");
        assert_eq!([shop.read(SETTINGS), shop.read("CLAUDE.md")], [text, "No line end"]);
        if text == usual {
            teammate.sh("rm -r .git/cadence");
            teammate.replace(SETTINGS, "ls", "pwd").ok("host uninstall claude");
            assert_eq!(teammate.read(SETTINGS), text.replace("ls", "pwd"));
        }
    }
}

#[test]
fn claude_asks_about_every_spelling_of_a_bypass() {
    const SETTINGS: &str = ".claude/settings.local.json";
    let (rule, earlier) = ("Bash(git cadence * --allow*)", "Bash(git cadence * --allow-*)");
    let shop = Sandbox::shop();
    shop.ok("host install claude --allow-commands");
    shop.replace(SETTINGS, rule, earlier);

    let leaving = shop.copy();
    leaving
        .replace(SETTINGS, "\"permissions\"", "\"model\": \"any\", \"permissions\"")
        .ok("host uninstall claude");
    assert!(!leaving.read(SETTINGS).contains("cadence"), "{}", leaving.read(SETTINGS));

    shop.ok("host install claude --allow-commands");
    assert!(shop.read(SETTINGS).contains(rule) && !shop.read(SETTINGS).contains(earlier));
}
