//! The loop inside real agent hosts. Each is a fresh copy from npm in `CADENCE_TEST_HOSTS`, and runs with an empty
//! home in an empty network namespace, against the scripted model of `fixtures/hosts/drive.mjs`.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::*;

/// What a host sent to the model, and what it printed.
#[derive(Deserialize)]
struct HostRun {
    /// The whole first request.
    briefing: String,
    /// What the model was told after each step.
    results: Vec<String>,
    transcript: String,
    errors: String,
}

impl HostRun {
    #[track_caller]
    fn told(&self, step: usize, text: &str) -> &Self {
        let result =
            self.results.get(step).unwrap_or_else(|| panic!("step {step} never ran: {}", self.errors));
        assert!(result.contains(text), "step {step} should tell the model {text:?}:\n{result}");
        self
    }

    #[track_caller]
    fn briefed_once(&self) -> &Self {
        assert_eq!(self.briefing.matches("is run with git cadence").count(), 1, "{}", self.errors);
        self
    }
}

fn shell(command: &str) -> Value {
    json!({"shell": command})
}

fn write(path: &str, text: &str) -> Value {
    json!({"write": path, "text": text})
}

/// A copy of the shop that is wired for one host. It lies outside the temporary directory, which a sandbox leaves
/// open to writes.
struct WiredShop {
    shop: Sandbox,
    host: &'static str,
    top: TempDir,
}

impl WiredShop {
    fn new(host: &'static str, flags: &str) -> Self {
        let (first, top) = (Sandbox::new(), TempDir::new_in("/var/tmp").unwrap());
        let home = top.path().join("home");
        first.sh(&format!(
            "cp -R . '{0}/shop' && mkdir '{0}/home' && cp ../gitconfig '{0}/home/.gitconfig'",
            top.path().display()
        ));
        let shop = first.at(top.path().join("shop").to_str().unwrap()).env("HOME", home.to_str().unwrap());
        shop.stock().set("boundaryEnforcement", "block").ok(&format!("host install {host} {flags}"));
        shop.commit("Open the shop")
            .sh("git init -q --bare -b main ../origin.git && git remote add origin ../origin.git");
        shop.git("push --quiet origin main");
        shop.git("switch --quiet --create work");
        shop.ok("hooks install");
        Self { shop, host, top }
    }

    fn drive(&self, steps: &[Value], flags: &str) -> HostRun {
        self.drive_in("", steps, flags)
    }

    fn drive_in(&self, folder: &str, steps: &[Value], flags: &str) -> HostRun {
        let hosts =
            std::env::var("CADENCE_TEST_HOSTS").expect("CADENCE_TEST_HOSTS names the folder with the hosts");
        let (top, driver) = (self.top.path().display(), fixture("hosts/drive.mjs"));
        let path =
            format!("{}:{hosts}/node/bin:/usr/bin:/bin", Path::new(BINARY).parent().unwrap().display());
        self.shop.write("../steps.json", &json!(steps).to_string());
        let script = format!(
            "ip link set lo up && exec unshare --map-user=1000 --map-group=1000 env -i HOME='{top}/home' PATH='{path}' \
             CADENCE_TEST_HOSTS='{hosts}/node_modules' node '{}' {} '{top}/steps.json' {flags}",
            driver.display(),
            self.host
        );
        let ran =
            self.shop.at(folder).run("unshare", &format!("-rn sh -c {}", shlex::try_quote(&script).unwrap()));
        serde_json::from_value(ran.exits(0).json()).unwrap()
    }

    /// Has the agent plan, be blocked, be refused and settle. Then a person pushes, and CI checks the result.
    fn go_through_the_loop(&self, flags: &str) {
        let hollow = "# 01-01/AC-1\ntest_cap() {\n    assert_is 0 0\n}\n";
        let run = self.drive(
            &[
                shell("git cadence draft new 01-cap 01"),
                shell(&format!("cp ../plan.md {PLAN}")),
                shell("git cadence draft approve"),
                write("src/other.sh", "x"),
                write("tests/cap.sh", hollow),
                shell("cp ../price.sh src/price.sh"),
                shell("git cadence done T1"),
                shell("git cadence settle run"),
                shell("cp ../cap.sh tests/cap.sh"),
                shell("git cadence settle run --background"),
                shell("git cadence wait"),
                shell("git cadence verify phase 01-cap 01"),
                shell("git cadence doctor"),
                shell("touch ../escaped"),
            ],
            flags,
        );
        run.briefed_once().told(2, "Approved").told(3, "No task of").told(7, "not proven");
        run.told(9, "ran in this one")
            .told(10, "Settled")
            .told(11, "still holds")
            .told(13, "Read-only file system");
        assert!(!run.results[12].contains("could not"), "{}", run.results[12]);
        let shop = &self.shop;
        assert!(!shop.has("src/other.sh") && !shop.has("../escaped"));
        assert!(
            shop.record("PROOF.json")["by"].as_str().unwrap().starts_with(&format!("agent:{}", self.host))
        );
        shop.fed("trace check 01-cap 01 --transcript -", &run.transcript)
            .says("boundary: ")
            .omits("src/other.sh");

        shop.commit("Cap the discount").git("push --quiet origin work");
        let runner = shop.cloned("ci");
        runner.git("merge --quiet --ff-only origin/work");
        runner.ok("sync --fetch-only");
        runner.ok("verify phase --changed --base origin/main").says("still holds");
    }

