//! `doctor` on rules, knowledge and flows, on what an older version wrote, and as a bug report.

use serde_json::json;

use crate::support::*;

#[test]
fn a_rule_or_a_note_that_names_a_missing_path_is_found() {
    let shop = Sandbox::shop();
    let rule = "\u{feff}\r\n\r\nKeep `src/price.sh:3`, `tests/*.sh`, `out/`, `out/a.tap` and [this](../config.json).\r\n\
                Rebase on `origin/main`, and see `../elsewhere/` never.\r\n";
    shop.write(".cadence/rules/Style.MD", &rule.replace("`../elsewhere/`", "it"));
    let note = shop.add("knowledge add --path src/price.sh,tests --text 'Prices are cents'");
    shop.finds("", "guidance-paths", "ok", "");

    shop.write(".cadence/rules/Style.MD", rule).write(".cadence/PROJECT.md", "DO NOT edit `src/gen`.\n");
    shop.git("mv src/price.sh src/cost.sh");
    for said in [
        "Style.MD:3 names src/price.sh",
        "Style.MD:4 names ../elsewhere/",
        "PROJECT.md:1 names src/gen",
        &format!("the note {note} is about src/price.sh"),
    ] {
        shop.finds("", "guidance-paths", "warning", said);
    }
    shop.ok(&format!("knowledge retire {note}"));
    shop.ok("doctor").says("names src/gen").omits(&note);
}

#[test]
fn what_the_briefing_has_no_room_for_is_found() {
    let shop = Sandbox::shop();
    shop.write(".cadence/rules/a.md", &"Be brief. ".repeat(500)).finds("", "briefing-size", "ok", "");
    shop.write(".cadence/rules/b.md", &"Be kind. ".repeat(500));
    let note = shop.add(&format!("knowledge add --path src --text '{}'", "é".repeat(401)));
    shop.ok("doctor")
        .says("rules/b.md is left out")
        .omits("rules/a.md")
        .says(&format!("the note {note} is cut to 400 of its 401 characters"));
}

#[test]
fn a_faulty_or_missing_flow_is_found() {
    let shop = Sandbox::shop();
    shop.set("gates.flows", r#"["chore"]"#).finds("", "flows", "ok", "");
    shop.set("gates.flows", r#"["ship"]"#).finds("", "flows", "warning", "gates.flows names `ship`");
    shop.write(".cadence/flows/ship.json", "{").finds("", "flows", "warning", ".cadence/flows/ship.json: ");
}

#[test]
fn what_an_older_version_wrote_is_named_and_only_the_managed_block_is_rewritten() {
    let shop = Sandbox::shop();
    shop.finds(
        "",
        "newer-settings",
        "warning",
        "verification.wrongAnswers is `warn` here, and `require` in a new project",
    );
    shop.ok("doctor").omits("verification.baseline is");
    shop.sh("rm -r .cadence");
    shop.ok("init --claude-md --ci --ci-source preinstalled");
    shop.ok("init --ci gitlab --ci-source preinstalled");
    let job = ".github/workflows/cadence-verify.yml";
    shop.write(job, &(shop.read(job) + "# Our own note\n").replace('\n', "\r\n")).write("AGENTS.md", "");
    for check in ["newer-settings", "managed-blocks", "ci-job"] {
        shop.finds("", check, "ok", "");
    }

    let current = format!("Ours.\n\n{}", shop.read("CLAUDE.md")).replace('\n', "\r\n");
    let older = current.replace("## How work gets done here", "## The old way");
    shop.write("CLAUDE.md", &older).replace(job, "sync origin --fetch-only", "sync");
    shop.write(
        ".cadence/config.json",
        &shop.read(".cadence/config.json").replace("\"wrongAnswers\": \"require\",", ""),
    );
    let theirs = [shop.read(job), shop.read(".cadence/config.json")];
    shop.run(BINARY, "doctor --fix --dry-run")
        .says("CLAUDE.md: - ## The old way")
        .says("CLAUDE.md: + ## How work gets done here")
        .says("Would rewrite the managed block of CLAUDE.md.")
        .says("cadence-verify.yml lacks 1 line of the script that fetches the records")
        .says("verification.wrongAnswers is");
    assert_eq!(shop.read("CLAUDE.md"), older);
    shop.run(BINARY, "doctor --fix").says("Done: rewrite the managed block");
    assert_eq!((shop.read("CLAUDE.md"), shop.read("AGENTS.md")), (current, String::new()));
    assert_eq!([shop.read(job), shop.read(".cadence/config.json")], theirs);
}

#[test]
fn a_bug_report_has_none_of_the_projects_text_and_asks_no_remote() {
    let shop = Sandbox::hosted();
    shop.set("name", "private-name")
        .set("verification.testCommand", "sh run-tests.sh private-flag")
        .set("jobs.parallel", "7");
    shop.write(".cadence/rules/private.md", "See `src/private.sh`.\n");
    shop.sh("git config remote.origin.uploadpack 'touch ../asked; git-upload-pack'");
    for flag in ["", "--json"] {
        shop.ok(&format!("doctor --report {flag}"))
            .says(env!("CARGO_PKG_VERSION"))
            .omits("private")
            .omits("Tester")
            .omits(shop.dir.parent().unwrap().to_str().unwrap());
    }
    shop.ok("doctor --report").says("- Paths in rules and notes: warning, 1 item").says("Nothing was sent");
    let settings = shop.json("doctor --report")["settings"].take();
    assert_eq!(
        json!([settings["name"], settings["jobs.parallel"], settings["profile"], settings["approval.human"]]),
        json!(["[redacted]", 7, "standard", null])
    );
    assert!(!shop.has("../asked"));
    shop.ok("doctor");
    assert!(shop.has("../asked"));

    shop.write(".cadence/config.json", "{private")
        .ok("doctor --report")
        .says("Project: error")
        .omits("private");
    shop.at("..").ok("doctor --report").says("Project: error");
}

#[test]
fn a_workspace_file_that_cannot_be_read_is_found() {
    let shop = Sandbox::shop();
    shop.finds("", "workspace", "ok", "");
    shop.write(".cadence/workspace.json", r#"{"members": [],}"#).finds("", "workspace", "warning", "line 1");
}

#[test]
fn outside_a_project_the_checks_that_need_one_are_only_in_the_json() {
    let repo = Sandbox::new();
    repo.exits(1, "doctor").says("git cadence init").omits("could not be opened");
    repo.exits(1, "doctor --json").says("could not be opened");
}