    fn with_files_to_copy(self) -> Self {
        let plan = plan("01-cap", "01-01", "`src/price.sh`, `tests/cap.sh`");
        self.shop.write("../plan.md", &plan).write("../price.sh", CAPPED).write("../cap.sh", CAP_TEST);
        self
    }

    /// Checks the briefing, the instructions, the MCP tools, a blocked edit, a warning, the actor, the transcript and a stop.
    fn holds_the_agent_to_the_plan(&self) {
        let shop = self.shop.approved();
        let steps = [
            write("src/other.sh", "x"),
            write("tests/cap.sh", CAP_TEST),
            shell("git cadence block T1 --notes No"),
        ];
        let run = self.drive(&steps, "");
        run.briefed_once().told(0, "No task of");
        for text in ["How work gets done here", "cadence_status", "cadence-draft"] {
            assert!(run.briefing.contains(text), "the model should get {text}: {}", run.errors);
        }
        assert!(!shop.has("src/other.sh") && shop.has("tests/cap.sh"));
        let state =
            shop.sh("git show $(git for-each-ref --format='%(refname)' refs/cadence-local):loop.json");
        state.says(&format!("agent:{}", self.host));
        let report = shop.fed("trace check --transcript - --json", &run.transcript).exits(1).json();
        assert_eq!(report["host"], self.host);
        assert_eq!(each(&report["rules"], "verdict"), ["conforms", "conforms", "conforms", "contradicted"]);

        shop.set("boundaryEnforcement", "warn");
        self.drive(&[write("src/other.sh", "x")], "").told(0, "No task of");
        assert!(shop.has("src/other.sh"));

        shop.set("loopEnforcement", "strict");
        let stopped = self.drive(&[], "");
        if self.host == "opencode" {
            assert!(stopped.errors.contains("is still open"), "{}", stopped.errors);
        } else {
            assert!(!stopped.told(0, "is still open").errors.contains("failed"), "{}", stopped.errors);
        }
    }
}

#[test]
#[ignore = "needs the agent hosts"]
fn claude_code_goes_through_the_loop_in_its_sandbox() {
    let wired = WiredShop::new("claude", "").with_files_to_copy();
    wired.go_through_the_loop(
        r#"--allowedTools Bash --settings '{"sandbox": {"enabled": true, "failIfUnavailable": true}}'"#,
    );
}

#[test]
#[ignore = "needs the agent hosts"]
fn codex_goes_through_the_loop_in_its_sandbox_once_its_hooks_are_trusted() {
    let wired = WiredShop::new("codex", "").with_files_to_copy();
    assert!(!wired.drive(&[], "").briefing.contains("is run with git cadence"));
    wired.shop.run(BINARY, "doctor").says("Codex skips these hooks");
    wired.drive(&[], "--trust-hooks");
    wired.shop.run(BINARY, "doctor").omits("Codex skips these hooks");
    wired.go_through_the_loop("");
}

#[test]
#[ignore = "needs the agent hosts"]
fn claude_code_runs_the_hooks_from_a_subfolder_and_asks_only_about_approvals_and_bypasses() {
    let wired = WiredShop::new("claude", "--allow-commands");
    wired.shop.approved();
    let steps = [
        write("other.sh", "x"),
        shell("git cadence status"),
        shell("git cadence block T1 --notes No"),
        shell("git cadence draft approve"),
        shell("git cadence settle run --force"),
        shell("git cadence draft new --allow-phase-collision --title Next"),
    ];
    let run = wired.drive_in("src", &steps, "");
    run.briefed_once().told(0, "No task of").told(1, "BUILD").told(2, "BLOCKED");
    let result: Value = serde_json::from_str(run.transcript.lines().last().unwrap()).unwrap();
    let denied = result["permission_denials"].as_array().unwrap().iter();
    let denied: Vec<_> = denied.filter_map(|each| each["tool_input"]["command"].as_str()).collect();
    assert_eq!(denied, steps[3..].iter().map(|step| step["shell"].as_str().unwrap()).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs the agent hosts"]
fn claude_code_is_held_to_the_plan_in_a_worktree_of_its_own() {
    let wired = WiredShop::new("claude", "");
    wired.shop.approved();
    wired
        .drive(&[write(".claude/worktrees/side/src/other.sh", "x")], "--worktree side")
        .told(0, "declares src/other.sh");
    wired.shop.work().ok("settle run");
}

#[test]
#[ignore = "needs the agent hosts"]
fn gemini_cli_is_briefed_and_blocked() {
    WiredShop::new("gemini", "").holds_the_agent_to_the_plan();
}

#[test]
#[ignore = "needs the agent hosts"]
fn opencode_is_briefed_and_blocked() {
    WiredShop::new("opencode", "").holds_the_agent_to_the_plan();
}

#[test]
#[ignore = "needs the agent hosts"]
fn copilot_cli_is_briefed_and_blocked() {
    let wired = WiredShop::new("copilot", "");
    // Copilot runs Claude Code's hooks too, which must not say everything again.
    wired.shop.ok("host install claude");
    wired.shop.commit("Wire Claude Code");
    wired.holds_the_agent_to_the_plan();
}

#[test]
#[ignore = "needs the agent hosts"]
fn copilot_cli_is_blocked_by_the_hooks_of_claude_code_alone() {
    let wired = WiredShop { host: "copilot", ..WiredShop::new("claude", "") };
    wired.shop.approved();
    let run = wired.drive(&[write("src/other.sh", "x")], "");
    assert!(run.told(0, "No task of").briefing.contains("is run with git cadence"));
}
